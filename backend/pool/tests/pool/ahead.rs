//! Jobs that are assigned just before a slot is free, and taken back.

use tally_model::JobState::{Cancelled, Queued, Running};
use tally_model::{Outcome, RunState};
use tally_pool::Target;
use tally_protocol::api::WorkerAction;

use crate::farm::{Farm, GIB, JobBuilder, job, projects, under_every_policy, worker};

/// With it a worker gets its next job 1 s early, and keeps it waiting for at most 3 s.
const ROUND_TRIP_SECS: f64 = 0.5;

/// A job of a package that has taken 4 s.
fn usual(name: impl ToString) -> JobBuilder {
    job(name).package("usual").secs(4.0).input("source", 1000)
}

/// Adds a worker of one slot, on which `first` has run for 3.5 s and `next` is waiting.
fn with_next_waiting(farm: &mut Farm, first_secs: f64) -> f64 {
    farm.add(worker("w", 1).away(ROUND_TRIP_SECS));
    (0..3).for_each(|index| farm.teach(usual(index)));
    let began = farm.secs();
    farm.submit([usual("first").secs(first_secs), usual("next")]);
    farm.advance(2.5);
    assert_eq!(farm.state("next"), Queued);
    farm.advance(1.0);
    assert_eq!(farm.machines[0].waiting(), ["next"]);
    began
}

fn assert_was_taken_back(farm: &Farm, why: &str) {
    let end = farm.attempts("next")[0].end.clone().unwrap();
    assert_eq!((end.outcome, end.unstarted), (Outcome::Deferred, true));
    assert_eq!(end.message, format!("it was sent ahead and taken back, as {why}"));
    assert!(
        farm.store.charges.iter().all(|it| it.outcome != Outcome::Deferred || it.slot_secs == 0.0)
    );
}

#[test]
fn the_next_job_starts_without_a_call_and_counts_from_then() {
    under_every_policy(|farm| {
        let began = with_next_waiting(farm, 4.0);
        assert!(farm.decision("next").ahead && !farm.decision("first").ahead);
        farm.change("w", |worker| worker.connected = false);
        farm.advance(1.0);
        assert_eq!(farm.machines[0].started.last(), Some(&farm.id("next")));
        farm.change("w", |worker| worker.connected = true);
        farm.advance(4.0);
        assert_eq!(farm.outcomes("next"), [Outcome::Succeeded]);
        assert!((farm.started_secs("next") - began - 4.0).abs() < 0.001);
        assert!((farm.store.charges.last().unwrap().slot_secs - 4.0).abs() < 0.001);
    });
}

#[test]
fn a_decision_is_handed_back_within_its_bound_if_the_running_job_overruns() {
    under_every_policy(|farm| {
        with_next_waiting(farm, 100.0);
        let attempt = farm.attempts("next")[0].clone();
        let bound = attempt.context.start_within.unwrap().0;
        assert!((bound.as_secs_f64() - 3.0).abs() < 0.001);
        farm.advance(90.0);
        assert_was_taken_back(farm, "no slot became free in time");
        assert_eq!(farm.attempts("next")[0].end.as_ref().unwrap().at, attempt.started_at + bound);
        assert_eq!((farm.state("next"), farm.attempts("next").len()), (Queued, 1));
        assert_eq!(farm.status("next").progress.interruptions, 0);
    });
}

#[test]
fn however_far_away_a_worker_is_no_decision_waits_there_over_21_seconds() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).away(1e9));
    farm.teach(usual("taught"));
    farm.submit([usual("first"), usual("next")]);
    assert_eq!(farm.attempts("next")[0].context.start_within.unwrap().0.as_secs(), 21);
}

#[test]
fn a_prioritized_job_takes_the_place_of_one_that_waits() {
    under_every_policy(|farm| {
        let began = with_next_waiting(farm, 4.0);
        let run = farm.submit([usual("urgent")]);
        farm.prioritize(Target::Run(run), true).unwrap();
        assert_was_taken_back(farm, "a prioritized job goes first");
        farm.finish(run);
        assert!((farm.started_secs("urgent") - began - 4.0).abs() < 0.001);
    });
}

#[test]
fn a_worker_that_is_free_sooner_gets_the_job() {
    under_every_policy(|farm| {
        with_next_waiting(farm, 4.0);
        farm.add(worker("new", 1));
        assert_eq!(farm.machines[0].waiting(), ["next"], "the slot is free before a call returns");
    });
    under_every_policy(|farm| {
        with_next_waiting(farm, 100.0);
        farm.advance(2.2);
        farm.add(worker("new", 1));
        assert_was_taken_back(farm, "another worker was free sooner");
        assert_eq!(farm.machines[1].started, [farm.id("next")]);
    });
}

#[test]
fn an_idle_worker_gets_the_job_as_soon_as_the_running_one_overruns() {
    let mut farm = Farm::new();
    let began = with_next_waiting(&mut farm, 100.0);
    farm.add(worker("idle", 1));
    farm.advance(10.0);
    assert_was_taken_back(&farm, "another worker was free sooner");
    assert!((farm.started_secs("next") - began - 5.5).abs() < 0.01);
}

#[test]
fn a_waiting_job_that_is_prioritized_passes_those_before_it() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).away(ROUND_TRIP_SECS));
    let quick = |name: &str| job(name).package("quick").secs(0.2).input("source", 1000);
    farm.teach(quick("taught"));
    let run = farm.submit(["first", "next", "later", "urgent"].map(quick));
    assert_eq!(farm.machines[0].waiting(), ["next", "later", "urgent"]);
    farm.prioritize(farm.target("urgent"), true).unwrap();
    assert_was_taken_back(&farm, "a prioritized job goes first");
    farm.finish(run);
    assert_eq!(farm.machines[0].started[1..3], ["first", "urgent"].map(|name| farm.id(name)));
}

#[test]
fn a_waiting_job_does_not_start_once_it_is_barred() {
    let bars: [fn(&mut Farm); 3] = [
        |farm| farm.command(|pool, _| pool.review_access(|_| false)),
        |farm| _ = farm.command(|pool, _| pool.limit_worker("w", projects(&[2]))).unwrap(),
        |farm| _ = farm.reserve(2, Some("w"), None, 3600).unwrap(),
    ];
    for bar in bars {
        let mut farm = Farm::new();
        with_next_waiting(&mut farm, 4.0);
        bar(&mut farm);
        farm.advance(10.0);
        assert_was_taken_back(&farm, "it may no longer start there");
        assert_eq!(farm.state("next"), Queued);
    }
}

#[test]
fn a_waiting_job_whose_worker_is_removed_is_charged_nothing() {
    let mut farm = Farm::new();
    with_next_waiting(&mut farm, 4.0);
    farm.act("w", WorkerAction::Remove).unwrap();
    let lost = farm.store.charges.iter().filter(|charge| charge.outcome == Outcome::Lost);
    assert_eq!(Vec::from_iter(lost.map(|charge| charge.slot_secs)), [3.5, 0.0]);
}

#[test]
fn a_cancel_or_a_pause_keeps_a_waiting_job_from_starting() {
    let mut farm = Farm::new();
    with_next_waiting(&mut farm, 4.0);
    farm.cancel(farm.target("next")).unwrap();
    farm.advance(10.0);
    assert!(
        farm.state("next") == Cancelled && !farm.machines[0].started.contains(&farm.id("next"))
    );

    let mut farm = Farm::new();
    with_next_waiting(&mut farm, 4.0);
    farm.act("w", WorkerAction::Pause).unwrap();
    farm.advance(10.0);
    assert_was_taken_back(&farm, "its worker takes no more work");
    assert_eq!(farm.state("next"), Queued);
}

#[test]
fn a_waiting_job_still_waits_after_a_restart_of_either_side() {
    let mut farm = Farm::new();
    with_next_waiting(&mut farm, 4.0);
    farm.restart_service();
    assert_eq!(farm.machines[0].waiting(), ["next"]);
    farm.change("w", |worker| worker.reboot());
    farm.advance(20.0);
    assert_eq!(farm.outcomes("next"), [Outcome::Succeeded]);
}

#[test]
fn nothing_goes_ahead_that_needs_what_the_running_job_has() {
    let needs: [fn(JobBuilder) -> JobBuilder; 2] =
        [|it| it.memory(10 * GIB), |it| it.takes("gpu", 1)];
    for need in needs {
        under_every_policy(|farm| {
            farm.add(worker("w", 1).memory(16 * GIB).with("gpu", 1).away(ROUND_TRIP_SECS));
            farm.teach(usual("taught"));
            let run = farm.submit([need(usual("first")), need(usual("next"))]);
            farm.finish(run);
            assert!(!farm.decision("next").ahead);
        });
    }
}

#[test]
fn a_prioritized_chain_keeps_its_slot_and_a_large_job_is_not_crowded_out() {
    under_every_policy(|farm| {
        farm.add(worker("w", 1).away(ROUND_TRIP_SECS).that(|worker| worker.upload_secs = 1.0));
        farm.teach(usual("taught"));
        let chain = farm.submit([usual("a"), usual("b").needs("a"), usual("c").needs("b")]);
        farm.prioritize(Target::Run(chain), true).unwrap();
        farm.submit((0..5).map(usual));
        farm.finish(chain);
        assert_eq!(farm.starts()[1..4], ["a", "b", "c"]);
    });
    under_every_policy(|farm| {
        farm.add(worker("w", 2).away(ROUND_TRIP_SECS));
        farm.teach(usual("taught"));
        farm.submit([usual("offset").secs(2.0), usual("first")]);
        let large = farm.submit([usual("large").cores(2)]);
        farm.submit((0..100).map(usual));
        assert_eq!(farm.finish(large), RunState::Succeeded);
        assert!(farm.secs() < 100.0, "{}", farm.secs());
    });
}

#[test]
fn an_upload_takes_no_slot_until_more_jobs_upload_than_there_are_slots() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).away(0.0).that(|worker| worker.upload_secs = 1000.0));
    farm.submit(["a", "b", "c"].map(|name| job(name).secs(100.0)));
    farm.advance(300.0);
    assert_eq!(["a", "b", "c"].map(|name| farm.state(name)), [Running, Running, Queued]);
    assert_eq!(farm.started_secs("b"), 100.0);
}

#[test]
fn jobs_without_a_history_go_ahead_only_after_many_short_ones() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).away(0.05));
    let run = farm.submit((0..40).map(|index| job(index).secs(0.02)));
    farm.finish(run);
    let is_ahead = Vec::from_iter(farm.store.decisions.values().map(|decision| decision.ahead));
    assert!(!is_ahead[..9].contains(&true) && !is_ahead[9..].contains(&false), "{is_ahead:?}");
}
