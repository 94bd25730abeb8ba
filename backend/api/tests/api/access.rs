//! Every route against every role.

use std::collections::BTreeSet;

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use tally_api::testing::{Farm, PASSWORD, add_task};
use tally_model::{Digest, RunId};
use tally_protocol::api::Role::{self, Member, Superuser, Viewer, Worker};
use tally_protocol::api::{ErrorCode, Page, Token};
use tally_service::Config;

use crate::{document, one_job, operations, refusal, request};

const READERS: &[Role] = &[Viewer, Member, Superuser];
const SUBMITTERS: &[Role] = &[Member, Superuser];
const UPLOADERS: &[Role] = &[Member, Superuser, Worker];

/// Each route, the roles that may call it, and the status that they get, in an order in which each
/// call makes sense after those before.
pub(crate) const ROUTES: &[(&str, &[Role], u16)] = &[
    ("GET /api/v1/openapi.json", Role::ALL, 200),
    ("GET /api/v1/me", Role::ALL, 200),
    ("GET /metrics", READERS, 200),
    ("GET /api/v1/policy", READERS, 200),
    ("GET /api/v1/programs", READERS, 200),
    ("GET /api/v1/queue", READERS, 200),
    ("GET /api/v1/overview", READERS, 200),
    ("GET /api/v1/policy/influence", READERS, 200),
    ("POST /api/v1/policy/trial", &[Superuser], 200),
    ("GET /api/v1/advice", READERS, 200),
    ("GET /api/v1/workload", READERS, 200),
    ("GET /api/v1/estimates", READERS, 200),
    ("GET /api/v1/effort", READERS, 200),
    ("GET /api/v1/shares", READERS, 200),
    ("GET /api/v1/activity", READERS, 200),
    ("GET /api/v1/usage", READERS, 200),
    ("GET /api/v1/finished-jobs", READERS, 200),
    ("GET /api/v1/search", READERS, 200),
    ("GET /api/v1/projects", READERS, 200),
    ("PUT /api/v1/projects/{name}", &[Superuser], 200),
    ("DELETE /api/v1/projects/{name}", &[Superuser], 200),
    ("GET /api/v1/workers", READERS, 200),
    ("GET /api/v1/runs", READERS, 200),
    ("GET /api/v1/runs/{id}", READERS, 200),
    ("GET /api/v1/runs/{id}/starts", READERS, 200),
    ("GET /api/v1/jobs", READERS, 200),
    ("GET /api/v1/jobs/{id}", READERS, 200),
    ("GET /api/v1/jobs/{id}/explanation", READERS, 200),
    ("GET /api/v1/jobs/{id}/log", READERS, 200),
    // No worker has taken the job.
    ("GET /api/v1/jobs/{id}/decision", READERS, 404),
    ("GET /api/v1/jobs/{id}/snapshot", READERS, 404),
    ("GET /api/v1/jobs/{id}/rescore", READERS, 404),
    ("PUT /api/v1/jobs/{id}/priority", &[Superuser], 200),
    ("DELETE /api/v1/jobs/{id}/priority", &[Superuser], 200),
    ("PUT /api/v1/runs/{id}/priority", &[Superuser], 200),
    ("DELETE /api/v1/runs/{id}/priority", &[Superuser], 200),
    ("PATCH /api/v1/runs/{id}", SUBMITTERS, 200),
    // The worker has not called.
    ("POST /api/v1/jobs/{id}/dispatch", &[Superuser], 404),
    ("POST /api/v1/jobs/{id}/cancel", SUBMITTERS, 200),
    ("POST /api/v1/jobs/{id}/retry", SUBMITTERS, 200),
    ("POST /api/v1/runs/{id}/cancel", SUBMITTERS, 200),
    ("POST /api/v1/runs/{id}/retry", SUBMITTERS, 200),
    ("POST /api/v1/runs", SUBMITTERS, 201),
    ("POST /api/v1/blobs/missing", UPLOADERS, 200),
    ("PUT /api/v1/blobs/{digest}", UPLOADERS, 200),
    ("GET /api/v1/blobs/{digest}", Role::ALL, 200),
    ("POST /api/v1/builds", SUBMITTERS, 201),
    ("GET /api/v1/runs/{id}/targets", READERS, 200),
    // The run expects no more targets, and the attempt is no evaluation.
    ("POST /api/v1/runs/{id}/targets", SUBMITTERS, 409),
    ("POST /api/v1/attempts/{id}/targets", &[Worker], 409),
    ("PUT /api/v1/attempts/{id}/revision", &[Worker], 409),
    ("GET /api/v1/attempts/{id}/source-access", &[Worker], 409),
    ("GET /api/v1/runs/{id}/changes", READERS, 200),
    ("PUT /api/v1/runs/{id}/pin", SUBMITTERS, 200),
    ("DELETE /api/v1/runs/{id}/pin", SUBMITTERS, 200),
    ("GET /api/v1/tasks", READERS, 200),
    ("GET /api/v1/tasks/{project}/{name}/refs", READERS, 200),
    // No run has succeeded.
    ("GET /api/v1/tasks/{project}/{name}/latest", READERS, 404),
    ("POST /api/v1/tasks/{project}/{name}/runs", SUBMITTERS, 201),
    ("GET /api/v1/nix/cache", Role::ALL, 200),
    ("GET /api/v1/nix/trusted-keys", UPLOADERS, 200),
    ("POST /api/v1/nix/missing", Role::ALL, 200),
    ("POST /api/v1/nix/info", Role::ALL, 200),
    ("GET /api/v1/nix/info/{hash}", Role::ALL, 404),
    ("POST /api/v1/nix/closure", Role::ALL, 200),
    ("POST /api/v1/nix/forecast", READERS, 200),
    ("POST /api/v1/nix/export", Role::ALL, 200),
    ("POST /api/v1/nix/verify", &[Superuser], 200),
    // The body is no bundle.
    ("POST /api/v1/nix/paths", UPLOADERS, 400),
    ("GET /cache/nix-cache-info", Role::ALL, 200),
    ("GET /cache/{name}", Role::ALL, 404),
    ("GET /cache/nar/{name}", Role::ALL, 404),
    // The body is no narinfo, and the name is no hash.
    ("PUT /cache/{name}", UPLOADERS, 400),
    ("PUT /cache/nar/{name}", UPLOADERS, 400),
    ("GET /cache/log/{name}", Role::ALL, 404),
    // No worker has called.
    ("POST /api/v1/workers/{id}/{action}", &[Superuser], 404),
    ("PUT /api/v1/workers/{id}/projects", &[Superuser], 404),
    ("PATCH /api/v1/workers/{id}/labels", &[Superuser], 404),
    ("POST /api/v1/enrol", &[Worker], 200),
    ("POST /api/v1/enrol/proof", &[Worker], 200),
    ("POST /api/v1/poll", &[Worker], 200),
    ("POST /api/v1/attempts/{id}/log", &[Worker], 200),
    ("POST /api/v1/policy/reload", &[Superuser], 200),
    ("GET /api/v1/config", &[Superuser], 200),
    ("PUT /api/v1/config/{key}", &[Superuser], 200),
    ("DELETE /api/v1/config/{key}", &[Superuser], 200),
    ("GET /api/v1/resources", READERS, 200),
    ("PUT /api/v1/resources/{name}", &[Superuser], 200),
    ("POST /api/v1/reservations", &[Superuser], 201),
    ("GET /api/v1/reservations", READERS, 200),
    ("DELETE /api/v1/reservations/{id}", &[Superuser], 200),
    ("DELETE /api/v1/resources/{name}", &[Superuser], 200),
    ("POST /api/v1/login-links", READERS, 200),
    ("POST /api/v1/tokens", &[Superuser], 200),
    ("GET /api/v1/tokens", &[Superuser], 200),
    ("DELETE /api/v1/tokens/{id}", &[Superuser], 200),
    ("POST /api/v1/users", &[Superuser], 200),
    ("GET /api/v1/users", &[Superuser], 200),
    ("GET /api/v1/users/{id}", &[Superuser], 200),
    ("PATCH /api/v1/users/{id}", &[Superuser], 200),
    ("DELETE /api/v1/users/{id}", &[Superuser], 200),
    ("GET /api/v1/audit", &[Superuser], 200),
];

const OPEN_ROUTE: &str = "GET /healthz";
/// It takes a signature in place of a token.
pub(crate) const HOOK_ROUTE: &str = "POST /hooks/{forge}";

/// A farm with run 1, job 1, user 1, the empty blob, a spare token and a worker that has not called.
struct Scene {
    farm: Farm,
    spare: Token,
    poll: Value,
}

impl Scene {
    async fn new() -> Self {
        Self::with(add_task).await
    }

    async fn with(configure: fn(&mut Config)) -> Self {
        let farm = Farm::start_with(configure, |_| axum::Router::new()).await;
        farm.user("ann", Member).await;
        assert_eq!(farm.submit(one_job()).await, RunId(1));
        let mut worker = farm.worker("w1").await.state;
        worker.sequence = 1;
        let scene = Self { spare: farm.token(Viewer).await.token, poll: json!(worker), farm };
        let member = scene.farm.token(Member).await.secret;
        scene.call("PUT /api/v1/blobs/{digest}", Some(&member)).await;
        scene
    }

    /// Makes a sound request on a route.
    async fn call(&self, route: &str, token: Option<&str>) -> reqwest::Response {
        let line = route
            .replace("tokens/{id}", &format!("tokens/{}", self.spare.id))
            .replace("attempts/{id}/log", "attempts/1/log?offset=0")
            .replace("attempts/{id}/targets", "attempts/1/targets?ledger=w1")
            .replace("attempts/{id}/revision", "attempts/1/revision?ledger=w1")
            .replace("/source-access", "/source-access?ledger=w1")
            .replace("/latest", "/latest?attribute=a")
            .replace("/search", "/search?search=a")
            .replace("{project}/{name}", "default/ci")
            .replace("cache/{name}", &format!("cache/{}.narinfo", "0".repeat(32)))
            .replace("{name}", "absent")
            .replace("{hash}", "absent")
            .replace("{key}", "effort.budget")
            .replace("{action}", "pause")
            .replace("{id}", "1")
            .replace("{digest}", &Digest(Sha256::digest("").into()).to_string());
        let request = request(&self.farm, &line);
        let request = match route {
            "POST /api/v1/poll" => request.json(&self.poll),
            _ => with_body(route, request),
        };
        token.into_iter().fold(request, |request, it| request.bearer_auth(it)).send().await.unwrap()
    }

    async fn state(&self) -> Vec<Value> {
        let mut lists = Vec::new();
        for list in [
            "/runs",
            "/jobs",
            "/config",
            "/projects",
            "/reservations",
            "/workers",
            "/tokens",
            "/users",
            "/audit",
        ] {
            lists.push(self.farm.admin.get(list, &()).await.unwrap());
        }
        lists
    }
}

/// Adds a sound body, if the route takes one.
pub(crate) fn with_body(route: &str, request: RequestBuilder) -> RequestBuilder {
    match route {
        "POST /api/v1/runs" => request.json(&one_job()),
        "POST /api/v1/tokens" => request.json(&json!({ "role": "viewer" })),
        "POST /api/v1/blobs/missing" => request.json(&json!({ "digests": [] })),
        "POST /api/v1/users" => {
            request.json(&json!({ "name": "bob", "role": "viewer", "password": PASSWORD }))
        }
        "PATCH /api/v1/users/{id}" => request.json(&json!({ "role": "viewer" })),
        "PATCH /api/v1/runs/{id}" => request.json(&json!({ "priority": -1 })),
        "POST /api/v1/jobs/{id}/dispatch" => request.json(&json!({ "worker": "w1" })),
        "PUT /api/v1/config/{key}" => request.json(&json!({ "value": "0.5" })),
        "PUT /api/v1/resources/{name}" => request.json(&json!({ "count": 1 })),
        "POST /api/v1/reservations" => request.json(
            &json!({ "project": "default", "resource": "absent", "until": "2999-01-01T00:00:00Z" }),
        ),
        "POST /api/v1/enrol" => request
            .json(&json!({ "name": "w2", "ledger": "w2", "secret": format!("tally_{:064}", 0) })),
        "POST /api/v1/enrol/proof" => {
            request.json(&json!({ "ledger": "w2", "nonce": format!("{:064}", 0) }))
        }
        "PUT /api/v1/workers/{id}/projects" => request.json(&json!({ "projects": [] })),
        "PATCH /api/v1/workers/{id}/labels" => request.json(&json!({ "set": { "a": 1 } })),
        "POST /api/v1/policy/trial" => request.json(&json!({ "weights": { "QosRule": 2 } })),
        "POST /api/v1/builds" => request.json(&json!({ "more": true })),
        "PUT /api/v1/attempts/{id}/revision" => {
            request.json(&json!({ "revision": "0".repeat(40) }))
        }
        _ if route.ends_with("/targets") => {
            request.json(&json!({ "targets": [{ "attribute": "a", "error": "b" }] }))
        }
        _ if route.starts_with("POST /api/v1/nix/") => request.json(&json!({ "paths": [] })),
        _ => request,
    }
}

#[tokio::test]
async fn the_table_has_every_route_in_the_document() {
    let document = document(&Farm::start().await).await;
    let documented: BTreeSet<_> = operations(&document).into_iter().map(|it| it.0).collect();
    let tested = ROUTES.iter().map(|route| route.0).chain([OPEN_ROUTE, HOOK_ROUTE]);
    assert_eq!(documented, tested.map(String::from).collect());
}

#[tokio::test]
async fn each_role_may_call_its_routes() {
    for role in Role::ALL {
        let scene = Scene::new().await;
        let token = scene.farm.token(*role).await.secret;
        for (route, _, status) in ROUTES.iter().filter(|route| route.1.contains(role)) {
            let response = scene.call(route, Some(&token)).await;
            let got = response.status();
            assert_eq!(got, *status, "{role} on {route}: {}", response.text().await.unwrap());
        }
    }
}

#[tokio::test]
async fn each_role_is_refused_the_other_routes_and_changes_nothing() {
    let scene = Scene::new().await;
    for role in Role::ALL {
        let token = scene.farm.token(*role).await.secret;
        let before = scene.state().await;
        for (route, ..) in ROUTES.iter().filter(|route| !route.1.contains(role)) {
            let (status, code, _) = refusal(scene.call(route, Some(&token)).await).await;
            assert_eq!((status, code), (403, ErrorCode::Forbidden), "{role} on {route}");
        }
        assert_eq!(scene.state().await, before);
    }
}

#[tokio::test]
async fn only_health_answers_without_a_valid_token_even_if_the_board_is_public() {
    let scene = Scene::with(|config| config.live.public_board = true).await;
    let revoked = scene.farm.token(Superuser).await;
    let revoke =
        crate::as_admin(&scene.farm, &format!("DELETE /api/v1/tokens/{}", revoked.token.id));
    revoke.send().await.unwrap().error_for_status().unwrap();
    let before = scene.state().await;
    for token in [None, Some(""), Some("wrong"), Some(&revoked.secret)] {
        assert_eq!(scene.call(OPEN_ROUTE, token).await.status(), 200);
        for (route, ..) in ROUTES {
            let response = scene.call(route, token).await;
            let scheme =
                if route.contains(" /cache/") { "Basic realm=\"Tally\"" } else { "Bearer" };
            assert_eq!(response.headers()["www-authenticate"], scheme, "{route}");
            let (status, code, _) = refusal(response).await;
            assert_eq!((status, code), (401, ErrorCode::Unauthenticated), "{route}");
        }
    }
    assert_eq!(scene.state().await, before);
}

#[tokio::test]
async fn another_projects_work_does_not_exist_for_a_member() {
    let scene = Scene::new().await;
    let new = json!({ "role": "member", "projects": ["other"] });
    let issued: Value = scene.farm.admin.post("/tokens", &new).await.unwrap();
    let token = issued["secret"].as_str();
    let by_id = ROUTES.iter().filter(|route| route.1.contains(&Member) && route.0.contains("{id}"));
    for (route, ..) in by_id {
        assert_eq!(refusal(scene.call(route, token).await).await.0, 404, "{route}");
    }
    for route in ["GET /api/v1/runs", "GET /api/v1/jobs"] {
        let page: Page<Value> = scene.call(route, token).await.json().await.unwrap();
        assert!(page.items.is_empty(), "{route}");
    }
}

#[tokio::test]
async fn the_binary_cache_takes_a_token_as_a_password_and_nothing_else_does() {
    let farm = Farm::start().await;
    let status = async |line, password| {
        request(&farm, line).basic_auth("anyone", Some(password)).send().await.unwrap().status()
    };
    assert_eq!(status("GET /cache/nix-cache-info", &*farm.admin_token).await, 200);
    assert_eq!(status("GET /cache/nix-cache-info", "wrong").await, 401);
    assert_eq!(status("GET /api/v1/me", &farm.admin_token).await, 401);
}

#[tokio::test]
async fn a_public_cache_opens_its_own_routes_and_no_others() {
    let farm =
        Farm::start_with(|config| config.live.public_cache = true, |_| axum::Router::new()).await;
    let status = async |line| request(&farm, line).send().await.unwrap().status();
    assert_eq!(status("GET /cache/nix-cache-info").await, 200);
    assert_eq!(status("HEAD /cache/nar/absent").await, 404);
    assert_eq!(status("PUT /cache/nar/absent").await, 401);
    assert_eq!(status("PUT /cache/absent.narinfo").await, 401);
    assert_eq!(status("GET /api/v1/nix/cache").await, 401);
}
