//! Counted resources and reservations.

use std::time::Duration;

use serde_json::json;
use tally_model::Timestamp;
use tally_model::explain::Hold;
use tally_protocol::api::{AuditAction, ErrorCode, NewReservation, Resource, Role};
use tally_service::Result;

use crate::farm::{Farm, code, one_job_in};
use crate::worker::Worker;

async fn submit_taking(farm: &Farm, project: &str, resource: &str, count: u32) {
    let job = json!({"name": "a", "command": "true", "resources": {resource: count}});
    farm.submit(json!({"project": project, "jobs": [job]})).await;
}

async fn set(
    farm: &Farm,
    name: &str,
    worker: Option<&str>,
    count: Option<u32>,
) -> Result<Vec<Resource>> {
    farm.service.set_resource(&farm.admin, name.into(), worker.map(Into::into), count).await
}

/// A worker with one GPU, which the farm has heard from, and the project `mine` to reserve it for.
async fn with_gpu(farm: &Farm) -> Worker {
    farm.service.create_project(&farm.admin, "mine").await.unwrap();
    let mut worker = Worker::new(farm, "w");
    worker.state.worker.resources.insert("gpu".into(), 1);
    worker.call(0.0).await.unwrap();
    worker
}

/// For the project `mine`, and for an hour.
fn reservation(worker: Option<&str>, resource: Option<&str>) -> NewReservation {
    NewReservation {
        project: "mine".into(),
        worker: worker.map(Into::into),
        resource: resource.map(Into::into),
        count: None,
        until: Timestamp::now() + Duration::from_hours(1),
    }
}

#[tokio::test]
async fn a_higher_count_for_the_farm_starts_a_job_at_once() {
    let farm = Farm::from_file("resources.licence = 1").await;
    submit_taking(&farm, "a", "licence", 1).await;
    submit_taking(&farm, "a", "licence", 1).await;
    let (mut first, mut second) = (Worker::new(&farm, "first"), Worker::new(&farm, "second"));
    first.take().await;
    assert!(matches!(farm.hold_on(&mut second, 2).await, Hold::ResourceBusy { free: 0, .. }));
    second.is_woken_by(2, set(&farm, "licence", None, Some(2))).await;

    // What is running goes on above the file's count.
    let [licence] = set(&farm, "licence", None, None).await.unwrap().try_into().unwrap();
    assert_eq!((licence.total, licence.in_use), (1, 2));
    assert_eq!(
        farm.audited(AuditAction::SetResource).await,
        ["resource licence: set, from 1 to 2", "resource licence: unset, from 2 to 1"]
    );
}

#[tokio::test]
async fn a_workers_count_wins_over_its_report_through_a_restart() {
    for farm in Farm::on_each_database().await {
        with_gpu(&farm).await;
        set(&farm, "gpu", Some("w"), Some(0)).await.unwrap();
        submit_taking(&farm, "a", "gpu", 1).await;
        let farm = farm.restarted().await;
        let mut worker = with_gpu(&farm).await;
        assert!(matches!(
            farm.hold_on(&mut worker, 1).await,
            Hold::ResourceMissing { total: 0, .. }
        ));
        worker.is_woken_by(1, set(&farm, "gpu", Some("w"), None)).await;
    }
}

#[tokio::test]
async fn a_count_is_refused_for_the_wrong_holder() {
    let farm = Farm::from_file("resources.licence = 1").await;
    with_gpu(&farm).await;
    let before = farm.service.resources(&farm.admin).await.unwrap();
    for (name, worker, count, expected) in [
        ("gpu", None, 4, ErrorCode::Conflict),
        ("licence", Some("w"), 4, ErrorCode::Conflict),
        ("gpu", Some("absent"), 4, ErrorCode::NotFound),
        ("gpu", Some("w"), u32::MAX, ErrorCode::Invalid),
        (" ", Some("w"), 4, ErrorCode::Invalid),
    ] {
        assert_eq!(code(set(&farm, name, worker, Some(count)).await), Some(expected), "{name}");
    }
    assert_eq!(farm.service.resources(&farm.admin).await.unwrap(), before);
    assert!(farm.audited(AuditAction::SetResource).await.is_empty());
}

#[tokio::test]
async fn a_reservation_holds_others_through_a_restart_and_its_release_starts_them_at_once() {
    for (new, described) in [
        (reservation(Some("w"), None), "w for mine"),
        (reservation(Some("w"), Some("gpu")), "1 of gpu on w for mine"),
        (reservation(None, Some("licence")), "1 of licence for mine"),
    ] {
        let farm = Farm::from_file("resources.licence = 1").await;
        with_gpu(&farm).await;
        let resource = new.resource.clone().unwrap_or("gpu".into());
        let made = farm.service.reserve(&farm.admin, new).await.unwrap();
        submit_taking(&farm, "other", &resource, 1).await;

        let farm = farm.restarted().await;
        let mut worker = with_gpu(&farm).await;
        assert!(matches!(farm.hold_on(&mut worker, 1).await, Hold::Reserved { .. }), "{described}");
        submit_taking(&farm, "mine", &resource, 1).await;
        worker.take().await;
        worker.succeed().await;
        worker.is_woken_by(1, farm.service.release(&farm.admin, made.id)).await;

        assert_eq!(farm.service.reservations(&farm.admin).await.unwrap(), []);
        assert_eq!(
            code(farm.service.release(&farm.admin, made.id).await),
            Some(ErrorCode::NotFound)
        );
        assert_eq!(
            farm.audited(AuditAction::Release).await,
            [format!("reservation 1: {described}")]
        );
    }
}

#[tokio::test]
async fn a_reservation_that_runs_out_starts_waiting_jobs() {
    let farm = Farm::on_sqlite().await;
    let mut worker = with_gpu(&farm).await;
    let until = Timestamp::now() + Duration::from_secs(2);
    let new = NewReservation { until, ..reservation(Some("w"), None) };
    farm.service.reserve(&farm.admin, new).await.unwrap();
    farm.submit(one_job_in("other")).await;
    worker.take().await;
    assert!(farm.job(1).await.started_at.unwrap() >= until);
}

#[tokio::test]
async fn a_reservation_must_be_possible_and_names_only_ones_own_project() {
    let farm = Farm::from_file("resources.licence = 1").await;
    with_gpu(&farm).await;
    farm.service.reserve(&farm.admin, reservation(Some("w"), None)).await.unwrap();
    let licence = || reservation(None, Some("licence"));
    for (new, why) in [
        (reservation(Some("w"), None), "reservation 1 has that worker"),
        (reservation(Some("absent"), None), "no worker named"),
        (reservation(None, None), "name a worker, or a resource"),
        (NewReservation { count: Some(2), ..licence() }, "the farm has 1"),
        (NewReservation { until: Timestamp::default(), ..licence() }, "in the future"),
        (NewReservation { project: "\0".into(), ..licence() }, "a project's name"),
    ] {
        let error = farm.service.reserve(&farm.admin, new).await.unwrap_err();
        assert!(error.message.contains(why), "{error}");
    }
    for (project, shown) in [("mine", Some("mine")), ("other", None)] {
        let member = farm.caller(Role::Member, &[project]).await;
        let [only] = farm.service.reservations(&member).await.unwrap().try_into().unwrap();
        assert_eq!(only.project.as_deref(), shown);
    }
    assert_eq!(farm.audited(AuditAction::Reserve).await.len(), 1);
}
