//! Keeping counted resources for a job that takes several, which jobs that take one at a time
//! would otherwise crowd out for ever.
//!
//! Claims follow from the queue and the fleet alone. They are in order, and a job is subject only
//! to those before its own, so two jobs never wait for each other.

use std::cmp::Reverse;

use tally_model::explain::Hold;
use tally_model::{JobId, Timestamp, WorkerId};
use tally_rules::Reads;

use crate::Pool;
use crate::fleet::Worker;
use crate::keep::PATIENCE;
use crate::queue::{BestFirst, Class, Entry, Envelope, Traits, Tree};
use crate::request::Request;

/// The lesser goes first: the prioritized, then the longest waiting or the first in a strict order.
type Seniority = (Reverse<(bool, i64)>, i64);

/// All the resources of one waiting job.
#[derive(PartialEq)]
pub(crate) struct Claim {
    job: JobId,
    class: Class,
    seniority: Seniority,
    /// Where those are kept that are each worker's own.
    worker: WorkerId,
}

impl Pool {
    /// Brings the claims up to date. A new one only holds jobs back, so it needs no timer.
    pub(crate) fn review_claims(&mut self, now: Timestamp) {
        let mut buckets = Vec::from_iter(self.queue.buckets().filter(|(class, tree)| {
            let units = class.requirements.resources.values().map(|count| u64::from(*count));
            units.sum::<u64>() > 1 && is_due(class, &tree.envelope.best, now)
        }));
        buckets.sort_by_key(|(class, tree)| self.seniority(class, &tree.envelope.best));
        let mut claims = Vec::new();
        for (class, tree) in buckets {
            let claim = self.claim_for(class, tree, &claims, now);
            claims.extend(claim);
        }
        if claims != self.claims {
            self.claims = claims;
            self.fleet.reconsider_all();
        }
    }

    /// A claim for a bucket's most senior job that lacks only room, on the worker that is nearest
    /// to having the resources. What is kept there only grows, so the choice does not waver.
    fn claim_for(
        &self,
        class: &Class,
        tree: &Tree,
        earlier: &[Claim],
        now: Timestamp,
    ) -> Option<Claim> {
        let wanted = &class.requirements.resources;
        let is_claimed = |name, worker| earlier.iter().any(|it| self.kept_by(it, name, worker) > 0);
        let is_stopped = class.urgency.barred || class.awaits_upstream || class.refused;
        if is_stopped || class.held_for_all(|project| self.limit_hold(project)).is_some() {
            return None;
        }
        let mut workers = Vec::from_iter(self.stand_ins(class, now).filter(|worker| {
            wanted.keys().all(|name| !is_claimed(name, worker))
                && self.will_have_resources(worker, class, now)
        }));
        workers.sort_by_cached_key(|worker| {
            let lacking = wanted.iter().map(|(name, count)| {
                u64::from(count.saturating_sub(self.fleet.stock(name, Some(worker)).free()))
            });
            (lacking.sum::<u64>(), worker.id)
        });
        workers.into_iter().find_map(|worker| {
            let request = self.plain_request(worker, now);
            let rank = |traits: &Traits| {
                (is_due(class, traits, now) && request.would_take(class, traits))
                    .then(|| Reverse(self.seniority(class, traits)))
            };
            let (Reverse(seniority), job) = BestFirst::new(
                [((), tree)].into_iter(),
                |(), envelope: &Envelope| rank(&envelope.best),
                |(), entry: &Entry| rank(&entry.traits),
            )
            .next()
            .filter(|_| self.failure_hold(worker, class, now).is_none())?;
            Some(Claim { job, class: class.clone(), seniority, worker: worker.id })
        })
    }

    /// Whether such a job gets its resources here once the attempts that are known to run have ended.
    fn will_have_resources(&self, worker: &Worker, class: &Class, now: Timestamp) -> bool {
        class.requirements.resources.iter().all(|(name, &wanted)| {
            let stock = self.fleet.stock(name, Some(worker));
            let spare =
                stock.total.saturating_sub(stock.used(None).unconfirmed).checked_sub(wanted);
            spare.is_some_and(|spare| {
                let hold = |project| self.reservations.resource_hold(stock, spare, project, now);
                class.held_for_all(hold).is_none()
            })
        })
    }

    /// How many of a resource a claim keeps from jobs on a worker.
    fn kept_by(&self, claim: &Claim, name: &str, worker: &Worker) -> u32 {
        let applies = claim.worker == worker.id || self.fleet.resources.contains_key(name);
        claim.class.requirements.resources.get(name).copied().filter(|_| applies).unwrap_or(0)
    }

    fn seniority(&self, class: &Class, traits: &Traits) -> Seniority {
        let urgency = class.urgency;
        match self.settings.policy.reads(Reads::Order) {
            true => (Reverse((urgency.prioritized, urgency.priority.into())), traits.run.into()),
            false => (Reverse((urgency.prioritized, 0)), traits.ready_at.micros()),
        }
    }
}

fn is_due(class: &Class, traits: &Traits, now: Timestamp) -> bool {
    class.urgency.prioritized || traits.ready_at + PATIENCE <= now
}

impl Request<'_> {
    /// Holds a job that would take what is kept for one that is at least as senior.
    #[inline]
    pub(crate) fn claim_hold(&self, class: &Class, traits: &Traits) -> Option<Hold> {
        let pool = self.pool;
        let before_its_own = pool.claims.iter().take_while(|claim| claim.class != *class);
        let mut binding = before_its_own.filter(|it| it.seniority <= pool.seniority(class, traits));
        binding.find_map(|claim| {
            class.requirements.resources.iter().find_map(|(name, &wanted)| {
                let kept = pool.kept_by(claim, name, self.worker);
                let free = || pool.fleet.stock(name, Some(self.worker)).free();
                (kept > 0 && wanted > free().saturating_sub(kept))
                    .then(|| Hold::ResourceKept { resource: name.clone(), job: Some(claim.job) })
            })
        })
    }
}
