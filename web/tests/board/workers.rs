//! What the worker pages show of admission and terms, and what superusers do there.

use std::time::Duration;

use serde_json::{Value, json};
use tally_api::testing::Farm;
use tally_client::Method;
use tally_model::record::Ability;
use tally_protocol::api::{Page, Role};

use crate::{Browser, farm, header, run_of, send};

async fn workers(farm: &Farm) -> Vec<Value> {
    farm.admin.get::<Page<Value>>("/workers", &()).await.unwrap().items
}

/// Sends a form that the page has, and returns where that leads.
async fn press(browser: &Browser, page: &str, action: &str, fields: &[(&str, &str)]) -> String {
    let form = format!("action=\"{action}\"");
    assert!(browser.page(page).await.0.contains(&form), "{page} has no form for {action}");
    let csrf = browser.csrf().await;
    let response = send(browser.post(action, &[fields, &[("csrf", &csrf)]].concat())).await;
    assert_eq!(response.status(), 303, "{action}");
    header(&response, "location").into()
}

#[tokio::test]
async fn a_superuser_takes_a_worker_from_approval_to_removal() {
    let farm =
        Farm::start_with(|it| it.live.scheduler.requires_approval = true, tally_web::router).await;
    let mut worker = farm.worker("z").await;
    worker.poll(0.0).await;
    farm.worker("a").await.poll(0.0).await;
    let browser = Browser::admin(&farm).await;
    browser.page("/workers").await.says(&["2 workers await"]);
    let back = [("back", "/workers")];
    assert_eq!(press(&browser, "/workers", "/workers/2/approve", &back).await, "/workers");
    browser.page("/workers").await.says(&["1 worker awaits", "z unapproved", "Approve", "a idle"]);

    let page = "/workers/z";
    let act = async |action: &str, fields: &[(&str, &str)]| {
        press(&browser, page, &format!("/workers/1/{action}"), fields).await
    };
    assert_eq!(act("approve", &[("back", "//elsewhere.invalid")]).await, page);
    act("pause", &[("note", "<b>new fan")]).await;
    browser.page(page).await.says(&["paused", "until a superuser resumes it", "<b>new fan"]);
    act("resume", &[]).await;
    let projects = ["web", "big, data"];
    for project in projects {
        farm.admin.create_project(project).await.unwrap();
    }
    act("projects", &projects.map(|project| ("projects", project))).await;
    browser.page(page).await.section("terms").says(&["active", "Works for big, data, web"]);
    act("projects", &projects.map(|project| ("had", project))).await;
    browser.page(page).await.section("terms").says(&["Works for all projects"]);
    act("drain", &[("note", "")]).await;
    assert!(worker.poll(0.0).await.drain);
    assert!(browser.page(page).await.0.contains("id=\"remove\" popover"));
    assert_eq!(act("remove", &[]).await, "/workers");
    assert_eq!(workers(&farm).await.len(), 1);
}

#[tokio::test]
async fn a_members_job_says_what_to_do_about_a_worker_that_takes_only_superusers() {
    let farm = farm().await;
    let mut worker = farm.worker("w").await;
    worker.state.worker.superusers_only = [Ability::Commands].into();
    let spec = json!({"jobs": [{"name": "a", "command": "true"}]});
    farm.client(Role::Member).await.post::<Value>("/runs", &spec).await.unwrap();
    assert_eq!(worker.poll(0.0).await.assignments, []);
    let browser = Browser::admin(&farm).await;
    browser.page("/jobs/1").await.says(&["start it as root, or with --trust-submitters"]);
    browser.page("/").await.says(&["Workers take only superusers"]);
    browser.page("/workers/w").await.section("terms").says(&["commands from superusers only"]);
}

#[tokio::test]
async fn others_see_no_controls_and_no_form_works_without_its_proof() {
    let farm = farm().await;
    farm.worker("w").await.poll(0.0).await;
    let before = workers(&farm).await;
    let member = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    assert!(!member.page("/workers/w").await.0.contains("action=\"/workers/1"));
    let (admin, members_csrf) = (Browser::admin(&farm).await, member.csrf().await);
    for action in ["/workers/1/remove", "/workers/1/projects"] {
        for browser in [&member, &admin] {
            let form = [("csrf", &*members_csrf), ("projects", "mine")];
            assert_eq!(send(browser.post(action, &form)).await.status(), 403, "{action}");
        }
    }
    let form = [("csrf", &*admin.csrf().await), ("note", "two\nlines")];
    for (action, status) in [("1/pause", 400), ("1/explode", 404), ("7/projects", 404)] {
        let response = send(admin.post(&format!("/workers/{action}"), &form)).await;
        assert_eq!(response.status(), status, "{action}");
    }
    assert_eq!(workers(&farm).await, before);
}

#[tokio::test]
async fn a_workers_page_shows_its_owner_resources_and_programs() {
    let farm = farm().await;
    let mut worker = farm.worker("desk").await;
    let info = &mut worker.state.worker;
    info.owner = Some("ann".into());
    info.resources = [("gpu".into(), 4)].into();
    info.programs = [("cc".into(), true), ("matlab".into(), false)].into();
    farm.submit(json!({"jobs": [{"name": "j", "command": "true", "resources": {"gpu": 3}}]})).await;
    worker.take().await;
    worker.state.metrics.owner_busy = true;
    worker.poll(0.0).await;
    let browser = Browser::admin(&farm).await;
    let terms = ["ann, who is using it", "gpu: 3 of 4 in use", "has cc", "lacks matlab"];
    browser.page("/workers/desk").await.section("terms").says(&terms);
    browser.page("/workers?search=gpu").await.says(&["desk", "borrowed from ann, who is using it"]);
}

#[tokio::test]
async fn attempts_of_unknown_fate_show_until_they_are_abandoned() {
    let lease = |it: &mut tally_service::Config| it.scheduler.lease = Duration::from_millis(600);
    let farm = Farm::start_with(lease, tally_web::router).await;
    farm.submit(run_of(["j"])).await;
    farm.worker("w").await.take().await;
    let unconfirmed = async {
        while workers(&farm).await[0]["doubts"] == json!([]) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), unconfirmed).await.unwrap();
    let browser = Browser::admin(&farm).await;
    browser.page("/workers").await.says(&["1 of unknown fate"]);
    browser.page("/workers/w").await.section("unconfirmed").says(&["job 1"]);
    press(&browser, "/workers/w", "/workers/1/abandon", &[]).await;
    assert!(!browser.page("/workers/w").await.0.contains("Fate unknown"));
}

#[tokio::test]
async fn a_workers_page_says_when_the_job_that_it_keeps_room_for_should_start() {
    let farm =
        Farm::start_with(|it| it.live.scheduler.backfill = Some(true), tally_web::router).await;
    let mut worker = farm.worker("w").await;
    worker.state.worker.slots = 2;
    farm.submit(json!({"jobs": [{"name": "narrow", "command": "true", "timeout": "1h"}]})).await;
    worker.take().await;
    farm.submit(json!({"jobs": [{"name": "wide", "command": "true", "cores": 2}]})).await;
    farm.admin.call::<Value>(farm.admin.request(Method::PUT, "/jobs/2/priority")).await.unwrap();
    let page = Browser::admin(&farm).await.page("/workers/w").await;
    page.section("load").says(&["2 slots for job 2", "which should start by", "UTC, in"]);
}
