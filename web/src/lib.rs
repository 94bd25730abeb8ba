//! The job board: pages rendered on the server, which need nothing from another host. They
//! work without their one script, which only keeps them up to date.
//!
//! | Module | Holds |
//! |---|---|
//! | `pages` | One struct per page, beside its handler |
//! | `parts` | Pieces that render by themselves: bars, charts, tables, pagers |
//! | `frame` | What surrounds every page |
//! | `visitor` | Who is asking, and the check on their forms |
//! | `guard` | What is required of every request and promised with every reply |
//! | `show` | Figures in human units |
//!
//! Pages call the same [`Service`] methods as the API, which decide what a visitor may do and see.

mod assets;
mod charts;
mod export;
mod frame;
mod guard;
mod pages;
mod parts;
mod problem;
mod show;
mod visitor;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;
use tally_service::Service;

const MAX_FORM_BYTES: usize = 16 * 1024;

/// Every page of the board. It answers for unknown addresses too, and merges with the API's router.
pub fn router(service: Service) -> Router {
    pages::routes()
        .route_layer(from_fn(guard::parameters::refuse_unknown))
        .route_layer(from_fn_with_state(
            guard::repeats::Repeats::new(),
            guard::repeats::answer_once,
        ))
        .route("/assets/{name}", get(assets::serve))
        .method_not_allowed_fallback(async || problem::Problem::no_such_page())
        .fallback(async || problem::Problem::no_such_page())
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .layer(from_fn_with_state(service.clone(), problem::put_in_frame))
        .layer(from_fn(guard::guard))
        .with_state(service)
}
