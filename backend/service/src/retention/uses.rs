//! What has been used since the last sweep. It is noted in memory, so that a lookup needs no write.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::{StreamExt, TryStreamExt};
use tally_cache::Item;
use tally_model::Timestamp;
use tally_model::nix::StorePath;
use tally_store::{Holding, Nar, StoredPath};
use tokio::sync::{RwLock, RwLockReadGuard};

use super::Sweeper;
use crate::Result;
use crate::binary_cache::references_first;

const ADOPTED_AT_ONCE: u32 = 10_000;

#[derive(Default)]
pub(crate) struct Uses {
    /// With the sizes of logs and blobs.
    noted: Mutex<HashMap<Holding, u64>>,
    pub(crate) deleting: RwLock<()>,
}

impl Uses {
    /// Hold this from a lookup until what it found is noted, and that will not be deleted.
    pub(crate) async fn looking(&self) -> RwLockReadGuard<'_, ()> {
        self.deleting.read().await
    }

    pub(crate) fn note(&self, used: impl IntoIterator<Item = (Holding, u64)>) {
        self.noted().extend(used);
    }

    pub(crate) fn note_paths<'a>(&self, paths: impl IntoIterator<Item = &'a StorePath>) {
        self.note(paths.into_iter().map(|path| (Holding::Path(path.hash_part().into()), 0)));
    }

    fn noted(&self) -> MutexGuard<'_, HashMap<Holding, u64>> {
        self.noted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sweeper {
    /// Stores the notes. To use a store path is to use its closure.
    pub(super) async fn record_uses(&self) -> Result<()> {
        let uses = &self.service.uses;
        let noted = take(&mut *uses.noted());
        let stamped = self.stamp(&noted).await;
        if stamped.is_err() {
            let mut since = uses.noted();
            noted
                .into_iter()
                .for_each(|(holding, bytes)| _ = since.entry(holding).or_insert(bytes));
        }
        stamped
    }

    async fn stamp(&self, noted: &HashMap<Holding, u64>) -> Result<()> {
        let (mut used, mut hashes) = (Vec::new(), Vec::new());
        for (holding, bytes) in noted {
            match holding {
                Holding::Path(hash) => hashes.push(hash.clone()),
                _ => used.push((holding.clone(), *bytes)),
            }
        }
        // Paths with the same content share a blob.
        let mut blobs = HashSet::new();
        for StoredPath { info, nar } in self.closure(hashes).await? {
            if let Nar::Blob(file) = nar
                && let blob = Holding::Blob(file.digest)
                && !noted.contains_key(&blob)
                && blobs.insert(file.digest)
            {
                used.push((blob, file.bytes));
            }
            let bytes = if let Nar::Inline(file) = nar { file.bytes } else { 0 };
            used.push((Holding::Path(info.path.hash_part().into()), bytes));
        }
        Ok(self.service.store.stamp(&used, Timestamp::now()).await?)
    }

    /// It goes around the catalog, where to look is to use.
    async fn closure(&self, mut level: Vec<String>) -> Result<Vec<StoredPath>> {
        let mut reached: HashSet<_> = level.iter().cloned().collect();
        let mut paths = HashMap::new();
        while !level.is_empty() {
            let hashes = Vec::from_iter(level.iter().map(String::as_str));
            let found = self.service.store.paths(&hashes).await?;
            let references = found.iter().flat_map(|path| &path.info.references);
            let hashes = references.map(|path| path.hash_part().to_owned());
            level = hashes.filter(|hash| reached.insert(hash.clone())).collect();
            paths.extend(found.into_iter().map(|path| (path.info.path.clone(), path)));
        }
        let roots = Vec::from_iter(paths.keys().cloned());
        Ok(references_first(&roots, paths, |path| &path.info))
    }

    /// Tells the store of all whose notes ended with an earlier service.
    pub(super) async fn adopt(&self) -> Result<()> {
        let (store, cache) = (&self.service.store, &self.service.cache);
        loop {
            let hashes = store.unstamped_paths(ADOPTED_AT_ONCE).await?;
            let is_all = hashes.len() < ADOPTED_AT_ONCE as usize;
            self.service.uses.note(hashes.into_iter().map(|hash| (Holding::Path(hash), 0)));
            self.record_uses().await?;
            if is_all {
                break;
            }
        }
        let found = cache.list().map_ok(|(item, bytes, at)| match item {
            Item::Blob(digest) => ((Holding::Blob(digest), bytes), at),
            Item::Log(attempt) => ((Holding::Log(attempt), bytes), at),
        });
        let mut batches = found.boxed().try_chunks(ADOPTED_AT_ONCE as usize);
        while let Some(batch) = batches.try_next().await.map_err(|error| error.1)? {
            store.adopt(&batch).await?;
        }
        Ok(())
    }
}
