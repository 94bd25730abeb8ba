//! The front page: what runs, what waits and why, and the latest runs.

use super::Routes;
use askama::Template;
use axum::routing::get;
use tally_protocol::JobState;
use tally_protocol::api::{Paging, QueuedJob, RunFilter, Worker, WorkerState};

use super::{Rendered, render};
use crate::frame::Frame;
use crate::parts::{Activity, Badge, PAGE_ITEMS, Paged, RunTable};
use crate::problem::Problem;
use crate::show;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/", get(show))
}

const RECENT_RUNS: u32 = 8;

#[derive(Template)]
#[template(path = "pages/queue.html")]
struct QueuePage<'a> {
    frame: Frame,
    tiles: Vec<Tile>,
    /// Each with its worker's name.
    running: Paged<(&'a str, Activity)>,
    waiting: Paged<QueuedJob>,
    /// Whether the queue goes on past the last page.
    is_cut: bool,
    runs: RunTable,
}

struct Tile {
    name: &'static str,
    tone: &'static str,
    figure: String,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    // One more than is shown tells whether there is another page.
    let length = place.number("waiting").unwrap_or(0_u32).saturating_add(PAGE_ITEMS as u32 + 1);
    let queue = service.queue(caller, Some(length)).await?;
    let workers = all_workers(&visitor).await?;
    let recent = Paging { after: None, limit: Some(RECENT_RUNS) };
    let runs = service.runs(caller, &RunFilter::default(), recent).await?.items;
    let frame = Frame::new(&visitor)?;

    let mut attempts: Vec<_> = workers
        .iter()
        .flat_map(|worker| worker.attempts.iter().map(|attempt| (&*worker.info.name, attempt)))
        .collect();
    attempts.sort_by_key(|(_, attempt)| attempt.started_at);
    let running = attempts.into_iter().map(|(worker, it)| (worker, Activity::new(it, frame.now)));

    let states = [
        ("Running", JobState::Running),
        ("Queued", JobState::Queued),
        ("Blocked", JobState::Blocked),
    ];
    let counts = states.map(|(name, state)| Tile {
        name,
        tone: state.as_str(),
        figure: show::count(queue.counts.get(state)),
    });
    let is_cut = length > Paging::MAX_LIMIT && queue.jobs.len() == Paging::MAX_LIMIT as usize;
    render(&QueuePage {
        tiles: counts.into_iter().chain([slots(&workers)]).collect(),
        running: Paged::new(place, "running", running),
        waiting: Paged::new(place, "waiting", queue.jobs),
        is_cut,
        runs: RunTable::new(runs, frame.now),
        frame,
    })
}

async fn all_workers(visitor: &Visitor) -> Result<Vec<Worker>, Problem> {
    let (mut workers, mut paging) =
        (Vec::new(), Paging { after: None, limit: Some(Paging::MAX_LIMIT) });
    loop {
        let page = visitor.service.workers(&visitor.caller, paging).await?;
        workers.extend(page.items);
        paging.after = page.next;
        if page.next.is_none() {
            return Ok(workers);
        }
    }
}

/// The free slots of the workers that take work.
fn slots(workers: &[Worker]) -> Tile {
    let taking =
        workers.iter().filter(|it| matches!(it.state, WorkerState::Idle | WorkerState::Busy));
    let free = taking.map(|worker| u64::from(worker.info.slots.saturating_sub(worker.used_slots)));
    Tile { name: "Free slots", tone: WorkerState::Idle.as_str(), figure: show::count(free.sum()) }
}
