//! Prioritizing from a job's or run's page, and going back there.

use axum::response::Redirect;
use serde::Deserialize;
use tally_protocol::{JobId, RunId};
use tally_service::Target;

use crate::problem::Problem;
use crate::visitor::{Path, Submission};

#[derive(Deserialize)]
pub(crate) struct Choice {
    on: bool,
}

pub(crate) async fn of_job(
    Path(id): Path<JobId>,
    Submission(visitor, Choice { on }): Submission<Choice>,
) -> Result<Redirect, Problem> {
    visitor.service.prioritize(&visitor.caller, Target::Job(id), on).await?;
    Ok(Redirect::to(&format!("/jobs/{id}")))
}

pub(crate) async fn of_run(
    Path(id): Path<RunId>,
    Submission(visitor, Choice { on }): Submission<Choice>,
) -> Result<Redirect, Problem> {
    visitor.service.prioritize(&visitor.caller, Target::Run(id), on).await?;
    Ok(Redirect::to(&format!("/runs/{id}")))
}
