//! The running scheduler: it owns the pool, commits its effects, and decides who may do what.
//!
//! [`Service`] has one method for each route. Each takes the [`Caller`] that
//! [`Service::authenticate`], [`Service::session`] or [`Service::anonymous`] returned, and does its
//! own authorisation, so the API and the board cannot disagree. Any call may be dropped at any point.

mod audit;
mod background;
mod binary_cache;
mod blobs;
mod builds;
mod caller;
mod config;
mod control;
mod credentials;
mod data_dir;
mod directory;
mod error;
mod explanation;
mod fleet;
mod grant;
mod history;
mod insight;
mod lists;
mod live;
mod login;
mod logs;
mod metrics;
mod modify;
mod notify;
mod passwords;
mod policy;
mod polls;
mod programs;
mod reach;
mod requests;
mod rescore;
mod resources;
mod retention;
mod scheduler;
mod secret;
mod sessions;
mod settings;
mod signals;
mod sponsors;
mod standby;
mod start;
mod submit;
mod tasks;
mod throttle;
mod tokens;
mod transfers;
mod users;

use std::sync::Arc;

pub use binary_cache::NarFile;
pub use caller::{Action, Caller};
pub use config::{
    Config, ConfigError, Failover, LiveConfig, NixConfig, Overrides, Program, Programs,
    ProjectConfig, Recipients, Retention, SchedulerConfig, TaskConfig, default_data_dir,
};
pub use data_dir::data_dir_in_use;
pub use error::{Error, Result};
pub use live::*;
pub use login::Browser;
pub use notify::Webhook;
pub use policy::describe_policy;
pub use sessions::Session;
pub use standby::Standby;
pub use start::StartError;
pub use tally_pool::Target;
pub use tally_store::Leader;
pub use transfers::Content;

/// A handle on the running scheduler. Clones share it.
#[derive(Clone)]
pub struct Service {
    store: tally_store::Store,
    cache: tally_cache::Cache,
    paths: Arc<binary_cache::BinaryCache>,
    cut_logs: Arc<logs::CutLogs>,
    uses: Arc<retention::Uses>,
    upstreams: tally_nix::upstream::Upstreams,
    transfers: transfers::Transfers,
    scheduler: scheduler::Scheduler,
    directory: Arc<directory::Directory>,
    logins: Arc<login::Logins>,
    signals: Arc<signals::Signals>,
    meters: Arc<metrics::Meters>,
    in_force: Arc<settings::InForce>,
    programs: Arc<programs::Host>,
    config: Arc<Config>,
    turns: Arc<requests::Turns>,
    /// Held by a retry, so that no other one revives the run that it has read from the store,
    /// and by retention while it decides what no run needs.
    retrying: Arc<tokio::sync::Mutex<()>>,
    /// Held from a look at a run's targets until the new ones are stored, so none is added twice.
    extending: Arc<tokio::sync::Mutex<()>>,
    /// Stops the service with its last handle. Those of its own background loops do not count.
    _running: Option<Arc<tokio_util::sync::DropGuard>>,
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
