//! A farm that is restored from a backup, while its workers go on.

use tally_model::JobState::{Queued, Running};
use tally_model::explain::HoldKind;
use tally_model::{Outcome, RunState};

use crate::farm::{Farm, job, under_every_policy, worker};

fn starts(farm: &Farm, name: &str) -> usize {
    let started = farm.machines.iter().flat_map(|machine| &machine.history);
    started.filter(|(assignment, _)| assignment.name == name).count()
}

#[test]
fn what_started_after_the_backup_is_taken_up_even_if_an_idle_worker_calls_first() {
    under_every_policy(|farm| {
        farm.add(worker("busy", 2).with("gpu", 2).that(|it| it.disk_free_bytes = 0));
        farm.add(worker("idle", 2).with("gpu", 2).that(|it| it.disk_free_bytes = 0));
        let gpu = |name, secs| job(name).takes("gpu", 1).secs(secs).input("source", 1000);
        let run = farm.submit([gpu("brief", 40.0), gpu("long", 100.0), job("after").needs("long")]);
        let backup = farm.store.clone();
        farm.change("busy", |worker| worker.disk_free_bytes = u64::MAX);
        farm.advance(20.0);
        farm.change("idle", |worker| worker.disk_free_bytes = u64::MAX);
        let indices = farm.attempts("long")[0].context.indices.clone();
        farm.change("busy", |worker| worker.connected = false);
        farm.advance(25.0);

        farm.store = backup;
        farm.restart_service();
        assert_eq!((farm.state("long"), farm.hold("long").kind()), (Queued, HoldKind::Restored));
        farm.save_checkpoint();
        farm.change("busy", |worker| worker.connected = true);
        assert_eq!(
            (farm.state("long"), farm.outcomes("brief")),
            (Running, vec![Outcome::Succeeded])
        );
        assert_eq!(farm.attempts("long")[0].context.indices, indices);
        farm.restart_service();
        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert_eq!(["brief", "long", "after"].map(|name| starts(farm, name)), [1; 3]);
    });
}

#[test]
fn an_attempt_of_a_forgotten_job_is_stopped_and_not_taken_for_the_job_that_gets_its_id() {
    for secs in [5.0, 100.0] {
        let mut farm = Farm::new();
        farm.add(worker("w", 1));
        let backup = farm.store.clone();
        farm.submit([job("forgotten").secs(secs).output("wrong", 1)]);
        farm.change("w", |worker| worker.connected = false);
        farm.advance(10.0);

        farm.store = backup;
        farm.restart_service();
        let run = farm.submit([job("new").output("right", 1)]);
        farm.change("w", |worker| worker.connected = true);
        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert_eq!(farm.status("new").progress.outputs[0].path.as_str(), "right");
        assert_eq!((farm.attempts("new")[0].id.0, farm.secs()), (2, 25.0));
    }
}

#[test]
fn an_attempt_that_replaced_the_one_in_the_backup_is_taken_up_in_its_place() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    let run = farm.submit([job("a").secs(100.0)]);
    let backup = farm.store.clone();
    farm.change("w", |worker| worker.reboot());
    farm.store = backup;
    farm.restart_service();
    assert_eq!(farm.finish(run), RunState::Succeeded);
    assert_eq!(
        (farm.outcomes("a"), starts(&farm, "a")),
        (vec![Outcome::Lost, Outcome::Succeeded], 2)
    );
}

#[test]
fn a_worker_that_enrolled_after_the_backup_is_waited_for_too() {
    let mut farm = Farm::new();
    farm.add(worker("old", 1).that(|it| it.disk_free_bytes = 0));
    farm.submit([job("a").secs(100.0).input("source", 1000)]);
    let backup = farm.store.clone();
    farm.add(worker("new", 1));
    farm.change("old", |worker| worker.disk_free_bytes = u64::MAX);
    farm.teach(job("forgotten"));
    farm.change("new", |worker| worker.connected = false);
    farm.store = backup;
    farm.restart_service();
    farm.advance(4.0);
    assert_eq!((farm.hold("a").kind(), starts(&farm, "a")), (HoldKind::Restored, 1));
}

#[test]
fn a_worker_that_stays_away_holds_the_farm_up_only_briefly() {
    let mut farm = Farm::new();
    farm.add(worker("gone", 1));
    farm.add(worker("w", 1));
    let backup = farm.store.clone();
    farm.teach(job("forgotten"));
    farm.advance(10.0);
    farm.change("gone", |worker| worker.connected = false);
    farm.store = backup;
    farm.restart_service();
    farm.teach(job("new"));
    assert_eq!(farm.started_secs("new"), 25.0);
}
