//! Finding anything by its name or id.

use axum::Json;
use tally_protocol::api::{Found, SearchQuery};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Reply;
use crate::extract::{Call, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default().routes(routes!(search))
}

/// Finds jobs, runs, targets and workers in any state.
#[utoipa::path(get, path = "/search", tag = "farm", params(SearchQuery),
    responses((status = OK, description = "The newest of each kind.", body = Found)))]
async fn search(
    Call(service, caller): Call<can::Read>,
    Query(query): Query<SearchQuery>,
) -> Reply<Found> {
    Ok(Json(service.queries.search(&caller, &query).await?))
}
