//! The caller, path and query of a request, refused in the API's own error shape.

use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{self, FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use headers::authorization::{Basic, Bearer};
use headers::{Authorization, HeaderMapExt};
use serde::de::DeserializeOwned;
use tally_protocol::api::{ErrorCode, IDEMPOTENCY_KEY};
use tally_service::{Authorised, Caller, Capability, IdempotencyKey, Service};

use crate::error::ApiError;

/// Middleware that lets only a valid token through, before anything else of the request is read.
pub(crate) async fn authenticate(
    State(service): State<Service>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let bearer: Authorization<Bearer> = request.headers().typed_get().ok_or_else(no_token)?;
    let caller = service.access.authenticate(bearer.token())?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

pub(crate) fn no_token() -> ApiError {
    let message = "this needs a token; send it in the header `Authorization: Bearer TOKEN`";
    ApiError::new(ErrorCode::Unauthenticated, message)
}

/// The service, and a caller who may do `C`. Any other is refused before the body is read.
pub(crate) struct Call<C>(pub(crate) Service, pub(crate) Authorised<C>);

impl<C: Capability> FromRequestParts<Service> for Call<C> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self, ApiError> {
        let caller: Caller = parts.extensions.remove().ok_or_else(no_token)?;
        Ok(Self(service.clone(), service.access.authorise(&caller)?))
    }
}

/// The service, and who is calling it if they say. The token may also be a Basic password, which a
/// browser would remember, so this is only for routes that change nothing, or that take `PUT`:
/// no other site can make a browser send that.
pub(crate) struct Visit<C>(pub(crate) Service, pub(crate) Option<Authorised<C>>);

impl<C: Capability> FromRequestParts<Service> for Visit<C> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self, ApiError> {
        let bearer = parts.headers.typed_get::<Authorization<Bearer>>();
        let basic = parts.headers.typed_get::<Authorization<Basic>>();
        let token = bearer.as_ref().map(|it| it.token()).or(basic.as_ref().map(|it| it.password()));
        let authorise = |token| service.access.authorise(&service.access.authenticate(token)?);
        Ok(Self(service.clone(), token.map(authorise).transpose()?))
    }
}

impl<C> Visit<C> {
    /// For a route that always needs a token.
    pub(crate) fn identified(self) -> Result<Call<C>, ApiError> {
        let message = "this needs a token; give one as the password in Nix's netrc file";
        let caller = self.1.ok_or_else(|| ApiError::new(ErrorCode::Unauthenticated, message))?;
        Ok(Call(self.0, caller))
    }
}

/// The parameters in a route's path.
pub(crate) struct Path<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        use extract::path::ErrorKind::ParseError;

        let path = extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|rejection| match rejection {
            PathRejection::FailedToDeserializePathParams(error) => match error.into_kind() {
                ParseError { value, .. } => {
                    ApiError::invalid(format!("{value:?} is not an id; an id is a whole number"))
                }
                other => ApiError::invalid(format!("the path is wrong: {other}")),
            },
            other => ApiError::invalid(other.body_text()),
        })
    }
}

/// Parameters in a request's query.
pub(crate) struct Query<T>(pub(crate) T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        extract::Query::try_from_uri(&parts.uri).map(|query| Self(query.0)).map_err(|rejection| {
            let cause = std::error::Error::source(&rejection).unwrap_or(&rejection);
            ApiError::invalid(format!("the query is wrong at {cause}"))
        })
    }
}

/// The header that makes a request for a run safe to repeat.
#[derive(utoipa::IntoParams)]
#[into_params(parameter_in = Header)]
pub(crate) struct Repeatable {
    /// Up to 255 bytes. A repeat with the same key gets the run that the first request started.
    #[param(rename = "Idempotency-Key", value_type = Option<String>)]
    key: Option<Vec<u8>>,
}

impl Repeatable {
    pub(crate) fn of(request: &Request) -> Self {
        Self { key: request.headers().get(IDEMPOTENCY_KEY).map(|key| key.as_bytes().into()) }
    }

    pub(crate) fn key(self, route: String, body: &Bytes) -> Option<IdempotencyKey> {
        self.key.map(|key| IdempotencyKey { key, route, body: body.clone() })
    }
}
