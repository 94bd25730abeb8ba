//! A pool whose queue stays long, and one worker that asks it for work again and again.

mod jobs;

use std::time::Duration;

use tally_model::record::{JobDefinition, JobRecord, RunRecord};
use tally_model::worker::WorkerInfo;
use tally_model::{JobId, Outcome, ProjectId, Stage, Timestamp, WorkerId};
use tally_pool::{Pool, Projects, Settings};
use tally_protocol::poll::{AttemptReport, AttemptResult, Intent, Metrics, Poll, PollReply};
use tally_rules::Policy;

pub use jobs::Shape;
use jobs::{FEATURES, Jobs, SYSTEM};

const JOBS_PER_RUN: u64 = 100;
const PROJECT: ProjectId = ProjectId(1);
const GIB: u64 = 1 << 30;
const START: Timestamp = Timestamp::from_micros(1_700_000_000_000_000);
/// The time over which the queue fills, however long it is.
const ARRIVAL: Duration = Duration::from_secs(3600);
/// The time between two requests.
const TICK: Duration = Duration::from_millis(1);

/// The pool and its worker. It has no clock, so whoever wants times takes them.
pub struct Strain {
    pool: Pool,
    now: Timestamp,
    jobs: Jobs,
    worker: WorkerId,
    poll: Poll,
    /// How many jobs have left the queue and not been replaced.
    taken: u64,
}

impl Strain {
    /// A queue of this many ready jobs, rounded up to whole runs of 100.
    pub fn new(shape: Shape, policy: Policy, jobs: u64) -> Self {
        let mut strain = Self {
            pool: Pool::new(Settings { policy, ..Settings::default() }),
            now: START,
            jobs: Jobs::new(shape),
            worker: WorkerId(0),
            poll: first_poll(),
            taken: 0,
        };
        strain.jobs.history().for_each(|build| strain.pool.learn(&build));
        let runs = jobs.div_ceil(JOBS_PER_RUN).max(1);
        for _ in 0..runs {
            if shape.has_ages() {
                strain.now = strain.now + ARRIVAL.div_f64(runs as f64);
            }
            let run = Vec::from_iter((0..JOBS_PER_RUN).map(|_| strain.jobs.any()));
            strain.submit(run);
        }
        if shape == Shape::Vetoed {
            strain.occupy_memory();
        }
        strain
    }

    /// Reports the last job's result and gets the next job, with its decision and its reply.
    pub fn request(&mut self) -> Option<JobId> {
        self.now = self.now + TICK;
        let reply = self.call();
        let assignment = reply.assignments.first()?;
        self.poll.attempts.retain(|report| report.result.is_none());
        let result = Some(AttemptResult::new(Outcome::Succeeded, ""));
        self.poll.attempts.push(AttemptReport { result, ..running(&reply) });
        self.taken += 1;
        Some(assignment.job)
    }

    /// Replaces the jobs that were taken, once they make up a run.
    pub fn refill(&mut self) {
        if self.taken >= JOBS_PER_RUN {
            self.taken -= JOBS_PER_RUN;
            let run = Vec::from_iter((0..JOBS_PER_RUN).map(|_| self.jobs.runnable()));
            self.submit(run);
        }
    }

    /// Frees the worker's slot and leaves it free, for [`Self::search`] and [`Self::scan`].
    pub fn pause(&mut self) {
        self.poll.intent = Intent::Draining;
        self.call();
    }

    /// The worker's best job, as the index finds it.
    pub fn search(&self) -> Option<JobId> {
        self.pool.best_job(self.worker, self.now)
    }

    /// Finds the best job by scoring every one, without the search.
    pub fn scan(&self) -> Option<JobId> {
        self.pool.best_job_by_scan(self.worker, self.now)
    }

    /// How often the policy has scored a job, or bounded a group of them.
    pub fn evaluations(&self) -> u64 {
        self.pool.effort(&Projects::new(), self.now).evaluations
    }

    fn call(&mut self) -> PollReply {
        self.poll.sequence += 1;
        self.worker = self.pool.poll(&self.poll, self.now).expect("it is the only worker");
        drop(self.pool.settle(self.now));
        self.pool.reply(self.worker, self.poll.sequence)
    }

    /// Has the worker hold a job for good, so that waiting would free memory, and take a second slot.
    fn occupy_memory(&mut self) {
        let reply = self.call();
        self.poll.attempts.push(running(&reply));
        self.poll.worker.slots += 1;
    }

    fn submit(&mut self, definitions: Vec<JobDefinition>) {
        let (run, first) = (self.pool.allot_run(), self.pool.allot_jobs(definitions.len()));
        self.pool.stage_run(RunRecord {
            id: run,
            project: PROJECT,
            task: None,
            submitter: String::new(),
            created_at: self.now,
            options: Default::default(),
            status: Default::default(),
        });
        let jobs = definitions.into_iter().zip(first.0..).map(|(definition, id)| JobRecord {
            id: JobId(id),
            run,
            project: PROJECT,
            needs: Vec::new(),
            definition: definition.into(),
            status: Default::default(),
        });
        self.pool.stage_jobs(run, jobs.collect()).expect("the run was just staged");
        self.pool.open_run(run, self.now).expect("the run was just staged");
        while self.pool.settle(self.now).wake_at == Some(self.now) {}
    }
}

fn running(reply: &PollReply) -> AttemptReport {
    let id = reply.assignments[0].attempt;
    AttemptReport::new(id, Stage::Build)
}

fn first_poll() -> Poll {
    let worker = WorkerInfo {
        name: "worker".into(),
        slots: 1,
        systems: vec![SYSTEM.into()],
        features: FEATURES.map(Into::into).into(),
        runs_commands: true,
        cpu_score: Some(2000.0),
        labels: [("price", "0.5")].into_iter().collect(),
        ..WorkerInfo::default()
    };
    let metrics = Metrics {
        cpu_percent: Some(0.0),
        memory_total_bytes: Some(64 * GIB),
        memory_free_bytes: Some(24 * GIB),
        ..Metrics::default()
    };
    Poll { metrics, ..Poll::first(worker) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean for a request, in a queue that has been served for a while.
    fn evaluations(shape: Shape, policy: &str, jobs: u64) -> u64 {
        const REQUESTS: u64 = 200;
        let mut strain = Strain::new(shape, Policy::named(policy).unwrap(), jobs);
        let mut serve = || {
            for _ in 0..REQUESTS {
                assert!(strain.request().is_some());
                strain.refill();
            }
            strain.evaluations()
        };
        let (before, after) = (serve(), serve());
        strain.pause();
        assert_eq!(strain.search(), strain.scan());
        (after - before) / REQUESTS
    }

    /// The counts do not depend on the machine. Each ceiling is about a quarter above today's.
    #[test]
    fn a_long_queue_takes_few_evaluations_and_they_grow_more_slowly_than_it() {
        for (policy, ceilings) in [
            ("resource-aware", [900, 320, 55, 680, 560, 1040, 900, 900]),
            ("critical-path", [800, 440, 40, 470, 220, 980, 820, 740]),
        ] {
            for (shape, ceiling) in Shape::ALL.into_iter().zip(ceilings) {
                let [short, long] = [2_000, 32_000].map(|jobs| evaluations(shape, policy, jobs));
                let is_modest = long <= ceiling && long < 10 * short;
                assert!(is_modest, "{shape:?} under {policy}: {short}, then {long}");
            }
        }
    }
}
