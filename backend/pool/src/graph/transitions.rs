//! How jobs change state, and what that does to their dependents. No step recurses.

use std::mem::replace;

use tally_model::nix::DerivationWork;
use tally_model::record::{JobCounts, Work};
use tally_model::{JobId, JobState, Timestamp};

use super::Graph;
use super::job::{Stopped, is_dead};

impl Graph {
    pub(super) fn set_state(&mut self, id: JobId, state: JobState) {
        let before = replace(&mut self.status_mut(id).state, state);
        let recount = |counts: &mut JobCounts| {
            *counts.get_mut(before) -= 1;
            *counts.get_mut(state) += 1;
        };
        for run in self[id].runs.clone() {
            recount(&mut self.run_mut(run).record.status.counts);
        }
        recount(self.counts.entry(self[id].project).or_default());
        self.moved.push(id);
        self.touched.push(id);
        self.spread_urgency(id);
    }

    /// Finishes a job with success, and returns the dependents that this made ready.
    pub(super) fn succeed(&mut self, id: JobId, now: Timestamp) -> Vec<JobId> {
        self.finish(id, JobState::Succeeded, None, now);
        let mut dependents = self[id].dependents.clone();
        dependents.retain(|dependent| {
            self.job_mut(*dependent).unmet -= 1;
            self.queue_if_ready(*dependent, now)
        });
        dependents
    }

    /// Finishes a job whose work turns out to need no attempt.
    pub(super) fn succeed_unattempted(&mut self, id: JobId, why: &str, now: Timestamp) {
        self.succeed(id, now);
        self.status_mut(id).progress.message = Some(why.into());
    }

    /// Skips those of these jobs that nothing needs any more, and so on with their own needs.
    /// Returns them, each with the worker that was running it.
    pub(super) fn spare(&mut self, mut pending: Vec<JobId>, now: Timestamp) -> Stopped {
        let mut unneeded = Vec::new();
        while let Some(id) = pending.pop() {
            let job = &self[id];
            let is_needed = job.dependents.iter().any(|it| !self[*it].status.state.is_finished());
            if job.status.progress.indirect && !job.status.state.is_finished() && !is_needed {
                unneeded.push((id, job.running_on()));
                pending.extend(&job.needs);
                let why = "what needed it comes from an upstream after all";
                self.finish(id, JobState::Skipped, Some(why), now);
                self.status_mut(id).progress.unneeded = true;
            }
        }
        unneeded
    }

    /// Finishes a job as failed or cancelled, and skips all that depends on it. Returns how many
    /// jobs that makes.
    pub(crate) fn abandon(&mut self, id: JobId, state: JobState, why: &str, now: Timestamp) -> u64 {
        self.finish(id, state, Some(why), now);
        1 + self.skip_dependents(id, now)
    }

    /// Moves a job that has just got its needs on from being blocked, if they allow or forbid it.
    pub(super) fn start(&mut self, id: JobId, now: Timestamp) {
        self.touched.push(id);
        self.moved.extend(self[id].wants_plan().then_some(id));
        if self[id].status.state != JobState::Blocked {
            return;
        }
        match self[id].needs.iter().copied().find(|need| self.is_dead(*need)) {
            Some(dead) => _ = self.skip_dependents(dead, now),
            None => _ = self.queue_if_ready(id, now),
        }
    }

    /// Blocks a job until it has been given a new plan.
    pub(super) fn defer(&mut self, id: JobId) {
        let status = self.status_mut(id);
        (status.progress.unplanned, status.ready_at) = (true, None);
        self.set_state(id, JobState::Blocked);
    }

    fn skip_dependents(&mut self, id: JobId, now: Timestamp) -> u64 {
        let verb = match self[id].status.state {
            JobState::Failed => "failed",
            JobState::Skipped => "was skipped",
            _ => "was cancelled",
        };
        let cause =
            format!("it depends on {} (job {id}), which {verb}", self[id].definition.name());
        let mut finished = 0;
        let mut pending = self[id].dependents.clone();
        while let Some(dependent) = pending.pop() {
            if self[dependent].is_importing() {
                self.queue_if_ready(dependent, now);
            } else if self[dependent].status.state == JobState::Blocked {
                self.finish(dependent, JobState::Skipped, Some(&cause), now);
                pending.extend(&self[dependent].dependents);
                finished += 1;
            }
        }
        finished
    }

    pub(crate) fn is_dead(&self, id: JobId) -> bool {
        is_dead(self[id].status.state)
    }

    pub(super) fn queue_if_ready(&mut self, id: JobId, now: Timestamp) -> bool {
        let job = &self[id];
        let is_waiting = job.status.state == JobState::Blocked && !job.status.progress.unplanned;
        if !is_waiting || !self.has_enough(job) {
            return false;
        }
        if let Work::Invalid { error } = &job.definition.work {
            self.abandon(id, JobState::Failed, &error.clone(), now);
            return false;
        }
        let waits_for_plan =
            matches!(&job.definition.work, Work::Substitution(it) if it.after_needs);
        if waits_for_plan || job.status.progress.stale_plan {
            self.defer(id);
            return false;
        }
        if let Work::Derivation(DerivationWork { failed_in: Some(earlier), .. }) =
            job.definition.work
        {
            let why =
                format!("it failed in job {earlier}, and is built again only if it is retried");
            self.abandon(id, JobState::Failed, &why, now);
            return false;
        }
        self.status_mut(id).ready_at = Some(now);
        self.set_state(id, JobState::Queued);
        true
    }

    pub(super) fn finish(&mut self, id: JobId, state: JobState, why: Option<&str>, now: Timestamp) {
        let status = self.status_mut(id);
        status.ended_at = Some(now);
        status.progress.message = why.map(Into::into);
        (status.progress.unplanned, status.progress.stale_plan) = (false, false);
        status.prioritized &= state == JobState::Succeeded;
        self.set_state(id, state);
    }
}
