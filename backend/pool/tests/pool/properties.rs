//! Random farms under random commands. After each step the invariants are checked, among them that
//! the search ranks every job as the plain scan does. A failure names its seed; to replay one, set
//! `TALLY_SEED`. `TALLY_SEEDS` sets how many are tried.

mod controls;
mod disasters;
mod expressions;
mod sentences;

use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use tally_model::record::{JobCounts, RunOptions, RunRecord};
use tally_model::units::Span;
use tally_model::{JobId, JobKind, JobState, Outcome, ProjectId, RunId};
use tally_pool::{Settings, Target};
use tally_protocol::poll::Intent;
use tally_rules::{Bound, Points, Policy, Reads, Reason, Rule, Score, rules};

use crate::farm::{Farm, GIB, JobBuilder, Machine, Upstream, derivation, evaluation, job, worker};

pub(crate) fn for_each_seed(default_count: u64, property: impl Fn(&mut Rng)) {
    let setting = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let seeds = setting("TALLY_SEED")
        .map_or(0..setting("TALLY_SEEDS").unwrap_or(default_count), |seed| seed..seed + 1);
    for seed in seeds {
        println!("seed {seed}");
        property(&mut Rng::with_seed(seed));
    }
}

/// Neither monotone nor the same for jobs that are alike, so only its cap bounds it.
static ERRATIC: Rule = Rule {
    name: "ErraticRule",
    description: "",
    bound: Bound::Cap(Points::new(600.0)),
    reads: Reads::Basics,
    score: |job, worker, _| match (job.id + i64::from(worker.running_builds)) % 7 {
        0 if worker.running_builds > 0 => Score::ZERO.vetoed(Reason::Other("dislikes it")),
        luck => Score::points(100.0 * luck as f64),
    },
};

fn random_farm(rng: &mut Rng) -> Farm {
    let mut policies = Policy::built_in();
    policies.extend([Policy::default().with(&rules::FAIR_SHARE), Policy::default().with(&ERRATIC)]);
    let default = Policy::default();
    let weights = Vec::from_iter(default.enabled().map(|entry| (entry.name(), 0.5 + rng.f64())));
    policies.push(Policy::define("weighted", None, weights, &[]).unwrap());
    let policy = rng.choice(policies).unwrap();
    let mut farm =
        Farm::with(Settings { policy, download_slots: rng.u32(0..3), ..Settings::default() });
    farm.define(Vec::from_iter((0..DERIVATIONS).map(|index| random_derivation(rng, index))));
    farm.add(worker("able", 4).memory(64 * GIB).feature("kvm"));
    for index in 0..rng.u32(0..4) {
        let mut machine = worker(index, rng.u32(1..6)).speed(0.3 + 2.0 * rng.f64());
        machine.memory_bytes = rng.choice([None, Some(8 * GIB), Some(32 * GIB)]).unwrap();
        machine.info.features.extend(rng.bool().then(|| "kvm".into()));
        machine.looks_idle = rng.bool();
        machine.round_trip_secs = rng.choice([None, Some(0.01), Some(3.0)]).unwrap();
        farm.add(machine);
    }
    farm
}

fn random_job(rng: &mut Rng, name: usize, edges: usize) -> JobBuilder {
    // Jobs of one package are alike, so that there is something to learn, and ties.
    let mut package = Rng::with_seed(rng.u64(0..40));
    let peak = (package.f64().powi(3) * 40.0 * GIB as f64) as u64;
    let mut job = job(name).package(package.u64(..)).secs(package.f64().powi(4) * 300.0).peak(peak);
    for need in (0..name).filter(|_| rng.usize(..name) < edges) {
        job = job.needs(need);
    }
    let file = format!("file{}", rng.u32(0..20));
    if rng.u32(0..8) > 0 {
        job = job.input(&format!("source{}", rng.u32(0..20)), 1000);
    }
    match rng.u32(0..16) {
        0 | 1 => job.memory(peak),
        2 => job.cores(rng.u32(2..5)),
        3 => job.feature("kvm"),
        4..=6 => job.input(&file, rng.u64(1..4 * GIB)),
        7 | 8 => job.output(&file, package.u64(1..GIB)),
        9 => job.fails(1).retries(rng.u32(0..2)),
        10 => job.timeout(30.0),
        _ => job,
    }
}

fn submit_random(farm: &mut Farm, rng: &mut Rng, jobs: usize, edges: usize) -> RunId {
    let project = ProjectId(rng.i64(1..3));
    farm.submit_to(project, (0..jobs).map(|name| random_job(rng, name, edges)))
}

const DERIVATIONS: usize = 40;

fn random_derivation(rng: &mut Rng, index: usize) -> JobBuilder {
    let mut job = derivation(format!("d{index}")).secs(rng.f64() * 100.0);
    for need in (0..index).filter(|_| rng.usize(..index) < 2) {
        job = job.needs(format!("d{need}"));
    }
    match rng.u32(0..10) {
        0 => job.fails(1),
        1..=3 => job.upstream(rng.bool()),
        _ => job,
    }
}

fn build_random(farm: &mut Farm, rng: &mut Rng) {
    let names = [(); 2].map(|()| format!("d{}", rng.usize(..DERIVATIONS)));
    let options = RunOptions {
        build_request: rng.bool(),
        attached: rng.u32(0..4) == 0,
        fail_fast: rng.bool(),
        timeout: rng.choice([None, Some(5.0), Some(200.0)]).unwrap().map(Span::from_secs),
        max_silence: None,
    };
    if rng.u32(0..3) == 0 {
        farm.upstream_is(
            rng.choice([Upstream::Well, Upstream::Failing, Upstream::GivenUp]).unwrap(),
        );
    }
    match rng.u32(0..5) {
        0 => _ = farm.submit([evaluation("evaluation").imports(&names[0])]),
        1 => farm.planning = !farm.planning,
        _ => _ = farm.build_in(ProjectId(rng.i64(1..4)), options, &[&names[0], &names[1]]),
    }
    farm.settle();
}

fn upset(machine: &mut Machine, rng: &mut Rng) {
    match rng.u32(0..10) {
        0 => machine.connected = false,
        1 => machine.reboot(),
        2 => machine.reinstall(),
        3 => machine.disk_is_full = true,
        4 => machine.downloads_hang = true,
        5 => machine.ignores_questions = true,
        6 => machine.ignores_cancellations = true,
        7 => machine.intent = Intent::Draining,
        8 => machine.outside_cpu_percent = 95.0,
        _ => machine.outside_bytes = rng.u64(0..30 * GIB),
    }
}

fn mend(machine: &mut Machine) {
    (machine.connected, machine.intent) = (true, Intent::Working);
    (machine.disk_is_full, machine.downloads_hang) = (false, false);
    (machine.ignores_questions, machine.ignores_cancellations) = (false, false);
    (machine.outside_cpu_percent, machine.outside_bytes) = (0.0, 0);
}

fn random_command(farm: &mut Farm, rng: &mut Rng) {
    let target = match rng.u32(0..4) {
        0 => Target::Run(RunId(rng.i64(1..=farm.store.runs.len() as i64))),
        _ => Target::Job(JobId(rng.i64(1..=farm.store.jobs.len() as i64))),
    };
    let name = farm.machines[rng.usize(..farm.machines.len())].info.name.clone();
    let size = rng.usize(1..12);
    match rng.u32(0..19) {
        0 | 1 => _ = submit_random(farm, rng, size, 1),
        16..=18 => build_random(farm, rng),
        2 => _ = farm.cancel(target),
        3..=5 => _ = farm.prioritize(target, rng.u32(0..4) > 0),
        6 if rng.bool() => _ = farm.retry(target),
        6 => retry_one_run(farm, rng),
        7 if rng.bool() => farm.set_policy(rng.choice(Policy::built_in()).unwrap()),
        7 if rng.bool() => farm.save_checkpoint(),
        7 => farm.restart_service(),
        8 | 9 => farm.change(&name, |machine| upset(machine, rng)),
        10 => farm.change(&name, mend),
        _ => farm.advance(rng.f64().powi(3) * 100.0),
    }
}

/// Retries a run that has something to retry, which must change no other run that does not wait for it.
fn retry_one_run(farm: &mut Farm, rng: &mut Rng) {
    let has_failed = |run: &&RunRecord| {
        run.status.counts.total() > run.status.counts.succeeded + run.status.counts.unfinished()
    };
    let runs = Vec::from_iter(farm.store.runs.values().filter(has_failed).map(|run| run.id));
    let Some(run) = rng.choice(runs) else { return };
    let failures = |farm: &Farm| {
        let evaluates = |run| {
            let mut jobs = farm.store.jobs.values();
            jobs.any(|job| job.run == run && job.definition.work.kind() == JobKind::Evaluation)
        };
        let others = farm.store.runs.values().filter(|it| it.id != run && !evaluates(it.id));
        let dead = |counts: JobCounts| counts.failed + counts.skipped + counts.cancelled;
        Vec::from_iter(others.map(|other| dead(other.status.counts)))
    };
    let before = failures(farm);
    _ = farm.retry_in(run, Target::Run(run));
    assert!(before.iter().zip(failures(farm)).all(|(before, after)| *before <= after));
}

fn assert_no_slot_is_overbooked(farm: &Farm) {
    for worker in farm.store.workers.values() {
        let attempts = farm.store.open_attempts().filter(|attempt| attempt.worker == worker.id);
        let attempts = attempts.filter(|attempt| attempt.context.start_within.is_none());
        assert!(attempts.map(|attempt| attempt.context.cores).sum::<u32>() <= worker.info.slots);
    }
    for machine in farm.machines.iter().filter(|machine| machine.round_trip_secs.is_some()) {
        assert!(machine.working_cores() <= machine.info.slots || machine.ignores_cancellations);
    }
}

#[test]
fn invariants_hold_under_random_commands_and_all_work_ends() {
    for_each_seed(60, |rng| {
        let mut farm = random_farm(rng);
        submit_random(&mut farm, rng, 12, 1);
        for _ in 0..60 {
            random_command(&mut farm, rng);
            assert_no_slot_is_overbooked(&farm);
        }

        farm.planning = true;
        farm.upstream_is(Upstream::Well);
        farm.machines.iter_mut().for_each(mend);
        for run in Vec::from_iter(farm.store.runs.keys().copied()) {
            farm.finish(run);
        }
        for job in farm.store.jobs.values() {
            let attempts = farm.store.attempts.values().filter(|attempt| attempt.job == job.id);
            let accepted = attempts.filter(|attempt| {
                attempt.end.as_ref().is_some_and(|end| end.outcome == Outcome::Succeeded)
            });
            assert!(job.status.state.is_finished());
            let is_supplied = matches!(
                job.status.progress.message.as_deref(),
                Some("workers take it from its upstream" | "the cache has its outputs")
            );
            let needs_result = job.status.state == JobState::Succeeded && !is_supplied;
            assert_eq!(accepted.count(), usize::from(needs_result));
        }
    });
}

#[test]
fn the_search_equals_the_scan_on_long_queues() {
    for_each_seed(12, |rng| {
        let mut farm = random_farm(rng);
        let history = submit_random(&mut farm, rng, 60, 0);
        farm.finish(history);
        for _ in 0..10 {
            submit_random(&mut farm, rng, 150, 0);
            (0..5).for_each(|_| random_command(&mut farm, rng));
            farm.pool.check_invariants(farm.now).unwrap();
            for id in farm.store.workers.keys() {
                assert_eq!(
                    farm.pool.best_job(*id, farm.now),
                    farm.pool.best_job_by_scan(*id, farm.now)
                );
            }
        }
    });
}

#[test]
fn the_search_scores_a_small_part_of_a_long_queue() {
    static EVALUATIONS: AtomicUsize = AtomicUsize::new(0);
    static COUNTER: Rule = Rule {
        name: "Counter",
        description: "",
        bound: Bound::Monotone,
        reads: Reads::Basics,
        score: |_, _, _| {
            EVALUATIONS.fetch_add(1, Ordering::Relaxed);
            Score::ZERO
        },
    };
    let mut rng = Rng::with_seed(1);
    let mut farm =
        Farm::with(Settings { policy: Policy::default().with(&COUNTER), ..Settings::default() });
    farm.add(worker("w", 8).memory(64 * GIB).feature("kvm"));
    let history = submit_random(&mut farm, &mut rng, 100, 0);
    farm.finish(history);
    farm.change("w", |worker| worker.intent = Intent::Draining);
    for _ in 0..20 {
        submit_random(&mut farm, &mut rng, 1000, 0);
        farm.advance(7.0);
    }
    EVALUATIONS.store(0, Ordering::Relaxed);
    assert!(farm.pool.best_job(farm.machines[0].id.unwrap(), farm.now).is_some());
    let evaluations = EVALUATIONS.load(Ordering::Relaxed);
    assert!(evaluations < 400, "{evaluations} evaluations for 20,000 jobs");
}
