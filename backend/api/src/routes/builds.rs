//! Runs of derivations, and the tasks that start such runs from a flake.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use serde::Deserialize;
use tally_model::nix::SourceAccess;
use tally_model::{AttemptId, RunId};
use tally_protocol::api::{Page, Paging, Submitted};
use tally_protocol::nix::{BuildSpec, MoreTargets, Revision, Target, Task, Trigger};
use tally_service::{Service, can};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::body::{self, MAX_LIST_BYTES, MAX_OTHER_BYTES};
use crate::error::{ApiError, Reply};
use crate::extract::{Call, Path, Query, Repeatable};

type Created = Result<(StatusCode, Json<Submitted>), ApiError>;

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(submit_build))
        .routes(routes!(add_targets, list_targets))
        .routes(routes!(add_evaluated_targets))
        .routes(routes!(get_source_access))
        .routes(routes!(pin_revision))
        .routes(routes!(list_tasks))
        .routes(routes!(start_task))
}

/// Submits a run of derivations whose `.drv` files are in the cache.
#[utoipa::path(post, path = "/builds", tag = "builds", params(Repeatable), request_body = BuildSpec,
    responses((status = CREATED, description = "The run is stored.", body = Submitted)))]
async fn submit_build(Call(service, caller): Call<can::Submit>, request: Request) -> Created {
    let (repeat, json) =
        (Repeatable::of(&request), body::bytes(&caller, request, MAX_LIST_BYTES).await?);
    let (spec, key) = (body::parse(&json)?, repeat.key("/builds".into(), &json));
    Ok((StatusCode::CREATED, Json(service.runs.build(&caller, spec, key).await?)))
}

/// Adds targets to a run that expects more. It may be repeated.
#[utoipa::path(post, path = "/runs/{id}/targets", tag = "builds", params(("id" = RunId, Path)),
    request_body = MoreTargets,
    responses((status = OK, description = "They are stored.", body = Submitted)))]
async fn add_targets(
    Call(service, caller): Call<can::Submit>,
    Path(id): Path<RunId>,
    request: Request,
) -> Reply<Submitted> {
    let asked = body::json(&caller, request, MAX_LIST_BYTES).await?;
    Ok(Json(service.runs.add_targets(&caller, id, asked).await?))
}

/// Lists what a run was asked to build, in the order in which it came.
#[utoipa::path(get, path = "/runs/{id}/targets", tag = "builds", params(("id" = RunId, Path), Paging),
    responses((status = OK, description = "One page.", body = Page<Target>)))]
async fn list_targets(
    Call(service, caller): Call<can::Read>,
    Path(id): Path<RunId>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Target>> {
    Ok(Json(service.queries.targets(&caller, id, paging).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Holder {
    /// The identity of the ledger of the attempt's worker.
    ledger: String,
}

/// Adds what an evaluation has found to its run. It may be repeated.
#[utoipa::path(post, path = "/attempts/{id}/targets", tag = "work",
    params(("id" = AttemptId, Path), Holder), request_body = MoreTargets,
    responses((status = OK, description = "They are stored.", body = Submitted)))]
async fn add_evaluated_targets(
    Call(service, caller): Call<can::Work>,
    Path(id): Path<AttemptId>,
    Query(Holder { ledger }): Query<Holder>,
    request: Request,
) -> Reply<Submitted> {
    let targets = body::json(&caller, request, MAX_LIST_BYTES).await?;
    Ok(Json(service.runs.add_evaluated_targets(&caller, id, &ledger, targets).await?))
}

/// Gives a fetch or an evaluation the credentials that it may use.
#[utoipa::path(get, path = "/attempts/{id}/source-access", tag = "work",
    params(("id" = AttemptId, Path), Holder),
    responses((status = OK, description = "All that it has.", body = SourceAccess)))]
async fn get_source_access(
    Call(service, caller): Call<can::Work>,
    Path(id): Path<AttemptId>,
    Query(Holder { ledger }): Query<Holder>,
) -> Reply<SourceAccess> {
    Ok(Json(service.runs.source_access(&caller, id, ledger).await?))
}

/// Names the commit that a fetch has found, before anything is evaluated. Its run keeps to that.
#[utoipa::path(put, path = "/attempts/{id}/revision", tag = "work",
    params(("id" = AttemptId, Path), Holder), request_body = Revision,
    responses((status = OK, description = "It is stored.", body = Revision)))]
async fn pin_revision(
    Call(service, caller): Call<can::Work>,
    Path(id): Path<AttemptId>,
    Query(Holder { ledger }): Query<Holder>,
    request: Request,
) -> Reply<Revision> {
    let found = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.runs.pin_revision(&caller, id, ledger, found).await?))
}

/// Lists the configured tasks.
#[utoipa::path(get, path = "/tasks", tag = "builds", params(Paging),
    responses((status = OK, description = "One page.", body = Page<Task>)))]
async fn list_tasks(
    Call(service, caller): Call<can::Read>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Task>> {
    Ok(Json(service.queries.tasks(&caller, paging).await?))
}

/// Starts a run of a task. The body may be left out.
#[utoipa::path(post, path = "/tasks/{project}/{name}/runs", tag = "builds",
    params(("project" = String, Path), ("name" = String, Path), Repeatable),
    request_body = Option<Trigger>,
    responses((status = CREATED, description = "The run is stored.", body = Submitted)))]
async fn start_task(
    Call(service, caller): Call<can::Submit>,
    Path((project, name)): Path<(String, String)>,
    request: Request,
) -> Created {
    let (repeat, json) =
        (Repeatable::of(&request), body::bytes(&caller, request, MAX_OTHER_BYTES).await?);
    let trigger = if json.is_empty() { Trigger::default() } else { body::parse(&json)? };
    let key = repeat.key(format!("/tasks/{project}/{name}/runs"), &json);
    let started = service.runs.trigger(&caller, &project, &name, trigger, key).await?;
    Ok((StatusCode::CREATED, Json(started)))
}
