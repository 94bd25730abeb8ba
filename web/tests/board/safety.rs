use serde_json::json;
use tally_model::Outcome;
use tally_protocol::api::Role;
use tally_protocol::poll::AttemptResult;

use crate::{Browser, Html, farm, header, run_of, send};

#[tokio::test]
async fn names_logs_and_errors_stay_text_and_pages_keep_to_their_policy() {
    const MARKUP: &str = "\"><script>alert('x')</script>";
    let farm = farm().await;
    let jobs = json!([
        { "name": MARKUP, "command": MARKUP },
        { "name": format!("{MARKUP}2"), "command": "true", "features": [MARKUP] },
    ]);
    farm.submit(json!({ "project": MARKUP, "task": MARKUP, "jobs": jobs })).await;
    let mut worker = farm.worker(MARKUP).await;
    let attempt = worker.take().await.attempt;
    worker.log(attempt, 0, format!("\x1b[31m{MARKUP}").into()).await;
    worker.finish(attempt, AttemptResult::new(Outcome::Failed, MARKUP)).await;

    let browser = Browser::admin(&farm).await;
    let bad_filter = format!("/runs?{}", serde_urlencoded::to_string([("state", MARKUP)]).unwrap());
    let addresses = ["/", "/workers", "/runs", "/runs/1", "/jobs/1", "/jobs/2", "/jobs/1/log"];
    for address in addresses.into_iter().chain([&*bad_filter]) {
        let response = send(browser.get(address)).await;
        let policy = header(&response, "content-security-policy");
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"));
        let page = Html::of(response).await;
        page.says(&[MARKUP]);
        for forbidden in ["<script>", "<style", "style=", "://", "\x1b"] {
            assert!(!page.0.contains(forbidden), "{address} has {forbidden:?}");
        }
    }
}

#[tokio::test]
async fn a_form_from_another_site_is_refused() {
    let farm = farm().await;
    let cases = [
        ("sec-fetch-site", "cross-site", 403),
        ("sec-fetch-site", "same-site", 403),
        ("sec-fetch-site", "same-origin", 303),
        ("origin", "http://a.invalid", 403),
        ("origin", "null", 403),
        ("origin", &farm.url, 303),
    ];
    for (name, value, status) in cases {
        let request = Browser::new(&farm).post("/login", &[("token", &farm.admin_token)]);
        assert_eq!(send(request.header(name, value)).await.status(), status, "{name}: {value}");
    }
}

#[tokio::test]
async fn another_projects_work_is_not_shown() {
    let farm = farm().await;
    farm.submit(run_of(["own"])).await;
    let mut foreign = run_of(["hidden-1", "hidden-2"]);
    foreign["project"] = "hidden".into();
    farm.submit(foreign).await;
    let mut worker = farm.worker("w1").await;
    worker.state.worker.slots = 2;
    assert_eq!(worker.poll(10.0).await.assignments.len(), 2);

    let member = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    let admin = Browser::admin(&farm).await;
    for address in ["/", "/workers", "/runs", "/jobs/1"] {
        assert!(admin.page(address).await.text().contains("hidden"), "{address}");
        assert!(!member.page(address).await.text().contains("hidden"), "{address}");
    }
    for address in ["/runs/2", "/jobs/2", "/jobs/2/log"] {
        assert_eq!(send(member.get(address)).await.status(), 404, "{address}");
    }
}

#[tokio::test]
async fn a_wrong_address_or_form_gets_a_page_that_says_so() {
    let farm = farm().await;
    let browser = Browser::admin(&farm).await;
    let long = "x".repeat(20_000);
    let cases = [
        (browser.get("/nowhere"), 404, "There is no page at this address."),
        (browser.get("/jobs/seven"), 404, "There is no page"),
        (browser.get("/assets/none.css"), 404, "There is no page"),
        (browser.get("/logout"), 404, "There is no page"),
        (browser.get("/jobs/7"), 404, "There is no job 7."),
        (browser.get("/runs?state=done"), 400, "`succeeded`"),
        (browser.post("/login", &[]), 400, "token"),
        (browser.post("/policy", &[("csrf", &long)]), 400, "limit"),
    ];
    for (request, status, phrase) in cases {
        let response = send(request).await;
        assert_eq!(response.status(), status, "{phrase}");
        Html::of(response).await.says(&[phrase]);
    }
}

#[tokio::test]
async fn the_login_page_can_load_its_assets() {
    let farm = farm().await;
    let browser = Browser::new(&farm);
    let page = browser.page("/login").await;
    for (link, kind) in [
        ("stylesheet\" href", "text/css; charset=utf-8"),
        ("icon\" href", "image/svg+xml"),
        ("module\" src", "text/javascript; charset=utf-8"),
    ] {
        let address = page.between(&format!("{link}=\""), "\"").unwrap();
        assert_eq!(header(&send(browser.get(address)).await, "content-type"), kind);
    }
}
