//! A pair of worker and job that may become an attempt.

use tally_model::{JobId, WorkerId};
use tally_rules::Points;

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

impl Offer {
    /// A pair that the rules did not choose.
    pub(super) fn imposed(
        worker: WorkerId,
        job: JobId,
        total: Points,
        by_hand: Option<String>,
    ) -> Self {
        Self { worker, job, total, kept: false, by_hand, runners_up: Vec::new() }
    }
}
