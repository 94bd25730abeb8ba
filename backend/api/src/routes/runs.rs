//! Submitting runs, looking at them and changing them.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use tally_model::RunId;
use tally_model::spec::{Modification, RunSpec};
use tally_protocol::api::{
    Affected, Modified, Page, Paging, Run, RunFilter, RunWait, Starts, StartsQuery, Submitted,
};
use tally_service::{Service, Target, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::body::{self, MAX_OTHER_BYTES, MAX_RUN_BYTES};
use crate::error::{ApiError, Reply};
use crate::extract::{Call, Path, Query, Repeatable};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(submit_run, list_runs))
        .routes(routes!(get_run, modify_run))
        .routes(routes!(list_starts))
        .routes(routes!(cancel_run))
        .routes(routes!(retry_run))
        .routes(routes!(prioritize_run, deprioritize_run))
}

/// Submits a run, which is stored whole or not at all.
#[utoipa::path(post, path = "/runs", tag = "runs", params(Repeatable), request_body = RunSpec,
    responses((status = CREATED, description = "The run is stored.", body = Submitted)))]
async fn submit_run(
    Call(service, caller): Call<can::Submit>,
    request: Request,
) -> Result<(StatusCode, Json<Submitted>), ApiError> {
    let (repeat, json) =
        (Repeatable::of(&request), body::bytes(&caller, request, MAX_RUN_BYTES).await?);
    let key = repeat.key("/runs".into(), &json);
    Ok((StatusCode::CREATED, Json(service.runs.submit(&caller, json, key).await?)))
}

/// Lists runs, newest first.
#[utoipa::path(get, path = "/runs", tag = "runs", params(RunFilter, Paging),
    responses((status = OK, description = "One page.", body = Page<Run>)))]
async fn list_runs(
    Call(service, caller): Call<can::Read>,
    Query(filter): Query<RunFilter>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Run>> {
    Ok(Json(service.queries.runs(&caller, &filter, paging).await?))
}

/// Gets a run, at once or as a long poll.
#[utoipa::path(get, path = "/runs/{id}", tag = "runs", params(("id" = RunId, Path), RunWait),
    responses((status = OK, description = "The run.", body = Run)))]
async fn get_run(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<RunId>,
    Query(wait): Query<RunWait>,
) -> Reply<Run> {
    Ok(Json(service.queries.run(&caller, id, wait).await?))
}

/// Lists the attempts at a run's jobs as they start, at once or as a long poll.
#[utoipa::path(get, path = "/runs/{id}/starts", tag = "runs", params(("id" = RunId, Path), StartsQuery),
    responses((status = OK, description = "The next ones.", body = Starts)))]
async fn list_starts(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<RunId>,
    Query(query): Query<StartsQuery>,
) -> Reply<Starts> {
    Ok(Json(service.queries.starts(&caller, id, query).await?))
}

/// Changes a run and its jobs that have not started, whole or not at all.
#[utoipa::path(patch, path = "/runs/{id}", tag = "runs", params(("id" = RunId, Path)),
    request_body = Modification,
    responses((status = OK, description = "Modified.", body = Modified)))]
async fn modify_run(
    Call(service, caller): Call<can::Submit>,
    Path(id): Path<RunId>,
    request: Request,
) -> Reply<Modified> {
    let change = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.runs.modify(&caller, id, change).await?))
}

/// Cancels a run's unfinished jobs.
#[utoipa::path(post, path = "/runs/{id}/cancel", tag = "runs", params(("id" = RunId, Path)),
    responses((status = OK, description = "Cancelled.", body = Affected)))]
async fn cancel_run(
    Call(service, caller): Call<can::Submit>,
    Path(id): Path<RunId>,
) -> Reply<Affected> {
    Ok(Json(service.runs.cancel(&caller, Target::Run(id)).await?))
}

/// Queues again the jobs of a run that did not succeed.
#[utoipa::path(post, path = "/runs/{id}/retry", tag = "runs", params(("id" = RunId, Path)),
    responses((status = OK, description = "Queued again.", body = Affected)))]
async fn retry_run(
    Call(service, caller): Call<can::Submit>,
    Path(id): Path<RunId>,
) -> Reply<Affected> {
    Ok(Json(service.runs.retry(&caller, Target::Run(id)).await?))
}

/// Prioritizes all of a run.
#[utoipa::path(put, path = "/runs/{id}/priority", tag = "runs", params(("id" = RunId, Path)),
    responses((status = OK, description = "Prioritized.", body = Affected)))]
async fn prioritize_run(
    Call(service, caller): Call<can::Prioritize>,
    Path(id): Path<RunId>,
) -> Reply<Affected> {
    Ok(Json(service.runs.prioritize(&caller, Target::Run(id), true).await?))
}

/// Undoes prioritizing a run.
#[utoipa::path(delete, path = "/runs/{id}/priority", tag = "runs", params(("id" = RunId, Path)),
    responses((status = OK, description = "Undone.", body = Affected)))]
async fn deprioritize_run(
    Call(service, caller): Call<can::Prioritize>,
    Path(id): Path<RunId>,
) -> Reply<Affected> {
    Ok(Json(service.runs.prioritize(&caller, Target::Run(id), false).await?))
}
