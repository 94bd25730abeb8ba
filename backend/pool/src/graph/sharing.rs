//! Which job stands for a derivation, so that runs share it.
//!
//! A derivation is built by one job. Beside that it may have substitutions of some outputs each.

use tally_model::record::Work;
use tally_model::{JobId, JobState, RunId, Timestamp};

use super::Graph;
use super::job::Job;

impl Graph {
    /// The held jobs of this work's derivation.
    pub(super) fn jobs_of(&self, work: &Work) -> impl Iterator<Item = JobId> + use<'_> {
        let jobs = work.derivation().and_then(|(path, _)| self.by_derivation.get(path));
        jobs.into_iter().flatten().copied()
    }

    /// The job that already does this work in the eyes of these runs. Another run's failure or
    /// cancellation does not, and nor does a success that a later plan has found to be lost.
    pub(super) fn job_for(
        &self,
        work: &Work,
        runs: &[RunId],
        planned_at: Timestamp,
    ) -> Option<JobId> {
        let stands = |id: &JobId| {
            let Job { definition, status, runs: its_runs, .. } = &self[*id];
            let outputs = definition.work.derivation().map(|(_, outputs)| outputs);
            work.wanted().all(|name| outputs.is_some_and(|it| it.contains_key(name)))
                && match status.state {
                    JobState::Succeeded => status.ended_at >= Some(planned_at),
                    state if state.is_finished() => {
                        !status.progress.unneeded && runs.iter().all(|run| its_runs.contains(run))
                    }
                    _ => true,
                }
        };
        self.jobs_of(work).filter(stands).min_by_key(|id| self.is_dead(*id))
    }

    /// Whether a job that has been let go of did this work after a plan was begun.
    pub(super) fn was_realised(
        &mut self,
        work: &Work,
        planned_at: Timestamp,
        now: Timestamp,
    ) -> bool {
        self.realised.trim(now);
        let is_new = |output| self.realised.is_since(output, planned_at);
        work.derivation().is_some_and(|(_, outputs)| outputs.values().all(is_new))
    }

    /// Keeps a shared build from being planned again for fewer outputs than this work wants.
    pub(super) fn want_outputs(&mut self, id: JobId, work: &Work) {
        let Work::Derivation(build) = &self[id].definition.work else { return };
        if build.wanted.is_empty() || work.wanted().all(|name| build.wanted.contains(name)) {
            return;
        }
        let mut definition = self[id].definition.whole();
        if let Work::Derivation(build) = &mut definition.work {
            build.wanted.extend(work.wanted().cloned());
        }
        self.amend(id, definition);
    }

    /// Notes that a job is some run's target.
    pub(super) fn want_for_itself(&mut self, id: JobId) {
        if self[id].status.progress.indirect {
            self.status_mut(id).progress.indirect = false;
        }
    }

    pub(super) fn index(&mut self, id: JobId) {
        if let Some((path, _)) = self[id].definition.work.derivation() {
            self.by_derivation.entry(path.clone()).or_default().push(id);
        }
    }

    /// Forgets a job that is let go of, except for what it has realised.
    pub(super) fn unindex(&mut self, id: JobId, job: &Job, now: Timestamp) {
        let work = &job.definition.work;
        let Some((path, outputs)) = work.derivation() else { return };
        if let Some(jobs) = self.by_derivation.get_mut(path) {
            jobs.retain(|other| *other != id);
            if jobs.is_empty() {
                self.by_derivation.remove(path);
            }
        }
        if let Some(at) = job.status.ended_at.filter(|_| job.status.state == JobState::Succeeded) {
            work.wanted().for_each(|name| self.realised.add(outputs[name].clone(), at, now));
        }
    }
}
