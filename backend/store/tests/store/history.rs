//! Rollups, searches and timelines.

use std::ops::RangeInclusive;
use std::time::Duration;

use tally_model::record::{
    AttemptEnd, Changes, Charge, JobCounts, JobProgress, JobStatus, RunStatus,
};
use tally_model::{AttemptId, JobId, JobState, Outcome, ProjectId, RunId, WorkerId};
use tally_store::{ACTIVITY_STEPS, Cursor, Grouping, JobQuery, Scope, testing};

use crate::fixture::{Fixture, attempt, failure, time, worker};

on_both_databases!(
    usage_adds_up_over_any_range_and_outlives_attempts,
    activity_has_every_step,
    a_search_goes_on_where_it_stopped,
    lists_merge_hundreds_of_projects,
    a_workers_history_counts_what_is_out_of_scope,
    a_timeline_is_whole_until_the_run_is_too_large,
);

const MINUTE: i64 = 60_000_000;

fn only(project: i64) -> Scope {
    Scope::Only([ProjectId(project)].into())
}

/// Has these jobs succeed on worker 1, each made ready by the one before.
async fn succeed(fixture: &Fixture, ids: RangeInclusive<i64>) {
    let status = |id| JobStatus {
        state: JobState::Succeeded,
        attempts: 1,
        progress: JobProgress { released_by: Some(JobId(id - 1)), ..JobProgress::default() }.into(),
        ..JobStatus::default()
    };
    let end = |id| AttemptEnd { at: time(id + 1), outcome: Outcome::Succeeded, ..failure() };
    let changes = Changes {
        workers: vec![worker(1, "w")],
        jobs: ids.clone().map(|id| (JobId(id), status(id))).collect(),
        new_attempts: ids.clone().map(|id| attempt(id, id, 1)).collect(),
        ended_attempts: ids.map(|id| (AttemptId(id), end(id))).collect(),
        ..Changes::default()
    };
    fixture.commit(changes).await;
}

async fn usage_adds_up_over_any_range_and_outlives_attempts(fixture: &Fixture) {
    fixture.add_run(1, "p", 1..=1).await;
    succeed(fixture, 1..=1).await;
    let charge = |index: i64| Charge {
        at: time(index * 7 * MINUTE),
        outcome: Outcome::ALL[index as usize % Outcome::ALL.len()],
        slot_secs: index as f64,
        ..Charge::new(&attempt(1, 1, 1).0, &failure())
    };
    let charges: Vec<_> = (0..800).map(charge).collect();
    for half in [0, 1] {
        let charges = charges.iter().skip(half).step_by(2).cloned().collect();
        fixture.commit(Changes { charges, ..Changes::default() }).await;
    }
    testing::execute(&fixture.database, "DELETE FROM attempts").await;
    for (from, to) in [(0, 5600), (7, 8), (3, 200), (61, 4321), (959, 2401), (960, 2400)] {
        let range = time(from * MINUTE)..time(to * MINUTE);
        let inside: Vec<_> = charges.iter().filter(|it| range.contains(&it.at)).collect();
        let report =
            fixture.store.usage(&Scope::All, range, Grouping::Project, None).await.unwrap();
        let usage = &report.rows[0];
        assert_eq!(usage.slot_secs, inside.iter().map(|it| it.slot_secs).sum::<f64>());
        for outcome in Outcome::ALL {
            let count = inside.iter().filter(|it| it.outcome == *outcome).count();
            assert_eq!(
                usage.outcomes.get(outcome).map_or(0, |it| *it),
                count as u64,
                "{outcome} from {from} to {to}"
            );
        }
    }
    let all = time(0)..time(5600 * MINUTE);
    let report = fixture.store.usage(&only(2), all, Grouping::Worker, Some("w")).await.unwrap();
    assert_eq!((report.rows.len(), report.other_attempts), (0, 800));
    assert_eq!(report.to.since(report.from), Duration::from_hours(5 * 24));
}

async fn activity_has_every_step(fixture: &Fixture) {
    fixture.add_run(1, "p", 1..=2).await;
    for (id, wait_secs) in [(1, 9.0), (2, 1.0)] {
        let mut new = attempt(id, id, 1);
        new.0.context.waited_secs = wait_secs;
        fixture.commit(Changes { new_attempts: vec![new], ..Changes::default() }).await;
    }
    for (step, count) in ACTIVITY_STEPS.into_iter().zip([84, 96, 60]) {
        let points = fixture.store.activity(&only(1), step, count, time(5) + step).await.unwrap();
        let [.., busy, idle] = points[..] else { panic!("{points:?}") };
        assert_eq!(points.len(), count as usize);
        assert_eq!((busy.mean_wait_secs, busy.longest_wait_secs), (Some(5.0), Some(9.0)));
        assert_eq!((busy.started, idle.started, idle.mean_wait_secs), (2, 0, None));
    }
}

async fn a_search_goes_on_where_it_stopped(fixture: &Fixture) {
    fixture.add_run(1, "p", 1..=10_100).await;
    testing::execute(&fixture.database, "UPDATE jobs SET state = 'failed' WHERE id < 10050").await;
    let sql = "UPDATE jobs SET name = '50%_Off!', system = 'arm' WHERE id IN (7, 9000, 10099)";
    testing::execute(&fixture.database, sql).await;
    let pages = async |name: Option<&str>, system: Option<&str>| {
        let (name, system) = (name.map(Into::into), system.map(Into::into));
        let search = JobQuery { name, system, ..JobQuery::default() };
        let (mut cursor, mut pages) = (Cursor::first(100), Vec::new());
        while pages.is_empty() || cursor.after.is_some() {
            let page = fixture.store.finished_jobs(&Scope::All, &search, cursor).await.unwrap();
            cursor.after = page.next;
            pages.push(Vec::from_iter(page.items.iter().map(|job| job.id.0)));
        }
        pages
    };
    for name in ["%", "_oFF!"] {
        assert_eq!(pages(Some(name), None).await, [[9000], [7]]);
    }
    assert_eq!(pages(None, Some("arm")).await, [[9000], [7]]);
    assert_eq!(pages(Some("\0"), Some("\0")).await, [[0; 0]; 2]);
}

async fn lists_merge_hundreds_of_projects(fixture: &Fixture) {
    for id in 1..=130 {
        fixture.add_run(id, &format!("p{id}"), id..=id).await;
    }
    testing::execute(&fixture.database, "UPDATE jobs SET state = 'cancelled'").await;
    let (search, cursor) = (JobQuery::default(), Cursor { after: Some(128), limit: 9 });
    let page = fixture.store.finished_jobs(&Scope::All, &search, cursor).await.unwrap();
    assert!(page.items.iter().map(|job| job.id.0).eq((119..128).rev()), "{page:?}");
}

async fn a_workers_history_counts_what_is_out_of_scope(fixture: &Fixture) {
    fixture.add_run(1, "mine", 1..=3).await;
    fixture.add_run(2, "theirs", 4..=600).await;
    succeed(fixture, 1..=600).await;
    let shared_jobs = vec![(RunId(1), JobId(599))];
    fixture.commit(Changes { shared_jobs, ..Changes::default() }).await;
    let mut cursor = Cursor { after: None, limit: 2 };
    for (jobs, others) in [(&[599][..], 499), (&[3, 2], 97), (&[1], 0)] {
        let part = fixture.store.worker_history(&only(1), WorkerId(1), cursor).await.unwrap();
        assert_eq!(Vec::from_iter(part.attempts.iter().map(|(job, ..)| job.0)), jobs);
        assert_eq!(part.other_attempts, others);
        cursor.after = part.next;
    }
    assert_eq!(cursor.after, None);
}

async fn a_timeline_is_whole_until_the_run_is_too_large(fixture: &Fixture) {
    fixture.add_run(1, "other", 1..=2).await;
    fixture.add_run(2, "p", 3..=12_102).await;
    let timeline = async |succeeded| {
        let counts = JobCounts { succeeded, blocked: 12_100 - succeeded, ..JobCounts::default() };
        let runs = vec![(RunId(2), RunStatus { counts, ..RunStatus::default() })];
        fixture.commit(Changes { runs, ..Changes::default() }).await;
        let run = fixture.store.run(&Scope::All, RunId(2)).await.unwrap().unwrap();
        fixture.store.timeline(&run).await.unwrap()
    };
    assert!(timeline(0).await.attempts.is_empty());
    succeed(fixture, 1..=5).await;
    let whole = timeline(3).await;
    assert!(!whole.is_sample && whole.attempts.iter().map(|it| it.job.0).eq(3..=5));
    assert_eq!(whole.attempts[0].end, Some((time(4), Outcome::Succeeded)));
    let path = fixture.store.path_to(RunId(2), JobId(5), 9).await.unwrap();
    let steps = path.iter().map(|step| (step.job, step.attempts[0].started_at));
    assert!(steps.eq(whole.attempts.iter().map(|it| (it.job, it.started_at))), "{path:?}");

    succeed(fixture, 6..=12_102).await;
    let sample = timeline(12_100).await;
    assert!(sample.is_sample && (4000..7000).contains(&sample.attempts.len()));
    assert_eq!(sample.attempts.last().unwrap().job, JobId(12_102));
}
