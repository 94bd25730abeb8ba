//! Why no worker has taken a job.

use tally_model::explain::Verdict;
use tally_protocol::api::Policy;

use crate::parts::{Paged, Place, ShareBar, ShareChart, ShareChips};

pub(super) struct Waiting {
    pub(super) verdicts: Paged<VerdictRow>,
    /// The worker that is nearest to taking the job, and the score there.
    pub(super) best: Option<(String, ShareChart)>,
}

pub(super) struct VerdictRow {
    pub(super) verdict: Verdict,
    /// Absent where the job is not scored at all.
    pub(super) bar: Option<ShareBar>,
    pub(super) chips: ShareChips,
}

impl Waiting {
    pub(super) fn new(place: &Place, policy: &Policy, holds: Vec<Verdict>) -> Self {
        let best = holds.iter().find(|verdict| verdict.total.is_some()).map(|verdict| {
            (
                verdict.worker.clone(),
                ShareChart::new(policy, &verdict.shares, &verdict.gaps, verdict.total),
            )
        });
        let rows = holds.into_iter().map(|verdict| VerdictRow {
            bar: verdict.total.map(|_| ShareBar::new(policy, &verdict.shares)),
            chips: ShareChips::new(policy, &verdict.shares),
            verdict,
        });
        Self { verdicts: Paged::new(place, "verdicts", rows), best }
    }
}
