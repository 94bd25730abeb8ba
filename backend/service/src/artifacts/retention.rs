//! Deleting what is old, in the background and a slice at a time.

mod eviction;
mod last_use;
mod needs;
mod runs;

use std::sync::Arc;
use std::time::Duration;

use tally_model::Timestamp;
use tally_pool::Coverage;
use tally_store::ItemKind;
use tokio::time::sleep;

use crate::access::Directory;
use crate::settings::CurrentSettings;
use crate::{Artifacts, Config, Result, Shared, data_dir};

pub(super) use last_use::LastUse;

/// For how long a sweep keeps retries waiting before it lets them pass.
const MAX_LOCK_TIME: Duration = Duration::from_secs(10);

/// Deletes what is past a limit, at each interval.
pub(crate) struct Sweeper {
    artifacts: Arc<Artifacts>,
    directory: Arc<Directory>,
    current: Arc<CurrentSettings>,
    config: Arc<Config>,
    /// When the present sweep began.
    now: Timestamp,
    /// Whether the store is known to have heard of all that the cache holds.
    has_registered: bool,
    /// The attempts that the last saved checkpoint covers.
    saved: Option<Coverage>,
}

impl Artifacts {
    /// Keeps retention from deciding what no run needs. A retry holds it while it revives a run,
    /// which also keeps any other retry from reviving the same one.
    pub(crate) async fn pause_retention(&self) -> tokio::sync::MutexGuard<'_, ()> {
        self.last_use.deciding.lock().await
    }
}

impl Sweeper {
    pub(crate) fn new(shared: &Shared, artifacts: Arc<Artifacts>) -> Self {
        let (directory, config) = (shared.directory.clone(), shared.config.clone());
        Self {
            artifacts,
            directory,
            current: shared.current.clone(),
            config,
            now: Timestamp::now(),
            has_registered: false,
            saved: None,
        }
    }

    /// Sweeps until the service stops. A sweep that is under way fails once the store is closed.
    pub(crate) async fn run(mut self) {
        let stopping = self.artifacts.scheduler.stopping().clone();
        let interval = self.config.retention.interval;
        while stopping.run_until_cancelled(sleep(interval)).await.is_some() {
            if let Err(error) = self.sweep().await
                && !stopping.is_cancelled()
            {
                self.has_registered = false;
                tracing::warn!("retention has to wait for its next turn: {error}");
            }
        }
    }

    async fn sweep(&mut self) -> Result<()> {
        self.now = Timestamp::now();
        data_dir::set_room_aside(&self.config.data_dir);
        self.record_uses().await?;
        if !self.has_registered {
            self.register().await?;
            self.has_registered = true;
        }
        self.expire_runs().await?;
        let (store, limits) = (&self.artifacts.store, self.config.retention);
        while store.expire_decisions(self.cutoff(limits.decisions)).await? {}
        while store.expire_audit(self.cutoff(limits.audit)).await? {}
        store.coarsen_rollups(self.now).await?;
        self.expire(ItemKind::Logs).await?;
        self.expire(ItemKind::Artifacts).await?;
        let sizes = [
            store.total_bytes(ItemKind::Artifacts).await?,
            store.total_bytes(ItemKind::Logs).await?,
        ];
        self.artifacts.swept_bytes.send_replace(Some(sizes));
        Ok(())
    }

    /// What dates from before this is past that age.
    fn cutoff(&self, age: Option<Duration>) -> Timestamp {
        // What is dated 0 has lost its owner, and goes whatever the limit.
        let ownerless = Timestamp::from_micros(1);
        age.map_or(ownerless, |age| (self.now - age).min(self.grace()).max(ownerless))
    }

    /// Nothing from this time on may expire.
    fn grace(&self) -> Timestamp {
        self.now - self.config.retention.grace
    }
}
