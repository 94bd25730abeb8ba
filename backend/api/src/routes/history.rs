//! What the farm has done.

use axum::Json;
use tally_protocol::api::{
    ActivityPoint, ActivityQuery, ActivitySpan, Job, JobSearch, Page, Paging, UsageQuery,
    UsageReport,
};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Reply;
use crate::extract::{Call, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(get_activity))
        .routes(routes!(get_usage))
        .routes(routes!(search_finished_jobs))
}

/// Gets throughput and waits over the last hour, day or week.
#[utoipa::path(get, path = "/activity", tag = "farm", params(ActivityQuery),
    responses((status = OK, description = "Each step, oldest first.", body = Vec<ActivityPoint>)))]
async fn get_activity(
    Call(service, caller): Call<can::Read>,
    Query(query): Query<ActivityQuery>,
) -> Reply<Vec<ActivityPoint>> {
    Ok(Json(service.queries.activity(&caller, query.span.unwrap_or(ActivitySpan::Hour)).await?))
}

/// Gets what projects used in a range of time.
#[utoipa::path(get, path = "/usage", tag = "farm", params(UsageQuery),
    responses((status = OK, description = "The usage.", body = UsageReport)))]
async fn get_usage(
    Call(service, caller): Call<can::Read>,
    Query(query): Query<UsageQuery>,
) -> Reply<UsageReport> {
    Ok(Json(service.queries.usage(&caller, &query).await?))
}

/// Finds finished jobs, the latest submitted first.
///
/// A search by name or system looks at 10,000 jobs for each page, so go on while there is a `next`.
#[utoipa::path(get, path = "/finished-jobs", tag = "jobs", params(JobSearch, Paging),
    responses((status = OK, description = "One page.", body = Page<Job>)))]
async fn search_finished_jobs(
    Call(service, caller): Call<can::Read>,
    Query(search): Query<JobSearch>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Job>> {
    Ok(Json(service.queries.finished_jobs(&caller, &search, paging).await?))
}
