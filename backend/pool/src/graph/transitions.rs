//! How jobs change state, and what that does to their dependents. No step recurses.

use std::mem::replace;

use tally_protocol::record::JobProgress;
use tally_protocol::{JobId, JobState, RunId, RunState, Timestamp};

use super::Graph;

impl Graph {
    pub(crate) fn set_state(&mut self, id: JobId, state: JobState) {
        let before = replace(&mut self.status_mut(id).state, state);
        let counts = &mut self.run_mut(self[id].run).record.status.counts;
        *counts.get_mut(before) -= 1;
        *counts.get_mut(state) += 1;
        self.moved.push(id);
        self.spread_priority(id);
    }

    /// Finishes a job with success, and returns the dependents that this made ready.
    pub(crate) fn succeed(&mut self, id: JobId, now: Timestamp) -> Vec<JobId> {
        self.finish(id, JobState::Succeeded, None, now);
        let mut dependents = self[id].dependents.clone();
        dependents.retain(|dependent| {
            self.job_mut(*dependent).unmet -= 1;
            self.queue_if_ready(*dependent, now)
        });
        dependents
    }

    /// Finishes a job as failed or cancelled, and skips all that depends on it. Returns how many
    /// jobs that makes.
    pub(crate) fn abandon(&mut self, id: JobId, state: JobState, why: &str, now: Timestamp) -> u64 {
        self.finish(id, state, Some(why), now);
        let verb = if state == JobState::Failed { "failed" } else { "was cancelled" };
        let cause = format!("it depends on {} (job {id}), which {verb}", self[id].definition.name);
        let mut finished = 1;
        let mut pending = self[id].dependents.clone();
        while let Some(dependent) = pending.pop() {
            if self[dependent].status.state == JobState::Blocked {
                self.finish(dependent, JobState::Skipped, Some(&cause), now);
                pending.extend(&self[dependent].dependents);
                finished += 1;
            }
        }
        finished
    }

    /// Cancels the given jobs, which are all the unfinished ones of the run.
    pub(crate) fn cancel_run(&mut self, run: RunId, unfinished: &[JobId], now: Timestamp) {
        self.run_mut(run).cancelled = true;
        for id in unfinished {
            self.finish(*id, JobState::Cancelled, Some("its run was cancelled"), now);
        }
    }

    /// Gives jobs of one run that did not succeed a fresh start, together with those that they
    /// need and those that were skipped only for their sake. Returns how many jobs that makes.
    pub(crate) fn revive(&mut self, run: RunId, mut pending: Vec<JobId>, now: Timestamp) -> u64 {
        let run = self.run_mut(run);
        run.cancelled = false;
        run.record.status.state = RunState::Running;
        run.record.status.ended_at = None;

        let mut revived = Vec::new();
        while let Some(id) = pending.pop() {
            if self.is_dead(id) {
                self.reset(id);
                revived.push(id);
                pending.extend(&self[id].needs);
            }
        }
        let mut next = 0;
        while let Some(&id) = revived.get(next) {
            next += 1;
            self.queue_if_ready(id, now);
            for dependent in self[id].dependents.clone() {
                let job = &self[dependent];
                let skipped = job.status.state == JobState::Skipped;
                if skipped && !job.needs.iter().any(|need| self.is_dead(*need)) {
                    self.reset(dependent);
                    revived.push(dependent);
                }
            }
        }
        revived.len() as u64
    }

    pub(crate) fn is_dead(&self, id: JobId) -> bool {
        is_dead(self[id].status.state)
    }

    fn reset(&mut self, id: JobId) {
        let status = self.status_mut(id);
        let raised_peak_bytes = status.progress.raised_peak_bytes;
        status.progress = JobProgress { raised_peak_bytes, ..JobProgress::default() };
        (status.ready_at, status.ended_at) = (None, None);
        self.set_state(id, JobState::Blocked);
    }

    fn queue_if_ready(&mut self, id: JobId, now: Timestamp) -> bool {
        let ready = self[id].unmet == 0 && self[id].status.state == JobState::Blocked;
        if ready {
            self.status_mut(id).ready_at = Some(now);
            self.set_state(id, JobState::Queued);
        }
        ready
    }

    fn finish(&mut self, id: JobId, state: JobState, why: Option<&str>, now: Timestamp) {
        let status = self.status_mut(id);
        status.ended_at = Some(now);
        status.progress.message = why.map(Into::into);
        status.prioritized &= state == JobState::Succeeded;
        self.set_state(id, state);
    }
}

/// Whether a job in this state has finished without success.
pub(crate) fn is_dead(state: JobState) -> bool {
    state.is_finished() && state != JobState::Succeeded
}
