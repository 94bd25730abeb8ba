//! Replaying the farm's own history.

use axum::Json;
use axum::extract::Request;
use tally_protocol::api::{Advice, Draft, ExportedWorkload, Trial, WorkloadQuery};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::body::{self, MAX_OTHER_BYTES};
use crate::error::Reply;
use crate::extract::{Call, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(get_advice))
        .routes(routes!(try_draft))
        .routes(routes!(export_workload))
}

/// Says how recent runs would have gone under each policy, and with one worker more or fewer.
///
/// It answers once the replays have ended, which on a large farm takes some seconds.
#[utoipa::path(get, path = "/advice", tag = "farm",
    responses((status = OK, description = "The advice, or why there is none.", body = Advice)))]
async fn get_advice(Call(service, caller): Call<can::Read>) -> Reply<Advice> {
    Ok(Json(service.advisor.advice(&caller).await?))
}

/// Says what a draft of a policy would have done. It changes nothing.
#[utoipa::path(post, path = "/policy/trial", tag = "farm", request_body = Draft,
    responses((status = OK, description = "Its effect, and the text to save it with.", body = Trial)))]
async fn try_draft(Call(service, caller): Call<can::Configure>, request: Request) -> Reply<Trial> {
    let draft = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.advisor.try_draft(&caller, draft).await?))
}

/// Gets recent runs and today's workers as a workload for the simulator.
#[utoipa::path(get, path = "/workload", tag = "farm", params(WorkloadQuery),
    responses((status = OK, description = "The workload.", body = ExportedWorkload)))]
async fn export_workload(
    Call(service, caller): Call<can::Read>,
    Query(query): Query<WorkloadQuery>,
) -> Reply<ExportedWorkload> {
    Ok(Json(service.advisor.export(&caller, query).await?))
}
