//! Every route is searched for the marker that another project has planted.

use std::collections::BTreeSet;

use serde_json::json;
use tally_api::testing::marked::{LAST_ID, MARKER, Marked};
use tally_nix::hash::to_base32;

use crate::access::{ROUTES, with_body};
use crate::request;

/// The routes on which the marked project itself finds its marker. So the search can succeed.
const TELLING: &[&str] = &[
    "GET /api/v1/blobs/{digest}",
    "GET /api/v1/effort",
    "GET /api/v1/estimates",
    "GET /api/v1/finished-jobs",
    "GET /api/v1/jobs",
    "GET /api/v1/jobs/{id}",
    "GET /api/v1/jobs/{id}/decision",
    "GET /api/v1/jobs/{id}/explanation",
    "GET /api/v1/jobs/{id}/log",
    "GET /api/v1/jobs/{id}/snapshot",
    "GET /api/v1/me",
    "GET /api/v1/nix/info/{hash}",
    "GET /api/v1/overview",
    "GET /api/v1/projects",
    "GET /api/v1/queue",
    "GET /api/v1/reservations",
    "GET /api/v1/runs",
    "GET /api/v1/runs/{id}",
    "GET /api/v1/runs/{id}/starts",
    "GET /api/v1/runs/{id}/targets",
    "GET /api/v1/search",
    "GET /api/v1/shares",
    "GET /api/v1/tasks",
    "GET /api/v1/usage",
    "GET /api/v1/workers",
    "GET /api/v1/workload",
    "GET /cache/log/{name}",
    "GET /cache/nar/{name}",
    "GET /cache/{name}",
    "GET /metrics",
    "POST /api/v1/nix/closure",
    "POST /api/v1/nix/export",
    "POST /api/v1/nix/info",
];

/// The requests on a route that could lead to the marked project's things.
fn lines(marked: &Marked, route: &str) -> Vec<String> {
    let hash = marked.path.hash_part();
    let each = |parameter: &str, values: &[&str]| {
        Vec::from_iter(values.iter().map(|value| route.replace(parameter, value)))
    };
    let queries =
        |queries: &[&str]| Vec::from_iter(queries.iter().map(|it| format!("{route}?{it}")));
    let project = &format!("project={MARKER}");
    let lines = match route.split_once(' ').unwrap().1 {
        "/cache/{name}" => each("{name}", &[&format!("{hash}.narinfo")]),
        "/cache/nar/{name}" => {
            let uploaded = format!("{}.nar", to_base32(&marked.digest.0));
            each("{name}", &[&format!("{hash}.nar.zst"), &uploaded])
        }
        "/cache/log/{name}" => each("{name}", &[marked.derivation.base_name()]),
        "/api/v1/queue" => queries(&["", "state=blocked", "state=running", "search=zq", project]),
        "/api/v1/search" => {
            queries(&["search=zq", "search={id}", "search=used", &format!("search={hash}")])
        }
        "/api/v1/tasks/{project}/{name}/latest" => queries(&["attribute=a"]),
        "/api/v1/usage" => queries(&["", "by=worker", "by=task", "worker=used", project]),
        "/api/v1/finished-jobs" => queries(&["", "name=zq", project]),
        "/api/v1/runs" | "/api/v1/workload" => queries(&["", project]),
        "/api/v1/jobs" => queries(&["", "run={id}", project]),
        _ => vec![route.into()],
    };
    let with_ids = |line: String| {
        let ids = if line.contains("{id}") { 1..=LAST_ID } else { 1..=1 };
        ids.map(move |id| line.replace("{id}", &id.to_string()))
    };
    let filled = |line: String| {
        let line = (line.replace("{digest}", &marked.digest.to_string()).replace("{hash}", hash))
            .replace("{project}/{name}", "other/absent")
            .replace("resources/{name}", "resources/licence")
            .replace("projects/{name}", "projects/absent")
            .replace("{key}", "effort.budget")
            .replace("{action}", "pause");
        assert!(!line.contains('{'), "say what to name in {route}");
        line
    };
    lines.into_iter().flat_map(with_ids).map(filled).collect()
}

/// The replies on a route that hold the marker, other than where they repeat the request.
async fn finds(marked: &Marked, route: &str, token: &str) -> Vec<String> {
    let mut finds = Vec::new();
    for line in lines(marked, route) {
        let (request, drv) = (request(&marked.farm, &line).bearer_auth(token), &marked.derivation);
        let request = match route {
            "POST /api/v1/builds" => {
                request.json(&json!({ "targets": [{ "attribute": "a", "derivation": drv }] }))
            }
            _ if route.starts_with("POST /api/v1/nix/") => {
                request.json(&json!({ "paths": [marked.path, drv] }))
            }
            _ => with_body(route, request),
        };
        let response = request.send().await.unwrap();
        let headers = format!("{:?}", response.headers());
        let reply =
            format!("{headers} {}", String::from_utf8_lossy(&response.bytes().await.unwrap()));
        if reply.replace(drv.base_name(), "").contains(MARKER) {
            finds.push(format!("{line}: {reply}"));
        }
    }
    finds
}

#[tokio::test]
async fn no_route_tells_one_project_s_text_to_another() {
    let mut marked = Marked::start(|_| axum::Router::new()).await;
    let beyond = request(&marked.farm, &format!("GET /api/v1/jobs/{}", LAST_ID + 1));
    assert_eq!(beyond.bearer_auth(&marked.farm.admin_token).send().await.unwrap().status(), 404);
    let only_looks = |route: &&str| route.starts_with("GET ") || route.contains("/nix/");
    let (looking, changing): (Vec<_>, Vec<_>) = ROUTES.iter().map(|it| it.0).partition(only_looks);
    let (mut telling, mut leaks) = (BTreeSet::new(), Vec::new());
    for route in looking.into_iter().chain(changing) {
        marked.keep_up().await;
        if only_looks(&route) && !finds(&marked, route, &marked.owner).await.is_empty() {
            telling.insert(route);
        }
        for token in &marked.others {
            leaks.extend(finds(&marked, route, token).await);
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n\n"));
    assert_eq!(telling, BTreeSet::from_iter(TELLING.iter().copied()));
}

#[tokio::test]
async fn a_project_is_told_why_it_waits_without_another_s_words() {
    let marked = Marked::start(|_| axum::Router::new()).await;
    let mut told = String::new();
    for line in lines(&marked, "GET /api/v1/jobs/{id}/explanation") {
        let response = request(&marked.farm, &line).bearer_auth(&marked.others[0]).send().await;
        told += &response.unwrap().text().await.unwrap();
    }
    for phrase in [
        "it had a fault during another project's job",
        "is keeping its free slots for another project's job",
        "no, to another project that needs the job too",
        "\"hidden_runners_up\":2",
    ] {
        assert!(told.contains(phrase), "{phrase:?} is not in {told}");
    }
}

#[tokio::test]
async fn another_projects_task_has_no_refs_or_releases() {
    let marked = Marked::start(|_| axum::Router::new()).await;
    for (rest, own) in [("refs", "\"last_run\""), ("latest?attribute=a", "no run of")] {
        let line = format!("GET /api/v1/tasks/{MARKER}/{MARKER}/{rest}");
        for (token, phrase) in [(&marked.owner, own), (&marked.others[1], "there is no task")] {
            let told = request(&marked.farm, &line)
                .bearer_auth(token)
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap();
            assert!(told.contains(phrase), "{line}: {told}");
        }
    }
}
