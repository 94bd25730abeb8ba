//! Finding things by name or id.

use serde_json::json;
use tally_api::testing::nix::put_derivation;
use tally_api::testing::{Farm, typed};
use tally_model::Outcome;
use tally_protocol::poll::AttemptResult;

use crate::{Browser, Html, farm, run_of, send};

async fn search(browser: &Browser, text: &str) -> Html {
    browser
        .page(&format!("/search?{}", serde_urlencoded::to_string([("search", text)]).unwrap()))
        .await
}

async fn finds_everything(farm: Farm) {
    let job = |name, needs: &[&str]| json!({ "name": name, "command": "true", "needs": needs });
    let jobs =
        [job("Übung-A", &[]), job("übung-b", &[]), job("übung-c", &["übung-b"]), job("100%", &[])];
    farm.submit(json!({ "task": "Nightly", "jobs": jobs })).await;
    let mut worker = farm.worker("Rack-7").await;
    let first = worker.take().await.attempt;
    worker.finish(first, AttemptResult::new(Outcome::Failed, "no")).await;
    let derivation = put_derivation(&farm.admin, "hello-2.12").await;
    let spec = json!({ "targets": [{ "attribute": "checks.Greeting", "derivation": derivation }] });
    let run = farm.admin.submit_build(&typed(spec)).await.unwrap().run;
    let output = farm.admin.list_targets(run).all().await.unwrap()[0].outputs["out"].clone();

    let browser = Browser::admin(&farm).await;
    let cases: [(&str, &str, &[&str]); 10] = [
        ("  ÜBUNG ", "jobs", &["übung-c", "blocked", "übung-b", "running", "Übung-A", "failed"]),
        (" 1 ", "jobs", &["Übung-A", "failed"]),
        ("2", "runs", &["Run 2"]),
        ("nIGHT", "runs", &["Run 1 · Nightly"]),
        ("Default/Night", "runs", &["Run 1 · Nightly"]),
        ("rack-", "workers", &["Rack-7"]),
        ("greeting", "targets", &["checks.Greeting", "run 2"]),
        (derivation.as_str(), "jobs", &["hello-2.12"]),
        (output.as_str(), "jobs", &["hello-2.12"]),
        ("%", "jobs", &["100%"]),
    ];
    for (text, section, phrases) in cases {
        search(&browser, text).await.section(section).says(phrases);
    }
    assert!(!search(&browser, "%").await.text().contains("übung"));
    search(&browser, "_\\'").await.says(&["No job, run, attribute or worker"]);
    browser.page("/queue?search=+%C3%9CBUNG-C").await.says(&["übung-c", "blocked"]);
    browser
        .page("/admin/audit?actor=+ADMIN&subject=TOKEN&action=Create_Token")
        .await
        .says(&["admin", "token"]);
}

#[tokio::test]
async fn one_search_finds_anything_in_any_state_and_letter_case() {
    finds_everything(farm().await).await;
}

#[tokio::test]
async fn one_search_finds_anything_on_postgres() {
    let url = tally_store::testing::postgres_url().await.parse().unwrap();
    finds_everything(Farm::start_with(|it| it.database_url = Some(url), tally_web::router).await)
        .await;
}

#[tokio::test]
async fn a_query_parameter_works_or_is_refused() {
    let farm = farm().await;
    for task in ["ci", "nightly"] {
        farm.submit(json!({ "task": task, "jobs": run_of(["a"])["jobs"] })).await;
    }
    let browser = Browser::admin(&farm).await;
    let runs = browser.page("/runs?task=ci").await.section("runs").text();
    assert!(runs.contains("Run 1") && !runs.contains("Run 2"), "{runs}");
    for address in ["/runs?tsak=ci", "/api/v1/runs?tsak=ci"] {
        let refused = send(browser.get(address).bearer_auth(&farm.admin_token)).await;
        assert_eq!(refused.status(), 400);
        let text = refused.text().await.unwrap();
        assert!(text.contains("tsak") && text.contains("task"), "{text}");
    }
}
