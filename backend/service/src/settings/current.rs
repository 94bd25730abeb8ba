//! The one holder of the settings in force, from which every new pool starts.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tally_model::Labels;
use tally_model::spec::JobEntry;
use tally_pool::{Pool, Settings};
use tally_store::{Channel, Store, StoreError};
use tokio::sync::watch;

use super::policy::ChosenPolicy;
use crate::Result;
use crate::access::Directory;
use crate::config::{Config, LiveConfig, TaskConfig};
use crate::{Authorised, can, notify};

/// Only the scheduler's task replaces the layers, and its pool's settings with them.
pub(crate) struct CurrentSettings {
    layers: Mutex<Layers>,
    version: watch::Sender<u64>,
    /// What only a restart changes is taken from these.
    at_start: Config,
}

/// The config, and over it what superusers have set.
pub(crate) struct Layers {
    pub(super) configured: LiveConfig,
    pub(super) set: BTreeMap<String, String>,
    /// The config with what superusers have set applied to it.
    pub(crate) config: LiveConfig,
    pub(crate) choice: ChosenPolicy,
    /// Why the config was refused when it was last read.
    pub(crate) reload_error: Option<String>,
}

impl Layers {
    pub(super) fn new(configured: LiveConfig, set: BTreeMap<String, String>) -> Self {
        let mut config = configured.clone();
        for (key, value) in &set {
            // Another version may have stored it, and that must not keep this one from starting.
            if let Err(problem) = config.set(key, value) {
                tracing::warn!("ignoring what `tally config set` stored: {problem}");
            }
        }
        Self { choice: ChosenPolicy::new(&config), configured, set, config, reload_error: None }
    }
}

impl CurrentSettings {
    /// Takes out the labels that the config gives only to projects which a caller does not see.
    pub(crate) fn hide_labels(&self, caller: &Authorised<can::Read>, labels: &mut Labels) {
        let is_visible = |project: &str| caller.visible_project(project).is_some();
        if !labels.is_empty() {
            JobEntry::hide_labels(&self.layers().config.scheduler.jobs, labels, is_visible);
        }
    }

    /// What has been set is missing from it until it is loaded.
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            layers: Mutex::new(Layers::new(config.live.clone(), BTreeMap::new())),
            version: watch::Sender::new(0),
            at_start: config.clone(),
        }
    }

    pub(crate) fn layers(&self) -> MutexGuard<'_, Layers> {
        self.layers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A number that grows whenever the layers are replaced.
    pub(crate) fn version(&self) -> u64 {
        *self.version.borrow()
    }

    /// Tells of each later replacement of the layers.
    pub(crate) fn changes(&self) -> watch::Receiver<u64> {
        self.version.subscribe()
    }

    pub(crate) fn task(&self, project: &str, name: &str) -> Option<TaskConfig> {
        self.layers().config.task(project, name).cloned()
    }

    pub(crate) fn tasks(&self) -> Vec<TaskConfig> {
        self.layers().config.tasks.clone()
    }

    /// The channels on which somebody may want to hear of a run.
    pub(crate) fn channels(&self) -> Vec<Channel> {
        notify::channels(&self.at_start.notify, &self.layers().config.tasks)
    }

    /// The settings for a new pool. The store decides what is set, as a commit may have failed.
    pub(crate) async fn load(
        &self,
        store: &Store,
        directory: &Directory,
    ) -> Result<Settings, StoreError> {
        let set = store.settings().await?;
        let mut layers = self.layers();
        let reload_error = layers.reload_error.take();
        *layers = Layers { reload_error, ..Layers::new(layers.configured.clone(), set) };
        self.version.send_modify(|version| *version += 1);
        layers.choice.warn_of_fallback();
        Ok(self.for_pool(&layers, directory))
    }

    /// Puts these layers in force, but for their policy. The projects that they name must exist.
    pub(super) fn replace(&self, layers: Layers, pool: &mut Pool, directory: &Directory) {
        pool.set_settings(self.for_pool(&layers, directory));
        *self.layers() = layers;
        self.version.send_modify(|version| *version += 1);
    }

    fn for_pool(&self, Layers { config, choice, .. }: &Layers, directory: &Directory) -> Settings {
        let projects = config.projects.iter();
        let projects =
            projects.filter_map(|(name, project)| Some((directory.project(name)?, project.share)));
        Settings {
            policy: choice.policy.clone(),
            projects: projects.collect(),
            ..self.at_start.pool_settings(config)
        }
    }
}
