//! Dispatch by hand, which skips the rules and the wait for free memory, and no other filter.

use tally_model::explain::Hold;
use tally_model::{AttemptId, JobId, JobState, Timestamp};

use crate::dispatch::Offer;
use crate::{Pool, Refusal};

impl Pool {
    /// Starts a queued job on a worker, and records who said so. Where there is an activation
    /// filter, give its answer to [`Pool::activate`] first.
    pub fn dispatch_by_hand(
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
        let request = self.request(self.member(worker)?, now);
        let (class, entry) = self.queue.get(id).ok_or(Refusal::NotLive)?;
        let scope = request.scope(class);
        let job = request.view(&scope, entry);
        let hold = request
            .filter_hold(class, entry.traits.declared_bytes)
            .or_else(|| request.control_hold(&scope, &job, &entry.traits))
            .filter(|hold| !matches!(hold, Hold::ShortOfMemory { .. }))
            .or_else(|| self.activation_hold(id));
        if let Some(hold) = hold {
            return Err(Refusal::Conflict(format!("job {id} cannot start there: {worker} {hold}")));
        }
        let total = request.total(&scope, &job).points;
        let (worker, by_hand) = (request.worker.id, Some(by));
        self.start_attempt(
            &Offer { worker, job: id, total, kept: false, by_hand, runners_up: Vec::new() },
            now,
        );
        self.follow_graph();
        Ok(AttemptId(self.last_ids.attempt))
    }
}
