//! Workers in a table that fits 80 columns, and one by one in full.

use tally_model::Timestamp;
use tally_model::record::{Ability, Admission};
use tally_model::text::printable;
use tally_model::units::{Size, Span};
use tally_model::worker::WorkerInfo;
use tally_protocol::api::{Kept, Worker, WorkerState};
use unicode_width::UnicodeWidthChar;

use crate::output::{self, or_dash};
use crate::table::Table;

const COLUMNS: usize = 80;

/// A row for each worker, and below it a line for each thing that is out of the ordinary.
pub(crate) fn describe(workers: &[Worker]) -> Vec<String> {
    if workers.is_empty() {
        return vec!["No worker has called yet. `tally worker` starts one.".into()];
    }
    let mut table =
        Table::new(&["WORKER", "STATE", ">SLOTS", ">MEMORY", ">CPU", ">SCORE", "OFFERS"]);
    for worker in workers {
        let Worker { info, metrics, .. } = worker;
        let offers =
            [abilities(info), info.labels.pairs(), resources(info), features(info)].concat();
        table.row([
            info.name.clone(),
            worker.state.to_string(),
            format!("{}/{}", worker.used_slots, info.slots),
            or_dash(metrics.memory_total_bytes.map(Size)),
            cpu(worker),
            cpu_score(info),
            offers.join(","),
        ]);
    }
    let remarks = [Vec::new()].into_iter().chain(workers.iter().map(remarks));
    let rows = table.lines("").into_iter().zip(remarks).flat_map(|(row, remarks)| {
        [row].into_iter().chain(remarks.into_iter().map(|it| format!("  {}", printable(&it))))
    });
    let mut lines: Vec<_> = rows.map(clipped).collect();
    if workers.iter().any(|worker| worker.admission == Admission::Unapproved) {
        lines.push("`tally workers approve NAME` lets a new worker take work.".into());
    }
    lines
}

pub(super) fn in_full(workers: &[Worker]) -> Vec<String> {
    workers.iter().map(facts).collect::<Vec<_>>().join(&String::new())
}

fn facts(worker: &Worker) -> Vec<String> {
    let Worker { info, metrics, .. } = worker;
    let programs = |is_there| {
        let programs = info.programs.iter().filter(|(_, it)| **it == is_there);
        listed(programs.map(|(name, _)| name.clone()).collect())
    };
    let (total, reserved) =
        (or_dash(metrics.memory_total_bytes.map(Size)), Size(worker.reserved_bytes));
    let facts = [
        ("slots", format!("{} of {} in use", worker.used_slots, info.slots)),
        ("memory", format!("{total}, {reserved} reserved")),
        ("CPU", format!("{} busy, score {}", cpu(worker), cpu_score(info))),
        ("free disk", or_dash(metrics.disk_free_bytes.map(Size))),
        ("does", listed(abilities(info))),
        ("systems", listed(info.systems.clone())),
        ("features", listed(features(info))),
        ("resources", listed(resources(info))),
        ("labels", listed(info.labels.pairs())),
        ("has", programs(true)),
        ("lacks", programs(false)),
        ("jobs", listed(worker.attempts.iter().map(|attempt| attempt.job.to_string()).collect())),
        ("version", info.version.clone()),
        ("ledger", info.ledger.clone()),
    ];
    let heading = format!("Worker {} (id {}): {}", info.name, worker.id, worker.state);
    let facts = facts.into_iter().map(|(label, fact)| format!("{label:<11}{fact}"));
    let lines = remarks(worker).into_iter().chain(facts).map(|line| format!("  {line}"));
    [heading].into_iter().chain(lines).collect()
}

fn remarks(worker: &Worker) -> Vec<String> {
    let Worker { info, metrics, state, .. } = worker;
    let admission = match (worker.admission, &worker.note) {
        (Admission::Unapproved, _) => Some("awaits approval".into()),
        (Admission::Active | Admission::Removed, _) => None,
        (admission, Some(note)) => Some(format!("{admission}: {note}")),
        (admission, None) => (admission.as_str() != state.as_str()).then(|| admission.to_string()),
    };
    let [free, floor] =
        [metrics.disk_free_bytes, metrics.disk_floor_bytes].map(|it| or_dash(it.map(Size)));
    let unconfirmed = worker.unconfirmed.len() as u64;
    let remarks = [
        admission,
        (*state == WorkerState::Offline)
            .then(|| format!("last seen {}", output::ago(worker.seen_at))),
        (*state == WorkerState::LowDisk)
            .then(|| format!("{free} of disk free, below its floor of {floor}")),
        worker.fault.clone(),
        info.owner.as_ref().map(|owner| match metrics.owner_busy {
            true => format!("borrowed from {owner}, who is using it"),
            false => format!("borrowed from {owner}"),
        }),
        worker.projects.as_ref().map(|projects| match projects.as_slice() {
            [] => "works only for other projects".into(),
            projects => format!("works only for {}", projects.join(", ")),
        }),
        (unconfirmed > 0)
            .then(|| format!("{} of unknown fate", output::count(unconfirmed, "attempt"))),
        worker.kept.map(kept),
    ];
    remarks.into_iter().flatten().collect()
}

fn kept(kept: Kept) -> String {
    let job = kept.job.map_or("another project's job".into(), |job| format!("job {job}"));
    let start = kept.starts_at.map(|at| Span(at.since(Timestamp::now())));
    let start = start.map(|wait| format!(", which should start within {wait}"));
    format!("keeps room for {job}{}", start.unwrap_or_default())
}

fn cpu(worker: &Worker) -> String {
    or_dash(worker.metrics.cpu_percent.map(|percent| format!("{percent:.0}%")))
}

fn cpu_score(info: &WorkerInfo) -> String {
    or_dash(info.cpu_score.map(|score| format!("{score:.0}")))
}

fn abilities(info: &WorkerInfo) -> Vec<String> {
    let whose = |ability| if info.superusers_only.contains(&ability) { "(superusers)" } else { "" };
    let abilities = [
        info.runs_commands.then(|| format!("commands{}", whose(Ability::Commands))),
        info.nix.as_ref().map(|version| format!("nix-{version}{}", whose(Ability::Builds))),
        info.is_relay.then(|| "relay".into()),
        info.can_fetch.then(|| "fetches".into()),
    ];
    abilities.into_iter().flatten().collect()
}

fn resources(info: &WorkerInfo) -> Vec<String> {
    info.resources.iter().map(|(name, count)| format!("{name}={count}")).collect()
}

fn features(info: &WorkerInfo) -> Vec<String> {
    let optional = info.features.iter().filter(|name| !info.mandatory_features.contains(name));
    let mandatory = info.mandatory_features.iter().map(|name| format!("{name}(mandatory)"));
    mandatory.chain(optional.cloned()).collect()
}

fn listed(words: Vec<String>) -> String {
    or_dash((!words.is_empty()).then(|| words.join(", ")))
}

fn clipped(line: String) -> String {
    let mut width = 0;
    let mut ends = line.char_indices().map(|(start, character)| {
        width += character.width().unwrap_or(0);
        (start, width)
    });
    match ends.find(|(_, width)| *width >= COLUMNS) {
        Some((cut, width)) if width > COLUMNS || ends.next().is_some() => {
            format!("{}…", &line[..cut])
        }
        _ => line,
    }
}
