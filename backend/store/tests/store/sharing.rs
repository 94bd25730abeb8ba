//! Jobs that several runs have, and jobs that get another plan.

use std::sync::Arc;

use tally_model::record::{AttemptContext, Changes, JobDefinition, JobStatus, Work};
use tally_model::{JobId, JobKind, JobState, ProjectId, RunId};
use tally_store::{Cursor, Scope};

use crate::fixture::{Fixture, attempt, saved, worker};

on_both_databases!(
    a_run_is_loaded_with_its_shared_jobs_once_each,
    a_run_is_listed_with_its_shared_jobs,
    a_shared_job_is_seen_as_part_of_a_run_in_scope,
    a_replanned_job_has_its_new_definition_and_needs,
    a_job_that_is_handed_over_stays_in_both_runs,
    an_adopted_attempt_is_kept_with_the_project_that_it_has_passed_to,
);

fn only(project: i64) -> Scope {
    Scope::Only([ProjectId(project)].into())
}

/// Runs 1 to 3, of three jobs each, in a project each. Run 2 shares the jobs 1, 3 and 8. Job 3 failed.
async fn fill(fixture: &Fixture) {
    for (run, project) in (1..).zip(["a", "b", "c"]) {
        fixture.add_run(run, project, 3 * run - 2..=3 * run).await;
    }
    for jobs in [[8, 1, 1, 4], [3, 1, 5, 8]] {
        let changes = Changes {
            shared_jobs: jobs.map(|job| (RunId(2), JobId(job))).into(),
            jobs: vec![(JobId(3), JobStatus { state: JobState::Failed, ..JobStatus::default() })],
            ..Changes::default()
        };
        fixture.commit(changes).await;
    }
}

async fn a_run_is_loaded_with_its_shared_jobs_once_each(fixture: &Fixture) {
    fill(fixture).await;
    let jobs = fixture.store.jobs_of(saved(&fixture.store).await.runs[1].id).await.unwrap();
    let jobs: Vec<_> = jobs.iter().map(|job| (job.id.0, job.run.0, job.project.0)).collect();
    assert_eq!(jobs, [(1, 1, 1), (3, 1, 1), (4, 2, 2), (5, 2, 2), (6, 2, 2), (8, 3, 3)]);
}

async fn a_run_is_listed_with_its_shared_jobs(fixture: &Fixture) {
    fill(fixture).await;
    let both = Scope::Only([ProjectId(1), ProjectId(2)].into());
    for (scope, run, state, after, ids, next) in [
        (Scope::All, Some(2), None, None, vec![1, 3, 4, 5], Some(5)),
        (Scope::All, Some(2), None, Some(5), vec![6, 8], None),
        (Scope::All, Some(2), Some(JobState::Failed), None, vec![3], None),
        (only(2), None, None, Some(1), vec![3, 4, 5, 6], Some(6)),
        (only(1), Some(2), None, None, vec![], None),
        (both, None, None, None, vec![1, 2, 3, 4], Some(4)),
    ] {
        let cursor = Cursor { after, limit: 4 };
        let page = fixture.store.jobs(&scope, run.map(RunId), state, cursor).await.unwrap();
        let found: Vec<_> = page.items.iter().map(|job| job.id.0).collect();
        assert_eq!((found, page.next), (ids, next), "{scope:?} {run:?} {state:?} {after:?}");
    }
}

async fn a_shared_job_is_seen_as_part_of_a_run_in_scope(fixture: &Fixture) {
    fill(fixture).await;
    for (scope, seen) in [
        (Scope::All, Some((1, "a", vec![1, 2]))),
        (only(2), Some((2, "b", vec![2]))),
        (only(3), None),
    ] {
        let detail = fixture.store.job_detail(&scope, JobId(1)).await.unwrap();
        let found = detail.as_ref().map(|detail| {
            let runs = detail.runs.iter().map(|run| run.0).collect();
            (detail.job.run.0, detail.job.project.as_str(), runs)
        });
        assert_eq!(found, seen, "{scope:?}");
        let job = fixture.store.job(&scope, JobId(1)).await.unwrap();
        assert_eq!(job, detail.map(|detail| detail.job));
    }
}

async fn a_replanned_job_has_its_new_definition_and_needs(fixture: &Fixture) {
    fill(fixture).await;
    let detail = async || fixture.store.job_detail(&Scope::All, JobId(2)).await.unwrap().unwrap();
    let work = Work::Invalid { error: "no".into() };
    let definition = JobDefinition { work, ..detail().await.definition };
    let replanned_jobs = vec![(JobId(2), Arc::new(definition.clone()), vec![JobId(7)])];
    fixture.commit(Changes { replanned_jobs, ..Changes::default() }).await;
    let after = detail().await;
    assert_eq!(after.job.kind, JobKind::Evaluation);
    assert_eq!((after.definition, after.needs), (definition, vec![JobId(7)]));
}

async fn a_job_that_is_handed_over_stays_in_both_runs(fixture: &Fixture) {
    fill(fixture).await;
    for (run, project) in [(2, "b"), (2, "b"), (1, "a")] {
        let handed_over = vec![(JobId(1), RunId(run))];
        fixture.commit(Changes { handed_over, ..Changes::default() }).await;
        let job = fixture.store.job_detail(&Scope::All, JobId(1)).await.unwrap().unwrap();
        assert_eq!((job.job.run.0, &*job.job.project), (run, project));
        assert_eq!(job.runs, [RunId(1), RunId(2)]);
        for (run, jobs) in [(1, 3), (2, 6)] {
            assert_eq!(fixture.store.jobs_of(RunId(run)).await.unwrap().len(), jobs);
        }
    }
}

async fn an_adopted_attempt_is_kept_with_the_project_that_it_has_passed_to(fixture: &Fixture) {
    fill(fixture).await;
    let (mut record, _) = attempt(7, 1, 1);
    let context = AttemptContext { project: ProjectId(2), ..record.context.clone() };
    let changes = Changes {
        workers: vec![worker(record.worker.0, "w")],
        adopted_attempts: vec![record.clone()],
        rebilled_attempts: vec![(record.id, context.clone())],
        ..Changes::default()
    };
    fixture.commit(changes).await;
    record.context = context;
    assert_eq!(saved(&fixture.store).await.attempts, [record]);
}
