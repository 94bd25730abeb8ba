//! What only workers call.

use axum::Json;
use axum::extract::Request;
use tally_model::AttemptId;
use tally_protocol::api::{
    Challenge, Credential, Enrolment, LogAppend, LogLength, MAX_LOG_CHUNK_BYTES, Proof,
};
use tally_protocol::poll::{Poll, PollReply};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Binary;
use crate::body::{self, MAX_OTHER_BYTES, MAX_POLL_BYTES};
use crate::error::Reply;
use crate::extract::{Call, Path, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(enrol))
        .routes(routes!(prove))
        .routes(routes!(poll))
        .routes(routes!(append_log))
}

/// Makes a secret the credential of one worker. It may be repeated.
#[utoipa::path(post, path = "/enrol", tag = "work", request_body = Enrolment,
    responses((status = OK, description = "The credential is in force.", body = Credential)))]
async fn enrol(Call(service, caller): Call<can::Work>, request: Request) -> Reply<Credential> {
    let asked = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.fleet.enrol(&caller, asked).await?))
}

/// Shows that the service knows a worker's secret, without either of them sending it.
#[utoipa::path(post, path = "/enrol/proof", tag = "work", request_body = Challenge,
    responses((status = OK, description = "No answers if the ledger is unknown.", body = Proof)))]
async fn prove(Call(service, caller): Call<can::Work>, request: Request) -> Reply<Proof> {
    let asked = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.fleet.prove(&caller, &asked)?))
}

/// Reports a worker's actual state, and waits for news of its desired one.
#[utoipa::path(post, path = "/poll", tag = "work", request_body = Poll,
    responses((status = OK, description = "The desired state.", body = PollReply)))]
async fn poll(Call(service, caller): Call<can::Work>, request: Request) -> Reply<PollReply> {
    let asked = body::json(&caller, request, MAX_POLL_BYTES).await?;
    Ok(Json(service.fleet.poll(&caller, asked).await?))
}

/// Adds up to 1 MiB to the log of an attempt that has not ended.
#[utoipa::path(post, path = "/attempts/{id}/log", tag = "work",
    params(("id" = AttemptId, Path), LogAppend),
    request_body(content = Binary, content_type = "application/octet-stream"),
    responses((status = OK, description = "How much the service has.", body = LogLength)))]
async fn append_log(
    Call(service, caller): Call<can::Work>,
    Path(id): Path<AttemptId>,
    Query(at): Query<LogAppend>,
    request: Request,
) -> Reply<LogLength> {
    let piece = body::bytes(&caller, request, MAX_LOG_CHUNK_BYTES).await?;
    Ok(Json(service.logs.append_log(&caller, id, at, piece).await?))
}
