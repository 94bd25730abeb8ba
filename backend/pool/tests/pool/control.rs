//! Cancelling, prioritizing and retrying.

use tally_model::JobState::{Blocked, Cancelled, Failed, Queued, Skipped, Succeeded};
use tally_model::explain::Hold;
use tally_model::{JobId, Outcome, RunState};
use tally_pool::{Refusal, Target};

use crate::farm::{Farm, GIB, job, under_every_policy, worker};

fn prioritized<const N: usize>(farm: &Farm, names: [&str; N]) -> [bool; N] {
    names.map(|name| farm.pool.is_prioritized(farm.id(name)))
}

#[test]
fn a_prioritized_job_s_dependency_runs_next_and_drops_back_if_that_is_cancelled() {
    for cancelled in [false, true] {
        under_every_policy(|farm| {
            farm.add(worker("w", 1));
            farm.submit(
                (0..100)
                    .map(job)
                    .chain([job("dependency")])
                    .chain([job("urgent").needs("dependency"), job("last").needs(0)]),
            );
            assert_eq!(farm.prioritize(farm.target("urgent"), true), Ok(2));
            if cancelled {
                farm.cancel(farm.target("urgent")).unwrap();
            }
            farm.advance(11.0);
            assert_eq!(farm.running(), [if cancelled { "1" } else { "dependency" }]);
        });
    }
}

#[test]
fn a_dependency_keeps_its_priority_while_another_prioritized_job_needs_it() {
    let mut farm = Farm::new();
    farm.submit([
        job("base"),
        job("lib").needs("base"),
        job("a").needs("lib"),
        job("b").needs("lib"),
    ]);
    farm.prioritize(farm.target("a"), true).unwrap();
    farm.prioritize(farm.target("b"), true).unwrap();
    farm.cancel(farm.target("a")).unwrap();
    assert_eq!(prioritized(&farm, ["base", "lib", "a", "b"]), [true, true, false, true]);
    assert!(matches!(farm.prioritize(farm.target("lib"), false), Err(Refusal::Conflict(_))));
    assert_eq!(farm.prioritize(farm.target("b"), false), Ok(3));
}

#[test]
fn a_failure_clears_the_priority_of_what_was_wanted_only_for_its_dependents() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([
        job("broken").fails(1),
        job("busy"),
        job("other").needs("busy"),
        job("top").needs("broken").needs("other"),
    ]);
    farm.prioritize(farm.target("top"), true).unwrap();
    farm.advance(11.0);
    assert_eq!(prioritized(&farm, ["busy", "other", "top"]), [false; 3]);
}

#[test]
fn a_run_s_priority_survives_a_restart_and_ends_with_its_failure() {
    let mut farm = Farm::new();
    let run = farm.submit([job("a").fails(1), job("b").needs("a")]);
    assert_eq!(farm.prioritize(Target::Run(run), true), Ok(2));
    farm.restart_service();
    assert_eq!(prioritized(&farm, ["a", "b"]), [true, true]);
    farm.add(worker("w", 1));
    assert_eq!(farm.finish(run), RunState::Failed);
    farm.retry(Target::Run(run)).unwrap();
    assert_eq!(prioritized(&farm, ["a", "b"]), [false, false]);
}

#[test]
fn a_cancelled_job_s_memory_stays_reserved_until_the_worker_confirms() {
    let mut farm = Farm::new();
    farm.add(worker("w", 4).memory(64 * GIB).that(|worker| {
        worker.looks_idle = true;
        worker.ignores_cancellations = true;
    }));
    let run = farm.submit([job("first").memory(40 * GIB).secs(1000.0)]);
    farm.submit([job("second").memory(40 * GIB)]);
    farm.cancel(Target::Run(run)).unwrap();
    farm.restart_service();
    farm.advance(30.0);
    assert_eq!((farm.state("first"), farm.finish(run)), (Cancelled, RunState::Cancelled));
    assert!(matches!(farm.hold("second"), Hold::ShortOfMemory { .. }));

    farm.change("w", |worker| worker.ignores_cancellations = false);
    assert_eq!(farm.outcomes("first"), [Outcome::Cancelled]);
    assert_eq!(farm.running(), ["second"]);
}

#[test]
fn a_cancellation_is_not_remembered_as_a_failure_or_a_time() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([job("a").secs(100.0)]);
    farm.advance(5.0);
    farm.cancel(farm.target("a")).unwrap();
    farm.teach(job("a").secs(100.0));
    assert!(farm.decision("a").estimate.fallbacks.contains(&"build_secs".into()));
}

#[test]
fn a_failure_skips_only_its_dependents() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    let run =
        farm.submit([job("a").fails(1), job("b").needs("a"), job("c").needs("b"), job("apart")]);
    assert_eq!(farm.finish(run), RunState::Failed);
    assert_eq!(
        ["a", "b", "c", "apart"].map(|job| farm.state(job)),
        [Failed, Skipped, Skipped, Succeeded]
    );
    assert_eq!(
        farm.status("c").progress.message.as_deref(),
        Some("it depends on a (job 1), which failed")
    );
}

#[test]
fn a_job_is_run_again_as_often_as_it_asks() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2));
    let run = farm.submit([job("flaky").fails(2).retries(2), job("broken").fails(9).retries(2)]);
    farm.finish(run);
    assert_eq!(farm.outcomes("flaky"), [Outcome::Failed, Outcome::Failed, Outcome::Succeeded]);
    assert_eq!(farm.outcomes("broken"), [Outcome::Failed; 3]);
}

#[test]
fn a_retry_brings_back_what_was_skipped_only_for_that_job() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2));
    let run = farm.submit([
        job("ok"),
        job("a").fails(1),
        job("b").fails(1),
        job("after a").needs("a").needs("ok"),
        job("after both").needs("a").needs("b"),
    ]);
    farm.finish(run);
    assert!(matches!(farm.retry(farm.target("ok")), Err(Refusal::Conflict(_))));
    assert_eq!(farm.retry(farm.target("a")), Ok(2));
    assert_eq!(["after a", "after both"].map(|job| farm.state(job)), [Blocked, Skipped]);
    assert_eq!(farm.finish(run), RunState::Failed);

    assert_eq!(farm.retry(farm.target("after both")), Ok(2), "it takes b along");
    assert_eq!(farm.finish(run), RunState::Succeeded);
    assert_eq!(farm.attempts("ok").len(), 1);
}

#[test]
fn commands_about_what_is_gone_or_finished_are_refused() {
    let mut farm = Farm::new();
    farm.submit([job("a"), job("b")]);
    assert_eq!(farm.cancel(Target::Job(JobId(99))), Err(Refusal::NotLive));
    farm.cancel(farm.target("a")).unwrap();
    assert!(matches!(farm.cancel(farm.target("a")), Err(Refusal::Conflict(_))));
    assert!(matches!(farm.prioritize(farm.target("a"), true), Err(Refusal::Conflict(_))));
    assert_eq!(farm.state("b"), Queued);
}

#[test]
fn a_very_deep_graph_overflows_no_stack() {
    let mut farm = Farm::new();
    let run = farm
        .submit([job(0)].into_iter().chain((1..30_000).map(|index| job(index).needs(index - 1))));
    assert_eq!(farm.prioritize(farm.target("29999"), true), Ok(30_000));
    assert_eq!(farm.explain("29999").state, Blocked);
    assert_eq!(farm.cancel(farm.target("0")), Ok(30_000));
    assert_eq!(farm.retry(Target::Run(run)), Ok(30_000));
}
