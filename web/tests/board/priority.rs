use serde_json::json;
use tally_api::testing::Farm;
use tally_protocol::api::{Job, Role};

use crate::{Browser, Html, farm, header, run_of, send};

async fn is_prioritized(farm: &Farm) -> bool {
    farm.admin.get::<Job>("/jobs/1", &()).await.unwrap().prioritized
}

/// Presses the priority button on a page, and returns the page that follows.
async fn press(browser: &Browser, address: &str) -> Html {
    let page = browser.page(address).await;
    let action = &format!("{address}/priority");
    assert!(page.0.contains(action));
    let on = page.between("name=\"on\" value=\"", "\"").unwrap();
    let response = send(browser.post(action, &[("csrf", &browser.csrf().await), ("on", on)])).await;
    browser.page(header(&response, "location")).await
}

#[tokio::test]
async fn a_superuser_prioritizes_a_job_or_run_and_undoes_it() {
    let farm = farm().await;
    farm.submit(run_of(["only"])).await;
    let browser = Browser::admin(&farm).await;
    for address in ["/jobs/1", "/runs/1"] {
        press(&browser, address).await.says(&["prioritized", "Undo priority"]);
        assert!(is_prioritized(&farm).await);
        press(&browser, address).await.says(&["Prioritize"]);
        assert!(!is_prioritized(&farm).await);
    }
}

#[tokio::test]
async fn a_job_prioritized_on_the_board_runs_next() {
    let farm = farm().await;
    farm.submit(run_of(["first", "second", "urgent"])).await;
    press(&Browser::admin(&farm).await, "/jobs/3").await;
    assert_eq!(farm.worker("w1").await.take().await.name, "urgent");
}

#[tokio::test]
async fn undoing_an_inherited_priority_says_why_it_stays() {
    let farm = farm().await;
    let link = json!({ "name": "link", "command": "true", "needs": ["compile"] });
    farm.submit(json!({ "jobs": [{ "name": "compile", "command": "true" }, link] })).await;
    let browser = Browser::admin(&farm).await;
    press(&browser, "/jobs/2").await;
    let form = [("csrf", &*browser.csrf().await), ("on", "false")];
    let refusal = Html::of(send(browser.post("/jobs/1/priority", &form)).await).await;
    refusal.says(&["Not possible now", "through job 2, which needs it"]);
}

#[tokio::test]
async fn a_member_has_no_button_and_is_refused() {
    let farm = farm().await;
    farm.submit(run_of(["only"])).await;
    let browser = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    for address in ["/jobs/1", "/runs/1"] {
        assert!(!browser.page(address).await.text().contains("Prioritize"));
        let form = [("csrf", &*browser.csrf().await), ("on", "true")];
        let response = send(browser.post(&format!("{address}/priority"), &form)).await;
        Html::of(response).await.says(&["Not allowed", "superuser"]);
    }
    assert!(!is_prioritized(&farm).await);
}

#[tokio::test]
async fn a_form_needs_its_own_sessions_csrf_value_or_a_bearer_token() {
    let farm = farm().await;
    farm.submit(run_of(["only"])).await;
    let (browser, other) = (Browser::admin(&farm).await, Browser::admin(&farm).await.csrf().await);
    for form in [&[("on", "true")][..], &[("on", "true"), ("csrf", &other)]] {
        assert_eq!(send(browser.post("/jobs/1/priority", form)).await.status(), 403);
    }
    assert!(!is_prioritized(&farm).await);
    let request = Browser::new(&farm).post("/jobs/1/priority", &[("on", "true")]);
    send(request.bearer_auth(&farm.admin_token)).await;
    assert!(is_prioritized(&farm).await);
}

#[tokio::test]
async fn a_member_cancels_and_retries_and_returns_to_a_page_of_this_site() {
    let farm = farm().await;
    farm.submit(run_of(["only"])).await;
    let browser = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    let csrf = browser.csrf().await;
    let steps = [
        ("/jobs/1/cancel", "/queue?state=queued", "/queue?state=queued", "only cancelled"),
        ("/jobs/1/retry", "//elsewhere.invalid", "/jobs/1", "only queued"),
        ("/runs/1/cancel", "", "/runs/1", "only cancelled"),
        ("/runs/1/retry", "/tasks", "/tasks", "only queued"),
    ];
    for (action, back, location, state) in steps {
        let response = send(browser.post(action, &[("csrf", &csrf), ("back", back)])).await;
        assert_eq!(header(&response, "location"), location);
        browser.page("/jobs/1").await.says(&[state]);
    }
    let viewer = Browser::logged_in(&farm, &farm.token(Role::Viewer).await.secret).await;
    assert!(!viewer.page("/jobs/1").await.0.contains("class=\"actions\""));
}
