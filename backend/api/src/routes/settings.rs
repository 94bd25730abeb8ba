//! The settings that can change while the service runs.

use axum::Json;
use axum::extract::Request;
use tally_protocol::api::{NewValue, Setting};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::body::{self, MAX_OTHER_BYTES};
use crate::error::Reply;
use crate::extract::{Call, Path};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(list_settings))
        .routes(routes!(set_config, unset_config))
}

/// Lists the settings that can change while the service runs, and where each value comes from.
#[utoipa::path(get, path = "/config", tag = "service",
    responses((status = OK, description = "The settings.", body = Vec<Setting>)))]
async fn list_settings(Call(service, caller): Call<can::Configure>) -> Reply<Vec<Setting>> {
    Ok(Json(service.settings.list(&caller).await?))
}

/// Gives a setting a value that wins over the config until it is unset.
#[utoipa::path(put, path = "/config/{key}", tag = "service", params(("key" = String, Path)),
    request_body = NewValue,
    responses((status = OK, description = "It is stored and in force.", body = Setting)))]
async fn set_config(
    Call(service, caller): Call<can::Configure>,
    Path(key): Path<String>,
    request: Request,
) -> Reply<Setting> {
    let NewValue { value } = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.settings.set_config(&caller, &key, Some(value)).await?))
}

/// Lets the config decide a setting again.
#[utoipa::path(delete, path = "/config/{key}", tag = "service", params(("key" = String, Path)),
    responses((status = OK, description = "The setting as it is now.", body = Setting)))]
async fn unset_config(
    Call(service, caller): Call<can::Configure>,
    Path(key): Path<String>,
) -> Reply<Setting> {
    Ok(Json(service.settings.set_config(&caller, &key, None).await?))
}
