//! Whose a derivation's job is, and how long it may take. Both follow from the runs that want it now.

use std::mem::{replace, take};

use tally_model::nix::Limits;
use tally_model::record::{Requirements, RunRecord, Work};
use tally_model::{JobId, ProjectId, RunId};

use super::{Graph, Job};

impl Graph {
    /// The unfinished jobs of derivations whose runs have changed since the last call.
    pub(crate) fn take_regrouped(&mut self) -> Vec<JobId> {
        let mut jobs = take(&mut self.regrouped);
        jobs.sort_unstable();
        jobs.dedup();
        jobs.retain(|id| {
            self.get(*id).is_some_and(|job| {
                !job.status.state.is_finished() && job.definition.work.derivation().is_some()
            })
        });
        jobs
    }

    /// Brings a job's owner, demands and limits up to date with its runs. Returns whether the limits
    /// have changed.
    pub(crate) fn follow_runs(&mut self, id: JobId, of_farm: Limits) -> bool {
        self.review_owner(id);
        let Job { definition: old, runs, status, .. } = &self[id];
        let job = (old.package(), &old.requirements, &old.work);
        let limits = self.limits(job, runs, &status.progress.target_limits, of_farm);
        let changed = limits != old.limits();
        if changed || runs.iter().any(|run| self.given(*run, job).is_some()) {
            let mut definition = old.whole();
            definition.set_limits(limits);
            self.apply_entries(runs, &mut definition);
            if definition != old.whole() {
                self.amend(id, definition);
            }
        }
        changed
    }

    /// Passes a job to the first of its runs, if none of them is of its owner.
    fn review_owner(&mut self, id: JobId) {
        let job = &self[id];
        if job.runs.iter().any(|run| self.runs[run].record.project == job.project) {
            return;
        }
        let (run, state) = (job.runs[0], job.status.state);
        let successor = self.runs[&run].record.project;
        let former = replace(&mut self.job_mut(id).project, successor);
        *self.counts.entry(former).or_default().get_mut(state) -= 1;
        *self.counts.entry(successor).or_default().get_mut(state) += 1;
        self.handed_over.insert(id, run);
    }

    /// The projects that an attempt of a job may count for, in order, or none if that is its owner.
    pub(crate) fn payers(&self, id: JobId) -> Box<[ProjectId]> {
        let job = &self[id];
        if job.runs.len() == 1 {
            return Box::default();
        }
        let runs = job.runs.iter().map(|run| &self.runs[run]).filter(|run| !run.barred);
        let mut projects = Vec::from_iter(runs.map(|run| run.record.project));
        projects.sort_unstable();
        projects.dedup();
        if projects == [job.project] { Box::default() } else { projects.into() }
    }

    /// The limits that a run has given for this very job.
    pub(super) fn target_limits(&self, id: JobId, run: RunId) -> Limits {
        let mut given = self[id].status.progress.target_limits.iter();
        given.find(|(other, _)| *other == run).map(|(_, limits)| *limits).unwrap_or_default()
    }

    /// Notes the limits that a run gives for this very job, in place of those that it gave before.
    pub(super) fn set_target_limits(&mut self, id: JobId, run: RunId, limits: Limits) {
        let given = self[id].status.progress.target_limits.iter().copied();
        let others = given.filter(|(other, _)| *other != run);
        let all = others.chain([(run, limits)]).collect();
        self.status_mut(id).progress.target_limits = all;
        self.regrouped.push(id);
    }

    /// The most generous limits that any of these runs has for a job of some package, needs and work.
    ///
    /// A package's `meta` comes first, but only for the project that reported it. Nothing proves it,
    /// so it must not cut another project's build short.
    pub(crate) fn limits(
        &self,
        job @ (_, _, work): (&str, &Requirements, &Work),
        runs: &[RunId],
        of_targets: &[(RunId, Limits)],
        of_farm: Limits,
    ) -> Limits {
        let of_run = |RunRecord { id, project, options, .. }: &RunRecord| {
            let general = Limits::new(options.timeout, options.max_silence).or(of_farm);
            // A package's limits are about building it, and say nothing of a download.
            let Work::Derivation(build) = work else {
                return Limits { max_silence: None, ..general };
            };
            let given = of_targets
                .iter()
                .filter(|(run, _)| runs.contains(run) && self.runs[run].record.project == *project);
            let meta =
                given.map(|(_, limits)| *limits).fold(Limits::default(), Limits::longest_given);
            let configured = Limits::new(self.given(*id, job).and_then(|it| it.timeout), None);
            meta.or(build.own_limits).or(configured).or(general)
        };
        let each = runs.iter().map(|run| of_run(&self.runs[run].record));
        each.reduce(Limits::most_generous).unwrap_or_default()
    }
}
