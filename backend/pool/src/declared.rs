//! Declared memory is counted like slots, so no policy gives it out twice.
//! Learned peaks and measured load are left to the rules.

use tally_model::explain::Hold;
use tally_rules::Job;

use crate::request::Request;

impl Request<'_> {
    /// The most that a job may declare and start here now, if the worker has said what it has.
    pub(crate) fn undeclared_bytes(&self, job: &Job) -> Option<u64> {
        let taken = self.worker.load.declared_bytes.saturating_add(self.view.kept_from(job));
        Some(self.view.memory_total_bytes?.saturating_sub(taken))
    }

    /// Holds a job whose declared memory does not fit beside that of the worker's attempts.
    #[inline]
    pub(crate) fn declared_hold(&self, job: &Job, declared_bytes: u64) -> Option<Hold> {
        if declared_bytes == 0 {
            return None;
        }
        let free_bytes = self.undeclared_bytes(job).filter(|free| declared_bytes > *free)?;
        let kept_bytes = self.view.kept_from(job);
        let kept_for = self.worker.kept.map(|kept| kept.job).filter(|_| kept_bytes > 0);
        Some(Hold::ShortOfMemory { need_bytes: declared_bytes, free_bytes, kept_bytes, kept_for })
    }
}
