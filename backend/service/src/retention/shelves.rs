//! Logs and artifacts go in the order of their last use. What is needed counts as used just now.

use std::time::Instant;

use tally_cache::Item;
use tally_model::Timestamp;
use tally_store::{Holding, Shelf};

use super::{STINT, Sweeper};
use crate::{Error, Result};

#[derive(Default)]
struct Due {
    holdings: Vec<Holding>,
    /// What stays on the shelf.
    bytes_left: u64,
    /// When the newest of them was last used.
    until: Timestamp,
}

impl Sweeper {
    pub(super) async fn expire(&self, shelf: Shelf) -> Result<()> {
        let max_bytes = self.max_bytes(shelf).await?;
        while self.expire_for_a_stint(shelf, max_bytes).await? {}
        Ok(())
    }

    /// A shelf's limit, or less if the disk runs short. Logs go first, and give only their share.
    async fn max_bytes(&self, shelf: Shelf) -> Result<u64> {
        let (store, limits) = (&self.service.store, self.service.config.retention);
        let limit = match shelf {
            Shelf::Logs => limits.max_log_bytes,
            Shelf::Artifacts => limits.max_artifact_bytes,
        };
        let (limit, shortfall) = (limit.unwrap_or(u64::MAX), self.service.cache.shortfall_bytes());
        if shortfall == 0 {
            return Ok(limit);
        }
        let (own, artifacts) =
            (store.shelf_bytes(shelf).await?, store.shelf_bytes(Shelf::Artifacts).await?);
        let share = match shelf {
            Shelf::Logs => own as f64 / (own + artifacts).max(1) as f64,
            Shelf::Artifacts => 1.0,
        };
        Ok(limit.min(own.saturating_sub((shortfall as f64 * share) as u64)))
    }

    /// False if nothing more is due.
    async fn expire_for_a_stint(&self, shelf: Shelf, max_bytes: u64) -> Result<bool> {
        let service = &self.service;
        let mut bytes = service.store.shelf_bytes(shelf).await?;
        if self.due(shelf, bytes, max_bytes).await?.holdings.is_empty() {
            return Ok(false);
        }
        // A new run looks up what it needs, but a run that is revived does not.
        let _retrying = service.retrying.lock().await;
        match shelf {
            Shelf::Logs => self.note_growing_logs().await?,
            Shelf::Artifacts => self.note_needs().await?,
        }
        self.record_uses().await?;
        let began = Instant::now();
        while began.elapsed() < STINT {
            let _deleting = service.uses.deleting.write().await;
            self.record_uses().await?;
            let Due { holdings, bytes_left, until } = self.due(shelf, bytes, max_bytes).await?;
            if holdings.is_empty() {
                return Ok(false);
            }
            if shelf == Shelf::Logs {
                service.store.note_expired_logs(until).await?;
            }
            self.delete(shelf, holdings).await?;
            bytes = bytes_left;
        }
        Ok(true)
    }

    /// The next slice to delete from a shelf of this size.
    async fn due(&self, shelf: Shelf, bytes: u64, max_bytes: u64) -> Result<Due> {
        let limits = self.service.config.retention;
        let age = if shelf == Shelf::Logs { limits.logs } else { limits.artifacts };
        let mut due = Due { bytes_left: bytes, ..Due::default() };
        for (holding, size, used_at) in self.service.store.least_used(shelf).await? {
            let is_full = due.bytes_left > max_bytes;
            if used_at >= if is_full { self.grace() } else { self.cutoff(age) } {
                break;
            }
            (due.bytes_left, due.until) = (due.bytes_left.saturating_sub(size), used_at);
            due.holdings.push(holding);
        }
        Ok(due)
    }

    /// The rows go first. A file that outlives its row is adopted, and expires again.
    async fn delete(&self, shelf: Shelf, due: Vec<Holding>) -> Result<()> {
        let service = &self.service;
        let discarded = service.store.discard(shelf, &due).await;
        if due.iter().any(|holding| matches!(holding, Holding::Path(_))) {
            service.paths.catalog.forget_all();
        }
        discarded?;
        if !service.store.leads() {
            return Err(Error::unavailable());
        }
        let items = due.into_iter().filter_map(|holding| match holding {
            Holding::Log(attempt) => Some(Item::Log(attempt)),
            Holding::Blob(digest) => Some(Item::Blob(digest)),
            Holding::Path(_) => None,
        });
        Ok(service.cache.delete(items.collect()).await?)
    }
}
