//! Logging in, by password, token or link, and out.

mod account;

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::{Method, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_protocol::api::Password;
use tally_service::{Service, Session};

use super::{Routes, render};
use crate::guard::is_local;
use crate::parts::Place;
use crate::problem::Problem;
use crate::visitor::{Origin, Submission, bad_form};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/login", get(show).post(log_in))
        .route("/logout", post(log_out))
        .route("/account", get(account::show).post(account::change_password))
}

#[derive(Template)]
#[template(path = "pages/login.html")]
struct LoginPage {
    next: String,
    /// The name that was tried.
    name: String,
    tried_token: bool,
    is_public: bool,
    problem: Option<String>,
}

#[derive(Deserialize)]
struct Credentials {
    #[serde(default)]
    name: String,
    password: Option<Password>,
    token: Option<String>,
    next: Option<String>,
}

async fn show(
    State(service): State<Service>,
    method: Method,
    uri: Uri,
    origin: Origin,
) -> Result<Response, Problem> {
    let place = Place(uri);
    let page = LoginPage::new(&service, place.get("next"));
    // A link checker's HEAD must not use the code up.
    match place.get("code").filter(|_| method == Method::GET) {
        Some(code) => {
            page.enter(service.access.log_in_with_code(&code, &origin.browser).await, &origin)
        }
        None => Ok(render(&page)?.into_response()),
    }
}

async fn log_in(
    State(service): State<Service>,
    origin: Origin,
    form: Result<Form<Credentials>, FormRejection>,
) -> Result<Response, Problem> {
    let Form(Credentials { name, password, token, next }) = form.map_err(bad_form)?;
    let session = match (&token, password) {
        (Some(token), _) => service.access.log_in_with_token(token, &origin.browser).await,
        (None, Some(password)) => service.access.log_in(&name, password, &origin.browser).await,
        (None, None) => return Err(bad_form("it has neither a password nor a token")),
    };
    LoginPage { name, tried_token: token.is_some(), ..LoginPage::new(&service, next) }
        .enter(session, &origin)
}

async fn log_out(
    origin: Origin,
    Submission(visitor, _): Submission<IgnoredAny>,
) -> Result<impl IntoResponse, Problem> {
    if let Some(session) = &visitor.session {
        visitor.service.access.log_out(&session.secret).await?;
    }
    Ok((origin.set_session(None), Redirect::to("/login")))
}

impl LoginPage {
    fn new(service: &Service, next: Option<String>) -> Self {
        Self {
            next: next.filter(|next| is_local(next)).unwrap_or_else(|| "/".into()),
            name: String::new(),
            tried_token: false,
            is_public: service.access.anonymous().is_some(),
            problem: None,
        }
    }

    /// Goes on to the page that was asked for, or shows the form again with the reason.
    fn enter(
        self,
        session: tally_service::Result<Session>,
        origin: &Origin,
    ) -> Result<Response, Problem> {
        Ok(match session.map_err(Problem::from) {
            Ok(session) => {
                (origin.set_session(Some(&session)), Redirect::to(&self.next)).into_response()
            }
            Err(problem) => {
                let page = render(&Self { problem: Some(problem.sentence()), ..self })?;
                (problem.status(), page).into_response()
            }
        })
    }
}
