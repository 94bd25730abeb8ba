//! Prioritizing from a job's or run's page, and going back there.

use super::Routes;
use axum::response::Redirect;
use axum::routing::post;
use serde::Deserialize;
use tally_protocol::{JobId, RunId};
use tally_service::Target;

use crate::problem::Problem;
use crate::visitor::{Path, Submission};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/runs/{id}/priority", post(of_run))
        .route("/jobs/{id}/priority", post(of_job))
}

#[derive(Deserialize)]
pub(crate) struct Choice {
    on: bool,
}

async fn of_job(
    Path(id): Path<JobId>,
    Submission(visitor, Choice { on }): Submission<Choice>,
) -> Result<Redirect, Problem> {
    visitor.service.prioritize(&visitor.caller, Target::Job(id), on).await?;
    Ok(Redirect::to(&format!("/jobs/{id}")))
}

async fn of_run(
    Path(id): Path<RunId>,
    Submission(visitor, Choice { on }): Submission<Choice>,
) -> Result<Redirect, Problem> {
    visitor.service.prioritize(&visitor.caller, Target::Run(id), on).await?;
    Ok(Redirect::to(&format!("/runs/{id}")))
}
