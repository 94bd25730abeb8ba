//! Which copy of a store path the farm serves, when builds differ.
//!
//! The first whole set of a derivation's outputs stays. Where the cache has only some, the next
//! build replaces those. Whenever a path gets other content, the farm's builds that refer to it are
//! dropped, so that no closure is served that never existed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use tally_model::Digest;
use tally_model::nix::{PathInfo, StorePath};
use tally_nix::copy::Fingerprints;
use tally_nix::derivation::Summary;
use tally_nix::signing::PublicKey;
use tally_store::{NewPath, StoreError, StoredPath};
use tokio::sync::{Mutex, MutexGuard};

use super::{Catalog, references_first};
use crate::{Error, Result};

type Output = NewPath<Arc<Summary>>;

pub(super) struct Copies {
    epoch: AtomicU64,
    choosing: Mutex<()>,
    /// The names of the keys that are trusted, besides the farm's.
    foreign_keys: HashSet<String>,
}

/// The build that an upload comes from.
#[derive(Clone, Default)]
pub(super) struct Build {
    pub(super) outputs: Vec<StorePath>,
    pub(super) inputs: Vec<StorePath>,
    /// The fingerprint of the inputs' closure in the worker's store, if the worker sent one.
    pub(super) fingerprint: Option<Digest>,
    /// The epoch in which the worker found that closure to match the farm's.
    pub(super) epoch: Option<u64>,
}

impl Copies {
    pub(super) fn new<'a>(foreign_keys: impl Iterator<Item = &'a PublicKey>) -> Self {
        // No epoch of an earlier service must come again. 52 bits are exact in any reader of JSON.
        let epoch = getrandom::u64().expect("the system has random numbers") >> 12;
        let foreign_keys = foreign_keys.map(|key| key.name().into()).collect();
        Self { epoch: epoch.into(), choosing: Mutex::default(), foreign_keys }
    }

    /// Call it after any path has left the cache.
    pub(super) fn end_epoch(&self) {
        self.epoch.fetch_add(1, SeqCst);
    }

    /// Whether a path comes from a build that no upstream is known to have.
    pub(super) fn is_own_build(&self, StoredPath { info, nar }: &StoredPath) -> bool {
        let mut signers = info.signatures.iter().filter_map(|it| it.split_once(':'));
        nar.file().is_some()
            && info.ca.is_none()
            && !signers.any(|(name, _)| self.foreign_keys.contains(name))
    }
}

impl Catalog {
    /// For as long as this stays the same, so does the content of every path that the cache knows.
    pub(super) fn epoch(&self) -> u64 {
        self.copies.epoch.load(SeqCst)
    }

    /// Hold this from choosing among copies until the choice is stored.
    pub(super) async fn choosing(&self) -> MutexGuard<'_, ()> {
        self.copies.choosing.lock().await
    }

    /// Those of a build's outputs that are to be stored. What they replace has left the cache, and
    /// an upstream's copy that stays in their place is added to `wanted`.
    pub(super) async fn choose(
        &self,
        build: &Build,
        outputs: Vec<Output>,
        wanted: &mut Vec<StorePath>,
    ) -> Result<Vec<Output>> {
        self.check_inputs(build).await?;
        let known = self.entries(&build.outputs).await?;
        let is_supplied = |path| known.contains_key(path) && self.outage(path).is_none();
        let replaces =
            outputs.len() == build.outputs.len() && !build.outputs.iter().all(is_supplied);
        let (mut chosen, mut replaced) = (Vec::new(), Vec::new());
        for mut output in outputs {
            let path = &output.info.path;
            match known.get(path).map(|entry| &entry.stored.info) {
                None => {}
                Some(old) if is_same(old, &output.info) => {
                    let signatures = &mut output.info.signatures;
                    signatures.retain(|it| !old.signatures.contains(it));
                    signatures.extend(old.signatures.iter().cloned());
                }
                Some(_) if replaces || self.outage(path).is_some() => replaced.push(path.clone()),
                Some(_) => {
                    wanted.push(path.clone());
                    continue;
                }
            }
            chosen.push(output);
        }
        for path in &replaced {
            tracing::info!(
                "replacing {path} in the cache, so that its outputs come from one build"
            );
        }
        self.withdraw(&replaced, &[]).await?;
        Ok(chosen)
    }

    /// Fails if a build has run on other copies than the farm serves by now.
    async fn check_inputs(&self, build: &Build) -> Result<()> {
        let Some(fingerprint) = build.fingerprint.filter(|_| build.epoch != Some(self.epoch()))
        else {
            return Ok(());
        };
        let (mut level, mut reached) = (build.inputs.clone(), HashSet::new());
        let mut entries = HashMap::new();
        while !level.is_empty() {
            let found = self.entries(&level).await?;
            let references = found.values().flat_map(|entry| &entry.stored.info.references);
            level = references.filter(|path| reached.insert((*path).clone())).cloned().collect();
            entries.extend(found);
        }
        let entries = references_first(&build.inputs, entries, |entry| &entry.stored.info);
        let mut served = Fingerprints::default();
        served.add(entries.iter().map(|entry| &entry.stored.info));
        match served.of_all(&build.inputs) == fingerprint {
            true => Ok(()),
            false => {
                Err(Error::conflict("the farm has lost or replaced an input since the build began"))
            }
        }
    }

    /// Drops the farm's builds that refer to earlier content of these paths, which are about to be
    /// added. Says whether there was any such content.
    pub(super) async fn drop_dependents_of_changed(
        &self,
        new: &[&PathInfo],
    ) -> Result<bool, StoreError> {
        let new = new.iter().filter(|info| info.ca.is_none());
        let new = HashMap::<_, _>::from_iter(new.map(|info| (info.path.hash_part(), *info)));
        let former = self.store.former_infos(&Vec::from_iter(new.keys().copied())).await?;
        let is_changed =
            |old: &PathInfo| new.get(old.path.hash_part()).is_some_and(|new| !is_same(old, new));
        let changed = Vec::from_iter(former.into_iter().filter(is_changed).map(|old| old.path));
        if changed.is_empty() {
            return Ok(false);
        }
        let mut outdated = self.above(&changed, |_| true).await?;
        outdated.retain(|stored| self.copies.is_own_build(stored));
        for StoredPath { info, .. } in &outdated {
            tracing::warn!("dropping {} from the cache: what it refers to has changed", info.path);
        }
        let paths = changed.into_iter().chain(outdated.into_iter().map(|it| it.info.path));
        self.delete(&Vec::from_iter(paths), &[]).await.map(|()| true)
    }
}

fn is_same(one: &PathInfo, other: &PathInfo) -> bool {
    (one.nar_hash, &one.references) == (other.nar_hash, &other.references)
}
