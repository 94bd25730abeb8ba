//! Runs of derivations, and the tasks that start such runs from a flake.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use serde::Deserialize;
use tally_model::{AttemptId, RunId};
use tally_protocol::api::{Page, Paging, Submitted};
use tally_protocol::nix::{BuildSpec, MoreTargets, Target, Task, Trigger};
use tally_service::{Action, Service};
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
        .routes(routes!(list_tasks))
        .routes(routes!(start_task))
}

/// Submits a run of derivations whose `.drv` files are in the cache.
#[utoipa::path(post, path = "/builds", tag = "builds", params(Repeatable), request_body = BuildSpec,
    responses((status = CREATED, description = "The run is stored.", body = Submitted)))]
async fn submit_build(Call(service, caller): Call, request: Request) -> Created {
    service.authorise(&caller, Action::Submit)?;
    let (repeat, json) = (Repeatable::of(&request), body::bytes(request, MAX_LIST_BYTES).await?);
    let spec = body::parse(&json)?;
    let start = async |caller| service.build(&caller, spec).await;
    let submitted = service.once(caller, repeat.key(), ("/builds", json), start).await?;
    Ok((StatusCode::CREATED, Json(submitted)))
}

/// Adds targets to a run that expects more. It may be repeated.
#[utoipa::path(post, path = "/runs/{id}/targets", tag = "builds", params(("id" = RunId, Path)),
    request_body = MoreTargets,
    responses((status = OK, description = "They are stored.", body = Submitted)))]
async fn add_targets(
    Call(service, caller): Call,
    Path(id): Path<RunId>,
    request: Request,
) -> Reply<Submitted> {
    service.authorise(&caller, Action::Submit)?;
    Ok(Json(service.add_targets(&caller, id, body::json(request, MAX_LIST_BYTES).await?).await?))
}

/// Lists what a run was asked to build, in the order in which it came.
#[utoipa::path(get, path = "/runs/{id}/targets", tag = "builds", params(("id" = RunId, Path), Paging),
    responses((status = OK, description = "One page.", body = Page<Target>)))]
async fn list_targets(
    Call(service, caller): Call,
    Path(id): Path<RunId>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Target>> {
    Ok(Json(service.targets(&caller, id, paging).await?))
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
    Call(service, caller): Call,
    Path(id): Path<AttemptId>,
    Query(Holder { ledger }): Query<Holder>,
    request: Request,
) -> Reply<Submitted> {
    service.authorise(&caller, Action::Work)?;
    let targets = body::json(request, MAX_LIST_BYTES).await?;
    Ok(Json(service.add_evaluated_targets(&caller, id, &ledger, targets).await?))
}

/// Lists the configured tasks.
#[utoipa::path(get, path = "/tasks", tag = "builds", params(Paging),
    responses((status = OK, description = "One page.", body = Page<Task>)))]
async fn list_tasks(
    Call(service, caller): Call,
    Query(paging): Query<Paging>,
) -> Reply<Page<Task>> {
    Ok(Json(service.tasks(&caller, paging).await?))
}

/// Starts a run of a task. The body may be left out.
#[utoipa::path(post, path = "/tasks/{project}/{name}/runs", tag = "builds",
    params(("project" = String, Path), ("name" = String, Path), Repeatable),
    request_body = Option<Trigger>,
    responses((status = CREATED, description = "The run is stored.", body = Submitted)))]
async fn start_task(
    Call(service, caller): Call,
    Path((project, name)): Path<(String, String)>,
    request: Request,
) -> Created {
    service.authorise(&caller, Action::Submit)?;
    let (repeat, json) = (Repeatable::of(&request), body::bytes(request, MAX_OTHER_BYTES).await?);
    let trigger = if json.is_empty() { Trigger::default() } else { body::parse(&json)? };
    let route = format!("/tasks/{project}/{name}/runs");
    let start = async |caller| service.trigger(&caller, &project, &name, trigger).await;
    Ok((
        StatusCode::CREATED,
        Json(service.once(caller, repeat.key(), (&route, json), start).await?),
    ))
}
