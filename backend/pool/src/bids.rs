//! Where else an offered job would score higher.

use tally_model::Timestamp;
use tally_rules::{Instance, Job};

use crate::Pool;
use crate::dispatch::Offer;
use crate::fleet::Worker;

impl Pool {
    /// The free worker with the best claim to an offer's job, unless that is the offer's own.
    pub(crate) fn best_rival(&self, offer: &Offer, now: Timestamp) -> Option<&Worker> {
        let rivals = self.fleet.available();
        let mut rivals = rivals.filter(|it| it.is_choosing() && it.id != offer.worker).peekable();
        rivals.peek()?;
        let common_view = self.common_view(offer, now);
        let (mut best, mut best_claim) =
            (None, (offer.total, self.fleet[offer.worker].preference()));
        for rival in rivals {
            // The rules alone cost a tenth of what they do with their views and the filters.
            if let Some((job, instance)) = &common_view
                && !rival.has_own_view_of(offer.job)
            {
                debug_assert_eq!(
                    self.request(rival, now).look_up(offer.job).map(|(it, job)| (job, it.instance)),
                    common_view
                );
                self.effort.count_evaluation();
                let total = self.settings.policy.total(job, &rival.load.view, instance);
                if (total.points, rival.preference()) <= best_claim {
                    continue;
                }
            }
            if let Some(total) = self.request(rival, now).eligible_total(offer.job)
                && (total, rival.preference()) > best_claim
            {
                (best, best_claim) = (Some(rival), (total, rival.preference()));
            }
        }
        best
    }

    /// How the rules see an offer's job on every worker that has no view of its own, if there is one way.
    fn common_view(&self, offer: &Offer, now: Timestamp) -> Option<(Job, Instance)> {
        let (class, entry) = self.queue.get(offer.job)?;
        if self.fairness.favours_any()
            || self.settings.has_provider
            || class.requirements.placement.is_some()
        {
            return None;
        }
        let request = self.plain_request(&self.fleet[offer.worker], now);
        let scope = request.scope(class);
        let job =
            Job { id: entry.id.0, backfills: false, ..request.imagine(&scope, &entry.traits) };
        Some((job, scope.instance))
    }
}
