//! Workers and the service fail, and no job is lost.

use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::{JobState, Outcome, RunState};
use tally_pool::{Refusal, Settings};
use tally_protocol::poll::Intent;

use crate::farm::{Farm, GIB, Machine, job, under_every_policy, worker};

#[test]
fn jobs_wait_out_a_reboot_of_the_only_capable_worker() {
    under_every_policy(|farm| {
        farm.add(worker("plain", 1));
        farm.add(worker("kvm", 1).feature("kvm"));
        let run = farm.submit(["a", "b", "c"].map(|name| job(name).feature("kvm")));
        farm.change("kvm", |worker| {
            worker.connected = false;
            worker.reboot();
        });
        farm.advance(900.0);
        assert_eq!(["a", "b", "c"].map(|job| farm.state(job)), [JobState::Queued; 3]);
        farm.change("kvm", |worker| worker.connected = true);
        assert_eq!(farm.finish(run), RunState::Succeeded);
    });
}

#[test]
fn a_transfer_without_progress_frees_its_slot_and_is_retried() {
    under_every_policy(|farm| {
        farm.add(worker("w", 1).that(|worker| {
            worker.downloads_hang = true;
            worker.ignores_cancellations = true;
        }));
        let run = farm.submit([job("a").input("data", GIB)]);
        farm.advance(290.0);
        farm.change("w", |worker| worker.downloads_hang = false);
        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert_eq!(farm.outcomes("a"), [Outcome::Stalled, Outcome::Succeeded]);
        assert_eq!(farm.started_secs("a"), 300.0);
    });
}

#[test]
fn a_transfer_that_may_be_waiting_for_a_slot_gets_an_hour() {
    let mut farm = Farm::with(Settings { download_slots: 1, ..Settings::default() });
    farm.add(worker("w", 2).that(|worker| worker.downloads_hang = true));
    farm.submit([job("a").input("data", GIB), job("b").input("data", GIB)]);
    farm.advance(3590.0);
    assert_eq!(farm.outcomes("a"), []);
    farm.advance(20.0);
    assert_eq!(farm.outcomes("a"), [Outcome::Stalled]);
}

#[test]
fn a_slow_transfer_that_makes_progress_is_left_alone() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.teach(job("a").input("data", 100 * GIB));
    assert_eq!(farm.outcomes("a"), [Outcome::Succeeded]);
    assert!(farm.secs() > 1000.0);
}

#[test]
fn a_dead_worker_s_job_reruns_and_its_late_result_is_refused() {
    under_every_policy(|farm| {
        farm.add(worker("first", 1).speed(2.0));
        farm.add(worker("second", 1));
        let run = farm.submit([job("a").secs(100.0)]);
        farm.change("first", |worker| worker.connected = false);
        farm.advance(70.0);
        assert_eq!((farm.decision("a").worker.as_str(), farm.started_secs("a")), ("second", 60.0));

        farm.change("first", |worker| worker.connected = true);
        assert_eq!(farm.state("a"), JobState::Running);
        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert_eq!(farm.outcomes("a"), [Outcome::Lost, Outcome::Succeeded]);
    });
}

#[test]
fn a_worker_with_a_fault_is_benched_and_spends_no_retries() {
    under_every_policy(|farm| {
        farm.add(worker("broken", 4).speed(2.0).that(|worker| worker.disk_is_full = true));
        farm.add(worker("sound", 1));
        let run = farm.submit((0..10).map(|index| job(index).secs(100.0)));
        let benched = farm.explain("9").holds.remove(1);
        assert_eq!(benched.reason, "is benched for another 10 s: the disk is full");
        assert_eq!(farm.finish(run), RunState::Succeeded);
        let spent = farm
            .store
            .jobs
            .values()
            .map(|job| job.status.progress.failures + job.status.progress.interruptions);
        assert_eq!(spent.sum::<u32>(), 0);
    });
}

#[test]
fn a_mended_worker_gets_work_again() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).that(|worker| worker.disk_is_full = true));
    let run = farm.submit([job("a")]);
    farm.advance(100.0);
    farm.change("w", |worker| worker.disk_is_full = false);
    assert_eq!(farm.finish(run), RunState::Succeeded);
    assert_eq!(farm.started_secs("a"), 10.0 + 20.0 + 40.0 + 80.0);
}

#[test]
fn a_job_that_causes_faults_ends_within_its_attempts_and_benches_nobody() {
    under_every_policy(|farm| {
        farm.add(worker("a", 1));
        farm.add(worker("b", 1));
        let run = farm.submit((0..4).map(|index| job(index).package("big").fills_disks()));
        assert_eq!(farm.finish(run), RunState::Failed);
        for name in ["0", "1", "2", "3"] {
            assert_eq!(farm.outcomes(name), [Outcome::WorkerFault; 5]);
        }
        assert!(farm.secs() <= 20.0, "twenty attempts of a second each, and no spell on the bench");
    });
}

#[test]
fn faults_of_three_unrelated_jobs_bench_a_worker() {
    let mut farm = Farm::new();
    farm.add(worker("broken", 1).that(|worker| worker.is_subtly_broken = true));
    farm.add(worker("sound", 1));
    let run = farm.submit((0..10).map(|index| job(index).secs(100.0)));
    let is_benched = |farm: &Farm| {
        farm.explain("9").holds.iter().any(|held| held.reason.starts_with("is benched"))
    };
    farm.advance(2.5);
    assert!(!is_benched(&farm));
    farm.advance(1.0);
    assert!(is_benched(&farm));
    assert_eq!(farm.finish(run), RunState::Succeeded);
}

#[test]
fn a_job_ends_even_if_its_only_worker_is_never_mended() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).that(|worker| worker.disk_is_full = true));
    let run = farm.submit([job("a")]);
    assert_eq!(farm.finish(run), RunState::Failed);
    assert_eq!(farm.outcomes("a"), [Outcome::WorkerFault; 6], "the first is excused");
}

#[test]
fn a_restarted_service_adopts_attempts_as_workers_return() {
    under_every_policy(|farm| {
        (0..5).for_each(|index| farm.add(worker(index, 2)));
        farm.teach(job("history").package("all").secs(100.0));
        let run = farm.submit((0..1010).map(|index| job(index).package("all").secs(100.0)));
        farm.advance(50.0);
        let running: Vec<_> = farm.store.open_attempts().map(|attempt| attempt.id).collect();
        assert_eq!(running.len(), 10);

        farm.machines.iter_mut().for_each(|machine| machine.connected = false);
        farm.restart_service();
        for index in 0..5 {
            farm.advance(9.0);
            farm.change(&index.to_string(), |worker| worker.connected = true);
        }
        assert!(running.iter().all(|attempt| farm.pool.is_active(*attempt)));
        farm.advance(6.0);
        let next = farm.attempts("10")[0];
        assert_eq!(next.context.waited_secs, 100.0, "its wait survives");
        assert!(next.context.predicted_secs >= 90.0, "and so does its history");

        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert_eq!(farm.machines.iter().map(|machine| machine.started.len()).sum::<usize>(), 1011);
    });
}

#[test]
fn an_assignment_whose_reply_was_lost_is_sent_again() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.change("w", |worker| worker.connected = false);
    let run = farm.submit([job("a")]);
    farm.restart_service();
    farm.change("w", |worker| worker.connected = true);
    assert_eq!(farm.finish(run), RunState::Succeeded);
    assert_eq!(farm.outcomes("a"), [Outcome::Succeeded]);
}

#[test]
fn a_job_that_keeps_being_lost_fails_in_the_end() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    let run = farm.submit([job("a")]);
    (0..5).for_each(|_| farm.change("w", |worker| worker.reboot()));
    assert_eq!(farm.finish(run), RunState::Failed);
    assert_eq!(
        farm.status("a").progress.message.as_deref(),
        Some("its worker restarted (the last of 5 attempts)")
    );
}

#[test]
fn the_pool_ends_an_attempt_whose_worker_does_not_enforce_the_timeout() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    let run = farm.submit([job("a").secs(1000.0).timeout(30.0), job("b")]);
    assert_eq!(farm.finish(run), RunState::Failed);
    assert_eq!(farm.outcomes("a"), [Outcome::TimedOut]);
    assert_eq!(farm.started_secs("b"), 90.0);
}

#[test]
fn a_draining_worker_finishes_what_it_has_and_gets_no_more() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([job("a"), job("b")]);
    farm.change("w", |worker| worker.intent = Intent::Draining);
    farm.advance(20.0);
    assert_eq!((farm.state("a"), farm.hold("b")), (JobState::Succeeded, Hold::Draining));
}

#[test]
fn a_worker_that_hung_up_gets_nothing() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    let (id, sequence) = (farm.machines[0].id.unwrap(), farm.machines[0].sequence);
    farm.pool.hang_up(id, 1, sequence);
    farm.submit([job("a")]);
    assert!(matches!(farm.hold("a"), Hold::Offline { .. }));
}

#[test]
fn overtaken_calls_and_namesakes_are_refused() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    let old = farm.machines[0].poll(farm.now);
    farm.submit([job("a").secs(1000.0)]);
    assert_eq!(farm.pool.poll(&old, farm.now), Err(Refusal::Superseded));

    farm.change("w", |worker| worker.reinstall());
    assert_eq!(farm.machines[0].id, None, "the name is in use");
    farm.advance(50.0);
    assert_eq!(farm.outcomes("a"), [Outcome::Lost]);
    assert_eq!(farm.running(), ["a"]);
}

#[test]
fn a_checkpoint_and_the_attempts_since_teach_what_all_attempts_would() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2));
    farm.teach(job("early").secs(30.0));
    let straddling = farm.submit([job("straddling").secs(100.0)]);
    farm.teach(job("quick").secs(5.0));
    farm.save_checkpoint();
    farm.finish(straddling);
    farm.teach(job("late").secs(7.0));
    let estimates = |farm: &Farm| farm.pool.estimates(&crate::farm::projects(&[1]), farm.now);
    let before = estimates(&farm);
    assert_eq!(before.packages.len(), 4);
    farm.restart_service();
    assert_eq!(estimates(&farm), before);
}

#[test]
fn a_late_copy_of_a_call_frees_neither_a_limit_nor_declared_memory() {
    for (limit, restarts) in [(Some(1), false), (Some(1), true), (None, false), (None, true)] {
        let mut farm = Farm::with(Settings { max_running: limit, ..Settings::default() });
        farm.add(worker("w", 2).memory(4 * GIB));
        let declared = if limit.is_some() { 0 } else { 3 * GIB };
        // The reply to this call starts the job, and then the worker is cut off.
        let call = farm.machines[0].poll(farm.now);
        farm.pool.poll(&call, farm.now).unwrap();
        farm.machines[0].connected = false;
        farm.submit([job("a").memory(declared)]);
        if restarts {
            farm.restart_service();
        }
        farm.advance(61.0);
        farm.command(|pool, now| pool.poll(&call, now)).unwrap();
        assert_eq!(farm.outcomes("a"), [Outcome::Lost]);
        assert_eq!(farm.state("a"), JobState::Queued);
        farm.change("w", |worker| worker.connected = true);
        assert_eq!(farm.running(), ["a"]);
    }
}

#[test]
fn a_step_of_the_clock_neither_shortens_nor_lengthens_a_lease_or_a_wait() {
    let hours = Duration::from_hours(2);
    for forwards in [true, false] {
        let mut farm = Farm::new();
        farm.add(worker("w", 1));
        farm.submit([job("a").exactly(3600.0), job("b")]);
        farm.change("w", |worker| worker.connected = false);
        farm.advance(5.0);
        farm.step_clock(if forwards { farm.now + hours } else { farm.now - hours });
        assert_eq!(farm.status("b").ready_at, Some(farm.now - Duration::from_secs(5)));
        farm.advance(54.0);
        assert_eq!(farm.running(), ["a"]);
        farm.advance(2.0);
        assert_eq!(farm.outcomes("a"), [Outcome::Lost]);
    }
}

fn copy(boot: u64, process: u32) -> Machine {
    worker("w", 2).that(|worker| (worker.boot, worker.process) = (boot, Some(process)))
}

#[test]
fn copies_of_a_worker_run_each_job_once_whatever_their_boot() {
    for boot in 1..=3 {
        let mut farm = Farm::new();
        // Ahead of the original, so that it is the first to call a service that has restarted.
        farm.add(copy(boot, 7).that(|worker| worker.connected = false));
        farm.add(copy(2, 8));
        let run = farm.submit((0..8).map(|index| job(index).secs(25.0)));
        farm.change("w", |worker| worker.connected = true);
        farm.advance(37.0);
        farm.restart_service();
        assert_eq!(farm.finish(run), RunState::Succeeded);
        let starts = farm.machines.iter().map(|machine| machine.started.len());
        assert_eq!((starts.sum::<usize>(), farm.secs()), (8, 100.0), "boot {boot}");
    }
}

#[test]
fn a_copy_is_told_what_to_do_and_takes_over_once_the_original_is_gone() {
    let mut farm = Farm::new();
    farm.add(copy(5, 7));
    let refusal = farm.pool.poll(&copy(2, 8).poll(farm.now), farm.now).unwrap_err();
    assert!(refusal.to_string().contains("delete identity.json"), "{refusal}");
    farm.change("w", |worker| worker.connected = false);
    farm.add(copy(2, 8));
    farm.advance(60.0);
    farm.teach(job("a"));
    assert_eq!(farm.machines[1].started, [farm.id("a")]);
}

#[test]
fn a_worker_that_restarts_is_no_copy() {
    let mut farm = Farm::new();
    farm.add(copy(1, 7));
    farm.submit([job("a")]);
    farm.pool.hang_up(farm.machines[0].id.unwrap(), 1, farm.machines[0].sequence);
    farm.change("w", Machine::reboot);
    assert_eq!((farm.outcomes("a"), farm.running()), (vec![Outcome::Lost], vec!["a"]));
}
