//! The routes, by subject. A handler's comment is its summary in the OpenAPI document.

mod advice;
mod blobs;
mod builds;
mod farm;
mod history;
mod hooks;
mod jobs;
mod paths;
mod programs;
mod projects;
mod refs;
mod resources;
mod runs;
mod search;
mod settings;
mod substituter;
mod tokens;
mod users;
mod work;
mod workers;

use tally_service::Service;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

/// The routes outside `/api` and `/cache`.
pub(crate) fn open() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(farm::health))
        .routes(routes!(farm::metrics))
        .routes(routes!(hooks::take_hook))
}

/// The routes under `/cache`, which decide for themselves whether they need one.
pub(crate) fn substituter() -> OpenApiRouter<Service> {
    substituter::router()
}

/// The routes under `/api/v1`.
pub(crate) fn guarded() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .merge(advice::router())
        .merge(blobs::router())
        .merge(builds::router())
        .merge(farm::router())
        .merge(projects::router())
        .merge(search::router())
        .merge(history::router())
        .merge(paths::router())
        .merge(programs::router())
        .merge(jobs::router())
        .merge(refs::router())
        .merge(resources::router())
        .merge(runs::router())
        .merge(settings::router())
        .merge(tokens::router())
        .merge(users::router())
        .merge(work::router())
        .merge(workers::router())
}

/// Bytes, as they are.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes bodies")]
struct Binary(Vec<u8>);
