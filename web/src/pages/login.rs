//! Logging in, by password, token, link or single sign-on, and out.

mod account;

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use tally_protocol::api::{ErrorCode, Password};
use tally_service::{Error, Service, Session, SignOn};

use super::{Routes, render};
use crate::guard::is_local;
use crate::parts::{Place, Refusal};
use crate::problem::Problem;
use crate::visitor::{Origin, bad_form, session_secret, sign_on};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/login", get(show).post(log_in))
        .route("/login/sso", get(begin_sign_on))
        .route("/login/sso/back", get(finish_sign_on))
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
    /// What the provider of single sign-on is called, if there is one.
    provider: Option<String>,
    /// What the visitor was doing when it turned out that their session had ended.
    ended: Option<String>,
    refusal: Refusal,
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
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let place = Place(uri);
    let page =
        LoginPage { ended: place.get("ended"), ..LoginPage::new(&service, place.get("next")) };
    let is_in = service.access.session(&session_secret(&headers)).await.is_ok();
    // A link checker's HEAD must not use the code up.
    match place.get("code").filter(|_| method == Method::GET) {
        Some(code) => match service.access.log_in_with_code(&code, &origin.browser).await {
            // The link has been opened twice.
            Err(_) if is_in => Ok(Redirect::to(&page.next).into_response()),
            session => page.enter(session, &origin),
        },
        // Without its old cookie, the browser may look around a public board.
        None if page.is_public && !is_in => {
            Ok((origin.set_session(None), render(&page)?).into_response())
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

async fn begin_sign_on(
    State(service): State<Service>,
    uri: Uri,
    origin: Origin,
) -> Result<Response, Problem> {
    let page = LoginPage::new(&service, Place(uri).get("next"));
    match service.access.begin_sign_on().await {
        Ok(SignOn { url, secret }) => {
            Ok((origin.set_sign_on(&secret, &page.next), Redirect::to(&url)).into_response())
        }
        Err(error) => page.enter(Err(error), &origin),
    }
}

async fn finish_sign_on(
    State(service): State<Service>,
    uri: Uri,
    origin: Origin,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let (place, (secret, next)) = (Place(uri), sign_on(&headers).unwrap_or_default());
    let session = match place.get("state").zip(place.get("code")) {
        Some((state, code)) => {
            service.access.finish_sign_on(&secret, [&state, &code], &origin.browser).await
        }
        None => Err(Error::new(ErrorCode::Unauthenticated, "the provider has not logged you in")),
    };
    LoginPage::new(&service, Some(next)).enter(session, &origin)
}

/// It needs no live session and no CSRF value. The guard refuses it from another site.
async fn log_out(
    State(service): State<Service>,
    origin: Origin,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    service.access.log_out(&session_secret(&headers)).await?;
    Ok((origin.set_session(None), Redirect::to("/login")))
}

impl LoginPage {
    fn new(service: &Service, next: Option<String>) -> Self {
        Self {
            next: next.filter(|next| is_local(next)).unwrap_or_else(|| "/".into()),
            name: String::new(),
            tried_token: false,
            is_public: service.access.anonymous().is_some(),
            provider: service.access.sign_on_name().map(String::from),
            ended: None,
            refusal: Refusal::default(),
        }
    }

    /// Goes on to the page that was asked for, or shows the form again with the reason.
    fn enter(
        self,
        session: tally_service::Result<Session>,
        origin: &Origin,
    ) -> Result<Response, Problem> {
        match session {
            Ok(session) => {
                Ok((origin.set_session(Some(&session)), Redirect::to(&self.next)).into_response())
            }
            Err(error) if self.tried_token => {
                Refusal::page(Problem::from(error).about("token"), |refusal| {
                    Ok(Self { refusal, ..self })
                })
            }
            Err(error) => Refusal::page(error, |refusal| Ok(Self { refusal, ..self })),
        }
    }
}
