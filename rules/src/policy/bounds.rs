//! A policy's total for one job, and its bounds for a group of jobs. This is the search's innermost step.

use std::ptr;
use std::sync::Arc;

use super::{AnyRule, Entry, Policy, is_occasional};
use crate::expression::Spread;
use crate::{Bound, ExpressionRule, Instance, Job, Points, Rule, Worker};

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

    #[inline]
    fn add(&mut self, points: Points, weight: f64, veto: bool) {
        self.points += points.weighted(weight);
        self.vetoed |= veto;
    }
}

/// Jobs that differ only as [`Bound`] says, and in their figures.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    /// The oldest and cheapest job imaginable among them, with the least of each figure.
    pub best: &'a Job<'a>,
    /// The youngest and costliest, with the most of each figure.
    pub worst: &'a Job<'a>,
    pub lowest_id: i64,
}

impl<'a> Group<'a> {
    /// A group of one job.
    #[inline]
    pub fn of(job: &'a Job<'a>) -> Self {
        Self { best: job, worst: job, lowest_id: job.id }
    }

    #[inline]
    pub(crate) fn is_single(&self) -> bool {
        ptr::eq(self.best, self.worst)
    }
}

/// What [`Policy::settled`] found. The default is that nothing is settled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settled {
    /// A bit for each rule in Rust, and one for each rule of expressions.
    places: [u32; 2],
    total: Total,
}

/// The enabled rules, laid out for speed.
#[derive(Clone, Debug, Default)]
pub(super) struct InUse {
    /// The rules in Rust with their weights, the occasional ones last.
    rust: Vec<(&'static Rule, f64)>,
    /// How many come before the occasional ones.
    usual: usize,
    /// The others, each with its weight and the place of its first trait.
    expressions: Vec<(Arc<ExpressionRule>, f64, usize)>,
}

impl InUse {
    pub(super) fn new<'a>(enabled: impl Iterator<Item = &'a Entry>) -> Self {
        let mut in_use = Self::default();
        for Entry { rule, weight, first_trait, .. } in enabled {
            match rule {
                AnyRule::Rust(rule) => in_use.rust.push((rule, *weight)),
                AnyRule::Expression(it) => {
                    in_use.expressions.push((it.clone(), *weight, *first_trait))
                }
            }
        }
        in_use.rust.sort_by_key(|(rule, _)| is_occasional(rule.name));
        in_use.usual = in_use.rust.partition_point(|(rule, _)| !is_occasional(rule.name));
        in_use
    }

    /// The rules in Rust that could give a job anything.
    #[inline]
    fn rust(&self, job: &Job, worker: &Worker) -> &[(&'static Rule, f64)] {
        let has_occasion = job.preferred || worker.borrowed || job.proposed_place.is_some();
        if has_occasion { &self.rust } else { &self.rust[..self.usual] }
    }

    /// What each rule of expressions makes of a group, with its weight.
    #[inline]
    fn spreads(
        &self,
        jobs: Group,
        worker: &Worker,
        instance: &Instance,
    ) -> impl Iterator<Item = (Spread, f64)> {
        let rules = self.expressions.iter();
        rules.map(move |(rule, weight, first)| {
            (rule.spread(jobs, worker, instance, *first), *weight)
        })
    }
}

/// Whether the next rule is settled. Those beyond the last bit never are.
#[inline]
fn take_bit(places: &mut u32) -> bool {
    let is_set = *places & 1 == 1;
    *places >>= 1;
    is_set
}

impl Policy {
    /// Whether it has rules of expressions, which may treat an older or cheaper job in any way.
    pub fn has_expressions(&self) -> bool {
        !self.in_use.expressions.is_empty()
    }

    /// What its rules of expressions alone give a job.
    pub fn own_points(&self, job: &Job, worker: &Worker, instance: &Instance) -> Points {
        let spreads = self.in_use.spreads(Group::of(job), worker, instance);
        spreads.fold(Points::ZERO, |sum, (spread, weight)| sum + spread.most.weighted(weight))
    }

    /// What the rules make of a job together.
    pub fn total(&self, job: &Job, worker: &Worker, instance: &Instance) -> Total {
        self.floor(Group::of(job), worker, instance)
    }

    /// A total that every job in a group reaches, which is vetoed if any job may be. The rules in
    /// Rust are asked only about the worst job.
    #[inline]
    pub fn floor(&self, jobs: Group, worker: &Worker, instance: &Instance) -> Total {
        let mut total = Total::default();
        for (rule, weight) in self.in_use.rust(jobs.worst, worker) {
            let score = (rule.score)(jobs.worst, worker, instance);
            total.add(score.points, *weight, score.veto);
        }
        for (spread, weight) in self.in_use.spreads(jobs, worker, instance) {
            total.add(spread.least, weight, spread.vetoes_some);
        }
        total
    }

    /// The rules that give all jobs of a group the same. [`Policy::ceiling`] need not ask them again
    /// about a part of the group.
    pub fn settled(&self, jobs: Group, worker: &Worker, instance: &Instance) -> Settled {
        let mut settled = Settled::default();
        for ((rule, weight), place) in self.in_use.rust(jobs.best, worker).iter().zip(0..u32::BITS)
        {
            let [most, least] =
                [jobs.best, jobs.worst].map(|job| (rule.score)(job, worker, instance));
            if rule.bound == Bound::Monotone && most == least && !most.veto {
                settled.places[0] |= 1 << place;
                settled.total.add(most.points, *weight, false);
            }
        }
        for ((spread, weight), place) in
            self.in_use.spreads(jobs, worker, instance).zip(0..u32::BITS)
        {
            if spread.least == spread.most && spread.vetoes_some == spread.vetoes_all {
                settled.places[1] |= 1 << place;
                settled.total.add(spread.most, weight, spread.vetoes_all);
            }
        }
        settled
    }

    /// A total that no job in a group can beat. It is vetoed only if every job in the group is.
    /// The group comes in parts, as its worst job is seldom needed.
    #[inline]
    pub fn ceiling<'a>(
        &self,
        Settled { places: [mut rust, mut expressions], mut total }: Settled,
        (best, worst, lowest_id): (&Job, impl Fn() -> Job<'a>, i64),
        worker: &Worker,
        instance: &Instance,
    ) -> Total {
        for (rule, weight) in self.in_use.rust(best, worker) {
            match rule.bound {
                _ if take_bit(&mut rust) => {}
                Bound::Cap(cap) => total.add(cap, *weight, false),
                Bound::Monotone => {
                    let score = (rule.score)(best, worker, instance);
                    let vetoes_all = score.veto && (rule.score)(&worst(), worker, instance).veto;
                    total.add(score.points, *weight, vetoes_all);
                }
            }
        }
        if self.has_expressions() {
            let jobs = Group { best, worst: &worst(), lowest_id };
            for (rule, weight, first_trait) in &self.in_use.expressions {
                if !take_bit(&mut expressions) {
                    let spread = rule.spread(jobs, worker, instance, *first_trait);
                    total.add(spread.most, *weight, spread.vetoes_all);
                }
            }
        }
        total
    }
}
