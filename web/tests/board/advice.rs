//! Advice on the policy page, switching, and drafts.

use serde_json::json;
use tally_api::testing::Farm;
use tally_model::Outcome;
use tally_protocol::api::{self, Advice, Role};
use tally_protocol::poll::AttemptResult;

use crate::{Browser, farm};

/// Two runs of twelve jobs have ended, one job at a time and in the order of their names.
async fn farm_with_history() -> Farm {
    let farm = farm().await;
    let mut worker = farm.worker("w1").await;
    for _ in 0..2 {
        let jobs =
            Vec::from_iter((10..22).map(|n| json!({"name": format!("j{n}"), "command": "true"})));
        farm.submit(json!({"project": "secret", "jobs": jobs})).await;
        worker.take().await;
        while let Some(attempt) = worker.state.attempts.first().map(|it| it.id) {
            worker.finish(attempt, AttemptResult::new(Outcome::Succeeded, "")).await;
        }
    }
    let _: Advice = farm.admin.get("/advice", &()).await.unwrap();
    farm
}

#[tokio::test]
async fn everyone_reads_the_advice_and_only_a_superuser_switches() {
    let farm = farm_with_history().await;
    let (admin, member) = (
        Browser::admin(&farm).await,
        Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await,
    );
    let page = member.page("/policy").await;
    page.section("advice").says(&[
        "from 1 run with 12 jobs",
        "resource-aware in force",
        "One more worker like w1",
    ]);
    assert!(["Switch", "draft", "secret"].iter().all(|word| !page.0.contains(word)));
    admin
        .page("/policy")
        .await
        .section("advice")
        .says(&["Try a draft", "Switch to critical-path?"]);

    let choice = [("policy", "critical-path")];
    assert_eq!(member.fill_in("/policy", &choice).await.status(), 403);
    assert_eq!(member.fill_in("/policy/draft", &[("points", "1")]).await.status(), 403);
    assert_eq!(admin.fill_in("/policy", &choice).await.status(), 303);
    let advice: Advice = farm.admin.get("/advice", &()).await.unwrap();
    assert!(
        advice
            .basis
            .unwrap()
            .sentence
            .ends_with("But resource-aware was in force when they began.")
    );
}

#[tokio::test]
async fn a_draft_shows_what_it_would_change_and_the_text_that_saves_it() {
    let farm = farm_with_history().await;
    let admin = Browser::admin(&farm).await;
    let try_out = async |fields: &[(&str, &str)], status: u16| {
        let response = admin.fill_in("/policy/draft", fields).await;
        assert_eq!(response.status(), status);
        crate::Html(response.text().await.unwrap())
    };
    let points = "job.name == \"j11\" ?\r\n 900 : worker.labels.price";
    let page =
        try_out(&[("name", "My Rule"), ("points", points), ("weight.QosRule", "0.5")], 200).await;
    page.section("effect").says(&["draft would have ended the last run"]);
    page.section("changed").says(&[
        "of the latest 24 would have changed",
        "j11 goes first",
        "worker.labels.price is absent",
    ]);
    page.section("nix").says(&["scoringPolicy", "rules.QosRule = 0.5;"]);

    let draft = json!({"weights": {"QosRule": 0.5}, "rules": {"My Rule": {"points": points, "reason": "says \"${no}\""}}});
    let trial: api::Trial = farm.admin.post("/policy/trial", &draft).await.unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, trial.toml).unwrap();
    let saved = tally_service::describe_policy(
        &tally_service::Config::defined_policies(file.path()).unwrap()[0],
    );
    assert_eq!(saved.rules.last().unwrap().points.as_deref(), Some(points));
    assert!(trial.nix.contains(r#"reason = "says \"\${no}\"";"#), "{}", trial.nix);

    let refused = try_out(&[("veto", "1 <\n job.wated_secs")], 400).await;
    refused.section("draft").says(&["job.wated_secs", "line 2, column 2", "job.waited_secs"]);
    assert_eq!(farm.admin.get::<api::Policy>("/policy", &()).await.unwrap().name, "resource-aware");
}
