//! Policies: named lists of rules.

use crate::{Bound, Instance, Job, Points, Rule, Score, Worker, rules};

/// A named list of rules.
#[derive(Clone, Debug)]
pub struct Policy {
    name: String,
    entries: Vec<Entry>,
}

/// A rule's place in a policy.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The rule.
    pub rule: &'static Rule,
    /// Whether it takes part in decisions, or is only listed.
    pub enabled: bool,
}

/// What a policy makes of a job on a worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    /// The sum of the shares.
    pub points: Points,
    /// Whether any rule vetoes the job.
    pub vetoed: bool,
}

impl Total {
    /// Whether the job may start.
    pub fn is_eligible(self) -> bool {
        !self.vetoed && self.points >= Points::ZERO
    }
}

fn simple() -> Policy {
    Policy::new("simple")
        .with(&rules::ESTIMATED_TIME)
        .with(&rules::WAIT_TIME)
        .with(&rules::QOS)
        .with(&rules::RESCORE_WAIT)
        .with(&rules::RESERVE_FETCH_WORKERS)
        .with(&rules::TRANSFER_LIMIT)
}

fn resource_aware() -> Policy {
    simple()
        .renamed("resource-aware")
        .with(&rules::RESOURCE_SATURATION)
        .with_switched_off(&rules::FAIR_SHARE)
}

impl Default for Policy {
    fn default() -> Self {
        resource_aware()
    }
}

impl Policy {
    /// The policies that an operator can choose by name.
    pub fn built_in() -> Vec<Self> {
        vec![simple(), resource_aware()]
    }

    /// The built-in policy of this name. Where there is none, callers warn and use the default.
    pub fn named(name: &str) -> Option<Self> {
        Self::built_in().into_iter().find(|policy| policy.name == name)
    }

    /// A policy without rules.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), entries: Vec::new() }
    }

    /// The same rules under another name.
    #[must_use]
    pub fn renamed(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds a rule, or switches it on.
    #[must_use]
    pub fn with(self, rule: &'static Rule) -> Self {
        self.with_entry(Entry { rule, enabled: true })
    }

    /// Lists a rule without using it, or switches it off.
    #[must_use]
    pub fn with_switched_off(self, rule: &'static Rule) -> Self {
        self.with_entry(Entry { rule, enabled: false })
    }

    fn with_entry(mut self, entry: Entry) -> Self {
        match self.entries.iter_mut().find(|listed| listed.rule.name == entry.rule.name) {
            Some(listed) => *listed = entry,
            None => self.entries.push(entry),
        }
        self
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its rules in order, those switched off included.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn enabled(&self) -> impl Iterator<Item = &'static Rule> {
        self.entries.iter().filter(|entry| entry.enabled).map(|entry| entry.rule)
    }

    /// What each rule makes of a job, in order.
    pub fn scores(
        &self,
        job: &Job,
        worker: &Worker,
        instance: &Instance,
    ) -> impl Iterator<Item = (&'static Rule, Score)> {
        self.enabled().map(|rule| (rule, (rule.score)(job, worker, instance)))
    }

    /// What the rules make of a job together.
    pub fn total(&self, job: &Job, worker: &Worker, instance: &Instance) -> Total {
        self.scores(job, worker, instance).fold(Total::default(), |total, (_, score)| Total {
            points: total.points + score.points,
            vetoed: total.vetoed || score.veto,
        })
    }

    /// A total that no job in a group can beat, given the group's extremes (see [`Bound`]).
    /// It is vetoed only if every job in the group is.
    pub fn ceiling(
        &self,
        best: &Job,
        worst: impl Fn() -> Job,
        worker: &Worker,
        instance: &Instance,
    ) -> Total {
        let mut total = Total::default();
        for rule in self.enabled() {
            total.points += match rule.bound {
                Bound::Cap(cap) => cap,
                Bound::Monotone => {
                    let score = (rule.score)(best, worker, instance);
                    total.vetoed |= score.veto && (rule.score)(&worst(), worker, instance).veto;
                    score.points
                }
            };
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_is_switched_off_has_no_share_until_it_is_switched_on() {
        let scored = |policy: &Policy| {
            let (job, worker, instance) = Default::default();
            policy.scores(&job, &worker, &instance).any(|(rule, _)| rule.name == "FairShareRule")
        };
        assert!(!scored(&Policy::default()));
        let fair = Policy::default().with(&rules::FAIR_SHARE);
        assert!(scored(&fair));
        assert_eq!(fair.entries().len(), Policy::default().entries().len());
    }
}
