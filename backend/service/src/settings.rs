//! Changing settings while the service runs: one at a time, or by reading the config again.

mod in_force;

use std::sync::Arc;

use tally_pool::Pool;
use tally_protocol::api::{self, AuditAction, AuditEvent, Setting};

use crate::audit::Actor;
use crate::config::{LiveKey, POLICY_KEY};
use crate::{Action, Caller, Config, Error, Result, Service};
pub(crate) use in_force::InForce;
use in_force::Layers;

impl Service {
    /// `GET /config`: the settings that can change while the service runs.
    pub async fn settings(&self, caller: &Caller) -> Result<Vec<Setting>> {
        self.authorise(caller, Action::Configure)?;
        let in_force = Arc::clone(&self.in_force);
        self.scheduler.read(move |_, _| in_force.layers().config.settings()).await
    }

    /// `PUT /config/{key}`: gives a setting a value that wins over the config, restarts included.
    /// Without a value it is `DELETE`, after which the config decides again.
    pub async fn set_config(
        &self,
        caller: &Caller,
        key: &str,
        value: Option<String>,
    ) -> Result<Setting> {
        self.authorise(caller, Action::Configure)?;
        let event = caller.did(AuditAction::SetConfig, format!("setting {key}"));
        self.set(event, key.into(), value).await
    }

    /// The value is stored, with the deed, in the commit of the first decisions that it shapes.
    pub(crate) async fn set(
        &self,
        event: AuditEvent,
        key: String,
        value: Option<String>,
    ) -> Result<Setting> {
        self.in_force.layers().with(&key, value.as_deref())?;
        self.uninterrupted(|service| async move {
            if let Ok(LiveKey::Project(name, _)) = LiveKey::parse(&key) {
                service.directory.ensure_project(name).await?;
            }
            let (in_force, directory) = (service.in_force.clone(), service.directory.clone());
            let changed = service.scheduler.change_with_extras(move |pool, extras, _| {
                let old = in_force.layers().config.setting(&key).map_err(Error::invalid)?;
                let layers = in_force.layers().with(&key, value.as_deref())?;
                let new = layers.config.setting(&key).map_err(Error::invalid)?;
                if let Ok(LiveKey::Resource(name)) = LiveKey::parse(&key) {
                    old.value
                        .as_ref()
                        .map_or_else(|| check_not_of_workers(pool, name), |_| Ok(()))?;
                }
                if key == POLICY_KEY {
                    pool.set_policy(layers.choice.policy.clone());
                }
                in_force.replace(layers, pool, &directory);
                let [old_value, new_value] =
                    [&old, &new].map(|it| it.value.as_deref().unwrap_or("nothing"));
                let verb = if value.is_some() { "set" } else { "unset" };
                extras.audit.push(event.with(format!("{verb}, from {old_value} to {new_value}")));
                extras.settings.insert(key, value);
                Ok(new)
            });
            changed.await?
        })
        .await
    }

    /// `POST /policy/reload`: [`Service::reload_policy`] for a superuser.
    pub async fn request_reload(&self, caller: &Caller) -> Result<api::Policy> {
        self.authorise(caller, Action::Configure)?;
        self.reload_as(caller.actor()).await
    }

    /// Reads the config again, and takes on its policy, live keys, programs and what is public. The
    /// answer and the log name every other change. If anything in it is wrong, nothing changes, and
    /// the log and the board say why.
    pub async fn reload_policy(&self) -> Result<api::Policy> {
        self.reload_as(Actor::service()).await
    }

    async fn reload_as(&self, actor: Actor) -> Result<api::Policy> {
        self.uninterrupted(|service| async move {
            let _reloading = service.in_force.reloading.lock().await;
            let config = Arc::clone(&service.config);
            let reread = tokio::task::spawn_blocking(move || config.reread());
            let outcome = match reread.await.map_err(Error::internal)? {
                Ok(config) => service.take_on(config, actor).await?,
                Err(problem) => Err(problem.to_string()),
            };
            outcome.map_err(|problem| service.refuse_reload(problem))
        })
        .await
    }

    /// The inner error is what is wrong with the config.
    async fn take_on(&self, config: Config, actor: Actor) -> Result<Result<api::Policy, String>> {
        let programs = match self.prepare_programs(config.live.programs.clone()).await {
            Ok(programs) => programs,
            Err(problem) => return Ok(Err(problem)),
        };
        for name in config.live.projects.keys() {
            self.directory.ensure_project(name).await?;
        }
        let (in_force, directory) = (self.in_force.clone(), self.directory.clone());
        let awaiting_restart = self.config.awaiting_restart(&config);
        let changed = self.scheduler.change_with_extras(move |pool, extras, _| {
            let layers = Layers::new(config.live, in_force.layers().set.clone());
            layers.config.chosen_policy().map_err(|problem| {
                format!("`{POLICY_KEY}`, as `tally config set` has it: {problem}")
            })?;
            let described = layers.choice.described.clone();
            pool.set_policy(layers.choice.policy.clone());
            in_force.replace(layers, pool, &directory);
            programs.install(pool);
            let subject = format!("policy {}", described.name);
            tracing::info!("read the config again; the {subject} is in force");
            extras.audit.push(actor.did(AuditAction::ReloadConfig, subject));
            if !awaiting_restart.is_empty() {
                tracing::warn!("these changes wait for a restart: {}", awaiting_restart.join(", "));
            }
            Ok(api::Policy { awaiting_restart, ..described })
        });
        changed.await
    }

    fn refuse_reload(&self, problem: String) -> Error {
        let mut layers = self.in_force.layers();
        let policy = layers.choice.policy.name();
        let message =
            format!("{problem}; nothing has changed, and the policy {policy} stays in force");
        tracing::error!("{message}");
        layers.reload_error = Some(problem);
        Error::invalid(message)
    }
}

impl Layers {
    /// The same with one key set or unset.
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
