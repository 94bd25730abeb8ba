//! Logging in, by token or by link, and out.

use super::Routes;
use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_service::{Service, Session};

use super::render;
use crate::parts::Place;
use crate::problem::Problem;
use crate::visitor::{Submission, bad_form, set_session};

pub(super) fn routes() -> Routes {
    Routes::new().route("/login", get(show).post(log_in)).route("/logout", post(log_out))
}

#[derive(Template)]
#[template(path = "pages/login.html")]
struct LoginPage<'a> {
    next: &'a str,
    problem: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Credentials {
    token: String,
    next: Option<String>,
}

async fn show(
    State(service): State<Service>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let place = Place(uri);
    let next = place.get("next");
    // A link checker's HEAD must not use the code up.
    match place.get("code").filter(|_| method == Method::GET) {
        Some(code) => enter(service.log_in_with_code(&code).await, next, &headers),
        None => Ok(render(&LoginPage { next: local(&next), problem: None })?.into_response()),
    }
}

async fn log_in(
    State(service): State<Service>,
    headers: HeaderMap,
    form: Result<Form<Credentials>, FormRejection>,
) -> Result<Response, Problem> {
    let Form(Credentials { token, next }) = form.map_err(bad_form)?;
    enter(service.log_in_with_token(token.trim()).await, next, &headers)
}

async fn log_out(
    headers: HeaderMap,
    Submission(visitor, _): Submission<IgnoredAny>,
) -> Result<impl IntoResponse, Problem> {
    if let Some(session) = &visitor.session {
        visitor.service.log_out(&session.secret).await?;
    }
    Ok((set_session(None, &headers), Redirect::to("/login")))
}

/// Goes on to the page that was asked for, or shows the form again with the reason.
fn enter(
    session: tally_service::Result<Session>,
    next: Option<String>,
    headers: &HeaderMap,
) -> Result<Response, Problem> {
    let next = local(&next);
    Ok(match session.map_err(Problem::from) {
        Ok(session) => (set_session(Some(&session), headers), Redirect::to(next)).into_response(),
        Err(problem) => {
            let page = render(&LoginPage { next, problem: Some(problem.sentence()) })?;
            (problem.status(), page).into_response()
        }
    })
}

/// The address if it is a path on this site, and else the queue's. Browsers read `//host` and
/// `/\host` as another site, and drop tabs and line breaks before they look.
fn local(address: &Option<String>) -> &str {
    let is_local = |address: &&str| {
        address.starts_with('/')
            && !address.starts_with("//")
            && address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
    };
    address.as_deref().filter(is_local).unwrap_or("/")
}
