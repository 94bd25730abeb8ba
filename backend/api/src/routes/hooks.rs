//! Hooks from forges, which carry a signature in place of a token.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use tally_protocol::api::ErrorCode;
use tally_service::{MAX_HOOK_BYTES, Service};

use super::Binary;
use crate::body;
use crate::error::ApiError;
use crate::extract::Path;

/// Takes a hook from a configured forge, and has the ref that it names looked at.
#[utoipa::path(post, path = "/hooks/{forge}", tag = "builds", security(()), params(("forge" = String, Path)),
    request_body(content = Binary, content_type = "application/json"),
    responses((status = ACCEPTED, description = "Its signature is good.")))]
pub(super) async fn take_hook(
    State(service): State<Service>,
    Path(forge): Path<String>,
    request: Request,
) -> Result<StatusCode, ApiError> {
    let headers = request.headers().clone();
    let body = match body::read(request, MAX_HOOK_BYTES).await {
        Err(error) if error.code() == ErrorCode::TooLarge => None,
        body => Some(body?),
    };
    service.forges.take_hook(&forge, &headers, body.as_deref())?;
    Ok(StatusCode::ACCEPTED)
}
