//! The operator's filters and ordering provider.

use axum::Json;
use tally_protocol::programs::ProgramsStatus;
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Reply;
use crate::extract::Call;

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default().routes(routes!(get_programs))
}

/// Says which filters and ordering provider are configured, and whether the provider fails.
#[utoipa::path(get, path = "/programs", tag = "farm",
    responses((status = OK, description = "How they stand.", body = ProgramsStatus)))]
async fn get_programs(Call(service, caller): Call<can::Read>) -> Reply<ProgramsStatus> {
    Ok(Json(service.programs.status(&caller)?))
}
