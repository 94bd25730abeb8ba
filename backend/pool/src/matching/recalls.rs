//! Taking back jobs that were assigned ahead, when things have changed before they got their slot.
//!
//! A worker hands back by itself what has waited too long, and a cancelled job is stopped as any is.

use std::mem::take;
use std::time::Duration;

use tally_model::explain::Persistence;
use tally_model::units::Span;
use tally_model::{AttemptId, Timestamp};
use tally_rules::Estimate;

use super::ahead::MAX_FREE_WORKERS;
use super::dispatcher::Dispatcher;
use super::request::Request;
use super::view::PoolView;
use crate::fleet::{Attempt, Worker};
use crate::queue::Class;

/// A job is not moved for less, since it takes a commit and leaves an attempt in its history.
const LEAST_GAIN: Duration = Duration::from_millis(100);
const FOR_PRIORITIZED: &str = "a prioritized job goes first";

impl Dispatcher<'_> {
    pub(super) fn recall_stale(&mut self, now: Timestamp) {
        for id in take(&mut self.matcher.ahead.to_recheck) {
            for (attempt, why) in self.pool().outdated_attempts(&self.fleet[id], now) {
                self.fleet.recall(attempt, why);
            }
        }
        for (attempt, why) in self.pool().stale_attempts(now) {
            self.fleet.recall(attempt, why);
        }
        // No call says that a build has begun to overrun.
        if self.fleet.available().next().is_some() {
            let overruns = self.fleet.with_waiting().map(|it| (it.id, it.next_overrun(now)));
            Vec::from_iter(overruns).into_iter().for_each(|(id, time)| self.review_by(id, time));
        }
    }
}

impl Request<'_> {
    /// Whether such a job is held by more than a limit or a licence, which its own attempt may fill.
    fn bars(&self, class: &Class) -> bool {
        let hold = self.class_hold(class, None);
        hold.is_some_and(|hold| hold.kind().persistence() != Persistence::UntilAttemptsEnd)
    }
}

impl PoolView<'_> {
    /// A worker's waiting attempts that are in a prioritized one's way, or may no longer start there.
    fn outdated_attempts(&self, worker: &Worker, now: Timestamp) -> Vec<(AttemptId, &'static str)> {
        let (mut outdated, mut is_in_the_way) = (Vec::new(), false);
        if worker.load.waiting == 0 {
            return outdated;
        }
        let request = self.request(worker, now);
        for Attempt { record, .. } in worker.attempts.values().rev().filter(|it| it.is_recallable())
        {
            let class = self.describe(record.job).class;
            if request.bars(&class) {
                outdated.push((record.id, "it may no longer start there"));
            } else if class.urgency.prioritized {
                is_in_the_way = true;
            } else if is_in_the_way {
                outdated.push((record.id, FOR_PRIORITIZED));
            }
        }
        outdated
    }

    /// The waiting attempts that should make way for a queued job, or go to another worker.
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
                stale.extend(ordinary.map(|it| (it.record.id, FOR_PRIORITIZED)));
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
        trips + LEAST_GAIN + Span::from_secs(there_secs).0 < wait + Span::from_secs(here_secs).0
            && !request.bars(&ready.class)
            && other.busy_owner().is_none()
            && request.total(&bucket, &job).is_eligible()
    }
}
