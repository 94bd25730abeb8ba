//! The ends of the runs that a play did not get to finish, from the pace at which it went.

use rustc_hash::FxHashSet;
use tally_model::units::Span;
use tally_model::{JobId, RunId, Timestamp};

use super::End;
use super::copy::{CopiedRun, Outlook};

impl Outlook {
    /// Runs go on sharing the farm as they did until `stop`, and what one leaves goes to the others.
    /// At best a run has the whole farm from then on, and at worst it ends with the last.
    pub(super) fn ends_beyond<'a>(
        &self,
        runs: impl Iterator<Item = (&'a RunId, &'a CopiedRun)>,
        done: &FxHashSet<JobId>,
        stop: Timestamp,
    ) -> Vec<(RunId, End)> {
        let played_secs = stop.since(self.now).as_secs_f64();
        let pace = self.work_of(done.iter()) / played_secs;
        if !pace.is_normal() {
            return Vec::new();
        }
        let mut runs = Vec::from_iter(runs.map(|(id, run)| {
            let did = self.work_of(run.jobs.iter().filter(|job| done.contains(job))).max(1.0);
            (*id, did, (run.work - did).max(0.0), run.chain_secs - played_secs)
        }));
        runs.sort_by(|left, right| (left.2 / left.1).total_cmp(&(right.2 / right.1)));
        let all_left: f64 = runs.iter().map(|(_, _, left, _)| left).sum();
        let (mut ended_work, mut sharing) = (0.0, runs.iter().map(|(_, did, ..)| did).sum::<f64>());
        let ends = runs.into_iter().map(|(id, did, left, chain_secs)| {
            let after = |work: f64| stop + Span::from_secs((work / pace).max(chain_secs)).0;
            let likely = after(ended_work + left / did * sharing);
            (ended_work, sharing) = (ended_work + left, sharing - did);
            (
                id,
                End {
                    earliest: after(left).min(likely),
                    likely,
                    latest: after(all_left).max(likely),
                },
            )
        });
        ends.collect()
    }

    fn work_of<'a>(&self, jobs: impl Iterator<Item = &'a JobId>) -> f64 {
        jobs.map(|id| self.jobs[id].work).sum()
    }
}
