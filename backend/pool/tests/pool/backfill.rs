//! Jobs that go ahead of the leading one.

use tally_model::ProjectId;
use tally_model::explain::Hold;
use tally_model::record::Terms;

use crate::farm::{Farm, GIB, job, worker};
use crate::properties::for_each_seed;

fn farm_of(policy: &str, slots: u32) -> Farm {
    let mut farm = Farm::under(policy);
    farm.add(worker("w", slots).memory(64 * GIB).that(|worker| worker.looks_idle = true));
    farm
}

#[test]
fn a_job_goes_first_only_if_it_ends_in_time_or_fits_beside_the_leading_one() {
    let mut farm = farm_of("priority-fifo", 10);
    farm.submit([
        job("running").cores(5).exactly(100.0),
        job("wide").cores(8).exactly(50.0),
        job("too long").cores(3).exactly(101.0),
        job("unknown").cores(3),
        job("beside").cores(2).exactly(900.0),
        job("also beside").exactly(900.0),
        job("in time").cores(2).exactly(100.0),
    ]);
    assert_eq!(farm.running(), ["running", "beside", "in time"]);
    assert_eq!(["beside", "in time"].map(|name| farm.decision(name).backfilled), [false, true]);
    let hold = Hold::SlotsKept { job: Some(farm.id("wide")), starts_in_secs: Some(100.0) };
    assert_eq!(farm.hold("also beside"), hold);
    assert!(
        farm.explain("wide")
            .summary
            .ends_with("8 slots are being kept for it on w, where it should start in 1 min 40 s.")
    );
    farm.advance(101.0);
    assert_eq!(farm.started_secs("wide"), 100.0);
}

#[test]
fn kept_memory_is_backfilled_by_estimates_where_a_policy_or_the_farm_says_so() {
    for (policy, option, expected) in [
        ("priority-fifo", None, true),
        ("critical-path", None, true),
        ("critical-path", Some(false), false),
        ("resource-aware", None, false),
        ("resource-aware", Some(true), true),
    ] {
        let mut farm = farm_of(policy, 4);
        farm.configure(|settings| settings.backfill = option);
        let sized = |name, secs, gib: u64| job(name).secs(secs).memory(gib * GIB);
        for (name, secs) in [("running", 1000.0), ("short", 50.0), ("long", 2000.0)] {
            farm.teach(sized(name, secs, 1));
        }
        farm.submit([sized("running", 1000.0, 30)]);
        let (large, began) = (farm.submit([sized("large", 10.0, 60)]), farm.secs());
        farm.prioritize(tally_pool::Target::Run(large), true).unwrap();
        farm.submit([sized("long", 2000.0, 8), sized("short", 50.0, 8)]);
        assert_eq!(farm.running()[1..], ["short"][..usize::from(expected)], "{policy} {option:?}");
        farm.finish(large);
        assert_eq!(farm.started_secs("large"), began + 1000.0);
    }
}

#[test]
fn nothing_goes_first_while_the_leading_jobs_start_cannot_be_foreseen() {
    let mut farm = farm_of("priority-fifo", 4);
    farm.teach(job("overrunning").secs(100.0));
    farm.submit([job("overrunning").secs(900.0), job("wide").cores(4)]);
    farm.submit([job("early").exactly(5.0)]);
    farm.advance(200.0);
    farm.submit([job("late").exactly(5.0)]);
    assert_eq!(farm.starts()[1..], ["overrunning", "early"]);
    assert!(matches!(farm.hold("late"), Hold::SlotsKept { starts_in_secs: None, .. }));
}

#[test]
fn kept_room_passes_to_a_run_of_higher_priority() {
    let mut farm = farm_of("priority-fifo", 4);
    farm.submit([job("running").exactly(100.0), job("wide").cores(4)]);
    let higher = |priority| Terms { priority, ..Terms::default() };
    farm.submit_on(ProjectId(1), higher(1), [job("wider").cores(4)]);
    farm.submit_on(ProjectId(1), higher(2), [job("narrow").exactly(500.0)]);
    farm.advance(600.0);
    assert_eq!(farm.starts(), ["running", "narrow", "wider", "wide"]);
}

#[test]
fn with_true_estimates_backfill_never_delays_the_leading_job() {
    const SLOTS: u32 = 16;
    let backfilled = std::cell::Cell::new(0);
    for_each_seed(40, |rng| {
        let mut farm = farm_of("priority-fifo", SLOTS);
        let mut last = None;
        for name in 0..30 {
            let (cores, secs) = (rng.u32(1..=SLOTS).min(rng.u32(1..=SLOTS)), rng.u32(1..100));
            let bytes = rng.u64(1..=60).min(rng.u64(1..=60)) * GIB;
            last = Some(farm.submit([job(name).cores(cores).memory(bytes).exactly(secs.into())]));
            farm.advance(f64::from(rng.u32(0..15)) + 0.01);
        }
        farm.finish(last.unwrap());
        farm.advance(3000.0);

        // A job leads once it is there and all before it have started.
        let mut attempts = Vec::from_iter(farm.store.attempts.values());
        attempts.sort_by_key(|attempt| attempt.job);
        assert_eq!(attempts.len(), 30);
        for (place, leader) in attempts.iter().enumerate() {
            let Some(previous) = attempts[..place].iter().max_by_key(|it| it.id) else { continue };
            let leads_at =
                previous.started_at.max(farm.store.jobs[&leader.job].status.ready_at.unwrap());
            let begun = Vec::from_iter(
                attempts.iter().filter(|it| it.id <= previous.id && it.id != leader.id),
            );
            let end =
                |attempt: &tally_model::record::AttemptRecord| attempt.end.as_ref().unwrap().at;
            let fits_at = |time: &_| {
                let there = begun
                    .iter()
                    .filter(|it| end(it) > *time)
                    .map(|it| &it.context)
                    .chain([&leader.context]);
                there.clone().map(|it| it.cores).sum::<u32>() <= SLOTS
                    && there.map(|it| it.predicted_bytes).sum::<u64>() <= 64 * GIB
            };
            let moments = begun.iter().map(|it| end(it).max(leads_at)).chain([leads_at]);
            assert!(
                leader.started_at <= moments.filter(fits_at).min().unwrap(),
                "job {} was delayed",
                leader.job
            );
        }
        backfilled.set(
            backfilled.get() + farm.store.decisions.values().filter(|it| it.backfilled).count(),
        );
    });
    assert!(backfilled.get() > 0);
}
