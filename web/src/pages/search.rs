//! One search for jobs, runs, targets and workers, in any state.

use askama::Template;
use axum::routing::get;
use tally_protocol::api::{Found, SearchQuery};

use super::{Rendered, Routes, render, worker};
use crate::frame::Frame;
use crate::parts::{Badge, Pager, RunTable};
use crate::show;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/search", get(show))
}

#[derive(Template)]
#[template(path = "pages/search.html")]
struct SearchPage {
    frame: Frame,
    search: String,
    found: Option<Found>,
}

impl SearchPage {
    fn pager(&self, list: &str, next: &Option<i64>) -> Pager {
        Pager::new(&self.frame.place, list, *next)
    }

    fn run_table(&self, found: &Found) -> RunTable {
        RunTable::new(found.runs.items.clone(), self.frame.now)
    }

    fn is_empty(found: &Found) -> bool {
        let Found { jobs, runs, targets, workers } = found;
        jobs.items.len() + runs.items.len() + targets.items.len() + workers.len() == 0
            && jobs.next.or(runs.next).or(targets.next).is_none()
    }
}

async fn show(visitor: Visitor) -> Rendered {
    let query: SearchQuery = visitor.query()?;
    let found = match query.search.trim() {
        "" => None,
        _ => Some(visitor.service.queries.search(&visitor.caller, &query).await?),
    };
    // A search may go through every job, which is too much to repeat at each event.
    render(&SearchPage { frame: Frame::new(&visitor)?.still(), search: query.search, found })
}
