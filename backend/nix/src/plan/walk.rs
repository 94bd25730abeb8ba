//! Walking down from the roots, a level at a time, to decide what becomes of each derivation.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tally_model::nix::{Outage, StorePath};

use super::supply::{Lack, Supply};
use super::{Catalog, Planner, Refusal, Root};
use crate::derivation::Summary;

/// How many derivations are handled before other tasks get their turn.
const STEP_DERIVATIONS: usize = 512;

/// A derivation, with the names of some of its outputs.
type Want = (StorePath, BTreeSet<String>);

/// What a derivation's job is to do.
pub(super) enum Step {
    Refuse(Refusal),
    /// Bring its wanted outputs into the cache, or wait for an upstream to say if that can be done.
    Substitute(Option<Arc<Outage>>),
    /// Be planned again after these derivations, which supply what its outputs refer to. So an
    /// upstream with a hole in a closure costs the build of the hole, and not of all above it.
    SubstituteAfter(Vec<StorePath>, Option<Arc<Outage>>),
    /// Build the derivation after these others.
    Build(Vec<StorePath>, Option<Arc<Outage>>),
}

#[derive(Default)]
pub(super) struct Graph {
    pub(super) summaries: HashMap<StorePath, Arc<Summary>>,
    pub(super) supply: Supply,
    /// The names of the outputs that are wanted of each derivation that was reached.
    pub(super) wanted: HashMap<StorePath, BTreeSet<String>>,
    must_build: HashSet<StorePath>,
    /// The derivations whose inputs are wanted.
    opened: HashSet<StorePath>,
}

impl Graph {
    pub(super) async fn walk<C: Catalog>(
        planner: &Planner<'_, C>,
        roots: &[Root],
    ) -> Result<Self, C::Error> {
        let mut graph = Self::default();
        let forced = roots.iter().filter(|root| root.must_build);
        graph.must_build.extend(forced.map(|root| root.derivation.clone()));
        graph.learn(planner.catalog, roots.iter().map(|root| &root.derivation)).await?;
        let stand_ins = roots.iter().filter_map(|root| root.stand_in.clone()).collect();
        graph.add_summaries(planner.catalog, stand_ins).await?;

        let want = |root: &Root| Some((root.derivation.clone(), graph.outputs_of(root).ok()?));
        let wants = roots.iter().filter_map(want);
        let mut level: Vec<Want> = wants
            .map(|(derivation, outputs)| (derivation, outputs.into_keys().collect()))
            .collect();
        while !level.is_empty() {
            graph.learn(planner.catalog, level.iter().map(|(derivation, _)| derivation)).await?;
            let paths = level.iter().flat_map(|(derivation, names)| {
                graph.paths(derivation, names).filter(|path| graph.may_take(derivation, path))
            });
            let paths = paths.cloned().collect();
            graph.supply.settle(planner, paths).await?;
            let mut next = Vec::new();
            for (count, want) in level.into_iter().enumerate() {
                graph.want(want, &mut next);
                if (count + 1).is_multiple_of(STEP_DERIVATIONS) {
                    tokio::task::yield_now().await;
                }
            }
            level = next;
        }
        Ok(graph)
    }

    /// Gets the summaries that are not known yet.
    async fn learn<'a, C: Catalog>(
        &mut self,
        catalog: &C,
        derivations: impl Iterator<Item = &'a StorePath>,
    ) -> Result<(), C::Error> {
        let unknown = derivations.filter(|path| !self.summaries.contains_key(*path));
        let unknown = Vec::from_iter(unknown.cloned().collect::<HashSet<_>>());
        if unknown.is_empty() {
            return Ok(());
        }
        self.add_summaries(catalog, catalog.summaries(&unknown).await?).await
    }

    /// Keeps the summaries that are new, and finds out which of their outputs the cache knows.
    async fn add_summaries<C: Catalog>(
        &mut self,
        catalog: &C,
        mut summaries: Vec<Arc<Summary>>,
    ) -> Result<(), C::Error> {
        summaries.retain(|summary| !self.summaries.contains_key(&summary.path));
        let outputs = Vec::from_iter(summaries.iter().flat_map(|it| it.outputs.values()));
        self.supply.consult(catalog, outputs).await?;
        self.summaries.extend(summaries.into_iter().map(|summary| (summary.path.clone(), summary)));
        Ok(())
    }

    /// Notes that outputs are wanted. If they have to be built, the inputs are wanted too.
    fn want(&mut self, (derivation, names): Want, next_level: &mut Vec<Want>) {
        let needs_inputs =
            matches!(self.lack(&derivation, &names), Some(Lack::Itself(_) | Lack::Reference(_)));
        if needs_inputs
            && let Some(summary) = self.summaries.get(&derivation)
            && summary.unsupported.is_none()
            && self.opened.insert(derivation.clone())
        {
            next_level.extend(summary.inputs.clone());
        }
        self.wanted.entry(derivation).or_default().extend(names);
    }

    /// The outputs that a root wants, by name.
    pub(super) fn outputs_of(&self, root: &Root) -> Result<BTreeMap<String, StorePath>, Refusal> {
        let Root { derivation, outputs: names, .. } = root;
        let missing = || Refusal::Missing(derivation.clone());
        let mut outputs = self.summaries.get(derivation).ok_or_else(missing)?.outputs.clone();
        match names.iter().find(|name| !outputs.contains_key(*name)) {
            Some(name) if !outputs.is_empty() => {
                return Err(Refusal::NoSuchOutput(derivation.clone(), name.clone()));
            }
            _ => outputs.retain(|name, _| names.is_empty() || names.contains(name)),
        }
        Ok(outputs)
    }

    /// Whether a root's outputs are in the cache, and their closures can be had.
    pub(super) fn holds(&self, root: &Root, outputs: &BTreeMap<String, StorePath>) -> bool {
        let is_held = |path| self.supply.known(path).is_some_and(|it| it.upstream.is_none());
        let names = outputs.keys().cloned().collect();
        self.lack(&root.derivation, &names).is_none() && outputs.values().all(is_held)
    }

    /// What the job of a derivation that was reached would do.
    pub(super) fn step(&self, derivation: &StorePath) -> Step {
        let Some(summary) = self.summaries.get(derivation) else {
            return Step::Refuse(Refusal::Missing(derivation.clone()));
        };
        let (is_offered, outage) = match self.lack(derivation, &self.wanted[derivation]) {
            None => return Step::Substitute(None),
            Some(Lack::Answer(outage)) => return Step::Substitute(Some(outage)),
            Some(Lack::Reference(outage)) => (true, outage),
            Some(Lack::Itself(outage)) => (false, outage),
        };
        if let Some(why) = &summary.unsupported {
            return Step::Refuse(Refusal::Unsupported(why.clone()));
        }
        // An input is needed by the dependents that use an output which is lacking. If it is built
        // it is needed by all, since the build replaces the outputs that are not.
        let needs = summary
            .inputs
            .iter()
            .filter(|(input, used)| self.lack(input, used).is_some() || self.is_built(input));
        let needs: Vec<_> = needs.map(|(input, _)| input.clone()).collect();
        match is_offered && !needs.is_empty() {
            true => Step::SubstituteAfter(needs, outage),
            false => Step::Build(needs, outage),
        }
    }

    /// Whether an output is wanted that only a build can supply.
    fn is_built(&self, derivation: &StorePath) -> bool {
        let lack = self.wanted.get(derivation).and_then(|names| self.lack(derivation, names));
        matches!(lack, Some(Lack::Itself(_)))
            && self.summaries.get(derivation).is_some_and(|it| it.unsupported.is_none())
    }

    /// Why these outputs of a derivation cannot all be had without a job.
    fn lack(&self, derivation: &StorePath, names: &BTreeSet<String>) -> Option<Lack> {
        if self.summaries.get(derivation).is_none_or(|summary| summary.outputs.is_empty()) {
            return Some(Lack::Itself(None));
        }
        Lack::decisive(self.paths(derivation, names).filter_map(|path| {
            match self.may_take(derivation, path) {
                true => self.supply.lack(path),
                false => Some(Lack::Itself(None)),
            }
        }))
    }

    /// Whether an output may be taken from anywhere but a new build. An upstream's would not match
    /// another output that the farm has built.
    fn may_take(&self, derivation: &StorePath, output: &StorePath) -> bool {
        let Summary { allows_substitutes, outputs, .. } = &*self.summaries[derivation];
        let is_own_build = |path| self.supply.known(path).is_some_and(|it| it.is_own_build);
        !self.must_build.contains(derivation)
            && (self.supply.is_cached(output)
                || (*allows_substitutes && !outputs.values().any(is_own_build)))
    }

    fn paths<'a>(
        &'a self,
        derivation: &StorePath,
        names: &'a BTreeSet<String>,
    ) -> impl Iterator<Item = &'a StorePath> + use<'a> {
        let outputs = self.summaries.get(derivation).map(|summary| &summary.outputs);
        names.iter().filter_map(move |name| outputs?.get(name))
    }
}
