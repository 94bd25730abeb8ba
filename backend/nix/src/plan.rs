//! From the derivations that someone wants to the jobs that realise them.
//!
//! A derivation gets a job if an output that is wanted of it is not in the cache. The job realises
//! all its outputs: by substitution if an upstream has them all, and otherwise by a build, which
//! wants the outputs that it uses in turn.

mod jobs;
mod walk;

use std::collections::BTreeMap;
use std::sync::Arc;

use tally_protocol::nix::StorePath;
use tally_protocol::record::JobDefinition;

use self::walk::Graph;
use crate::derivation::{Summary, Unsupported};
pub use crate::limits::Limits;
use crate::upstream::Upstreams;

/// What the farm's cache knows. Either question may be about very many paths.
pub trait Catalog: Sync {
    /// Why it could not answer.
    type Error: Send;

    /// The summaries of those of these derivations that it has, in any order. It may add those of
    /// derivations further down, which saves a deep graph both calls for each of their levels.
    fn summaries(
        &self,
        derivations: &[StorePath],
    ) -> impl Future<Output = Result<Vec<Arc<Summary>>, Self::Error>> + Send;

    /// Those of these paths that it has, in any order.
    fn present(
        &self,
        paths: &[StorePath],
    ) -> impl Future<Output = Result<Vec<StorePath>, Self::Error>> + Send;
}

/// A derivation of which all outputs are wanted.
#[derive(Clone, Debug, PartialEq)]
pub struct Root {
    /// Its `.drv` file.
    pub derivation: StorePath,
    /// The limits of this very build, which come before the derivation's own.
    pub limits: Limits,
    /// What to build if the catalog lacks that file.
    pub stand_in: Option<Arc<Summary>>,
}

impl From<StorePath> for Root {
    fn from(derivation: StorePath) -> Self {
        Self { derivation, limits: Limits::default(), stand_in: None }
    }
}

/// Jobs, each with the positions of those that it needs, which are earlier ones, each once.
pub type Jobs = Vec<(JobDefinition, Vec<usize>)>;

/// How to realise some roots.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// What the roots need that are not refused.
    pub jobs: Jobs,
    /// What becomes of each root, in the order given. One's refusal does not affect the others.
    pub roots: Vec<Result<Planned, Refusal>>,
}

/// A root that can be realised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Planned {
    /// The position of its job, unless its outputs are in the cache.
    pub job: Option<usize>,
    /// Its outputs by name.
    pub outputs: BTreeMap<String, StorePath>,
}

/// How to build a derivation whose substitution failed.
#[derive(Clone, Debug, PartialEq)]
pub struct Rebuild {
    /// The build.
    pub definition: JobDefinition,
    /// All that must come before it.
    pub jobs: Jobs,
    /// The positions of the jobs that it needs itself.
    pub needs: Vec<usize>,
}

/// Why a root cannot be realised. It names the derivation at fault, which may lie far below.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The cache has no such derivation.
    #[error("{0} is not a derivation in the farm's cache; upload it with its closure first")]
    Missing(StorePath),
    /// It would have to be built, and cannot be.
    #[error(transparent)]
    Unsupported(Unsupported),
}

/// Makes plans.
#[derive(Debug)]
pub struct Planner<'a, C> {
    /// The farm's cache.
    pub catalog: &'a C,
    /// Where substitutes may come from.
    pub upstreams: &'a Upstreams,
    /// The limits where neither root nor derivation has any: the run's, [`Limits::or`] the farm's.
    pub limits: Limits,
}

impl<C: Catalog> Planner<'_, C> {
    /// Plans the roots, asking the catalog at most twice for each level of the graph.
    pub async fn plan(&self, roots: &[Root]) -> Result<Plan, C::Error> {
        let graph = Graph::walk(self, roots, None).await?;
        Ok(jobs::plan(&graph, roots, self.limits))
    }

    /// Plans a build of this derivation, whatever the cache and the upstreams have of it.
    pub async fn rebuild(&self, root: Root) -> Result<Result<Rebuild, Refusal>, C::Error> {
        let roots = [root];
        let graph = Graph::walk(self, &roots, Some(&roots[0].derivation)).await?;
        let Plan { mut jobs, mut roots } = jobs::plan(&graph, &roots, self.limits);
        Ok(roots.remove(0).map(|_| {
            let (definition, needs) = jobs.pop().expect("the only root's job comes last");
            Rebuild { definition, jobs, needs }
        }))
    }
}
