//! Going back to a decision, on the board and through the API.

use serde_json::json;
use tally_api::testing::Farm;
use tally_client::Method;
use tally_model::explain::Decision;
use tally_model::{JobId, Outcome};
use tally_protocol::api::{Rescored, Role};
use tally_protocol::poll::AttemptResult;
use tally_rules::{Policy, Snapshot};

use crate::{Browser, Html, farm, header, run_of, send};

/// Job 2 was prioritized, and went before job 1. The policy `flat` knows no priority.
async fn decided() -> Farm {
    let configure = |config: &mut tally_service::Config| {
        config
            .live
            .policies
            .push(Policy::define("flat", None, [("EstimatedTimeRule", 0.5)], &[]).unwrap());
    };
    let farm = Farm::start_with(configure, tally_web::router).await;
    farm.submit(run_of(["ordinary", "urgent"])).await;
    send(farm.admin.request(Method::PUT, "/jobs/2/priority")).await;
    farm.worker("w1").await.take().await;
    farm
}

#[tokio::test]
async fn a_decision_is_scored_again_under_a_built_in_or_configured_policy() {
    let farm = decided().await;
    let browser = Browser::admin(&farm).await;
    let page = browser.page("/jobs/2").await;
    page.section("runners-up").says(&["ordinary QosRule −5,000"]);
    page.section("rescore")
        .says(&["simple resource-aware critical-path fair-share priority-fifo flat"]);
    let under =
        async |policy| browser.page(&format!("/jobs/2?policy={policy}")).await.section("rescore");
    under("flat").await.says(&[
        "ordinary would have gone first instead",
        "ordinary first EstimatedTimeRule +1,800",
    ]);
    under("critical-path").await.says(&["first too", "CriticalPathRule", "are approximate"]);

    let rescored: Rescored = farm.admin.get("/jobs/2/rescore?policy=flat", &()).await.unwrap();
    assert_eq!((rescored.winner, rescored.approximate), (Some(JobId(1)), Vec::new()));
    for (address, status, phrase) in [
        ("/jobs/2?policy=nope", 400, "choose from simple"),
        ("/jobs/2?attempt=2", 404, "no attempt 2"),
        ("/jobs/1/snapshot", 404, "not been assigned"),
    ] {
        let response = send(browser.get(address)).await;
        assert_eq!(response.status(), status, "{address}");
        Html::of(response).await.says(&[phrase]);
    }
}

#[tokio::test]
async fn the_downloaded_snapshot_scores_to_the_same_shares() {
    let farm = decided().await;
    let download = send(Browser::admin(&farm).await.get("/jobs/2/snapshot?attempt=1")).await;
    assert!(header(&download, "content-disposition").starts_with("attachment"));
    let snapshot: Snapshot = download.json().await.unwrap();
    assert_eq!(snapshot, farm.admin.get("/jobs/2/snapshot", &()).await.unwrap());

    let decision: Decision = farm.admin.get("/jobs/2/decision", &()).await.unwrap();
    let answer = snapshot.answer().unwrap();
    let shares = Vec::from_iter(answer.jobs.iter().map(|job| &job.shares));
    assert_eq!(shares, [&decision.shares, &decision.runners_up[0].shares]);
    assert_eq!(answer.winner, Some(2));
}

#[tokio::test]
async fn another_projects_runners_up_are_only_counted() {
    let farm = farm().await;
    farm.submit(run_of(["own"])).await;
    farm.submit(json!({ "project": "other", "jobs": run_of(["secret"])["jobs"] })).await;
    farm.worker("w1").await.take().await;
    for (role, jobs) in [(Role::Superuser, 2), (Role::Member, 1)] {
        let client = farm.client(role).await;
        let snapshot: Snapshot = client.get("/jobs/1/snapshot?attempt=1", &()).await.unwrap();
        let rescored: Rescored = client.get("/jobs/1/rescore", &()).await.unwrap();
        assert_eq!([snapshot.jobs.len(), rescored.jobs.len()], [jobs; 2], "{role}");
    }
    let member = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    let page = member.page("/jobs/1?policy=simple").await;
    page.section("runners-up").says(&["other projects: 1"]);
    assert!(!page.0.contains("secret") && !page.0.contains("/jobs/2"));
    assert_eq!(send(member.get("/jobs/2/snapshot")).await.status(), 404);
}

#[tokio::test]
async fn each_attempt_keeps_its_own_decision_and_log() {
    let farm = farm().await;
    farm.submit(run_of(["flaky"])).await;
    let mut first = farm.worker("w1").await;
    let attempt = first.take().await.attempt;
    first.log(attempt, 0, "first try".into()).await;
    first.state.intent = tally_protocol::poll::Intent::Draining;
    first.finish(attempt, AttemptResult::new(Outcome::Failed, "flaked")).await;
    send(farm.admin.request(Method::POST, "/jobs/1/retry")).await;
    farm.worker("w2").await.take().await;

    let browser = Browser::admin(&farm).await;
    browser.page("/jobs/1").await.says(&["Why w2 took it", "2 on w2", "1 on w1 flaked"]);
    browser.page("/jobs/1?attempt=1").await.says(&["attempt 1", "first try", "Why w1 took it"]);
}
