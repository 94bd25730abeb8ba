//! One module per page: its struct, which `templates/pages` renders, and its handler.

mod admin;
mod estimator;
mod events;
mod job;
mod log;
mod login;
mod overview;
mod policy;
mod priority;
mod projects;
mod queue;
mod run;
mod runs;
mod search;
mod sharing;
mod task;
mod tasks;
mod worker;
mod workers;

use askama::Template;
use axum::response::Html;

use crate::problem::Problem;

type Rendered = Result<Html<String>, Problem>;

type Routes = axum::Router<tally_service::Service>;

pub(crate) fn routes() -> Routes {
    let pages = [
        admin::routes,
        estimator::routes,
        events::routes,
        job::routes,
        log::routes,
        login::routes,
        overview::routes,
        policy::routes,
        priority::routes,
        projects::routes,
        queue::routes,
        run::routes,
        runs::routes,
        search::routes,
        sharing::routes,
        task::routes,
        tasks::routes,
        worker::routes,
        workers::routes,
    ];
    pages.into_iter().fold(Routes::new(), |all, routes| all.merge(routes()))
}

fn render(page: &impl Template) -> Rendered {
    Ok(Html(page.render()?))
}
