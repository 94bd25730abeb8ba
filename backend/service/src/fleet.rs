//! The workers: their enrolment and polls, and what superusers do to them and their resources.

mod admin;
mod enclosures;
mod enrolment;
mod polls;
mod resources;
mod results;

use std::sync::Arc;

use crate::access::Directory;
use crate::scheduler::Scheduler;
use crate::{Artifacts, Logs, Settings, Shared};

/// Serves workers, and those who manage them.
pub struct Fleet {
    scheduler: Scheduler,
    directory: Arc<Directory>,
    artifacts: Arc<Artifacts>,
    logs: Arc<Logs>,
    settings: Arc<Settings>,
    /// Held while a worker enrols or is removed, each of which takes a step in the pool and one in
    /// the directory. The directory's own lock does not serve: a pool that reloads waits for that.
    enrolling: tokio::sync::Mutex<()>,
    slow_checks: results::SlowChecks,
}

impl Fleet {
    pub(crate) fn new(
        shared: &Shared,
        artifacts: Arc<Artifacts>,
        logs: Arc<Logs>,
        settings: Arc<Settings>,
    ) -> Self {
        let (scheduler, directory) = (shared.scheduler.clone(), shared.directory.clone());
        let (enrolling, slow_checks) = Default::default();
        Self { scheduler, directory, artifacts, logs, settings, enrolling, slow_checks }
    }
}
