//! What each rule does to decisions, found by searching again without it.
//!
//! That costs a search for each rule, so a busy pool examines only as many requests as a small
//! part of its time pays for.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use tally_model::{JobId, Timestamp, WorkerId};
use tally_protocol::api::{self, RuleInfluence};
use tally_rules::Policy;

use super::offer::Offer;
use super::request::Request;
use super::search::Among;
use super::view::PoolView;

/// Credit is counted in subtrees looked at. One is earned in this time, a hundred times its cost.
const MICROS_PER_CREDIT: i64 = 40;
const MAX_CREDIT: i64 = 20_000;
/// What a search costs before it looks at anything.
const SEARCH_CREDIT: u32 = 20;
/// A search that needs more is given up, and that request does not count for its rule.
const MAX_SEARCH_CREDIT: u32 = 2000;

pub(crate) struct Influence {
    /// For each rule, the policy with that one switched over, and its figures.
    rules: Vec<(Policy, Figures)>,
    since: Option<Timestamp>,
    decisions: u64,
    credit: i64,
    credited_at: Timestamp,
    /// The version of the queue from which each worker last got nothing, so that this counts once.
    refused: FxHashMap<WorkerId, u64>,
}

#[derive(Default)]
struct Figures {
    shares: f64,
    examined: u64,
    changed_winner: u64,
    vetoed: u64,
}

/// What switching one rule over does to one request.
struct Effect {
    changed_winner: bool,
    vetoed: bool,
}

impl Influence {
    pub(crate) fn new(policy: &Policy) -> Self {
        let rules = policy.entries().iter().map(|entry| match entry.enabled {
            true => policy.clone().with_switched_off(entry.rule.clone()),
            false => policy.clone().with(entry.rule.clone()),
        });
        Self {
            rules: rules.map(|policy| (policy, Figures::default())).collect(),
            since: None,
            decisions: 0,
            credit: 0,
            credited_at: Timestamp::default(),
            refused: FxHashMap::default(),
        }
    }

    fn has_credit(&mut self, now: Timestamp) -> bool {
        let earned = now.micros().saturating_sub(self.credited_at.micros()) / MICROS_PER_CREDIT;
        if earned > 0 {
            (self.credit, self.credited_at) = ((self.credit + earned).min(MAX_CREDIT), now);
        }
        self.credit > 0
    }

    /// What the rules have done since the policy came into force.
    pub(crate) fn report(&self, policy: &Policy) -> api::Influence {
        let Self { rules, since, decisions, .. } = self;
        let rules = policy.entries().iter().zip(rules).map(|(entry, (_, figures))| RuleInfluence {
            rule: entry.name().into(),
            mean_share: (entry.enabled && *decisions > 0)
                .then(|| figures.shares / *decisions as f64),
            examined: figures.examined,
            changed_winner: figures.changed_winner,
            vetoed: figures.vetoed,
        });
        api::Influence { since: *since, decisions: *decisions, rules: rules.collect() }
    }

    /// Counts an offer that is about to be taken.
    pub(super) fn examine_offer(&mut self, pool: PoolView, offer: &Offer, now: Timestamp) {
        let request = pool.request(&pool.fleet[offer.worker], now);
        let Some((bucket, job)) = request.look_up(offer.job) else { return };
        let shares =
            Vec::from_iter(request.scores(&bucket, &job).map(|(_, score)| score.points.get()));
        let rules = pool.settings.policy.entries().iter().zip(&mut self.rules);
        for ((_, (_, figures)), share) in rules.filter(|(entry, _)| entry.enabled).zip(shares) {
            figures.shares += share;
        }
        self.since.get_or_insert(now);
        self.decisions += 1;
        if !offer.kept {
            self.examine(pool, offer.worker, Some(offer.job), now);
        }
    }

    /// Counts a request that got nothing.
    pub(super) fn examine_refusal(&mut self, pool: PoolView, worker: WorkerId, now: Timestamp) {
        let version = pool.queue.version();
        if !pool.queue.is_empty() && self.refused.insert(worker, version) != Some(version) {
            self.examine(pool, worker, None, now);
        }
    }

    fn examine(&mut self, pool: PoolView, worker: WorkerId, winner: Option<JobId>, now: Timestamp) {
        if !self.has_credit(now) {
            return;
        }
        let request = pool.request(&pool.fleet[worker], now);
        let mut spent = 0;
        let rules = pool.settings.policy.entries().iter().zip(&self.rules);
        let effects = Vec::from_iter(rules.map(|(entry, (switched, _))| {
            let allowance = Cell::new(MAX_SEARCH_CREDIT);
            let other = request.under(switched, &allowance);
            let rival = other.ranking(Among::Eligible).next().map(|(_, id)| id);
            spent += SEARCH_CREDIT + MAX_SEARCH_CREDIT - allowance.get();
            let vetoed = match entry.enabled {
                true => request.vetoes(entry.name(), rival),
                false => other.vetoes(entry.name(), winner),
            };
            (allowance.get() > 0).then_some(Effect { changed_winner: rival != winner, vetoed })
        }));
        self.credit -= i64::from(spent);
        // Where the filters leave a worker nothing, the rules were never asked.
        if winner.is_none() && !effects.iter().flatten().any(|effect| effect.changed_winner) {
            return;
        }
        for (effect, (_, figures)) in effects.into_iter().zip(&mut self.rules) {
            let Some(effect) = effect else { continue };
            figures.examined += 1;
            figures.changed_winner += u64::from(effect.changed_winner);
            figures.vetoed += u64::from(effect.vetoed);
        }
    }
}

impl Request<'_> {
    fn vetoes(&self, rule: &str, job: Option<JobId>) -> bool {
        job.and_then(|id| self.look_up(id)).is_some_and(|(bucket, job)| {
            self.scores(&bucket, &job).any(|(other, score)| other.name() == rule && score.veto)
        })
    }
}
