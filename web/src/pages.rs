//! One module per page: its struct, which `templates/pages` renders, and its handler.

pub(crate) mod job;
pub(crate) mod log;
pub(crate) mod login;
pub(crate) mod priority;
pub(crate) mod queue;
pub(crate) mod run;
pub(crate) mod runs;
pub(crate) mod tasks;
pub(crate) mod workers;

use askama::Template;
use axum::response::Html;

use crate::problem::Problem;

type Rendered = Result<Html<String>, Problem>;

fn render(page: &impl Template) -> Rendered {
    Ok(Html(page.render()?))
}
