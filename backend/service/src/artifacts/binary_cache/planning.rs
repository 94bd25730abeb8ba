//! What runs and workers need to know of the cache: which derivations still have to be realised,
//! and which paths are there.

use std::sync::Arc;

use tally_model::nix::StorePath;
use tally_nix::plan::{Plan, Planner, Root};

use crate::{Artifacts, Result, uninterrupted};

impl Artifacts {
    /// Plans some roots, and makes the paths that the plan found at upstreams known to the cache.
    /// It plans again if the cache had to drop paths on the way.
    pub(crate) async fn plan(self: &Arc<Self>, roots: &[Root]) -> Result<Plan> {
        let planner = Planner { catalog: &self.paths.catalog, upstreams: &self.upstreams };
        loop {
            let mut plan = planner.plan(roots).await?;
            let offers = std::mem::take(&mut plan.offers);
            if offers.is_empty() {
                return Ok(plan);
            }
            let add = |artifacts: Arc<Self>| async move {
                let has_kept_all = artifacts.paths.catalog.add_offers(&offers).await?;
                artifacts.share_public(&offers).await?;
                Ok(has_kept_all)
            };
            if uninterrupted(self, add).await? {
                return Ok(plan);
            }
        }
    }

    /// Reads the NARs of these paths, and drops those that are damaged. Says whether any was.
    pub(crate) async fn drop_damaged(&self, paths: Vec<StorePath>) -> Result<bool> {
        self.paths.catalog.drop_damaged(paths).await
    }

    /// The given paths that the cache does not know, in their order.
    pub(crate) async fn absent_paths(&self, paths: &[StorePath]) -> Result<Vec<StorePath>> {
        Ok(self.paths.catalog.missing(paths).await?)
    }

    /// For as long as this stays the same, so does the content of every path that the cache knows.
    pub(crate) fn epoch(&self) -> u64 {
        self.paths.catalog.epoch()
    }
}
