//! What a superuser can do to a worker, and the routes that do it.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_model::WorkerId;
use tally_model::record::Admission;
use tally_model::text::MAX_NAME_BYTES;
use tally_protocol::api::{ErrorCode, Worker, WorkerAction, WorkerNote, WorkerProjects};
use tally_service::Action;

use crate::pages::Routes;
use crate::parts::{ProjectChoice, Refusal};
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
    /// How the worker stands as the forms are shown.
    admission: Admission,
    /// The worker's projects, if they can be changed here.
    projects: Option<ProjectChoice>,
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
    consequence: "It finishes what it has and exits, unless it is resumed first. Once started again, it is paused.",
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
            projects: Some(ProjectChoice::new(
                visitor,
                worker.projects.as_deref().unwrap_or_default(),
            )),
            ..Self::direct(visitor, worker)?
        })
    }

    /// Only approving or resuming, for a row of a list.
    pub(in crate::pages) fn direct(visitor: &Visitor, worker: &Worker) -> Option<Self> {
        visitor.caller.may(Action::ManageFleet).then(|| Self {
            id: worker.id,
            name: worker.info.name.clone(),
            csrf: visitor.csrf().unwrap_or_default(),
            back: visitor.place.address().into(),
            admission: worker.admission,
            direct: match worker.admission {
                _ if worker.is_leaving => None,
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
    /// How the worker stood when the form was shown.
    was: Option<Admission>,
    /// The page that the form was on.
    back: Option<String>,
}

async fn act(
    Path((id, action)): Path<(WorkerId, WorkerAction)>,
    Submission(visitor, Noted { note, was, back }): Submission<Noted>,
) -> Result<Response, Problem> {
    let caller = visitor.authorised()?;
    if let Some(was) = was {
        let Worker { info, admission, .. } = find(&visitor, id).await?;
        if admission != was {
            let message = format!(
                "{} is {admission} by now, so nothing was done; look at its page again",
                info.name
            );
            return Err(Problem::new(ErrorCode::Conflict, message));
        }
    }
    let worker =
        match visitor.service.fleet.act_on_worker(&caller, id, action, WorkerNote { note }).await {
            Ok(worker) => worker,
            Err(error) => return Refusal::ask_again(&visitor, error, "Note"),
        };
    let back = match back.filter(|back| crate::guard::is_local(back)) {
        _ if worker.admission == Admission::Removed => "/workers".into(),
        Some(back) => back,
        None => super::address(&worker.name),
    };
    Ok(Redirect::to(&back).into_response())
}

async fn limit(
    Path(id): Path<WorkerId>,
    Submission(visitor, _): Submission<IgnoredAny>,
) -> Result<Redirect, Problem> {
    let caller = visitor.authorised()?;
    let present = find(&visitor, id).await?.projects.unwrap_or_default();
    let projects = WorkerProjects { projects: ProjectChoice::applied(&visitor, &present)? };
    let worker = visitor.service.fleet.limit_worker(&caller, id, projects).await?;
    Ok(Redirect::to(&super::address(&worker.name)))
}

async fn find(visitor: &Visitor, id: WorkerId) -> Result<Worker, Problem> {
    let worker = super::all(visitor).await?.into_iter().find(|worker| worker.id == id);
    worker.ok_or_else(|| Problem::new(ErrorCode::NotFound, format!("there is no worker {id}")))
}
