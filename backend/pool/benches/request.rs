//! One worker's request against 100,000 ready jobs of varied time, memory and age.

use std::hint::black_box;
use std::time::Duration;

use criterion::Criterion;
use fastrand::Rng;
use tally_pool::{Pool, Settings};
use tally_protocol::poll::{
    AttemptReport, AttemptResult, Intent, Measured, Metrics, Poll, WorkerInfo,
};
use tally_protocol::record::{
    Ability, AttemptContext, AttemptEnd, AttemptRecord, CommandWork, JobDefinition, JobRecord,
    JobStatus, Requirements, RunOptions, RunRecord, RunStatus, Work,
};
use tally_protocol::{AttemptId, JobId, JobKind, Outcome, ProjectId, Stage, Timestamp, WorkerId};

const READY_JOBS: i64 = 100_000;
const JOBS_PER_RUN: i64 = 100;
const PACKAGES: u64 = 20_000;
const PROJECT: ProjectId = ProjectId(1);
const GIB: u64 = 1 << 30;
const START: Timestamp = Timestamp::from_micros(1_700_000_000_000_000);

/// A pool whose queue stays at its length, and a worker of one slot.
struct Bench {
    pool: Pool,
    now: Timestamp,
    rng: Rng,
    last_job: i64,
    poll: Poll,
}

/// How a package's builds go: from 1 s to 1 h, 32 MiB to 32 GiB, and 1 kB to 1 GB of output.
fn past_build(package: u64) -> AttemptRecord {
    let mut rng = Rng::with_seed(package);
    let mut between = |least: f64, most: f64| least * (most / least).powf(rng.f64());
    let measured = Measured {
        build_secs: Some(between(1.0, 3600.0)),
        peak_bytes: Some(between(GIB as f64 / 32.0, 32.0 * GIB as f64) as u64),
        ..Measured::default()
    };
    let end = AttemptEnd {
        at: START,
        outcome: Outcome::Succeeded,
        message: String::new(),
        exit_code: Some(0),
        measured,
        output_bytes: between(1e3, 1e9) as u64,
        outputs: 1,
        neighbours: 0.0,
    };
    let context = AttemptContext {
        resources: Default::default(),
        project: PROJECT,
        kind: JobKind::Build,
        history: format!("{PROJECT}/{package}"),
        cores: 1,
        predicted_bytes: 0,
        predicted_secs: 0.0,
        waited_secs: 600.0,
        missing_bytes: Some(0),
        missing_paths: Some(0),
        cpu_score: Some(between(500.0, 4000.0)),
        indices: Default::default(),
        is_guess: false,
    };
    let (id, job, worker) = (AttemptId(0), JobId(0), WorkerId(0));
    AttemptRecord {
        id,
        job,
        worker,
        number: 1,
        started_at: START,
        context,
        peak_bytes: 0,
        end: Some(end),
    }
}

impl Bench {
    fn new() -> Self {
        let worker = WorkerInfo {
            name: "worker".into(),
            ledger: "ledger".into(),
            version: "bench".into(),
            slots: 1,
            systems: vec!["x86_64-linux".into()],
            features: Vec::new(),
            mandatory_features: Vec::new(),
            runs_commands: true,
            nix: None,
            can_fetch: false,
            cpu_score: Some(2000.0),
            owner: None,
            programs: Default::default(),
            resources: Default::default(),
        };
        let metrics = Metrics {
            cpu_percent: Some(0.0),
            memory_total_bytes: Some(16 * GIB),
            memory_free_bytes: Some(6 * GIB),
            ..Metrics::default()
        };
        let (attempts, answers) = (Vec::new(), Vec::new());
        let poll = Poll {
            worker,
            boot: 1,
            sequence: 0,
            intent: Intent::Draining,
            metrics,
            attempts,
            answers,
            wait_secs: 0.0,
        };
        let mut bench = Self {
            pool: Pool::new(Settings::default()),
            now: START,
            rng: Rng::with_seed(1),
            last_job: 0,
            poll,
        };
        (0..PACKAGES).for_each(|package| bench.pool.learn(&past_build(package)));
        while bench.last_job < READY_JOBS {
            bench.now = bench.now + Duration::from_secs(2);
            bench.submit();
            assert!(bench.pool.settle(bench.now).changes.new_attempts.is_empty());
        }
        bench
    }

    fn submit(&mut self) {
        let (run, first) = (self.pool.allot_run(), self.pool.allot_jobs(JOBS_PER_RUN as usize));
        let (submitter, status) = (String::new(), RunStatus::default());
        self.pool.stage_run(RunRecord {
            id: run,
            project: PROJECT,
            task: None,
            submitter,
            created_at: self.now,
            options: RunOptions::default(),
            status,
        });
        let jobs = (0..JOBS_PER_RUN).map(|index| {
            let definition = JobDefinition {
                name: index.to_string(),
                package: self.rng.u64(..PACKAGES).to_string(),
                requirements: Requirements::of(Ability::Commands),
                memory_bytes: 0,
                timeout: None,
                retries: 0,
                work: Work::Command(CommandWork::default()),
            };
            let (id, status) = (JobId(first.0 + index), JobStatus::default());
            JobRecord {
                id,
                run,
                project: PROJECT,
                needs: Vec::new(),
                definition: definition.into(),
                status,
            }
        });
        self.pool.stage_jobs(run, jobs.collect()).unwrap();
        self.pool.open_run(run, self.now).unwrap();
        self.last_job += JOBS_PER_RUN;
    }

    /// Reports the last job's result and gets the next, with its decision and its reply.
    fn request(&mut self) {
        self.now = self.now + Duration::from_millis(20);
        self.poll.sequence += 1;
        let worker = self.pool.poll(&self.poll, self.now).unwrap();
        black_box(self.pool.settle(self.now).changes);
        let id = self.pool.reply(worker, self.poll.sequence).assignments[0].attempt;
        let result = Some(AttemptResult::new(Outcome::Succeeded, ""));
        self.poll.attempts =
            vec![AttemptReport { id, stage: Stage::Build, progress: 0, peak_bytes: None, result }];
        if id.0 % JOBS_PER_RUN == 0 {
            self.submit();
        }
    }
}

fn main() {
    let mut bench = Bench::new();
    let (worker, now) = (bench.pool.poll(&bench.poll, bench.now).unwrap(), bench.now);
    assert_eq!(bench.pool.best_job(worker, now), bench.pool.best_job_by_scan(worker, now));

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("100,000 ready jobs");
    group.bench_function("scan", |timer| timer.iter(|| bench.pool.best_job_by_scan(worker, now)));
    group.bench_function("search", |timer| timer.iter(|| bench.pool.best_job(worker, now)));
    bench.poll.intent = Intent::Working;
    group.bench_function("whole request", |timer| timer.iter(|| bench.request()));
    group.finish();
    criterion.final_summary();
}
