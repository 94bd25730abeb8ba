//! The whole log of one attempt, a page at a time.

use super::Routes;
use askama::Template;
use axum::routing::get;
use tally_protocol::JobId;
use tally_protocol::api::{Job, LogQuery};

use super::{Rendered, render};
use crate::frame::Frame;
use crate::parts::{Pager, log_text};
use crate::show;
use crate::visitor::{Path, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new().route("/jobs/{id}/log", get(show))
}

const PAGE_BYTES: usize = 128 * 1024;

#[derive(Template)]
#[template(path = "pages/log.html")]
struct LogPage {
    frame: Frame,
    job: Job,
    attempt: Option<u32>,
    extent: String,
    text: String,
    pager: Pager,
}

async fn show(visitor: Visitor, Path(id): Path<JobId>) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let LogQuery { attempt, offset, .. } = visitor.query()?;
    let job = service.job(caller, id).await?.job;
    let chunk =
        service.log(caller, id, LogQuery { attempt, offset, ..LogQuery::default() }).await?;
    let shown = first_page(&chunk.bytes);
    let start = offset.unwrap_or(0);
    let end = start + shown.len() as u64;
    render(&LogPage {
        frame: Frame::new(&visitor)?,
        job,
        attempt: chunk.attempt,
        extent: format!("from {} to {}", show::bytes(start), show::bytes(end)),
        text: log_text(shown),
        pager: Pager::new(place, "offset", (end < chunk.next_offset).then_some(end)),
    })
}

/// As much as fits on a page, ending with a line if one ends there.
fn first_page(log: &[u8]) -> &[u8] {
    if log.len() <= PAGE_BYTES {
        return log;
    }
    let line_end = log[..PAGE_BYTES].iter().rposition(|byte| *byte == b'\n');
    &log[..line_end.map_or(PAGE_BYTES, |position| position + 1)]
}
