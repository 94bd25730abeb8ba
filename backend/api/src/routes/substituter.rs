//! Nix's binary cache protocol under `/cache`, which a public cache serves without a credential.

use std::io;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{
    ACCEPT_RANGES, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE,
    ETAG,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::TryStreamExt;
use tally_protocol::api::ErrorCode;
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Binary;
use crate::body::{self, MAX_LIST_BYTES};
use crate::error::ApiError;
use crate::extract::{Call, Path, Visit};
use crate::range::Asked;

const FOR_EVER: &str = "public, max-age=31536000, immutable";

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(nix_cache_info))
        .routes(routes!(narinfo, put_narinfo))
        .routes(routes!(nar, put_nar))
        .routes(routes!(build_log))
}

/// Tells Nix that this is a binary cache.
#[utoipa::path(get, path = "/cache/nix-cache-info", tag = "substituter",
    responses((status = OK, description = "Its settings.", body = String, content_type = "text/x-nix-cache-info")))]
async fn nix_cache_info(
    Visit(service, caller): Visit<can::Download>,
) -> Result<impl IntoResponse, ApiError> {
    Ok((
        [(CONTENT_TYPE, "text/x-nix-cache-info")],
        service.artifacts.nix_cache_info(caller.as_ref())?,
    ))
}

/// Describes the store path whose hash comes before `.narinfo`.
#[utoipa::path(get, path = "/cache/{name}", tag = "substituter", params(("name" = String, Path)),
    responses((status = OK, description = "The signed narinfo.", body = String, content_type = "text/x-nix-narinfo")))]
async fn narinfo(
    Visit(service, caller): Visit<can::Download>,
    Path(name): Path<String>,
) -> Result<impl IntoResponse, ApiError> {
    let hash = name
        .strip_suffix(".narinfo")
        .ok_or_else(|| ApiError::new(ErrorCode::NotFound, "the cache has no such file"))?;
    let narinfo = service.artifacts.narinfo(caller.as_ref(), hash).await?;
    Ok(([(CONTENT_TYPE, "text/x-nix-narinfo")], narinfo))
}

/// Stores the path that a narinfo describes, whose NAR has been put.
#[utoipa::path(put, path = "/cache/{name}", tag = "substituter", params(("name" = String, Path)),
    request_body(content = String, content_type = "text/x-nix-narinfo"),
    responses((status = OK, description = "The path is stored.")))]
async fn put_narinfo(
    visit: Visit<can::Upload>,
    Path(name): Path<String>,
    request: Request,
) -> Result<(), ApiError> {
    let Call(service, caller) = visit.identified()?;
    let hash = name.strip_suffix(".narinfo").ok_or_else(|| {
        ApiError::invalid("the cache takes only NARs and narinfos; leave out `write-nar-listing`")
    })?;
    let encoding = request.headers().get(CONTENT_ENCODING).and_then(|name| name.to_str().ok());
    let encoding = encoding.unwrap_or("none").to_owned();
    let narinfo = body::bytes(&caller, request, MAX_LIST_BYTES).await?;
    Ok(service.artifacts.put_narinfo(&caller, hash, &encoding, narinfo).await?)
}

/// Gets the NAR that a narinfo names, or the one range of it that `Range` asks for.
#[utoipa::path(get, path = "/cache/nar/{name}", tag = "substituter", params(("name" = String, Path)),
    responses(
        (status = OK, description = "The compressed NAR.", body = Binary, content_type = "application/x-nix-nar"),
        (status = PARTIAL_CONTENT, description = "That range.", body = Binary, content_type = "application/x-nix-nar")))]
async fn nar(
    Visit(service, caller): Visit<can::Download>,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let nar = service.artifacts.nar(caller.as_ref(), &name).await?;
    let (etag, bytes) = (format!("\"{}\"", nar.file.digest), nar.file.bytes);
    let keeping = nar.is_shareable.then_some([(CACHE_CONTROL, FOR_EVER)]);
    let about = [(ETAG, &*etag), (ACCEPT_RANGES, "bytes"), (CONTENT_TYPE, "application/x-nix-nar")];
    let content = match Asked::of(&headers, &etag, bytes) {
        Asked::Whole => {
            let content = Body::from_stream(service.artifacts.read_nar(nar, None).await?);
            ([(CONTENT_LENGTH, bytes)], content).into_response()
        }
        Asked::Part(range) => {
            let place =
                [(CONTENT_RANGE, format!("bytes {}-{}/{bytes}", range.start, range.end - 1))];
            let length = [(CONTENT_LENGTH, range.end - range.start)];
            let content = Body::from_stream(service.artifacts.read_nar(nar, Some(range)).await?);
            (StatusCode::PARTIAL_CONTENT, place, length, content).into_response()
        }
        Asked::Nothing => StatusCode::NOT_MODIFIED.into_response(),
        Asked::BeyondTheEnd => {
            let size = [(CONTENT_RANGE, format!("bytes */{bytes}"))];
            let error = ApiError::invalid(format!("the file has only {bytes} bytes"));
            return Ok((StatusCode::RANGE_NOT_SATISFIABLE, size, error).into_response());
        }
    };
    Ok((about, keeping, content).into_response())
}

/// Keeps a compressed NAR for the narinfo that follows. Its name starts with its SHA-256.
#[utoipa::path(put, path = "/cache/nar/{name}", tag = "substituter", params(("name" = String, Path)),
    request_body(content = Binary, content_type = "application/x-nix-nar"),
    responses((status = OK, description = "It is on disk.")))]
async fn put_nar(
    visit: Visit<can::Upload>,
    Path(name): Path<String>,
    content: Body,
) -> Result<(), ApiError> {
    let Call(service, caller) = visit.identified()?;
    let content = content.into_data_stream().map_err(io::Error::other);
    Ok(service.artifacts.put_nar(&caller, &name, content).await?)
}

/// Gets the log of a derivation's latest build, by the base name of its `.drv` file.
#[utoipa::path(get, path = "/cache/log/{name}", tag = "substituter", params(("name" = String, Path)),
    responses((status = OK, description = "The log.", body = Binary, content_type = "text/plain")))]
async fn build_log(
    Visit(service, caller): Visit<can::Download>,
    Path(name): Path<String>,
) -> Result<impl IntoResponse, ApiError> {
    let log = service.logs.build_log(caller.as_ref(), &name).await?;
    Ok(([(CONTENT_TYPE, "text/plain; charset=utf-8")], Body::from_stream(log)))
}
