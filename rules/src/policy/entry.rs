//! A rule's place in a policy, whether it is written in Rust or as expressions.

use std::sync::Arc;

use crate::{ExpressionRule, Group, Instance, Job, Reads, Rule, Score, Worker};

/// A rule of either kind.
#[derive(Clone, Debug)]
pub enum AnyRule {
    Rust(&'static Rule),
    Expression(Arc<ExpressionRule>),
}

/// A rule's place in a policy.
#[derive(Clone, Debug)]
pub struct Entry {
    pub rule: AnyRule,
    /// Whether it takes part in decisions, or is only listed.
    pub enabled: bool,
    /// What its points are multiplied by. Its vetoes count whatever this is.
    pub weight: f64,
    /// The place of its own among the traits that the policy reads.
    pub(super) first_trait: usize,
}

impl From<&'static Rule> for AnyRule {
    fn from(rule: &'static Rule) -> Self {
        Self::Rust(rule)
    }
}

impl From<Arc<ExpressionRule>> for AnyRule {
    fn from(rule: Arc<ExpressionRule>) -> Self {
        Self::Expression(rule)
    }
}

impl AnyRule {
    pub fn name(&self) -> &str {
        match self {
            Self::Rust(rule) => rule.name,
            Self::Expression(rule) => rule.name(),
        }
    }

    pub fn description(&self) -> String {
        match self {
            Self::Rust(rule) => rule.description.into(),
            Self::Expression(rule) => rule.description(),
        }
    }

    /// Whether it needs this worked out.
    pub fn reads(&self, part: Reads) -> bool {
        match self {
            Self::Rust(rule) => rule.reads == part,
            Self::Expression(rule) => rule.reads(part),
        }
    }

    pub fn as_expression(&self) -> Option<&Arc<ExpressionRule>> {
        match self {
            Self::Rust(_) => None,
            Self::Expression(rule) => Some(rule),
        }
    }

    /// Why it holds back a job to which it gave this score, as a phrase that follows the worker's name.
    pub fn reason(&self, score: Score) -> Option<String> {
        match self {
            Self::Rust(_) => score.reason.map(|reason| reason.to_string()),
            Self::Expression(rule) => rule.text().reason.clone(),
        }
    }
}

impl Entry {
    pub(super) fn new(rule: impl Into<AnyRule>, enabled: bool, weight: f64) -> Self {
        Self { rule: rule.into(), enabled, weight, first_trait: 0 }
    }

    pub fn name(&self) -> &str {
        self.rule.name()
    }

    /// What the rule makes of a job, with the weight applied.
    pub(super) fn score(&self, job: &Job, worker: &Worker, instance: &Instance) -> Score {
        let score = match &self.rule {
            AnyRule::Rust(rule) => (rule.score)(job, worker, instance),
            AnyRule::Expression(rule) => {
                rule.spread(Group::of(job), worker, instance, self.first_trait).score()
            }
        };
        Score { points: score.points.weighted(self.weight), ..score }
    }
}
