//! Every route of the board against every role.

use std::collections::BTreeSet;

use tally_api::testing::{Farm, PASSWORD, add_task};
use tally_protocol::api::Role::{self, Member, Superuser, Viewer};

use crate::{Browser, header, run_of, send};

/// The least role that may use a route. Nothing stands for a visitor who has not logged in.
type Least = Option<Role>;

pub(crate) const ROUTES: &[(&str, Least)] = &[
    ("GET /login", None),
    ("GET /login/sso", None),
    ("GET /login/sso/back", None),
    ("GET /assets/{name}", None),
    ("GET /", Some(Viewer)),
    ("GET /account", Some(Viewer)),
    ("GET /estimator", Some(Viewer)),
    ("GET /events", Some(Viewer)),
    ("GET /jobs/{id}", Some(Viewer)),
    ("GET /jobs/{id}/log", Some(Viewer)),
    ("GET /jobs/{id}/snapshot", Some(Viewer)),
    ("GET /policy", Some(Viewer)),
    ("GET /projects", Some(Viewer)),
    ("GET /queue", Some(Viewer)),
    ("GET /queue.csv", Some(Viewer)),
    ("GET /runs", Some(Viewer)),
    ("GET /runs/{id}", Some(Viewer)),
    ("GET /runs/{id}/jobs.csv", Some(Viewer)),
    ("GET /search", Some(Viewer)),
    ("GET /sharing", Some(Viewer)),
    ("GET /tasks", Some(Viewer)),
    ("GET /tasks/{project}/{name}", Some(Viewer)),
    ("GET /tasks/{project}/{name}/badge.svg", Some(Viewer)),
    ("GET /tasks/{project}/{name}/latest/{attribute}", Some(Viewer)),
    ("GET /usage.csv", Some(Viewer)),
    ("GET /workers", Some(Viewer)),
    ("GET /workers/{name}", Some(Viewer)),
    ("POST /account", Some(Viewer)),
    ("POST /jobs/{id}/priority", Some(Superuser)),
    ("POST /runs/{id}/priority", Some(Superuser)),
    ("POST /jobs/{id}/cancel", Some(Member)),
    ("POST /jobs/{id}/retry", Some(Member)),
    ("POST /runs/{id}/cancel", Some(Member)),
    ("POST /runs/{id}/retry", Some(Member)),
    ("POST /runs/{id}/pin", Some(Member)),
    ("POST /tasks", Some(Member)),
    ("POST /workers/{id}/projects", Some(Superuser)),
    ("POST /workers/{id}/{action}", Some(Superuser)),
    ("POST /projects", Some(Superuser)),
    ("POST /projects/delete", Some(Superuser)),
    ("POST /policy", Some(Superuser)),
    ("GET /policy/draft", Some(Superuser)),
    ("POST /policy/draft", Some(Superuser)),
    ("GET /admin", Some(Superuser)),
    ("POST /admin", Some(Superuser)),
    ("GET /admin/audit", Some(Superuser)),
    ("GET /admin/audit.csv", Some(Superuser)),
    ("GET /admin/tokens", Some(Superuser)),
    ("POST /admin/tokens", Some(Superuser)),
    ("POST /admin/tokens/{id}/revoke", Some(Superuser)),
    ("GET /admin/users/{id}", Some(Superuser)),
    ("POST /admin/users/{id}", Some(Superuser)),
    ("POST /admin/users/{id}/remove", Some(Superuser)),
    ("POST /logout", None),
    ("POST /login", None),
];

/// Whether the visitor was turned away for who they are.
async fn is_refused(browser: &Browser, csrf: &str, name: &str, route: &str) -> bool {
    let (method, path) = route.split_once(' ').unwrap();
    let path = path
        .replace("{project}/{name}", "default/ci")
        .replace("{attribute}", "a")
        .replace("{id}", "1")
        .replace("{name}", "w")
        .replace("{action}", "pause");
    let form = [
        ("csrf", csrf),
        ("on", "true"),
        ("name", name),
        ("role", "viewer"),
        ("project", "default"),
        ("projects", "default"),
        ("task", "ci"),
        ("policy", "simple"),
        ("password", PASSWORD),
        ("current", PASSWORD),
        ("new", "short"),
        ("again", "short"),
    ];
    let response =
        send(if method == "GET" { browser.get(&path) } else { browser.post(&path, &form) }).await;
    let goes_to_login =
        response.status() == 303 && header(&response, "location").starts_with("/login");
    if route == "GET /login/sso/back" {
        // It answers everybody that no provider has logged them in.
        return response.status() != 401;
    }
    // To log out is harmless, and leads there too.
    (goes_to_login && route != "POST /logout") || matches!(response.status().as_u16(), 401 | 403)
}

#[tokio::test]
async fn each_role_gets_just_the_routes_that_the_table_gives_it() {
    let farm = Farm::start_with(add_task, tally_web::router).await;
    farm.submit(run_of(["a"])).await;
    farm.worker("w").await.take().await;
    farm.user("victim", Viewer).await;
    let roles = [None, Some(Viewer), Some(Member), Some(Superuser)];
    for role in roles.into_iter().flatten() {
        farm.user(role.as_str(), role).await;
    }
    for (rank, role) in roles.into_iter().enumerate() {
        let (mut browser, mut csrf) = (Browser::new(&farm), String::new());
        let name = role.map_or("viewer", Role::as_str);
        if role.is_some() {
            let form = [("name", name), ("password", PASSWORD)];
            browser.accept_cookie(&send(browser.post("/login", &form)).await);
            csrf = browser.csrf().await;
        }
        for (route, least) in ROUTES {
            let is_allowed = roles[..=rank].contains(least);
            assert_eq!(
                is_refused(&browser, &csrf, name, route).await,
                !is_allowed,
                "{role:?} on {route}"
            );
        }
    }
}

#[tokio::test]
async fn the_table_has_every_route() {
    let farm = crate::farm().await;
    // A router has no other way to list its paths.
    let described = format!("{:?}", tally_web::router(farm.service.clone()));
    let is_path = |text: &&str| text.starts_with('/') && !text.contains("__private__");
    let served = BTreeSet::from_iter(described.split('"').filter(is_path));
    let listed = ROUTES.iter().map(|(route, _)| route.split_once(' ').unwrap().1);
    assert_eq!(served, BTreeSet::from_iter(listed));

    let browser = Browser::new(&farm);
    for path in served {
        let address = path
            .replace("{project}/{name}", "default/ci")
            .replace("{attribute}", "a")
            .replace("{id}", "1")
            .replace("{name}", "w")
            .replace("{action}", "pause");
        for (method, request) in
            [("GET", browser.get(&address)), ("POST", browser.post(&address, &[]))]
        {
            let is_listed = ROUTES.iter().any(|(route, _)| *route == format!("{method} {path}"));
            assert!(is_listed || send(request).await.status() == 404, "{method} {path}");
        }
    }
}
