//! Workers' own credentials, and what superusers do to workers.

use bytes::Bytes;
use tally_model::{JobState, WorkerId};
use tally_protocol::api::ErrorCode::{self, Conflict, Forbidden, Invalid, NotFound, Removed};
use tally_protocol::api::{
    AuditFilter, Credential, Enrolment, LogAppend, Paging, WorkerAction, WorkerNote, WorkerProjects,
};
use tally_protocol::nix::MoreTargets;
use tally_protocol::poll::Intent;
use tally_service::{Caller, Result};

use crate::farm::{Farm, chain, code, soon, waiting};
use crate::worker::Worker;

fn secret(number: u8) -> String {
    format!("tally_{number:064x}")
}

fn shared(farm: &Farm) -> Caller {
    farm.service.authenticate(&farm.read("worker.token")).unwrap()
}

async fn enrol(
    farm: &Farm,
    by: &Caller,
    name: &str,
    ledger: &str,
    number: u8,
) -> Result<Credential> {
    let enrolment = Enrolment { name: name.into(), ledger: ledger.into(), secret: secret(number) };
    farm.service.enrol(by, enrolment).await
}

/// A worker that has a credential, and has called with it.
async fn enrolled(farm: &Farm, name: &str, number: u8) -> Worker {
    let mut worker = Worker::new(farm, name);
    enrol(farm, &worker.caller, name, name, number).await.unwrap();
    worker.caller = farm.service.authenticate(&secret(number)).unwrap();
    worker.call(0.0).await.unwrap();
    worker
}

async fn act(farm: &Farm, id: i64, action: WorkerAction, note: &str) -> Option<ErrorCode> {
    let note = WorkerNote { note: Some(note.into()) };
    code(farm.service.act_on_worker(&farm.admin, WorkerId(id), action, note).await)
}

/// What has been done to a worker, oldest first.
async fn audited(farm: &Farm, name: &str) -> Vec<String> {
    let filter = AuditFilter { subject: Some(format!("worker {name}")), ..AuditFilter::default() };
    let log = farm.service.audit_log(&farm.admin, &filter, Paging::default()).await.unwrap();
    log.items.iter().rev().map(|it| format!("{}: {}", it.event.action, it.event.detail)).collect()
}

#[tokio::test]
async fn enrolling_may_be_repeated_even_after_a_restart() {
    for farm in Farm::on_each_database().await {
        let first = enrol(&farm, &shared(&farm), "w", "l", 1).await.unwrap();
        let farm = farm.restarted().await;
        for caller in [shared(&farm), farm.service.authenticate(&secret(1)).unwrap()] {
            assert_eq!(enrol(&farm, &caller, "w", "l", 1).await.unwrap(), first);
        }
        assert_eq!(audited(&farm, "w").await, ["enrol_worker: ledger l"]);
    }
}

#[tokio::test]
async fn an_enrolment_that_makes_no_sense_leaves_no_credential() {
    let farm = Farm::on_sqlite().await;
    let (own, shared) = (enrolled(&farm, "w", 1).await.caller, shared(&farm));
    assert_eq!(code(enrol(&farm, &shared, "w", "w", 2).await), Some(Conflict));
    assert_eq!(code(enrol(&farm, &shared, "w", "second", 2).await), Some(Conflict));
    assert_eq!(code(enrol(&farm, &shared, "other", "l", 1).await), Some(Invalid));
    assert_eq!(code(enrol(&farm, &shared, "a\0b", "l", 2).await), Some(Invalid));
    assert_eq!(code(enrol(&farm, &own, "other", "l", 2).await), Some(Forbidden));
    for secret in ["tally_abc".into(), farm.read("admin.token").trim().into()] {
        let enrolment = Enrolment { name: "other".into(), ledger: "l".into(), secret };
        assert_eq!(code(farm.service.enrol(&shared, enrolment).await), Some(Invalid));
    }
    assert_eq!(farm.sql("SELECT id FROM credentials").await, 1);
}

#[tokio::test]
async fn only_its_own_credential_speaks_for_a_worker_and_its_attempts() {
    let farm = Farm::on_sqlite().await;
    let mut worker = enrolled(&farm, "w", 1).await;
    farm.submit(chain(1)).await;
    let attempt = worker.take().await;
    let log = async |caller: &Caller| {
        let at = LogAppend { offset: 0, last: false };
        code(farm.service.append_log(caller, attempt, at, Bytes::from("x")).await)
    };
    for caller in [enrolled(&farm, "other", 2).await.caller, shared(&farm)] {
        let mut mistaken = Worker { caller: caller.clone(), ..Worker::new(&farm, "w") };
        assert_eq!(code(mistaken.call(0.0).await), Some(Forbidden));
        assert_eq!(log(&caller).await, Some(Forbidden));
        let targets: MoreTargets = serde_json::from_str(r#"{"targets": []}"#).unwrap();
        let added = farm.service.add_evaluated_targets(&caller, attempt, "w", targets);
        assert_eq!(code(added.await), Some(Forbidden));
    }
    for (name, ledger) in [("new", "new"), ("w", "second")] {
        let mut renamed = Worker { caller: worker.caller.clone(), ..Worker::new(&farm, name) };
        renamed.state.worker.ledger = ledger.into();
        assert_eq!(code(renamed.call(0.0).await), Some(Forbidden));
    }
    assert_eq!(log(&worker.caller).await, None);
    worker.succeed().await;
}

#[tokio::test]
async fn removal_ends_the_long_poll_requeues_and_lasts() {
    for farm in Farm::on_each_database().await {
        let mut worker = enrolled(&farm, "w", 1).await;
        farm.submit(chain(1)).await;
        worker.take().await;
        let long_poll = waiting(worker.call(10.0)).await;
        assert_eq!(act(&farm, 1, WorkerAction::Remove, "sold").await, None);
        assert_eq!(code(soon(long_poll).await), Some(Removed));
        assert_eq!(farm.job(1).await.state, JobState::Queued);
        assert_eq!(act(&farm, 1, WorkerAction::Resume, "").await, Some(NotFound));

        let farm = farm.restarted().await;
        assert_eq!(code(farm.service.authenticate(&secret(1))), Some(Removed));
        assert_eq!(code(Worker::new(&farm, "w").call(0.0).await), Some(Removed));
        // Not even once another ledger has had the name.
        let mut successor = Worker::new(&farm, "w");
        (successor.state.worker.ledger, successor.state.intent) =
            ("second".into(), Intent::Leaving);
        successor.call(0.0).await.unwrap();
        assert_eq!(code(enrol(&farm, &shared(&farm), "w", "w", 2).await), Some(Removed));
        assert_eq!(audited(&farm, "w").await[1..], ["remove_worker: sold"]);
    }
}

#[tokio::test]
async fn removal_ends_the_long_poll_of_a_worker_that_never_enrolled() {
    let farm = Farm::on_sqlite().await;
    let [mut doomed, mut other] = ["doomed", "other"].map(|name| Worker::new(&farm, name));
    doomed.call(0.0).await.unwrap();
    let long_poll = waiting(doomed.call(10.0)).await;
    let bystander = waiting(other.call(10.0)).await;
    act(&farm, 1, WorkerAction::Remove, "").await;
    assert_eq!(code(soon(long_poll).await), Some(Removed));
    farm.submit(chain(1)).await;
    assert_eq!(soon(bystander).await.unwrap().assignments.len(), 1);
}

#[tokio::test]
async fn a_new_ledger_takes_the_name_of_a_worker_that_is_away_and_ends_its_credential() {
    for farm in Farm::on_each_database().await {
        let mut old = enrolled(&farm, "w", 1).await;
        old.state.intent = Intent::Leaving;
        old.call(0.0).await.unwrap();
        enrol(&farm, &shared(&farm), "w", "second", 2).await.unwrap();
        assert_eq!(code(old.call(0.0).await), Some(ErrorCode::Unauthenticated));
        let farm = farm.restarted().await;
        let codes = [1, 2].map(|number| code(farm.service.authenticate(&secret(number))));
        assert_eq!(codes, [Some(ErrorCode::Unauthenticated), None]);
    }
}

#[tokio::test]
async fn what_is_done_is_audited_and_what_is_refused_is_not() {
    let farm = Farm::on_sqlite().await;
    Worker::new(&farm, "w").call(0.0).await.unwrap();
    let limit = async |id, project: &str| {
        let projects = WorkerProjects { projects: vec![project.into()] };
        code(farm.service.limit_worker(&farm.admin, WorkerId(id), projects).await)
    };
    assert_eq!(act(&farm, 1, WorkerAction::Approve, "").await, Some(Conflict));
    assert_eq!(act(&farm, 1, WorkerAction::Abandon, "").await, Some(Conflict));
    assert_eq!(act(&farm, 1, WorkerAction::Pause, &"x".repeat(256)).await, Some(Invalid));
    assert_eq!(act(&farm, 2, WorkerAction::Pause, "").await, Some(NotFound));
    assert_eq!([limit(1, "").await, limit(2, "web").await], [Some(Invalid), Some(NotFound)]);
    assert_eq!(farm.sql("SELECT id FROM projects WHERE name = 'web'").await, 0);
    assert_eq!(limit(1, "web").await, Some(NotFound));
    farm.service.create_project(&farm.admin, "web").await.unwrap();
    assert_eq!(
        [act(&farm, 1, WorkerAction::Pause, " fan ").await, limit(1, "web").await],
        [None; 2]
    );
    assert_eq!(audited(&farm, "w").await, ["pause_worker: fan", "limit_worker: web"]);
}
