//! Refuses a query parameter that a page does not have. Ignoring a filter would give a wrong answer.

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use tally_model::text::unknown_parameter;
use tally_protocol::api::ErrorCode;

use crate::problem::Problem;

fn of_page(path: &str) -> &'static [&'static str] {
    match path {
        "/" => &["span"],
        "/account" => &["changed"],
        "/admin" | "/admin/tokens" => &["after"],
        "/admin/audit" | "/admin/audit.csv" => &["actor", "action", "subject", "after"],
        "/events" => &["job"],
        "/jobs/{id}" => &["attempt", "policy", "attempts", "verdicts", "needs", "outputs"],
        "/jobs/{id}/log" => &["attempt", "offset"],
        "/jobs/{id}/snapshot" => &["attempt"],
        "/login" => &["next", "code", "ended"],
        "/policy/draft" => &["extends"],
        "/projects" => &["period", "projects", "all"],
        "/queue" | "/queue.csv" => {
            &["search", "state", "project", "system", "hold", "skip", "after"]
        }
        "/runs" => &["project", "state", "task", "after"],
        "/runs/{id}" | "/runs/{id}/jobs.csv" => &["state", "targets", "after"],
        "/search" => &["search", "jobs", "runs", "targets"],
        "/sharing" => &["shares", "resources", "reservations", "buckets"],
        "/tasks" => &["period", "usage", "after"],
        "/tasks/{project}/{name}" => &["ref", "refs", "after"],
        "/tasks/{project}/{name}/badge.svg" | "/tasks/{project}/{name}/latest/{attribute}" => {
            &["ref"]
        }
        "/login/sso" => &["next"],
        "/usage.csv" => &["by", "period"],
        "/workers" => &["search", "state", "after"],
        "/workers/{name}" => &["name", "period", "projects", "attempts", "after"],
        _ => &[],
    }
}

pub(crate) async fn refuse_unknown(
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (known, query) = (of_page(path.as_str()), request.uri().query().unwrap_or_default());
    // A provider of single sign-on adds parameters of its own.
    if path.as_str() != "/login/sso/back"
        && let Some((name, _)) =
            form_urlencoded::parse(query.as_bytes()).find(|(name, _)| !known.contains(&&**name))
    {
        return Err(Problem::new(ErrorCode::Invalid, unknown_parameter(&name, known)));
    }
    Ok(next.run(request).await)
}
