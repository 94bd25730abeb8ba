//! Activity, usage and the search of finished jobs, after real attempts.

use serde_json::{Value, json};
use tally_api::testing::Farm;
use tally_model::Outcome;
use tally_protocol::api::{ActivityPoint, ErrorCode, Job, Page, Role, UsageReport};
use tally_protocol::poll::AttemptResult;

use crate::{as_admin, refusal};

/// `default` has a job that fails twice, and `secret` one that succeeds.
async fn farm_with_a_past() -> Farm {
    let (farm, job) =
        (Farm::start().await, json!({ "name": "Flaky", "command": "x", "retries": 1 }));
    let mut worker = farm.worker("w1").await;
    farm.submit(json!({ "task": "nightly", "jobs": [job] })).await;
    let mut attempt = worker.take().await.attempt;
    for cpu_secs in [1.5, f64::MAX] {
        let mut result = AttemptResult::new(Outcome::Failed, "no");
        result.measured.cpu_secs = Some(cpu_secs);
        let next = worker.finish(attempt, result).await.assignments.pop();
        attempt = next.map_or(attempt, |next| next.attempt);
    }
    farm.submit(json!({ "project": "secret", "jobs": [{ "name": "fine", "command": "x" }] })).await;
    let attempt = worker.take().await.attempt;
    worker.finish(attempt, AttemptResult::new(Outcome::Succeeded, "")).await;
    farm
}

#[tokio::test]
async fn a_member_sees_their_own_past_and_a_count_of_the_rest() {
    let farm = farm_with_a_past().await;
    let member = farm.client(Role::Member).await;
    for (client, expected) in [(&farm.admin, [3, 1, 1]), (&member, [2, 0, 1])] {
        let points: Vec<ActivityPoint> = client.get("/activity", &()).await.unwrap();
        let sum = |of: fn(&ActivityPoint) -> u64| points.iter().map(of).sum::<u64>();
        assert_eq!([sum(|it| it.started), sum(|it| it.succeeded), sum(|it| it.failed)], expected);
    }
    let report: UsageReport = member.get("/usage", &json!({ "by": "task" })).await.unwrap();
    assert_eq!(report.rows[0].task.as_deref(), Some("nightly"));
    let report: UsageReport = member.get("/usage", &json!({ "worker": "w1" })).await.unwrap();
    let [row] = &report.rows[..] else { panic!("{report:?}") };
    assert_eq!((&*row.project, row.usage.count(Outcome::Failed)), ("default", 2));
    assert_eq!((row.usage.cpu_secs, report.other_attempts), (1.5, 1));

    let found = async |search: Value| {
        let page: Page<Job> = member.get("/finished-jobs", &search).await.unwrap();
        Vec::from_iter(page.items.into_iter().map(|job| job.name))
    };
    assert_eq!(found(json!({ "name": "f" })).await, ["Flaky"]);
    assert!(found(json!({ "project": "secret" })).await.is_empty());
}

#[tokio::test]
async fn a_question_that_makes_no_sense_is_refused() {
    let farm = Farm::start().await;
    for (query, complaint) in [
        ("usage?from=2030-01-02T00:00:00Z&to=2030-01-01T00:00:00Z", "must not be after"),
        ("usage?by=task&worker=w1", "not kept for each worker"),
        ("usage?worker=%00", "control characters"),
        ("activity?span=year", "week"),
        ("finished-jobs?state=queued", "has not finished"),
    ] {
        let response = as_admin(&farm, &format!("GET /api/v1/{query}")).send().await.unwrap();
        let (_, code, message) = refusal(response).await;
        assert!(code == ErrorCode::Invalid && message.contains(complaint), "{query}: {message}");
    }
}
