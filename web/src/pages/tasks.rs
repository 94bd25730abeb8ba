//! The configured tasks, and the buttons that start them.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tally_model::RunState;
use tally_protocol::api::{ErrorCode, Run, UsageBy, UsageRow};
use tally_protocol::nix::{Task, Trigger};
use tally_service::{Action, IdempotencyKey};

use super::projects::{Period, usage};
use super::{Rendered, Routes, render, task};
use crate::frame::Frame;
use crate::parts::{Actions, Ago, Badge, Bar, Paged, Pager, Refusal};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Submission, Visitor};

const RUNS_SHOWN: u32 = 8;

pub(super) fn routes() -> Routes {
    Routes::new().route("/tasks", get(show).post(start))
}

#[derive(Template)]
#[template(path = "pages/tasks.html")]
struct TasksPage {
    frame: Frame,
    may_start: bool,
    rows: Vec<Row>,
    pager: Pager,
    period: Period,
    usage: Paged<UsageRow>,
}

struct Row {
    task: Task,
    latest: Option<(Run, Actions)>,
    earlier: Vec<Run>,
}

/// A sign for a run's state that does not rely on colour.
fn sign(run: &Run) -> char {
    match run.state {
        RunState::Running => '…',
        RunState::Succeeded => '✓',
        RunState::Failed => '×',
        RunState::Cancelled => '–',
    }
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let page = service.queries.tasks(caller, place.paging()).await?;
    let mut rows = Vec::new();
    for task in page.items {
        let mut runs = service.queries.task_runs(caller, &task, RUNS_SHOWN).await?.into_iter();
        let latest = runs.next().map(|run| {
            let actions = Actions::run(&visitor, &run);
            (run, actions)
        });
        rows.push(Row { task, latest, earlier: runs.collect() });
    }
    let period = Period::chosen(place)?;
    let report = service.queries.usage(caller, &period.query(UsageBy::Task)).await?;
    let usage = Paged::new(place, "usage", report.rows);
    let (may_start, pager) = (caller.may(Action::Submit), Pager::new(place, "after", page.next));
    render(&TasksPage { frame: Frame::new(&visitor)?, may_start, rows, pager, period, usage })
}

#[derive(Deserialize)]
pub(crate) struct Choice {
    project: String,
    name: String,
    #[serde(default, rename = "ref")]
    git_ref: String,
    #[serde(default)]
    revision: String,
}

async fn start(Submission(visitor, choice): Submission<Choice>) -> Result<Response, Problem> {
    let [git_ref, revision] = [&choice.git_ref, &choice.revision]
        .map(|it| Some(it.trim().to_owned()).filter(|it| !it.is_empty()));
    // With this key, a repeat starts nothing even after a restart of the service.
    let key = visitor.typed("csrf").next().map(|csrf| {
        let form =
            format!("{csrf} {:?} {:?} {git_ref:?} {revision:?}", choice.project, choice.name);
        IdempotencyKey {
            key: Sha256::digest(form).to_vec(),
            route: "/tasks".into(),
            body: Default::default(),
        }
    });
    let (runs, caller) = (&visitor.service.runs, visitor.authorised()?);
    let started = async {
        let git_ref = git_ref.map(|name| name.parse()).transpose();
        let git_ref =
            git_ref.map_err(|why: String| Problem::new(ErrorCode::Invalid, why).about("ref"))?;
        let trigger = Trigger { git_ref, revision, ..Trigger::default() };
        Ok::<_, Problem>(runs.trigger(&caller, &choice.project, &choice.name, trigger, key).await?)
    };
    match started.await {
        Ok(started) => Ok(Redirect::to(&format!("/runs/{}", started.run)).into_response()),
        Err(problem) if problem.field == Some("ref") => Refusal::ask_again(
            &visitor,
            problem,
            "The branch to build, or none for the default one",
        ),
        Err(problem) => {
            Refusal::ask_again(&visitor, problem, "The revision to build, or none for the latest")
        }
    }
}
