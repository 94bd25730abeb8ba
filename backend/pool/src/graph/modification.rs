//! Changing a run that is under way, and holding one whose submitter has lost access.

use tally_model::nix::Limits;
use tally_model::record::{JobDefinition, RunRecord, Terms};
use tally_model::{JobId, JobState, RunId};

use super::Graph;
use crate::refusal::Refusal;

/// Jobs, each with its definition.
pub(crate) type Definitions = Vec<(JobId, JobDefinition)>;

impl Graph {
    pub(crate) fn modifiable(&self, run: RunId) -> Result<Definitions, Refusal> {
        let run = self.unfinished_run(run)?;
        let jobs = run.jobs.iter().filter(|id| self.is_modifiable(**id, run.record.id));
        let jobs = jobs.map(|id| (*id, self[*id].definition.whole()));
        Ok(jobs.collect())
    }

    pub(crate) fn modify(
        &mut self,
        run: RunId,
        terms: Terms,
        mut jobs: Vec<(JobId, JobDefinition)>,
    ) -> Result<u64, Refusal> {
        self.unfinished_run(run)?;
        if let Some((id, _)) = jobs.iter().find(|(id, _)| !self.is_modifiable(*id, run)) {
            return Err(Refusal::Conflict(format!(
                "job {id} is no longer waiting, or another run has it too; nothing was modified"
            )));
        }
        if self.has_entries() {
            jobs.iter_mut().for_each(|(_, definition)| self.apply_entries(&[run], definition));
            jobs.retain(|(id, definition)| *definition != self[*id].definition.whole());
        }
        let amended = jobs.len() as u64;
        for (id, definition) in jobs {
            let old = &self[id].definition;
            if old.work.derivation().is_some() && old.timeout != definition.timeout {
                let timeout = definition.timeout;
                let limits = Limits { timeout, ..self.target_limits(id, run) };
                self.set_target_limits(id, run, limits);
            }
            self.amend(id, definition);
        }
        let old = std::mem::replace(&mut self.run_mut(run).record.status.terms, terms);
        // The jobs do not go by who the sponsor is.
        let is_alike = Terms { sponsor: terms.sponsor, ..old } == terms;
        Ok(if is_alike { amended } else { self.change_run(run, |_| {}).max(amended) })
    }

    pub(crate) fn note_member(&mut self, run: RunId) {
        if self.unfinished_run(run).is_ok_and(|run| run.record.status.terms.by_superuser) {
            self.change_run(run, |run| run.record.status.terms.by_superuser = false);
        }
    }

    pub(crate) fn review_access(&mut self, has_access: impl Fn(&RunRecord) -> bool) {
        let changed = self.open_runs().filter(|run| run.barred == has_access(&run.record));
        for id in Vec::from_iter(changed.map(|run| run.record.id)) {
            self.change_run(id, |run| run.barred = !run.barred);
        }
    }

    fn is_modifiable(&self, id: JobId, run: RunId) -> bool {
        self.get(id).is_some_and(|job| {
            matches!(job.status.state, JobState::Blocked | JobState::Queued)
                && !job.status.progress.unplanned
                && *job.runs == [run]
        })
    }
}
