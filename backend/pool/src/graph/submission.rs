//! How a run enters: in slices that nothing sees and then all at once, or whole from the store.

use tally_model::record::{JobRecord, LastIds, RunRecord, Work};
use tally_model::{JobId, JobState, RunId};

use super::Graph;
use crate::refusal::Refusal;

impl Graph {
    pub(crate) fn allot_run(&mut self) -> RunId {
        self.last_run += 1;
        RunId(self.last_run)
    }

    pub(crate) fn allot_jobs(&mut self, count: usize) -> JobId {
        let first = JobId(self.last_job + 1);
        self.last_job += count as i64;
        first
    }

    pub(crate) fn restore_ids(&mut self, last: &LastIds) {
        (self.last_run, self.last_job) = (last.run, last.job);
    }

    pub(crate) fn stage_run(&mut self, run: RunRecord) {
        self.staged_runs.push(run.clone());
        self.add_run(run);
    }

    /// A run that is still hidden.
    pub(crate) fn staged_run(&self, id: RunId) -> Result<&RunRecord, Refusal> {
        self.run(id).filter(|run| !run.open).map(|run| &run.record).ok_or(Refusal::NotLive)
    }

    pub(crate) fn stage_jobs(
        &mut self,
        run: RunId,
        mut jobs: Vec<JobRecord>,
    ) -> Result<(), Refusal> {
        let submitted_at = self.staged_run(run)?.created_at;
        for job in jobs.iter_mut().filter(|job| job.needs.is_empty()) {
            (job.status.state, job.status.ready_at) = (JobState::Queued, Some(submitted_at));
        }
        if let Some(Work::Evaluation(evaluation)) = jobs.last().map(|job| &job.definition.work) {
            self.revisions
                .extend(evaluation.fetch.revision.as_ref().map(|it| (run, it.to_lowercase())));
        }
        self.add_jobs(run, jobs.iter(), &mut Default::default());
        self.new_jobs.append(&mut jobs);
        Ok(())
    }

    pub(crate) fn restore_run(&mut self, run: RunRecord, mut jobs: Vec<JobRecord>) {
        let id = run.id;
        self.add_run(run);
        jobs.retain(|job| !self.restore_left_behind(id, job));
        self.admit(id, &jobs);
    }

    /// Gives a run its stored jobs as they are, but for those that are held already, and opens it.
    pub(super) fn admit(&mut self, run: RunId, jobs: &[JobRecord]) {
        let (held, new): (Vec<_>, Vec<_>) = jobs.iter().partition(|job| self.get(job.id).is_some());
        self.add_jobs(run, new.iter().copied(), &mut Default::default());
        self.rejoin(run, held.iter().map(|job| job.id).collect());
        self.open(run);
    }
}
