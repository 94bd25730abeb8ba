//! The policy in force, and changing it without a restart.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tally_protocol::api::{self, AuditAction};
use tally_rules::{Entry, Policy};

use crate::audit::Actor;
use crate::{Action, Caller, Config, Error, Result, Service};

/// The policy that the pool has, and that each new pool starts with.
pub(crate) struct InForce(Mutex<Choice>);

struct Choice {
    policy: Policy,
    /// All that there were to choose from.
    among: Vec<Policy>,
    described: api::Policy,
}

impl Choice {
    fn new(policy: Policy, configured: &[Policy]) -> Self {
        let among = [&Policy::built_in(), configured].concat();
        let catalogue = policy.catalogue();
        let lists = |name| policy.entries().iter().any(|listed| listed.rule.name == name);
        let others = catalogue.entries().iter().filter(|entry| !lists(entry.rule.name));
        let described = api::Policy {
            other_rules: others.map(|entry| describe_rule(entry, &catalogue)).collect(),
            choices: among.iter().map(|policy| policy.name().into()).collect(),
            ..describe_policy(&policy)
        };
        Self { policy, among, described }
    }
}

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
        let mut choice = Choice::new(policy, &config.policies);
        choice.described.fallback_for = fallback_for;
        Self(Mutex::new(choice))
    }

    pub(crate) fn get(&self) -> Policy {
        self.lock().policy.clone()
    }

    /// A built-in or configured policy.
    pub(crate) fn named(&self, name: &str) -> Result<Policy> {
        let choice = self.lock();
        choice.among.iter().find(|policy| policy.name() == name).cloned().ok_or_else(|| {
            let names = choice.described.choices.join(", ");
            Error::invalid(format!("there is no policy {name:?}; choose from {names}"))
        })
    }

    fn lock(&self) -> MutexGuard<'_, Choice> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A policy as the API shows it.
pub fn describe_policy(policy: &Policy) -> api::Policy {
    let catalogue = policy.catalogue();
    let rules = policy.entries().iter().map(|entry| describe_rule(entry, &catalogue));
    api::Policy {
        name: policy.name().into(),
        fallback_for: None,
        reload_error: None,
        rules: rules.collect(),
        other_rules: Vec::new(),
        choices: Vec::new(),
    }
}

fn describe_rule(&Entry { rule, enabled, weight }: &Entry, catalogue: &Policy) -> api::Rule {
    let before = catalogue.entries().iter().take_while(|known| known.rule.name != rule.name);
    let (name, description) = (rule.name.into(), rule.description.into());
    api::Rule { name, description, enabled, weight, colour: before.count() }
}

impl Service {
    /// `GET /policy`: the policy in force.
    pub fn policy(&self, caller: &Caller) -> Result<api::Policy> {
        self.authorise(caller, Action::Read)?;
        Ok(self.policy.lock().described.clone())
    }

    /// `POST /policy/reload`: [`Service::reload_policy`] for a superuser.
    pub async fn request_reload(&self, caller: &Caller) -> Result<api::Policy> {
        self.authorise(caller, Action::Configure)?;
        self.reload_as(caller.actor()).await
    }

    /// Reads the config again, and schedules by the policy that it now chooses. If anything in it
    /// is wrong, the old policy stays, and the log and the board say why.
    pub async fn reload_policy(&self) -> Result<api::Policy> {
        self.reload_as(Actor::service()).await
    }

    async fn reload_as(&self, actor: Actor) -> Result<api::Policy> {
        let config = Arc::clone(&self.config);
        let reread = tokio::task::spawn_blocking(move || config.reread_policy());
        let (policy, configured) = reread.await.map_err(Error::internal)?.map_err(|problem| {
            let described = &mut self.policy.lock().described;
            let message = format!("{problem}; the policy {} stays in force", described.name);
            tracing::error!("{message}");
            described.reload_error = Some(problem.to_string());
            Error::invalid(message)
        })?;
        let in_force = Arc::clone(&self.policy);
        let choice = Choice::new(policy, &configured);
        let deed =
            actor.did(AuditAction::ReloadConfig, format!("policy {}", choice.described.name));
        let switch = self.scheduler.change_with_extras(move |pool, extras, _| {
            extras.audit.push(deed);
            let described = choice.described.clone();
            tracing::info!("the policy {} is in force", described.name);
            pool.set_policy(choice.policy.clone());
            *in_force.lock() = choice;
            described
        });
        switch.await
    }
}
