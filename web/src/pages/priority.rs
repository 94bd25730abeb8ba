//! Prioritizing, cancelling, retrying and pinning from any page, and going back there.

use axum::response::Redirect;
use axum::routing::post;
use serde::Deserialize;
use tally_model::{JobId, RunId};
use tally_service::Target;

use super::Routes;
use crate::problem::Problem;
use crate::visitor::{Path, Submission, bad_form};

pub(super) fn routes() -> Routes {
    let verbs = [("priority", Verb::Prioritize), ("cancel", Verb::Cancel), ("retry", Verb::Retry)];
    verbs.into_iter().fold(
        Routes::new().route("/runs/{id}/pin", post(pin)),
        |routes, (name, verb)| {
            let on_job = move |Path(id): Path<JobId>, form| act(verb, Target::Job(id), form);
            let on_run = move |Path(id): Path<RunId>, form| act(verb, Target::Run(id), form);
            routes
                .route(&format!("/jobs/{{id}}/{name}"), post(on_job))
                .route(&format!("/runs/{{id}}/{name}"), post(on_run))
        },
    )
}

#[derive(Clone, Copy)]
enum Verb {
    Prioritize,
    Cancel,
    Retry,
}

#[derive(Deserialize)]
struct Choice {
    on: Option<bool>,
    /// The page that the form was on.
    back: Option<String>,
}

async fn act(
    verb: Verb,
    target: Target,
    Submission(visitor, Choice { on, back }): Submission<Choice>,
) -> Result<Redirect, Problem> {
    let service = &visitor.service;
    match verb {
        Verb::Prioritize => {
            let on = on.ok_or_else(|| bad_form("missing field `on`"))?;
            service.runs.prioritize(&visitor.authorised()?, target, on).await?
        }
        Verb::Cancel => service.runs.cancel(&visitor.authorised()?, target).await?,
        Verb::Retry => service.runs.retry(&visitor.authorised()?, target).await?,
    };
    Ok(go_back(back, target))
}

async fn pin(
    Path(id): Path<RunId>,
    Submission(visitor, Choice { on, back }): Submission<Choice>,
) -> Result<Redirect, Problem> {
    let on = on.ok_or_else(|| bad_form("missing field `on`"))?;
    visitor.service.runs.pin(&visitor.authorised()?, id, on).await?;
    Ok(go_back(back, Target::Run(id)))
}

fn go_back(back: Option<String>, target: Target) -> Redirect {
    let back = back.filter(|back| crate::guard::is_local(back)).unwrap_or_else(|| match target {
        Target::Job(id) => format!("/jobs/{id}"),
        Target::Run(id) => format!("/runs/{id}"),
    });
    Redirect::to(&back)
}
