//! Memory and load, under the policy that scores them.

use tally_model::explain::Hold;
use tally_model::{JobState, Outcome, RunState};

use crate::farm::{Farm, GIB, job, under_every_policy, worker};

#[test]
fn two_large_jobs_never_overlap_even_while_metrics_show_the_worker_idle() {
    let mut farm = Farm::new();
    let large = ["a", "b"].map(|name| job(name).memory(40 * GIB).secs(25.0));
    let run = farm.submit(large.into_iter().chain((0..20).map(|index| job(index).memory(GIB))));
    farm.add(worker("w", 8).memory(64 * GIB).that(|worker| worker.looks_idle = true));
    assert_eq!(farm.running(), ["a", "0", "1", "2", "3", "4", "5", "6"]);
    assert_eq!(farm.finish(run), RunState::Succeeded);
    assert!(farm.started_secs("b") >= 25.0);
    assert_eq!(farm.store.attempts.len(), 22, "nothing was killed");
}

/// Submits a job of 8 GiB and 20 s every 2 s, which is more than 8 slots get through.
fn stream(farm: &mut Farm, secs: u32) {
    for _ in 0..secs / 2 {
        farm.submit([job("small").memory(8 * GIB).secs(20.0)]);
        farm.advance(2.0);
    }
}

#[test]
fn memory_is_kept_for_a_large_job_in_an_endless_stream_of_small_ones() {
    let mut farm = Farm::new();
    farm.add(worker("w", 8).memory(64 * GIB));
    stream(&mut farm, 20);
    farm.submit([job("large").memory(56 * GIB)]);
    stream(&mut farm, 58);
    assert!(!farm.explain("large").summary.contains("kept"));
    stream(&mut farm, 6);
    assert!(farm.explain("large").summary.ends_with("; 56 GiB is being kept for it on w."));
    stream(&mut farm, 22);
    assert!(farm.decision("large").kept);
}

#[test]
fn memory_is_kept_at_once_for_a_prioritized_job_and_freed_if_that_is_cancelled() {
    let mut farm = Farm::new();
    farm.add(worker("w", 8).memory(64 * GIB));
    farm.submit([job("busy").memory(20 * GIB).secs(1000.0), job("large").memory(56 * GIB)]);
    farm.prioritize(farm.target("large"), true).unwrap();
    farm.submit([job("small").memory(8 * GIB)]);
    let kept_for = Some(farm.id("large"));
    assert_eq!(
        farm.hold("small"),
        Hold::ShortOfMemory { need_bytes: 8 * GIB, free_bytes: 0, kept_bytes: 56 * GIB, kept_for }
    );
    farm.cancel(farm.target("large")).unwrap();
    assert_eq!(farm.running(), ["busy", "small"]);
}

#[test]
fn undoing_a_priority_frees_the_room_that_was_kept_for_it() {
    let mut farm = Farm::new();
    farm.add(worker("w", 8).memory(64 * GIB));
    farm.submit([job("busy").memory(20 * GIB).secs(1000.0), job("large").memory(56 * GIB)]);
    farm.prioritize(farm.target("large"), true).unwrap();
    farm.submit([job("small").memory(8 * GIB)]);
    assert_eq!(farm.running(), ["busy"]);
    farm.prioritize(farm.target("large"), false).unwrap();
    assert_eq!(farm.running(), ["busy", "small"]);
}

#[test]
fn only_one_worker_keeps_room_and_it_stops_when_the_job_starts_elsewhere() {
    let mut farm = Farm::new();
    farm.add(worker("a", 4).memory(64 * GIB));
    farm.add(worker("b", 4).memory(64 * GIB));
    let busy = |name| job(name).memory(33 * GIB).secs(1000.0);
    farm.submit([busy("on a"), busy("on b"), job("large").memory(56 * GIB)]);
    let keepers = |farm: &Farm| {
        farm.pool.workers(|_| true).iter().filter(|worker| worker.kept.is_some()).count()
    };
    farm.advance(61.0);
    assert_eq!(keepers(&farm), 1);
    farm.add(worker("c", 1).memory(64 * GIB));
    assert_eq!((keepers(&farm), farm.state("large")), (0, JobState::Running));
}

#[test]
fn keeping_ends_when_the_worker_has_emptied_and_still_cannot_take_the_job() {
    let mut farm = Farm::new();
    farm.add(worker("w", 4).memory(64 * GIB));
    farm.submit([job("busy").memory(20 * GIB).secs(100.0), job("large").memory(56 * GIB)]);
    farm.advance(70.0);
    farm.change("w", |worker| worker.outside_bytes = 16 * GIB);
    farm.submit([job("small").memory(8 * GIB)]);
    farm.advance(31.0);
    assert_eq!(farm.running(), ["small"]);
}

#[test]
fn a_job_that_could_never_fit_says_so_and_holds_nothing_up() {
    let mut farm = Farm::new();
    farm.add(worker("w", 8).memory(64 * GIB).outside_load(4 * GIB));
    farm.submit([job("large").memory(62 * GIB)]);
    let run = farm.submit((0..60).map(|index| job(index).memory(GIB).secs(30.0)));
    farm.advance(100.0);
    assert_eq!(farm.running().len(), 8);
    let why = "Waiting: w has only 60 GiB of memory free even when idle, and the job needs 62 GiB.";
    assert_eq!(farm.explain("large").summary, why);
    assert_eq!(farm.finish(run), RunState::Succeeded);
    assert_eq!(farm.explain("large").summary, why);
}

#[test]
fn a_job_killed_for_memory_is_retried_with_more_and_elsewhere() {
    let mut farm = Farm::new();
    farm.add(worker("loaded", 1).speed(2.0).memory(32 * GIB).outside_load(24 * GIB));
    farm.add(worker("roomy", 1).memory(32 * GIB));
    farm.teach(job("a").peak(10 * GIB));
    assert_eq!(farm.outcomes("a"), [Outcome::OutOfMemory, Outcome::Succeeded]);
    assert_eq!(farm.decision("a").worker, "roomy");
    assert!(farm.decision("a").reserved_bytes >= 12 * GIB);
}

#[test]
fn a_job_that_fits_nowhere_is_tried_a_bounded_number_of_times() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).memory(10 * GIB));
    let run = farm.submit([job("a").peak(20 * GIB)]);
    assert_eq!(farm.finish(run), RunState::Failed);
    assert_eq!(farm.outcomes("a"), [Outcome::OutOfMemory; 5]);
    assert_eq!(farm.decision("a").reserved_bytes, 9 * GIB, "a guess alone never parks a job");
}

#[test]
fn the_mean_peak_alone_never_parks_a_job() {
    let mut farm = Farm::new();
    farm.add(worker("large", 1).memory(64 * GIB));
    farm.add(worker("small", 1).memory(10 * GIB).feature("kvm"));
    farm.teach(job("hungry").memory(50 * GIB));
    farm.teach(job("new").feature("kvm"));
    assert_eq!(farm.decision("new").reserved_bytes, 9 * GIB);
}

#[test]
fn an_attempt_lost_with_its_worker_still_teaches_its_peak() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).memory(64 * GIB));
    farm.submit([job("a").peak(30 * GIB).secs(100.0)]);
    farm.change("w", |worker| worker.connected = false);
    farm.restart_service();
    farm.add(worker("other", 1).memory(64 * GIB));
    farm.advance(61.0);
    assert!(farm.decision("a").reserved_bytes >= 30 * GIB);
}

#[test]
fn cpu_bound_jobs_keep_both_slots_busy() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2).memory(8 * GIB));
    let run = farm.submit(
        [job("first").secs(15.0), job("last").secs(5.0)].into_iter().chain((0..20).map(job)),
    );
    farm.finish(run);
    assert_eq!(farm.secs(), 115.0);
}

#[test]
fn a_worker_under_outside_load_gets_nothing_until_that_ends() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2).that(|worker| worker.outside_cpu_percent = 95.0));
    farm.submit([job("a")]);
    let reason = farm.explain("a").holds.remove(0).reason;
    assert_eq!(reason, "has its CPU saturated (ResourceSaturationRule takes the total to -5000)");
    farm.change("w", |worker| worker.outside_cpu_percent = 10.0);
    assert_eq!(farm.running(), ["a"]);
}

#[test]
fn declared_memory_is_given_out_once_under_every_policy_even_after_a_restart() {
    under_every_policy(|farm| {
        farm.add(worker("w", 4).memory(4 * GIB));
        let run = farm.submit((0..4).map(|index| job(index).memory(3 * GIB)));
        farm.restart_service();
        assert_eq!(farm.running(), ["0"]);
        assert!(matches!(farm.hold("1"), Hold::ShortOfMemory { free_bytes: GIB, .. }));
        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert_eq!((farm.secs(), farm.store.attempts.len()), (40.0, 4));
    });
}

#[test]
fn room_is_kept_for_declared_memory_under_a_policy_that_ignores_memory() {
    let mut farm = Farm::under("simple");
    farm.add(worker("w", 16).memory(64 * GIB));
    stream(&mut farm, 20);
    farm.submit([job("large").memory(60 * GIB)]);
    stream(&mut farm, 86);
    assert!(farm.decision("large").kept);
}

#[test]
fn a_job_that_is_vetoed_for_memory_is_a_runner_up() {
    let mut farm = Farm::new();
    farm.add(worker("w", 4).memory(4 * GIB));
    farm.submit([job("busy").memory(2 * GIB), job("large").memory(3 * GIB), job("small")]);
    assert_eq!(farm.decision("small").runners_up[0].vetoes, ["ResourceSaturationRule"]);
}
