//! The configured tasks, and the buttons that start them.

use super::Routes;
use askama::Template;
use axum::response::Redirect;
use axum::routing::get;
use serde::Deserialize;
use tally_protocol::api::{Run, RunWait};
use tally_protocol::nix::{Task, Trigger};
use tally_service::Action;

use super::{Rendered, render};
use crate::frame::Frame;
use crate::parts::{Ago, Badge, Pager};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Submission, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new().route("/tasks", get(show).post(start))
}

#[derive(Template)]
#[template(path = "pages/tasks.html")]
struct TasksPage {
    frame: Frame,
    may_start: bool,
    /// Each with its latest run.
    tasks: Vec<(Task, Option<Run>)>,
    pager: Pager,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let page = service.tasks(caller, place.paging()).await?;
    let mut tasks = Vec::new();
    for task in page.items {
        let run = match task.last_run {
            Some(run) => Some(service.run(caller, run, RunWait::default()).await?),
            None => None,
        };
        tasks.push((task, run));
    }
    let (may_start, pager) = (caller.may(Action::Submit), Pager::new(place, "after", page.next));
    render(&TasksPage { frame: Frame::new(&visitor)?, may_start, tasks, pager })
}

#[derive(Deserialize)]
pub(crate) struct Choice {
    project: String,
    name: String,
    #[serde(default)]
    revision: String,
}

async fn start(Submission(visitor, choice): Submission<Choice>) -> Result<Redirect, Problem> {
    let revision = Some(choice.revision.trim().to_owned()).filter(|revision| !revision.is_empty());
    let started = visitor.service.trigger(
        &visitor.caller,
        &choice.project,
        &choice.name,
        Trigger { revision },
    );
    Ok(Redirect::to(&format!("/runs/{}", started.await?.run)))
}
