//! Pool, store and workers under every fault at once. Besides what is checked here, the invariants after
//! each step rule out any job that waits beside a worker without a named hold.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use tally_model::record::Work;
use tally_model::{JobId, JobState, Outcome, RunId, RunState};
use tally_pool::{Settings, Target};
use tally_rules::Policy;

use super::for_each_seed;
use crate::farm::{Farm, GIB, JobBuilder, Network, job, worker};

const LICENCES: u32 = 2;
const GPUS: u32 = 2;
const MEMORY: u64 = 16 * GIB;

fn farm(rng: &mut Rng) -> Farm {
    let policy = rng.choice(Policy::built_in()).unwrap();
    let resources = [("licence".into(), LICENCES)].into();
    // No job may fail for its bad luck, so each has to succeed in the end.
    let settings = Settings { policy, resources, max_attempts: u32::MAX, ..Settings::default() };
    let mut farm =
        Farm::with(Settings { max_running: rng.bool().then(|| rng.u32(1..6)), ..settings });
    for index in 0..rng.u32(1..4) {
        let machine = worker(index, rng.u32(2..5)).memory(MEMORY).with("gpu", GPUS);
        farm.add(machine.that(|worker| {
            worker.process = rng.bool().then_some(1);
            // Far away, so that many jobs are assigned ahead. Without a figure, none are.
            worker.round_trip_secs = rng.choice([None, Some(0.1), Some(2.0), Some(5.0)]).unwrap();
            worker.upload_secs = rng.choice([0.0, 3.0]).unwrap();
        }));
    }
    farm
}

fn any_job(rng: &mut Rng, name: usize) -> JobBuilder {
    // Jobs of one name share a history, and some keep to it.
    let secs = if rng.bool() { 2.0 + 3.0 * name as f64 } else { rng.f64().powi(2) * 60.0 };
    let mut job = job(name).secs(secs).differs_each_time();
    if name > 0 && rng.bool() {
        job = job.needs(rng.usize(..name));
    }
    if rng.u32(0..8) > 0 {
        job = job.input("source", 1000);
    }
    match rng.u32(0..8) {
        0 | 1 => job.takes("licence", rng.u32(1..=LICENCES)),
        2 => job.takes("gpu", rng.u32(1..=GPUS)),
        3 | 4 => job.memory(rng.u64(GIB..14 * GIB)),
        5 => job.cores(2),
        6 => job.input("file", GIB),
        _ => job,
    }
}

/// What the service has told its clients.
#[derive(Default)]
struct Promises {
    /// With the number of their jobs.
    runs: BTreeMap<RunId, usize>,
    cancelled: BTreeSet<RunId>,
}

fn strike(network: &mut Network, promises: &mut Promises, rng: &mut Rng) {
    let farm = &mut network.farm;
    let machine = rng.usize(..farm.machines.len());
    let name = &farm.machines[machine].info.name;
    let has_twin = farm.machines.iter().filter(|other| other.info.name == *name).count() > 1;
    match rng.u32(0..40) {
        0..=4 => {
            let jobs = rng.usize(1..9);
            let is_acknowledged = farm.doomed_commit.is_none();
            let run = farm.submit((0..jobs).map(|name| any_job(rng, name)));
            promises.runs.extend(is_acknowledged.then_some((run, jobs)));
        }
        5 => {
            let run = RunId(rng.i64(1..=farm.store.runs.len() as i64 + 1));
            promises.cancelled.extend(farm.cancel(Target::Run(run)).ok().map(|_| run));
        }
        6 | 7 => farm.machines[machine].reboot(),
        // A new ledger would end the credential of the twin, which then stops.
        8 if rng.bool() && !has_twin => farm.machines[machine].reinstall(),
        9 => farm.save_checkpoint(),
        10 | 11 => network.crash_service(),
        12 => farm.now = farm.now + Duration::from_secs(rng.u64(..3600)),
        13 => {
            // The clock of the next service may be behind.
            farm.now = farm.now - Duration::from_secs(rng.u64(..3600));
            network.crash_service();
        }
        14 => network.trouble = rng.choice([0.0, 0.1, 0.3, 1.0]).unwrap(),
        15 => {
            let to = farm.now + Duration::from_secs(rng.u64(..7200)) - Duration::from_secs(3600);
            farm.step_clock(to);
        }
        16 if !has_twin && farm.machines[machine].process.is_some() => {
            farm.machines.push(farm.machines[machine].twin(1_000_000));
        }
        17 => {
            let run = RunId(rng.i64(1..=farm.store.runs.len() as i64 + 1));
            _ = farm.prioritize(Target::Run(run), true);
        }
        _ => {}
    }
}

/// It goes by what the workers really run, whatever the service believes.
fn assert_nothing_is_overcommitted(farm: &Farm) {
    let definition = |job: JobId| &farm.store.jobs[&job].definition;
    let mut licences = 0;
    for machine in &farm.machines {
        let (cores, mut bytes, mut gpus) = (machine.working_cores(), 0, BTreeSet::new());
        for assignment in machine.assignments() {
            let job = definition(assignment.job);
            bytes += job.memory_bytes;
            licences += job.requirements.resources.get("licence").unwrap_or(&0);
            let mut given = assignment.indices.get("gpu").into_iter().flatten();
            assert!(given.all(|index| *index < GPUS && gpus.insert(*index)), "a GPU is shared");
        }
        assert!(cores <= machine.info.slots, "{cores} slots are in use");
        assert!(bytes <= MEMORY, "{bytes} bytes are in use");
    }
    assert!(licences <= LICENCES, "{licences} licences are in use");
    let running = farm.machines.iter().flat_map(|machine| machine.assignments()).count() as u32;
    let limit = farm.pool.settings().max_running;
    assert!(limit.is_none_or(|limit| running <= limit), "{running} attempts are running");
}

fn assert_promises_are_kept(farm: &Farm, promises: &Promises) {
    for (run, jobs) in &promises.runs {
        assert_eq!(farm.store.jobs.values().filter(|job| job.run == *run).count(), *jobs);
    }
    for job in farm.store.jobs.values() {
        let attempts = farm.store.attempts.values().filter(|attempt| attempt.job == job.id);
        let ends = attempts.filter_map(|attempt| attempt.end.as_ref());
        let accepted = ends.filter(|end| end.outcome == Outcome::Succeeded).count();
        let has_succeeded = job.status.state == JobState::Succeeded;
        assert_eq!(accepted, usize::from(has_succeeded), "job {}", job.id);
        assert!(has_succeeded || promises.cancelled.contains(&job.run), "{job:?}");
    }
    assert_each_result_is_of_one_attempt(farm);
}

/// No attempt ran twice. A job's outputs are those of the attempt that was accepted, and whatever
/// needed the job got those, and none of an attempt that lost.
fn assert_each_result_is_of_one_attempt(farm: &Farm) {
    let mut started = BTreeMap::new();
    for (assignment, outputs) in farm.machines.iter().flat_map(|machine| &machine.history) {
        let id = assignment.attempt;
        assert!(started.insert(id, outputs).is_none(), "attempt {id} was started twice");
        let Work::Command(command) = &assignment.work else { continue };
        for need in &farm.store.jobs[&assignment.job].needs {
            let accepted = &farm.store.jobs[need].status.progress.outputs;
            assert!(!accepted.is_empty() && command.inputs.ends_with(accepted), "attempt {id}");
        }
    }
    for attempt in farm.store.attempts.values() {
        if attempt.end.as_ref().is_some_and(|end| end.outcome == Outcome::Succeeded) {
            let accepted = &farm.store.jobs[&attempt.job].status.progress.outputs;
            assert_eq!(**accepted, **started[&attempt.id]);
        }
    }
}

#[test]
fn whatever_goes_wrong_nothing_is_lost_doubled_or_overcommitted_and_all_work_ends() {
    let (ahead, handed_back) = (Cell::new(0), Cell::new(0));
    for_each_seed(300, |rng| {
        let (mut network, mut promises) = (Network::around(farm(rng)), Promises::default());
        network.trouble = rng.f64() * 0.4;
        for _ in 0..80 {
            network.farm.doomed_commit = (rng.u32(0..20) == 0).then(|| rng.bool());
            let was_doomed = network.farm.doomed_commit.is_some();
            strike(&mut network, &mut promises, rng);
            if was_doomed && network.farm.doomed_commit.is_none() {
                network.crash_service();
            }
            network.step(Duration::from_secs_f64(rng.f64().powi(3) * 15.0), rng);
            assert_nothing_is_overcommitted(&network.farm);
        }

        network.trouble = 0.0;
        let is_busy = |farm: &Farm| {
            let mut runs = farm.store.runs.values();
            runs.any(|run| run.status.state == RunState::Running)
                || farm.store.open_attempts().next().is_some()
        };
        for steps in 0.. {
            if !is_busy(&network.farm) {
                break;
            }
            let queue = || network.farm.queue(&[1], Default::default()).jobs;
            assert!(steps < 5000, "the farm is stuck: {:#?}", queue());
            network.step(Duration::from_secs(8), rng);
            assert_nothing_is_overcommitted(&network.farm);
        }
        assert_promises_are_kept(&network.farm, &promises);
        let store = &network.farm.store;
        ahead.update(|count| count + store.decisions.values().filter(|it| it.ahead).count());
        let ends = store.attempts.values().filter_map(|attempt| attempt.end.as_ref());
        handed_back.update(|count| count + ends.filter(|end| end.unstarted).count());
    });
    let is_replay = std::env::var_os("TALLY_SEED").is_some();
    assert!(is_replay || (handed_back.get() > 0 && ahead.get() > handed_back.get()));
}
