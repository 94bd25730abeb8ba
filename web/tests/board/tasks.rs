use serde_json::json;
use tally_api::testing::{Farm, add_task};
use tally_protocol::api::{Role, Submitted};

use crate::{Browser, farm, header, send};

const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";

#[tokio::test]
async fn a_member_starts_a_task_at_a_revision_and_a_viewer_cannot() {
    let farm = Farm::start_with(add_task, tally_web::router).await;
    let start = async |browser: &Browser| {
        let csrf = browser.csrf().await;
        let form =
            [("csrf", &*csrf), ("project", "default"), ("name", "ci"), ("revision", REVISION)];
        send(browser.post("/tasks", &form)).await
    };
    let viewer = Browser::logged_in(&farm, &farm.token(Role::Viewer).await.secret).await;
    assert!(!viewer.page("/tasks").await.section("tasks").0.contains("<form"));
    assert_eq!(start(&viewer).await.status(), 403);

    let member = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    assert_eq!(header(&start(&member).await, "location"), "/runs/1");
    member.page("/tasks").await.says(&["default/ci", "checks.*.*", "Run 1", "running"]);
    member.page("/jobs/1").await.section("definition").says(&[
        "Flake",
        "example.invalid/repo",
        REVISION,
    ]);
}

#[tokio::test]
async fn without_tasks_the_page_says_how_to_add_one() {
    let farm = farm().await;
    Browser::admin(&farm).await.page("/tasks").await.says(&["No tasks", "[[tasks]]"]);
}

#[tokio::test]
async fn a_target_that_could_not_be_evaluated_shows_nix_s_message_as_text() {
    let farm = farm().await;
    let targets =
        json!({ "targets": [{ "attribute": "<b>typo</b>", "error": "undefined variable '<i>'" }] });
    farm.admin.post::<Submitted>("/builds", &targets).await.unwrap();
    let browser = Browser::admin(&farm).await;
    browser.page("/runs/1").await.section("targets").says(&["<b>typo</b>", "failed"]);
    browser.page("/jobs/1").await.says(&["undefined variable '<i>'"]);
}
