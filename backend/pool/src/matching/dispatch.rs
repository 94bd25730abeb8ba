//! Pairs jobs with workers until no worker can take any more.

use tally_model::{Timestamp, WorkerId};

use super::dispatcher::Dispatcher;
use super::offer::Offer;
use crate::controls::Clearance;
use crate::fleet::{FleetChanges, MatchingState};

impl Dispatcher<'_> {
    /// Dispatches as far as the budget allows, unless this is a time to rest.
    pub(crate) fn make_pass(&mut self, now: Timestamp) {
        if self.matcher.budget.begin_pass(now) {
            self.dispatch(now);
            self.recall_stale(now);
            self.matcher.budget.end_pass(self.settings.effort);
        }
        if self.matcher.budget.next_pass(now).is_none() {
            self.controls.finish_pass();
        }
    }

    /// The workers whose best job may have changed, going by what each part has recorded. This is the
    /// only place that decides whom to look at again.
    fn take_stale_workers(&mut self) -> Vec<WorkerId> {
        let FleetChanges { mut workers, shared } = self.fleet.take_changes();
        let have_controls_changed = self.controls.take_changed();
        let to_recheck = &mut self.matcher.ahead.to_recheck;
        to_recheck.extend(&workers);
        if have_controls_changed {
            to_recheck.extend(self.fleet.with_waiting().map(|worker| worker.id));
        }
        let changes = [
            shared,
            self.queue.take_changed(),
            self.history.take_changed(),
            have_controls_changed,
            self.matcher.claims.take_changed(),
            self.matcher.budget.take_resumed(),
        ];
        // With nothing queued, what others did is of no concern to a worker.
        if changes.contains(&true) && !self.queue.is_empty() {
            workers.extend(self.fleet.available().map(|worker| worker.id));
            workers.append(&mut self.matcher.ahead.wanting);
        }
        workers.into_iter().collect()
    }

    /// Each assignment changes what the rules see, so this repeats until nothing changes.
    fn dispatch(&mut self, now: Timestamp) {
        while !self.is_pass_over() {
            self.history.refresh(now);
            self.history.rank_projects(self.queue, self.fleet, self.settings, now);
            self.review_claims(now);
            let mut workers = self.take_stale_workers();
            if workers.is_empty() {
                return;
            }
            workers.sort_by_cached_key(|id| std::cmp::Reverse(self.fleet[*id].preference()));
            for &id in &workers {
                let MatchingState { awaiting, review_at, alternatives, .. } =
                    &self.fleet[id].matching;
                if awaiting.is_some() || review_at.is_some() || !alternatives.is_empty() {
                    self.fleet.edit_matching(id, |state| {
                        (state.awaiting, state.review_at) = (None, None);
                        state.alternatives.clear();
                    });
                }
                self.review_keeping(id, now);
            }
            self.ask_about_inputs(&workers, now);
            for &id in &workers {
                self.fill(id, now);
                self.reset_report_wait(id);
            }
            workers.into_iter().for_each(|id| self.fill_ahead(id, now));
        }
    }

    /// Assigns until this worker is full or has nothing to take. Some jobs may go to others.
    fn fill(&mut self, id: WorkerId, now: Timestamp) {
        while !self.queue.is_empty() && self.fleet[id].is_choosing() && !self.is_pass_over() {
            self.weigh_alternatives(id, now);
            let Some(offer) = self.pool().offer(&self.fleet[id], now) else {
                self.examine(id, None, now);
                let next = self.pool().first_eligible_at(&self.fleet[id], now);
                return self.review_by(id, next);
            };
            let offer = self.pool().best_pairing(offer, now);
            if offer.worker != id && self.weigh_alternatives(offer.worker, now) {
                continue;
            }
            self.ask_those_soon_free(&offer, now);
            let awaited = self.await_better_job(&offer, now).map(|until| (offer.worker, until));
            if let Some((from, deadline)) =
                awaited.or_else(|| self.pool().report_worth_awaiting(&offer, now))
            {
                self.fleet.edit_matching(offer.worker, |state| state.awaiting = Some(from));
                self.review_by(offer.worker, Some(deadline));
                continue;
            }
            match self.controls.clear(offer.job, self.settings) {
                Clearance::Granted => self.accept(&offer, now),
                Clearance::Withheld => return,
                Clearance::Requested => {
                    self.follow_gates();
                    let until = now + self.settings.round;
                    self.fleet.edit_matching(offer.worker, |state| {
                        state.awaiting_gate = Some((offer.job, until))
                    });
                }
            }
        }
    }

    /// Starts an offer's job, and brings up to date all that the next offer depends on.
    pub(super) fn accept(&mut self, offer: &Offer, now: Timestamp) {
        self.examine(offer.worker, Some(offer), now);
        self.matcher.budget.count_assignment(offer.job, self.queue, self.settings.effort);
        self.start_attempt(offer, now);
        self.history.rank_projects(self.queue, self.fleet, self.settings, now);
        if !self.matcher.claims.is_empty() {
            self.review_claims(now);
        }
        self.review_keeping(offer.worker, now);
    }

    pub(super) fn is_pass_over(&self) -> bool {
        self.matcher.budget.is_spent(self.settings.effort)
    }
}
