//! Workers whose store has another copy of a path than a job needs, and cannot replace it.
//!
//! An attempt finds that out. From then on its job is held on any worker that reports such a copy
//! of that path, for as long as it does.

use tally_model::explain::Hold;
use tally_model::record::AttemptRecord;
use tally_model::{JobState, Outcome};
use tally_protocol::poll::AttemptResult;

use crate::Pool;
use crate::fleet::Worker;
use crate::queue::Class;

/// Beyond this many paths, each further one counts as any other fault.
const MAX_PATHS: usize = 64;

impl Pool {
    /// Queues the job again at no cost to it or its worker, if its attempt has met such a copy.
    pub(crate) fn hold_for_kept_copy(
        &mut self,
        attempt: &AttemptRecord,
        result: &AttemptResult,
    ) -> bool {
        // Unless the worker reports the copy, nothing would keep the job from coming straight back.
        let reported = &self.fleet[attempt.worker].kept_copies;
        let path = result.kept_copy.as_ref().filter(|path| reported.contains(path));
        let Some(path) = path.filter(|_| result.outcome == Outcome::WorkerFault) else {
            return false;
        };
        let progress = &mut *self.graph.status_mut(attempt.job).progress;
        if !progress.kept_copies.contains(path) {
            if progress.kept_copies.len() >= MAX_PATHS {
                return false;
            }
            progress.kept_copies = progress.kept_copies.iter().chain([path]).cloned().collect();
        }
        progress.message = Some(result.message.as_str().into());
        self.graph.set_state(attempt.job, JobState::Queued);
        true
    }
}

impl Worker {
    pub(crate) fn copy_hold(&self, class: &Class) -> Option<Hold> {
        let path = class.kept_copies.iter().find(|path| self.kept_copies.contains(path))?;
        Some(Hold::OtherCopy { path: path.clone() })
    }
}
