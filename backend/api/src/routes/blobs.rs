//! The cache's content, streamed both ways.

use std::io;

use axum::Json;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::TryStreamExt;
use tally_model::{Blob, Digest};
use tally_protocol::api::Digests;
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Binary;
use crate::body::{self, MAX_OTHER_BYTES};
use crate::error::{ApiError, Reply};
use crate::extract::{Call, Path};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default().routes(routes!(find_missing_blobs)).routes(routes!(put_blob, get_blob))
}

/// Says which of up to 10,000 digests the cache lacks.
#[utoipa::path(post, path = "/blobs/missing", tag = "blobs", request_body = Digests,
    responses((status = OK, description = "Those that it lacks.", body = Digests)))]
async fn find_missing_blobs(
    Call(service, caller): Call<can::Upload>,
    request: Request,
) -> Reply<Digests> {
    let asked = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.artifacts.missing_blobs(&caller, asked).await?))
}

/// Stores content, if it has this SHA-256.
#[utoipa::path(put, path = "/blobs/{digest}", tag = "blobs", params(("digest" = Digest, Path)),
    request_body(content = Binary, content_type = "application/octet-stream"),
    responses((status = OK, description = "It is on disk.", body = Blob)))]
async fn put_blob(
    Call(service, caller): Call<can::Upload>,
    Path(digest): Path<Digest>,
    content: Body,
) -> Reply<Blob> {
    let content = content.into_data_stream().map_err(io::Error::other);
    Ok(Json(service.artifacts.put_blob(&caller, digest, content).await?))
}

/// Gets the content that has this SHA-256.
#[utoipa::path(get, path = "/blobs/{digest}", tag = "blobs", params(("digest" = Digest, Path)),
    responses((status = OK, description = "The content.",
        body = Binary, content_type = "application/octet-stream")))]
async fn get_blob(
    Call(service, caller): Call<can::Download>,
    Path(digest): Path<Digest>,
) -> Result<impl IntoResponse, ApiError> {
    let (bytes, content) = service.artifacts.blob(&caller, digest).await?;
    let kind = [(CONTENT_TYPE, "application/octet-stream")];
    Ok((kind, [(CONTENT_LENGTH, bytes)], Body::from_stream(content)))
}
