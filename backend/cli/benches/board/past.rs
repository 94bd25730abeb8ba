//! A week of finished work, written through the store as the scheduler would have written it.

use std::sync::Arc;
use std::time::Duration;

use tally_model::explain::Decision;
use tally_model::record::{AttemptRecord, Changes, Charge, JobDefinition, JobRecord, RunRecord};
use tally_model::{
    AttemptId, JobId, JobState, Outcome, ProjectId, RunId, RunState, Timestamp, WorkerId,
};
use tally_store::{Database, ServiceChanges, Store, testing};

use crate::Args;
use crate::farm::{LAYER, PACKAGES, PROJECTS, name, needs};

const WEEK: Duration = Duration::from_hours(7 * 24);
const SMALL_RUN: u32 = 100;
const JOBS_PER_COMMIT: usize = 20_000;

/// What is worth a look. All of it is in the member's project.
pub(crate) struct Past {
    pub(crate) layered: RunId,
    pub(crate) largest: RunId,
    pub(crate) small: RunId,
    /// One of the oldest.
    pub(crate) job: JobId,
}

/// The stored rows of one real job, and the changes that their copies have come to.
struct Writer {
    run: RunRecord,
    job: JobRecord,
    attempt: AttemptRecord,
    decision: Decision,
    workers: u32,
    random: fastrand::Rng,
    changes: Changes,
}

pub(crate) async fn write(database: &Database, args: &Args) -> Past {
    let store = Store::open(database.clone()).await.unwrap();
    let mut projects = Vec::new();
    for project in PROJECTS {
        projects.push(store.add_project(project, None).await.unwrap());
    }
    let mut writer = Writer::new(&store, args.workers).await;
    let (week_ago, mut written) = (Timestamp::now() - WEEK, 0);
    let mut sizes = [args.run_jobs, args.finished / 10, SMALL_RUN].into_iter();
    while written < args.finished {
        let (size, project) = match sizes.next() {
            Some(size) => (size, projects[0]),
            None => (SMALL_RUN, projects[writer.random.usize(..projects.len())]),
        };
        let at = week_ago + WEEK.mul_f64(0.998 * f64::from(written) / f64::from(args.finished));
        writer.add_run(project, size, at);
        written += size;
        if writer.changes.new_jobs.len() >= JOBS_PER_COMMIT || written >= args.finished {
            store
                .commit(&std::mem::take(&mut writer.changes), &ServiceChanges::default())
                .await
                .unwrap();
        }
    }
    store.close().await;
    if let Database::Postgres(_) = database {
        // In a real week, autovacuum would have.
        testing::execute(database, "ANALYZE").await;
    }
    Past { layered: RunId(2), largest: RunId(3), small: RunId(4), job: JobId(500) }
}

impl Writer {
    async fn new(store: &Store, workers: u32) -> Self {
        let mut attempt = None;
        store.recover(AttemptId(1), |first| attempt = Some(first.clone())).await.unwrap();
        let (run, mut jobs) = store.whole_run(RunId(1)).await.unwrap().unwrap();
        let decision = store.decision(JobId(1), 1).await.unwrap().unwrap();
        let (job, attempt, random) =
            (jobs.remove(0), attempt.unwrap(), fastrand::Rng::with_seed(1));
        Self { run, job, attempt, decision, workers, random, changes: Changes::default() }
    }

    /// Each job starts soon after its needs have ended. One in 200 of the last layer fails.
    fn add_run(&mut self, project: ProjectId, size: u32, created_at: Timestamp) {
        let (id, first) = (RunId(self.run.id.0 + 1), self.job.id.0 + 1);
        let task = Some(format!("task-{}", id.0 % 4));
        self.run = RunRecord { id, project, task, created_at, ..self.run.clone() };
        self.run.status.counts = Default::default();
        let (mut ends, job_id) = (Vec::new(), |index| JobId(first + i64::from(index)));
        for index in 0..size {
            let last_need = needs(index).max_by_key(|need| ends[*need as usize]);
            let fails = index + LAYER >= size && self.random.u32(..200) == 0;
            let JobRecord { definition, status, .. } = &mut self.job;
            let package = format!("package-{}", index % PACKAGES);
            *definition =
                Arc::new(JobDefinition { name: name(index), package, ..(**definition).clone() });
            status.state = if fails { JobState::Failed } else { JobState::Succeeded };
            status.ready_at = Some(last_need.map_or(created_at, |need| ends[need as usize]));
            status.progress.released_by = last_need.map(job_id);
            status.progress.message = fails.then(|| "exited with status 2".into());
            (self.job.id, self.job.run, self.job.project) = (job_id(index), id, project);
            self.job.needs = needs(index).map(job_id).collect();
            ends.push(self.add_attempt(fails));
            *self.run.status.counts.get_mut(self.job.status.state) += 1;
            self.changes.new_jobs.push(self.job.clone());
        }
        let status = &mut self.run.status;
        status.ended_at = ends.into_iter().max();
        status.state =
            if status.counts.failed > 0 { RunState::Failed } else { RunState::Succeeded };
        self.changes.runs.push((id, *status));
        self.changes.staged_runs.push(self.run.clone());
    }

    /// Has the current job run, and returns when it ended.
    fn add_attempt(&mut self, fails: bool) -> Timestamp {
        let Self { job, attempt, random, .. } = self;
        let [waited, took] =
            [0..3000, 2000..60_000].map(|it| Duration::from_millis(random.u64(it)));
        (attempt.id, attempt.job) = (AttemptId(job.id.0), job.id);
        attempt.worker = WorkerId(random.i64(1..=self.workers.into()));
        attempt.started_at = job.status.ready_at.unwrap() + waited;
        attempt.context.project = job.project;
        attempt.context.history = format!("{}/{}", job.project, job.definition.package);
        attempt.context.waited_secs = waited.as_secs_f64();
        let mut end = attempt.end.take().unwrap();
        end.at = attempt.started_at + took;
        end.outcome = if fails { Outcome::Failed } else { Outcome::Succeeded };
        (job.status.worker, job.status.ended_at) = (Some(attempt.worker), Some(end.at));
        let charge = Charge::new(attempt, &end);
        self.changes.charges.push(Charge {
            task: self.run.task.clone(),
            failed_job: fails,
            ..charge
        });
        let ended_at = attempt.end.insert(end).at;
        self.changes.new_attempts.push((attempt.clone(), self.decision.clone()));
        ended_at
    }
}
