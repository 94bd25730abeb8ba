//! Finding a worker's best job, and that job's best worker.

use std::iter::successors;
use std::time::Duration;

use tally_model::Timestamp;
use tally_rules::{Instance, Job, Points, Reads};

use super::offer::Offer;
use super::search::Among;
use super::view::PoolView;
use crate::fleet::Worker;

/// How many of the jobs that a decision passed over it records.
const RUNNERS_UP: usize = 3;
/// A job that waiting this long would not make eligible sets no timer.
const HORIZON: Duration = Duration::from_secs(365 * 86_400);
const FIRST_WAIT: Duration = Duration::from_secs(1);

impl<'a> PoolView<'a> {
    pub(super) fn offer(&self, worker: &Worker, now: Timestamp) -> Option<Offer> {
        let request = self.request(worker, now);
        let leaders = Vec::from_iter(request.ranking(Among::Contending).take(RUNNERS_UP + 1));
        let eligible = |id| Some((request.eligible_total(id)?, id));
        let kept = worker.matching.kept.and_then(|kept| eligible(kept.job));
        // Any number of vetoed jobs may lead, and only the search for eligible ones skips them.
        let (total, job) = kept
            .or_else(|| leaders.iter().find_map(|(_, id)| eligible(*id)))
            .or_else(|| request.ranking(Among::Eligible).next())?;
        let runners_up =
            leaders.iter().map(|(_, id)| *id).filter(|id| *id != job).take(RUNNERS_UP).collect();
        Some(Offer {
            worker: worker.id,
            job,
            total,
            kept: kept.is_some(),
            by_hand: None,
            runners_up,
        })
    }

    /// Goes from a job to the worker where it scores highest, and from there to that worker's best
    /// job, until each is the other's first choice. Every step raises the total or wins a tie.
    pub(super) fn best_pairing(&self, mut offer: Offer, now: Timestamp) -> Offer {
        while !offer.kept
            && let Some(next) = self.best_rival(&offer, now).and_then(|it| self.offer(it, now))
        {
            if next.job == offer.job {
                return next;
            }
            offer = next;
        }
        offer
    }

    /// The free worker with the best claim to an offer's job, unless that is the offer's own.
    fn best_rival(&self, offer: &Offer, now: Timestamp) -> Option<&'a Worker> {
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
                self.matcher.budget.count_evaluation();
                let total = self.settings.policy.total(job, &rival.view(), instance);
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

    /// How the rules see an offer's job on every worker that has no view of its own, if there is
    /// one way.
    fn common_view(&self, offer: &Offer, now: Timestamp) -> Option<(Job<'a>, Instance)> {
        let (class, entry) = self.queue.get(offer.job)?;
        if self.history.fairness().favours_any()
            || self.controls.order(self.settings).is_some()
            || class.requirements.placement.is_some()
        {
            return None;
        }
        let request = self.plain_request(&self.fleet[offer.worker], now);
        let bucket = request.bucket_view(class);
        let job =
            Job { id: entry.id.0, backfills: false, ..request.job_view(&bucket, &entry.costs) };
        Some((job, bucket.instance))
    }

    /// Whether an offer's job should rather go to a worker where it has this total.
    pub(super) fn outscores(&self, rival: &Worker, total: Points, offer: &Offer) -> bool {
        (total, rival.preference()) > (offer.total, self.fleet[offer.worker].preference())
    }

    /// When waiting alone first makes some job eligible here. Under rules in Rust, totals only grow
    /// with age and vetoes only lift, so bisection finds the moment. An expression may take back
    /// what it gives, so there the wait is first doubled until some job is eligible.
    pub(super) fn first_eligible_at(&self, worker: &Worker, now: Timestamp) -> Option<Timestamp> {
        let request = self.request(worker, now);
        let any_at = |time| request.at(time).ranking(Among::Eligible).next().is_some();
        let first = if self.settings.policy.reads(Reads::Age) { FIRST_WAIT } else { HORIZON };
        let waits = successors(Some(first), |wait| (*wait < HORIZON).then(|| *wait * 2));
        let (mut none, mut some) = (now, waits.map(|wait| now + wait).find(|time| any_at(*time))?);
        while some.micros() - none.micros() > 1 {
            let middle = none + some.since(none) / 2;
            if any_at(middle) { some = middle } else { none = middle }
        }
        Some(some)
    }
}
