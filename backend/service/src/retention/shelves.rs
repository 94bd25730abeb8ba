//! Logs and artifacts go in the order of their last use. What is needed counts as used just now.

use std::time::Instant;

use tally_cache::Item;
use tally_store::{Holding, Shelf};

use super::{STINT, Sweeper};
use crate::{Error, Result};

impl Sweeper {
    pub(super) async fn expire(&self, shelf: Shelf) -> Result<()> {
        while self.expire_for_a_stint(shelf).await? {}
        Ok(())
    }

    /// False if nothing more is due.
    async fn expire_for_a_stint(&self, shelf: Shelf) -> Result<bool> {
        let service = &self.service;
        let mut bytes = service.store.shelf_bytes(shelf).await?;
        if self.due(shelf, bytes).await?.0.is_empty() {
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
            let (due, bytes_left) = self.due(shelf, bytes).await?;
            if due.is_empty() {
                return Ok(false);
            }
            self.delete(shelf, due).await?;
            bytes = bytes_left;
        }
        Ok(true)
    }

    /// The next slice to delete from a shelf of this size, and what that leaves.
    async fn due(&self, shelf: Shelf, mut bytes: u64) -> Result<(Vec<Holding>, u64)> {
        let limits = self.service.config.retention;
        let (age, max_bytes) = match shelf {
            Shelf::Logs => (limits.logs, limits.max_log_bytes),
            Shelf::Artifacts => (limits.artifacts, limits.max_artifact_bytes),
        };
        let mut due = Vec::new();
        for (holding, size, used_at) in self.service.store.least_used(shelf).await? {
            let is_full = max_bytes.is_some_and(|most| bytes > most);
            if used_at >= if is_full { self.grace() } else { self.cutoff(age) } {
                break;
            }
            bytes = bytes.saturating_sub(size);
            due.push(holding);
        }
        Ok((due, bytes))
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
