//! Policies: named lists of rules.

mod bounds;
mod built_in;
mod entry;

use std::sync::Arc;

use tally_model::explain::{Gaps, Shares};
use tally_model::text::closest;

use crate::{
    Behaviour, ExpressionRule, Figures, Instance, Job, Names, Points, Reads, Rule, Score, Traits,
    Worker, rules,
};
use bounds::InUse;
pub use bounds::{Group, Settled, Total};
pub use entry::{AnyRule, Entry};

/// Beyond this weight, sums could leave the range in which points are exact.
const MAX_WEIGHT: f64 = 1000.0;
/// The most rules of expressions in one policy.
const MAX_EXPRESSION_RULES: usize = 32;

/// The rules that every policy has. Each is about something that most farms do not use, and has no
/// share in a decision where it gives nothing.
static OCCASIONAL: [&Rule; 3] =
    [&rules::PREFERRED_WORKER, &rules::BORROWED_WORKER, &rules::PROVIDER];

fn is_occasional(rule: &str) -> bool {
    OCCASIONAL.iter().any(|other| other.name == rule)
}

/// A named list of rules.
#[derive(Clone, Debug)]
pub struct Policy {
    name: String,
    entries: Vec<Entry>,
    in_use: InUse,
    is_defined: bool,
    behaviour: Behaviour,
}

impl Default for Policy {
    fn default() -> Self {
        built_in::resource_aware().with_occasional_rules()
    }
}

impl Policy {
    /// The policies that an operator can choose by name.
    pub fn built_in() -> Vec<Self> {
        built_in::all()
    }

    /// The built-in policy of this name. Where there is none, callers warn and use the default.
    pub fn named(name: &str) -> Option<Self> {
        Self::built_in().into_iter().find(|policy| policy.name == name)
    }

    /// An operator's policy: any rules, built in or `written`, each by name with its weight.
    ///
    /// With a `base`, it has that one's other rules too, and its behaviour. Without, it gets the
    /// behaviour that suits its rules. The error says what is wrong.
    pub fn define<'a>(
        name: &str,
        base: Option<&Self>,
        weights: impl IntoIterator<Item = (&'a str, f64)>,
        written: &[Arc<ExpressionRule>],
    ) -> Result<Self, String> {
        if Self::named(name).is_some() {
            return Err(format!("{name:?} is a built-in policy; choose another name"));
        }
        let mut policy = base.map_or_else(|| Self::new(name), |base| base.clone().renamed(name));
        let mut known = Vec::from_iter(policy.catalogue().entries.into_iter().map(|it| it.rule));
        known.retain(|rule| !written.iter().any(|other| other.name() == rule.name()));
        known.extend(written.iter().cloned().map(AnyRule::from));
        let mut listed = Vec::new();
        for (rule, weight) in weights {
            let place = known.iter().position(|known| known.name() == rule);
            listed.push((place.ok_or_else(|| unknown_rule(rule, &known))?, weight));
            // A negative weight would turn the bounds of the search upside down.
            if !(0.0..=MAX_WEIGHT).contains(&weight) {
                return Err(format!(
                    "the weight of {rule} must be from 0 to {MAX_WEIGHT}, not {weight}"
                ));
            }
        }
        listed.sort_by_key(|(place, _)| *place);
        for (place, weight) in listed {
            policy = policy.with_weight(known[place].clone(), weight);
        }
        if policy.entries.is_empty() {
            return Err("a policy needs at least one rule".into());
        } else if policy.expression_rules().count() > MAX_EXPRESSION_RULES {
            return Err(format!("it may have at most {MAX_EXPRESSION_RULES} rules of your own"));
        }
        let behaviour = base
            .map_or_else(|| Behaviour::default_for(|it| policy.lists(it.name)), Self::behaviour);
        Ok(Self { is_defined: true, behaviour, ..policy.with_occasional_rules() })
    }

    /// Every built-in rule, and then any others of this one, all switched off.
    /// A built-in rule's place here is the same whichever policy is asked.
    #[must_use]
    pub fn catalogue(&self) -> Self {
        let built_in = rules::ALL.iter().copied().map(AnyRule::from);
        let listed = built_in.chain(self.entries.iter().map(|entry| entry.rule.clone()));
        listed.fold(Self::new(&self.name), Self::with_switched_off)
    }

    /// A policy without rules.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            entries: Vec::new(),
            in_use: InUse::default(),
            is_defined: false,
            behaviour: Behaviour::default(),
        }
    }

    /// Changes the name, and keeps the rules and the behaviour.
    #[must_use]
    pub fn renamed(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds a rule, or switches it on.
    #[must_use]
    pub fn with(self, rule: impl Into<AnyRule>) -> Self {
        self.with_weight(rule, 1.0)
    }

    /// The names of the rules of expressions that it uses and another policy does not.
    pub fn own_rules_missing_in(&self, other: &Self) -> Vec<String> {
        let is_used = |name: &&str| other.enabled().any(|entry| entry.name() == *name);
        let names = self.expression_rules().map(|rule| rule.name());
        names.filter(|name| !is_used(name)).map(Into::into).collect()
    }

    /// Adds the rules of expressions that another policy uses, with their weights.
    #[must_use]
    pub fn with_own_rules_of(self, other: &Self) -> Self {
        let own = other.enabled().filter(|entry| entry.rule.as_expression().is_some());
        own.fold(self, |policy, entry| policy.with_weight(entry.rule.clone(), entry.weight))
    }

    fn with_weight(self, rule: impl Into<AnyRule>, weight: f64) -> Self {
        self.with_entry(Entry::new(rule, true, weight))
    }

    /// Sets what the scheduler does beside scoring.
    #[must_use]
    pub fn with_behaviour(self, behaviour: Behaviour) -> Self {
        Self { behaviour, ..self }
    }

    fn with_occasional_rules(self) -> Self {
        let add = |policy: Self, rule: &'static Rule| {
            if policy.lists(rule.name) { policy } else { policy.with(rule) }
        };
        OCCASIONAL.into_iter().fold(self, add)
    }

    /// Lists a rule without using it, or switches it off.
    #[must_use]
    pub fn with_switched_off(self, rule: impl Into<AnyRule>) -> Self {
        self.with_entry(Entry::new(rule, false, 1.0))
    }

    /// A rule that is switched off keeps its traits, so that a job's view serves either way.
    fn with_entry(mut self, entry: Entry) -> Self {
        match self.entries.iter_mut().find(|listed| listed.name() == entry.name()) {
            Some(listed) => *listed = entry,
            None => self.entries.push(entry),
        }
        let mut traits = 0;
        for entry in &mut self.entries {
            entry.first_trait = traits;
            traits += entry.rule.as_expression().map_or(0, |rule| rule.trait_count());
        }
        Self { in_use: InUse::new(self.enabled()), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn behaviour(&self) -> Behaviour {
        self.behaviour
    }

    /// Whether it comes from [`Policy::define`].
    pub(crate) fn is_defined(&self) -> bool {
        self.is_defined
    }

    /// Its rules in order, those switched off included.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Whether it has a rule of this name, even one that is switched off.
    pub fn lists(&self, rule: &str) -> bool {
        self.entries.iter().any(|entry| entry.name() == rule)
    }

    /// The rules that take part in decisions.
    pub fn enabled(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.enabled)
    }

    pub(crate) fn expression_rules(&self) -> impl Iterator<Item = &Arc<ExpressionRule>> {
        self.entries.iter().filter_map(|entry| entry.rule.as_expression())
    }

    /// Whether any of its rules needs this worked out.
    pub fn reads(&self, part: Reads) -> bool {
        self.enabled().any(|entry| entry.rule.reads(part))
    }

    /// Whether any of its rules reads a job's names or labels.
    pub fn has_traits(&self) -> bool {
        self.reads(Reads::Labels) || self.expression_rules().any(|rule| rule.trait_count() > 0)
    }

    /// Whether the traits that one policy has worked out serve the other too.
    pub fn shares_traits_with(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|policy| {
            let rules = policy.expression_rules().filter(|rule| rule.trait_count() > 0);
            (Vec::from_iter(rules.map(|rule| rule.text())), policy.reads(Reads::Labels))
        });
        own == others
    }

    /// What its rules make of a job's names and labels, for that job's view.
    pub fn traits(&self, job: &Names) -> (Traits, Figures) {
        let labels = self.reads(Reads::Labels).then(|| job.labels.clone());
        let (mut traits, mut figures) = (Traits::with_labels(labels.unwrap_or_default()), [0.0; 2]);
        self.expression_rules().for_each(|rule| rule.add_traits(job, &mut traits, &mut figures));
        (traits, figures)
    }

    /// What each rule makes of a job, in order.
    pub fn scores<'a>(
        &'a self,
        job: &Job,
        worker: &Worker,
        instance: &Instance,
    ) -> impl Iterator<Item = (&'a AnyRule, Score)> {
        self.enabled().map(|entry| (&entry.rule, entry.score(job, worker, instance)))
    }

    /// The points of each rule that has a share, by name.
    pub fn shares(&self, job: &Job, worker: &Worker, instance: &Instance) -> Shares {
        self.scores(job, worker, instance)
            .filter(|(rule, score)| score.points != Points::ZERO || !is_occasional(rule.name()))
            .map(|(rule, score)| (rule.name().into(), score.points.get()))
            .collect()
    }

    /// The names of the rules that veto a job.
    pub fn vetoes(&self, job: &Job, worker: &Worker, instance: &Instance) -> Vec<String> {
        let vetoes = self.scores(job, worker, instance).filter(|(_, score)| score.veto);
        vetoes.map(|(rule, _)| rule.name().into()).collect()
    }

    /// What each rule could not work out about a job, by name.
    pub fn gaps(&self, job: &Job, worker: &Worker, instance: &Instance) -> Gaps {
        let gap = |entry: &Entry| {
            let rule = entry.rule.as_expression()?;
            Some((
                rule.name().into(),
                rule.gap(Group::of(job), worker, instance, entry.first_trait)?,
            ))
        };
        self.enabled().filter_map(gap).collect()
    }
}

fn unknown_rule(name: &str, known: &[AnyRule]) -> String {
    let known = Vec::from_iter(known.iter().map(AnyRule::name));
    match closest(name, known.iter().copied()) {
        Some(near) => format!("there is no rule {name:?}; did you mean {near:?}?"),
        None => format!("there is no rule {name:?}; the rules are {}", known.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operator_s_policy_weighs_points_and_keeps_vetoes() {
        let policy = Policy::define(
            "mine",
            None,
            [("RescoreWaitRule", 0.0), ("EstimatedTimeRule", 0.5)],
            &[],
        )
        .unwrap();
        let (job, worker, instance) = Default::default();
        assert_eq!(
            policy.total(&job, &worker, &instance),
            Total { points: Points::new(1800.0), vetoed: true }
        );
        assert_eq!(policy.entries()[0].name(), "EstimatedTimeRule");
    }

    #[test]
    fn behaviour_follows_from_the_rules_only_as_a_configured_policy_s_default() {
        for built_in in Policy::built_in() {
            let rules = built_in.enabled().map(|entry| (entry.name(), 0.0));
            let behaviour = Policy::define("mine", None, rules, &[]).unwrap().behaviour();
            assert_eq!(behaviour, Behaviour { backfill: false, ..built_in.behaviour() });
        }
        assert_eq!(Policy::default().with(&rules::CRITICAL_PATH).behaviour(), Behaviour::default());
    }

    #[test]
    fn a_policy_that_extends_another_has_its_rules_and_behaviour() {
        let base = Policy::named("critical-path").unwrap();
        let weights = [("WaitTimeRule", 2.0), ("CriticalPathRule", 0.5)];
        let policy = Policy::define("mine", Some(&base), weights, &[]).unwrap();
        let listed = Vec::from_iter(policy.enabled().map(|entry| (entry.name(), entry.weight)));
        assert_eq!(listed.len(), base.enabled().count() + 1);
        assert_eq!([listed[0], listed[1]], [("CriticalPathRule", 0.5), ("FinishRunRule", 1.0)]);
        assert_eq!((listed.last(), policy.behaviour()), (Some(&weights[0]), base.behaviour()));
    }

    #[test]
    fn a_policy_that_makes_no_sense_is_refused() {
        let cases = [
            ("simple", ("QosRule", 1.0), "is a built-in policy"),
            ("mine", ("Qos", 1.0), "there is no rule \"Qos\"; the rules are EstimatedTimeRule, "),
            ("mine", ("QosRule", -1.0), "must be from 0 to 1000"),
            ("mine", ("QosRule", f64::NAN), "must be from 0 to 1000"),
        ];
        for (name, weight, expected) in cases {
            assert!(
                Policy::define(name, None, [weight], &[]).unwrap_err().contains(expected),
                "{expected}"
            );
        }
        assert!(Policy::define("mine", None, [], &[]).is_err());
    }

    #[test]
    fn a_rule_that_is_switched_off_has_no_share_until_it_is_switched_on() {
        let scored = |policy: &Policy| {
            let (job, worker, instance) = Default::default();
            policy.scores(&job, &worker, &instance).any(|(rule, _)| rule.name() == "FairShareRule")
        };
        assert!(!scored(&Policy::default()));
        let fair = Policy::default().with(&rules::FAIR_SHARE);
        assert!(scored(&fair));
        assert_eq!(fair.entries().len(), Policy::default().entries().len());
    }
}
