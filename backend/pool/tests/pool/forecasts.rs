//! When runs are expected to end, against when they do.

use tally_model::RunId;
use tally_pool::{End, Target};
use tally_protocol::api::UnknownEnd;

use crate::farm::{Farm, GIB, JobBuilder, evaluation, job, under_every_policy, worker};

/// Jobs of 10 s, on a farm that has seen enough of them to trust that.
fn steady(farm: &mut Farm, count: u32) -> impl Iterator<Item = JobBuilder> + use<> {
    let lasting = |name: String| job(name).package("steady").secs(10.0);
    farm.add(worker("teacher", 1));
    let run = farm.submit((0..12).map(|index| lasting(format!("lesson {index}"))));
    farm.finish(run);
    farm.act("teacher", tally_protocol::api::WorkerAction::Remove).unwrap();
    (0..count).map(move |index| lasting(index.to_string()))
}

fn end(farm: &Farm, run: RunId) -> Result<End, UnknownEnd> {
    farm.pool.outlook(farm.now).forecast(|| true).runs[&run]
}

#[track_caller]
fn assert_comes_true(farm: &mut Farm, run: RunId) {
    let (End { earliest, likely, latest }, asked_at) = (end(farm, run).unwrap(), farm.now);
    farm.finish(run);
    let ratio = likely.since(asked_at).div_duration_f64(farm.now.since(asked_at));
    assert!((0.9..1.1).contains(&ratio) && (earliest..=latest).contains(&farm.now), "{ratio}");
}

#[test]
fn a_forecast_follows_limits_licences_and_chains() {
    type Case = fn(&mut Farm, u32, JobBuilder) -> JobBuilder;
    let cases: [Case; 3] = [
        |farm, _, job| (farm.configure(|it| it.max_running = Some(2)), job).1,
        |farm, _, job| {
            (farm.configure(|it| _ = it.resources.insert("l".into(), 3)), job.takes("l", 1)).1
        },
        |_, index, job| if index < 4 { job } else { job.needs(index - 4) },
    ];
    for case in cases {
        under_every_policy(|farm| {
            let jobs =
                Vec::from_iter((0..).zip(steady(farm, 40)).map(|(at, job)| case(farm, at, job)));
            (0..8).for_each(|name| farm.add(worker(name, 1)));
            let run = farm.submit(jobs);
            farm.advance(15.0);
            assert_comes_true(farm, run);
        });
    }
}

#[test]
fn a_run_behind_a_prioritized_one_ends_later_and_its_job_has_a_start() {
    let mut farm = Farm::new();
    let mut jobs = steady(&mut farm, 11);
    let (run, urgent) = (farm.submit(jobs.next()), farm.submit(jobs));
    farm.prioritize(Target::Run(urgent), true).unwrap();
    farm.add(worker("w", 1));
    let start = farm.pool.outlook(farm.now).forecast(|| true).starts[&farm.id("0")];
    assert!((95.0..110.0).contains(&start.since(farm.now).as_secs_f64()));
    assert_comes_true(&mut farm, run);
}

#[test]
fn a_play_that_is_cut_short_goes_on_at_its_pace() {
    let mut farm = Farm::new();
    let jobs = steady(&mut farm, 300);
    farm.configure(|it| it.max_running = Some(2));
    (0..4).for_each(|name| farm.add(worker(name, 1)));
    let (run, mut steps) = (farm.submit(jobs), 0..60);
    let end = farm.pool.outlook(farm.now).forecast(|| steps.next().is_some()).runs[&run].unwrap();
    assert!((1400.0..1650.0).contains(&end.likely.since(farm.now).as_secs_f64()), "{end:?}");
}

#[test]
fn an_end_that_cannot_be_known_is_not_made_up() {
    let mut farm = Farm::new();
    let mut jobs = steady(&mut farm, 3);
    let small = farm.submit(jobs.next());
    assert_eq!(end(&farm, small), Err(UnknownEnd::Held), "no worker is online");
    farm.add(worker("w", 4).memory(8 * GIB));
    let huge = farm.submit([jobs.next().unwrap(), jobs.next().unwrap().memory(64 * GIB)]);
    let (new, task) = (farm.submit([job("new")]), farm.submit([evaluation("flake")]));
    assert_eq!(
        [huge, new, task].map(|run| end(&farm, run).err()),
        [UnknownEnd::Held, UnknownEnd::NoHistory, UnknownEnd::MoreJobs].map(Some)
    );
    assert_comes_true(&mut farm, small);
}

#[test]
fn no_start_is_promised_where_the_queue_is_longer_than_a_forecast_can_copy() {
    let mut farm = Farm::new();
    let jobs = steady(&mut farm, 10_100);
    farm.add(worker("w", 1));
    let run = farm.submit(jobs);
    let mut steps = 0..200;
    let forecast = farm.pool.outlook(farm.now).forecast(|| steps.next().is_some());
    assert!(forecast.runs[&run].is_ok() && forecast.starts.is_empty());
}
