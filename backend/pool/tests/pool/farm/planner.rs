//! Stands in for the service's planning of derivations. An output is in the cache once some job
//! for it has succeeded.

use std::collections::BTreeMap;
use std::mem::take;

use tally_model::nix::Outage;
use tally_model::record::{JobDefinition, RunOptions, RunStatus, Work};
use tally_model::units::Span;
use tally_model::{JobState, ProjectId, RunId};
use tally_pool::{Added, Addition, Replan};

use super::{Farm, JobBuilder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Upstream {
    Well,
    Failing,
    GivenUp,
}

impl Farm {
    pub(crate) fn define(&mut self, derivations: impl IntoIterator<Item = JobBuilder>) {
        self.recipes.extend(derivations.into_iter().map(|job| (job.definition.name.clone(), job)));
    }

    /// Starts a run that expects more until it is sealed.
    pub(crate) fn begin(&mut self, options: RunOptions) -> RunId {
        self.begin_in(ProjectId(1), options)
    }

    pub(crate) fn begin_in(&mut self, project: ProjectId, options: RunOptions) -> RunId {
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
        self.pool.extend(run, &mut self.plan(names), self.now).unwrap();
        self.pool.seal(run).unwrap();
        self.settle();
        run
    }

    pub(crate) fn extend(&mut self, run: RunId, mut addition: Addition) -> Added {
        self.command(|pool, now| pool.extend(run, &mut addition, now)).unwrap()
    }

    pub(crate) fn plan(&self, names: &[impl AsRef<str>]) -> Addition {
        let (mut addition, mut positions) = (Addition::default(), BTreeMap::new());
        addition.roots = names
            .iter()
            .filter_map(|name| self.visit(name.as_ref(), &mut addition, &mut positions))
            .collect();
        addition
    }

    fn is_cached(&self, name: &str) -> bool {
        let mut jobs = self.store.jobs.values();
        jobs.any(|job| job.definition.name == name && job.status.state == JobState::Succeeded)
    }

    fn visit(
        &self,
        name: &str,
        addition: &mut Addition,
        positions: &mut BTreeMap<String, usize>,
    ) -> Option<usize> {
        if self.is_cached(name) {
            return None;
        }
        if !positions.contains_key(name) {
            let (definition, needs) = self.step(&self.recipes[name]);
            let needs =
                needs.iter().filter_map(|need| self.visit(need, addition, positions)).collect();
            positions.insert(name.into(), addition.jobs.len());
            addition.jobs.push((definition, needs));
        }
        Some(positions[name])
    }

    /// A derivation's job, and the names of what that needs.
    fn step<'a>(&self, recipe: &'a JobBuilder) -> (JobDefinition, &'a [String]) {
        let outage = match self.upstream {
            _ if !recipe.upstream_has_it => return (recipe.definition.clone(), &recipe.needs),
            Upstream::Well => return (recipe.substitution(), &[]),
            health => Outage {
                upstream: "upstream".into(),
                why: "it answered 503".into(),
                since: self.now,
                limit: Some(Span::from_secs(600.0)),
                given_up: health == Upstream::GivenUp,
            },
        };
        let (mut definition, needs) = match outage.given_up {
            true => (recipe.definition.clone(), recipe.needs.as_slice()),
            false => (recipe.substitution(), [].as_slice()),
        };
        match &mut definition.work {
            Work::Derivation(work) => work.outage = Some(outage.into()),
            Work::Substitution(work) => work.outage = Some(outage.into()),
            _ => {}
        }
        (definition, needs)
    }

    /// The service finds out by planning again whatever rests on an outage.
    pub(crate) fn upstream_is(&mut self, health: Upstream) {
        self.upstream = health;
        self.unplanned.extend(self.store.jobs.keys());
        self.settle();
    }

    /// Returns whether there was anything to plan.
    pub(super) fn plan_what_waits(&mut self) -> bool {
        let waiting = if self.planning { take(&mut self.unplanned) } else { Vec::new() };
        // A job may have been cancelled meanwhile.
        let asked = Vec::from_iter(waiting.iter().filter_map(|id| self.pool.unplanned(*id)));
        for job in asked {
            let truth = &self.truths[&job.job];
            let (definition, Addition { mut jobs, roots, planned_at, .. }) = match job
                .definition
                .work
                .clone()
            {
                Work::Evaluation(mut evaluation) => {
                    evaluation.imports = job.imports.iter().map(|(path, _)| path.clone()).collect();
                    let work = Work::Evaluation(evaluation);
                    (JobDefinition { work, ..job.definition.clone() }, self.plan(&truth.imports))
                }
                _ if job.must_build => (truth.definition.clone(), self.plan(&truth.needs)),
                _ => {
                    let (definition, needs) = self.step(truth);
                    (definition, self.plan(needs))
                }
            };
            let is_cached =
                definition.work.derivation().is_some() && self.is_cached(&definition.name);
            jobs.push((definition, roots));
            let outcomes = vec![(job, Ok((!is_cached).then_some(jobs.len() - 1)))];
            self.pool.replan(Replan { jobs, outcomes, planned_at }, self.now);
        }
        !waiting.is_empty()
    }
}
