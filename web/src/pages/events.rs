//! The stream of server-sent events that tells a page when to fetch itself again.

use std::convert::Infallible;

use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use axum::routing::get;
use futures_util::stream;
use serde::Deserialize;
use tally_model::JobId;
use tally_protocol::api::ErrorCode;
use tally_service::Feed;

use super::Routes;
use crate::problem::Problem;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/events", get(open))
}

#[derive(Deserialize)]
struct Subject {
    job: Option<JobId>,
}

async fn open(visitor: Visitor) -> Result<impl IntoResponse, Problem> {
    let Subject { job } = visitor.query()?;
    let feed = visitor.service.queries.feed(&visitor.caller, visitor.session, job).await?;
    let events = Sse::new(stream::unfold(Some(feed), next));
    // Otherwise nginx holds the events back until its buffer is full.
    Ok(([("x-accel-buffering", "no")], events))
}

async fn next(feed: Option<Feed>) -> Option<(Result<Event, Infallible>, Option<Feed>)> {
    // Browsers drop an event without data.
    let event = |name| Ok(Event::default().event(name).data("-"));
    let mut feed = feed?;
    match feed.next().await {
        Ok(()) => Some((event("refresh"), Some(feed))),
        Err(error) if error.code == ErrorCode::Unavailable => None,
        Err(_) => Some((event("end"), None)),
    }
}
