//! Looking store paths up. A stored path never changes, so what was found once can be remembered
//! until retention deletes some. Whatever is found counts as used.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use tally_nix::derivation::Summary;
use tally_nix::plan;
use tally_nix::signing::SecretKey;
use tally_protocol::nix::{PathInfo, StorePath};
use tally_store::{NewPath, Store, StoreError, StoredPath};

use super::memory::Memory;
use crate::retention::Uses;

type Result<T> = std::result::Result<T, StoreError>;

/// For entries and for summaries, each.
const MEMORY_BYTES: usize = 32 << 20;

pub(crate) struct Catalog {
    store: Store,
    uses: Arc<Uses>,
    entries: Memory<Entry>,
    summaries: Memory<Summary>,
}

pub(super) struct Entry {
    pub(super) stored: StoredPath,
    signature: OnceLock<String>,
}

impl Entry {
    /// Signing on the way out spares the many paths that nobody asks for, and lets the key change.
    pub(super) fn signed(&self, key: &SecretKey) -> PathInfo {
        let mut info = self.stored.info.clone();
        let signature = self.signature.get_or_init(|| key.sign(&info));
        if !info.signatures.contains(signature) {
            info.signatures.push(signature.clone());
        }
        info
    }
}

impl Catalog {
    pub(super) fn new(store: Store, uses: Arc<Uses>) -> Self {
        // The sizes are rough, and include what the allocator and the maps take.
        let entries = Memory::new(MEMORY_BYTES, |Entry { stored, .. }| {
            700 + 110 * stored.info.references.len() + 150 * stored.info.signatures.len()
        });
        let summaries = Memory::new(MEMORY_BYTES, |summary: &Summary| {
            1500 + 450 * summary.inputs.len() + 110 * summary.sources.len()
        });
        Self { store, uses, entries, summaries }
    }

    /// Those of the paths that the cache has.
    pub(super) async fn entries(
        &self,
        paths: &[StorePath],
    ) -> Result<HashMap<StorePath, Arc<Entry>>> {
        let _looking = self.uses.looking().await;
        let (mut found, unknown) = self.entries.recall(paths);
        let hashes: Vec<_> = unknown.iter().map(StorePath::hash_part).collect();
        found.extend(self.load(&hashes).await?);
        self.uses.note_paths(found.iter().map(|entry| &entry.stored.info.path));
        Ok(found.into_iter().map(|entry| (entry.stored.info.path.clone(), entry)).collect())
    }

    /// The path with this hash part.
    pub(super) async fn by_hash(&self, hash: &str) -> Result<Option<Arc<Entry>>> {
        let _looking = self.uses.looking().await;
        let found = self.load(&[hash]).await?.pop();
        self.uses.note_paths(found.iter().map(|entry| &entry.stored.info.path));
        Ok(found)
    }

    pub(crate) fn forget_all(&self) {
        self.entries.clear();
        self.summaries.clear();
    }

    async fn load(&self, hashes: &[&str]) -> Result<Vec<Arc<Entry>>> {
        let remembered = |stored| {
            let entry = Arc::new(Entry { stored, signature: OnceLock::new() });
            self.entries.remember(&entry.stored.info.path, &entry);
            entry
        };
        Ok(self.store.paths(hashes).await?.into_iter().map(remembered).collect())
    }

    /// Those of the paths that the cache lacks, in their order.
    pub(crate) async fn missing(&self, paths: &[StorePath]) -> Result<Vec<StorePath>> {
        let found = self.entries(paths).await?;
        Ok(paths.iter().filter(|path| !found.contains_key(path)).cloned().collect())
    }

    /// Entries are left to be read back, since of two copies that arrive at once either may stay.
    /// Those of a derivation have the same summary.
    pub(super) async fn add(&self, paths: &[NewPath<Arc<Summary>>]) -> Result<()> {
        let _looking = self.uses.looking().await;
        // After an error they may have been stored all the same.
        let added = self.store.add_paths(paths).await;
        self.uses.note_paths(paths.iter().map(|path| &path.info.path));
        added?;
        for summary in paths.iter().filter_map(|path| path.summary.as_ref()) {
            self.summaries.remember(&summary.path, summary);
        }
        Ok(())
    }
}

impl plan::Catalog for Catalog {
    type Error = StoreError;

    async fn summaries(&self, derivations: &[StorePath]) -> Result<Vec<Arc<Summary>>> {
        let _looking = self.uses.looking().await;
        let (mut found, unknown) = self.summaries.recall(derivations);
        for summary in self.store.summaries::<Arc<Summary>>(&unknown).await? {
            self.summaries.remember(&summary.path, &summary);
            found.push(summary);
        }
        self.uses.note_paths(found.iter().map(|summary| &summary.path));
        Ok(found)
    }

    async fn present(&self, paths: &[StorePath]) -> Result<Vec<StorePath>> {
        Ok(self.entries(paths).await?.into_keys().collect())
    }
}
