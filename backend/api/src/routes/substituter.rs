//! Nix's binary cache protocol under `/cache`, which a public cache serves without a credential.

use axum::body::Body;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::IntoResponse;
use tally_protocol::api::ErrorCode;
use tally_service::Service;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Binary;
use crate::error::ApiError;
use crate::extract::{Path, Visit};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(nix_cache_info))
        .routes(routes!(narinfo))
        .routes(routes!(nar))
        .routes(routes!(build_log))
}

/// Tells Nix that this is a binary cache.
#[utoipa::path(get, path = "/cache/nix-cache-info", tag = "substituter",
    responses((status = OK, description = "Its settings.", body = String, content_type = "text/x-nix-cache-info")))]
async fn nix_cache_info(Visit(service, caller): Visit) -> Result<impl IntoResponse, ApiError> {
    Ok(([(CONTENT_TYPE, "text/x-nix-cache-info")], service.nix_cache_info(caller.as_ref())?))
}

/// Describes the store path whose hash comes before `.narinfo`.
#[utoipa::path(get, path = "/cache/{name}", tag = "substituter", params(("name" = String, Path)),
    responses((status = OK, description = "The signed narinfo.", body = String, content_type = "text/x-nix-narinfo")))]
async fn narinfo(
    Visit(service, caller): Visit,
    Path(name): Path<String>,
) -> Result<impl IntoResponse, ApiError> {
    let hash = name
        .strip_suffix(".narinfo")
        .ok_or_else(|| ApiError::new(ErrorCode::NotFound, "the cache has no such file"))?;
    let narinfo = service.narinfo(caller.as_ref(), hash).await?;
    Ok(([(CONTENT_TYPE, "text/x-nix-narinfo")], narinfo))
}

/// Gets the NAR that a narinfo names.
#[utoipa::path(get, path = "/cache/nar/{name}", tag = "substituter", params(("name" = String, Path)),
    responses((status = OK, description = "The NAR, in zstd.", body = Binary, content_type = "application/x-nix-nar")))]
async fn nar(
    Visit(service, caller): Visit,
    Path(name): Path<String>,
) -> Result<impl IntoResponse, ApiError> {
    let (bytes, content) = service.nar(caller.as_ref(), &name).await?;
    Ok((
        [(CONTENT_TYPE, "application/x-nix-nar")],
        [(CONTENT_LENGTH, bytes)],
        Body::from_stream(content),
    ))
}

/// Gets the log of a derivation's latest build, by the base name of its `.drv` file.
#[utoipa::path(get, path = "/cache/log/{name}", tag = "substituter", params(("name" = String, Path)),
    responses((status = OK, description = "The log.", body = Binary, content_type = "text/plain")))]
async fn build_log(
    Visit(service, caller): Visit,
    Path(name): Path<String>,
) -> Result<impl IntoResponse, ApiError> {
    let log = service.build_log(caller.as_ref(), &name).await?;
    Ok(([(CONTENT_TYPE, "text/plain; charset=utf-8")], Body::from_stream(log)))
}
