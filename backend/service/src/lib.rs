//! The running scheduler: it owns the pool, commits its effects, and decides who may do what.
//!
//! A [`Service`] is a set of parts, each with state of its own and a method for each of its routes.
//! Those methods take an [`Authorised`] caller, which only [`Access`] can make, so no route can
//! forget to check and the API and the board cannot disagree. Any call may be dropped at any point.

mod access;
mod advice;
mod artifacts;
mod config;
mod data_dir;
mod doctor;
mod error;
mod fleet;
mod forges;
mod notify;
mod paging;
mod programs;
mod queries;
mod runs;
mod scheduler;
mod settings;
mod start;

use std::sync::Arc;

pub use access::{Access, Action, Authorised, Browser, Caller, Capability, Session, SignOn, can};
pub use advice::Advisor;
pub use artifacts::{Artifacts, Content, Logs, NarFile};
pub use config::{
    Config, ConfigError, Failover, ForgeConfig, GroupConfig, LiveConfig, NixConfig, Overrides,
    Program, Programs, ProjectConfig, Recipients, Retention, SchedulerConfig, SsoConfig,
    TaskConfig, default_data_dir,
};
pub use data_dir::data_dir_in_use;
pub use doctor::examine;
pub use error::{Error, Result};
pub use fleet::Fleet;
pub use forges::{Forges, MAX_HOOK_BYTES};
pub use notify::Webhook;
pub use programs::ProgramRunner;
pub use queries::{Feed, MAX_FEEDS, Queries};
pub use runs::{IdempotencyKey, Runs};
pub use scheduler::Incident;
pub use settings::{Settings, describe_policy};
pub use start::{Standby, StartError};
pub use tally_pool::Target;
pub use tally_store::Leader;

/// A handle on the running scheduler. Clones share it.
#[derive(Clone)]
pub struct Service {
    pub access: Arc<Access>,
    pub runs: Arc<Runs>,
    pub fleet: Arc<Fleet>,
    pub forges: Arc<Forges>,
    pub artifacts: Arc<Artifacts>,
    pub logs: Arc<Logs>,
    pub queries: Arc<Queries>,
    pub advisor: Arc<Advisor>,
    pub settings: Arc<Settings>,
    pub programs: Arc<ProgramRunner>,
    scheduler: scheduler::Scheduler,
    /// Stops the service when its last handle is dropped.
    _running: Arc<tokio_util::sync::DropGuard>,
}

/// What the parts are built from. Each keeps only what it needs.
struct Shared {
    config: Arc<Config>,
    store: tally_store::Store,
    directory: Arc<access::Directory>,
    current: Arc<settings::CurrentSettings>,
    scheduler: scheduler::Scheduler,
}

/// Runs `work` to its end even if the caller hangs up. One write to the store or one change to the
/// pool needs none of this. It is for steps that belong together, such as a write and the update
/// of a copy in memory.
async fn uninterrupted<Part, T, F>(part: &Arc<Part>, work: impl FnOnce(Arc<Part>) -> F) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    tokio::spawn(work(part.clone())).await.map_err(Error::internal)?
}
