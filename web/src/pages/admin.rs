//! What only superusers see: users, tokens and the audit log.

mod audit;
mod tokens;
mod users;

use std::collections::HashMap;

use axum::routing::{get, post};
use tally_model::Identity;
use tally_protocol::api::Role;

use super::Routes;
use crate::parts::ProjectChoice;
use crate::problem::Problem;
use crate::visitor::Visitor;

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

/// The fields that users and tokens share, as they were typed or else as they are.
struct Draft {
    name: String,
    role: Role,
    projects: ProjectChoice,
}

impl Draft {
    fn new(visitor: &Visitor, role: Role, projects: &[String]) -> Self {
        Self {
            name: visitor.typed("name").next().unwrap_or_default().into(),
            role: visitor.typed("role").find_map(|role| role.parse().ok()).unwrap_or(role),
            projects: ProjectChoice::new(visitor, projects),
        }
    }
}

/// The projects that a form leaves somebody with. It hides them for the roles that have none.
fn chosen_projects(
    visitor: &Visitor,
    role: Role,
    present: &[String],
) -> Result<Vec<String>, Problem> {
    match role {
        Role::Viewer | Role::Member => ProjectChoice::applied(visitor, present),
        Role::Superuser | Role::Worker => Ok(Vec::new()),
    }
}

/// What becomes of the runs that start their jobs on the access of a user or token that goes.
fn fate_of_runs(sponsored: &HashMap<Identity, u64>, gone: Identity) -> String {
    let runs = match sponsored.get(&gone) {
        None => return "No unfinished run depends on that access.".into(),
        Some(1) => "One unfinished run depends".into(),
        Some(runs) => format!("{runs} unfinished runs depend"),
    };
    format!(
        "{runs} on that access, and will start no more jobs until somebody else modifies or retries it."
    )
}

fn projects_in_words(role: &Role, projects: &[String]) -> String {
    match (role, projects) {
        (Role::Worker, _) => "–".into(),
        (_, []) => "all".into(),
        _ => projects.join(", "),
    }
}
