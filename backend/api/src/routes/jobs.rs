//! Looking at jobs and changing them.

use axum::Json;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde_json::value::RawValue;
use tally_model::JobId;
use tally_model::explain::{Decision, Explanation};
use tally_protocol::api::{
    self, Affected, DecisionQuery, Dispatch, Dispatched, Job, JobDetail, JobFilter, LogQuery, Page,
    Paging, RescoreQuery, Rescored,
};
use tally_service::{Service, Target, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Binary;
use crate::body::{self, MAX_OTHER_BYTES};
use crate::error::{ApiError, Reply};
use crate::extract::{Call, Path, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(dispatch_job))
        .routes(routes!(list_jobs))
        .routes(routes!(get_job))
        .routes(routes!(explain_job))
        .routes(routes!(get_decision))
        .routes(routes!(get_snapshot))
        .routes(routes!(rescore_job))
        .routes(routes!(read_log))
        .routes(routes!(cancel_job))
        .routes(routes!(retry_job))
        .routes(routes!(prioritize_job, deprioritize_job))
}

/// Lists jobs, in the order of their ids.
#[utoipa::path(get, path = "/jobs", tag = "jobs", params(JobFilter, Paging),
    responses((status = OK, description = "One page.", body = Page<Job>)))]
async fn list_jobs(
    Call(service, caller): Call<can::Read>,
    Query(filter): Query<JobFilter>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Job>> {
    Ok(Json(service.queries.jobs(&caller, &filter, paging).await?))
}

/// Gets a job with its definition, outputs and attempts.
#[utoipa::path(get, path = "/jobs/{id}", tag = "jobs", params(("id" = JobId, Path)),
    responses((status = OK, description = "The job.", body = JobDetail)))]
async fn get_job(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<JobId>,
) -> Reply<JobDetail> {
    Ok(Json(service.queries.job(&caller, id).await?))
}

/// Says why a job waits, or why it went where it did.
#[utoipa::path(get, path = "/jobs/{id}/explanation", tag = "jobs", params(("id" = JobId, Path)),
    responses((status = OK, description = "The explanation.", body = Explanation)))]
async fn explain_job(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<JobId>,
) -> Reply<Explanation> {
    Ok(Json(service.queries.explanation(&caller, id).await?))
}

/// Gets the decision behind one of a job's attempts.
#[utoipa::path(get, path = "/jobs/{id}/decision", tag = "jobs",
    params(("id" = JobId, Path), DecisionQuery),
    responses((status = OK, description = "The decision.", body = Decision)))]
async fn get_decision(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<JobId>,
    Query(which): Query<DecisionQuery>,
) -> Reply<Decision> {
    Ok(Json(service.queries.decision(&caller, id, which).await?))
}

/// Gets what the rules saw in that decision, as `tally score` reads it.
#[utoipa::path(get, path = "/jobs/{id}/snapshot", tag = "jobs",
    params(("id" = JobId, Path), DecisionQuery),
    responses((status = OK, description = "The snapshot.", body = Object)))]
async fn get_snapshot(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<JobId>,
    Query(which): Query<DecisionQuery>,
) -> Reply<Box<RawValue>> {
    Ok(Json(service.queries.decision(&caller, id, which).await?.snapshot))
}

/// Scores the jobs of that decision again, under any built-in or configured policy.
#[utoipa::path(get, path = "/jobs/{id}/rescore", tag = "jobs",
    params(("id" = JobId, Path), DecisionQuery, RescoreQuery),
    responses((status = OK, description = "What that policy makes of them.", body = Rescored)))]
async fn rescore_job(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<JobId>,
    Query(which): Query<DecisionQuery>,
    Query(query): Query<RescoreQuery>,
) -> Reply<Rescored> {
    Ok(Json(service.queries.rescore(&caller, id, which, &query).await?))
}

/// Reads up to 1 MiB of a job's log, at once or as a long poll.
#[utoipa::path(get, path = "/jobs/{id}/log", tag = "jobs", params(("id" = JobId, Path), LogQuery),
    responses((status = OK, description = "The bytes, as the command wrote them.",
        body = Binary, content_type = "text/plain", headers(
            ("tally-attempt" = u32, description = "The attempt's number, if the job has had one."),
            ("tally-next-offset" = u64, description = "The offset to ask for next."),
            ("tally-complete" = bool, description = "Whether there will be no more."),
        ))))]
async fn read_log(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<JobId>,
    Query(query): Query<LogQuery>,
) -> Result<impl IntoResponse, ApiError> {
    let chunk = service.logs.log(&caller, id, query).await?;
    Ok((
        [(CONTENT_TYPE, "text/plain; charset=utf-8")],
        chunk.attempt.map(|number| [(api::LOG_ATTEMPT_HEADER, number)]),
        [(api::LOG_OFFSET_HEADER, chunk.next_offset)],
        [(api::LOG_COMPLETE_HEADER, chunk.complete.to_string())],
        chunk.bytes,
    ))
}

/// Cancels a job. Those that need it are skipped.
#[utoipa::path(post, path = "/jobs/{id}/cancel", tag = "jobs", params(("id" = JobId, Path)),
    responses((status = OK, description = "Cancelled.", body = Affected)))]
async fn cancel_job(
    Call(service, caller): Call<can::Submit>,
    Path(id): Path<JobId>,
) -> Reply<Affected> {
    Ok(Json(service.runs.cancel(&caller, Target::Job(id)).await?))
}

/// Queues again a job that did not succeed.
#[utoipa::path(post, path = "/jobs/{id}/retry", tag = "jobs", params(("id" = JobId, Path)),
    responses((status = OK, description = "Queued again.", body = Affected)))]
async fn retry_job(
    Call(service, caller): Call<can::Submit>,
    Path(id): Path<JobId>,
) -> Reply<Affected> {
    Ok(Json(service.runs.retry(&caller, Target::Job(id)).await?))
}

/// Prioritizes a job and its unfinished dependencies.
#[utoipa::path(put, path = "/jobs/{id}/priority", tag = "jobs", params(("id" = JobId, Path)),
    responses((status = OK, description = "Prioritized.", body = Affected)))]
async fn prioritize_job(
    Call(service, caller): Call<can::Prioritize>,
    Path(id): Path<JobId>,
) -> Reply<Affected> {
    Ok(Json(service.runs.prioritize(&caller, Target::Job(id), true).await?))
}

/// Undoes prioritizing a job.
#[utoipa::path(delete, path = "/jobs/{id}/priority", tag = "jobs", params(("id" = JobId, Path)),
    responses((status = OK, description = "Undone.", body = Affected)))]
async fn deprioritize_job(
    Call(service, caller): Call<can::Prioritize>,
    Path(id): Path<JobId>,
) -> Reply<Affected> {
    Ok(Json(service.runs.prioritize(&caller, Target::Job(id), false).await?))
}

/// Starts a queued job on a worker, whatever the rules say. A refusal names the hold.
#[utoipa::path(post, path = "/jobs/{id}/dispatch", tag = "jobs", params(("id" = JobId, Path)),
    request_body = Dispatch,
    responses((status = OK, description = "It is assigned.", body = Dispatched)))]
async fn dispatch_job(
    Call(service, caller): Call<can::ManageFleet>,
    Path(id): Path<JobId>,
    request: Request,
) -> Reply<Dispatched> {
    let to = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.runs.dispatch(&caller, id, to).await?))
}
