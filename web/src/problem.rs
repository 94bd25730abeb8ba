//! The page that stands in for one that cannot be shown.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use tally_protocol::api::ErrorCode;

#[derive(Debug, Template)]
#[template(path = "pages/problem.html")]
pub(crate) struct Problem {
    code: ErrorCode,
    message: String,
}

impl Problem {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn no_such_page() -> Self {
        Self::new(ErrorCode::NotFound, "there is no page at this address")
    }

    pub(crate) fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.code.http_status()).unwrap_or_default()
    }

    /// The message with a capital and a full stop.
    pub(crate) fn sentence(&self) -> String {
        let mut rest = self.message.trim_end_matches('.').chars();
        let first: String = rest.next().into_iter().flat_map(char::to_uppercase).collect();
        format!("{first}{}.", rest.as_str())
    }

    fn heading(&self) -> &'static str {
        match self.code {
            ErrorCode::Invalid | ErrorCode::TooLarge => "Not understood",
            ErrorCode::Unauthenticated => "Not logged in",
            ErrorCode::Forbidden => "Not allowed",
            ErrorCode::NotFound => "Not found",
            ErrorCode::Conflict => "Not possible now",
            ErrorCode::Internal => "Something went wrong",
            ErrorCode::Unavailable => "Not available",
        }
    }
}

impl From<tally_service::Error> for Problem {
    fn from(error: tally_service::Error) -> Self {
        Self::new(error.code, error.message)
    }
}

impl From<askama::Error> for Problem {
    fn from(error: askama::Error) -> Self {
        Self::new(ErrorCode::Internal, format!("the page could not be rendered: {error}"))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status(), Html(self.render().unwrap_or_default())).into_response()
    }
}
