//! Trying a policy before it goes in the config.

use std::sync::Arc;

use tally_model::JobId;
use tally_model::explain::Decision;
use tally_model::text::check_name;
use tally_protocol::api::{ChangedDecision, Draft, DraftRule, NamedJob, Trial};
use tally_rules::{ExpressionRule, Policy, RuleText, Snapshot};

use super::{Advisor, snippets};
use crate::{Authorised, Error, LiveConfig, Result, can, uninterrupted};

/// How many of the latest decisions are scored again.
const DECISIONS: u32 = 200;
const MAX_DRAFT_RULES: usize = 32;

impl Advisor {
    /// `POST /policy/trial`: what a draft would have done. Nothing is changed.
    pub async fn try_draft(
        self: &Arc<Self>,
        _: &Authorised<can::Configure>,
        mut draft: Draft,
    ) -> Result<Trial> {
        let (config, in_force) = {
            let layers = self.current.layers();
            (layers.config.clone(), layers.choice.policy.clone())
        };
        // A draft on another base keeps the operator's own rules.
        let base = config.policy_named(draft.extends.get_or_insert_with(|| in_force.name().into()));
        let lacks = base.map(|base| in_force.own_rules_missing_in(&base)).unwrap_or_default();
        for entry in in_force.enabled().filter(|entry| lacks.iter().any(|it| it == entry.name())) {
            draft.weights.entry(entry.name().into()).or_insert(entry.weight);
        }
        draft.name.get_or_insert_with(|| "draft".into());
        for name in draft.rules.keys() {
            draft.weights.entry(name.clone()).or_insert(1.0);
        }
        let policy = define(&draft, &config)?;
        uninterrupted(self, |advisor| async move {
            let _replaying = advisor.replaying.lock().await;
            let selection = advisor.select_recent().await?;
            let mut trial = Trial {
                decisions: 0,
                changed: Vec::new(),
                gaps: Default::default(),
                advice: advisor.replay(&selection, vec![policy.clone()], false).await?,
                toml: snippets::toml(&draft),
                nix: snippets::nix(&draft),
            };
            if let Some(own) = trial.advice.policies.iter().find(|it| it.name == policy.name()) {
                trial.advice.summary = own.sentence.clone();
            }
            for decision in advisor.store.latest_decisions(DECISIONS).await? {
                score_again(decision, &policy, &mut trial);
            }
            Ok(trial)
        })
        .await
    }
}

fn define(draft: &Draft, config: &LiveConfig) -> Result<Policy> {
    let [name, base] = [&draft.name, &draft.extends].map(|it| it.as_deref().unwrap_or_default());
    check_name(name).map_err(|problem| {
        Error::invalid(format!("the policy's name {problem}")).about("policy")
    })?;
    if config.policy_named(name).is_ok() {
        return Err(Error::invalid(format!(
            "there is a policy {name:?} already; give the draft another name"
        ))
        .about("policy"));
    } else if draft.rules.len() > MAX_DRAFT_RULES {
        return Err(Error::invalid(format!("a draft may have at most {MAX_DRAFT_RULES} rules")));
    }
    let mut rules = config.rules.clone();
    rules.retain(|rule| !draft.rules.contains_key(rule.name()));
    for (name, DraftRule { description, points, veto, reason }) in draft.rules.clone() {
        let text = RuleText { description, points, veto, reason };
        let rule = ExpressionRule::compile(&name, text.clone());
        rules.push(rule.map_err(|mistake| Error {
            field: mistake.place.map(|(key, _)| key),
            ..Error::invalid(mistake.describe(&name, &text))
        })?);
    }
    let weights = draft.weights.iter().map(|(rule, weight)| (rule.as_str(), *weight));
    let base = config.policy_named(base).map_err(Error::invalid)?;
    Policy::define(name, Some(&base), weights, &rules).map_err(Error::invalid)
}

/// Adds a decision to a trial, unless something other than the shares decided it.
fn score_again(decision: Decision, policy: &Policy, trial: &mut Trial) -> Option<()> {
    let is_best =
        decision.runners_up.iter().all(|it| it.total <= decision.total || !it.vetoes.is_empty());
    if decision.kept || decision.by_hand.is_some() || !is_best {
        return None;
    }
    let snapshot: Snapshot = serde_json::from_str(decision.snapshot.get()).ok()?;
    let answer = snapshot.answer_under(policy).ok()?;
    let chosen = answer.jobs.into_iter().next()?;
    let named = |id| {
        let name =
            snapshot.jobs.iter().find(|job| job.id == id).and_then(|job| job.names.name.clone());
        NamedJob { id: JobId(id), name: name.unwrap_or_else(|| format!("Job {id}")) }
    };
    trial.decisions += 1;
    for (rule, gap) in &chosen.gaps {
        *trial.gaps.entry(format!("{rule} gives {gap}")).or_default() += 1;
    }
    trial.changed.extend((answer.winner != Some(chosen.id)).then(|| ChangedDecision {
        at: decision.at,
        worker: decision.worker,
        job: named(chosen.id),
        instead: answer.winner.map(named),
        vetoes: chosen.vetoes,
    }));
    Some(())
}
