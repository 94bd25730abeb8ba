//! Pairs jobs with workers until no worker can take any more.

use std::time::Duration;

use tally_model::{JobId, Timestamp, WorkerId};
use tally_rules::Points;

use crate::Pool;
use crate::fleet::Worker;
use crate::search::Among;

/// How many of the jobs that a decision passed over it records.
const RUNNERS_UP: usize = 3;
/// A job that waiting this long would not make eligible sets no timer.
const HORIZON: Duration = Duration::from_secs(365 * 86_400);

/// The job that a worker would take.
pub(crate) struct Offer {
    pub(crate) worker: WorkerId,
    pub(crate) job: JobId,
    pub(crate) total: Points,
    /// It goes first because the worker kept room for it.
    pub(crate) kept: bool,
    /// The superuser who chose the pair.
    pub(crate) by_hand: Option<String>,
    pub(crate) runners_up: Vec<JobId>,
}

impl Pool {
    /// Each assignment changes what the rules see, so passes repeat until one changes nothing.
    pub(crate) fn dispatch(&mut self, now: Timestamp) {
        while !self.is_pass_over() {
            self.refresh_farm(now);
            self.rank_projects(now);
            self.review_claims(now);
            let mut workers = self.fleet.take_stale(!self.queue.is_empty());
            if workers.is_empty() {
                return;
            }
            workers.sort_by_cached_key(|id| std::cmp::Reverse(self.fleet[*id].preference()));
            for &id in &workers {
                let Worker { awaiting, review_at, alternatives, .. } = &self.fleet[id];
                if awaiting.is_some() || review_at.is_some() || !alternatives.is_empty() {
                    self.fleet.edit(id, |worker| {
                        (worker.awaiting, worker.review_at) = (None, None);
                        worker.alternatives.clear();
                    });
                }
                self.review_keeping(id, now);
            }
            self.ask_about_inputs(&workers, now);
            for id in workers {
                self.fill(id, now);
                self.renew_patience(id);
            }
        }
    }

    /// Assigns until this worker is full or has nothing to take. Some jobs may go to others.
    fn fill(&mut self, id: WorkerId, now: Timestamp) {
        while !self.queue.is_empty() && self.fleet[id].is_choosing() && !self.is_pass_over() {
            self.weigh_alternatives(id, now);
            let Some(offer) = self.offer(&self.fleet[id], now) else {
                self.examine_refusal(id, now);
                let next = self.first_eligible_at(&self.fleet[id], now);
                return self.review_by(id, next);
            };
            let offer = self.best_pairing(offer, now);
            if offer.worker != id && self.weigh_alternatives(offer.worker, now) {
                continue;
            }
            self.ask_those_soon_free(&offer, now);
            let awaited = self.await_better_job(&offer, now).map(|until| (offer.worker, until));
            if let Some((from, deadline)) =
                awaited.or_else(|| self.report_worth_awaiting(&offer, now))
            {
                self.fleet.edit(offer.worker, |worker| worker.awaiting = Some(from));
                self.review_by(offer.worker, Some(deadline));
            } else if self.settings.has_provider && !self.proposal.admits(offer.job) {
                return;
            } else if self.activation_hold(offer.job).is_none() {
                self.examine_offer(&offer, now);
                self.count_assignment(offer.job);
                self.start_attempt(&offer, now);
                self.follow_graph();
                self.rank_projects(now);
                if !self.claims.is_empty() {
                    self.review_claims(now);
                }
                self.review_keeping(offer.worker, now);
            } else if self.activation.is_full() {
                return;
            } else {
                self.ask_activation(&offer, now);
            }
        }
    }

    fn offer(&self, worker: &Worker, now: Timestamp) -> Option<Offer> {
        let request = self.request(worker, now);
        let leaders = Vec::from_iter(request.ranking(Among::Contending).take(RUNNERS_UP + 1));
        let eligible = |id| Some((request.eligible_total(id)?, id));
        let kept = worker.kept.and_then(|kept| eligible(kept.job));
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
    fn best_pairing(&self, mut offer: Offer, now: Timestamp) -> Offer {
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

    /// Whether an offer's job should rather go to a worker where it has this total.
    pub(crate) fn outbids(&self, rival: &Worker, total: Points, offer: &Offer) -> bool {
        (total, rival.preference()) > (offer.total, self.fleet[offer.worker].preference())
    }

    /// When waiting alone first makes some job eligible here. Totals only grow with age and vetoes
    /// only lift, so bisection finds the moment.
    fn first_eligible_at(&self, worker: &Worker, now: Timestamp) -> Option<Timestamp> {
        let request = self.request(worker, now);
        let any_at = |time| request.at(time).ranking(Among::Eligible).next().is_some();
        let (mut none, mut some) = (now, Some(now + HORIZON).filter(|time| any_at(*time))?);
        while some.micros() - none.micros() > 1 {
            let middle = none + some.since(none) / 2;
            if any_at(middle) { some = middle } else { none = middle }
        }
        Some(some)
    }

    /// Has a worker reconsidered at this time, unless it is sooner.
    pub(crate) fn review_by(&mut self, id: WorkerId, time: Option<Timestamp>) {
        if time.is_some() {
            self.fleet.edit(id, |worker| {
                worker.review_at = worker.review_at.into_iter().chain(time).min()
            });
        }
    }
}

impl Worker {
    pub(crate) fn is_choosing(&self) -> bool {
        self.load.available && self.awaiting.is_none() && self.activating.is_none()
    }
}
