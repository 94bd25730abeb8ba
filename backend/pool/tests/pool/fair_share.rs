//! The policies `fair-share` and `priority-fifo`, and limits on concurrency.

use std::time::Duration;

use tally_model::ProjectId;
use tally_model::explain::Hold;
use tally_model::record::Terms;
use tally_pool::ProjectSettings;

use crate::farm::{Farm, JobBuilder, job, projects, under_every_policy, worker};

const SECOND: ProjectId = ProjectId(2);

fn many(prefix: &str, count: usize, secs: f64) -> impl Iterator<Item = JobBuilder> {
    (0..count).map(move |index| {
        job(format!("{prefix}{index}")).package(prefix).secs(secs + (index % 7) as f64)
    })
}

/// The second project's part of the slot time from then until now.
fn part_of_second(farm: &Farm, since_secs: f64) -> f64 {
    let since = farm.now - Duration::from_secs_f64(farm.secs() - since_secs);
    let mut secs = [0.0; 2];
    for attempt in farm.store.attempts.values() {
        let end = attempt.end.as_ref().map_or(farm.now, |end| end.at);
        secs[usize::from(attempt.context.project == SECOND)] +=
            end.since(attempt.started_at.max(since)).as_secs_f64();
    }
    secs[1] / (secs[0] + secs[1])
}

fn farm_of(slots: u32) -> Farm {
    let mut farm = Farm::under("fair-share");
    farm.add(worker("w", slots).that(|worker| worker.looks_idle = true));
    farm
}

#[test]
fn a_second_project_gets_about_half_of_the_freed_slots_at_once_in_work_time() {
    let mut farm = farm_of(10);
    farm.submit(many("a", 5000, 10.0));
    farm.advance(100.0);
    farm.submit_to(SECOND, many("b", 10, 200.0));
    farm.advance(16.0);
    let running = farm.running().iter().filter(|name| name.starts_with('b')).count();
    assert!((5..=6).contains(&running), "{running}");
    farm.advance(180.0);
    let part = part_of_second(&farm, 100.0);
    assert!((0.45..0.6).contains(&part), "{part}");
}

#[test]
fn a_single_project_keeps_all_slots_busy() {
    let mut farm = farm_of(10);
    farm.submit(many("a", 100, 10.0));
    for _ in 0..10 {
        assert_eq!(farm.running().len(), 10);
        farm.advance(7.0);
    }
}

#[test]
fn weights_divide_even_a_single_slot() {
    for slots in [1, 8] {
        let mut farm = farm_of(slots);
        let heavy = ProjectSettings { weight: 3.0, max_running: None };
        farm.configure(|settings| settings.projects = [(SECOND, heavy)].into());
        farm.submit(many("a", 400, 5.0));
        farm.submit_to(SECOND, many("b", 200, 40.0));
        farm.advance(1000.0);
        let part = part_of_second(&farm, 10.0);
        assert!((0.7..0.8).contains(&part), "{part} on {slots}");
    }
}

#[test]
fn usage_survives_a_restart_and_halves_with_each_half_life() {
    let mut farm = farm_of(1);
    farm.configure(|settings| settings.usage_half_life = Duration::from_secs(1000));
    farm.teach(job("past").secs(500.0));
    farm.restart_service();
    let recent = |farm: &Farm| farm.pool.shares(&projects(&[1]), farm.now)[0].recent_slots;
    let before = recent(&farm);
    farm.advance(1000.0);
    assert!(before > 0.3 && (recent(&farm) * 2.0 - before).abs() < 1e-9, "{before}");

    farm.submit([job("filler"), job("old")]);
    farm.submit_to(SECOND, [job("new")]);
    farm.advance(11.0);
    assert_eq!(farm.running(), ["new"]);
}

#[test]
fn a_project_without_work_for_a_worker_leaves_the_bonus_there_to_the_next() {
    let mut farm = farm_of(4);
    farm.submit_to(ProjectId(3), [job("vm").feature("kvm")]);
    farm.submit(many("a", 100, 5.0));
    farm.advance(20.0);
    farm.submit_to(SECOND, many("b", 100, 50.0));
    farm.advance(12.0);
    assert!(farm.running().iter().filter(|name| name.starts_with('b')).count() >= 2);
}

#[test]
fn a_cohort_goes_on_together_once_its_first_job_starts() {
    for (cohort, expected) in [(false, 2..=3), (true, 4..=4)] {
        let mut farm = farm_of(4);
        farm.submit(many("a", 100, 5.0));
        farm.submit_on(SECOND, Terms { cohort, ..Terms::default() }, many("b", 4, 500.0));
        farm.advance(5.5);
        farm.restart_service();
        farm.advance(30.0);
        let running = farm.running().iter().filter(|name| name.starts_with('b')).count();
        assert!(expected.contains(&running), "{running}");
    }
}

#[test]
fn a_cohort_takes_the_slots_that_are_free_when_its_first_job_starts() {
    let mut farm = Farm::under("fair-share");
    farm.submit_on(ProjectId(1), Terms { cohort: true, ..Terms::default() }, many("a", 4, 100.0));
    farm.submit_to(SECOND, many("b", 4, 100.0));
    farm.add(worker("w", 4));
    assert_eq!(farm.running(), ["a0", "a1", "a2", "a3"]);
}

#[test]
fn limits_hold_under_every_policy_and_lift_at_once() {
    under_every_policy(|farm| {
        let limited = ProjectSettings { max_running: Some(2), ..ProjectSettings::default() };
        farm.configure(|settings| {
            (settings.max_running, settings.projects) = (Some(3), [(ProjectId(1), limited)].into())
        });
        farm.add(worker("w", 16));
        farm.submit(["a", "b", "c"].map(job));
        farm.submit_to(SECOND, ["d", "e"].map(job));
        assert_eq!(farm.running(), ["a", "b", "d"]);
        assert_eq!(farm.hold("c"), Hold::ProjectLimit { limit: 2, unconfirmed: 0 });
        assert_eq!(farm.hold("e"), Hold::FarmLimit { limit: 3, unconfirmed: 0 });
        farm.configure(|settings| settings.max_running = None);
        assert_eq!(farm.running(), ["a", "b", "d", "e"]);
    });
}

#[test]
fn priority_comes_first_then_the_run_then_the_order_of_its_jobs() {
    let mut farm = Farm::under("priority-fifo");
    let on = |priority| Terms { priority, ..Terms::default() };
    let low = farm.submit_on(ProjectId(1), on(-100), [job("low")]);
    farm.submit([job("first").secs(999.0), job("second").needs("first"), job("third").secs(1.0)]);
    farm.advance(5000.0);
    farm.submit([job("later")]);
    farm.submit_on(SECOND, on(1), [job("higher")]);
    let raised = farm.submit([job("raised")]);
    farm.command(|pool, _| pool.modify(raised, on(2), Vec::new())).unwrap();
    farm.submit_on(SECOND, on(-100), [job("prioritized")]);
    farm.prioritize(farm.target("prioritized"), true).unwrap();
    farm.restart_service();
    farm.add(worker("w", 1));
    farm.finish(low);
    assert_eq!(
        farm.starts(),
        ["prioritized", "raised", "higher", "first", "second", "third", "later", "low"]
    );
}

#[test]
fn a_job_that_joins_an_earlier_run_late_still_goes_before_a_later_run() {
    let mut farm = Farm::under("priority-fifo");
    farm.define([crate::farm::derivation("late")]);
    let earlier = farm.begin(Default::default());
    farm.submit([job("later run")]);
    farm.extend(earlier, farm.plan(&["late"]));
    farm.add(worker("w", 1));
    assert_eq!(farm.running(), ["late"]);
}
