//! Taking back jobs that were assigned ahead, when things have changed before they got their slot.
//!
//! A worker hands back by itself what has waited too long, and a cancelled job is stopped as any is.

use std::time::Duration;

use tally_model::explain::Persistence;
use tally_model::units::Span;
use tally_model::{AttemptId, Timestamp};
use tally_rules::Estimate;

use super::ahead::MAX_FREE_WORKERS;
use super::dispatcher::Dispatcher;
use super::view::PoolView;
use crate::fleet::{Attempt, Worker};

/// A job is not moved for less, since it takes a commit and leaves an attempt in its history.
const LEAST_GAIN: Duration = Duration::from_millis(100);

impl Dispatcher<'_> {
    pub(super) fn recall_stale(&mut self, now: Timestamp) {
        for (attempt, why) in self.pool().stale_attempts(now) {
            self.fleet.recall(attempt, why);
        }
    }
}

impl PoolView<'_> {
    fn stale_attempts(&self, now: Timestamp) -> Vec<(AttemptId, &'static str)> {
        let mut stale = Vec::new();
        if self.fleet.with_waiting().next().is_none() {
            return stale;
        }
        let free = self.fleet.available().filter(|worker| worker.is_choosing());
        let mut free = Vec::from_iter(free.take(MAX_FREE_WORKERS).map(|it| (it, it.free_slots())));
        // Each job that is already on its way back will take one of those slots.
        let recalled = self.fleet.with_waiting().take_while(|_| !free.is_empty());
        let recalled = recalled.flat_map(|worker| worker.attempts.values());
        let mut returning = recalled.filter(|attempt| attempt.recall.is_some()).count() as u32;
        for (_, slots) in &mut free {
            let taken = returning.min(*slots);
            (*slots, returning) = (*slots - taken, returning - taken);
        }
        free.retain(|(_, slots)| *slots > 0);

        let has_prioritized = self.queue.buckets().any(|(class, _)| class.urgency.prioritized);
        for worker in self.fleet.with_waiting() {
            let waiting = worker.attempts.values().filter(|attempt| attempt.is_recallable());
            if worker.is_online() && (!worker.takes_work() || worker.busy_owner().is_some()) {
                stale.extend(waiting.map(|it| (it.record.id, "its worker takes no more work")));
            } else if has_prioritized && self.has_prioritized_job_for(worker) {
                let ordinary = waiting.filter(|it| !self.graph[it.record.job].urgency.prioritized);
                stale.extend(ordinary.map(|it| (it.record.id, "a prioritized job goes first")));
            } else if !free.is_empty() {
                for (id, start) in worker.forecast_slots(now).starts.into_iter().rev() {
                    let wait = start.map_or(worker.patience(), |start| start.since(now));
                    let is_sooner = |(other, _): &(&Worker, u32)| {
                        self.would_end_sooner(other, &worker.attempts[&id], wait, now)
                    };
                    let Some(place) = free.iter().position(is_sooner) else { continue };
                    stale.push((id, "another worker was free sooner"));
                    free[place].1 -= 1;
                    free.retain(|(_, slots)| *slots > 0);
                }
            }
        }
        stale
    }

    /// Whether a waiting attempt's job would end sooner on a worker with a free slot.
    fn would_end_sooner(
        &self,
        other: &Worker,
        attempt: &Attempt,
        wait: Duration,
        now: Timestamp,
    ) -> bool {
        let (id, holder) = (attempt.record.job, &self.fleet[attempt.record.worker]);
        let trips = [holder, other].into_iter().filter_map(Worker::round_trip).sum::<Duration>();
        if wait <= trips + LEAST_GAIN {
            return false;
        }
        let (ready, request) = (self.describe(id), self.request(other, now));
        let Some((bucket, job)) = request.with_inputs(&ready.class, id, &ready.entry.costs) else {
            return false;
        };
        let there = Estimate::new(&job, &request.view, &bucket.instance);
        let there_secs = attempt.prefetch_secs + there.secs() - there.transfer_secs();
        let here_secs = attempt.build_secs.unwrap_or(there_secs);
        // The attempt itself may be what fills a limit or takes a licence.
        let hold = request.class_hold(&ready.class, None).map(|hold| hold.kind().persistence());
        trips + LEAST_GAIN + Span::from_secs(there_secs).0 < wait + Span::from_secs(here_secs).0
            && hold.is_none_or(|hold| hold == Persistence::UntilAttemptsEnd)
            && other.busy_owner().is_none()
            && request.total(&bucket, &job).is_eligible()
    }
}
