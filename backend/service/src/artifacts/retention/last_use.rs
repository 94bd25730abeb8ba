//! What has been used since the last sweep. It is noted in memory, so that a lookup needs no write.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::{StreamExt, TryStreamExt};
use tally_cache::Item;
use tally_model::Timestamp;
use tally_model::nix::StorePath;
use tally_store::{CacheItem, Nar, StoredPath};
use tokio::sync::{RwLock, RwLockReadGuard};

use super::Sweeper;
use crate::Result;
use crate::artifacts::binary_cache::references_first;

const REGISTERED_AT_ONCE: u32 = 10_000;

#[derive(Default)]
pub(crate) struct LastUse {
    /// What has been used, with the size of each log and blob.
    noted: Mutex<HashMap<CacheItem, u64>>,
    pub(crate) deleting: RwLock<()>,
    /// Held while retention decides what no run needs.
    pub(super) deciding: tokio::sync::Mutex<()>,
}

impl LastUse {
    /// Hold this from a lookup until what it found is noted, and that will not be deleted.
    pub(crate) async fn pin(&self) -> RwLockReadGuard<'_, ()> {
        self.deleting.read().await
    }

    pub(crate) fn note(&self, used: impl IntoIterator<Item = (CacheItem, u64)>) {
        self.noted().extend(used);
    }

    pub(crate) fn note_paths<'a>(&self, paths: impl IntoIterator<Item = &'a StorePath>) {
        self.note(paths.into_iter().map(|path| (CacheItem::Path(path.hash_part().into()), 0)));
    }

    fn noted(&self) -> MutexGuard<'_, HashMap<CacheItem, u64>> {
        self.noted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sweeper {
    /// Stores the uses that have been noted. To use a store path is to use its closure.
    pub(super) async fn record_uses(&self) -> Result<()> {
        let last_use = &self.artifacts.last_use;
        let noted = take(&mut *last_use.noted());
        let recorded = self.record_use(&noted).await;
        if recorded.is_err() {
            let mut since = last_use.noted();
            noted.into_iter().for_each(|(item, bytes)| _ = since.entry(item).or_insert(bytes));
        }
        recorded
    }

    async fn record_use(&self, noted: &HashMap<CacheItem, u64>) -> Result<()> {
        let (mut used, mut hashes) = (Vec::new(), Vec::new());
        for (item, bytes) in noted {
            match item {
                CacheItem::Path(hash) => hashes.push(hash.clone()),
                _ => used.push((item.clone(), *bytes)),
            }
        }
        // Paths with the same content share a blob.
        let mut blobs = HashSet::new();
        for StoredPath { info, nar } in self.closure(hashes).await? {
            if let Nar::Blob(file) = nar
                && let blob = CacheItem::Blob(file.digest)
                && !noted.contains_key(&blob)
                && blobs.insert(file.digest)
            {
                used.push((blob, file.bytes));
            }
            let bytes = if let Nar::Inline(file) = nar { file.bytes } else { 0 };
            used.push((CacheItem::Path(info.path.hash_part().into()), bytes));
        }
        Ok(self.artifacts.store.record_use(&used, Timestamp::now()).await?)
    }

    /// The closure of some paths. It bypasses the catalog, where a look-up would count as a use.
    async fn closure(&self, mut level: Vec<String>) -> Result<Vec<StoredPath>> {
        let mut reached: HashSet<_> = level.iter().cloned().collect();
        let mut paths = HashMap::new();
        while !level.is_empty() {
            let hashes = Vec::from_iter(level.iter().map(String::as_str));
            let found = self.artifacts.store.paths(&hashes).await?;
            let references = found.iter().flat_map(|path| &path.info.references);
            let hashes = references.map(|path| path.hash_part().to_owned());
            level = hashes.filter(|hash| reached.insert(hash.clone())).collect();
            paths.extend(found.into_iter().map(|path| (path.info.path.clone(), path)));
        }
        let roots = Vec::from_iter(paths.keys().cloned());
        Ok(references_first(&roots, paths, |path| &path.info))
    }

    /// Registers whatever the cache holds and the store has no last use of, as after a crash.
    pub(super) async fn register(&self) -> Result<()> {
        let (store, cache) = (&self.artifacts.store, &self.artifacts.cache);
        loop {
            let hashes = store.paths_without_use(REGISTERED_AT_ONCE).await?;
            let is_all = hashes.len() < REGISTERED_AT_ONCE as usize;
            self.artifacts.last_use.note(hashes.into_iter().map(|hash| (CacheItem::Path(hash), 0)));
            self.record_uses().await?;
            if is_all {
                break;
            }
        }
        let found = cache.list().map_ok(|(item, bytes, at)| match item {
            Item::Blob(digest) => ((CacheItem::Blob(digest), bytes), at),
            Item::Log(attempt) => ((CacheItem::Log(attempt), bytes), at),
        });
        let mut batches = found.boxed().try_chunks(REGISTERED_AT_ONCE as usize);
        while let Some(batch) = batches.try_next().await.map_err(|error| error.1)? {
            store.register(&batch).await?;
        }
        Ok(())
    }
}
