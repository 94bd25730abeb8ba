//! Who is asking and for what, refused with a page where that makes no sense.

mod browser;

use axum::extract::{self, FromRequest, FromRequestParts, RawForm, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use headers::authorization::Bearer;
use headers::{Authorization, HeaderMapExt};
use serde::de::DeserializeOwned;
use tally_model::Timestamp;
use tally_protocol::api::ErrorCode;
use tally_service::{Authorised, Capability, Service, Session, can};

use crate::guard::repeats::KnownSince;
use crate::parts::Place;
use crate::problem::Problem;

pub(crate) use browser::{Origin, session_secret, sign_on};

/// Someone with a session's cookie or a bearer token. Anyone else is sent to log in, unless they
/// only want to read and the board is public.
pub(crate) struct Visitor {
    pub(crate) service: Service,
    pub(crate) caller: Authorised<can::Read>,
    /// Absent with a bearer token, and for an anonymous visitor.
    pub(crate) session: Option<Session>,
    pub(crate) place: Place,
    /// The fields of the form that was sent, if one was.
    pub(crate) form: Vec<(String, String)>,
    /// Whether that form is from a page so old that it may have been sent before, unnoticed.
    pub(crate) may_be_repeat: bool,
}

impl FromRequestParts<Service> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self, Response> {
        let refuse = |error| Problem::from(error).into_response();
        let place = Place(parts.uri.clone());
        let secret = session_secret(&parts.headers);
        let (caller, session) = match parts.headers.typed_get::<Authorization<Bearer>>() {
            Some(bearer) => (service.access.authenticate(bearer.token()).map_err(refuse)?, None),
            None => match service.access.session(&secret).await {
                Ok(session) => (session.caller.clone(), Some(session)),
                Err(error) if error.code == ErrorCode::Unauthenticated => {
                    // After the login comes a GET, so there is no going back to a form.
                    let page = parts.method.is_safe().then_some(&place);
                    let has_ended = !secret.is_empty();
                    match page.and(service.access.anonymous()).filter(|_| !has_ended) {
                        Some(caller) => (caller, None),
                        None => return Err(to_login(page, has_ended)),
                    }
                }
                Err(error) => return Err(refuse(error)),
            },
        };
        let caller = service.access.authorise(&caller).map_err(refuse)?;
        Ok(Self {
            service: service.clone(),
            caller,
            session,
            place,
            form: Vec::new(),
            may_be_repeat: false,
        })
    }
}

/// Sends a browser to log in, and then on to this page.
fn to_login(next: Option<&Place>, has_ended: bool) -> Response {
    let ended = has_ended.then_some(if next.is_some() { "page" } else { "form" });
    let next = next.map(Place::address).filter(|next| *next != "/");
    let query = serde_urlencoded::to_string([("next", next), ("ended", ended)]).unwrap_or_default();
    Redirect::to(format!("/login?{query}").trim_end_matches('?')).into_response()
}

/// A visitor who is not anonymous, for the pages that a public board keeps to itself.
pub(crate) struct Known(pub(crate) Visitor);

impl FromRequestParts<Service> for Known {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self, Response> {
        let visitor = Visitor::from_request_parts(parts, service).await?;
        if visitor.is_anonymous() {
            Err(to_login(Some(&visitor.place), false))
        } else {
            Ok(Self(visitor))
        }
    }
}

/// A form from a visitor. With a cookie it must carry the session's CSRF value; a bearer token
/// needs none, since no browser sends one by itself.
pub(crate) struct Submission<T>(pub(crate) Visitor, pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Service> for Submission<T> {
    type Rejection = Response;

    async fn from_request(request: Request, service: &Service) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let mut visitor = Visitor::from_request_parts(&mut parts, service).await?;
        let known_since = parts.extensions.get().map(|KnownSince(since)| since.micros());
        let checked = async {
            let form = RawForm::from_request(Request::from_parts(parts, body), service).await;
            let RawForm(form) = form.map_err(bad_form)?;
            visitor.caller.recheck()?;
            visitor.form = form_urlencoded::parse(&form).into_owned().collect();
            let csrf = visitor.typed("csrf").next().unwrap_or_default();
            let (proof, shown_at) = csrf.split_once('.').unwrap_or((csrf, ""));
            visitor.session.as_ref().map_or(Ok(()), |session| session.check_csrf(proof))?;
            visitor.may_be_repeat = shown_at.parse().ok() < known_since;
            serde_urlencoded::from_bytes(&form).map_err(bad_form)
        };
        let form = checked.await.map_err(Problem::into_response)?;
        Ok(Self(visitor, form))
    }
}

pub(crate) fn bad_form(cause: impl std::fmt::Display) -> Problem {
    let message = format!("the form is wrong ({cause}); reload the page and try again");
    Problem::new(ErrorCode::Invalid, message)
}

/// The one parameter in a page's path.
pub(crate) struct Path<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|_| Problem::no_such_page())
    }
}

impl Visitor {
    /// The proof for a call that takes more than the right to read.
    pub(crate) fn authorised<C: Capability>(&self) -> tally_service::Result<Authorised<C>> {
        self.service.access.authorise(&self.caller)
    }

    /// What their forms must carry: the session's proof, and the time of the page.
    pub(crate) fn csrf(&self) -> Option<String> {
        Some(format!("{}.{}", self.session.as_ref()?.csrf, Timestamp::now().micros()))
    }

    /// The values of a field in the form that was sent.
    pub(crate) fn typed(&self, field: &str) -> impl Iterator<Item = &str> {
        self.form.iter().filter(move |(name, _)| name == field).map(|(_, value)| value.as_str())
    }

    /// Whether they read a public board without having logged in.
    pub(crate) fn is_anonymous(&self) -> bool {
        self.caller.identity().is_none()
    }

    /// Parameters in the page's query.
    pub(crate) fn query<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        serde_urlencoded::from_str(self.place.0.query().unwrap_or_default()).map_err(|cause| {
            Problem::new(ErrorCode::Invalid, format!("the address is wrong: {cause}"))
        })
    }
}
