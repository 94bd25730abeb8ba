//! A farm that is restored from a backup has forgotten attempts that its workers remember.
//!
//! It shows in a call that names a later attempt than the pool has made. The pool then gives out no
//! id up to that one, takes up the attempts that it can, and starts nothing until the other workers
//! have said what they run.

use std::collections::BTreeSet;
use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::{AttemptId, JobState, Outcome, Timestamp, WorkerId};
use tally_protocol::poll::{AttemptReport, AttemptResult, Poll, Ticket};
use tally_rules::Points;

use crate::Pool;
use crate::dispatch::Offer;

/// A worker that cannot reach the service tries again more often than this.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Restored {
    /// The last attempt that the pool made itself.
    pub(crate) last_known: i64,
    adopted: BTreeSet<AttemptId>,
    pub(crate) until: Timestamp,
}

impl Restored {
    pub(crate) fn hold(&self, now: Timestamp) -> Hold {
        Hold::Restored { remaining_secs: self.until.since(now).as_secs_f64() }
    }
}

impl Pool {
    /// Whether an attempt that no worker has might yet turn out to be one that a backup lacks.
    pub fn may_adopt(&self, attempt: AttemptId, now: Timestamp) -> bool {
        let last_known = self.restored.as_ref().map_or(self.last_ids.attempt, |it| it.last_known);
        let is_early =
            self.restored.is_some() || self.loaded_at.is_some_and(|at| now < at + PATIENCE);
        attempt.0 > last_known && is_early && !self.fleet.iter().all(|worker| worker.is_online())
    }

    /// Takes up what a call shows to have been assigned after the backup.
    pub(crate) fn adopt_forgotten(&mut self, worker: WorkerId, poll: &Poll, now: Timestamp) {
        let last_known = self.last_ids.attempt;
        if let Some(latest) = poll.latest_known_attempt().filter(|it| it.0 > last_known) {
            let (adopted, until) = (BTreeSet::new(), now + PATIENCE);
            self.restored.get_or_insert(Restored { last_known, adopted, until });
            self.last_ids.attempt = latest.0;
        }
        for AttemptReport { id, ticket, .. } in &poll.attempts {
            let Some(restored) = &mut self.restored else { return };
            if let Some(ticket) = ticket
                && id.0 > restored.last_known
                && restored.adopted.insert(*id)
            {
                self.adopt(worker, *id, ticket, now);
            }
        }
    }

    fn adopt(&mut self, worker: WorkerId, id: AttemptId, ticket: &Ticket, now: Timestamp) {
        let Some(job) = self.graph.live(ticket.job) else { return };
        if job.status.ready_at != Some(ticket.ready_at) || ticket.number <= job.status.attempts {
            return;
        }
        let earlier = job.running_on().and_then(|it| self.fleet[it].attempt_of(ticket.job));
        if let Some((earlier, its_worker)) = earlier.map(|it| (it.record.id, it.record.worker)) {
            self.mark_unconfirmed(its_worker, earlier, now);
            let why = "it had ended by the time that the farm was restored";
            self.end_attempt(earlier, AttemptResult::new(Outcome::Lost, why), now);
        }
        if self.graph[ticket.job].status.state != JobState::Queued {
            return;
        }
        self.enqueue_now(ticket.job);
        let (job, total) = (ticket.job, Points::default());
        let offer = Offer { worker, job, total, kept: false, by_hand: None, runners_up: vec![] };
        let (mut record, _, stage) = self.prepare_attempt(id, &offer, now);
        (record.number, record.context.indices) = (ticket.number, ticket.indices.clone());
        self.begin_attempt(&record, stage, now);
        self.outbox.changes.adopted_attempts.push(record);
    }

    /// Lets jobs start again, once every worker has called and stopped what was not taken up.
    pub(crate) fn review_restored(&mut self, now: Timestamp) {
        let all_heard = || self.fleet.iter().all(|it| it.is_online() && it.strays.is_empty());
        if self.restored.as_ref().is_some_and(|it| it.until <= now || all_heard()) {
            self.restored = None;
            self.fleet.reconsider_all();
        }
    }
}
