//! The running scheduler: it owns the pool, commits its effects, and decides who may do what.
//!
//! [`Service`] has one method for each route. Each takes the [`Caller`] that
//! [`Service::authenticate`] or [`Service::session`] returned, and does its own authorisation, so
//! the API and the board cannot disagree. Any call may be dropped at any point.

mod blobs;
mod caller;
mod config;
mod control;
mod data_dir;
mod directory;
mod error;
mod explanation;
mod lists;
mod logs;
mod polls;
mod scheduler;
mod secret;
mod sessions;
mod signals;
mod start;
mod submit;
mod tokens;

use std::sync::Arc;
use std::time::Duration;

pub use caller::{Action, Caller};
pub use config::{Config, ConfigError, Overrides, default_data_dir};
pub use data_dir::data_dir_in_use;
pub use error::{Error, Result};
pub use sessions::Session;
pub use start::{StartError, describe_policy};
pub use tally_pool::Target;

/// A handle on the running scheduler. Clones share it.
#[derive(Clone)]
pub struct Service {
    store: tally_store::Store,
    cache: tally_cache::Cache,
    scheduler: scheduler::Scheduler,
    directory: Arc<directory::Directory>,
    signals: Arc<signals::Signals>,
    policy: Arc<tally_protocol::api::Policy>,
    data_dir: Arc<std::path::Path>,
    session_lifetime: Duration,
    /// Held by a retry, so that no other one revives the run that it has read from the store.
    retrying: Arc<tokio::sync::Mutex<()>>,
}

impl Service {
    /// Runs `work` to its end even if the caller hangs up, for what must not stop halfway.
    async fn uninterrupted<T, F>(&self, work: impl FnOnce(Self) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        tokio::spawn(work(self.clone())).await.map_err(Error::internal)?
    }
}
