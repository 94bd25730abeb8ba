//! One worker: its load, what it is doing and what it has done.

mod admin_state;
mod controls;
mod load;

use askama::Template;
use axum::routing::get;
use tally_model::text::path_segment;
use tally_protocol::api::{ErrorCode, Paging, Resource, UsageBy, Worker, WorkerHistory};

pub(super) use admin_state::AdminState;
pub(super) use controls::Controls;
pub(super) use load::Load;

use super::projects::{Period, UsageTable};
use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Activity, Ago, Badge, Paged, Pager};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Path, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new().route("/workers/{name}", get(show)).merge(controls::routes())
}

/// The address of a worker's page.
pub(super) fn address(name: &str) -> String {
    match name {
        // Browsers resolve these as parts of a path, escaped or not.
        "." | ".." => format!("/workers/-?name={name}"),
        _ => format!("/workers/{}", path_segment(name)),
    }
}

/// Every worker, by name.
pub(super) async fn all(visitor: &Visitor) -> Result<Vec<Worker>, Problem> {
    let mut paging = Paging { after: None, limit: Some(Paging::MAX_LIMIT) };
    let mut workers = Vec::new();
    loop {
        let page = visitor.service.queries.workers(&visitor.caller, paging).await?;
        workers.extend(page.items);
        paging.after = page.next;
        if paging.after.is_none() {
            workers.sort_by(|one, other| one.info.name.cmp(&other.info.name));
            return Ok(workers);
        }
    }
}

#[derive(Template)]
#[template(path = "pages/worker.html")]
struct WorkerPage {
    frame: Frame,
    worker: Worker,
    admin_state: AdminState,
    controls: Option<Controls>,
    resources: Vec<Resource>,
    load: Load,
    cpu_score: String,
    attempts: Paged<Activity>,
    period: Period,
    usage: UsageTable,
    history: WorkerHistory,
    pager: Pager,
}

async fn show(visitor: Visitor, Path(name): Path<String>) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let name = place.get("name").unwrap_or(name);
    let worker = all(&visitor).await?.into_iter().find(|worker| worker.info.name == name);
    let absent = || Problem::new(ErrorCode::NotFound, format!("there is no worker named {name:?}"));
    let worker = worker.ok_or_else(absent)?;
    let mut resources = service.fleet.resources(caller).await?;
    resources.retain(|resource| resource.worker.as_ref() == Some(&name));
    let reservations = service.fleet.reservations(caller).await?;
    let period = Period::chosen(place)?;
    let mut query = period.query(UsageBy::Worker);
    query.worker = Some(name);
    let usage = service.queries.usage(caller, &query).await?;
    let history = service.queries.worker_history(caller, worker.id, place.paging()).await?;
    let frame = Frame::new(&visitor)?;
    let attempts = worker.attempts.iter().map(|attempt| Activity::new(attempt, frame.now));
    render(&WorkerPage {
        admin_state: AdminState::new(&worker, &reservations, frame.now),
        controls: Controls::all(&visitor, &worker),
        resources,
        load: Load::new(&worker),
        cpu_score: show::or_dash(worker.info.cpu_score.map(|it| (it * 100.0).round() / 100.0)),
        attempts: Paged::new(place, "attempts", attempts),
        usage: UsageTable::new(place, usage),
        period,
        pager: Pager::new(place, "after", history.next),
        history,
        worker,
        frame,
    })
}
