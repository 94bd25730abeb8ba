//! What happens when a worker or one of its attempts misses a deadline.

use std::time::Duration;

use tally_model::units::Span;
use tally_model::{AttemptId, Outcome, Stage, Timestamp, WorkerId};
use tally_protocol::poll::AttemptResult;

use super::Fleet;
use super::attempt::Attempt;
use crate::settings::Settings;

/// How long a transfer without progress is taken to be waiting for a slot, if those are full.
const LONGEST_TURN: Duration = Duration::from_secs(3600);

impl Fleet {
    /// Clears a worker's timers that have run out. Returns whether its lease has, in which case its
    /// attempts now count as unconfirmed, and the caller must end them.
    pub(crate) fn expire_timers(&mut self, id: WorkerId, now: Timestamp) -> bool {
        let passed = |deadline: &mut Timestamp| *deadline <= now;
        let lease_ended = self.edit(id, |worker| {
            worker.online_until.take_if(passed);
            worker.matching.review_at.take_if(passed);
            worker.matching.awaiting_gate.take_if(|(_, until)| passed(until));
            worker.bench.take_if(|bench| passed(&mut bench.until));
            worker.lease_until.take_if(passed).is_some()
        });
        self.changes.workers.insert(id);
        if let Some(after) = self[id].abandon_after {
            self.release_unconfirmed(id, |unconfirmed| unconfirmed.since + after <= now);
        }
        for attempt in self[id].attempt_ids(|_| lease_ended) {
            self.mark_unconfirmed(id, attempt, now);
        }
        lease_ended
    }

    /// Tells a worker to stop an attempt whose stage has lasted too long, and returns the result
    /// that the caller must end it with. A transfer that may only be waiting its turn gets more
    /// time instead.
    pub(crate) fn give_up_on(
        &mut self,
        worker: WorkerId,
        id: AttemptId,
        settings: &Settings,
        now: Timestamp,
    ) -> Option<AttemptResult> {
        let attempt = &self[worker].attempts[&id];
        if self.may_be_waiting_its_turn(attempt, settings, now) {
            let deadline = Some(now + settings.stall_timeout);
            self.edit(worker, |worker| {
                _ = worker.attempts.entry(id).and_modify(|attempt| attempt.deadline = deadline)
            });
            return None;
        }
        let stall = Span(settings.stall_timeout);
        let result = match (attempt.stage, attempt.limits.timeout) {
            _ if !attempt.reported => AttemptResult::new(
                Outcome::Stalled,
                format!("its worker did not start it within {stall}"),
            ),
            (Stage::Build, Some(timeout)) if !attempt.waiting => {
                AttemptResult::new(Outcome::TimedOut, format!("ran past its timeout of {timeout}"))
            }
            (stage, _) => AttemptResult::new(
                Outcome::Stalled,
                format!("its {stage} made no progress for {stall}"),
            ),
        };
        let orphan = attempt.reported.then_some((id, attempt.stage, attempt.record.peak_bytes));
        self.mark_unconfirmed(worker, id, now);
        self.edit(worker, |worker| worker.orphans.extend(orphan));
        self.wake(worker);
        Some(result)
    }

    /// A transfer that waits for one of the farm's slots makes no progress either.
    fn may_be_waiting_its_turn(
        &self,
        attempt: &Attempt,
        settings: &Settings,
        now: Timestamp,
    ) -> bool {
        let (transfers, slots) = match attempt.stage {
            Stage::Prefetch => (self.counts.downloads, settings.download_slots),
            Stage::Upload => (self.counts.uploads, settings.upload_slots),
            Stage::Build => return false,
        };
        attempt.reported
            && slots > 0
            && transfers > slots
            && now.since(attempt.stage_since) < LONGEST_TURN
    }
}
