//! What a superuser can do to a worker, and the routes that do it.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::response::Redirect;
use axum::routing::post;
use serde::Deserialize;
use tally_model::WorkerId;
use tally_model::record::Admission;
use tally_model::text::MAX_NAME_BYTES;
use tally_protocol::api::{Worker, WorkerAction, WorkerNote, WorkerProjects};
use tally_service::Action;

use crate::pages::Routes;
use crate::problem::Problem;
use crate::visitor::{Path, Submission, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/workers/{id}/{action}", post(act))
        .route("/workers/{id}/projects", post(limit))
}

/// The buttons that a worker's state allows.
#[derive(Template)]
#[template(path = "pages/worker/controls.html")]
pub(in crate::pages) struct Controls {
    id: WorkerId,
    name: String,
    csrf: String,
    back: String,
    /// The action that puts the worker to work, which takes one click.
    direct: Option<(WorkerAction, &'static str)>,
    /// The actions that ask for confirmation.
    questions: Vec<Question>,
    /// The worker's projects, one on each line, if they can be changed here.
    projects: Option<String>,
}

impl HtmlSafe for Controls {}

struct Question {
    action: WorkerAction,
    verb: &'static str,
    /// The words between the verb and the worker's name.
    object: &'static str,
    consequence: &'static str,
    is_final: bool,
}

const PAUSE: Question = Question {
    action: WorkerAction::Pause,
    verb: "Pause",
    object: "",
    consequence: "It gets no more work until it is resumed. What it has goes on.",
    is_final: false,
};
const DRAIN: Question = Question {
    action: WorkerAction::Drain,
    verb: "Drain",
    object: "",
    consequence: "It finishes what it has and exits. Once started again, it is paused.",
    is_final: false,
};
const ABANDON: Question = Question {
    action: WorkerAction::Abandon,
    verb: "Abandon",
    object: "the attempts of unknown fate on",
    consequence: "Their licences and places under limits go to other jobs. Be sure that they have stopped.",
    is_final: true,
};
const REMOVE: Question = Question {
    action: WorkerAction::Remove,
    verb: "Remove",
    object: "",
    consequence: "Its credential is revoked, its attempts are stopped and queued again, and it exits. \
        It can come back only as a new worker.",
    is_final: true,
};

impl Controls {
    /// Every control, for the worker's own page, if the visitor may use them.
    pub(super) fn all(visitor: &Visitor, worker: &Worker) -> Option<Self> {
        let questions = [
            (worker.admission == Admission::Active).then_some(PAUSE),
            matches!(worker.admission, Admission::Active | Admission::Paused).then_some(DRAIN),
            (!worker.unconfirmed.is_empty()).then_some(ABANDON),
            Some(REMOVE),
        ];
        Some(Self {
            questions: questions.into_iter().flatten().collect(),
            projects: Some(worker.projects.as_deref().unwrap_or_default().join("\n")),
            ..Self::direct(visitor, worker)?
        })
    }

    /// Only approving or resuming, for a row of a list.
    pub(in crate::pages) fn direct(visitor: &Visitor, worker: &Worker) -> Option<Self> {
        visitor.caller.may(Action::ManageFleet).then(|| Self {
            id: worker.id,
            name: worker.info.name.clone(),
            csrf: visitor.session.as_ref().map(|session| session.csrf.clone()).unwrap_or_default(),
            back: visitor.place.address().into(),
            direct: match worker.admission {
                Admission::Unapproved => Some((WorkerAction::Approve, "Approve")),
                Admission::Paused | Admission::Draining => Some((WorkerAction::Resume, "Resume")),
                Admission::Active | Admission::Removed => None,
            },
            questions: Vec::new(),
            projects: None,
        })
    }
}

#[derive(Deserialize)]
struct Noted {
    note: Option<String>,
    /// The page that the form was on.
    back: Option<String>,
}

async fn act(
    Path((id, action)): Path<(WorkerId, WorkerAction)>,
    Submission(visitor, Noted { note, back }): Submission<Noted>,
) -> Result<Redirect, Problem> {
    let service = &visitor.service;
    let worker = service
        .fleet
        .act_on_worker(&visitor.authorised()?, id, action, WorkerNote { note })
        .await?;
    Ok(Redirect::to(&match back.filter(|back| crate::guard::is_local(back)) {
        _ if worker.admission == Admission::Removed => "/workers".into(),
        Some(back) => back,
        None => super::address(&worker.name),
    }))
}

#[derive(Deserialize)]
struct Limit {
    /// One project on each line, since a name may hold a comma or a space.
    projects: String,
}

async fn limit(
    Path(id): Path<WorkerId>,
    Submission(visitor, Limit { projects }): Submission<Limit>,
) -> Result<Redirect, Problem> {
    let names = projects.lines().map(str::trim).filter(|line| !line.is_empty());
    let projects = WorkerProjects { projects: names.map(Into::into).collect() };
    let worker = visitor.service.fleet.limit_worker(&visitor.authorised()?, id, projects).await?;
    Ok(Redirect::to(&super::address(&worker.name)))
}
