//! What Prometheus scrapes.

use serde_json::json;
use tally_api::testing::Farm;
use tally_model::Outcome;
use tally_protocol::api::Role;
use tally_protocol::poll::AttemptResult;

use crate::{one_job, request};

async fn scrape(farm: &Farm, token: &str) -> String {
    let response = request(farm, "GET /metrics").bearer_auth(token).send().await.unwrap();
    response.error_for_status().unwrap().text().await.unwrap()
}

fn value(page: &str, series: &str) -> Option<f64> {
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

#[tokio::test]
async fn demand_appears_with_a_job_and_its_decision_is_counted() {
    let farm = Farm::start().await;
    farm.submit(one_job()).await;
    let missing = r#"tally_demand_missing_slots{ability="commands",features="",system=""}"#;
    let waiting = scrape(&farm, &farm.admin_token).await;
    assert_eq!(value(&waiting, r#"tally_jobs{state="queued"}"#), Some(1.0), "{waiting}");
    assert_eq!(value(&waiting, missing), Some(1.0));
    assert_eq!(value(&waiting, "tally_estimator_time_error_ratio"), None);
    let holds = waiting.lines().filter(|line| line.starts_with("tally_held_jobs"));
    assert_eq!(holds.filter(|line| line.ends_with(" 1")).count(), 1);

    let mut worker = farm.worker("w").await;
    let attempt = worker.take().await.attempt;
    worker.finish(attempt, AttemptResult::new(Outcome::Succeeded, "")).await;
    let done = scrape(&farm, &farm.admin_token).await;
    assert_eq!(value(&done, missing), Some(0.0), "{done}");
    for series in [
        "tally_free_slots",
        r#"tally_worker_state{state="idle",worker="w"}"#,
        r#"tally_worker_attempts_total{outcome="succeeded",worker="w"}"#,
        r#"tally_project_attempts_total{outcome="succeeded",project="default"}"#,
        r#"tally_demand_workers{ability="commands",features="",system=""}"#,
        "tally_decision_seconds_count",
        "tally_estimator_time_error_ratio",
        r#"tally_attempts_total{outcome="succeeded"}"#,
    ] {
        assert_eq!(value(&done, series), Some(1.0), "{series} in {done}");
    }
    let share = r#"tally_rule_mean_share_points{rule="EstimatedTimeRule"}"#;
    assert_eq!(value(&done, share), Some(3600.0));
    assert!(value(&done, "tally_commit_seconds_count") >= Some(3.0));
}

#[tokio::test]
async fn a_system_stays_a_label_and_only_its_project_sees_it() {
    let farm = Farm::start().await;
    let job = json!({ "name": "odd", "command": "true", "system": r#"a"} 7\"# });
    farm.submit(json!({ "project": "other", "jobs": [job] })).await;
    let series = r#"tally_queued_jobs{system="a\"} 7\\"}"#;
    assert_eq!(value(&scrape(&farm, &farm.admin_token).await, series), Some(1.0));
    let outsider = scrape(&farm, &farm.token(Role::Member).await.secret).await;
    assert_eq!(value(&outsider, series), None);
    assert!(!outsider.contains(r#"project="other""#), "{outsider}");
    assert_eq!(value(&outsider, r#"tally_jobs{state="queued"}"#), Some(0.0));
}

#[tokio::test]
async fn however_many_kinds_are_queued_all_count_and_all_go_to_zero() {
    let farm = Farm::start().await;
    let job = |n| json!({ "name": format!("j{n}"), "command": "true", "system": format!("s{n}") });
    let run = farm.submit(json!({ "jobs": Vec::from_iter((0..1200).map(job)) })).await;
    let series = async |name: &str| {
        let page = scrape(&farm, &farm.admin_token).await;
        let lines = page.lines().filter(|line| line.starts_with(name));
        let values =
            Vec::from_iter(lines.map(|it| it.rsplit(' ').next().unwrap().parse::<f64>().unwrap()));
        (values.len(), values.iter().sum::<f64>())
    };
    for name in ["tally_queued_jobs{", "tally_demand_slots{", "tally_demand_missing_slots{"] {
        assert_eq!(series(name).await, (1001, 1200.0), "{name}");
    }
    let overview = request(&farm, "GET /api/v1/overview").bearer_auth(&farm.admin_token).send();
    let overview: serde_json::Value = overview.await.unwrap().json().await.unwrap();
    assert_eq!(overview["demand"].as_array().unwrap().len(), 100);
    let cancel = request(&farm, &format!("POST /api/v1/runs/{run}/cancel"));
    cancel.bearer_auth(&farm.admin_token).send().await.unwrap().error_for_status().unwrap();
    assert_eq!(series("tally_demand_slots{").await, (1001, 0.0));
}
