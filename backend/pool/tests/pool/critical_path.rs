//! The policy `critical-path`, and the outlook that it ranks by.

use tally_model::explain::Hold;
use tally_model::record::RunOptions;
use tally_model::{JobState, RunState};
use tally_pool::Settings;
use tally_rules::Policy;

use crate::farm::{Farm, GIB, JobBuilder, derivation, job, worker};

fn critical_path() -> Policy {
    Policy::named("critical-path").unwrap()
}

/// A farm that has built each of these alone, on a worker that has since gone.
fn farm_that_knows(jobs: impl IntoIterator<Item = JobBuilder>) -> Farm {
    let mut farm = Farm::with(Settings { policy: critical_path(), ..Settings::default() });
    farm.add(worker("teacher", 1));
    jobs.into_iter().for_each(|job| farm.teach(job));
    farm.change("teacher", |worker| worker.connected = false);
    farm.advance(60.0);
    farm
}

fn lasting(name: impl ToString, secs: u32) -> JobBuilder {
    job(name).package(format!("{secs} s")).secs(secs.into())
}

fn knowing(times: impl IntoIterator<Item = u32>) -> Farm {
    farm_that_knows(times.into_iter().map(|secs| lasting("example", secs)))
}

/// Thirty short jobs, and after them a chain of three long ones.
fn chain_and_crowd() -> impl Iterator<Item = JobBuilder> {
    let chain = [lasting("a", 100), lasting("b", 100).needs("a"), lasting("c", 100).needs("b")];
    (0..30).map(|index| lasting(index, 10)).chain(chain)
}

#[test]
fn the_chain_goes_first_where_shortest_first_leaves_it_for_last() {
    for (policy, secs) in [(critical_path(), 300.0), (Policy::default(), 450.0)] {
        let mut farm = knowing([10, 100]);
        farm.set_policy(policy);
        farm.add(worker("w", 2));
        let (start, run) = (farm.secs(), farm.submit(chain_and_crowd()));
        farm.finish(run);
        assert_eq!(farm.secs() - start, secs);
    }
}

#[test]
fn without_any_history_the_deepest_job_goes_first() {
    let mut farm = knowing([]);
    farm.add(worker("w", 1));
    farm.submit(chain_and_crowd());
    assert_eq!(farm.running(), ["a"]);
}

#[test]
fn a_change_of_policy_reorders_what_is_queued() {
    let mut farm = knowing([10, 100]);
    farm.set_policy(Policy::default());
    farm.add(worker("w", 1));
    farm.submit(chain_and_crowd());
    farm.set_policy(critical_path());
    farm.advance(11.0);
    assert_eq!((farm.running(), farm.decision("a").policy.as_str()), (vec!["a"], "critical-path"));
}

#[test]
fn a_chain_grows_as_derivations_arrive() {
    let mut farm = knowing([]);
    farm.define([derivation("first"), derivation("second"), derivation("top").needs("second")]);
    let run = farm.begin(RunOptions::default());
    farm.extend(run, farm.plan(&["first", "second"]));
    farm.extend(run, farm.plan(&["top"]));
    farm.add(worker("w", 1));
    assert_eq!(farm.running(), ["second"]);
}

#[test]
fn a_chain_follows_what_is_learned_of_a_blocked_job() {
    let mut farm = knowing([10]);
    farm.add(worker("w", 1));
    farm.submit([lasting("example", 1000)]);
    farm.submit([
        lasting("a", 10),
        lasting("after a", 10).needs("a"),
        lasting("b", 10),
        lasting("after b", 1000).needs("b"),
    ]);
    farm.advance(1001.0);
    assert_eq!(farm.running(), ["b"]);
}

#[test]
fn at_most_two_of_the_longest_jobs_overlap_where_memory_allows_no_more() {
    let large = |name| lasting(name, 1000).peak(28 * GIB);
    let mut farm = farm_that_knows([large("example"), lasting("example", 10).peak(GIB / 4)]);
    farm.add(worker("w", 8).memory(64 * GIB).that(|worker| worker.looks_idle = true));
    let run =
        farm.submit(["a", "b", "c", "d"].map(large).into_iter().chain([lasting("small", 10)]));
    assert_eq!(farm.running(), ["a", "b", "small"]);
    assert_eq!(farm.finish(run), RunState::Succeeded);
    assert!(["a", "b", "c", "d"].iter().all(|job| farm.attempts(job).len() == 1));
}

#[test]
fn the_likely_peak_is_reserved_until_the_package_is_killed() {
    let mut farm = farm_that_knows([10, 10, 10, 30].map(|gib| job("a").peak(gib * GIB)));
    farm.add(worker("w", 1).memory(64 * GIB).outside_load(20 * GIB));
    farm.teach(job("a").peak(10 * GIB));
    assert_eq!(farm.decision("a").reserved_bytes, 11 * GIB);
    let killed = farm.submit([job("a").peak(50 * GIB)]);
    farm.finish(killed);
    farm.teach(job("a").peak(10 * GIB));
    farm.teach(job("a").peak(10 * GIB));
    assert!(farm.decision("a").reserved_bytes > 30 * GIB);
}

#[test]
fn room_is_kept_for_the_best_job_rather_than_the_oldest() {
    let mut farm = knowing([10, 1000]);
    farm.add(worker("w", 4).memory(64 * GIB));
    farm.submit([lasting("busy", 1000).memory(30 * GIB)]);
    let large = |name| lasting(name, 10).memory(40 * GIB);
    farm.submit([large("older"), large("critical"), lasting("after", 1000).needs("critical")]);
    farm.advance(61.0);
    assert!(
        farm.explain("critical")
            .summary
            .contains("40 GiB is being kept for it on w, where it should start in 15 min")
    );
}

#[test]
fn a_slow_worker_looks_slow_even_if_the_history_is_from_a_fast_one() {
    let mut farm = knowing([]);
    farm.add(worker("fast", 1).speed(2.0));
    farm.teach(lasting("example", 100));
    farm.add(worker("slow", 1).speed(0.5));
    farm.submit((0..4).map(|index| lasting(index, 100)));
    assert_eq!(farm.decision("3").estimate.secs, 200.0);
}

#[test]
fn slow_slots_are_used_while_the_fast_worker_is_busy_for_long() {
    let mut farm = knowing([7200, 10]);
    farm.add(worker("fast", 1).speed(2.0));
    farm.submit([lasting("long", 7200)]);
    farm.add(worker("slow", 6).speed(0.5).that(|worker| worker.looks_idle = true));
    farm.submit((0..6).map(|index| lasting(index, 10)));
    assert_eq!(farm.running().len(), 7);
}

#[test]
fn no_more_jobs_wait_for_a_fast_worker_than_it_can_finish_sooner() {
    let mut farm = knowing([20, 1000]);
    farm.add(worker("fast", 1).speed(2.0));
    farm.submit([lasting("brief", 20)]);
    farm.add(worker("slow", 4).speed(0.5));
    farm.submit((0..4).map(|index| lasting(index, 1000)));
    // The fast one ends these at 510, 1010 and 1510 s, and a slow one takes 2000 s.
    assert_eq!(farm.running(), ["brief", "3"]);
    let reason = farm
        .explain("0")
        .holds
        .into_iter()
        .find(|verdict| verdict.worker == "slow")
        .unwrap()
        .reason;
    assert_eq!(
        reason,
        "leaves it to fast, which should finish it sooner, in 8 min 30 s, for at most another 26 min 20 s"
    );
}

/// A 5 s job whose large input is on a worker that is expected to be busy for so long, and is.
fn input_on_a_busy_worker(expected_secs: u32, true_secs: f64) -> (Farm, f64) {
    let mut farm = knowing([5, expected_secs]);
    farm.add(worker("stocked", 1).holding("data"));
    farm.submit([lasting("busy", expected_secs).secs(true_secs)]);
    farm.add(worker("empty", 1));
    farm.submit([lasting("a", 5).input("data", 15_000_000_000)]);
    let start = farm.secs();
    (farm, start)
}

#[test]
fn a_job_waits_a_moment_for_the_worker_that_has_its_input() {
    let (mut farm, start) = input_on_a_busy_worker(10, 10.0);
    let mut holds = farm.explain("a").holds.into_iter().map(|verdict| verdict.hold);
    assert!(
        holds.any(
            |hold| matches!(hold, Hold::SoonerElsewhere { worker, .. } if worker == "stocked")
        )
    );
    farm.advance(11.0);
    assert_eq!(
        (farm.decision("a").worker.as_str(), farm.started_secs("a") - start),
        ("stocked", 10.0)
    );
}

#[test]
fn but_not_for_an_hour() {
    let (farm, _) = input_on_a_busy_worker(3600, 3600.0);
    assert_eq!(farm.decision("a").worker, "empty");
}

#[test]
fn nor_once_that_worker_overruns() {
    let (mut farm, start) = input_on_a_busy_worker(10, 3600.0);
    farm.advance(16.0);
    assert_eq!(
        (farm.decision("a").worker.as_str(), (farm.started_secs("a") - start).round()),
        ("empty", 15.0)
    );
}

#[test]
fn nor_once_it_leaves() {
    let (mut farm, _) = input_on_a_busy_worker(10, 10.0);
    farm.change("stocked", |worker| worker.intent = tally_protocol::poll::Intent::Draining);
    assert_eq!(farm.decision("a").worker, "empty");
}

#[test]
fn a_hold_ends_at_its_deadline_if_the_better_worker_keeps_taking_others() {
    let mut farm = knowing([20, 100]);
    farm.add(worker("fast", 1).speed(2.0).feature("kvm"));
    farm.add(worker("slow", 1));
    let urgent = farm.submit((0..50).map(|index| lasting(index, 20).feature("kvm")));
    farm.prioritize(tally_pool::Target::Run(urgent), true).unwrap();
    let start = farm.secs();
    farm.submit([lasting("a", 100)]);
    farm.advance(60.0);
    assert_eq!(
        (farm.decision("a").worker.as_str(), farm.started_secs("a") - start),
        ("slow", 50.0)
    );
}

#[test]
fn a_run_s_last_link_takes_the_next_slot_from_ten_thousand_new_jobs() {
    let mut farm = knowing([10, 100]);
    farm.add(worker("w", 1));
    farm.submit([lasting("compile", 10), lasting("link", 10).needs("compile")]);
    farm.submit((0..10_000).map(|index| lasting(index, 100)));
    farm.advance(11.0);
    assert_eq!(farm.running(), ["link"]);
}

#[test]
fn a_long_job_in_an_endless_stream_of_short_ones_starts_within_the_bound() {
    let mut farm = knowing([60, 7200]);
    farm.add(worker("w", 1));
    farm.submit([lasting("short", 60)]);
    farm.advance(1.0);
    let start = farm.secs();
    farm.submit([lasting("long", 7200)]);
    while farm.state("long") == JobState::Queued {
        assert!(farm.secs() - start <= 6.0 * 3600.0 + 60.0);
        farm.submit([lasting("short", 60)]);
        farm.advance(60.0);
    }
    assert!(farm.secs() - start > 1800.0, "short runs do go first for a while");
}

#[test]
fn overdue_jobs_start_in_the_order_of_their_submission() {
    let mut farm = knowing([10, 1000]);
    farm.submit([
        lasting("first", 10),
        lasting("ballast", 1000),
        lasting("more", 1000).needs("ballast"),
    ]);
    farm.submit([lasting("second", 10)]);
    farm.advance(6.0 * 3600.0);
    farm.add(worker("w", 1));
    assert_eq!(farm.running(), ["first"]);
}

#[test]
fn a_fresh_long_prioritized_job_goes_before_an_old_short_one() {
    let mut farm = knowing([1, 7200]);
    farm.submit([lasting("old", 1)]);
    farm.advance(86_400.0);
    farm.submit([lasting("urgent", 7200)]);
    farm.prioritize(farm.target("urgent"), true).unwrap();
    farm.add(worker("w", 1));
    assert_eq!(farm.running(), ["urgent"]);
}
