//! Changing a run that is under way, and holding one whose submitter has lost access.

use tally_model::nix::Limits;
use tally_model::record::{JobDefinition, RunRecord, Terms};
use tally_model::{JobId, JobState, RunId};

use crate::{Pool, Refusal};

/// Jobs with what they are.
type Definitions = Vec<(JobId, JobDefinition)>;

impl Pool {
    /// A run that has not ended, with those of its jobs that can still be modified: the blocked and
    /// queued ones that no other run has.
    pub fn modifiable(&self, run: RunId) -> Result<(RunRecord, Definitions), Refusal> {
        let run = self.unfinished_run(run)?;
        let jobs = run.jobs.iter().filter(|id| self.is_modifiable(**id, run.record.id));
        let jobs = jobs.map(|id| (*id, self.graph[*id].definition.whole()));
        Ok((run.record.clone(), jobs.collect()))
    }

    /// Gives a run other terms, and some of those jobs other definitions of the same work. They
    /// keep the wait that they have earned. Returns how many jobs either changes.
    pub fn modify(
        &mut self,
        run: RunId,
        terms: Terms,
        jobs: Vec<(JobId, JobDefinition)>,
    ) -> Result<u64, Refusal> {
        self.unfinished_run(run)?;
        if let Some((id, _)) = jobs.iter().find(|(id, _)| !self.is_modifiable(*id, run)) {
            return Err(Refusal::Conflict(format!(
                "job {id} is no longer waiting, or another run has it too; nothing was modified"
            )));
        }
        let amended = jobs.len() as u64;
        for (id, definition) in jobs {
            let old = &self.graph[id].definition;
            if old.work.derivation().is_some() && old.timeout != definition.timeout {
                let timeout = definition.timeout;
                let limits = Limits { timeout, ..self.graph.target_limits(id, run) };
                self.graph.set_target_limits(id, run, limits);
            }
            self.graph.amend(id, definition);
            self.activation.forget(id);
            self.stop_keeping_for(id);
        }
        Ok(self.graph.change_run(run, |run| run.record.status.terms = terms).max(amended))
    }

    /// Notes that a member has had a hand in a run, which is then no superuser's any more.
    pub fn note_member(&mut self, run: RunId) {
        if self.unfinished_run(run).is_ok_and(|run| run.record.status.terms.by_superuser) {
            self.graph.change_run(run, |run| run.record.status.terms.by_superuser = false);
        }
    }

    /// Holds the jobs of each run that `has_access` refuses, and lets the others go on. Call it
    /// before the first [`Pool::settle`], and whenever anyone's access has changed.
    pub fn review_access(&mut self, has_access: impl Fn(&RunRecord) -> bool) {
        let changed = self.graph.open_runs().filter(|run| run.barred == has_access(&run.record));
        for id in Vec::from_iter(changed.map(|run| run.record.id)) {
            self.graph.change_run(id, |run| run.barred = !run.barred);
        }
    }

    fn is_modifiable(&self, id: JobId, run: RunId) -> bool {
        self.graph.get(id).is_some_and(|job| {
            matches!(job.status.state, JobState::Blocked | JobState::Queued)
                && !job.status.progress.unplanned
                && *job.runs == [run]
        })
    }
}
