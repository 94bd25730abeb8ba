//! Following a job's log.

use tally_model::{AttemptId, JobId};
use tally_protocol::api::{
    ErrorCode, LogAppend, LogChunk, LogLength, LogQuery, MAX_LOG_CHUNK_BYTES,
};
use tally_service::{Result, Target};

use crate::farm::{Farm, chain, code, soon, waiting};
use crate::worker::Worker;

async fn append(worker: &Worker, attempt: AttemptId, offset: u64, text: &str) -> Result<LogLength> {
    let bytes = text.to_owned().into();
    worker
        .service
        .append_log(&worker.caller, attempt, LogAppend { offset, last: false }, bytes)
        .await
}

async fn read(farm: &Farm, query: LogQuery) -> LogChunk {
    soon(farm.service.log(&farm.admin, JobId(1), query)).await.unwrap()
}

fn follow(offset: u64) -> LogQuery {
    LogQuery { offset: Some(offset), wait_secs: Some(60.0), ..LogQuery::default() }
}

fn chunk(attempt: u32, text: &str, next_offset: u64, complete: bool) -> LogChunk {
    LogChunk { attempt: Some(attempt), bytes: text.into(), next_offset, complete }
}

#[tokio::test]
async fn a_follower_sees_the_start_each_piece_and_the_end() {
    let farm = Farm::on_sqlite().await;
    farm.submit(chain(1)).await;
    assert_eq!(read(&farm, LogQuery::default()).await, LogChunk::default());
    let mut worker = Worker::new(&farm, "w");

    let before_the_start = waiting(read(&farm, follow(0))).await;
    let attempt = worker.take().await;
    append(&worker, attempt, 0, "one ").await.unwrap();
    assert_eq!(before_the_start.await, chunk(1, "one ", 4, false));

    let for_more = waiting(read(&farm, follow(4))).await;
    append(&worker, attempt, 4, "two").await.unwrap();
    assert_eq!(for_more.await, chunk(1, "two", 7, false));

    let for_the_end = waiting(read(&farm, follow(7))).await;
    worker.succeed().await;
    assert_eq!(for_the_end.await, chunk(1, "", 7, true));
    assert_eq!(code(append(&worker, attempt, 7, "late").await), Some(ErrorCode::Conflict));
}

#[tokio::test]
async fn a_job_that_finishes_without_an_attempt_has_a_complete_empty_log() {
    let farm = Farm::on_sqlite().await;
    let run = farm.submit(chain(1)).await;
    let follower = waiting(read(&farm, follow(0))).await;
    farm.service.cancel(&farm.admin, Target::Run(run)).await.unwrap();
    assert_eq!(follower.await, LogChunk { complete: true, ..LogChunk::default() });
}

#[tokio::test]
async fn each_attempt_has_its_own_log_which_is_complete_only_when_all_is_read() {
    const MOST: u64 = MAX_LOG_CHUNK_BYTES as u64;
    let farm = Farm::on_sqlite().await;
    farm.submit(chain(1)).await;
    let (mut worker, long) = (Worker::new(&farm, "w"), "x".repeat(MAX_LOG_CHUNK_BYTES));
    let first = worker.take().await;
    let too_long = append(&worker, first, 0, &format!("{long}end")).await;
    assert_eq!(code(too_long), Some(ErrorCode::TooLarge));
    append(&worker, first, 0, &long).await.unwrap();
    append(&worker, first, MOST, "end").await.unwrap();
    worker.fail().await;
    farm.service.retry(&farm.admin, Target::Job(JobId(1))).await.unwrap();
    let second = worker.take().await;
    append(&worker, second, 0, "again").await.unwrap();

    let of_first = LogQuery { attempt: Some(1), ..LogQuery::default() };
    assert!(read(&farm, of_first).await == chunk(1, &long, MOST, false));
    let tail = LogQuery { tail: Some(4), ..of_first };
    assert_eq!(read(&farm, tail).await, chunk(1, "xend", MOST + 3, true));
    let far = LogQuery { offset: Some(u64::MAX), ..of_first };
    assert_eq!(read(&farm, far).await, chunk(1, "", u64::MAX, true));
    assert_eq!(read(&farm, LogQuery::default()).await, chunk(2, "again", 5, false));
}

#[tokio::test]
async fn a_long_log_keeps_its_end_even_if_its_worker_never_closes_it() {
    let farm = Farm::configured(|config| config.max_log_bytes = 10).await;
    farm.submit(chain(1)).await;
    let mut worker = Worker::new(&farm, "w");
    let attempt = worker.take().await;
    assert!(!append(&worker, attempt, 0, "start, middle, error").await.unwrap().full);
    let follower = waiting(read(&farm, follow(5))).await;
    worker.fail().await;
    let rest = "\n[tally: the log reached its limit of 10 B; 10 B is left out here]\nerror";
    assert_eq!(follower.await, chunk(1, rest, 5 + rest.len() as u64, true));
}

#[tokio::test]
async fn an_end_that_is_lost_in_a_restart_is_marked_once() {
    let farm = Farm::configured(|config| config.max_log_bytes = 10).await;
    farm.submit(chain(1)).await;
    let mut worker = Worker::new(&farm, "w");
    let attempt = worker.take().await;
    append(&worker, attempt, 0, "start, middle, error").await.unwrap();
    let mut farm = farm.restarted().await;
    worker.service = farm.service.clone();
    worker.fail().await;
    let text =
        "start\n[tally: the log was cut here, and its end was lost when the service restarted]\n";
    for _ in 0..2 {
        assert_eq!(read(&farm, follow(0)).await, chunk(1, text, text.len() as u64, true));
        farm = farm.restarted().await;
    }
}

#[tokio::test]
async fn an_end_that_is_sent_again_after_a_restart_is_kept() {
    let farm = Farm::configured(|config| config.max_log_bytes = 10).await;
    farm.submit(chain(1)).await;
    let mut worker = Worker::new(&farm, "w");
    let attempt = worker.take().await;
    append(&worker, attempt, 0, "start, middle, error").await.unwrap();
    let farm = farm.restarted().await;
    worker.service = farm.service.clone();
    assert_eq!(append(&worker, attempt, 20, "").await.unwrap().bytes, 15);
    append(&worker, attempt, 15, "error").await.unwrap();
    worker.fail().await;
    assert!(read(&farm, follow(0)).await.bytes.ends_with(b"10 B is left out here]\nerror"));
}
