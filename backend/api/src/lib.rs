//! The HTTP API: `/healthz`, `/metrics`, `/hooks`, everything under `/api/v1`, and the binary cache under `/cache`.
//!
//! A handler turns a request into one call of a part of the [`Service`], whose signature says what
//! the caller must be allowed. Routes are registered only through their OpenAPI description, so none can be left out
//! of the document.
//!
//! [`Server`] puts them behind a socket, and stands by while another service leads.

mod body;
mod document;
mod error;
mod extract;
mod parameters;
mod range;
mod routes;
mod server;
#[cfg(feature = "testing")]
pub mod testing;

use std::sync::Arc;

use axum::http::HeaderValue;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::{from_fn, from_fn_with_state, map_request, map_response};
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Router};
use tally_service::Service;
use utoipa_axum::router::OpenApiRouter;

pub use server::{Role, Server, reload};

/// Every route of the API. It sets no fallback, so it merges with the board's router.
pub fn router(service: Service) -> Router {
    let authenticate = from_fn_with_state(service.clone(), extract::authenticate);
    let (router, description) = OpenApiRouter::with_openapi(document::outline())
        .nest(
            "/api/v1",
            routes::guarded()
                .route_layer(from_fn(parameters::refuse_unknown))
                .route_layer(authenticate),
        )
        .merge(routes::open())
        .merge(routes::substituter().route_layer(map_response(error::ask_for_a_password)))
        .split_for_parts();
    router
        .method_not_allowed_fallback(error::wrong_method)
        .route("/api", any(error::unknown_route))
        .route("/api/", any(error::unknown_route))
        .route("/cache/realisations/{*rest}", any(error::unknown_route))
        .route("/api/{*rest}", any(error::unknown_route))
        .route_layer(Extension(parameters::Parameters::of(&description)))
        .route_layer(Extension(Arc::new(document::complete(description))))
        .route_layer(map_request(body::watch))
        .route_layer(map_response(keep_private))
        .with_state(service)
}

/// Replies hold secrets, logs and uploads, which nothing on the way may take for a page, or keep
/// unless the route says so.
async fn keep_private(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
