//! The policy in force, and those that there are to choose from.

use tally_protocol::api;
use tally_rules::{Entry, Policy};

use crate::{Action, Authorised, Error, LiveConfig, Result, Settings, can};

/// The policy that a config chooses.
pub(crate) struct ChosenPolicy {
    pub(crate) policy: Policy,
    /// All that there were to choose from.
    among: Vec<Policy>,
    pub(crate) described: api::Policy,
}

impl ChosenPolicy {
    /// At a start there is no old policy to keep, so an unknown name selects the default.
    pub(crate) fn new(config: &LiveConfig) -> Self {
        let chosen = config.chosen_policy();
        let fallback_for = config.policy.clone().filter(|_| chosen.is_err());
        let policy = chosen.unwrap_or_default();
        let among = [&*Policy::built_in(), &config.policies].concat();
        let unlisted = config.rules.iter().filter(|rule| !policy.lists(rule.name())).cloned();
        let catalogue = unlisted.fold(policy.catalogue(), Policy::with_switched_off);
        let others = catalogue.entries().iter().filter(|entry| !policy.lists(entry.name()));
        let described = api::Policy {
            fallback_for,
            other_rules: others.map(|entry| describe_rule(entry, &catalogue)).collect(),
            choices: among.iter().map(|policy| policy.name().into()).collect(),
            ..describe_policy(&policy)
        };
        Self { policy, among, described }
    }

    pub(crate) fn warn_of_fallback(&self) {
        let api::Policy { name, fallback_for, choices, .. } = &self.described;
        if let Some(unknown) = fallback_for {
            let choices = choices.join(", ");
            tracing::warn!(
                "unknown policy {unknown:?} (choose from {choices}); {name} is in force"
            );
        }
    }

    /// All policies but the one in force.
    pub(crate) fn others(&self) -> Vec<Policy> {
        self.among.iter().filter(|other| other.name() != self.policy.name()).cloned().collect()
    }

    /// A built-in or configured policy.
    pub(crate) fn named(&self, name: &str) -> Result<Policy> {
        self.among.iter().find(|policy| policy.name() == name).cloned().ok_or_else(|| {
            let names = self.described.choices.join(", ");
            Error::invalid(format!("there is no policy {name:?}; choose from {names}"))
        })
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
        awaiting_restart: Vec::new(),
        rules: rules.collect(),
        other_rules: Vec::new(),
        choices: Vec::new(),
    }
}

fn describe_rule(Entry { rule, enabled, weight, .. }: &Entry, catalogue: &Policy) -> api::Rule {
    let text = rule.as_expression().map(|rule| rule.text());
    api::Rule {
        name: rule.name().into(),
        description: rule.description(),
        points: text.and_then(|text| text.points.clone()),
        veto: text.and_then(|text| text.veto.clone()),
        enabled: *enabled,
        weight: *weight,
        colour: catalogue.entries().iter().take_while(|known| known.name() != rule.name()).count(),
    }
}

impl Settings {
    /// `GET /policy`: the policy in force. Only a superuser learns why a config was refused, as
    /// that may quote the operator's programs.
    pub fn policy(&self, caller: &Authorised<can::Read>) -> Result<api::Policy> {
        let layers = self.current.layers();
        let reload_error = layers.reload_error.clone().map(|problem| {
            if caller.may(Action::Configure) { problem } else { "a superuser can see why".into() }
        });
        Ok(api::Policy { reload_error, ..layers.choice.described.clone() })
    }
}
