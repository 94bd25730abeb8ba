//! Letting jobs go ahead of the one that room is kept for, where that does not delay it.
//!
//! The worker's attempts are taken to end when they should, the soonest first, until the kept job
//! would fit. That is its start. Another job may go now if it should end by then, or if it takes
//! only what the kept one will not need.

use tally_rules::{Estimate, Job};

use super::request::{BucketView, Request};
use crate::fleet::{Kept, Room};
use crate::queue::Costs;

impl Request<'_> {
    /// Works out when a kept job can start, if the ends of enough attempts can be foreseen.
    /// `free_bytes` is what it has free now, where memory is what holds it.
    pub(super) fn plan_start(&self, kept: Kept, free_bytes: Option<u64>) -> Kept {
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
    pub(super) fn duration_secs(&self, bucket: &BucketView, job: &Job, costs: &Costs) -> f64 {
        let estimate =
            Estimate::new(&Job { backfills: true, ..*job }, &self.view, &bucket.instance);
        let by_limit = f64::from(costs.limit_secs) + estimate.transfer_secs();
        if job.is_guess() { by_limit } else { by_limit.min(estimate.secs()) }
    }
}
