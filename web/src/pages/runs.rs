//! All runs, newest first.

use askama::Template;
use axum::routing::get;
use tally_model::RunState;
use tally_protocol::api::RunFilter;

use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Pager, RunTable, StateFilter};
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/runs", get(show))
}

#[derive(Template)]
#[template(path = "pages/runs.html")]
struct RunsPage {
    frame: Frame,
    project: Option<String>,
    state: Option<RunState>,
    task: Option<String>,
    projects: Vec<String>,
    filter: StateFilter,
    runs: RunTable,
    pager: Pager,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let mut filter: RunFilter = visitor.query()?;
    // The form sends an empty name for all projects.
    filter.project.take_if(|name| name.is_empty());
    filter.task =
        filter.task.map(|name| name.trim().into()).filter(|name: &String| !name.is_empty());
    let mut projects =
        Vec::from_iter(service.queries.visible_projects(caller).await?.into_values());
    projects.extend(filter.project.clone());
    projects.sort_unstable();
    projects.dedup();
    let page = service.queries.runs(caller, &filter, place.paging()).await?;
    let frame = Frame::new(&visitor)?;
    render(&RunsPage {
        project: filter.project,
        state: filter.state,
        task: filter.task,
        projects,
        filter: StateFilter::new(place, RunState::ALL.iter().map(|state| (state.as_str(), None))),
        runs: RunTable::new(page.items, frame.now).with_actions(&visitor),
        pager: Pager::new(place, "after", page.next),
        frame,
    })
}
