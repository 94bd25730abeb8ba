//! Deleting runs and decisions.

use tally_model::record::{Changes, RunStatus};
use tally_model::{AttemptId, JobId, RunId, RunState};
use tally_store::{Scope, testing};

use crate::fixture::{Fixture, attempt, failure, saved, time, worker};

on_both_databases!(
    a_large_run_goes_whole_and_its_ids_are_not_reused,
    a_shared_job_passes_to_the_run_that_shares_it,
    the_decision_of_a_running_attempt_stays,
);

async fn end(fixture: &Fixture, run: i64) {
    let status =
        RunStatus { state: RunState::Failed, ended_at: Some(time(run)), ..RunStatus::default() };
    fixture.commit(Changes { runs: vec![(RunId(run), status)], ..Changes::default() }).await;
}

/// One commit, and so one pack, for each job. Attempts have the ids of their jobs.
async fn start(fixture: &Fixture, jobs: &[i64]) {
    for job in jobs {
        let (workers, new_attempts) = (vec![worker(1, "w")], vec![attempt(*job, *job, 1)]);
        fixture.commit(Changes { workers, new_attempts, ..Changes::default() }).await;
    }
}

async fn rows(fixture: &Fixture, table: &str) -> usize {
    testing::execute(&fixture.database, &format!("SELECT 1 FROM {table}")).await
}

async fn a_large_run_goes_whole_and_its_ids_are_not_reused(fixture: &Fixture) {
    let store = &fixture.store;
    fixture.add_run(1, "p", 1..=1).await;
    fixture.add_run(2, "p", 2..=1200).await;
    start(fixture, &[1, 2, 1200]).await;
    end(fixture, 2).await;
    store.hide_runs(&[RunId(2)]).await.unwrap();
    assert!(store.purge_slice().await.unwrap());
    assert_eq!(store.job(&Scope::All, JobId(1200)).await.unwrap(), None);
    // A restart in between changes nothing.
    saved(store).await;
    while store.purge_slice().await.unwrap() {}
    for table in ["runs", "jobs", "attempts", "decisions"] {
        assert_eq!(rows(fixture, table).await, 1, "{table}");
    }
    let last = saved(store).await.last_ids;
    assert_eq!((last.run, last.job, last.attempt), (2, 1200, 1200));
}

async fn a_shared_job_passes_to_the_run_that_shares_it(fixture: &Fixture) {
    let store = &fixture.store;
    for (run, project) in (1..).zip(["a", "b", "c"]) {
        fixture.add_run(run, project, 2 * run - 1..=2 * run).await;
    }
    let shared_jobs = vec![(RunId(2), JobId(2)), (RunId(3), JobId(2)), (RunId(1), JobId(3))];
    fixture.commit(Changes { shared_jobs, ..Changes::default() }).await;
    end(fixture, 1).await;
    let is_needed = async || {
        let mut needed = Vec::new();
        store.ended_runs(|run| needed.push(run.is_needed)).await.unwrap();
        needed.pop().unwrap()
    };
    assert!(is_needed().await);
    end(fixture, 2).await;
    end(fixture, 3).await;
    assert!(!is_needed().await);

    let jobs_of = async |run| {
        Vec::from_iter(store.jobs_of(RunId(run)).await.unwrap().iter().map(|job| job.id.0))
    };
    for (expired, left, jobs) in [(1, 3, vec![2, 5, 6]), (3, 2, vec![2, 3, 4])] {
        store.hide_runs(&[RunId(expired)]).await.unwrap();
        while store.purge_slice().await.unwrap() {}
        assert_eq!(jobs_of(left).await, jobs);
    }
    assert_eq!(store.job(&Scope::All, JobId(2)).await.unwrap().unwrap().project, "b");
    assert_eq!((rows(fixture, "jobs").await, rows(fixture, "shared_jobs").await), (3, 0));
}

async fn the_decision_of_a_running_attempt_stays(fixture: &Fixture) {
    fixture.add_run(1, "p", 1..=3).await;
    start(fixture, &[1, 2, 3]).await;
    let ended_attempts = vec![(AttemptId(2), failure()), (AttemptId(3), failure())];
    fixture.commit(Changes { ended_attempts, ..Changes::default() }).await;
    while fixture.store.expire_decisions(time(3)).await.unwrap() {}
    for (job, stays) in [(1, true), (2, false), (3, true)] {
        assert_eq!(fixture.store.decision(JobId(job), 1).await.unwrap().is_some(), stays, "{job}");
    }
}
