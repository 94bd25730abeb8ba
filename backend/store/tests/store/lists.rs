//! Filters, scopes and pages.

use tally_model::record::{Changes, JobProgress, JobStatus, RunStatus};
use tally_model::{AttemptId, JobId, JobState, ProjectId, RunId, RunState, WorkerId};
use tally_store::{Cursor, Scope};

use crate::fixture::{AWKWARD, Fixture, attempt, failure, time, worker};

on_both_databases!(
    runs_are_listed_newest_first_by_scope_and_state,
    jobs_are_listed_by_scope_run_and_state,
    nothing_is_found_outside_the_scope,
    a_job_shows_its_latest_attempt_and_all_its_history,
);

fn only(projects: &[i64]) -> Scope {
    Scope::Only(projects.iter().copied().map(ProjectId).collect())
}

fn two_after(after: Option<i64>) -> Cursor {
    Cursor { after, limit: 2 }
}

/// Runs 1 to 4, of three jobs each, in the projects 1, 2, 3 and 1. Run 2 and jobs 2 and 5 failed.
async fn fill(fixture: &Fixture) {
    let project = async |name| fixture.store.add_project(name, None).await.unwrap();
    assert_eq!(
        [project("a").await, project("b").await, project("c").await],
        [1, 2, 3].map(ProjectId)
    );
    for (run, project) in (1..).zip(["a", "b", "c", "a"]) {
        fixture.add_run(run, project, 3 * run - 2..=3 * run).await;
    }
    let failed = JobStatus { state: JobState::Failed, ..JobStatus::default() };
    let changes = Changes {
        runs: vec![(RunId(2), RunStatus { state: RunState::Failed, ..RunStatus::default() })],
        jobs: vec![(JobId(2), failed.clone()), (JobId(5), failed)],
        ..Changes::default()
    };
    fixture.commit(changes).await;
}

async fn runs_are_listed_newest_first_by_scope_and_state(fixture: &Fixture) {
    fill(fixture).await;
    for (scope, state, after, ids, next) in [
        (Scope::All, None, None, vec![4, 3], Some(3)),
        (Scope::All, None, Some(3), vec![2, 1], None),
        (Scope::All, Some(RunState::Failed), None, vec![2], None),
        (only(&[1]), None, None, vec![4, 1], None),
        (only(&[2, 3]), Some(RunState::Running), None, vec![3], None),
        (only(&[]), None, None, vec![], None),
    ] {
        let page = fixture.store.runs(&scope, state, None, two_after(after)).await.unwrap();
        let found: Vec<_> = page.items.iter().map(|run| run.id.0).collect();
        assert_eq!((found, page.next), (ids, next), "{scope:?} {state:?} {after:?}");
    }
}

async fn jobs_are_listed_by_scope_run_and_state(fixture: &Fixture) {
    fill(fixture).await;
    let failed = Some(JobState::Failed);
    for (scope, run, state, after, ids, next) in [
        (Scope::All, None, None, None, vec![1, 2], Some(2)),
        (Scope::All, None, None, Some(10), vec![11, 12], None),
        (Scope::All, None, None, Some(i64::MAX), vec![], None),
        (Scope::All, Some(2), None, Some(i64::MIN), vec![4, 5], Some(5)),
        (Scope::All, Some(2), None, Some(5), vec![6], None),
        (Scope::All, Some(9), None, None, vec![], None),
        (Scope::All, None, failed, None, vec![2, 5], None),
        (Scope::All, Some(2), failed, None, vec![5], None),
        (only(&[1]), None, None, Some(2), vec![3, 10], Some(10)),
        (only(&[1, 3]), None, failed, None, vec![2], None),
        (only(&[1]), Some(2), None, None, vec![], None),
    ] {
        let page = fixture.store.jobs(&scope, run.map(RunId), state, two_after(after));
        let page = page.await.unwrap();
        let found: Vec<_> = page.items.iter().map(|job| job.id.0).collect();
        assert_eq!((found, page.next), (ids, next), "{scope:?} {run:?} {state:?} {after:?}");
    }
}

async fn nothing_is_found_outside_the_scope(fixture: &Fixture) {
    fill(fixture).await;
    let store = &fixture.store;
    for (scope, visible) in [(only(&[2]), true), (only(&[1, 3]), false), (only(&[]), false)] {
        let project = visible.then(|| "b".to_string());
        assert_eq!(store.run(&scope, RunId(2)).await.unwrap().map(|run| run.project), project);
        assert_eq!(store.job(&scope, JobId(4)).await.unwrap().map(|job| job.project), project);
        assert_eq!(store.job_detail(&scope, JobId(4)).await.unwrap().is_some(), visible);
    }
}

async fn a_job_shows_its_latest_attempt_and_all_its_history(fixture: &Fixture) {
    let store = &fixture.store;
    fixture.add_run(1, "a", 1..=2).await;
    let status = JobStatus {
        state: JobState::Running,
        attempts: 2,
        worker: Some(WorkerId(1)),
        progress: JobProgress { message: Some("exited with 2".into()), ..Default::default() }
            .into(),
        ..JobStatus::default()
    };
    let changes = Changes {
        workers: vec![worker(1, "fast")],
        runs: vec![(RunId(1), RunStatus { prioritized: true, ..RunStatus::default() })],
        jobs: vec![(JobId(2), status)],
        new_attempts: vec![attempt(7, 2, 1), attempt(8, 2, 2)],
        ended_attempts: vec![(AttemptId(7), failure())],
        ..Changes::default()
    };
    fixture.commit(changes).await;

    let detail = store.job_detail(&Scope::All, JobId(2)).await.unwrap().unwrap();
    let job = &detail.job;
    assert_eq!(job.name, format!("{AWKWARD} 2"));
    assert_eq!((job.worker.as_deref(), job.started_at), (Some("fast"), Some(time(8))));
    assert_eq!((job.prioritized, job.message.as_deref()), (true, Some("exited with 2")));
    assert_eq!(detail.needs, [JobId(1)]);
    let history: Vec<_> = detail.history.iter().map(|it| (it.id.0, it.end.clone())).collect();
    assert_eq!(history, [(7, Some(failure())), (8, None)]);
    assert_eq!(store.attempt(JobId(2), 1).await.unwrap().as_ref(), detail.history.first());
    assert_eq!(store.decision(JobId(2), 2).await.unwrap().unwrap().total, 8.0);
    assert!(store.decision(JobId(1), 0).await.unwrap().is_none());
}
