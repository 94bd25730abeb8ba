//! Waiting for, explaining, cancelling, prioritizing and retrying.

use tally_model::{JobId, JobState, RunState};
use tally_protocol::api::{ErrorCode, JobFilter, Paging, RunWait};
use tally_service::{Error, Target};

use crate::farm::{Farm, chain, soon, waiting};
use crate::worker::Worker;

#[tokio::test]
async fn a_wait_ends_with_the_run_or_if_asked_with_its_next_job() {
    let farm = Farm::on_sqlite().await;
    let run = farm.submit(chain(2)).await;
    let wait = |secs, finished| {
        farm.service.run(
            &farm.admin,
            run,
            RunWait { wait_secs: Some(secs), finished, attend: false },
        )
    };
    assert_eq!(soon(wait(0.01, None)).await.unwrap().state, RunState::Running);
    let (for_the_end, for_a_job) =
        (waiting(wait(60.0, None)).await, waiting(wait(60.0, Some(0))).await);

    let mut worker = Worker::new(&farm, "w");
    worker.take().await;
    let for_a_job = waiting(for_a_job).await;
    worker.succeed().await;
    assert_eq!(soon(for_a_job).await.unwrap().counts.succeeded, 1);
    let for_the_end = waiting(for_the_end).await;
    worker.take().await;
    worker.succeed().await;
    assert_eq!(soon(for_the_end).await.unwrap().state, RunState::Succeeded);
}

#[tokio::test]
async fn a_job_is_explained_in_every_state() {
    let farm = Farm::on_sqlite().await;
    let explain = async |id| farm.service.explanation(&farm.admin, JobId(id)).await.unwrap();
    let expect = async |id, start: &str, end: &str, worker: Option<&str>| {
        let explained = explain(id).await;
        let summary = explained.summary;
        assert!(summary.starts_with(start) && summary.ends_with(end), "{summary}");
        assert_eq!(explained.decision.map(|decision| decision.worker).as_deref(), worker);
    };
    farm.submit(chain(3)).await;
    assert_eq!(explain(1).await.root.unwrap().job, JobId(3));

    let mut worker = Worker::new(&farm, "w");
    worker.take().await;
    expect(3, "Running on w for ", ".", Some("w")).await;
    worker.succeed().await;
    expect(3, "Succeeded on w in ", ".", Some("w")).await;
    worker.take().await;
    worker.fail().await;
    expect(2, "Failed on w after ", ": exited with status 2.", Some("w")).await;
    expect(1, "Skipped: ", ".", None).await;

    let run = farm.submit(chain(2)).await;
    farm.service.cancel(&farm.admin, Target::Job(JobId(4))).await.unwrap();
    expect(4, "Cancelled before it started.", "", None).await;
    farm.service.cancel(&farm.admin, Target::Run(run)).await.unwrap();
    expect(5, "Cancelled; it last ran on w.", "", Some("w")).await;
}

#[tokio::test]
async fn what_has_finished_cannot_be_cancelled_or_prioritized() {
    let farm = Farm::on_sqlite().await;
    let (service, admin) = (&farm.service, &farm.admin);
    let run = Target::Run(farm.submit(chain(2)).await);
    assert_eq!(service.cancel(admin, run).await.unwrap().jobs, 2);
    let conflict = |message| Err(Error::new(ErrorCode::Conflict, message));
    assert_eq!(
        service.cancel(admin, run).await,
        conflict("run 1 has already finished (cancelled), so there is nothing to cancel")
    );
    assert_eq!(
        service.prioritize(admin, Target::Job(JobId(2)), true).await,
        conflict("job 2 has already finished (cancelled), so there is nothing to prioritize")
    );
}

#[tokio::test]
async fn a_job_shows_as_prioritized_while_a_prioritized_one_needs_it() {
    let farm = Farm::on_sqlite().await;
    farm.submit(chain(3)).await;
    for on in [true, false] {
        farm.service.prioritize(&farm.admin, Target::Job(JobId(2)), on).await.unwrap();
        let jobs = farm.service.jobs(&farm.admin, &JobFilter::default(), Paging::default()).await;
        let marks: Vec<_> = jobs.unwrap().items.iter().map(|job| job.prioritized).collect();
        assert_eq!((marks, farm.job(3).await.prioritized), (vec![false, on, on], on));
    }
}

#[tokio::test]
async fn of_two_retries_at_once_one_revives_an_ended_run() {
    for farm in Farm::on_each_database().await {
        let run = farm.submit(chain(2)).await;
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        worker.fail().await;
        assert_eq!(farm.run(run).await.state, RunState::Failed);

        let retry = async || match farm.service.retry(&farm.admin, Target::Run(run)).await {
            Ok(affected) => affected.jobs,
            Err(error) => {
                assert_eq!(error.code, ErrorCode::Conflict);
                0
            }
        };
        let (one, other) = tokio::join!(retry(), retry());
        assert_eq!(one + other, 2);
        assert_eq!(farm.job(1).await.state, JobState::Blocked);
        for _ in 0..2 {
            worker.take().await;
            worker.succeed().await;
        }
        assert_eq!(
            (farm.run(run).await.state, farm.job(2).await.attempts),
            (RunState::Succeeded, 2)
        );
    }
}
