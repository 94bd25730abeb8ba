//! What superusers do to workers, attempts whose fate is unknown, and submitters who lose access.

use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::{JobState, Outcome, ProjectId, RunState};
use tally_pool::{ProjectSettings, Refusal};
use tally_protocol::api::WorkerAction::{Abandon, Approve, Drain, Pause, Remove, Resume};
use tally_protocol::poll::Intent;

use crate::farm::{Farm, job, projects, under_every_policy, worker};

#[test]
fn a_new_worker_or_ledger_waits_for_approval_even_after_a_restart() {
    under_every_policy(|farm| {
        farm.configure(|settings| settings.requires_approval = true);
        farm.add(worker("w", 1));
        let run = farm.submit([job("a")]);
        farm.restart_service();
        assert_eq!(farm.hold("a"), Hold::Unapproved);
        assert!(matches!(farm.act("w", Resume), Err(Refusal::Conflict(_))));
        farm.act("w", Approve).unwrap();
        assert_eq!(farm.finish(run), RunState::Succeeded);

        farm.change("w", |worker| worker.connected = false);
        farm.advance(60.0);
        farm.change("w", |worker| {
            worker.reinstall();
            worker.connected = true;
        });
        farm.submit([job("b")]);
        assert_eq!(farm.hold("b"), Hold::Unapproved);
    });
}

#[test]
fn a_paused_worker_finishes_what_it_has_and_takes_more_once_resumed() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([job("a"), job("b")]);
    farm.command(|pool, now| pool.act_on_worker("w", Pause, Some("new fan".into()), now)).unwrap();
    farm.advance(60.0);
    assert_eq!(farm.state("a"), JobState::Succeeded);
    assert_eq!(farm.explain("b").summary, "Waiting: w is paused: new fan.");
    farm.act("w", Resume).unwrap();
    assert_eq!(farm.running(), ["b"]);
    assert!(matches!(farm.act("absent", Pause), Err(Refusal::Unknown(_))));
}

#[test]
fn a_drained_worker_is_told_to_leave_and_returns_paused() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([job("a"), job("b")]);
    farm.act("w", Drain).unwrap();
    assert_eq!((farm.machines[0].intent, farm.hold("b")), (Intent::Draining, Hold::Draining));
    farm.advance(11.0);
    farm.change("w", |worker| worker.intent = Intent::Leaving);
    farm.change("w", |worker| worker.intent = Intent::Working);
    assert_eq!(
        (farm.state("a"), farm.hold("b")),
        (JobState::Succeeded, Hold::Paused { note: None })
    );
}

#[test]
fn removing_a_worker_requeues_its_attempts_at_no_cost_and_refuses_its_ledger() {
    let mut farm = Farm::new();
    farm.configure(|settings| (settings.max_attempts, settings.max_running) = (1, Some(1)));
    farm.add(worker("old", 1));
    let run = farm.submit([job("a")]);
    farm.add(worker("new", 1));
    farm.act("old", Remove).unwrap();
    farm.restart_service();
    assert_eq!(farm.finish(run), RunState::Succeeded);
    assert_eq!(farm.outcomes("a"), [Outcome::Lost, Outcome::Succeeded]);
    let poll = farm.machines[0].poll(farm.now);
    assert_eq!(farm.pool.poll(&poll, farm.now), Err(Refusal::Removed));
    assert_eq!(farm.pool.workers(|_| true).len(), 1);
    farm.change("old", |worker| worker.reinstall());
    assert_eq!(farm.pool.workers(|_| true).len(), 2);
}

/// The one attempt that the project may have is on a worker that has fallen silent.
fn unconfirmed() -> Farm {
    let mut farm = Farm::new();
    let limited = ProjectSettings { max_running: Some(1), ..ProjectSettings::default() };
    farm.configure(|settings| settings.projects = [(ProjectId(1), limited)].into());
    farm.add(worker("silent", 1));
    farm.submit([job("a").secs(5000.0)]);
    farm.add(worker("other", 1));
    farm.change("silent", |worker| worker.connected = false);
    farm.advance(100.0);
    farm.restart_service();
    assert_eq!(farm.hold("a"), Hold::ProjectLimit { limit: 1, unconfirmed: 1 });
    farm
}

#[test]
fn an_attempt_of_unknown_fate_counts_until_its_worker_has_stopped_it() {
    let mut farm = unconfirmed();
    farm.change("silent", |worker| (worker.connected, worker.ignores_cancellations) = (true, true));
    assert_eq!(farm.state("a"), JobState::Queued);
    farm.change("silent", |worker| worker.ignores_cancellations = false);
    assert_eq!(farm.running(), ["a"]);
}

#[test]
fn a_late_copy_of_an_old_call_frees_no_licence_even_after_a_restart() {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.resources = [("licence".into(), 1)].into());
    farm.add(worker("silent", 1));
    let old_call = farm.machines[0].poll(farm.now);
    farm.pool.poll(&old_call, farm.now).unwrap();
    farm.submit([job("a").secs(5000.0).takes("licence", 1)]);
    farm.add(worker("other", 1));
    farm.change("silent", |worker| worker.connected = false);
    farm.advance(100.0);
    farm.restart_service();
    drop(farm.pool.poll(&old_call, farm.now));
    farm.settle();
    assert_eq!(farm.state("a"), JobState::Queued);
}

#[test]
fn it_is_abandoned_by_hand_or_after_a_set_time() {
    let mut farm = unconfirmed();
    farm.act("silent", Abandon).unwrap();
    assert_eq!(farm.running(), ["a"]);
    assert!(farm.act("silent", Abandon).is_err());

    let mut farm = unconfirmed();
    farm.configure(|settings| settings.abandon_after = Some(Duration::from_secs(300)));
    farm.advance(400.0);
    assert_eq!(farm.started_secs("a"), 360.0);
}

#[test]
fn a_new_ledger_inherits_no_attempts_and_no_reservations() {
    let mut farm = unconfirmed();
    farm.reserve(2, Some("silent"), None, 9999).unwrap();
    farm.change("silent", |worker| {
        worker.reinstall();
        worker.connected = true;
    });
    assert_eq!(farm.running(), ["a"]);
    assert_eq!(farm.pool.reservations(|_| true), []);
}

#[test]
fn a_worker_that_is_limited_to_projects_takes_only_theirs() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2));
    farm.command(|pool, _| pool.limit_worker("w", projects(&[2]))).unwrap();
    farm.restart_service();
    farm.submit([job("a")]);
    farm.submit_to(ProjectId(2), [job("b")]);
    assert_eq!((farm.running(), farm.hold("a")), (vec!["b"], Hold::OtherProjects));
    assert_eq!(farm.pool.workers(|id| id.0 == 1)[0].projects, Some(Vec::new()));
    farm.command(|pool, _| pool.limit_worker("w", projects(&[]))).unwrap();
    assert_eq!(farm.running(), ["a", "b"]);
}

#[test]
fn nothing_more_starts_for_a_submitter_who_has_lost_access() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    let barred = farm.submit([job("a"), job("b").needs("a")]);
    farm.submit([job("c")]);
    farm.command(|pool, _| pool.review_access(|run| run.id != barred));
    farm.advance(60.0);
    assert_eq!((farm.starts(), farm.hold("b")), (vec!["a", "c"], Hold::SubmitterBarred));
    farm.command(|pool, _| pool.review_access(|_| true));
    assert_eq!(farm.running(), ["b"]);
}

#[test]
fn a_removed_worker_is_named_and_does_not_return_with_the_counts_that_were_set_for_it() {
    let mut farm = Farm::new();
    farm.add(worker("w", 4).with("gpu", 1));
    farm.command(|pool, _| pool.set_worker_resource("w", "gpu".into(), Some(2))).unwrap();
    farm.submit(["a", "b"].map(|name| job(name).takes("gpu", 1)));
    farm.act("w", Remove).unwrap();
    assert!(farm.explain("a").summary.ends_with("is left; w was removed."));
    farm.change("w", |worker| worker.reinstall());
    assert_eq!(farm.running(), ["a"]);
}
