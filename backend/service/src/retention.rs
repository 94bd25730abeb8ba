//! Deleting what is old, in the background and a slice at a time.

mod needs;
mod runs;
mod shelves;
mod uses;

use std::time::Duration;

use tally_model::Timestamp;
use tally_pool::Coverage;
use tally_store::Shelf;
use tokio::time::sleep;

use crate::{Result, Service, data_dir};
pub(crate) use uses::Uses;

/// For how long a sweep keeps retries waiting before it lets them pass.
const STINT: Duration = Duration::from_secs(10);

/// One service's sweeps.
struct Sweeper {
    service: Service,
    /// When the present sweep began.
    now: Timestamp,
    /// Whether the store is known to have heard of all that the cache holds.
    has_adopted: bool,
    /// That of the lessons which were saved last.
    saved: Option<Coverage>,
}

impl Service {
    /// Sweeps until the service stops. A sweep is never dropped, as that would cost the store its
    /// connection; it fails once the store is closed.
    pub(crate) async fn retain(self) {
        let (stopping, interval) = (self.signals.stopping.clone(), self.config.retention.interval);
        let mut sweeper =
            Sweeper { service: self, now: Timestamp::now(), has_adopted: false, saved: None };
        while stopping.run_until_cancelled(sleep(interval)).await.is_some() {
            if let Err(error) = sweeper.sweep().await
                && !stopping.is_cancelled()
            {
                sweeper.has_adopted = false;
                tracing::warn!("retention has to wait for its next turn: {error}");
            }
        }
    }
}

impl Sweeper {
    async fn sweep(&mut self) -> Result<()> {
        self.now = Timestamp::now();
        data_dir::set_room_aside(&self.service.config.data_dir);
        self.record_uses().await?;
        if !self.has_adopted {
            self.adopt().await?;
            self.has_adopted = true;
        }
        self.expire_runs().await?;
        let (store, limits) = (&self.service.store, self.service.config.retention);
        while store.expire_decisions(self.cutoff(limits.decisions)).await? {}
        while store.expire_audit(self.cutoff(limits.audit)).await? {}
        store.coarsen_rollups(self.now).await?;
        self.expire(Shelf::Logs).await?;
        self.expire(Shelf::Artifacts).await
    }

    /// What dates from before this is past that age.
    fn cutoff(&self, age: Option<Duration>) -> Timestamp {
        // What is dated 0 has lost its owner, and goes whatever the limit.
        let ownerless = Timestamp::from_micros(1);
        age.map_or(ownerless, |age| (self.now - age).min(self.grace()).max(ownerless))
    }

    /// Nothing from this time on may expire.
    fn grace(&self) -> Timestamp {
        self.now - self.service.config.retention.grace
    }
}
