//! Work as clients and workers see it, through the client that they share.

use serde_json::json;
use tally_api::testing::Farm;
use tally_client::Method;
use tally_model::explain::Explanation;
use tally_model::{JobId, Outcome, RunState};
use tally_protocol::api::{Job, LogAppend, LogChunk, LogQuery, Page, Paging, Run, RunWait};
use tally_protocol::poll::AttemptResult;

use crate::{as_admin, one_job};

#[tokio::test]
async fn long_polls_carry_a_job_from_submit_to_success() {
    let farm = Farm::start().await;
    let mut worker = farm.worker("w1").await;
    let (assignment, run) = tokio::join!(worker.take(), farm.submit(one_job()));

    let (path, wait) =
        (format!("/runs/{run}"), RunWait { wait_secs: Some(60.0), ..RunWait::default() });
    let (ended, reply) = tokio::join!(
        farm.admin.get::<Run>(&path, &wait),
        worker.finish(assignment.attempt, AttemptResult::new(Outcome::Succeeded, "")),
    );
    assert_eq!(ended.unwrap().state, RunState::Succeeded);
    assert_eq!(reply.acknowledged, [assignment.attempt]);
    let path = format!("/jobs/{}/explanation", assignment.job);
    let explanation: Explanation = farm.admin.get(&path, &()).await.unwrap();
    assert_eq!(explanation.decision.unwrap().worker, "w1");
}

#[tokio::test]
async fn a_log_is_followed_as_plain_bytes() {
    let farm = Farm::start().await;
    farm.submit(one_job()).await;
    let read = async |query| farm.admin.read_log(JobId(1), &query).await.unwrap();
    assert_eq!(read(LogQuery::default()).await, LogChunk::default());

    let mut worker = farm.worker("w1").await;
    let attempt = worker.take().await.attempt;
    let bytes = b"<html>\xFF\x1b[31m".to_vec();
    let (chunk, length) = tokio::join!(
        read(LogQuery { wait_secs: Some(60.0), ..LogQuery::default() }),
        worker.client.append_log(attempt, LogAppend { offset: 0, last: false }, bytes.clone()),
    );
    let next_offset = length.unwrap().bytes;
    assert_eq!(chunk, LogChunk { attempt: Some(1), bytes, next_offset, complete: false });

    worker.finish(attempt, AttemptResult::new(Outcome::Failed, "exited with status 1")).await;
    let end = read(LogQuery { tail: Some(2), ..LogQuery::default() }).await;
    assert_eq!((end.bytes, end.complete), (b"1m".to_vec(), true));
    let response = as_admin(&farm, "GET /api/v1/jobs/1/log").send().await.unwrap();
    assert_eq!(response.headers()["content-type"], "text/plain; charset=utf-8");
    assert_eq!(response.headers()["x-content-type-options"], "nosniff");
}

#[tokio::test]
async fn pages_lead_through_a_list_once() {
    let farm = Farm::start().await;
    let jobs: Vec<_> =
        (0..5).map(|it| json!({ "name": format!("j{it}"), "command": "true" })).collect();
    farm.submit(json!({ "jobs": jobs })).await;
    let (mut after, mut pages) = (None, Vec::new());
    for _ in 0..3 {
        let page: Page<Job> =
            farm.admin.get("/jobs", &Paging { after, limit: Some(2) }).await.unwrap();
        pages.push(page.items.into_iter().map(|job| job.name).collect::<Vec<_>>().join(" "));
        after = page.next;
    }
    assert_eq!(pages, ["j0 j1", "j2 j3", "j4"]);
    assert_eq!(after, None);
}

#[tokio::test]
async fn put_prioritizes_and_delete_undoes_it() {
    let farm = Farm::start().await;
    farm.submit(one_job()).await;
    for path in ["/jobs/1/priority", "/runs/1/priority"] {
        for (method, prioritized) in [(Method::PUT, true), (Method::DELETE, false)] {
            farm.admin.request(method, path).send().await.unwrap().error_for_status().unwrap();
            let job: Job = farm.admin.get("/jobs/1", &()).await.unwrap();
            assert_eq!(job.prioritized, prioritized, "{path}");
        }
    }
}
