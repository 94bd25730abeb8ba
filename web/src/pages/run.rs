//! One run: its progress and its jobs.

use super::Routes;
use askama::Template;
use axum::routing::get;
use serde::Deserialize;
use tally_protocol::api::{Job, JobFilter, Paging, Run, RunWait};
use tally_protocol::nix::Target;
use tally_protocol::{JobState, RunId, RunState};

use super::{Rendered, render};
use crate::frame::Frame;
use crate::parts::{Ago, Badge, Bar, Pager, PriorityForm, StateFilter};
use crate::show;
use crate::visitor::{Path, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new().route("/runs/{id}", get(show))
}

#[derive(Template)]
#[template(path = "pages/run.html")]
struct RunPage {
    frame: Frame,
    run: Run,
    took: String,
    priority: Option<PriorityForm>,
    bar: Bar,
    filter: StateFilter,
    jobs: Vec<Job>,
    pager: Pager,
    targets: Vec<Target>,
    target_pager: Pager,
}

#[derive(Deserialize)]
struct TargetPlace {
    targets: Option<i64>,
}

async fn show(visitor: Visitor, Path(id): Path<RunId>) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let run = service.run(caller, id, RunWait::default()).await?;
    let filter = JobFilter { run: Some(id), ..visitor.query()? };
    let page = service.jobs(caller, &filter, place.paging()).await?;
    let after = visitor.query::<TargetPlace>()?.targets;
    let targets = service.targets(caller, id, Paging { after, ..Paging::default() }).await?;
    let frame = Frame::new(&visitor)?;
    let counts = JobState::ALL.iter().map(|state| (*state, run.counts.get(*state)));
    let offered = counts.filter(|(state, count)| *count > 0 || filter.state == Some(*state));
    render(&RunPage {
        took: show::elapsed(run.created_at, run.ended_at.unwrap_or(frame.now)),
        priority: PriorityForm::new(&visitor, run.prioritized)
            .filter(|_| run.state == RunState::Running),
        bar: Bar::progress(run.counts).with_class("tall"),
        filter: StateFilter::new(
            place,
            offered.map(|(state, count)| (state.as_str(), Some(count))),
        ),
        jobs: page.items,
        pager: Pager::new(place, "after", page.next),
        target_pager: Pager::new(place, "targets", targets.next),
        targets: targets.items,
        run,
        frame,
    })
}
