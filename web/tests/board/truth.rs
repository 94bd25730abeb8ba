//! Figures, sentences and offers that must agree with what has happened.

use std::time::Duration;

use serde_json::json;
use tally_api::testing::{Farm, typed};
use tally_model::{JobId, Outcome, RunId};
use tally_protocol::api::{Role, RunWait};
use tally_protocol::poll::AttemptResult;

use crate::{Browser, farm, run_of, send};

const PAUSE: Duration = Duration::from_millis(200);

#[tokio::test]
async fn the_critical_path_adds_up_to_the_run_with_its_failed_attempts_and_a_retry() {
    let farm = farm().await;
    let jobs = json!([
        { "name": "first", "command": "true" },
        { "name": "flaky", "command": "true", "needs": ["first"], "retries": 1 },
    ]);
    let run = farm.submit(json!({ "jobs": jobs })).await;
    let mut worker = farm.worker("w").await;
    let mut end_next = async |outcome| {
        if worker.state.attempts.is_empty() {
            worker.take().await;
        }
        tokio::time::sleep(PAUSE).await;
        worker.finish(worker.state.attempts[0].id, AttemptResult::new(outcome, "")).await;
    };
    for outcome in [Outcome::Succeeded, Outcome::Failed, Outcome::Failed] {
        end_next(outcome).await;
    }
    let flaky = farm.admin.get_job(JobId(2)).await.unwrap();
    assert_eq!(
        flaky.job.ready_at,
        flaky.history[0].end.as_ref().map(|end| end.at),
        "a failure is no wait"
    );
    tokio::time::sleep(PAUSE).await;
    farm.admin.retry_run(run).await.unwrap();
    end_next(Outcome::Succeeded).await;

    let caller = farm.service.access.authenticate(&farm.admin_token).unwrap();
    let caller = farm.service.access.authorise(&caller).unwrap();
    let path = farm.service.queries.timeline(&caller, run).await.unwrap().path;
    let [first, flaky] = path[..] else { panic!("{path:?}") };
    assert_eq!(
        [(first.job, first.attempts), (flaky.job, flaky.attempts)],
        [(JobId(1), 1), (JobId(2), 3)]
    );
    assert!(flaky.times.failed_secs >= 0.4 && flaky.times.not_ready_secs >= 0.2, "{flaky:?}");
    let run = farm.admin.get_run(run, RunWait::default()).await.unwrap();
    let whole_secs = run.ended_at.unwrap().since(run.created_at).as_secs_f64();
    assert!((first.times.total_secs() + flaky.times.total_secs() - whole_secs).abs() < 1e-3);
}

#[tokio::test]
async fn a_job_that_is_retried_and_cancelled_while_queued_has_no_run_time() {
    let farm = farm().await;
    farm.submit(run_of(["a"])).await;
    let mut worker = farm.worker("w").await;
    let attempt = worker.take().await.attempt;
    worker.finish(attempt, AttemptResult::new(Outcome::Failed, "")).await;
    let browser = Browser::admin(&farm).await;
    for action in ["/workers/1/pause", "/jobs/1/retry", "/jobs/1/cancel"] {
        assert_eq!(browser.fill_in(action, &[]).await.status(), 303);
    }
    let jobs = browser.page("/runs/1").await.section("jobs");
    assert_eq!(jobs.between("data-label=\"Time\">", "<"), Some("–"));
}

#[tokio::test]
async fn no_action_is_offered_that_would_be_refused() {
    let farm = farm().await;
    let broken = json!({ "targets": [{ "attribute": "a", "error": "undefined variable" }] });
    farm.admin.submit_build(&typed(broken)).await.unwrap();
    farm.submit(run_of(["a"])).await;
    farm.admin.prioritize_run(RunId(2)).await.unwrap();
    let browser = Browser::admin(&farm).await;
    for (address, offer, is_made) in [
        ("/runs/1", "Retry", false),
        ("/jobs/1", "Retry", false),
        ("/jobs/2", "Undo priority", false),
        ("/runs/2", "Undo priority", true),
    ] {
        assert_eq!(browser.page(address).await.text().contains(offer), is_made, "{address}");
    }
}

#[tokio::test]
async fn the_memory_chart_has_the_builds_that_were_killed() {
    let farm = farm().await;
    farm.submit(json!({ "jobs": [{ "name": "a", "command": "true", "memory": "1GiB" }] })).await;
    let mut worker = farm.worker("w").await;
    let attempt = worker.take().await.attempt;
    worker.finish(attempt, AttemptResult::new(Outcome::OutOfMemory, "killed")).await;
    let page = Browser::admin(&farm).await.page("/estimator").await;
    page.says(&["Job 1: killed at", "Killed for memory"]);
}

#[tokio::test]
async fn slots_count_where_they_take_work_and_a_reserved_worker_says_for_whom() {
    let farm = farm().await;
    for name in ["paused", "reserved"] {
        farm.worker(name).await.poll(0.0).await;
    }
    farm.admin.create_project("web").await.unwrap();
    let until = "2999-01-01T00:00:00Z";
    let reservation = json!({ "project": "web", "worker": "reserved", "until": until });
    farm.admin.reserve(&typed(reservation)).await.unwrap();
    let browser = Browser::admin(&farm).await;
    browser.fill_in("/workers/1/pause", &[]).await;
    browser.page("/workers").await.says(&["Slots in use 0 of 1"]);
    let page = browser.page("/workers/reserved").await;
    page.says(&["web, for which it is reserved"]);
    assert!(!page.text().contains("for all projects"), "{}", page.text());
}

#[tokio::test]
async fn the_csvs_of_a_week_cover_one_period() {
    let farm = farm().await;
    farm.submit(json!({ "task": "ci", "jobs": run_of(["a"])["jobs"] })).await;
    let mut worker = farm.worker("w").await;
    let attempt = worker.take().await.attempt;
    worker.finish(attempt, AttemptResult::new(Outcome::Succeeded, "")).await;
    let (browser, mut periods) = (Browser::admin(&farm).await, Vec::new());
    for by in ["project", "worker", "task"] {
        let csv = send(browser.get(&format!("/usage.csv?period=week&by={by}"))).await;
        let csv = csv.text().await.unwrap();
        let times = csv.lines().nth(1).unwrap().split(',').take(2);
        periods.push(Vec::from_iter(times.map(String::from)));
    }
    assert!(
        periods[0][0] < periods[0][1] && periods.iter().all(|it| *it == periods[0]),
        "{periods:?}"
    );
}

#[tokio::test]
async fn a_superuser_sees_that_the_board_is_public() {
    let farm = Farm::start_with(|it| it.live.public_board = true, tally_web::router).await;
    for (role, sees) in [(Role::Superuser, true), (Role::Member, false)] {
        let page = Browser::logged_in(&farm, &farm.token(role).await.secret).await.page("/").await;
        assert_eq!(page.text().contains("This board is public"), sees);
    }
}
