//! Restarts, and databases that fail.

use tally_model::{JobState, RunId, RunState};
use tally_protocol::api::{ErrorCode, RunWait};
use tally_store::testing;

use crate::farm::{Farm, body, chain, code, eventually, soon, waiting};
use crate::worker::Worker;

const UNAVAILABLE: Option<ErrorCode> = Some(ErrorCode::Unavailable);

#[tokio::test]
async fn a_running_attempt_is_adopted_after_a_restart() {
    for farm in Farm::on_each_database().await {
        let run = farm.submit(chain(2)).await;
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;

        let farm = farm.restarted().await;
        worker.service = farm.service.clone();
        assert_eq!(worker.call(0.0).await.unwrap().cancellations, []);
        worker.succeed().await;
        worker.take().await;
        worker.succeed().await;
        assert_eq!(farm.run(run).await.state, RunState::Succeeded);
        assert_eq!([farm.job(1).await.attempts, farm.job(2).await.attempts], [1, 1]);
        assert_eq!(farm.submit(chain(1)).await, RunId(2));
    }
}

#[tokio::test]
async fn an_assignment_that_cannot_be_stored_never_leaves() {
    for farm in Farm::on_each_database().await {
        let run = farm.submit(chain(1)).await;
        farm.sql("ALTER TABLE attempts RENAME TO mislaid").await;
        let mut worker = Worker::new(&farm, "w");
        assert_eq!(code(worker.call(10.0).await), UNAVAILABLE);

        // Reloading needs the table too, so this lasts until it is back.
        assert_eq!(code(farm.service.health()), UNAVAILABLE);
        assert_eq!(code(farm.service.queue(&farm.admin, Default::default()).await), UNAVAILABLE);
        assert_eq!(code(farm.service.submit(&farm.admin, body(chain(1))).await), UNAVAILABLE);
        farm.sql("ALTER TABLE mislaid RENAME TO attempts").await;
        eventually(async || farm.service.health().is_ok()).await;

        let job = farm.job(1).await;
        assert_eq!((job.state, job.attempts), (JobState::Queued, 0));
        worker.take().await;
        worker.succeed().await;
        assert_eq!(farm.run(run).await.state, RunState::Succeeded);
    }
}

#[tokio::test]
async fn a_result_sent_over_a_cut_connection_is_taken_when_it_is_repeated() {
    let farm = Farm::on_postgres().await;
    let run = farm.submit(chain(1)).await;
    let mut worker = Worker::new(&farm, "w");
    worker.take().await;

    testing::cut_connections(&farm.database()).await;
    worker.set_result(Worker::success());
    assert_eq!(code(worker.call(0.0).await), UNAVAILABLE);
    eventually(async || farm.service.health().is_ok()).await;
    assert_eq!(farm.run(run).await.state, RunState::Running);
    worker.succeed().await;
    assert_eq!((farm.run(run).await.state, farm.job(1).await.attempts), (RunState::Succeeded, 1));
}

#[tokio::test]
async fn an_idle_service_recovers_from_a_failed_write_outside_the_pool() {
    let farm = Farm::on_postgres().await;
    testing::cut_connections(&farm.database()).await;
    assert_eq!(code(farm.service.login_link(&farm.admin).await), UNAVAILABLE);
    eventually(async || farm.service.login_link(&farm.admin).await.is_ok()).await;
}

#[tokio::test]
async fn shutting_down_ends_long_polls() {
    let farm = Farm::on_sqlite().await;
    let run = farm.submit(chain(1)).await;
    let mut worker = Worker::new(&farm, "w");
    worker.take().await;
    let poll = waiting(worker.call(10.0)).await;
    let wait = RunWait { wait_secs: Some(60.0), ..RunWait::default() };
    let wait = waiting(farm.service.run(&farm.admin, run, wait)).await;

    let (wait, poll, ()) = soon(async { tokio::join!(wait, poll, farm.service.shutdown()) }).await;
    assert_eq!(wait.unwrap().state, RunState::Running);
    assert!(poll.unwrap().is_empty());
    assert_eq!(code(farm.service.health()), UNAVAILABLE);
    assert_eq!(code(worker.call(0.0).await), UNAVAILABLE);
}
