//! `tally workers`.

use tally_protocol::api::{Kept, Worker, WorkerState};
use tally_protocol::poll::WorkerInfo;
use tally_protocol::units::Size;

use crate::connection::{self, Connection};
use crate::failure::Result;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let workers = connection::list(&args.connection.client()?, "/workers", &(), None).await?;
    args.format.print(&workers, |workers| describe(workers))
}

pub(crate) fn describe(workers: &[Worker]) -> Vec<String> {
    let mut table = Table::new(&[
        "WORKER",
        "STATE",
        ">SLOTS",
        ">MEMORY",
        ">RESERVED",
        ">CPU",
        ">CPU SCORE",
        "DOES",
        "SYSTEMS",
        "FEATURES",
        "NOTE",
    ]);
    for worker in workers {
        let Worker { info, metrics, .. } = worker;
        table.row([
            info.name.clone(),
            worker.state.to_string(),
            format!("{}/{}", worker.used_slots, info.slots),
            or_dash(metrics.memory_total_bytes.map(Size)),
            Size(worker.reserved_bytes).to_string(),
            or_dash(metrics.cpu_percent.map(|percent| format!("{percent:.0}%"))),
            or_dash(info.cpu_score.map(|score| format!("{score:.0}"))),
            abilities(info),
            info.systems.join(","),
            features(info),
            note(worker),
        ]);
    }
    table.lines_or("No worker has called yet. `tally worker` starts one.")
}

fn abilities(info: &WorkerInfo) -> String {
    let abilities = [
        info.runs_commands.then(|| "commands".into()),
        info.nix.as_ref().map(|version| format!("nix-{version}")),
        info.can_fetch.then(|| "fetches".into()),
    ];
    listed(abilities.into_iter().flatten())
}

fn features(info: &WorkerInfo) -> String {
    let optional = info.features.iter().filter(|name| !info.mandatory_features.contains(name));
    let mandatory = info.mandatory_features.iter().map(|name| format!("{name}(mandatory)"));
    listed(optional.cloned().chain(mandatory))
}

fn listed(words: impl Iterator<Item = String>) -> String {
    or_dash(words.reduce(|list, word| format!("{list},{word}")))
}

fn note(worker: &Worker) -> String {
    match (&worker.fault, worker.kept) {
        _ if worker.state == WorkerState::Offline => {
            format!("last seen {}", output::ago(worker.seen_at))
        }
        _ if worker.state == WorkerState::LowDisk => {
            let [free, floor] = [worker.metrics.disk_free_bytes, worker.metrics.disk_floor_bytes]
                .map(|bytes| or_dash(bytes.map(Size)));
            format!("{free} of disk free, below its floor of {floor}")
        }
        (Some(fault), _) => fault.clone(),
        (None, Some(Kept { job: Some(job), .. })) => format!("keeps room for job {job}"),
        (None, Some(_)) => "keeps room for another project's job".into(),
        (None, None) => String::new(),
    }
}
