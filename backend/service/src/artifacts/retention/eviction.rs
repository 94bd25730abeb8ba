//! Logs and artifacts go in the order of their last use. What is needed counts as used just now.

use std::time::Instant;

use tally_cache::Item;
use tally_model::Timestamp;
use tally_store::{CacheItem, ItemKind};

use super::{MAX_LOCK_TIME, Sweeper};
use crate::{Error, Result};

#[derive(Default)]
struct Due {
    items: Vec<CacheItem>,
    /// The size of the items that stay.
    bytes_left: u64,
    /// When the newest of them was last used.
    until: Timestamp,
}

impl Sweeper {
    pub(super) async fn expire(&self, kind: ItemKind) -> Result<()> {
        let max_bytes = self.max_bytes(kind).await?;
        while self.expire_some(kind, max_bytes).await? {}
        Ok(())
    }

    /// The size limit of logs or artifacts, or less if the disk runs short. Logs expire first, and
    /// give up only their share.
    async fn max_bytes(&self, kind: ItemKind) -> Result<u64> {
        let (store, limits) = (&self.artifacts.store, self.config.retention);
        let limit = match kind {
            ItemKind::Logs => limits.max_log_bytes,
            ItemKind::Artifacts => limits.max_artifact_bytes,
        };
        let (limit, shortfall) =
            (limit.unwrap_or(u64::MAX), self.artifacts.cache.shortfall_bytes());
        if shortfall == 0 {
            return Ok(limit);
        }
        let (own, artifacts) =
            (store.total_bytes(kind).await?, store.total_bytes(ItemKind::Artifacts).await?);
        let share = match kind {
            ItemKind::Logs => own as f64 / (own + artifacts).max(1) as f64,
            ItemKind::Artifacts => 1.0,
        };
        Ok(limit.min(own.saturating_sub((shortfall as f64 * share) as u64)))
    }

    /// False if nothing more is due.
    async fn expire_some(&self, kind: ItemKind, max_bytes: u64) -> Result<bool> {
        let artifacts = &self.artifacts;
        let mut bytes = artifacts.store.total_bytes(kind).await?;
        if self.due(kind, bytes, max_bytes).await?.items.is_empty() {
            return Ok(false);
        }
        // A new run looks up what it needs, but a run that is revived does not.
        let _retrying = artifacts.pause_retention().await;
        match kind {
            ItemKind::Logs => self.note_growing_logs().await?,
            ItemKind::Artifacts => self.note_needs().await?,
        }
        self.record_uses().await?;
        let began = Instant::now();
        while began.elapsed() < MAX_LOCK_TIME {
            let _deleting = artifacts.last_use.deleting.write().await;
            self.record_uses().await?;
            let Due { items, bytes_left, until } = self.due(kind, bytes, max_bytes).await?;
            if items.is_empty() {
                return Ok(false);
            }
            if kind == ItemKind::Logs {
                artifacts.store.note_expired_logs(until).await?;
            }
            self.delete(kind, items).await?;
            bytes = bytes_left;
        }
        Ok(true)
    }

    /// The next slice to delete, given the total size of the items of this kind.
    async fn due(&self, kind: ItemKind, bytes: u64, max_bytes: u64) -> Result<Due> {
        let limits = self.config.retention;
        let age = if kind == ItemKind::Logs { limits.logs } else { limits.artifacts };
        let mut due = Due { bytes_left: bytes, ..Due::default() };
        for (item, size, used_at) in self.artifacts.store.least_used(kind).await? {
            let is_full = due.bytes_left > max_bytes;
            if used_at >= if is_full { self.grace() } else { self.cutoff(age) } {
                break;
            }
            (due.bytes_left, due.until) = (due.bytes_left.saturating_sub(size), used_at);
            due.items.push(item);
        }
        Ok(due)
    }

    /// The rows go first. A file that outlives its row is registered, and expires again.
    async fn delete(&self, kind: ItemKind, due: Vec<CacheItem>) -> Result<()> {
        let artifacts = &self.artifacts;
        let discarded = artifacts.store.discard(kind, &due).await;
        if due.iter().any(|item| matches!(item, CacheItem::Path(_))) {
            artifacts.paths.forget_all();
        }
        discarded?;
        if !artifacts.store.leads() {
            return Err(Error::unavailable());
        }
        let items = due.into_iter().filter_map(|item| match item {
            CacheItem::Log(attempt) => Some(Item::Log(attempt)),
            CacheItem::Blob(digest) => Some(Item::Blob(digest)),
            CacheItem::Path(_) => None,
        });
        Ok(artifacts.cache.delete(items.collect()).await?)
    }
}
