//! Random scenarios, whose schedules are checked against the rules of the world from outside.

use fastrand::Rng;
use tally_model::Outcome;
use tally_rules::Policy;
use tally_simulator::{
    Failures, Fleet, Job, Line, PastBuild, Recorded, Run, Scenario, Worker, Workload,
};

use crate::fixture::GIB;

const SEEDS: u64 = 25;
const TOLERANCE_SECS: f64 = 1e-6;

fn random_workload(rng: &mut Rng) -> Workload {
    let package = |rng: &mut Rng| format!("package-{}", rng.u8(..6));
    let job = |rng: &mut Rng, index: usize| Job {
        name: format!("j{index}"),
        package: Some(package(rng)),
        needs: (0..index).filter(|_| rng.u8(..6) == 0).map(|need| format!("j{need}")).collect(),
        cores: Some(rng.u32(0..=2).max(1)),
        recorded: Recorded {
            // Whole numbers make events coincide.
            secs: [0.0, f64::from(rng.u8(1..9)), 5.0, 1.0 + 90.0 * rng.f64()][rng.usize(..4)],
            peak_bytes: Some(rng.u64(..=4) * GIB),
            output_bytes: Some(rng.u64(..50_000_000)),
        },
        ..Job::default()
    };
    let run = |rng: &mut Rng| {
        let mut jobs: Vec<_> = (0..rng.usize(1..16)).map(|index| job(rng, index)).collect();
        rng.shuffle(&mut jobs);
        let project = Some(format!("project-{}", rng.u8(..2)));
        Run {
            build_request: Default::default(),
            priority: Default::default(),
            task: Default::default(),
            at_secs: f64::from(rng.u8(..60)),
            project,
            prioritized: rng.u8(..5) == 0,
            jobs,
        }
    };
    let past = |rng: &mut Rng| PastBuild {
        system: Default::default(),
        package: package(rng),
        secs: 60.0 * rng.f64(),
        peak_bytes: Some(rng.u64(..3 * GIB)),
        output_bytes: None,
    };
    Workload {
        runs: (0..rng.usize(1..4)).map(|_| run(rng)).collect(),
        history: (0..rng.usize(..12)).map(|_| past(rng)).collect(),
        fleet: None,
    }
}

fn random_fleet(rng: &mut Rng) -> Fleet {
    let workers = (0..rng.usize(1..4)).map(|index| Worker {
        speed: [0.5, 1.0, 3.0][rng.usize(..3)],
        memory_bytes: rng.bool().then(|| rng.u64(4..8) * GIB),
        ..Worker::new(format!("w{index}"), rng.u32(2..5))
    });
    Fleet { workers: workers.collect(), ..Fleet::default() }
}

/// An attempt, with the job and worker that it names.
struct Resolved<'a> {
    line: Line<'a>,
    job: &'a Job,
    worker: &'a Worker,
}

/// Checks what holds in every world, and gives each attempt to `check` with those that were
/// already running beside it.
fn verify(workload: &Workload, fleet: &Fleet, mut check: impl FnMut(&Resolved, &[&Resolved])) {
    let scenario = Scenario::new(workload.clone(), Some(fleet.clone())).unwrap();
    for policy in Policy::built_in() {
        println!("  under {}", policy.name());
        let [schedule, again] = [(); 2].map(|()| scenario.simulate(&policy, |_| {}).unwrap());
        assert!(schedule.lines().eq(again.lines()), "two simulations differ");
        let metrics = schedule.metrics();
        assert!(metrics.makespan_secs + TOLERANCE_SECS >= metrics.lower_bound_secs, "{metrics:?}");

        let resolved = schedule.lines().map(|line| Resolved {
            line,
            job: workload.runs[line.run].jobs.iter().find(|job| job.name == line.job).unwrap(),
            worker: fleet.workers.iter().find(|worker| worker.name == line.worker).unwrap(),
        });
        let attempts: Vec<_> = resolved.collect();
        for (index, attempt) in attempts.iter().enumerate() {
            let Resolved { line, job, worker } = attempt;
            let earlier = attempts[..index].iter();
            let of_run = earlier.clone().map(|it| it.line).filter(|it| it.run == line.run);
            let is_over = |other: Line| other.end_secs <= line.start_secs;
            assert!(line.start_secs >= workload.runs[line.run].at_secs, "{line:?} is early");
            for need in &job.needs {
                let last = of_run.clone().rfind(|other| other.job == need).unwrap();
                assert!(
                    last.outcome == Outcome::Succeeded && is_over(last),
                    "{line:?} needs {need}"
                );
            }
            for other in of_run.filter(|other| other.job == line.job) {
                assert!(other.outcome != Outcome::Succeeded && is_over(other), "{line:?} repeats");
            }
            let beside: Vec<_> =
                earlier.filter(|it| it.line.worker == line.worker && !is_over(it.line)).collect();
            let cores: u32 = beside.iter().chain([&attempt]).filter_map(|it| it.job.cores).sum();
            assert!(cores <= worker.slots, "{line:?} has no slot");
            check(attempt, &beside);
        }
        let successes = attempts.iter().filter(|it| it.line.outcome == Outcome::Succeeded);
        assert_eq!(successes.count(), scenario.job_count());
    }
}

#[test]
fn every_schedule_keeps_to_needs_slots_arrivals_times_and_memory() {
    let mut kills = 0;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let (workload, fleet) = (random_workload(&mut rng), random_fleet(&mut rng));
        verify(&workload, &fleet, |Resolved { line, job, worker }, beside| {
            let holders = beside.iter().filter(|other| other.line.outcome == Outcome::Succeeded);
            let peaks = holders.map(|other| other.job).chain([*job]);
            let bytes: u64 = peaks.filter_map(|job| job.recorded.peak_bytes).sum();
            let fits = job.recorded.secs == 0.0 || worker.memory_bytes.is_none_or(|it| bytes <= it);
            let (outcome, part) =
                if fits { (Outcome::Succeeded, 1.0) } else { (Outcome::OutOfMemory, 0.5) };
            let error = line.end_secs - line.start_secs - part * job.recorded.secs / worker.speed;
            assert!(line.outcome == outcome && error.abs() < TOLERANCE_SECS, "{line:?}");
            kills += u32::from(!fits);
        });
    }
    assert!(kills > 0, "no scenario was short of memory");
}

#[test]
fn costs_and_crashes_only_ever_add_time() {
    let mut lost = 0;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let fleet = Fleet {
            bandwidth_bps: rng.bool().then_some(2e7),
            contention: rng.bool().then_some(0.1),
            latency_secs: rng.bool().then(|| rng.f64()),
            failures: Some(Failures { mean_up_secs: 300.0, down_secs: 120.0 * rng.f64(), seed }),
            ..random_fleet(&mut rng)
        };
        verify(&random_workload(&mut rng), &fleet, |Resolved { line, job, worker }, _| {
            let added = line.end_secs - line.start_secs - job.recorded.secs / worker.speed;
            assert!(line.outcome != Outcome::Succeeded || added > -TOLERANCE_SECS, "{line:?}");
            lost += u32::from(line.outcome == Outcome::Lost);
        });
    }
    assert!(lost > 0, "no crash struck an attempt");
}
