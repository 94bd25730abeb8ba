//! Policies: named lists of rules.

mod built_in;

use crate::{Behaviour, Bound, Instance, Job, Points, Reads, Rule, Score, Worker, rules};

/// The rules that every policy has. Each is about something that most farms do not use, and has no
/// share in a decision where it gives nothing.
static OCCASIONAL: [&Rule; 3] =
    [&rules::PREFERRED_WORKER, &rules::BORROWED_WORKER, &rules::PROVIDER];

fn is_occasional(rule: &Rule) -> bool {
    OCCASIONAL.iter().any(|other| other.name == rule.name)
}

/// Whether any of those rules gives this job points on this worker.
fn has_occasion(job: &Job, worker: &Worker) -> bool {
    job.preferred || worker.borrowed || job.proposed_place.is_some()
}

/// A named list of rules.
#[derive(Clone, Debug)]
pub struct Policy {
    name: String,
    entries: Vec<Entry>,
    /// The enabled entries with the occasional ones last, and how many come before those.
    in_use: (Vec<Entry>, usize),
    is_defined: bool,
    behaviour: Behaviour,
}

/// A rule's place in a policy.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub rule: &'static Rule,
    /// Whether it takes part in decisions, or is only listed.
    pub enabled: bool,
    /// What its points are multiplied by. Its vetoes count whatever this is.
    pub weight: f64,
}

/// What a policy makes of a job on a worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    /// The sum of the shares.
    pub points: Points,
    /// Whether any rule vetoes the job.
    pub vetoed: bool,
}

/// What [`Policy::settled`] found. The default is that nothing is settled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settled {
    places: u64,
    points: Points,
}

impl Total {
    /// Whether the job may start.
    pub fn is_eligible(self) -> bool {
        !self.vetoed && self.points >= Points::ZERO
    }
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

    /// An operator's policy: any rules, each by name with its weight. They are put in the order of
    /// [`rules::ALL`], and it gets the behaviour that suits them. The error says what is wrong.
    pub fn define<'a>(
        name: &str,
        weights: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Result<Self, String> {
        // Beyond this, sums could leave the range in which points are exact.
        const MAX_WEIGHT: f64 = 1000.0;
        if Self::named(name).is_some() {
            return Err(format!("{name:?} is a built-in policy; choose another name"));
        }
        let mut policy = Self::new(name).catalogue();
        let known: Vec<_> = policy.entries.iter().map(|entry| entry.rule.name).collect();
        for (rule, weight) in weights {
            let Some(entry) = policy.entries.iter_mut().find(|entry| entry.rule.name == rule)
            else {
                return Err(format!(
                    "there is no rule {rule:?}; the rules are {}",
                    known.join(", ")
                ));
            };
            // A negative weight would turn the bounds of the search upside down.
            if !(0.0..=MAX_WEIGHT).contains(&weight) {
                return Err(format!(
                    "the weight of {rule} must be from 0 to {MAX_WEIGHT}, not {weight}"
                ));
            }
            (entry.enabled, entry.weight) = (true, weight);
        }
        policy.entries.retain(|entry| entry.enabled);
        if policy.entries.is_empty() {
            Err("a policy needs at least one rule".into())
        } else {
            let lists = |rule: &Rule| policy.entries.iter().any(|it| it.rule.name == rule.name);
            let behaviour = Behaviour::default_for(lists);
            Ok(Self { is_defined: true, behaviour, ..policy.with_occasional_rules().indexed() })
        }
    }

    /// Every built-in rule, and then any others of this one, all switched off.
    /// A rule's place here is the same whichever policy is asked.
    #[must_use]
    pub fn catalogue(&self) -> Self {
        let listed = rules::ALL.iter().copied().chain(self.entries.iter().map(|entry| entry.rule));
        listed.fold(Self::new(&self.name), Self::with_switched_off)
    }

    /// A policy without rules.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            entries: Vec::new(),
            in_use: Default::default(),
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
    pub fn with(self, rule: &'static Rule) -> Self {
        self.with_weight(rule, 1.0)
    }

    fn with_weight(self, rule: &'static Rule, weight: f64) -> Self {
        self.with_entry(Entry { rule, enabled: true, weight })
    }

    /// Sets what the scheduler does beside scoring.
    #[must_use]
    pub fn with_behaviour(self, behaviour: Behaviour) -> Self {
        Self { behaviour, ..self }
    }

    fn with_occasional_rules(self) -> Self {
        OCCASIONAL.into_iter().fold(self, |policy, rule| {
            let is_listed = policy.entries.iter().any(|entry| entry.rule.name == rule.name);
            if is_listed { policy } else { policy.with(rule) }
        })
    }

    /// Lists a rule without using it, or switches it off.
    #[must_use]
    pub fn with_switched_off(self, rule: &'static Rule) -> Self {
        self.with_entry(Entry { rule, enabled: false, weight: 1.0 })
    }

    fn with_entry(mut self, entry: Entry) -> Self {
        match self.entries.iter_mut().find(|listed| listed.rule.name == entry.rule.name) {
            Some(listed) => *listed = entry,
            None => self.entries.push(entry),
        }
        self.indexed()
    }

    fn indexed(self) -> Self {
        let (occasional, mut entries): (Vec<_>, Vec<_>) =
            self.enabled().partition(|entry| is_occasional(entry.rule));
        let usual = entries.len();
        entries.extend(occasional);
        Self { in_use: (entries, usual), ..self }
    }

    /// The rules that could give a job anything. Totals are the search's innermost step.
    fn in_use(&self, job: &Job, worker: &Worker) -> &[Entry] {
        let (entries, usual) = &self.in_use;
        if has_occasion(job, worker) { entries } else { &entries[..*usual] }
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

    /// The rules that take part in decisions.
    pub fn enabled(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.enabled)
    }

    /// Whether any of its rules needs this worked out.
    pub fn reads(&self, part: Reads) -> bool {
        self.enabled().any(|entry| entry.rule.reads == part)
    }

    /// What each rule makes of a job, in order.
    pub fn scores(
        &self,
        job: &Job,
        worker: &Worker,
        instance: &Instance,
    ) -> impl Iterator<Item = (&'static Rule, Score)> {
        self.enabled().map(|&Entry { rule, weight, .. }| {
            let score = (rule.score)(job, worker, instance);
            (rule, Score { points: score.points.weighted(weight), ..score })
        })
    }

    /// The points of each rule that has a share, by name.
    pub fn shares(
        &self,
        job: &Job,
        worker: &Worker,
        instance: &Instance,
    ) -> impl Iterator<Item = (&'static str, f64)> {
        self.scores(job, worker, instance)
            .filter(|(rule, score)| score.points != Points::ZERO || !is_occasional(rule))
            .map(|(rule, score)| (rule.name, score.points.get()))
    }

    /// What the rules make of a job together.
    pub fn total(&self, job: &Job, worker: &Worker, instance: &Instance) -> Total {
        self.in_use(job, worker).iter().fold(
            Total::default(),
            |total, Entry { rule, weight, .. }| {
                let score = (rule.score)(job, worker, instance);
                Total {
                    points: total.points + score.points.weighted(*weight),
                    vetoed: total.vetoed || score.veto,
                }
            },
        )
    }

    /// The rules that give all jobs of a group the same, given its extremes. [`Policy::ceiling`]
    /// need not ask them again about a part of the group.
    pub fn settled(
        &self,
        best: &Job,
        worst: &Job,
        worker: &Worker,
        instance: &Instance,
    ) -> Settled {
        let mut settled = Settled::default();
        for (entry, place) in self.in_use(best, worker).iter().zip(0..u64::BITS) {
            let [most, least] = [best, worst].map(|job| (entry.rule.score)(job, worker, instance));
            if entry.rule.bound == Bound::Monotone && most == least && !most.veto {
                settled.places |= 1 << place;
                settled.points += most.points.weighted(entry.weight);
            }
        }
        settled
    }

    /// A total that no job in a group can beat, given the group's extremes (see [`Bound`]).
    /// It is vetoed only if every job in the group is.
    pub fn ceiling(
        &self,
        Settled { mut places, points }: Settled,
        best: &Job,
        worst: impl Fn() -> Job,
        worker: &Worker,
        instance: &Instance,
    ) -> Total {
        let mut total = Total { points, vetoed: false };
        for &Entry { rule, weight, .. } in self.in_use(best, worker) {
            let is_settled = places & 1 == 1;
            places >>= 1;
            let most = match rule.bound {
                _ if is_settled => continue,
                Bound::Cap(cap) => cap,
                Bound::Monotone => {
                    let score = (rule.score)(best, worker, instance);
                    total.vetoed |= score.veto && (rule.score)(&worst(), worker, instance).veto;
                    score.points
                }
            };
            total.points += most.weighted(weight);
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operator_s_policy_weighs_points_and_keeps_vetoes() {
        let policy =
            Policy::define("mine", [("RescoreWaitRule", 0.0), ("EstimatedTimeRule", 0.5)]).unwrap();
        let (job, worker, instance) = Default::default();
        assert_eq!(
            policy.total(&job, &worker, &instance),
            Total { points: Points::new(1800.0), vetoed: true }
        );
        assert_eq!(policy.entries()[0].rule.name, "EstimatedTimeRule");
    }

    #[test]
    fn behaviour_follows_from_the_rules_only_as_a_configured_policy_s_default() {
        for built_in in Policy::built_in() {
            let rules = built_in.enabled().map(|entry| (entry.rule.name, 0.0));
            let behaviour = Policy::define("mine", rules).unwrap().behaviour();
            assert_eq!(behaviour, Behaviour { backfill: false, ..built_in.behaviour() });
        }
        assert_eq!(Policy::default().with(&rules::CRITICAL_PATH).behaviour(), Behaviour::default());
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
            assert!(Policy::define(name, [weight]).unwrap_err().contains(expected), "{expected}");
        }
        assert!(Policy::define("mine", []).is_err());
    }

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
