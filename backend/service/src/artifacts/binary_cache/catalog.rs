//! Looking store paths up. A path whose NAR is stored never changes, so it can be remembered until
//! some are deleted. Whatever is found counts as used.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tally_cache::Cache;
use tally_model::nix::{Origin, Outage, PathInfo, StorePath};
use tally_nix::derivation::Summary;
use tally_nix::plan::{self, Known};
use tally_nix::signing::SecretKey;
use tally_nix::upstream::Offer;
use tally_store::{Nar, NewPath, Store, StoreError, StoredPath};
use tokio::time::Instant;

use super::copies::Copies;
use super::lru::Lru;
use crate::artifacts::retention::LastUse;

type Result<T> = std::result::Result<T, StoreError>;

/// The size of the cache of entries, and of that of summaries.
const MEMORY_BYTES: usize = 32 << 20;

/// The index of store paths. Clones share it.
#[derive(Clone)]
pub(super) struct Catalog {
    pub(super) store: Store,
    pub(super) cache: Cache,
    pub(super) last_use: Arc<LastUse>,
    pub(super) copies: Arc<Copies>,
    entries: Arc<Lru<Entry>>,
    summaries: Arc<Lru<Summary>>,
    /// The paths whose upstreams failed to deliver them when they were last asked to.
    outages: Arc<Mutex<HashMap<StorePath, Arc<Outage>>>>,
    /// Held while a file is checked in the background.
    pub(super) checking: Arc<tokio::sync::Mutex<()>>,
}

pub(super) struct Entry {
    pub(super) stored: StoredPath,
    signatures: OnceLock<Box<[String]>>,
    seen_at: Mutex<Option<Instant>>,
}

impl Entry {
    /// When its file was last found to be there.
    pub(super) fn seen_at(&self) -> MutexGuard<'_, Option<Instant>> {
        self.seen_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Signing on the way out spares the many paths that nobody asks for, and lets the key change.
    pub(super) fn signed(&self, keys: &[SecretKey]) -> PathInfo {
        let mut info = self.stored.info.clone();
        // An upstream may offer such a path unsigned, and until its NAR has come nothing is checked.
        if self.origin().is_some() && info.ca.is_some() {
            return info;
        }
        for signature in
            self.signatures.get_or_init(|| keys.iter().map(|it| it.sign(&info)).collect())
        {
            if !info.signatures.contains(signature) {
                info.signatures.push(signature.clone());
            }
        }
        info
    }

    /// Where an upstream has its NAR, unless the cache holds that.
    pub(super) fn origin(&self) -> Option<&Origin> {
        if let Nar::Upstream(origin) = &self.stored.nar { Some(origin) } else { None }
    }

    pub(super) fn offer(&self) -> Option<Offer> {
        Some(Offer { origin: self.origin()?.clone(), info: self.stored.info.clone() })
    }
}

impl Catalog {
    pub(super) fn new(store: Store, cache: Cache, last_use: Arc<LastUse>, copies: Copies) -> Self {
        // The sizes are rough, and include what the allocator and the maps take.
        let entries = Lru::new(MEMORY_BYTES, |Entry { stored, .. }| {
            700 + 110 * stored.info.references.len() + 150 * stored.info.signatures.len()
        });
        let summaries = Lru::new(MEMORY_BYTES, |summary: &Summary| {
            1500 + 450 * summary.inputs.len() + 110 * summary.sources.len()
        });
        let (entries, summaries) = (entries.into(), summaries.into());
        let (outages, checking) = Default::default();
        Self {
            store,
            cache,
            last_use,
            copies: copies.into(),
            entries,
            summaries,
            outages,
            checking,
        }
    }

    /// The given paths that the cache knows.
    pub(super) async fn entries(
        &self,
        paths: &[StorePath],
    ) -> Result<HashMap<StorePath, Arc<Entry>>> {
        let pin = self.last_use.pin().await;
        let found = self.peek(paths).await?;
        self.last_use.note_paths(found.iter().map(|entry| &entry.stored.info.path));
        drop(pin);
        let found = self.without_lost(found).await?;
        Ok(found.into_iter().map(|entry| (entry.stored.info.path.clone(), entry)).collect())
    }

    /// Looks paths up without counting them as used, or checking that their files are there.
    pub(super) async fn peek(&self, paths: &[StorePath]) -> Result<Vec<Arc<Entry>>> {
        let (mut found, unknown) = self.entries.recall(paths);
        let hashes: Vec<_> = unknown.iter().map(StorePath::hash_part).collect();
        found.extend(self.load(&hashes).await?);
        Ok(found)
    }

    /// What is known of the path with this hash part.
    pub(super) async fn info(&self, hash: &str) -> Result<Option<PathInfo>> {
        Ok(self.by_hash(hash).await?.map(|entry| entry.stored.info.clone()))
    }

    /// The path with this hash part.
    pub(super) async fn by_hash(&self, hash: &str) -> Result<Option<Arc<Entry>>> {
        let pin = self.last_use.pin().await;
        let found = self.load(&[hash]).await?;
        self.last_use.note_paths(found.iter().map(|entry| &entry.stored.info.path));
        drop(pin);
        Ok(self.without_lost(found).await?.pop())
    }

    pub(super) fn forget_all(&self) {
        self.entries.clear();
        self.summaries.clear();
        self.outages().clear();
        self.copies.end_epoch();
    }

    /// The paths with these hash parts, which do not count as used.
    pub(super) async fn load(&self, hashes: &[&str]) -> Result<Vec<Arc<Entry>>> {
        let remembered = |stored| {
            let entry =
                Arc::new(Entry { stored, signatures: OnceLock::new(), seen_at: None.into() });
            if entry.origin().is_none() {
                self.entries.remember(&entry.stored.info.path, &entry);
            }
            entry
        };
        Ok(self.store.paths(hashes).await?.into_iter().map(remembered).collect())
    }

    /// The given paths that the cache does not know, in their order.
    pub(super) async fn missing(&self, paths: &[StorePath]) -> Result<Vec<StorePath>> {
        let found = self.entries(paths).await?;
        Ok(paths.iter().filter(|path| !found.contains_key(path)).cloned().collect())
    }

    /// Stores paths, and marks the `wanted` ones to be mirrored. Entries are left to be read back,
    /// since of two copies that arrive at once either may stay. Both have the same summary.
    pub(super) async fn add(
        &self,
        paths: &[NewPath<Arc<Summary>>],
        wanted: &[StorePath],
    ) -> Result<()> {
        let _pin = self.last_use.pin().await;
        // After an error they may have been stored all the same.
        let added = self.store.add_paths(paths, wanted).await;
        self.last_use.note_paths(paths.iter().map(|path| &path.info.path));
        added?;
        for summary in paths.iter().filter_map(|path| path.summary.as_ref()) {
            self.summaries.remember(&summary.path, summary);
        }
        let mut outages = self.outages();
        paths.iter().for_each(|path| _ = outages.remove(&path.info.path));
        Ok(())
    }

    /// Makes paths known that upstreams have, each with its closure. False if others had to be
    /// dropped for that.
    pub(super) async fn add_offers(&self, offers: &[Arc<Offer>]) -> Result<bool> {
        let _choosing = self.choosing().await;
        let has_dropped = self
            .drop_dependents_of_changed(&Vec::from_iter(offers.iter().map(|it| &it.info)))
            .await?;
        let _pin = self.last_use.pin().await;
        self.last_use.note_paths(offers.iter().map(|offer| &offer.info.path));
        let offers = Vec::from_iter(offers.iter().map(|it| (&it.info, &it.origin)));
        self.store.add_offers(&offers).await.map(|()| !has_dropped)
    }

    /// Forgets a path that no upstream has after all.
    pub(super) async fn forget_offer(&self, path: &StorePath) -> Result<()> {
        self.store.remember_paths(std::slice::from_ref(path)).await?;
        let deleted = self.store.delete_offer(path).await;
        self.copies.end_epoch();
        deleted.inspect(|()| _ = self.outages().remove(path))
    }

    /// Notes that a path cannot be had for now, and marks it to be mirrored. Says if that is news.
    pub(super) async fn note_outage(&self, path: &StorePath, outage: Arc<Outage>) -> Result<bool> {
        let is_news = self.outage(path).is_none();
        if is_news {
            self.add(&[], std::slice::from_ref(path)).await?;
        }
        self.outages().insert(path.clone(), outage);
        Ok(is_news)
    }

    pub(super) fn outage(&self, path: &StorePath) -> Option<Arc<Outage>> {
        self.outages().get(path).cloned()
    }

    fn outages(&self) -> MutexGuard<'_, HashMap<StorePath, Arc<Outage>>> {
        self.outages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl plan::Catalog for Catalog {
    type Error = StoreError;

    async fn summaries(&self, derivations: &[StorePath]) -> Result<Vec<Arc<Summary>>> {
        let _pin = self.last_use.pin().await;
        let (mut found, unknown) = self.summaries.recall(derivations);
        for summary in self.store.summaries::<Arc<Summary>>(&unknown).await? {
            self.summaries.remember(&summary.path, &summary);
            found.push(summary);
        }
        self.last_use.note_paths(found.iter().map(|summary| &summary.path));
        Ok(found)
    }

    async fn known(&self, paths: &[StorePath]) -> Result<Vec<Known>> {
        let known = |(path, entry): (StorePath, Arc<Entry>)| Known {
            references: entry.stored.info.references.clone(),
            nar_bytes: entry.stored.info.nar_bytes,
            upstream: entry.origin().map(|origin| origin.upstream.clone()),
            is_own_build: self.copies.is_own_build(&entry.stored),
            outage: entry.origin().and_then(|_| self.outage(&path)),
            path,
        };
        Ok(self.entries(paths).await?.into_iter().map(known).collect())
    }
}
