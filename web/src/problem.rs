//! The page that stands in for one that cannot be shown.

use askama::Template;
use axum::Extension;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use tally_protocol::api::ErrorCode;
use tally_service::Service;

use crate::frame::Frame;
use crate::visitor::Visitor;

#[derive(Clone, Debug, Template)]
#[template(path = "pages/problem.html")]
pub(crate) struct Problem {
    code: ErrorCode,
    message: String,
    /// The field of a form that it is about.
    pub(crate) field: Option<&'static str>,
}

impl Problem {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), field: None }
    }

    pub(crate) fn about(self, field: &'static str) -> Self {
        Self { field: Some(field), ..self }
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
        let stop = if self.message.ends_with('?') { "" } else { "." };
        format!("{first}{}{stop}", rest.as_str())
    }

    fn is_passing(&self) -> bool {
        self.code == ErrorCode::Unavailable
    }

    fn heading(&self) -> &'static str {
        match self.code {
            ErrorCode::Invalid | ErrorCode::TooLarge => "Not understood",
            ErrorCode::Unauthenticated => "Not logged in",
            ErrorCode::Forbidden | ErrorCode::Removed => "Not allowed",
            ErrorCode::NotFound => "Not found",
            ErrorCode::Conflict => "Not possible now",
            ErrorCode::Internal | ErrorCode::Upstream => "Something went wrong",
            ErrorCode::Throttled => "Too many tries",
            ErrorCode::Unavailable => "Back in a moment",
        }
    }
}

impl From<tally_service::Error> for Problem {
    fn from(error: tally_service::Error) -> Self {
        Self { field: error.field, ..Self::new(error.code, error.message) }
    }
}

impl From<askama::Error> for Problem {
    fn from(error: askama::Error) -> Self {
        Self::new(ErrorCode::Internal, format!("the page could not be rendered: {error}"))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status(), Extension(self.clone()), Html(self.render().unwrap_or_default()))
            .into_response()
    }
}

#[derive(Template)]
#[template(path = "pages/framed_problem.html")]
struct FramedProblem {
    frame: Frame,
    problem: Problem,
}

/// Gives a visitor's problem the navigation, and the banners that may explain it. One that will
/// pass stays live, so the page that was asked for takes its place by itself.
pub(crate) async fn put_in_frame(
    State(service): State<Service>,
    request: Request,
    next: Next,
) -> Response {
    let (mut asked, body) = request.into_parts();
    let mut response = next.run(Request::from_parts(asked.clone(), body)).await;
    if let Some(problem) = response.extensions_mut().remove::<Problem>()
        && let Ok(visitor) = Visitor::from_request_parts(&mut asked, &service).await
        && let Ok(frame) = Frame::new(&visitor)
    {
        let is_live = problem.is_passing() && asked.method.is_safe();
        let frame = if is_live { frame } else { frame.still() };
        if let Ok(page) = (FramedProblem { frame, problem }).render() {
            response.headers_mut().remove(CONTENT_LENGTH);
            *response.body_mut() = page.into();
        }
    }
    response
}
