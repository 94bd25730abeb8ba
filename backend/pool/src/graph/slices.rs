//! Stopping or retrying a large run a slice at a time, so that no commit holds up the workers' calls.
//!
//! What is left to do is not stored. Whoever asked gets an answer only once it is done.

use std::mem::take;

use tally_model::{JobId, JobState, RunId, Timestamp};

use super::Graph;
use super::job::Stopped;

/// The most jobs of a run that are cancelled or retried in one step.
const SLICE_JOBS: usize = 1024;

/// What remains to be done to a run.
pub(super) enum Remainder {
    /// Its unfinished jobs are to be cancelled. Its list is swept from the end, as often as it takes.
    Stop { why: String, unswept: usize },
    /// These jobs are to be retried, the last one first.
    Retry(Vec<JobId>),
}

impl Graph {
    /// Ends a run. Its jobs that other runs have go on. Returns how many others it has, and the first
    /// slice of those as cancelled, each with the worker that was running it.
    pub(super) fn stop_run(
        &mut self,
        id: RunId,
        cancelled: bool,
        why: &str,
        now: Timestamp,
    ) -> (u64, Stopped) {
        self.leave_shared_jobs(id, now);
        let run = self.run_mut(id);
        (run.cancelled, run.record.status.expecting) = (cancelled, false);
        let (unfinished, jobs) = (run.record.status.counts.unfinished(), run.jobs.len());
        (unfinished, self.stop_slice(id, why, jobs, now))
    }

    /// Retries some of a run's jobs. Returns how many jobs that makes, as far as can be told yet.
    pub(super) fn revive_in_slices(
        &mut self,
        runs: &[RunId],
        mut jobs: Vec<JobId>,
        now: Timestamp,
    ) -> u64 {
        runs.iter().for_each(|run| _ = self.remainders.remove(run));
        match runs {
            &[run] if jobs.len() > SLICE_JOBS => {
                let count = jobs.len() as u64;
                jobs.reverse();
                self.retry_slice(run, jobs, now);
                count
            }
            _ => self.revive(runs, jobs, usize::MAX, now),
        }
    }

    /// Does the next slice of each such run.
    pub(crate) fn continue_slices(&mut self, now: Timestamp) -> Stopped {
        let mut stopped = Stopped::new();
        for (run, remainder) in take(&mut self.remainders) {
            match remainder {
                Remainder::Stop { why, mut unswept } => {
                    if unswept == 0 || self.fits_one_slice(run) {
                        // Other runs may have come to want some of its jobs.
                        self.leave_shared_jobs(run, now);
                        unswept = self.runs[&run].jobs.len();
                    }
                    stopped.extend(self.stop_slice(run, &why, unswept, now));
                }
                Remainder::Retry(jobs) => self.retry_slice(run, jobs, now),
            }
        }
        stopped
    }

    pub(crate) fn is_in_slices(&self, run: RunId) -> bool {
        self.remainders.contains_key(&run)
    }

    fn fits_one_slice(&self, id: RunId) -> bool {
        self.runs[&id].record.status.counts.unfinished() <= SLICE_JOBS as u64
    }

    /// A job goes after those that need it, so that none is left waiting for a cancelled one.
    fn stop_slice(&mut self, id: RunId, why: &str, unswept: usize, now: Timestamp) -> Stopped {
        let is_last = self.fits_one_slice(id);
        let is_unfinished = |graph: &Self, job: JobId| !graph[job].status.state.is_finished();
        let (mut stopped, mut unswept) = (Stopped::new(), unswept.min(self.runs[&id].jobs.len()));
        while unswept > 0 && stopped.len() < SLICE_JOBS {
            unswept -= 1;
            let job = self.runs[&id].jobs[unswept];
            let is_needed = || {
                self[job].runs.len() > 1
                    || self[job].dependents.iter().any(|it| is_unfinished(self, *it))
            };
            if is_unfinished(self, job) && (is_last || !is_needed()) {
                stopped.push((job, self[job].running_on()));
                self.finish(job, JobState::Cancelled, Some(why), now);
            }
        }
        if is_last {
            self.remainders.remove(&id);
        } else {
            self.remainders.insert(id, Remainder::Stop { why: why.into(), unswept });
        }
        stopped
    }

    fn retry_slice(&mut self, run: RunId, mut jobs: Vec<JobId>, now: Timestamp) {
        let mut slice = jobs.split_off(jobs.len().saturating_sub(SLICE_JOBS));
        slice.retain(|job| self.get(*job).is_some());
        self.revive(&[run], slice, SLICE_JOBS, now);
        if !jobs.is_empty() {
            self.remainders.insert(run, Remainder::Retry(jobs));
        }
    }
}
