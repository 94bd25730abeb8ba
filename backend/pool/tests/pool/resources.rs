//! Counted resources and reservations.

use tally_model::explain::Hold;
use tally_model::{JobState, ProjectId};
use tally_pool::Refusal;

use crate::farm::{Farm, job, under_every_policy, worker};

fn indices(farm: &Farm, name: &str) -> Vec<u32> {
    farm.attempts(name)[0].context.indices["gpu"].clone()
}

#[test]
fn cpu_jobs_start_while_gpu_jobs_lead_the_queue_and_all_gpus_are_busy() {
    under_every_policy(|farm| {
        farm.add(worker("w", 64).with("gpu", 4));
        let gpu_jobs = farm.submit((0..8).map(|index| job(index).takes("gpu", 1).secs(500.0)));
        farm.prioritize(tally_pool::Target::Run(gpu_jobs), true).unwrap();
        farm.advance(100.0);
        farm.submit((10..50).map(job));
        assert_eq!(farm.running().len(), 44);
        let hold = Hold::ResourceBusy {
            resource: "gpu".into(),
            wanted: 1,
            free: 0,
            of_farm: false,
            unconfirmed: 0,
        };
        assert_eq!(farm.hold("7"), hold);
    });
}

#[test]
fn each_attempt_gets_indices_that_no_other_has_even_across_a_restart() {
    let mut farm = Farm::new();
    farm.add(worker("plain", 8).speed(2.0));
    farm.add(worker("w", 8).with("gpu", 4));
    farm.submit([
        job("a").takes("gpu", 1),
        job("b").takes("gpu", 2).secs(99.0),
        job("huge").takes("gpu", 5),
    ]);
    assert_eq!(
        farm.warnings,
        [r#"job "huge" will wait: there is no worker with 5 of the resource gpu"#]
    );
    farm.advance(11.0);
    farm.restart_service();
    farm.submit([job("c").takes("gpu", 2)]);
    assert_eq!(["a", "b", "c"].map(|name| indices(&farm, name)), [&[0][..], &[1, 2], &[0, 3]]);
    assert_eq!(farm.machines[1].assignments().last().unwrap().indices["gpu"], [0, 3]);
}

#[test]
fn counts_change_while_running() {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.resources = [("licence".into(), 1)].into());
    farm.add(worker("w", 8).with("gpu", 1));
    farm.submit(["l1", "l2"].map(|name| job(name).takes("licence", 1)));
    farm.submit(["g1", "g2", "g3"].map(|name| job(name).takes("gpu", 1)));
    farm.configure(|settings| settings.resources = [("licence".into(), 2)].into());
    let set = |farm: &mut Farm, name: &str, count| {
        farm.command(|pool, _| pool.set_worker_resource("w", name.into(), count))
    };
    set(&mut farm, "gpu", Some(2)).unwrap();
    assert_eq!(farm.running(), ["l1", "l2", "g1", "g2"]);
    assert!(set(&mut farm, "licence", Some(1)).is_err());

    set(&mut farm, "gpu", Some(0)).unwrap();
    farm.advance(20.0);
    assert!(matches!(farm.hold("g3"), Hold::ResourceMissing { total: 0, .. }));
    set(&mut farm, "gpu", None).unwrap();
    let listed = farm.pool.resources().into_iter().map(|it| (it.name, it.total, it.in_use));
    assert_eq!(Vec::from_iter(listed), [("licence".into(), 2, 0), ("gpu".into(), 1, 1)]);
}

#[test]
fn a_reserved_worker_is_its_projects_until_the_time_even_after_a_restart() {
    under_every_policy(|farm| {
        farm.add(worker("w", 2));
        farm.reserve(2, Some("w"), None, 123).unwrap();
        assert!(matches!(farm.reserve(1, Some("w"), None, 5), Err(Refusal::Conflict(_))));
        farm.restart_service();
        farm.submit([job("theirs")]);
        farm.submit_to(ProjectId(2), [job("ours")]);
        assert_eq!(farm.running(), ["ours"]);
        assert_eq!(farm.hold("theirs"), Hold::Reserved { resource: None, remaining_secs: 123.0 });
        assert_eq!(farm.pool.reservations(|project| project.0 == 1)[0].project, None);
        farm.advance(200.0);
        assert_eq!(farm.started_secs("theirs"), 123.0);
    });
}

#[test]
fn a_reserved_resource_leaves_the_rest_to_others_and_is_released_at_once() {
    for (holder, resource) in [(None, "licence"), (Some("w"), "gpu")] {
        let mut farm = Farm::new();
        farm.configure(|settings| settings.resources = [("licence".into(), 3)].into());
        farm.add(worker("w", 8).with("gpu", 3));
        let id = farm.reserve(2, holder, Some((resource, 2)), 999).unwrap().id;
        assert!(farm.reserve(3, holder, Some((resource, 2)), 999).is_err());
        farm.submit_to(ProjectId(2), [job("ours").takes(resource, 1)]);
        farm.submit(["a", "b"].map(|name| job(name).takes(resource, 1)));
        assert_eq!(farm.running(), ["ours", "a"]);
        assert!(matches!(farm.hold("b"), Hold::Reserved { resource: Some(_), .. }));
        farm.command(|pool, now| pool.release(id, now)).unwrap();
        assert_eq!(farm.state("b"), JobState::Running);
        assert!(matches!(farm.pool.release(id, farm.now), Err(Refusal::Unknown(_))));
    }
}

#[test]
fn a_reservation_that_makes_no_sense_is_refused() {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.resources = [("licence".into(), 3)].into());
    farm.add(worker("w", 1));
    let cases = [
        (None, None, 9, "name a worker"),
        (Some("w"), None, 0, "in the future"),
        (Some("absent"), None, 9, "no worker named"),
        (Some("w"), Some(("licence", 1)), 9, "across the farm"),
        (None, Some(("gpu", 1)), 9, "the farm has 0"),
    ];
    for (worker, resource, secs, expected) in cases {
        assert!(
            farm.reserve(1, worker, resource, secs).unwrap_err().to_string().contains(expected),
            "{expected}"
        );
    }
    assert_eq!(farm.pool.reservations(|_| true), []);
}

/// Submits a job of 25 s every 10 s, so that some of the resource is always in use.
fn stream(farm: &mut Farm, resource: &str, secs: u32) {
    for _ in 0..secs / 10 {
        farm.submit([job("small").takes(resource, 1).secs(25.0)]);
        farm.advance(10.0);
    }
}

#[test]
fn a_resource_is_kept_for_a_job_that_takes_several() {
    for resource in ["licence", "gpu"] {
        under_every_policy(|farm| {
            farm.configure(|settings| settings.resources = [("licence".into(), 4)].into());
            farm.add(worker("w", 8).with("gpu", 4));
            stream(farm, resource, 20);
            farm.submit([job("large").takes(resource, 4)]);
            stream(farm, resource, 70);
            let job_id = Some(farm.id("large"));
            assert_eq!(
                farm.hold("small"),
                Hold::ResourceKept { resource: resource.into(), job: job_id }
            );
            farm.submit([job("plain")]);
            assert_eq!(farm.state("plain"), JobState::Running);
            stream(farm, resource, 30);
            assert_eq!(farm.started_secs("large"), 95.0);
        });
    }
}

#[test]
fn a_prioritized_job_has_its_resources_kept_at_once_and_on_one_worker() {
    let mut farm = Farm::new();
    farm.add(worker("a", 8).with("gpu", 2));
    farm.add(worker("b", 8).with("gpu", 2));
    farm.submit(["on a", "on b"].map(|name| job(name).takes("gpu", 1).secs(500.0)));
    farm.submit([job("large").takes("gpu", 2)]);
    farm.prioritize(farm.target("large"), true).unwrap();
    farm.submit(["x", "y"].map(|name| job(name).takes("gpu", 1)));
    assert_eq!(farm.running(), ["on a", "on b", "x"]);
    farm.cancel(farm.target("large")).unwrap();
    assert_eq!(farm.state("y"), JobState::Running);
}

#[test]
fn nothing_is_kept_for_a_job_that_could_not_start_anyway() {
    let mut farm = Farm::new();
    farm.configure(|settings| settings.resources = [("licence".into(), 2)].into());
    farm.add(worker("w", 8).memory(4 << 30));
    let large = |name| job(name).takes("licence", 2);
    farm.submit([large("elsewhere").feature("kvm"), large("huge").memory(8 << 30)]);
    farm.advance(100.0);
    farm.submit([job("small").takes("licence", 1)]);
    assert_eq!(farm.running(), ["small"]);
}
