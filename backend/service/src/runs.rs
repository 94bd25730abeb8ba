//! Starting runs and changing them. Each kind of run is checked in a file of its own, and all of
//! them then go through [`Runs::enter`].

mod builds;
mod commands;
mod control;
mod entry;
mod failures;
mod fetches;
mod follow;
mod heads;
mod idempotency;
mod interval;
mod modify;
mod outdated;
mod replan;
mod targets;
mod tasks;
mod terms;

use std::sync::Arc;

use tally_store::Store;

use crate::access::Directory;
use crate::scheduler::Scheduler;
use crate::settings::CurrentSettings;
use crate::{Artifacts, Config, Forges, ProgramRunner, Shared};

pub use idempotency::IdempotencyKey;

/// Submits, extends, modifies, cancels and retries runs.
pub struct Runs {
    store: Store,
    scheduler: Scheduler,
    directory: Arc<Directory>,
    artifacts: Arc<Artifacts>,
    programs: Arc<ProgramRunner>,
    forges: Arc<Forges>,
    current: Arc<CurrentSettings>,
    config: Arc<Config>,
    key_locks: idempotency::KeyLocks,
    /// Held from a look at a run's targets until the new ones are stored, so none is added twice.
    extending: tokio::sync::Mutex<()>,
}

impl Runs {
    pub(crate) fn new(
        shared: &Shared,
        artifacts: Arc<Artifacts>,
        programs: Arc<ProgramRunner>,
        forges: Arc<Forges>,
    ) -> Self {
        Self {
            store: shared.store.clone(),
            scheduler: shared.scheduler.clone(),
            directory: shared.directory.clone(),
            artifacts,
            programs,
            forges,
            current: shared.current.clone(),
            config: shared.config.clone(),
            key_locks: idempotency::KeyLocks::default(),
            extending: tokio::sync::Mutex::default(),
        }
    }
}
