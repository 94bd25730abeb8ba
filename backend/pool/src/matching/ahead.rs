//! Assigning a job to a busy worker just before a slot is free, so that the slot waits for neither a
//! call nor a download.
//!
//! The job is the worker's best as the worker will be with one build less. Its memory, resources and
//! limits are taken at once, beside those of the running attempts, so it does not matter which of
//! them it follows. Wherever that could cost a better job its turn, nothing is assigned ahead.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use tally_model::{JobId, JobKind, JobState, Timestamp, WorkerId};
use tally_rules::Job;

use super::dispatcher::Dispatcher;
use super::offer::Offer;
use super::request::{BucketView, Request};
use super::view::PoolView;
use crate::fleet::Worker;
use crate::queue::{Class, Costs};

/// How many workers with a free slot are asked whether they could take a job instead.
pub(super) const MAX_FREE_WORKERS: usize = 32;
/// How many dependents of each running job are compared with the job that would follow it.
const MAX_DEPENDENTS: usize = 64;

#[derive(Default)]
pub(super) struct Ahead {
    /// The workers that should have a slot free soon, and have no job for it.
    pub(super) wanting: BTreeSet<WorkerId>,
    /// The workers that have changed, or whose attempts' jobs have, since the last recalls.
    pub(super) to_recheck: BTreeSet<WorkerId>,
    /// The queued jobs that have been handed back. They wait for a slot that is really free.
    pub(super) handed_back: FxHashSet<JobId>,
}

impl Dispatcher<'_> {
    /// Assigns a job for each of a busy worker's slots that should be free within its lead.
    pub(super) fn fill_ahead(&mut self, id: WorkerId, now: Timestamp) {
        while let Some(due_at) = self.pool().next_job_due(&self.fleet[id], now) {
            if self.queue.is_empty() || self.is_pass_over() {
                self.matcher.ahead.wanting.insert(id);
                return;
            } else if due_at > now {
                return self.review_by(id, Some(due_at));
            }
            self.fleet.edit_matching(id, |state| state.looks_ahead = true);
            let assigned = self.offer_ahead(id, now).inspect(|offer| self.accept(offer, now));
            self.fleet.edit_matching(id, |state| state.looks_ahead = false);
            if assigned.is_none() {
                self.matcher.ahead.wanting.insert(id);
                return;
            }
        }
    }

    fn offer_ahead(&mut self, id: WorkerId, now: Timestamp) -> Option<Offer> {
        self.weigh_alternatives(id, now);
        let offer = self.pool().offer(&self.fleet[id], now)?;
        if let Some(deadline) = self.await_better_job(&offer, now) {
            self.review_by(id, Some(deadline));
            return None;
        }
        self.pool().may_go_ahead(&offer, now).then_some(offer)
    }
}

impl PoolView<'_> {
    /// When a busy worker should get its next job, if it may get one ahead at all.
    fn next_job_due(&self, worker: &Worker, now: Timestamp) -> Option<Timestamp> {
        let lead = worker.lead()?;
        let is_open = worker.takes_work()
            && !worker.load.available
            && worker.has_room_to_wait()
            && worker.orphans.is_empty()
            && worker.busy_owner().is_none()
            && worker.matching.kept.is_none()
            // A gate has its say just before a start, and the worker would not ask again.
            && !self.controls.has_gates(self.settings);
        Some(is_open.then(|| worker.forecast_slots(now))?.next_free? - lead)
    }

    fn may_go_ahead(&self, offer: &Offer, now: Timestamp) -> bool {
        let worker = &self.fleet[offer.worker];
        let Some((class, entry)) = self.queue.get(offer.job) else { return false };
        let request = self.request(worker, now);
        let could_start_there = |other: &Worker| {
            let request = self.request(other, now);
            request.with_inputs(class, offer.job, &entry.costs).is_some_and(|(bucket, job)| {
                request.total(&bucket, &job).is_eligible()
                    && request.control_hold(&bucket, &job, &entry.costs).is_none()
            })
        };
        class.kind == JobKind::Build
            && !self.matcher.ahead.handed_back.contains(&offer.job)
            && (class.urgency.prioritized || !self.has_prioritized_job_for(worker))
            && !self.fleet.available().take(MAX_FREE_WORKERS).any(could_start_there)
            // Room is kept only on a worker with a free slot, which this one would never have.
            && !request.crowds_out_any()
            && !request.is_about_to_release_better(offer)
    }

    pub(super) fn has_prioritized_job_for(&self, worker: &Worker) -> bool {
        self.queue.buckets().any(|(class, tree)| {
            class.urgency.prioritized
                && worker.mismatch(&class.requirements, tree.extremes.best.declared_bytes).is_none()
        })
    }
}

impl Request<'_> {
    /// The views of a job that need not be in the queue, as if the worker had reported having all its
    /// inputs. Nothing if the worker could never run it.
    pub(super) fn with_inputs<'c>(
        &self,
        class: &'c Class,
        id: JobId,
        costs: &Costs,
    ) -> Option<(BucketView<'c>, Job<'c>)> {
        if self.worker.mismatch(&class.requirements, costs.declared_bytes).is_some() {
            return None;
        }
        let bucket = self.bucket_view(class);
        let job = self.job_view(&bucket, costs);
        Some((bucket, Job { id: id.0, missing_bytes: Some(0), missing_paths: Some(0), ..job }))
    }

    /// Whether the worker's attempts are all that some job waits for which would go before an offer's.
    /// Without this, a chain would lose its slot at every step.
    fn is_about_to_release_better(&self, offer: &Offer) -> bool {
        let graph = self.pool.graph;
        let is_nearly_ready = |id: &&JobId| {
            let job = &graph[**id];
            let is_under_way = |need: &JobId| {
                matches!(graph[*need].status.state, JobState::Running | JobState::Succeeded)
            };
            job.status.state == JobState::Blocked
                && job.unmet as usize <= self.worker.attempts.len()
                && job.needs.iter().all(is_under_way)
        };
        let is_better = |id: &JobId| {
            let ready = self.pool.describe(*id);
            let costs = Costs { ready_at: self.now, ..ready.entry.costs };
            self.with_inputs(&ready.class, *id, &costs).is_some_and(|(bucket, job)| {
                let total = self.total(&bucket, &job).points;
                job.prioritized && !graph[offer.job].urgency.prioritized
                    || (total, Reverse(*id)) > (offer.total, Reverse(offer.job))
            })
        };
        let attempts = self.worker.attempts.values().filter(|attempt| !attempt.stopping);
        attempts
            .flat_map(|attempt| graph[attempt.record.job].dependents.iter().take(MAX_DEPENDENTS))
            .filter(is_nearly_ready)
            .any(is_better)
    }
}
