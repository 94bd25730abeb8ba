//! The farm as a whole, and the service itself.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use tally_protocol::api::{Page, Paging, Policy, Queue, Worker};
use tally_service::Service;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::document::Document;
use crate::error::{ApiError, Reply};
use crate::extract::{Call, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(get_queue))
        .routes(routes!(list_workers))
        .routes(routes!(get_policy))
        .routes(routes!(reload_policy))
        .routes(routes!(get_document))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct QueueLength {
    /// The most queued jobs to list: 100 unless given, and never more than 1,000.
    limit: Option<u32>,
}

/// Counts the jobs of running runs, and says why those at the head of the queue wait.
#[utoipa::path(get, path = "/queue", tag = "farm", params(QueueLength),
    responses((status = OK, description = "The queue.", body = Queue)))]
async fn get_queue(Call(service, caller): Call, Query(length): Query<QueueLength>) -> Reply<Queue> {
    Ok(Json(service.queue(&caller, length.limit).await?))
}

/// Lists workers, in the order of their ids.
#[utoipa::path(get, path = "/workers", tag = "farm", params(Paging),
    responses((status = OK, description = "One page.", body = Page<Worker>)))]
async fn list_workers(
    Call(service, caller): Call,
    Query(paging): Query<Paging>,
) -> Reply<Page<Worker>> {
    Ok(Json(service.workers(&caller, paging).await?))
}

/// Gets the policy in force, with its rules.
#[utoipa::path(get, path = "/policy", tag = "farm",
    responses((status = OK, description = "The policy.", body = Policy)))]
async fn get_policy(Call(service, caller): Call) -> Reply<Policy> {
    Ok(Json(service.policy(&caller)?))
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

/// Reads the config again, and switches to the policy that it chooses. After an error the old one stays.
#[utoipa::path(post, path = "/policy/reload", tag = "farm",
    responses((status = OK, description = "The policy now in force.", body = Policy)))]
async fn reload_policy(Call(service, caller): Call) -> Reply<Policy> {
    Ok(Json(service.request_reload(&caller).await?))
}
