//! A task's refs and releases, and what a run of it has broken.

use axum::Json;
use tally_model::RunId;
use tally_protocol::api::{Page, Paging, Release, ReleaseQuery, Run, RunChanges, TaskRef};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Reply;
use crate::extract::{Call, Path, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(list_refs))
        .routes(routes!(get_release))
        .routes(routes!(get_changes))
        .routes(routes!(pin_run, unpin_run))
}

/// Lists a task's default branch, its refs that wait for approval, and then those that have runs.
#[utoipa::path(get, path = "/tasks/{project}/{name}/refs", tag = "builds",
    params(("project" = String, Path), ("name" = String, Path), Paging),
    responses((status = OK, description = "One page.", body = Page<TaskRef>)))]
async fn list_refs(
    Call(service, caller): Call<can::Read>,
    Path((project, name)): Path<(String, String)>,
    Query(paging): Query<Paging>,
) -> Reply<Page<TaskRef>> {
    Ok(Json(service.queries.refs(&caller, &project, &name, paging).await?))
}

/// Gives an attribute as the last run of a branch that succeeded has built it.
#[utoipa::path(get, path = "/tasks/{project}/{name}/latest", tag = "builds",
    params(("project" = String, Path), ("name" = String, Path), ReleaseQuery),
    responses((status = OK, description = "Its store paths.", body = Release)))]
async fn get_release(
    Call(service, caller): Call<can::Read>,
    Path((project, name)): Path<(String, String)>,
    Query(wanted): Query<ReleaseQuery>,
) -> Reply<Release> {
    Ok(Json(service.queries.release(&caller, &project, &name, wanted).await?))
}

/// Says what a task's run has broken and mended.
#[utoipa::path(get, path = "/runs/{id}/changes", tag = "builds", params(("id" = RunId, Path)),
    responses((status = OK, description = "Its attributes against an earlier run's.", body = RunChanges)))]
async fn get_changes(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<RunId>,
) -> Reply<RunChanges> {
    Ok(Json(service.queries.changes(&caller, id).await?))
}

/// Keeps a run and its targets from ever expiring.
#[utoipa::path(put, path = "/runs/{id}/pin", tag = "builds", params(("id" = RunId, Path)),
    responses((status = OK, description = "It is pinned.", body = Run)))]
async fn pin_run(Call(service, caller): Call<can::Submit>, Path(id): Path<RunId>) -> Reply<Run> {
    Ok(Json(service.runs.pin(&caller, id, true).await?))
}

/// Lets a pinned run expire again.
#[utoipa::path(delete, path = "/runs/{id}/pin", tag = "builds", params(("id" = RunId, Path)),
    responses((status = OK, description = "It is not pinned.", body = Run)))]
async fn unpin_run(Call(service, caller): Call<can::Submit>, Path(id): Path<RunId>) -> Reply<Run> {
    Ok(Json(service.runs.pin(&caller, id, false).await?))
}
