//! Whether the simulator agrees with reality: one workload, simulated and then run as sleeping
//! commands on real workers.
//!
//! Run it with `./check bench --bench reality -- [FLAGS]`. Everything is on loopback.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/process.rs"]
mod process;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};
use std::{env, thread};

use clap::Parser;
use fastrand::Rng;
use serde_json::json;
use tally_model::Timestamp;
use tally_protocol::api::Advice;
use tally_rules::Policy;
use tally_simulator::{
    CPU_SCORE_AT_SPEED_1, Fleet, Job, PastBuild, Recorded, Run, Scenario, Worker, Workload,
};

use crate::farm::Farm;
use crate::process::Process;

/// What each package usually takes at speed 1, in seconds.
const PACKAGES: [f64; 6] = [0.4, 0.7, 1.0, 1.5, 2.5, 4.0];
/// Far more than a sleeping command needs, so that memory decides nothing.
const MEMORY_BYTES: u64 = 64 << 30;

#[derive(Parser)]
struct Args {
    /// A built-in policy; may be repeated
    #[arg(long = "policy", default_values = ["resource-aware", "critical-path"])]
    policies: Vec<String>,
    /// Chooses the graphs and times
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Instead, run it under the first policy, switch to the second, and compare the gain with the
    /// advised one
    #[arg(long)]
    advice: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let workload = workload(&mut Rng::with_seed(args.seed));
    let workers = [("slow", 2, 0.5), ("middle", 3, 1.0), ("fast", 2, 2.0)];
    let workers = workers.map(|(name, slots, speed)| worker(name, slots, speed));
    let fleet = Fleet { workers: workers.into(), ..Fleet::default() };
    let scenario = Scenario::new(workload.clone(), Some(fleet.clone())).unwrap();
    println!("{scenario}");
    if args.advice {
        return follow_advice(&workload, &fleet, &args.policies[0], &args.policies[1]);
    }
    for name in &args.policies {
        let policy = Policy::named(name).expect("the policy is a built-in one");
        let simulated = scenario.simulate(&policy, |_| {}).unwrap().metrics();
        let (farm, _workers) = real_farm(&workload, &fleet, name);
        let runs = run_for_real(&farm, &workload);
        let last_end = runs.iter().map(|(_, end)| *end).max().unwrap();
        let makespan = last_end.since(runs[0].0).as_secs_f64();
        println!("{name}");
        for (figure, simulated, real) in [
            ("makespan", simulated.makespan_secs, makespan),
            ("mean run time", simulated.mean_run_secs, mean_secs(&runs)),
        ] {
            let ratio = real / simulated;
            println!("  {figure}: simulated {simulated:.2} s, real {real:.2} s, ratio {ratio:.3}");
        }
    }
}

fn follow_advice(workload: &Workload, fleet: &Fleet, from: &str, to: &str) {
    const ROUNDS: usize = 3;
    let (farm, _workers) = real_farm(workload, fleet, from);
    let rounds =
        || mean_secs(&Vec::from_iter((0..ROUNDS).flat_map(|_| run_for_real(&farm, workload))));
    let before = rounds();
    let advice: Advice = serde_json::from_str(&farm.run(&["advise", "--json"]).ok()).unwrap();
    farm.run(&["config", "set", "scheduler.scoring_policy", to]).ok();
    let real = 100.0 * (1.0 - rounds() / before);
    let advised = advice.policies.iter().find(|it| it.name == to).and_then(|it| it.replay);
    println!("{}\n{}", advice.summary, advice.basis.unwrap().sentence);
    println!("gain of {to}: advised {:.1}%, real {real:.1}%", advised.unwrap().gain_percent);
}

fn mean_secs(runs: &[(Timestamp, Timestamp)]) -> f64 {
    runs.iter().map(|(start, end)| end.since(*start).as_secs_f64()).sum::<f64>() / runs.len() as f64
}

fn worker(name: &str, slots: u32, speed: f64) -> Worker {
    Worker { speed, memory_bytes: Some(MEMORY_BYTES), ..Worker::new(name, slots) }
}

/// Two overlapping runs, whose jobs take within a fifth of what history says.
fn workload(rng: &mut Rng) -> Workload {
    let mut job = |index: usize| {
        let package = rng.usize(..PACKAGES.len());
        let needs = (index.saturating_sub(12)..index).filter(|_| rng.u8(..8) == 0);
        Job {
            name: format!("job-{index}"),
            package: Some(format!("package-{package}")),
            needs: needs.map(|need| format!("job-{need}")).collect(),
            recorded: Recorded {
                secs: PACKAGES[package] * (0.8 + 0.4 * rng.f64()),
                ..Recorded::default()
            },
            ..Job::default()
        }
    };
    let run = |at_secs| Run { at_secs, jobs: (0..60).map(&mut job).collect(), ..Run::default() };
    let history = PACKAGES.iter().enumerate().map(|(package, secs)| PastBuild {
        package: format!("package-{package}"),
        secs: *secs,
        ..PastBuild::default()
    });
    Workload { history: history.collect(), runs: [0.0, 6.0].map(run).into(), fleet: None }
}

fn real_farm(workload: &Workload, fleet: &Fleet, policy: &str) -> (Farm, Vec<Process>) {
    let farm = Farm::start_with("", &["--policy", policy]);
    live_through(&farm, &workload.history);
    let workers = fleet.workers.iter().map(|worker| start(&farm, worker)).collect();
    (farm, workers)
}

/// When each run was submitted and when it ended, by the service's clock.
fn run_for_real(farm: &Farm, workload: &Workload) -> Vec<(Timestamp, Timestamp)> {
    let began = Instant::now();
    let ids = workload.runs.iter().map(|run| {
        thread::sleep(Duration::from_secs_f64(run.at_secs).saturating_sub(began.elapsed()));
        submit(farm, &run.jobs)
    });
    let times = Vec::from_iter(ids).into_iter().map(|id| {
        farm.run(&["wait", &id]).ok();
        let status = farm.status(&id);
        ["created_at", "ended_at"].map(|field| status[field].as_str().unwrap().parse().unwrap())
    });
    times.map(Into::into).collect()
}

/// A real farm learns only by building, so a worker of speed 1 builds the history and leaves.
/// As a chain, the builds have no neighbours and no waits, like those that a simulation is given.
fn live_through(farm: &Farm, history: &[PastBuild]) {
    let _teacher = start(farm, &worker("teacher", 1, 1.0));
    let jobs = history.iter().zip(0_usize..).map(|(build, index)| Job {
        name: index.to_string(),
        package: Some(build.package.clone()),
        needs: index.checked_sub(1).iter().map(usize::to_string).collect(),
        recorded: Recorded { secs: build.secs, ..Recorded::default() },
        ..Job::default()
    });
    farm.run(&["wait", &submit(farm, &Vec::from_iter(jobs))]).ok();
}

fn submit(farm: &Farm, jobs: &[Job]) -> String {
    let spec = |job: &Job| {
        let command = ["work".into(), format!("{:.0}", job.recorded.secs * 1e6)];
        json!({"name": job.name, "package": job.package, "needs": job.needs, "command": command})
    };
    farm.submit(jobs.iter().map(spec).collect())
}

/// Jobs inherit their worker's `PATH`. There, `work MICROSECONDS` sleeps as its speed demands.
fn start(farm: &Farm, worker: &Worker) -> Process {
    let Worker { name, slots, speed, .. } = worker;
    let script = format!("programs/{name}/work");
    let permille = (speed * 1000.0).round();
    farm.write(&script, format!("#!/bin/sh\nexec sleep \"$(($1 * 1000 / {permille}))e-6\"\n"));
    let script = farm.path(&script);
    for path in script.ancestors().take(3) {
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", script.parent().unwrap().display(), env::var("PATH").unwrap());

    let score = speed * CPU_SCORE_AT_SPEED_1;
    let flags = format!("--slots {slots} --memory {MEMORY_BYTES} --cpu-score {score}");
    let mut command = farm.worker_command(name, &Vec::from_iter(flags.split(' ')));
    farm.start_worker(name, command.env("PATH", path))
}
