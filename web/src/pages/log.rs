//! The whole log of one attempt, a page at a time.

use super::Routes;
use askama::Template;
use axum::routing::get;
use tally_model::JobId;
use tally_protocol::api::{Job, LogQuery};

use super::{Rendered, render};
use crate::frame::Frame;
use crate::parts::{LogText, Pager};
use crate::show;
use crate::visitor::{Path, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new().route("/jobs/{id}/log", get(show))
}

const PAGE_BYTES: usize = 128 * 1024;
const PAGE_HTML_BYTES: usize = 200 * 1024;

#[derive(Template)]
#[template(path = "pages/log.html")]
struct LogPage {
    frame: Frame,
    job: Job,
    attempt: Option<u32>,
    extent: String,
    text: LogText,
    pager: Pager,
}

async fn show(visitor: Visitor, Path(id): Path<JobId>) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let LogQuery { attempt, offset, .. } = visitor.query()?;
    let job = service.queries.job(caller, id).await?.job;
    let chunk =
        service.logs.log(caller, id, LogQuery { attempt, offset, ..LogQuery::default() }).await?;
    let page = &chunk.bytes[..chunk.bytes.len().min(PAGE_BYTES)];
    let text = LogText::head(page, page.len() < chunk.bytes.len(), PAGE_HTML_BYTES);
    let start = offset.unwrap_or(0);
    let end = start + text.end() as u64;
    render(&LogPage {
        frame: Frame::new(&visitor)?.following(id),
        job,
        attempt: chunk.attempt,
        extent: format!("from {} to {}", show::bytes(start), show::bytes(end)),
        text,
        pager: Pager::new(place, "offset", (end < chunk.next_offset).then_some(end)),
    })
}
