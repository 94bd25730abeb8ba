//! What only superusers see: users, tokens and the audit log.

mod audit;
mod tokens;
mod users;

use askama::Template;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use tally_protocol::api::Role;

use super::{Routes, render};
use crate::problem::Problem;

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/admin", get(users::list).post(users::add))
        .route("/admin/users/{id}", get(users::show).post(users::change))
        .route("/admin/users/{id}/remove", post(users::remove))
        .route("/admin/tokens", get(tokens::list).post(tokens::create))
        .route("/admin/tokens/{id}/revoke", post(tokens::revoke))
        .route("/admin/audit", get(audit::list))
        .route("/admin/audit.csv", get(audit::export))
}

/// Each tab's address and name.
const TABS: [(&str, &str); 3] =
    [("/admin", "Users"), ("/admin/tokens", "Tokens"), ("/admin/audit", "Audit log")];

/// Each role and what it is for. A user may have any but the last.
const ROLES: [(Role, &str); 4] = [
    (Role::Viewer, "Reads the work of its projects"),
    (Role::Member, "Also submits, cancels and retries"),
    (Role::Superuser, "Does everything, in all projects"),
    (Role::Worker, "Takes jobs, and cannot use the board"),
];

/// The fields that users and tokens share, as they were typed.
struct Draft {
    name: String,
    role: Role,
    /// One project on each line, since a name may hold a comma or a space.
    projects: String,
}

impl Default for Draft {
    fn default() -> Self {
        Self { name: String::new(), role: Role::Member, projects: String::new() }
    }
}

impl Draft {
    /// The form hides the field for the roles that have no projects.
    fn project_names(&self) -> Vec<String> {
        let lines = self.projects.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.filter(|_| matches!(self.role, Role::Viewer | Role::Member)).map(Into::into).collect()
    }
}

/// Shows a form again with what was wrong with it.
fn refused<T: Template>(
    error: tally_service::Error,
    page: impl FnOnce(Option<String>) -> Result<T, Problem>,
) -> Result<Response, Problem> {
    let problem = Problem::from(error);
    Ok((problem.status(), render(&page(Some(problem.sentence()))?)?).into_response())
}

fn projects_in_words(role: &Role, projects: &[String]) -> String {
    match (role, projects) {
        (Role::Worker, _) => "–".into(),
        (_, []) => "all".into(),
        _ => projects.join(", "),
    }
}
