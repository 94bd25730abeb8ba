//! What superusers do to workers.

use axum::Json;
use axum::extract::Request;
use tally_model::WorkerId;
use tally_protocol::api::{WorkerAction, WorkerChanged, WorkerLabels, WorkerNote, WorkerProjects};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::body::{self, MAX_OTHER_BYTES};
use crate::error::Reply;
use crate::extract::{Call, Path};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(act_on_worker))
        .routes(routes!(limit_worker))
        .routes(routes!(label_worker))
}

/// Approves, pauses, resumes, drains or removes a worker, or abandons its attempts of unknown fate.
#[utoipa::path(post, path = "/workers/{id}/{action}", tag = "farm",
    params(("id" = WorkerId, Path), ("action" = inline(WorkerAction), Path)),
    request_body = Option<WorkerNote>,
    responses((status = OK, description = "How it stands now.", body = WorkerChanged)))]
async fn act_on_worker(
    Call(service, caller): Call<can::ManageFleet>,
    Path((id, action)): Path<(WorkerId, WorkerAction)>,
    request: Request,
) -> Reply<WorkerChanged> {
    let bytes = body::bytes(&caller, request, MAX_OTHER_BYTES).await?;
    let note = if bytes.is_empty() { WorkerNote::default() } else { body::parse(&bytes)? };
    Ok(Json(service.fleet.act_on_worker(&caller, id, action, note).await?))
}

/// Limits a worker to some projects, or lifts that limit.
#[utoipa::path(put, path = "/workers/{id}/projects", tag = "farm",
    params(("id" = WorkerId, Path)), request_body = WorkerProjects,
    responses((status = OK, description = "How it stands now.", body = WorkerChanged)))]
async fn limit_worker(
    Call(service, caller): Call<can::ManageFleet>,
    Path(id): Path<WorkerId>,
    request: Request,
) -> Reply<WorkerChanged> {
    let projects = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.fleet.limit_worker(&caller, id, projects).await?))
}

/// Sets or takes away labels of a worker, whatever it reports.
#[utoipa::path(patch, path = "/workers/{id}/labels", tag = "farm",
    params(("id" = WorkerId, Path)), request_body = WorkerLabels,
    responses((status = OK, description = "How it stands now.", body = WorkerChanged)))]
async fn label_worker(
    Call(service, caller): Call<can::ManageFleet>,
    Path(id): Path<WorkerId>,
    request: Request,
) -> Reply<WorkerChanged> {
    let change = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.fleet.label_worker(&caller, id, change).await?))
}
