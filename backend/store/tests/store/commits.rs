//! What is committed comes back, and what is not does not.

use futures_util::FutureExt;
use tally_model::record::{
    Changes, JobCounts, JobProgress, JobStatus, LastIds, RunStatus, WorkerRecord,
};
use tally_model::{AttemptId, JobId, JobState, ProjectId, RunId, RunState, WorkerId};
use tally_store::{Cursor, Scope, StoreError, testing};

use crate::fixture::{AWKWARD, Fixture, attempt, failure, saved, staged, time, worker};

on_both_databases!(
    every_field_survives_a_restart,
    any_number_of_rows_is_stored_exactly,
    attempts_are_replayed_by_id_and_the_open_ones_saved,
    a_hidden_run_is_never_seen_and_its_ids_are_not_reused,
    an_ended_run_is_not_saved_but_can_be_read_whole,
    a_failed_commit_stores_nothing_and_stops_writes_until_recovery,
    a_commit_that_is_dropped_halfway_is_finished,
    an_infinite_estimate_does_not_spoil_the_next_start,
    a_damaged_row_is_named,
);

async fn every_field_survives_a_restart(fixture: &Fixture) {
    let first = Changes { workers: vec![worker(1, "old")], ..staged(1, ProjectId(1), 1..=2) };
    let (mut run, mut jobs) = (first.staged_runs[0].clone(), first.new_jobs.clone());
    fixture.commit(first).await;
    (run.status.prioritized, run.status.expecting, run.status.retried) = (true, false, true);
    run.status.counts = JobCounts { failed: 1, blocked: 1, ..JobCounts::default() };
    jobs[0].status = JobStatus {
        state: JobState::Failed,
        prioritized: true,
        ready_at: Some(time(3)),
        ended_at: Some(time(4)),
        attempts: 2,
        worker: Some(WorkerId(1)),
        progress: JobProgress {
            interruptions: 1,
            message: Some(AWKWARD.into()),
            ..Default::default()
        }
        .into(),
    };
    let workers = vec![WorkerRecord { memory_total_bytes: Some(u64::MAX), ..worker(1, AWKWARD) }];
    let update = Changes {
        workers: workers.clone(),
        runs: vec![(run.id, run.status)],
        jobs: vec![(jobs[0].id, jobs[0].status.clone())],
        ..Changes::default()
    };
    fixture.commit(update).await;

    let store = fixture.reopen().await;
    let saved = saved(&store).await;
    assert_eq!(saved.workers, workers);
    assert_eq!(store.jobs_of(run.id).await.unwrap(), jobs);
    assert_eq!(saved.runs, [run]);
    assert_eq!(saved.last_ids, LastIds { run: 1, job: 2, attempt: 0, reservation: 0 });
}

async fn any_number_of_rows_is_stored_exactly(fixture: &Fixture) {
    // Three full statements, and one of every smaller size.
    let mut changes = staged(1, ProjectId(1), 1..=1023);
    let mut jobs = changes.new_jobs.clone();
    changes.runs.push((RunId(1), RunStatus::default()));
    for job in jobs.iter_mut().rev().take(1000) {
        job.status.ready_at = (job.id.0 % 3 == 0).then_some(time(job.id.0));
        job.status.attempts = job.id.0 as u32;
        changes.jobs.push((job.id, job.status.clone()));
    }
    fixture.commit(changes).await;
    assert_eq!(fixture.store.jobs_of(RunId(1)).await.unwrap(), jobs);
}

async fn attempts_are_replayed_by_id_and_the_open_ones_saved(fixture: &Fixture) {
    fixture.add_run(1, "p", 1..=2).await;
    let changes = Changes {
        new_attempts: vec![attempt(2, 2, 1), attempt(1, 1, 1)],
        peaks: vec![(AttemptId(1), 5), (AttemptId(2), 6 << 32)],
        ended_attempts: vec![(AttemptId(1), failure())],
        ..Changes::default()
    };
    fixture.commit(changes).await;
    let (mut ended, mut open) = (attempt(1, 1, 1).0, attempt(2, 2, 1).0);
    (ended.peak_bytes, ended.end, open.peak_bytes) = (5, Some(failure()), 6 << 32);

    let mut replayed = Vec::new();
    let saved = fixture
        .store
        .recover(AttemptId(1), |attempt| replayed.push(attempt.clone()))
        .await
        .unwrap();
    assert_eq!(replayed, [ended, open.clone()]);
    assert_eq!((saved.attempts, saved.last_ids.attempt), (vec![open], 2));
}

async fn a_hidden_run_is_never_seen_and_its_ids_are_not_reused(fixture: &Fixture) {
    let store = &fixture.store;
    fixture.add_run(1, "p", 1..=1).await;
    fixture.commit(staged(2, ProjectId(1), 2..=9)).await;
    assert_eq!(store.run(&Scope::All, RunId(2)).await.unwrap(), None);
    assert_eq!(store.job(&Scope::All, JobId(2)).await.unwrap(), None);
    assert_eq!(store.whole_run(RunId(2)).await.unwrap(), None);
    assert_eq!(
        store.runs(&Scope::All, None, None, Cursor::first(100)).await.unwrap().items.len(),
        1
    );
    let jobs = store.jobs(&Scope::All, None, None, Cursor::first(100)).await.unwrap();
    assert_eq!(jobs.items.len(), 1);

    for _ in 0..2 {
        let saved = saved(store).await;
        assert_eq!(
            (saved.runs.len(), saved.last_ids),
            (1, LastIds { run: 2, job: 9, attempt: 0, reservation: 0 })
        );
    }
    let rows = "SELECT id FROM jobs UNION ALL SELECT id FROM runs";
    assert_eq!(testing::execute(&fixture.database, rows).await, 2);
}

async fn an_ended_run_is_not_saved_but_can_be_read_whole(fixture: &Fixture) {
    fixture.add_run(1, "p", 1..=3).await;
    let ended =
        RunStatus { state: RunState::Failed, ended_at: Some(time(8)), ..Default::default() };
    fixture.commit(Changes { runs: vec![(RunId(1), ended)], ..Changes::default() }).await;
    assert_eq!(saved(&fixture.store).await.runs, []);
    let (run, jobs) = fixture.store.whole_run(RunId(1)).await.unwrap().unwrap();
    assert_eq!((run.status, jobs), (ended, staged(1, run.project, 1..=3).new_jobs));
}

async fn a_failed_commit_stores_nothing_and_stops_writes_until_recovery(fixture: &Fixture) {
    let store = &fixture.store;
    let sound = || Changes { workers: vec![worker(1, "w")], ..Changes::default() };
    let clashing = Changes { new_attempts: vec![attempt(1, 1, 1), attempt(1, 2, 1)], ..sound() };
    assert!(matches!(
        store.commit(&clashing, &Default::default()).await,
        Err(StoreError::Query(_))
    ));
    assert!(matches!(
        store.commit(&sound(), &Default::default()).await,
        Err(StoreError::Disconnected)
    ));
    store.disconnected().await;

    assert_eq!(saved(store).await.workers, []);
    fixture.commit(sound()).await;
    assert_eq!(saved(store).await.workers, [worker(1, "w")]);
}

async fn a_commit_that_is_dropped_halfway_is_finished(fixture: &Fixture) {
    let (store, changes) = (&fixture.store, staged(1, ProjectId(1), 1..=1000));
    assert!(store.commit(&changes, &Default::default()).now_or_never().is_none());
    fixture
        .commit(Changes { runs: vec![(RunId(1), RunStatus::default())], ..Changes::default() })
        .await;
    assert_eq!(store.jobs_of(RunId(1)).await.unwrap(), changes.new_jobs);
}

async fn an_infinite_estimate_does_not_spoil_the_next_start(fixture: &Fixture) {
    let mut endless = attempt(1, 1, 1);
    endless.0.context.predicted_secs = f64::INFINITY;
    fixture.commit(Changes { new_attempts: vec![endless], ..Changes::default() }).await;
    assert_eq!(saved(&fixture.store).await.attempts[0].context.predicted_secs, f64::MAX);
}

async fn a_damaged_row_is_named(fixture: &Fixture) {
    fixture.add_run(1, "p", 7..=7).await;
    testing::execute(&fixture.database, "UPDATE jobs SET needs = '[1,'").await;
    let error = fixture.store.jobs_of(RunId(1)).await.unwrap_err().to_string();
    assert!(error.contains("a job of run 1: "), "{error}");
    testing::execute(&fixture.database, "UPDATE runs SET counts = '[1,'").await;
    let error = fixture.store.run_record(RunId(1)).await.unwrap_err().to_string();
    assert!(error.contains("the column `counts` of the row with id 1"), "{error}");
}
