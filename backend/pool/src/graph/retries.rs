//! Giving jobs that did not succeed a fresh start.
//!
//! A retry is for some runs. Any other run that has such a job is left behind: nothing of it starts
//! again, and it goes on counting the job as it ended.

use std::collections::BTreeSet;

use tally_model::record::{JobProgress, JobRecord, Work};
use tally_model::{JobId, JobState, RunId, RunState, Timestamp};

use super::Graph;

impl Graph {
    /// Starts these jobs afresh for some runs, together with those that they need and those that
    /// were skipped only for their sake. Of a job that another run has retried already, only the
    /// latter are left to start. No more of those are sought once there are `most` in all. Returns
    /// how many jobs that makes.
    pub(super) fn revive(
        &mut self,
        runs: &[RunId],
        jobs: Vec<JobId>,
        most: usize,
        now: Timestamp,
    ) -> u64 {
        for run in runs {
            let run = self.run_mut(*run);
            run.cancelled = false;
            (run.record.status.state, run.record.status.ended_at) = (RunState::Running, None);
        }
        let (mut pending, mut revived): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|id| self.is_dead(*id));
        let (retried_already, mut left_behind) = (revived.len(), BTreeSet::new());
        while let Some(id) = pending.pop() {
            if self.is_dead(id) {
                self.reset(id, runs, &mut left_behind);
                revived.push(id);
                pending.extend(&self[id].needs);
            }
        }
        let mut next = 0;
        while let Some(&id) = revived.get(next) {
            next += 1;
            for dependent in self[id].dependents.clone() {
                let job = &self[dependent];
                let skipped =
                    job.status.state == JobState::Skipped && !job.status.progress.unneeded;
                let is_wanted = job.runs.iter().any(|run| runs.contains(run));
                if skipped
                    && is_wanted
                    && revived.len() < most
                    && !job.needs.iter().any(|need| self.is_dead(*need))
                {
                    self.reset(dependent, runs, &mut left_behind);
                    revived.push(dependent);
                }
            }
        }
        for run in left_behind {
            let run = self.run_mut(run);
            run.jobs.retain(|job| !run.left.contains_key(job));
            run.borrowed.retain(|job| !run.left.contains_key(job));
        }
        for &id in &revived[retried_already..] {
            self.share_needs(id);
            if self[id].unmet == 0 && self[id].definition.work.outage().is_some() {
                // The upstream may be back by now.
                self.defer(id);
            }
            self.queue_if_ready(id, now);
        }
        revived.len() as u64
    }

    /// Makes a job blocked again, and adds the runs that this leaves behind to the set.
    fn reset(&mut self, id: JobId, runs: &[RunId], left_behind: &mut BTreeSet<RunId>) {
        if !self[id].runs.iter().any(|run| runs.contains(run)) {
            self.share(runs[0], vec![id]);
        }
        let job = &self[id];
        // An evaluation goes on after one of its imports has failed, so its run still wants that.
        let waiting = job.dependents.iter().map(|dependent| &self[*dependent]);
        let waiting = waiting.filter(|it| it.is_importing() && !it.status.state.is_finished());
        let still_wants = |run: &RunId| {
            runs.contains(run) || waiting.clone().any(|dependent| dependent.runs.contains(run))
        };
        let (staying, leaving): (Vec<_>, Vec<_>) = job.runs.iter().copied().partition(still_wants);
        let state = job.status.state;
        let stale_plan =
            matches!(&job.definition.work, Work::Derivation(it) if it.resolved.is_none());
        for &run in &leaving {
            self.run_mut(run).left.insert(id, state);
            left_behind.insert(run);
        }
        self.keep_ending(id);
        self.job_mut(id).runs = staying.into();
        self.regrouped.push(id);

        let status = self.status_mut(id);
        let old = &*status.progress;
        let leaving = leaving.into_iter().map(|run| (run, state));
        status.progress = JobProgress {
            raised_peak_bytes: old.raised_peak_bytes,
            max_build_cores: old.max_build_cores,
            released_by: old.released_by,
            target_limits: old.target_limits.clone(),
            left_behind: old.left_behind.iter().copied().chain(leaving).collect(),
            stale_plan,
            ..JobProgress::default()
        }
        .into();
        (status.ready_at, status.ended_at) = (None, None);
        self.set_state(id, JobState::Blocked);
    }

    /// Counts a stored job in a run that was left behind by it. Returns whether the run was.
    pub(super) fn restore_left_behind(&mut self, run: RunId, job: &JobRecord) -> bool {
        let entry = job.status.progress.left_behind.iter().find(|(other, _)| *other == run);
        let Some(&(_, state)) = entry else { return false };
        let run = self.run_mut(run);
        run.left.insert(job.id, state);
        *run.record.status.counts.get_mut(state) += 1;
        true
    }

    /// Forgets how a held job had ended for a run, which takes it as it is now.
    pub(super) fn stop_leaving_behind(&mut self, run: RunId, id: JobId) {
        let entries = &self[id].status.progress.left_behind;
        if entries.iter().any(|(other, _)| *other == run) {
            let others = entries.iter().copied().filter(|(other, _)| *other != run).collect();
            self.status_mut(id).progress.left_behind = others;
            self.drop_past_of_job(id);
            let run = self.run_mut(run);
            run.left.remove(&id).inspect(|state| *run.record.status.counts.get_mut(*state) -= 1);
        }
    }

    /// Gives a job that did not succeed the needs which were let go of while it was held.
    pub(super) fn relink(&mut self, JobRecord { id, needs, .. }: &JobRecord) {
        if !self.is_dead(*id) || self[*id].needs.len() == needs.len() {
            return;
        }
        for need in needs {
            if self.get(*need).is_some() && !self[*id].needs.contains(need) {
                self.job_mut(*need).dependents.push(*id);
                self.job_mut(*id).needs.push(*need);
            }
        }
        self.job_mut(*id).unmet = self.unmet_needs(*id).count() as u32;
    }
}
