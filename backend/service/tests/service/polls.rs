//! Workers' long polls.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tally_model::{JobId, JobState, Outcome};
use tally_protocol::api::{ErrorCode, Paging, WorkerState};
use tally_protocol::poll::AttemptResult;

use crate::farm::{Farm, chain, code, eventually, file, soon, waiting};
use crate::worker::Worker;

#[tokio::test]
async fn a_long_poll_gets_a_new_job() {
    let farm = Farm::on_sqlite().await;
    let call = waiting(Worker::new(&farm, "w").call(10.0)).await;
    farm.submit(chain(1)).await;
    assert_eq!(soon(call).await.unwrap().assignments[0].job, JobId(1));
}

#[tokio::test]
async fn a_poll_ends_empty_when_its_wait_is_over_or_a_later_one_overtakes_it() {
    let farm = Farm::on_sqlite().await;
    let mut worker = Worker::new(&farm, "w");
    assert!(soon(worker.call(0.01)).await.unwrap().is_empty());

    let (delayed, older) = (worker.call(10.0), waiting(worker.call(10.0)).await);
    let newer = waiting(worker.call(10.0)).await;
    let ended = [soon(older).await.unwrap(), soon(delayed).await.unwrap()];
    assert_eq!(ended.map(|reply| (reply.sequence, reply.is_empty())), [(3, true), (2, true)]);
    farm.submit(chain(1)).await;
    assert_eq!(soon(newer).await.unwrap().assignments.len(), 1);
}

#[tokio::test]
async fn a_dropped_poll_is_a_hang_up_and_an_answered_one_is_not() {
    let farm = Farm::on_sqlite().await;
    Worker::new(&farm, "answered").call(0.0).await.unwrap();
    drop(waiting(Worker::new(&farm, "dropped").call(10.0)).await);
    let workers = farm.service.workers(&farm.admin, Paging::default()).await.unwrap().items;
    let states: Vec<_> = workers.iter().map(|worker| worker.state).collect();
    assert_eq!(states, [WorkerState::Idle, WorkerState::Offline]);
}

#[tokio::test]
async fn more_polls_park_than_the_channel_holds_and_all_their_hang_ups_arrive() {
    const WORKERS: usize = 1500;
    let farm = Farm::on_sqlite().await;
    let calls = (0..WORKERS).map(async |index| {
        let mut worker = Worker::new(&farm, &format!("w{index}"));
        while worker.call(10.0).await.unwrap().is_empty() {}
    });
    let mut calls: FuturesUnordered<_> = calls.collect();
    let all_are = async |state| {
        let (mut after, mut count) = (Some(0), 0);
        while after.is_some() {
            let paging = Paging { after, limit: Some(Paging::MAX_LIMIT) };
            let page = farm.service.workers(&farm.admin, paging).await.unwrap();
            count += page.items.iter().filter(|worker| worker.state == state).count();
            after = page.next;
        }
        count == WORKERS
    };
    tokio::select! {
        _ = calls.next() => panic!("an idle farm had news for a worker"),
        () = eventually(async || all_are(WorkerState::Idle).await) => drop(calls),
    }
    eventually(async || all_are(WorkerState::Offline).await).await;
}

#[tokio::test]
async fn a_lease_expires_with_no_call_to_wake_the_scheduler() {
    let farm = Farm::configured(|config| config.scheduler.lease = Duration::from_millis(200)).await;
    farm.submit(chain(1)).await;
    Worker::new(&farm, "silent").take().await;
    eventually(async || farm.sql("SELECT id FROM attempts WHERE ending LIKE '%lost%'").await == 1)
        .await;
}

#[tokio::test]
async fn a_success_counts_only_if_its_outputs_are_in_the_cache() {
    let farm = Farm::on_sqlite().await;
    farm.submit(chain(1)).await;
    let (mut worker, output) = (Worker::new(&farm, "w"), file("a.o", "object"));
    let result = AttemptResult { outputs: vec![output.clone()], ..Worker::success() };
    worker.take().await;
    worker.report(result.clone()).await;
    farm.upload(&output, "object").await;
    worker.take().await;
    worker.report(result).await;

    let detail = farm.service.job(&farm.admin, JobId(1)).await.unwrap();
    let first = detail.history[0].end.as_ref().unwrap();
    assert_eq!(first.outcome, Outcome::Lost);
    assert_eq!(first.message, "its output \"a.o\" is not in the cache");
    assert_eq!((detail.job.state, detail.outputs), (JobState::Succeeded, vec![output]));
}

#[tokio::test]
async fn a_malformed_poll_is_refused_and_registers_nobody() {
    let farm = Farm::on_sqlite().await;
    assert_eq!(code(Worker::new(&farm, "a\0b").call(0.0).await), Some(ErrorCode::Invalid));
    assert_eq!(farm.service.workers(&farm.admin, Paging::default()).await.unwrap().items, []);
}
