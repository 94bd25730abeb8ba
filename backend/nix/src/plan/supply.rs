//! Which paths can be had without a build, from the cache and all upstreams together.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use tally_model::nix::{Outage, StorePath};

use super::{Catalog, Known, Planner};
use crate::upstream::{Answer, Offer};

/// Each upstream has a lower limit of its own. This one keeps it busy and bounds the memory.
const LOOK_UPS_AT_ONCE: usize = 256;

/// Why a path cannot be had with its closure. An outage beside the lack has been given up on.
#[derive(Clone, Debug)]
pub(super) enum Lack {
    /// An upstream has yet to answer.
    Answer(Arc<Outage>),
    /// The path is there, but something that it refers to is not.
    Reference(Option<Arc<Outage>>),
    Itself(Option<Arc<Outage>>),
}

impl Lack {
    fn of_outage(outage: Arc<Outage>) -> Self {
        if outage.given_up { Self::Itself(Some(outage)) } else { Self::Answer(outage) }
    }

    /// The lack that decides: what is certain before what an upstream may yet supply.
    pub(super) fn decisive(lacks: impl IntoIterator<Item = Self>) -> Option<Self> {
        lacks.into_iter().max_by_key(|lack| match lack {
            Self::Answer(_) => (0, false),
            Self::Reference(outage) => (1, outage.is_none()),
            Self::Itself(outage) => (2, outage.is_none()),
        })
    }
}

#[derive(Default)]
pub(super) struct Supply {
    /// What the catalog knows, and nothing for a path that it does not.
    cached: HashMap<StorePath, Option<Known>>,
    offered: HashMap<StorePath, (Known, Arc<Offer>)>,
    /// The paths whose closures have been gone through, with what each lacks.
    settled: HashMap<StorePath, Option<Lack>>,
}

impl Supply {
    /// Asks the catalog about those of the paths that it has not been asked about.
    pub(super) async fn consult<'a, C: Catalog>(
        &mut self,
        catalog: &C,
        paths: impl IntoIterator<Item = &'a StorePath>,
    ) -> Result<(), C::Error> {
        let mut unasked = Vec::new();
        for path in paths {
            self.cached.entry(path.clone()).or_insert_with(|| {
                unasked.push(path.clone());
                None
            });
        }
        if !unasked.is_empty() {
            let known = catalog.known(&unasked).await?.into_iter();
            self.cached.extend(known.map(|known| (known.path.clone(), Some(known))));
        }
        Ok(())
    }

    /// Finds out what the closures of these paths lack, a level of references at a time.
    pub(super) async fn settle<C: Catalog>(
        &mut self,
        planner: &Planner<'_, C>,
        roots: Vec<StorePath>,
    ) -> Result<(), C::Error> {
        let (mut level, mut reached) = (roots.clone(), HashSet::new());
        loop {
            level.retain(|path| !self.settled.contains_key(path) && reached.insert(path.clone()));
            if level.is_empty() {
                break;
            }
            self.consult(planner.catalog, &level).await?;
            let unknown = Vec::from_iter(level.iter().filter(|it| !self.is_cached(it)).cloned());
            let ask = |path| async move { (planner.upstreams.find(&path).await, path) };
            let mut answers = stream::iter(unknown).map(ask).buffer_unordered(LOOK_UPS_AT_ONCE);
            while let Some((answer, path)) = answers.next().await {
                self.note(path, answer);
                tokio::task::coop::consume_budget().await;
            }
            let known = level.iter().filter_map(|path| self.known(path));
            level = known.flat_map(|known| known.references.iter().cloned()).collect();
        }
        self.spread_lacks(roots);
        Ok(())
    }

    fn note(&mut self, path: StorePath, answer: Answer) {
        match answer {
            Answer::Lacks => _ = self.settled.insert(path, Some(Lack::Itself(None))),
            Answer::Unknown(outage) => _ = self.settled.insert(path, Some(Lack::of_outage(outage))),
            Answer::Has(offer) => {
                let known = Known {
                    path: path.clone(),
                    references: offer.info.references.clone(),
                    nar_bytes: offer.info.nar_bytes,
                    upstream: Some(offer.origin.upstream.clone()),
                    is_own_build: false,
                    outage: None,
                };
                self.offered.insert(path, (known, offer));
            }
        }
    }

    /// Passes what a path lacks on to those that refer to it. It uses a stack of its own, since a
    /// closure may be deeper than the thread's.
    fn spread_lacks(&mut self, roots: Vec<StorePath>) {
        let mut stack = Vec::from_iter(roots.into_iter().map(|root| (root, false)));
        while let Some((path, is_entered)) = stack.pop() {
            if is_entered {
                let lack = self.known(&path).and_then(|known| self.lack_of_closure(known));
                self.settled.insert(path, lack);
            } else if !self.settled.contains_key(&path) {
                // For the time being it lacks nothing, since many a path refers to itself.
                self.settled.insert(path.clone(), None);
                let references = self.known(&path).into_iter().flat_map(|it| &it.references);
                let below = references.map(|reference| (reference.clone(), false));
                stack.extend([(path.clone(), true)].into_iter().chain(below));
            }
        }
    }

    fn lack_of_closure(&self, known: &Known) -> Option<Lack> {
        let below = known.references.iter().filter_map(|path| self.lack(path));
        let below = below.map(|lack| match lack {
            Lack::Itself(outage) => Lack::Reference(outage),
            other => other,
        });
        Lack::decisive(below.chain(known.outage.clone().map(Lack::of_outage)))
    }

    /// Why a path cannot be had. One that was never settled cannot.
    pub(super) fn lack(&self, path: &StorePath) -> Option<Lack> {
        self.settled.get(path).cloned().unwrap_or(Some(Lack::Itself(None)))
    }

    pub(super) fn is_cached(&self, path: &StorePath) -> bool {
        self.cached.get(path).is_some_and(Option::is_some)
    }

    pub(super) fn known(&self, path: &StorePath) -> Option<&Known> {
        let offered = || self.offered.get(path).map(|(known, _)| known);
        self.cached.get(path).and_then(Option::as_ref).or_else(offered)
    }

    /// The offers whose closures are whole.
    pub(super) fn offers(&self) -> Vec<Arc<Offer>> {
        let whole = self.offered.iter().filter(|(path, _)| self.lack(path).is_none());
        whole.map(|(_, (_, offer))| Arc::clone(offer)).collect()
    }
}
