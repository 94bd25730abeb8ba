//! Stands in for the service's planning of derivations. An output is in the cache once some job
//! for it has succeeded.

use std::collections::BTreeMap;
use std::mem::take;

use tally_pool::{Added, Addition};
use tally_protocol::record::{JobDefinition, RunOptions, RunStatus, Work};
use tally_protocol::{JobState, ProjectId, RunId};

use super::{Farm, JobBuilder};

impl Farm {
    pub(crate) fn define(&mut self, derivations: impl IntoIterator<Item = JobBuilder>) {
        self.recipes.extend(derivations.into_iter().map(|job| (job.definition.name.clone(), job)));
    }

    /// Starts a run that expects more until it is sealed.
    pub(crate) fn begin(&mut self, options: RunOptions) -> RunId {
        self.begin_in(ProjectId(1), options)
    }

    fn begin_in(&mut self, project: ProjectId, options: RunOptions) -> RunId {
        let run =
            self.stage_run(project, options, RunStatus { expecting: true, ..RunStatus::default() });
        self.pool.open_run(run, self.now).unwrap();
        run
    }

    pub(crate) fn build(&mut self, names: &[&str]) -> RunId {
        self.build_with(RunOptions::default(), names)
    }

    pub(crate) fn build_with(&mut self, options: RunOptions, names: &[&str]) -> RunId {
        self.build_in(ProjectId(1), options, names)
    }

    pub(crate) fn build_in(
        &mut self,
        project: ProjectId,
        options: RunOptions,
        names: &[&str],
    ) -> RunId {
        let run = self.begin_in(project, options);
        self.pool.extend(run, self.plan(names), self.now).unwrap();
        self.pool.seal(run).unwrap();
        self.settle();
        run
    }

    pub(crate) fn extend(&mut self, run: RunId, addition: Addition) -> Added {
        self.command(|pool, now| pool.extend(run, addition, now)).unwrap()
    }

    pub(crate) fn plan(&self, names: &[impl AsRef<str>]) -> Addition {
        let (mut addition, mut positions) = (Addition::default(), BTreeMap::new());
        addition.roots = names
            .iter()
            .filter_map(|name| self.visit(name.as_ref(), &mut addition, &mut positions))
            .collect();
        addition
    }

    fn visit(
        &self,
        name: &str,
        addition: &mut Addition,
        positions: &mut BTreeMap<String, usize>,
    ) -> Option<usize> {
        let mut jobs = self.store.jobs.values();
        if jobs.any(|job| job.definition.name == name && job.status.state == JobState::Succeeded) {
            return None;
        }
        if !positions.contains_key(name) {
            let recipe = &self.recipes[name];
            let needs = recipe.needs.iter().filter(|_| !recipe.upstream_has_it);
            let needs = needs.filter_map(|need| self.visit(need, addition, positions)).collect();
            let definition = if recipe.upstream_has_it {
                recipe.substitution()
            } else {
                recipe.definition.clone()
            };
            positions.insert(name.into(), addition.jobs.len());
            addition.jobs.push((definition, needs));
        }
        Some(positions[name])
    }

    /// Returns whether there was anything to plan.
    pub(super) fn plan_what_waits(&mut self) -> bool {
        let waiting = if self.planning { take(&mut self.unplanned) } else { Vec::new() };
        for unplanned in &waiting {
            let truth = &self.truths[&unplanned.job];
            let plan = match unplanned.definition.work.clone() {
                Work::Evaluation(mut evaluation) => {
                    evaluation.imports.clone_from(&unplanned.imports);
                    let work = Work::Evaluation(evaluation);
                    (
                        JobDefinition { work, ..unplanned.definition.clone() },
                        self.plan(&truth.imports),
                    )
                }
                _ => (truth.definition.clone(), self.plan(&truth.needs)),
            };
            // The job may have been cancelled meanwhile.
            let _ = self.pool.replan(unplanned.job, Ok(plan), self.now);
        }
        !waiting.is_empty()
    }
}
