//! Giving rights to whole closures: to a project whose run uses them, or to all if they are public.

use std::collections::HashSet;
use std::sync::Arc;

use tally_model::ProjectId;
use tally_model::nix::StorePath;
use tally_nix::derivation::Summary;
use tally_nix::plan::Catalog as _;
use tally_nix::upstream::Offer;
use tally_store::{Reader, Right, StoreError};

use super::references_first;
use crate::artifacts::Visibility;
use crate::{Artifacts, Result};

/// Derivations that somebody has been found to have, with all that they are made from.
#[derive(Default)]
pub(crate) struct ProvenDerivations {
    /// The `.drv` files.
    pub(crate) files: Vec<StorePath>,
    /// The derivations that came resolved, in place of their `.drv` files.
    pub(crate) resolved_derivations: Vec<Arc<Summary>>,
}

impl Artifacts {
    /// Lets a project read these derivations, all that they refer to, and the outputs of every
    /// derivation among those. An output can refer to nothing else, so it needs no further right
    /// when it is built. The walk ends at what earlier runs of the project have used.
    pub(crate) async fn share_closures(
        &self,
        project: ProjectId,
        proven: &ProvenDerivations,
    ) -> Result<(), StoreError> {
        let (catalog, reader) = (&self.paths.catalog, Reader::Project(project));
        let (mut rights, mut level) = (Vec::new(), proven.files.clone());
        for summary in &proven.resolved_derivations {
            level.extend(summary.resolved.clone());
            open(summary, &mut rights, &mut level);
        }
        let mut reached = HashSet::new();
        while !level.is_empty() {
            level.retain(|path| reached.insert(path.clone()));
            let whole = HashSet::<_>::from_iter(self.store.whole_closures(reader, &level).await?);
            let new = level.drain(..).filter(|path| !whole.contains(path.hash_part()));
            let (derivations, mut others): (Vec<_>, Vec<_>) =
                new.partition(StorePath::is_derivation);
            for summary in catalog.summaries(&derivations).await? {
                // Nothing ties the text of some unsupported derivations to their references.
                if summary.outputs.is_empty() {
                    others.push(summary.path.clone());
                    continue;
                }
                rights.push(Right::Closure(summary.path.clone()));
                open(&summary, &mut rights, &mut level);
            }
            for entry in catalog.peek(&others).await? {
                rights.push(Right::Closure(entry.stored.info.path.clone()));
                level.extend(entry.stored.info.references.iter().cloned());
            }
        }
        self.store.add_rights(reader, &rights).await
    }

    /// Lets everyone read those of the offers whose whole closures are at public upstreams.
    pub(super) async fn share_public(&self, offers: &[Arc<Offer>]) -> Result<(), StoreError> {
        let offers = offers.iter().filter(|offer| self.upstreams.is_public(&offer.origin));
        let paths = Vec::from_iter(offers.clone().map(|offer| offer.info.path.clone()));
        let below = HashSet::<_>::from_iter(offers.clone().flat_map(|it| &it.info.references));
        let everyone = Visibility::Rights(self.store.clone(), vec![Reader::Everyone]);
        let public = everyone.paths(&Vec::from_iter(below.into_iter().cloned())).await?;
        let (mut public, mut rights) = (HashSet::<_>::from_iter(public), Vec::new());
        let by_path = offers.map(|offer| (offer.info.path.clone(), offer)).collect();
        for offer in references_first(&paths, by_path, |offer| &offer.info) {
            let path = &offer.info.path;
            if offer.info.references.iter().all(|it| it == path || public.contains(it)) {
                public.insert(path.clone());
                rights.push(Right::Path(path.clone()));
            }
        }
        self.store.add_rights(Reader::Everyone, &rights).await
    }
}

/// Adds the rights to a derivation's outputs, and the paths that it leads to.
fn open(summary: &Summary, rights: &mut Vec<Right>, next: &mut Vec<StorePath>) {
    let Summary { path, resolved, outputs, inputs, sources, .. } = summary;
    let of = resolved.as_ref().unwrap_or(path);
    rights.extend(outputs.values().map(|it| Right::Output { path: it.clone(), of: of.clone() }));
    next.extend(inputs.keys().chain(sources).chain(outputs.values()).cloned());
}
