//! `tally workers`.

use tally_protocol::api::{Worker, WorkerState};
use tally_protocol::units::Size;

use crate::connection::{self, Connection};
use crate::failure::Result;
use crate::output::{self, DASH, Format, or_dash};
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
            info.systems.join(","),
            if info.features.is_empty() { DASH.into() } else { info.features.join(",") },
            note(worker),
        ]);
    }
    table.lines_or("No worker has called yet. `tally worker` starts one.")
}

fn note(worker: &Worker) -> String {
    match (&worker.fault, worker.kept) {
        _ if worker.state == WorkerState::Offline => {
            format!("last seen {}", output::ago(worker.seen_at))
        }
        (Some(fault), _) => fault.clone(),
        (None, Some(kept)) => format!("keeps room for job {}", kept.job),
        (None, None) => String::new(),
    }
}
