//! The queue as people list and count it, and what they may not see of it.

use tally_model::explain::HoldKind;
use tally_model::record::RunOptions;
use tally_model::{JobState, ProjectId};
use tally_protocol::api::{Capacity, QueueFilter};

use crate::farm::{Farm, GIB, derivation, job, worker};

fn names(farm: &Farm, filter: QueueFilter) -> Vec<String> {
    farm.queue(&[1], filter).jobs.into_iter().map(|job| job.name).collect()
}

fn holds(farm: &Farm, project: i64) -> Vec<(HoldKind, u64)> {
    let overview = farm.pool.overview(|id| id.0 == project, farm.now);
    assert!(!overview.approximate);
    overview.holds.iter().map(|count| (count.hold, count.jobs)).collect()
}

/// One job runs, and others wait for three reasons.
fn crowded() -> Farm {
    let mut farm = Farm::new();
    farm.add(worker("w", 2).memory(16 * GIB));
    farm.submit([job("first").memory(10 * GIB), job("after").needs("first")]);
    farm.submit((0..300).map(|index| job(format!("Big {index}")).memory((7 + index % 15) * GIB)));
    farm.submit([job("vm").feature("kvm").cores(2), job("arm").system("aarch64-linux")]);
    farm
}

#[test]
fn the_queue_lists_visible_jobs_prioritized_first_and_then_by_wait() {
    let mut farm = Farm::new();
    for (project, name) in [(1, "old"), (2, "hidden"), (1, "newer"), (1, "urgent"), (1, "newest")] {
        farm.submit_to(ProjectId(project), [job(name)]);
        farm.advance(1.0);
    }
    farm.prioritize(farm.target("urgent"), true).unwrap();
    let page = |skip| QueueFilter { skip: Some(skip), limit: Some(3), ..QueueFilter::default() };
    assert_eq!(names(&farm, page(0)), ["urgent", "old", "newer"]);
    assert_eq!(names(&farm, page(3)), ["newest"]);
    assert_eq!([0, 1].map(|skip| farm.queue(&[1], page(skip)).more), [true, false]);
    assert_eq!(farm.queue(&[1], page(0)).counts.queued, 4);
    assert_eq!(holds(&farm, 1), [(HoldKind::NoWorker, 4)]);
}

#[test]
fn each_count_of_a_hold_is_the_length_of_its_list() {
    use HoldKind::{MissingFeature, MissingSystem, ShortOfMemory, TooLittleMemory};
    let farm = crowded();
    let counts =
        [(ShortOfMemory, 200), (TooLittleMemory, 100), (MissingFeature, 1), (MissingSystem, 1)];
    assert_eq!(holds(&farm, 1), counts);
    for (hold, count) in counts {
        let filter = QueueFilter { hold: Some(hold), limit: Some(1000), ..QueueFilter::default() };
        let jobs = farm.queue(&[1], filter).jobs;
        assert_eq!(jobs.len() as u64, count);
        assert!(jobs.iter().all(|job| farm.hold(&job.name).kind() == hold));
    }
}

#[test]
fn jobs_are_found_by_name_id_system_and_state() {
    let farm = crowded();
    let any = QueueFilter::default;
    let search = |text: &str| names(&farm, QueueFilter { search: Some(text.into()), ..any() });
    assert_eq!(search(" bIG 299"), ["Big 299"]);
    assert_eq!(search(&farm.id("vm").to_string()), ["vm"]);
    assert_eq!(
        names(&farm, QueueFilter { system: Some("aarch64-linux".into()), ..any() }),
        ["arm"]
    );
    for (state, summary) in
        [(JobState::Running, "build stage on w"), (JobState::Blocked, "needs first")]
    {
        let jobs = farm.queue(&[1], QueueFilter { state: Some(state), ..any() }).jobs;
        assert_eq!(Vec::from_iter(jobs.iter().map(|job| &job.summary)), [summary]);
    }
}

#[test]
fn demand_names_first_what_no_worker_offers() {
    let farm = crowded();
    let demand = farm.pool.overview(|_| true, farm.now).demand;
    let rows =
        Vec::from_iter(demand.iter().map(|it| (it.system.as_deref(), it.features.len(), it.slots)));
    assert_eq!(rows, [(None, 1, 2), (Some("aarch64-linux"), 0, 1), (None, 0, 300)]);
    assert_eq!(demand[2].capacity, Capacity { workers: 1, slots: 2, free_slots: 1 });
}

#[test]
fn room_that_is_kept_for_another_projects_job_does_not_name_it() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2).memory(16 * GIB));
    farm.submit_to(ProjectId(2), [job("running").memory(8 * GIB), job("secret").memory(12 * GIB)]);
    farm.prioritize(farm.target("secret"), true).unwrap();
    farm.submit([job("mine").memory(GIB)]);
    assert!(farm.explain("mine").summary.contains("job 2"));

    let mine = |project| project == ProjectId(1);
    let explanation = farm.pool.explain(farm.id("mine"), mine, farm.now).unwrap();
    assert_eq!(
        explanation.summary,
        "Waiting: w is keeping its free slots for another project's job."
    );
    let worker = farm.pool.workers(mine).remove(0);
    assert_eq!(
        (worker.kept.unwrap().job, worker.attempts.len(), worker.other_attempts),
        (None, 0, 1)
    );
    let others = farm.pool.overview(mine, farm.now).other_counts;
    assert_eq!((others.running, others.queued), (1, 1));
}

#[test]
fn a_shared_job_shows_as_part_of_the_run_that_the_caller_sees() {
    let mut farm = Farm::new();
    farm.define([derivation("lib")]);
    farm.build_in(ProjectId(2), RunOptions::default(), &["lib"]);
    let mine = farm.build(&["lib"]);
    for _ in 0..2 {
        let queue = farm.queue(&[1], QueueFilter::default());
        let rows = Vec::from_iter(queue.jobs.iter().map(|job| (job.run, &*job.project)));
        assert_eq!((rows, queue.counts.queued), (vec![(mine, "project 1")], 1));
        assert_eq!(holds(&farm, 1), [(HoldKind::NoWorker, 1)]);
        farm.restart_service();
    }
    assert_eq!(farm.queue(&[1, 2], QueueFilter::default()).jobs.len(), 1);
    assert!(farm.queue(&[3], QueueFilter::default()).jobs.is_empty());
}
