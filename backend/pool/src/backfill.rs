//! Letting jobs go ahead of the one that room is kept for, where that does not delay it.
//!
//! The worker's attempts are taken to end when they should, the soonest first, until the kept job
//! would fit. That is its start. Another job may go now if it should end by then, or if it takes
//! only what the kept one will not need.

use std::time::Duration;

use tally_model::Timestamp;
use tally_rules::{Estimate, Job};

use crate::fleet::{Attempt, Kept, Room};
use crate::queue::Traits;
use crate::request::{Request, Scope};

impl Attempt {
    /// When it should have ended, by its estimate or else by its time limit.
    fn latest_end(&self, now: Timestamp) -> Option<Timestamp> {
        let by_estimate = self.expected_end(now).filter(|_| !self.record.context.is_guess);
        let by_limit = self.limits.timeout.map(|limit| (self.record.started_at + limit.0).max(now));
        by_estimate.into_iter().chain(by_limit).chain(self.stopping.then_some(now)).min()
    }
}

impl Request<'_> {
    /// Works out when a kept job can start, if the ends of enough attempts can be foreseen.
    /// `free_bytes` is what it has free now, where memory is what holds it.
    pub(crate) fn plan_start(&self, kept: Kept, free_bytes: Option<u64>) -> Kept {
        let attempts = self.worker.attempts.values();
        let mut ends =
            Vec::from_iter(attempts.filter_map(|it| Some((it.latest_end(self.now)?, it))));
        ends.sort_by_key(|(end, _)| *end);
        let mut withheld = kept.need;
        for together in ends.chunk_by(|left, right| left.0 == right.0) {
            for (_, attempt) in together {
                withheld = Room {
                    cores: withheld.cores.saturating_sub(attempt.record.context.cores),
                    bytes: withheld.bytes.saturating_sub(attempt.reserved_bytes()),
                };
            }
            if withheld.cores <= self.worker.free_slots()
                && free_bytes.is_none_or(|free| withheld.bytes <= free)
            {
                return Kept { starts_at: Some(together[0].0), withheld, ..kept };
            }
        }
        kept
    }

    /// How long a job should take here at most: the lesser of its estimate and its time limit.
    /// Without a history or a limit, for ever.
    pub(crate) fn duration_secs(&self, scope: &Scope, job: &Job, traits: &Traits) -> f64 {
        let estimate = Estimate::new(&Job { backfills: true, ..*job }, &self.view, &scope.instance);
        let by_limit = f64::from(traits.limit_secs) + estimate.transfer_secs();
        if job.is_guess() { by_limit } else { by_limit.min(estimate.secs()) }
    }
}

impl Kept {
    /// The time that a job has to be done in, to go ahead of this one.
    pub(crate) fn window(self, now: Timestamp) -> Option<Duration> {
        self.starts_at.map(|start| start.since(now))
    }
}
