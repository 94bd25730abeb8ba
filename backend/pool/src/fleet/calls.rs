//! Taking in the actual state that a worker's call reports.

use std::time::Duration;

use tally_model::record::Admission;
use tally_model::{Timestamp, WorkerId};
use tally_protocol::poll::{Intent, Metrics, Poll};

use super::Fleet;
use super::attempt::Attempt;
use super::reports::Reports;
use super::worker::Worker;
use crate::settings::Settings;

/// How stale the stored time of a worker's last call may get.
const STORE_INTERVAL: Duration = Duration::from_secs(60);

impl Fleet {
    /// Takes in all of a call but the results in it.
    pub(crate) fn hear(&mut self, id: WorkerId, poll: &Poll, settings: &Settings, now: Timestamp) {
        let worker = &self[id];
        // What others leave to it depends on these.
        let is_new_offer = worker.info != poll.worker;
        let concerns_others = is_new_offer
            || worker.kept_copies != poll.kept_copies
            || worker.metrics.owner_busy != poll.metrics.owner_busy
            || !poll.answers.is_empty();
        self.changes.shared |= concerns_others;
        self.changes.workers.insert(id);
        let mut peaks = Vec::new();
        let changed = self.edit(id, |worker| {
            let changed = worker.hear(poll, settings, now);
            for report in &poll.attempts {
                match worker.attempts.get_mut(&report.id) {
                    Some(attempt) => peaks
                        .extend(attempt.hear(report, settings, now).map(|peak| (report.id, peak))),
                    None if report.result.is_some() => {}
                    None => worker.orphans.push((
                        report.id,
                        report.stage,
                        report.peak_bytes.unwrap_or(0),
                    )),
                }
            }
            changed
        });
        if is_new_offer {
            self.note_offer(id);
        }
        if changed {
            self.unsaved.insert(id);
        }
        self.peaks.extend(peaks);
    }

    /// Releases the unconfirmed attempts that a call shows not to be running.
    pub(crate) fn release_absent(&mut self, id: WorkerId, poll: &Poll) {
        let is_running = |attempt| {
            poll.attempts.iter().any(|report| report.id == attempt && report.result.is_none())
        };
        self.release_unconfirmed(id, |unconfirmed| {
            poll.intent == Intent::Leaving || !is_running(unconfirmed.attempt)
        });
    }

    /// A worker that has drained and left stays out of work when it comes back.
    pub(crate) fn note_departure(&mut self, id: WorkerId) {
        if self[id].admin_state.admission == Admission::Draining {
            self.change_admin_state(id, |admin_state| admin_state.admission = Admission::Paused);
        }
    }

    /// Notes the worker's latest call, if its reply will hand out an attempt. That is worth a write
    /// to the store only if the attempt counts against some limit.
    pub(crate) fn note_grants(&mut self, id: WorkerId, settings: &Settings) {
        let worker = &self[id];
        let mut unsent = worker.attempts.values().filter(|attempt| attempt.is_unsent()).peekable();
        if unsent.peek().is_none() {
            return;
        }
        let is_limited = |attempt: &Attempt| {
            !attempt.record.context.resources.is_empty()
                || attempt.declared_bytes > 0
                || settings.has_limit(attempt.project())
        };
        if worker.call > worker.stored_grant && unsent.any(is_limited) {
            self.edit(id, |worker| {
                (worker.admin_state.last_grant, worker.stored_grant) = (worker.call, worker.call)
            });
            self.unsaved.insert(id);
        } else if worker.call > worker.admin_state.last_grant {
            self.edit(id, |worker| worker.admin_state.last_grant = worker.call);
        }
    }

    pub(crate) fn hang_up(&mut self, worker: WorkerId, boot: u64, sequence: u64) {
        if self.get(worker).is_some_and(|worker| worker.call == (boot, sequence)) {
            self.edit(worker, |worker| worker.online_until = None);
            self.changes.workers.insert(worker);
        }
    }
}

impl Worker {
    /// Takes in all of a call but its attempts. Returns whether the stored record is out of date.
    fn hear(&mut self, poll: &Poll, settings: &Settings, now: Timestamp) -> bool {
        let leaving = poll.intent == Intent::Leaving;
        let mut info = poll.worker.clone();
        info.cpu_score = info.cpu_score.filter(|score| (1e-3..1e12).contains(score));
        let outdated = self.info != info
            || self.metrics.memory_total_bytes != poll.metrics.memory_total_bytes
            || now.since(self.stored_at) >= STORE_INTERVAL
            || leaving;
        if outdated {
            self.stored_at = now;
        }
        if poll.boot != self.call.0 || self.info.ledger != info.ledger {
            // It has restarted: it has forgotten its questions, and someone may have mended it.
            (self.matching.reports, self.bench, self.idle_free_bytes) =
                (Reports::default(), None, None);
        }
        self.info = info;
        (self.intent, self.may_resume) = (poll.intent, poll.may_resume);
        self.kept_copies.clone_from(&poll.kept_copies);
        self.call = (poll.boot, poll.sequence);
        self.seen_at = now;
        // A call waits a third of the lease at most, so after two thirds the next one is overdue.
        self.online_until = (!leaving).then(|| now + settings.lease / 3 * 2);
        self.lease_until = (!leaving).then(|| now + settings.lease);

        let cpu_percent = poll.metrics.cpu_percent.map(|percent| percent.clamp(0.0, 100.0));
        self.metrics = Metrics { cpu_percent, ..poll.metrics };
        self.idle_free_bytes = self.idle_free_bytes(poll);

        self.orphans.clear();
        if self.load.waiting > 0 {
            // Those that have got their slots count as running builds from now on.
            self.advance_concurrency(now);
        }
        self.attempts.values_mut().for_each(|attempt| attempt.reported = false);
        self.acknowledged = poll
            .attempts
            .iter()
            .filter(|report| report.result.is_some())
            .map(|report| report.id)
            .collect();
        poll.answers.iter().for_each(|answer| self.matching.reports.accept(*answer));
        outdated
    }

    fn idle_free_bytes(&self, poll: &Poll) -> Option<u64> {
        let (free, total) = (poll.metrics.memory_free_bytes?, poll.metrics.memory_total_bytes?);
        let running = poll.attempts.iter().any(|report| report.result.is_none());
        let estimate = match self.idle_free_bytes {
            _ if !running => free,
            Some(before) => before.max(free),
            // It was adopted at work, and has not been seen idle.
            None => free.saturating_add(self.load.view.reservations.reserved_bytes),
        };
        Some(estimate.min(total))
    }
}
