//! The configured forges: their hooks, and how calling them has gone. `runs/follow.rs` turns their
//! refs into runs.

mod hooks;
mod report;
mod statuses;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tally_forge::Forge;
use tally_model::nix::GitRef;
use tally_protocol::api::ForgeTrouble;
use tally_store::Store;
use tokio::sync::Notify;

use crate::access::Directory;
use crate::scheduler::Scheduler;
use crate::settings::CurrentSettings;
use crate::{Authorised, Config, Error, Result, Shared, TaskConfig, can};

pub(crate) use hooks::HookOutcome;
pub use hooks::MAX_HOOK_BYTES;

pub(crate) type Hosts = BTreeMap<String, Host>;

/// Takes hooks, and tells forges how runs stand.
pub struct Forges {
    store: Store,
    scheduler: Scheduler,
    directory: Arc<Directory>,
    current: Arc<CurrentSettings>,
    config: Arc<Config>,
    pub(crate) hosts: Hosts,
    /// By project and task.
    watches: Mutex<HashMap<(String, String), Arc<Watch>>>,
}

pub(crate) struct Host {
    pub(crate) forge: Forge,
    hooks: Mutex<BTreeMap<HookOutcome, u64>>,
    trouble: Mutex<Option<ForgeTrouble>>,
}

/// What is known of the repository that one task follows.
#[derive(Default)]
pub(crate) struct Watch {
    /// The refs that hooks have named, and that have yet to be looked at.
    pub(crate) named: Mutex<BTreeSet<GitRef>>,
    pub(crate) hooked: Notify,
    /// Why the last look at it failed.
    pub(crate) problem: Mutex<Option<String>>,
}

pub(crate) fn hosts(config: &Config) -> Result<Hosts, String> {
    let hosts = config.forges.iter().map(|(name, it)| {
        let forge = Forge::new(it.kind, it.url(), it.login(), it.hook_secret.clone());
        let forge = forge.map_err(|error| format!("the forge {name} cannot be used: {error}"))?;
        Ok((name.clone(), Host { forge, hooks: Mutex::default(), trouble: Mutex::default() }))
    });
    hosts.collect()
}

impl Forges {
    pub(crate) fn new(shared: &Shared, hosts: Hosts) -> Self {
        Self {
            store: shared.store.clone(),
            scheduler: shared.scheduler.clone(),
            directory: shared.directory.clone(),
            current: shared.current.clone(),
            config: shared.config.clone(),
            hosts,
            watches: Mutex::default(),
        }
    }

    /// The forges that statuses are not reaching. It names no repository.
    pub fn troubles(&self, _: &Authorised<can::Read>) -> Vec<ForgeTrouble> {
        self.hosts.values().filter_map(Host::trouble).collect()
    }

    pub(crate) fn named(&self, name: &str) -> Result<&Forge> {
        Ok(&self.hosts.get(name).ok_or_else(|| Error::not_found("forge", name))?.forge)
    }

    pub(crate) fn watch(&self, task: &TaskConfig) -> Arc<Watch> {
        lock(&self.watches).entry((task.project.clone(), task.name.clone())).or_default().clone()
    }
}

impl Host {
    pub(crate) fn hooks(&self, outcome: HookOutcome) -> u64 {
        lock(&self.hooks).get(&outcome).copied().unwrap_or(0)
    }

    pub(crate) fn trouble(&self) -> Option<ForgeTrouble> {
        lock(&self.trouble).clone()
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
