//! Who is asking and for what, refused with a page where that makes no sense.

use axum::extract::{self, FromRequest, FromRequestParts, RawForm, Request};
use axum::http::header::{AUTHORIZATION, COOKIE, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tally_protocol::Timestamp;
use tally_protocol::api::{ErrorCode, bearer_token};
use tally_service::{Caller, Service, Session};

use crate::parts::Place;
use crate::problem::Problem;

const SESSION_COOKIE: &str = "tally_session";

/// Someone with a session's cookie or a bearer token. Anyone else is sent to log in.
pub(crate) struct Visitor {
    pub(crate) service: Service,
    pub(crate) caller: Caller,
    /// Absent with a bearer token.
    pub(crate) session: Option<Session>,
    pub(crate) place: Place,
}

impl FromRequestParts<Service> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self, Response> {
        let refuse = |error| Problem::from(error).into_response();
        let place = Place(parts.uri.clone());
        let header = parts.headers.get(AUTHORIZATION);
        let (caller, session) = match header.and_then(|header| bearer_token(header.as_bytes())) {
            Some(token) => (service.authenticate(token).map_err(refuse)?, None),
            None => match service.session(session_secret(&parts.headers)).await {
                Ok(session) => (session.caller.clone(), Some(session)),
                Err(error) if error.code == ErrorCode::Unauthenticated => {
                    // After the login comes a GET, so there is no going back to a form.
                    let next = Some(place.address()).filter(|_| parts.method.is_safe());
                    let login = Place(Uri::from_static("/login"));
                    let login = login.with("next", next.filter(|next| *next != "/"));
                    return Err(Redirect::to(&login).into_response());
                }
                Err(error) => return Err(refuse(error)),
            },
        };
        Ok(Self { service: service.clone(), caller, session, place })
    }
}

/// What the session's cookie holds, or nothing.
fn session_secret(headers: &HeaderMap) -> &str {
    let cookies = headers.get_all(COOKIE).into_iter();
    let mut cookies = cookies.flat_map(|header| header.as_bytes().split(|byte| *byte == b';'));
    let secret = cookies.find_map(|cookie| {
        str::from_utf8(cookie).ok()?.trim().strip_prefix(SESSION_COOKIE)?.strip_prefix('=')
    });
    secret.unwrap_or_default()
}

/// The header that gives a browser this session, or takes its session away.
pub(crate) fn set_session(
    session: Option<&Session>,
    asked: &HeaderMap,
) -> [(HeaderName, String); 1] {
    let (secret, secs) = session.map_or(("", 0), |session| {
        (&session.secret, session.expires_at.since(Timestamp::now()).as_secs())
    });
    // The service speaks plain HTTP, so only a proxy in front of it can know of TLS.
    let is_tls = asked.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let secure = if is_tls { "; Secure" } else { "" };
    let attributes = format!("Path=/; Max-Age={secs}; HttpOnly; SameSite=Lax{secure}");
    [(SET_COOKIE, format!("{SESSION_COOKIE}={secret}; {attributes}"))]
}

/// A form from a visitor. With a cookie it must carry the session's CSRF value; a bearer token
/// needs none, since no browser sends one by itself.
pub(crate) struct Submission<T>(pub(crate) Visitor, pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Service> for Submission<T> {
    type Rejection = Response;

    async fn from_request(request: Request, service: &Service) -> Result<Self, Response> {
        #[derive(Deserialize)]
        struct Proof {
            #[serde(default)]
            csrf: String,
        }

        let (mut parts, body) = request.into_parts();
        let visitor = Visitor::from_request_parts(&mut parts, service).await?;
        let checked = async {
            let form = RawForm::from_request(Request::from_parts(parts, body), service).await;
            let RawForm(form) = form.map_err(bad_form)?;
            let Proof { csrf } = serde_urlencoded::from_bytes(&form).map_err(bad_form)?;
            visitor.session.as_ref().map_or(Ok(()), |session| session.check_csrf(&csrf))?;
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
    /// Parameters in the page's query.
    pub(crate) fn query<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        serde_urlencoded::from_str(self.place.0.query().unwrap_or_default()).map_err(|cause| {
            Problem::new(ErrorCode::Invalid, format!("the address is wrong: {cause}"))
        })
    }
}
