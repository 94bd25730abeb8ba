//! Store paths in bulk, as Tally's own workers and clients move them.

use std::io;

use axum::Json;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::TryStreamExt;
use tally_model::nix::PathInfo;
use tally_protocol::nix::{
    CacheInfo, Closure, Forecast, ForecastQuery, PathInfos, Paths, Uploader, Verification,
    VerificationQuery,
};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Binary;
use crate::body::{self, MAX_LIST_BYTES};
use crate::error::{ApiError, Reply};
use crate::extract::{Call, Path, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(describe_cache))
        .routes(routes!(list_trusted_keys))
        .routes(routes!(find_missing_paths))
        .routes(routes!(get_path_infos))
        .routes(routes!(get_path_info_by_hash))
        .routes(routes!(get_closure))
        .routes(routes!(get_forecast))
        .routes(routes!(export_paths))
        .routes(routes!(import_paths))
        .routes(routes!(verify_paths))
}

/// Says how to use the farm as a binary cache.
#[utoipa::path(get, path = "/nix/cache", tag = "nix",
    responses((status = OK, description = "Its key.", body = CacheInfo)))]
async fn describe_cache(Call(service, caller): Call<can::Download>) -> Reply<CacheInfo> {
    Ok(Json(service.artifacts.cache_info(&caller)?))
}

/// Lists the keys on whose signature the cache takes a path from any member.
#[utoipa::path(get, path = "/nix/trusted-keys", tag = "nix",
    responses((status = OK, description = "The public keys.", body = Vec<String>)))]
async fn list_trusted_keys(Call(service, caller): Call<can::Upload>) -> Reply<Vec<String>> {
    Ok(Json(service.artifacts.trusted_keys(&caller)?))
}

/// Says which of up to 50,000 store paths the cache lacks.
#[utoipa::path(post, path = "/nix/missing", tag = "nix", request_body = Paths,
    responses((status = OK, description = "Those that it lacks.", body = Paths)))]
async fn find_missing_paths(
    Call(service, caller): Call<can::Download>,
    request: Request,
) -> Reply<Paths> {
    let asked = body::json(&caller, request, MAX_LIST_BYTES).await?;
    Ok(Json(service.artifacts.missing_paths(&caller, asked).await?))
}

/// Describes store paths with all that they refer to.
#[utoipa::path(post, path = "/nix/closure", tag = "nix", request_body = Paths,
    responses((status = OK, description = "The closure, signed.", body = Closure)))]
async fn get_closure(
    Call(service, caller): Call<can::Download>,
    request: Request,
) -> Reply<Closure> {
    let asked = body::json(&caller, request, MAX_LIST_BYTES).await?;
    Ok(Json(service.artifacts.closure(&caller, asked).await?))
}

/// Describes those of up to 50,000 store paths that the cache has.
#[utoipa::path(post, path = "/nix/info", tag = "nix", request_body = Paths,
    responses((status = OK, description = "Those that it has.", body = PathInfos)))]
async fn get_path_infos(
    Call(service, caller): Call<can::Download>,
    request: Request,
) -> Reply<PathInfos> {
    let asked = body::json(&caller, request, MAX_LIST_BYTES).await?;
    Ok(Json(service.artifacts.path_infos(&caller, asked).await?))
}

/// Describes the store path that has this hash part.
#[utoipa::path(get, path = "/nix/info/{hash}", tag = "nix", params(("hash" = String, Path)),
    responses((status = OK, description = "The path, signed.", body = PathInfo)))]
async fn get_path_info_by_hash(
    Call(service, caller): Call<can::Download>,
    Path(hash): Path<String>,
) -> Reply<PathInfo> {
    Ok(Json(service.artifacts.path_info_by_hash(&caller, &hash).await?))
}

/// Says what a run of these derivations would build and substitute.
#[utoipa::path(post, path = "/nix/forecast", tag = "nix", request_body = ForecastQuery,
    responses((status = OK, description = "What it would do.", body = Forecast)))]
async fn get_forecast(Call(service, caller): Call<can::Read>, request: Request) -> Reply<Forecast> {
    let asked = body::json(&caller, request, MAX_LIST_BYTES).await?;
    Ok(Json(service.artifacts.forecast(&caller, asked).await?))
}

/// Gets exactly these store paths, in this order.
#[utoipa::path(post, path = "/nix/export", tag = "nix", request_body = Paths,
    responses((status = OK, description = "A bundle.", body = Binary, content_type = "application/octet-stream")))]
async fn export_paths(
    Call(service, caller): Call<can::Download>,
    request: Request,
) -> Result<impl IntoResponse, ApiError> {
    let asked = body::json(&caller, request, MAX_LIST_BYTES).await?;
    let bundle = service.artifacts.export_paths(&caller, asked).await?;
    Ok(([(CONTENT_TYPE, "application/octet-stream")], Body::from_stream(bundle)))
}

/// Stores the paths of a bundle, up to the first that is refused.
#[utoipa::path(post, path = "/nix/paths", tag = "nix", params(Uploader),
    request_body(content = Binary, content_type = "application/octet-stream"),
    responses((status = OK, description = "They are stored.", body = Paths)))]
async fn import_paths(
    Call(service, caller): Call<can::Upload>,
    Query(uploader): Query<Uploader>,
    bundle: Body,
) -> Reply<Paths> {
    let bundle = bundle.into_data_stream().map_err(io::Error::other);
    Ok(Json(service.artifacts.import_paths(&caller, uploader, bundle).await?))
}

/// Reads the next of the cache's NARs, and drops the paths of those that are lost or damaged.
#[utoipa::path(post, path = "/nix/verify", tag = "nix", params(VerificationQuery),
    responses((status = OK, description = "What it found, and where to go on.", body = Verification)))]
async fn verify_paths(
    Call(service, caller): Call<can::Configure>,
    Query(query): Query<VerificationQuery>,
) -> Reply<Verification> {
    Ok(Json(service.artifacts.verify_paths(&caller, query).await?))
}
