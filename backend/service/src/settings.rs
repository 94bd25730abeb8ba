//! Changing settings while the service runs: one at a time, or by reading the config again.

mod current;
mod policy;

use std::sync::Arc;

use tally_pool::Pool;
use tally_protocol::api::{self, AuditAction, Setting};
use tally_store::AuditRow;

use crate::access::{Actor, Directory};
use crate::config::{LiveKey, POLICY_KEY};
use crate::scheduler::Scheduler;
use crate::{Authorised, Config, Error, ProgramRunner, Result, Shared, can, uninterrupted};
use current::Layers;

pub(crate) use current::CurrentSettings;
pub use policy::describe_policy;

/// Reads and changes the settings and the policy that are in force.
pub struct Settings {
    scheduler: Scheduler,
    directory: Arc<Directory>,
    programs: Arc<ProgramRunner>,
    current: Arc<CurrentSettings>,
    /// The config that the service started with.
    config: Arc<Config>,
    /// Held from reading the config until it is in force, so that the last reading stays.
    reloading: tokio::sync::Mutex<()>,
}

impl Settings {
    pub(crate) fn new(shared: &Shared, programs: Arc<ProgramRunner>) -> Self {
        Self {
            scheduler: shared.scheduler.clone(),
            directory: shared.directory.clone(),
            programs,
            current: shared.current.clone(),
            config: shared.config.clone(),
            reloading: tokio::sync::Mutex::default(),
        }
    }

    /// `GET /config`: the settings that can change while the service runs.
    pub async fn list(&self, _: &Authorised<can::Configure>) -> Result<Vec<Setting>> {
        let current = Arc::clone(&self.current);
        self.scheduler.read(move |_, _| current.layers().config.settings()).await
    }

    /// `PUT /config/{key}`: gives a setting a value that wins over the config, restarts included.
    /// Without a value it is `DELETE`, after which the config decides again.
    pub async fn set_config(
        &self,
        caller: &Authorised<can::Configure>,
        key: &str,
        value: Option<String>,
    ) -> Result<Setting> {
        let event = caller.audit_event(AuditAction::SetConfig, format!("setting {key}"));
        self.set(event, key.into(), value).await
    }

    /// The value is stored, with the audit event, in the commit of the first decisions that it
    /// shapes.
    pub(crate) async fn set(
        &self,
        event: AuditRow,
        key: String,
        value: Option<String>,
    ) -> Result<Setting> {
        self.current.layers().with(&key, value.as_deref())?;
        if let Ok(LiveKey::Project(name, _)) = LiveKey::parse(&key) {
            self.directory.ensure_project(name).await?;
        }
        let (current, directory) = (self.current.clone(), self.directory.clone());
        let changed = self.scheduler.change_with_rows(move |pool, rows, _| {
            let old = current.layers().config.setting(&key).map_err(Error::invalid)?;
            let layers = current.layers().with(&key, value.as_deref())?;
            let new = layers.config.setting(&key).map_err(Error::invalid)?;
            if let Ok(LiveKey::Resource(name)) = LiveKey::parse(&key) {
                old.value.as_ref().map_or_else(|| check_not_of_workers(pool, name), |_| Ok(()))?;
            }
            if key == POLICY_KEY {
                pool.set_policy(layers.choice.policy.clone());
            }
            current.replace(layers, pool, &directory);
            let [old_value, new_value] =
                [&old, &new].map(|it| it.value.as_deref().unwrap_or("nothing"));
            let verb = if value.is_some() { "set" } else { "unset" };
            rows.audit.push(event.with(format!("{verb}, from {old_value} to {new_value}")));
            rows.settings.insert(key, value);
            Ok(new)
        });
        changed.await?
    }

    /// `POST /policy/reload`: [`Self::reload_policy`] for a superuser.
    pub async fn request_reload(
        self: &Arc<Self>,
        caller: &Authorised<can::Configure>,
    ) -> Result<api::Policy> {
        self.reload_as(caller.actor()).await
    }

    /// Reads the config again, and takes on its policy, tasks, live keys, programs and what is public. The
    /// answer and the log name every other change. If anything in it is wrong, nothing changes, and
    /// the log and the board say why.
    pub async fn reload_policy(self: &Arc<Self>) -> Result<api::Policy> {
        self.reload_as(Actor::service()).await
    }

    async fn reload_as(self: &Arc<Self>, actor: Actor) -> Result<api::Policy> {
        uninterrupted(self, |settings| async move {
            let _reloading = settings.reloading.lock().await;
            let config = Arc::clone(&settings.config);
            let reread = tokio::task::spawn_blocking(move || config.reread());
            let outcome = match reread.await.map_err(Error::internal)? {
                Ok(config) => settings.apply_config(config, actor).await?,
                Err(problem) => Err(problem.to_string()),
            };
            outcome.map_err(|problem| settings.refuse_reload(problem))
        })
        .await
    }

    /// The inner error is what is wrong with the config.
    async fn apply_config(
        &self,
        config: Config,
        actor: Actor,
    ) -> Result<Result<api::Policy, String>> {
        if let Err(problem) = self.config.check_reloadable(&config) {
            return Ok(Err(problem));
        }
        let programs = match self.programs.prepare(config.live.programs.clone()).await {
            Ok(programs) => programs,
            Err(problem) => return Ok(Err(problem)),
        };
        for name in Vec::from_iter(config.live.named_projects()) {
            self.directory.ensure_project(name).await?;
        }
        let (current, directory) = (self.current.clone(), self.directory.clone());
        let awaiting_restart = self.config.awaiting_restart(&config);
        let changed = self.scheduler.change_with_rows(move |pool, rows, _| {
            let layers = Layers::new(config.live, current.layers().set.clone());
            layers.config.chosen_policy().map_err(|problem| {
                format!("`{POLICY_KEY}`, as `tally config set` has it: {problem}")
            })?;
            let described = layers.choice.described.clone();
            pool.set_policy(layers.choice.policy.clone());
            current.replace(layers, pool, &directory);
            programs.install(pool);
            let subject = format!("policy {}", described.name);
            tracing::info!("read the config again; the {subject} is in force");
            rows.audit.push(actor.audit_event(AuditAction::ReloadConfig, subject));
            if !awaiting_restart.is_empty() {
                tracing::warn!("these changes wait for a restart: {}", awaiting_restart.join(", "));
            }
            Ok(api::Policy { awaiting_restart, ..described })
        });
        changed.await
    }

    fn refuse_reload(&self, problem: String) -> Error {
        let mut layers = self.current.layers();
        let policy = layers.choice.policy.name();
        let message =
            format!("{problem} (nothing has changed, and the policy {policy} stays in force)");
        tracing::error!("{message}");
        layers.reload_error = Some(problem);
        Error::invalid(message)
    }
}

impl Layers {
    /// These layers with one key set or unset.
    fn with(&self, key: &str, value: Option<&str>) -> Result<Self> {
        let mut set = self.set.clone();
        if let Some(value) = value {
            self.config.clone().set(key, value).map_err(Error::invalid)?;
            set.insert(key.into(), value.into());
        } else if set.remove(key).is_none() {
            self.config.setting(key).map_err(Error::invalid)?;
            return Err(Error::conflict(format!(
                "`{key}` has not been set, so the config decides it"
            )));
        }
        let layers = Self::new(self.configured.clone(), set);
        if key == POLICY_KEY {
            layers.config.chosen_policy().map_err(Error::invalid)?;
        }
        Ok(Self { reload_error: self.reload_error.clone(), ..layers })
    }
}

/// A count for the farm would hide the workers' own, and jobs would no longer get indices.
fn check_not_of_workers(pool: &Pool, name: &str) -> Result<()> {
    let mut own = pool.resources().into_iter().filter(|resource| resource.name == name);
    own.find_map(|resource| resource.worker).map_or(Ok(()), |worker| {
        Err(Error::conflict(format!(
            "{name} is counted for each worker, such as {worker}; set it with `tally resources set --worker`"
        )))
    })
}
