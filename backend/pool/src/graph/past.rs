//! What a run keeps of a shared job that goes on without it.

use std::mem::take;

use tally_model::record::{Changes, JobStatus, PastJob};
use tally_model::{JobId, JobState, RunId, Timestamp};

use super::Graph;

/// What the next flush hands over.
#[derive(Default)]
pub(super) struct Past {
    jobs: Vec<PastJob>,
    rejoined_jobs: Vec<JobId>,
    rejoined_runs: Vec<RunId>,
}

impl Graph {
    /// Call it before a retry resets a job. The runs that take no part keep it as it ended.
    pub(super) fn keep_ending(&mut self, job: JobId) {
        if self[job].definition.work.derivation().is_some() {
            self.past.jobs.push(PastJob { job, run: None, status: self[job].status.clone() });
        }
    }

    /// Has a run that leaves an unfinished job keep it as cancelled.
    pub(super) fn keep_as_cancelled(&mut self, run: RunId, job: JobId, now: Timestamp) {
        let mut status = JobStatus {
            state: JobState::Cancelled,
            ended_at: Some(now),
            progress: Default::default(),
            ..self[job].status
        };
        status.progress.message = Some("its run was stopped, and it went on for another".into());
        self.past.jobs.push(PastJob { job, run: Some(run), status });
    }

    /// Has the runs that hold a job see it as it is.
    pub(super) fn drop_past_of_job(&mut self, job: JobId) {
        self.past.rejoined_jobs.push(job);
    }

    /// Has a run that is retried see all its jobs as they are.
    pub(super) fn drop_past_of_run(&mut self, run: RunId) {
        self.past.rejoined_runs.push(run);
    }

    pub(super) fn flush_past(&mut self, changes: &mut Changes) {
        let Past { jobs, mut rejoined_jobs, rejoined_runs } = take(&mut self.past);
        rejoined_jobs.extend(jobs.iter().map(|past| past.job));
        let holders = |job| self[job].runs.iter().map(move |run| (*run, job));
        changes.present_jobs = rejoined_jobs.into_iter().flat_map(holders).collect();
        (changes.past_jobs, changes.rejoined_runs) = (jobs, rejoined_runs);
    }
}
