//! From the derivations that someone wants to the jobs that realise them.
//!
//! It goes by store paths, as Nix does. An output that the cache and the upstreams can supply with
//! its whole closure needs no job, unless a root wants it in the cache: that is a substitution.
//! A derivation of which another output is wanted is built, and wants those that it uses in turn.

mod jobs;
mod supply;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tally_model::nix::{Outage, StorePath};
use tally_model::record::JobDefinition;

use self::walk::Graph;
use crate::derivation::{Summary, Unsupported};
use crate::upstream::{Offer, Upstreams};

/// What the farm's cache knows. Either question may be about very many paths.
pub trait Catalog: Sync {
    type Error: Send;

    /// The summaries of those of these derivations that it has, in any order. It may add those of
    /// derivations further down, which saves a deep graph both calls for each of their levels.
    fn summaries(
        &self,
        derivations: &[StorePath],
    ) -> impl Future<Output = Result<Vec<Arc<Summary>>, Self::Error>> + Send;

    /// The descriptions of those of these paths that the cache knows, in any order.
    fn known(
        &self,
        paths: &[StorePath],
    ) -> impl Future<Output = Result<Vec<Known>, Self::Error>> + Send;
}

/// A path of which there is a description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Known {
    pub path: StorePath,
    pub references: Vec<StorePath>,
    pub nar_bytes: u64,
    /// The upstream that has the NAR, unless the cache holds it.
    pub upstream: Option<String>,
    /// Whether it comes from a build that no upstream is known to have.
    pub is_own_build: bool,
    /// Why the NAR cannot be had at present.
    pub outage: Option<Arc<Outage>>,
}

/// A derivation that is wanted for its own sake.
#[derive(Clone, Debug, PartialEq)]
pub struct Root {
    pub derivation: StorePath,
    /// The names of the outputs that are wanted. With none, all are.
    pub outputs: BTreeSet<String>,
    /// What to build if the catalog lacks the `.drv` file.
    pub stand_in: Option<Arc<Summary>>,
    /// Whether to build it whatever the cache and the upstreams have of it.
    pub must_build: bool,
}

impl From<StorePath> for Root {
    fn from(derivation: StorePath) -> Self {
        Self { derivation, outputs: BTreeSet::new(), stand_in: None, must_build: false }
    }
}

/// Jobs, each with the positions of those that it needs, which are earlier ones, each once.
/// They have no time limits yet, since those depend on the runs that come to want them.
pub type Jobs = Vec<(JobDefinition, Vec<usize>)>;

/// How to realise some roots.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The jobs that the roots need, apart from the roots that are refused.
    pub jobs: Jobs,
    /// What becomes of each root, in the order given. One's refusal does not affect the others.
    pub roots: Vec<Result<Planned, Refusal>>,
    /// The paths found at upstreams, which the catalog must know before any job starts.
    pub offers: Vec<Arc<Offer>>,
}

/// A root that can be realised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Planned {
    /// The position of the root's job, unless the outputs are in the cache.
    pub job: Option<usize>,
    /// The outputs that are wanted, by name.
    pub outputs: BTreeMap<String, StorePath>,
}

/// Why a root cannot be realised. It names the derivation at fault, which may lie far below.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The cache has no such derivation.
    #[error("{0} is not a derivation in the farm's cache; upload it with its closure first")]
    Missing(StorePath),
    /// The root asks for an output that the derivation does not have.
    #[error("{0} has no output {1:.200?}")]
    NoSuchOutput(StorePath, String),
    /// The derivation would have to be built, and Tally cannot build it.
    #[error(transparent)]
    Unsupported(Unsupported),
}

/// Plans builds and substitutions from what the cache and the upstreams have.
pub struct Planner<'a, C> {
    pub catalog: &'a C,
    /// Where substitutes may come from.
    pub upstreams: &'a Upstreams,
}

impl<C: Catalog> Planner<'_, C> {
    /// Plans the roots. It asks the catalog at most twice for each level of the graph, and once
    /// for each level of the closures that exist.
    pub async fn plan(&self, roots: &[Root]) -> Result<Plan, C::Error> {
        let graph = Graph::walk(self, roots).await?;
        Ok(jobs::plan(&graph, roots, self.upstreams))
    }
}
