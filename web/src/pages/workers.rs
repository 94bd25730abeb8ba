//! Every worker in a row: its load, its speeds and what it is doing.

use askama::Template;
use axum::routing::get;
use serde::Deserialize;
use tally_model::Timestamp;
use tally_model::record::Admission;
use tally_protocol::api::{Reservation, Worker, WorkerState};

use super::worker::{self, AdminState, Controls, Load};
use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Activity, Ago, Badge, Paged, Pager, StateFilter};
use crate::show;
use crate::visitor::Visitor;

const ATTEMPTS_SHOWN: usize = 3;

pub(super) fn routes() -> Routes {
    Routes::new().route("/workers", get(show))
}

#[derive(Template)]
#[template(path = "pages/workers.html")]
struct WorkersPage {
    frame: Frame,
    tiles: [(&'static str, String); 4],
    /// How many workers await approval, whatever the search.
    unapproved: usize,
    choice: Choice,
    filter: StateFilter,
    rows: Vec<Row>,
    pager: Pager,
}

#[derive(Deserialize)]
struct Choice {
    state: Option<WorkerState>,
    /// Part of a name, system, feature, resource or owner.
    #[serde(default)]
    search: String,
}

struct Row {
    worker: Worker,
    admin_state: AdminState,
    controls: Option<Controls>,
    load: Load,
    /// The attempts that have been longest in their stage.
    attempts: Vec<Activity>,
    more_attempts: usize,
}

async fn show(visitor: Visitor) -> Rendered {
    let (place, choice) = (&visitor.place, visitor.query::<Choice>()?);
    let mut workers = worker::all(&visitor).await?;
    let awaits_approval = |worker: &Worker| worker.admission == Admission::Unapproved;
    let unapproved = workers.iter().filter(|worker| awaits_approval(worker)).count();
    let tiles = tiles(&workers);
    let search = choice.search.trim().to_lowercase();
    workers.retain(|Worker { info, .. }| {
        let mut words = [&info.name]
            .into_iter()
            .chain(&info.systems)
            .chain(&info.features)
            .chain(info.resources.keys())
            .chain(&info.owner);
        words.any(|word| word.to_lowercase().contains(&search))
    });
    let count = |state| workers.iter().filter(|worker| worker.state == state).count() as u64;
    let states = WorkerState::ALL.iter().filter(|it| count(**it) > 0 || choice.state == Some(**it));
    let filter = StateFilter::new(place, states.map(|it| (it.as_str(), Some(count(*it)))));

    workers.retain(|worker| choice.state.is_none_or(|state| state == worker.state));
    workers.sort_by_key(|worker| (!awaits_approval(worker), worker.state == WorkerState::Offline));
    let (Paged { items, pager }, frame) =
        (Paged::new(place, "after", workers), Frame::new(&visitor)?);
    let reservations = visitor.service.fleet.reservations(&visitor.caller).await?;
    let rows = items
        .into_iter()
        .map(|worker| Row::new(&visitor, worker, &reservations, frame.now))
        .collect();
    render(&WorkersPage { frame, tiles, unapproved, choice, filter, rows, pager })
}

fn tiles(workers: &[Worker]) -> [(&'static str, String); 4] {
    let online = || workers.iter().filter(|worker| worker.state != WorkerState::Offline);
    let sum = |of: fn(&Worker) -> u64| online().map(of).fold(0, u64::saturating_add);
    let of = |part, whole| format!("{} of {}", show::count(part), show::count(whole));
    let usable_slots =
        |it: &Worker| u64::from(if it.state.takes_work() { it.info.slots } else { it.used_slots });
    let at_work = online().filter(|worker| usable_slots(worker) > 0);
    let memory = at_work.filter_map(|worker| worker.metrics.memory_total_bytes);
    [
        ("Online", of(sum(|_| 1), workers.len() as u64)),
        ("Slots in use", of(sum(|it| it.used_slots.into()), sum(usable_slots))),
        ("Memory", show::bytes(memory.reduce(u64::saturating_add))),
        ("Reserved", show::bytes(sum(|it| it.reserved_bytes))),
    ]
}

impl Row {
    fn new(
        visitor: &Visitor,
        mut worker: Worker,
        reservations: &[Reservation],
        now: Timestamp,
    ) -> Self {
        worker.attempts.sort_by_key(|attempt| attempt.stage_since);
        let shown = worker.attempts.iter().take(ATTEMPTS_SHOWN);
        Self {
            admin_state: AdminState::new(&worker, reservations, now),
            controls: Controls::direct(visitor, &worker),
            load: Load::new(&worker),
            attempts: shown.map(|attempt| Activity::new(attempt, now)).collect(),
            more_attempts: worker.attempts.len().saturating_sub(ATTEMPTS_SHOWN),
            worker,
        }
    }
}
