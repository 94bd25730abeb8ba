//! The one shape of every error reply.

use axum::Json;
use axum::http::header::WWW_AUTHENTICATE;
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use tally_protocol::api::{ErrorCode, ErrorDetail, ErrorReply};

/// What most handlers return.
pub(crate) type Reply<T> = Result<Json<T>, ApiError>;

#[derive(Debug)]
pub(crate) struct ApiError(ErrorDetail);

impl ApiError {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(ErrorDetail { code, message: message.into() })
    }

    pub(crate) fn code(&self) -> ErrorCode {
        self.0.code
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }
}

impl From<tally_service::Error> for ApiError {
    fn from(error: tally_service::Error) -> Self {
        Self::new(error.code, error.message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.code.http_status()).unwrap_or_default();
        let mut response = (status, Json(ErrorReply { error: self.0 })).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// Nix sends the password in its netrc file as Basic authentication.
pub(crate) async fn ask_for_a_password(mut response: Response) -> Response {
    if let Some(scheme) = response.headers_mut().get_mut(WWW_AUTHENTICATE) {
        *scheme = HeaderValue::from_static("Basic realm=\"Tally\"");
    }
    response
}

pub(crate) async fn unknown_route(uri: Uri) -> ApiError {
    let message = format!("there is no route {}; /api/v1/openapi.json lists them all", uri.path());
    ApiError::new(ErrorCode::NotFound, message)
}

pub(crate) async fn wrong_method(method: Method, uri: Uri) -> impl IntoResponse {
    let message = format!("{} does not take {method}; the Allow header says what does", uri.path());
    (StatusCode::METHOD_NOT_ALLOWED, ApiError::invalid(message))
}
