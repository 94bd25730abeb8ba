//! Walking down from the roots, a level at a time, to decide what becomes of each derivation.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tally_protocol::nix::StorePath;

use super::{Catalog, Planner, Refusal, Root};
use crate::derivation::Summary;
use crate::upstream::Offer;

/// How many derivations are handled before other tasks get their turn.
const STEP_DERIVATIONS: usize = 512;

/// What becomes of a derivation of which something is wanted that the cache lacks.
pub(super) enum Step {
    Substitute(Offer),
    /// With the inputs that have a step too.
    Build(Vec<StorePath>),
    Refuse(Refusal),
}

#[derive(Default)]
pub(super) struct Graph {
    pub(super) summaries: HashMap<StorePath, Arc<Summary>>,
    pub(super) steps: HashMap<StorePath, Step>,
    /// The outputs of all `summaries` that are in the cache.
    present: HashSet<StorePath>,
    /// The derivations that have or will have a step.
    reached: HashSet<StorePath>,
}

impl Graph {
    pub(super) async fn walk<C: Catalog>(
        planner: &Planner<'_, C>,
        roots: &[Root],
        must_build: Option<&StorePath>,
    ) -> Result<Self, C::Error> {
        let mut graph = Self::default();
        let stand_ins = roots.iter().filter_map(|root| root.stand_in.clone()).collect();
        let roots: Vec<_> = roots.iter().map(|root| &root.derivation).collect();
        graph.learn(planner.catalog, &roots).await?;
        graph.add_summaries(planner.catalog, stand_ins).await?;
        let mut level = Vec::new();
        for root in roots {
            if must_build.is_some() || graph.lacks(root, None) {
                graph.reach(root, &mut level);
            }
        }
        while !level.is_empty() {
            let builds = graph.decide(planner, level, must_build).await;
            let inputs: Vec<_> = builds.iter().flat_map(|build| build.inputs.keys()).collect();
            graph.learn(planner.catalog, &inputs).await?;
            level = Vec::new();
            for build in &builds {
                graph.add_build(build, &mut level);
                if graph.steps.len().is_multiple_of(STEP_DERIVATIONS) {
                    tokio::task::yield_now().await;
                }
            }
        }
        Ok(graph)
    }

    /// Gets the summaries that are not known yet.
    async fn learn<C: Catalog>(
        &mut self,
        catalog: &C,
        derivations: &[&StorePath],
    ) -> Result<(), C::Error> {
        let unknown = derivations.iter().filter(|path| !self.summaries.contains_key(**path));
        let unknown = distinct(unknown.copied());
        if unknown.is_empty() {
            return Ok(());
        }
        self.add_summaries(catalog, catalog.summaries(&unknown).await?).await
    }

    /// Keeps those that are new, and finds out which of their outputs exist.
    async fn add_summaries<C: Catalog>(
        &mut self,
        catalog: &C,
        mut summaries: Vec<Arc<Summary>>,
    ) -> Result<(), C::Error> {
        summaries.retain(|summary| !self.summaries.contains_key(&summary.path));
        let outputs = distinct(summaries.iter().flat_map(|summary| summary.outputs.values()));
        self.summaries.extend(summaries.into_iter().map(|summary| (summary.path.clone(), summary)));
        if !outputs.is_empty() {
            self.present.extend(catalog.present(&outputs).await?);
        }
        Ok(())
    }

    /// Whether the cache lacks any of these outputs, or of all if none are named.
    fn lacks(&self, derivation: &StorePath, wanted: Option<&BTreeSet<String>>) -> bool {
        self.summaries.get(derivation).is_none_or(|summary| {
            let is_lacking = |(name, path)| {
                wanted.is_none_or(|wanted| wanted.contains::<String>(name))
                    && !self.present.contains::<StorePath>(path)
            };
            summary.outputs.is_empty() || summary.outputs.iter().any(is_lacking)
        })
    }

    fn reach(&mut self, derivation: &StorePath, level: &mut Vec<Arc<Summary>>) {
        if !self.reached.insert(derivation.clone()) {
            return;
        }
        match self.summaries.get(derivation) {
            Some(summary) => level.push(Arc::clone(summary)),
            None => {
                let refusal = Refusal::Missing(derivation.clone());
                self.steps.insert(derivation.clone(), Step::Refuse(refusal));
            }
        }
    }

    /// Settles the substitutions and refusals of a level, and returns the rest, to be built.
    async fn decide<C>(
        &mut self,
        planner: &Planner<'_, C>,
        level: Vec<Arc<Summary>>,
        must_build: Option<&StorePath>,
    ) -> Vec<Arc<Summary>> {
        let substitutable = |summary: &Arc<Summary>| match summary.allows_substitutes
            && must_build != Some(&summary.path)
        {
            true => summary.outputs.values().cloned().collect(),
            false => Vec::new(),
        };
        let wanted: Vec<_> = level.iter().map(substitutable).collect();
        let offers = planner.upstreams.find(&wanted).await;
        let mut builds = Vec::new();
        for (summary, offer) in level.into_iter().zip(offers) {
            let step = match (offer, &summary.unsupported) {
                (Some(offer), _) => Step::Substitute(offer),
                (None, Some(why)) => Step::Refuse(Refusal::Unsupported(why.clone())),
                (None, None) => {
                    builds.push(summary);
                    continue;
                }
            };
            self.steps.insert(summary.path.clone(), step);
        }
        builds
    }

    /// An input is needed only by those of its dependents that use an output which is lacking.
    fn add_build(&mut self, build: &Summary, next_level: &mut Vec<Arc<Summary>>) {
        let lacking = build.inputs.iter().filter(|(input, wanted)| self.lacks(input, Some(wanted)));
        let needs: Vec<_> = lacking.map(|(input, _)| input.clone()).collect();
        needs.iter().for_each(|input| self.reach(input, next_level));
        self.steps.insert(build.path.clone(), Step::Build(needs));
    }
}

fn distinct<'a>(paths: impl Iterator<Item = &'a StorePath>) -> Vec<StorePath> {
    let mut seen = HashSet::new();
    paths.filter(|path| seen.insert(*path)).cloned().collect()
}
