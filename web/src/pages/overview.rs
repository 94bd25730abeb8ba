//! The front page: how much is going on, what holds the queue, and which workers are lacking.

mod activity;

use askama::Template;
use axum::routing::get;
use tally_model::JobState;
use tally_model::record::Ability;
use tally_protocol::api::{
    ActivityQuery, ActivitySpan, Capacity, HoldCount, Overview, Paging, QueuedSlots, RunFilter,
};

use self::activity::Activity;
use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Badge, Bar, RunTable};
use crate::show;
use crate::visitor::Visitor;

const RECENT_RUNS: u32 = 6;
const SHORTAGES: usize = 8;

pub(super) fn routes() -> Routes {
    Routes::new().route("/", get(show))
}

#[derive(Template)]
#[template(path = "pages/overview.html")]
struct OverviewPage {
    frame: Frame,
    tiles: [Tile; 3],
    capacity: Capacity,
    holds: Vec<(HoldCount, Bar)>,
    approximate: bool,
    shortages: Vec<Shortage>,
    activity: Activity,
    runs: RunTable,
}

struct Tile {
    name: &'static str,
    state: JobState,
    jobs: u64,
    /// The jobs in the projects that the visitor may not see.
    others: u64,
}

struct Shortage {
    needs: String,
    demand: QueuedSlots,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, .. } = &visitor;
    let Overview { counts, other_counts, capacity, holds, approximate, demand } =
        service.queries.overview(caller).await?;
    let span = visitor.query::<ActivityQuery>()?.span.unwrap_or(ActivitySpan::Hour);
    let activity = Activity::new(span, &service.queries.activity(caller, span).await?);
    let recent = Paging { after: None, limit: Some(RECENT_RUNS) };
    let runs = service.queries.runs(caller, &RunFilter::default(), recent).await?.items;
    let frame = Frame::new(&visitor)?;

    let states = [
        ("Running", JobState::Running),
        ("Queued", JobState::Queued),
        ("Blocked", JobState::Blocked),
    ];
    let tile = |(name, state)| Tile {
        name,
        state,
        jobs: counts.get(state),
        others: other_counts.get(state),
    };
    let with_bar = |count: HoldCount| {
        let tone = if count.hold.is_permanent() { "permanent" } else { "queued" };
        (count, Bar::new(counts.queued as f64, [(tone, count.jobs as f64)]))
    };
    let shortages = demand.into_iter().filter(QueuedSlots::is_short).take(SHORTAGES);
    render(&OverviewPage {
        tiles: states.map(tile),
        capacity,
        holds: holds.into_iter().map(with_bar).collect(),
        approximate,
        shortages: shortages.map(|demand| Shortage { needs: needs(&demand), demand }).collect(),
        activity,
        runs: RunTable::new(runs, frame.now),
        frame,
    })
}

fn needs(QueuedSlots { ability, system, features, .. }: &QueuedSlots) -> String {
    let system = system.as_deref().unwrap_or("Any system");
    let features =
        if features.is_empty() { String::new() } else { format!(" with {}", show::list(features)) };
    match ability {
        Ability::Commands => format!("{system}{features}"),
        _ => format!("{system}{features}, to {}", ability.verb()),
    }
}
