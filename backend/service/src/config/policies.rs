//! The operator's own rules and policies in the config file.

use std::sync::Arc;

use tally_model::text::{check_name, closest};
use tally_rules::{ExpressionRule, Mistake, Policy, RuleText};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::file::{self, ConfigError, File};
use super::live::LiveConfig;

const RULE_KEYS: [&str; 4] = ["description", "points", "veto", "reason"];

impl File<'_> {
    /// Compiles one of the `[rules.NAME]`.
    pub(super) fn rule(
        &self,
        name: &str,
        rule: &Spanned<DeValue>,
    ) -> Result<Arc<ExpressionRule>, ConfigError> {
        let wrong = |problem| format!("the rule `{name}`: {problem}");
        let table = self.table(rule.span().start, rule.get_ref(), "[rules.NAME]")?;
        for (key, value) in table {
            let problem = match closest(key.get_ref(), RULE_KEYS) {
                Some(known) if known != key.get_ref() => {
                    format!("unknown key `{key}`; did you mean `{known}`?")
                }
                None => format!("unknown key `{key}`; the keys are {}", RULE_KEYS.join(", ")),
                _ if file::text(value.get_ref()).is_none() => {
                    format!("`{key}` takes text in quotes")
                }
                _ => continue,
            };
            return Err(self.at(key.span().start)(wrong(problem)));
        }
        let [description, points, veto, reason] =
            RULE_KEYS.map(|key| file::text(table.get(key)?.get_ref()));
        let text = RuleText { description, points, veto, reason };
        ExpressionRule::compile(name, text).map_err(|Mistake { place, problem }| match place {
            Some((key, offset)) => {
                let span = table.get(key).map_or(rule.span(), Spanned::span);
                self.within(span, offset)(wrong(format!("`{key}`: {problem}")))
            }
            None => self.at(rule.span().start)(wrong(problem)),
        })
    }

    /// Adds all the `[policies.NAME]`, each after the one that it extends.
    pub(super) fn add_policies(
        &self,
        policies: &DeTable,
        config: &mut LiveConfig,
    ) -> Result<(), ConfigError> {
        let mut pending = Vec::from_iter(policies.iter().map(|(name, it)| (&**name.get_ref(), it)));
        while !pending.is_empty() {
            let is_pending = |base: &str| pending.iter().any(|(name, _)| *name == base);
            let is_ready = |(_, policy): &(&str, &Spanned<DeValue>)| {
                !policy
                    .get_ref()
                    .get("extends")
                    .and_then(|it| it.get_ref().as_str())
                    .is_some_and(is_pending)
            };
            let Some(place) = pending.iter().position(is_ready) else {
                let (name, policy) = pending[0];
                let problem = format!("the policy `{name}`: `extends` leads round in a circle");
                return Err(self.at(policy.span().start)(problem));
            };
            let (name, policy) = pending.remove(place);
            config.policies.push(self.policy(name, policy, config)?);
        }
        Ok(())
    }

    fn policy(
        &self,
        name: &str,
        policy: &Spanned<DeValue>,
        config: &LiveConfig,
    ) -> Result<Policy, ConfigError> {
        const SHAPE: &str = "rules = { RuleName = weight }";
        let offset = policy.span().start;
        let wrong = |offset, problem| self.at(offset)(format!("the policy `{name}`: {problem}"));
        check_name(name).map_err(|problem| wrong(offset, format!("its name {problem}")))?;
        let (mut base, mut weights, mut choices) = (None, Vec::new(), Vec::new());
        for (key, value) in self.table(offset, policy.get_ref(), "[policies.NAME]")? {
            let (offset, text) =
                (key.span().start, file::text(value.get_ref()).unwrap_or_default());
            match &**key.get_ref() {
                "extends" => {
                    base = Some(config.policy_named(&text).map_err(|it| wrong(offset, it))?)
                }
                "rules" => {
                    for (rule, weight) in self.table(offset, value.get_ref(), SHAPE)? {
                        let weight =
                            file::text(weight.get_ref()).and_then(|text| text.parse().ok());
                        let no_number =
                            || wrong(rule.span().start, format!("`{rule}` takes a number"));
                        weights.push((rule.get_ref().as_ref(), weight.ok_or_else(no_number)?));
                    }
                }
                key => choices.push((offset, key, text)),
            }
        }
        // A misspelt `rules` is the better error, so the other keys are checked first.
        let policy = Policy::define(name, base.as_ref(), weights, &config.rules);
        let mut behaviour = policy.as_ref().map(Policy::behaviour).unwrap_or_default();
        for (offset, key, value) in choices {
            behaviour.set(key, &value).map_err(|problem| wrong(offset, problem))?;
        }
        Ok(policy.map_err(|problem| wrong(offset, problem))?.with_behaviour(behaviour))
    }
}
