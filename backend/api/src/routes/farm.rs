//! The farm as a whole, and the service itself.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use tally_protocol::api::{
    Effort, Estimates, Influence, Overview, Page, Paging, Policy, ProjectShare, Queue, QueueFilter,
    Worker,
};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::document::Document;
use crate::error::{ApiError, Reply};
use crate::extract::{Call, Query, Visit, no_token};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(get_overview))
        .routes(routes!(get_queue))
        .routes(routes!(get_influence))
        .routes(routes!(get_estimates))
        .routes(routes!(get_effort))
        .routes(routes!(list_shares))
        .routes(routes!(list_workers))
        .routes(routes!(get_policy))
        .routes(routes!(reload_policy))
        .routes(routes!(get_document))
}

/// Counts the jobs of running runs by state and hold, and says which workers they lack.
#[utoipa::path(get, path = "/overview", tag = "farm",
    responses((status = OK, description = "The farm at a glance.", body = Overview)))]
async fn get_overview(Call(service, caller): Call<can::Read>) -> Reply<Overview> {
    Ok(Json(service.queries.overview(&caller).await?))
}

/// Lists unfinished jobs, and says why each one waits.
#[utoipa::path(get, path = "/queue", tag = "farm", params(QueueFilter),
    responses((status = OK, description = "Part of the queue.", body = Queue)))]
async fn get_queue(
    Call(service, caller): Call<can::Read>,
    Query(filter): Query<QueueFilter>,
) -> Reply<Queue> {
    Ok(Json(service.queries.queue(&caller, filter).await?))
}

/// Says what each rule has done to decisions since the policy came into force.
#[utoipa::path(get, path = "/policy/influence", tag = "farm",
    responses((status = OK, description = "Each rule's figures.", body = Influence)))]
async fn get_influence(Call(service, caller): Call<can::Read>) -> Reply<Influence> {
    Ok(Json(service.queries.influence(&caller).await?))
}

/// Gets the estimator's fits, its latest predictions beside the truth, and the costliest packages.
#[utoipa::path(get, path = "/estimates", tag = "farm",
    responses((status = OK, description = "What it has learned.", body = Estimates)))]
async fn get_estimates(Call(service, caller): Call<can::Read>) -> Reply<Estimates> {
    Ok(Json(service.queries.estimates(&caller).await?))
}

/// Says what scheduling has been costing, and lists the largest buckets of the queue.
#[utoipa::path(get, path = "/effort", tag = "farm",
    responses((status = OK, description = "The passes and the buckets.", body = Effort)))]
async fn get_effort(Call(service, caller): Call<can::Read>) -> Reply<Effort> {
    Ok(Json(service.queries.effort(&caller).await?))
}

/// Lists projects with their weights, limits and service, the least served first.
#[utoipa::path(get, path = "/shares", tag = "farm",
    responses((status = OK, description = "The caller's projects.", body = Vec<ProjectShare>)))]
async fn list_shares(Call(service, caller): Call<can::Read>) -> Reply<Vec<ProjectShare>> {
    Ok(Json(service.queries.shares(&caller).await?))
}

/// Lists workers, in the order of their ids.
#[utoipa::path(get, path = "/workers", tag = "farm", params(Paging),
    responses((status = OK, description = "One page.", body = Page<Worker>)))]
async fn list_workers(
    Call(service, caller): Call<can::Read>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Worker>> {
    Ok(Json(service.queries.workers(&caller, paging).await?))
}

/// Gets the policy in force, with its rules.
#[utoipa::path(get, path = "/policy", tag = "farm",
    responses((status = OK, description = "The policy.", body = Policy)))]
async fn get_policy(Call(service, caller): Call<can::Read>) -> Reply<Policy> {
    Ok(Json(service.settings.policy(&caller)?))
}

/// Gets this document.
#[utoipa::path(get, path = "/openapi.json", tag = "service",
    responses((status = OK, description = "OpenAPI 3.1.", body = Object)))]
async fn get_document(Extension(document): Extension<Arc<Document>>) -> Response {
    Json(&document.0).into_response()
}

/// Answers while the service is ready.
#[utoipa::path(get, path = "/healthz", tag = "service", security(()),
    responses((status = OK, description = "It is ready.", body = String)))]
pub(super) async fn health(State(service): State<Service>) -> Result<&'static str, ApiError> {
    service.health()?;
    Ok("ok\n")
}

/// Gives the queue, demand, timings, rule shares and estimator error, for Prometheus.
#[utoipa::path(get, path = "/metrics", tag = "service",
    responses((status = OK, description = "Prometheus's text format.", body = String)))]
pub(super) async fn metrics(
    Visit(service, caller): Visit<can::Read>,
) -> Result<impl IntoResponse, ApiError> {
    let caller = caller.ok_or_else(no_token)?;
    let text = service.queries.metrics(&caller).await?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

/// Reads the config again, and switches to the policy that it chooses. After an error the old one stays.
#[utoipa::path(post, path = "/policy/reload", tag = "farm",
    responses((status = OK, description = "The policy now in force.", body = Policy)))]
async fn reload_policy(Call(service, caller): Call<can::Configure>) -> Reply<Policy> {
    Ok(Json(service.settings.request_reload(&caller).await?))
}
