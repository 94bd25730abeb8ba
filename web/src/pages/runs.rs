//! All runs, newest first.

use super::Routes;
use askama::Template;
use axum::routing::get;
use tally_protocol::RunState;
use tally_protocol::api::RunFilter;

use super::{Rendered, render};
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
    filter: StateFilter,
    runs: RunTable,
    pager: Pager,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let filter: RunFilter = visitor.query()?;
    let page = service.runs(caller, &filter, place.paging()).await?;
    let frame = Frame::new(&visitor)?;
    render(&RunsPage {
        project: filter.project,
        filter: StateFilter::new(place, RunState::ALL.iter().map(|state| (state.as_str(), None))),
        runs: RunTable::new(page.items, frame.now),
        pager: Pager::new(place, "after", page.next),
        frame,
    })
}
