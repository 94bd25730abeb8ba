//! The policy in force, and changing it without a restart.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tally_protocol::api;
use tally_rules::Policy;

use crate::{Action, Caller, Config, Error, Result, Service};

/// The policy that the pool has, and that each new pool starts with.
pub(crate) struct InForce(Mutex<(Policy, api::Policy)>);

impl InForce {
    /// At a start there is no old policy to keep, so an unknown name selects the default.
    pub(crate) fn new(config: &Config) -> Self {
        let (policy, fallback_for) = match config.chosen_policy() {
            Ok(policy) => (policy, None),
            Err(unknown) => {
                let fallback = Policy::default();
                tracing::warn!("{unknown}; {} is in force", fallback.name());
                (fallback, config.policy.clone())
            }
        };
        let described = api::Policy { fallback_for, ..describe_policy(&policy) };
        Self(Mutex::new((policy, described)))
    }

    pub(crate) fn get(&self) -> Policy {
        self.lock().0.clone()
    }

    fn lock(&self) -> MutexGuard<'_, (Policy, api::Policy)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A policy as the API shows it.
pub fn describe_policy(policy: &Policy) -> api::Policy {
    let rules = policy.entries().iter().map(|entry| api::Rule {
        name: entry.rule.name.into(),
        description: entry.rule.description.into(),
        enabled: entry.enabled,
        weight: entry.weight,
    });
    api::Policy {
        name: policy.name().into(),
        fallback_for: None,
        reload_error: None,
        rules: rules.collect(),
    }
}

impl Service {
    /// `GET /policy`: the policy in force.
    pub fn policy(&self, caller: &Caller) -> Result<api::Policy> {
        self.authorise(caller, Action::Read)?;
        Ok(self.policy.lock().1.clone())
    }

    /// `POST /policy/reload`: [`Service::reload_policy`] for a superuser.
    pub async fn request_reload(&self, caller: &Caller) -> Result<api::Policy> {
        self.authorise(caller, Action::Configure)?;
        self.reload_policy().await
    }

    /// Reads the config again, and schedules by the policy that it now chooses. If anything in it
    /// is wrong, the old policy stays, and the log and the board say why.
    pub async fn reload_policy(&self) -> Result<api::Policy> {
        let config = Arc::clone(&self.config);
        let reread = tokio::task::spawn_blocking(move || config.reread_policy());
        let policy = reread.await.map_err(Error::internal)?.map_err(|problem| {
            let described = &mut self.policy.lock().1;
            let message = format!("{problem}; the policy {} stays in force", described.name);
            tracing::error!("{message}");
            described.reload_error = Some(problem.to_string());
            Error::invalid(message)
        })?;
        let in_force = Arc::clone(&self.policy);
        let switch = self.scheduler.change(move |pool, _| {
            let described = describe_policy(&policy);
            tracing::info!("the policy {} is in force", policy.name());
            pool.set_policy(policy.clone());
            *in_force.lock() = (policy, described.clone());
            described
        });
        switch.await
    }
}
