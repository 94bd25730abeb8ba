//! Choosing the jobs that counted resources are kept for.

use std::cmp::Reverse;

use tally_model::Timestamp;

use super::claims::{Claim, seniority};
use super::dispatcher::Dispatcher;
use super::kept_room::PATIENCE;
use super::view::PoolView;
use crate::controls::OtherWorkers;
use crate::queue::{BestFirst, Class, Costs, Entry, Extremes, Tree};

impl Dispatcher<'_> {
    /// Brings the claims up to date. A new one only holds jobs back, so it needs no timer.
    pub(super) fn review_claims(&mut self, now: Timestamp) {
        let claims = self.pool().due_claims(now);
        self.matcher.claims.set(claims);
    }
}

impl PoolView<'_> {
    fn due_claims(&self, now: Timestamp) -> Vec<Claim> {
        let mut buckets = Vec::from_iter(self.queue.buckets().filter(|(class, tree)| {
            let units = class.requirements.resources.values().map(|count| u64::from(*count));
            units.sum::<u64>() > 1 && is_due(class, &tree.extremes.best, now)
        }));
        buckets.sort_by_key(|(class, tree)| {
            seniority(class, &tree.extremes.best, &self.settings.policy)
        });
        let mut claims = Vec::new();
        for (class, tree) in buckets {
            let claim = self.claim_for(class, tree, &claims, now);
            claims.extend(claim);
        }
        claims
    }

    /// A claim for a bucket's most senior job that lacks only room, on the worker that is nearest
    /// to having the resources. What is kept there only grows, so the choice does not waver.
    fn claim_for<'a>(
        &self,
        class: &'a Class,
        tree: &Tree,
        earlier: &[Claim],
        now: Timestamp,
    ) -> Option<Claim> {
        let wanted = &class.requirements.resources;
        let is_claimed =
            |name, worker| earlier.iter().any(|it| it.kept(name, worker, self.fleet) > 0);
        if class.urgency.barred || class.awaits_upstream {
            return None;
        }
        let mut workers = Vec::from_iter(self.able_to_run(class, now).filter(|worker| {
            let will_have = |(name, count): (&'a String, &u32)| {
                !is_claimed(name, worker)
                    && self.fleet.stock(name, Some(worker)).attainable() >= *count
            };
            let is_held = |project| {
                self.controls.outlast_claim(&self.case(project, worker, class, None, now))
            };
            wanted.iter().all(will_have) && !class.projects().all(is_held)
        }));
        workers.sort_by_cached_key(|worker| {
            let lacking = wanted.iter().map(|(name, count)| {
                u64::from(count.saturating_sub(self.fleet.stock(name, Some(worker)).free()))
            });
            (lacking.sum::<u64>(), worker.id)
        });
        workers.into_iter().find_map(|worker| {
            let request = self.plain_request(worker, now);
            let rank = |costs: &Costs| {
                is_due(class, costs, now)
                    .then(|| Reverse(seniority(class, costs, &self.settings.policy)))
            };
            let (Reverse(seniority), job) = BestFirst::new(
                [((), tree)].into_iter(),
                |(), jobs: &Extremes| {
                    rank(&jobs.best).filter(|_| request.may_take_any(class, jobs))
                },
                |(), entry: &Entry| rank(&entry.costs).filter(|_| request.would_take(class, entry)),
            )
            .next()?;
            Some(Claim { job, class: class.clone(), seniority, worker: worker.id })
        })
    }
}

fn is_due(class: &Class, costs: &Costs, now: Timestamp) -> bool {
    class.urgency.prioritized || costs.ready_at + PATIENCE <= now
}
