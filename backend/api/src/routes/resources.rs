//! Counted resources and reservations.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use tally_model::ReservationId;
use tally_protocol::api::{NewCount, NewReservation, Reservation, Resource, ResourceHolder};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::body::{self, MAX_OTHER_BYTES};
use crate::error::{ApiError, Reply};
use crate::extract::{Call, Path, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(list_resources))
        .routes(routes!(set_resource, unset_resource))
        .routes(routes!(list_reservations, reserve))
        .routes(routes!(release))
}

/// Lists the farm's counted resources, and then each worker's.
#[utoipa::path(get, path = "/resources", tag = "farm",
    responses((status = OK, description = "The resources.", body = Vec<Resource>)))]
async fn list_resources(Call(service, caller): Call<can::Read>) -> Reply<Vec<Resource>> {
    Ok(Json(service.fleet.resources(&caller).await?))
}

/// Sets how many the farm, or one worker, has of a resource.
#[utoipa::path(put, path = "/resources/{name}", tag = "farm",
    params(("name" = String, Path), ResourceHolder), request_body = NewCount,
    responses((status = OK, description = "All resources as they are now.", body = Vec<Resource>)))]
async fn set_resource(
    Call(service, caller): Call<can::ManageFleet>,
    Path(name): Path<String>,
    Query(ResourceHolder { worker }): Query<ResourceHolder>,
    request: Request,
) -> Reply<Vec<Resource>> {
    let NewCount { count } = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.fleet.set_resource(&caller, name, worker, Some(count)).await?))
}

/// Goes back to the count that the config has, or that the worker reports.
#[utoipa::path(delete, path = "/resources/{name}", tag = "farm",
    params(("name" = String, Path), ResourceHolder),
    responses((status = OK, description = "All resources as they are now.", body = Vec<Resource>)))]
async fn unset_resource(
    Call(service, caller): Call<can::ManageFleet>,
    Path(name): Path<String>,
    Query(ResourceHolder { worker }): Query<ResourceHolder>,
) -> Reply<Vec<Resource>> {
    Ok(Json(service.fleet.set_resource(&caller, name, worker, None).await?))
}

/// Lists the reservations that have not ended.
#[utoipa::path(get, path = "/reservations", tag = "farm",
    responses((status = OK, description = "At most 1,000.", body = Vec<Reservation>)))]
async fn list_reservations(Call(service, caller): Call<can::Read>) -> Reply<Vec<Reservation>> {
    Ok(Json(service.fleet.reservations(&caller).await?))
}

/// Sets a worker, or some of a resource, aside for a project until a time.
#[utoipa::path(post, path = "/reservations", tag = "farm", request_body = NewReservation,
    responses((status = CREATED, description = "The reservation.", body = Reservation)))]
async fn reserve(
    Call(service, caller): Call<can::ManageFleet>,
    request: Request,
) -> Result<(StatusCode, Json<Reservation>), ApiError> {
    let new = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok((StatusCode::CREATED, Json(service.fleet.reserve(&caller, new).await?)))
}

/// Ends a reservation now.
#[utoipa::path(delete, path = "/reservations/{id}", tag = "farm",
    params(("id" = ReservationId, Path)),
    responses((status = OK, description = "The reservation that it was.", body = Reservation)))]
async fn release(
    Call(service, caller): Call<can::ManageFleet>,
    Path(id): Path<ReservationId>,
) -> Reply<Reservation> {
    Ok(Json(service.fleet.release(&caller, id).await?))
}
