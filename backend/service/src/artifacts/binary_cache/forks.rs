//! Keeping private sources from a fork, which knows their hashes from the lock file.
//!
//! A fork is evaluated in an empty store, so it has fetched each source of its derivations itself.
//! But a fixed-output derivation can name any path by its hash, and the cache would supply that.

use std::collections::{HashMap, HashSet};

use tally_model::nix::{PathInfo, StorePath};
use tally_nix::plan::Catalog as _;

use crate::{Artifacts, Result};

impl Artifacts {
    /// Those of a fork's derivations that it may not have, each with the reason.
    pub(crate) async fn closed_to_forks(
        &self,
        derivations: &[StorePath],
    ) -> Result<HashMap<StorePath, String>> {
        let catalog = &self.paths.catalog;
        // From each output to its derivations, and from each derivation to those that use it.
        let mut above = HashMap::<_, Vec<_>>::new();
        let (mut level, mut reached) = (derivations.to_vec(), HashSet::new());
        let (mut outputs, mut sources) = (Vec::new(), HashSet::new());
        while !level.is_empty() {
            level.retain(|path| reached.insert(path.clone()));
            for summary in catalog.summaries(&std::mem::take(&mut level)).await? {
                for below in summary.inputs.keys().chain(summary.outputs.values()) {
                    above.entry(below.clone()).or_default().push(summary.path.clone());
                }
                level.extend(summary.inputs.keys().cloned());
                outputs.extend(summary.outputs.values().cloned());
                sources.extend(summary.sources.iter().cloned());
            }
        }
        outputs.retain(|path| !sources.contains(path));

        let mut closed = HashMap::new();
        for entry in catalog.peek(&outputs).await? {
            let PathInfo { path, ca, deriver, .. } = &entry.stored.info;
            let is_upload = ca.is_some() && deriver.is_none();
            if !is_upload || self.is_at_public_upstream(path).await {
                continue;
            }
            let why = format!(
                "it needs {path}, which neither a build has made nor a public upstream has, so a \
                 fork may not read it; a member can push the commit to a branch instead"
            );
            let mut pending = above.remove(path).unwrap_or_default();
            while let Some(derivation) = pending.pop() {
                pending.extend(above.remove(&derivation).unwrap_or_default());
                closed.insert(derivation, why.clone());
            }
        }
        Ok(closed)
    }
}
