//! Dispatch by hand, which skips the rules and the wait for free memory, and no other filter.

use tally_model::explain::Hold;
use tally_model::{AttemptId, JobId, JobState, Timestamp};

use super::dispatcher::Dispatcher;
use super::offer::Offer;
use crate::queue::Ready;
use crate::refusal::Refusal;

impl Dispatcher<'_> {
    pub(crate) fn dispatch_by_hand(
        &mut self,
        id: JobId,
        worker: &str,
        by: String,
        now: Timestamp,
    ) -> Result<AttemptId, Refusal> {
        let state = self.graph.live(id).ok_or(Refusal::NotLive)?.status.state;
        if state != JobState::Queued {
            return Err(Refusal::Conflict(format!(
                "job {id} is {state}, and only a queued job can be dispatched"
            )));
        }
        self.enqueue_now(id);
        let request = self.request(self.fleet.registered(worker)?.id, now);
        let Ready { class, entry } = &self.pool().as_seen_by(request.worker, id);
        let bucket = request.bucket_view(class);
        let job = request.entry_view(&bucket, entry);
        let hold = request
            .filter_hold(class, entry.costs.declared_bytes)
            .or_else(|| request.control_hold(&bucket, &job, &entry.costs))
            .filter(|hold| !matches!(hold, Hold::ShortOfMemory { .. }))
            .or_else(|| self.controls.objection(id, self.settings));
        if let Some(hold) = hold {
            return Err(Refusal::Conflict(format!("job {id} cannot start there: {worker} {hold}")));
        }
        let total = request.total(&bucket, &job).points;
        let offer = Offer::imposed(request.worker.id, id, total, Some(by));
        Ok(self.start_attempt(&offer, now))
    }
}
