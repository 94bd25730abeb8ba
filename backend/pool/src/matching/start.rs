//! Turning an offer into an attempt.

use tally_model::explain::Decision;
use tally_model::record::{AttemptContext, AttemptRecord};
use tally_model::units::Span;
use tally_model::{AttemptId, JobKind, ProjectId, Stage, Timestamp, WorkerId};
use tally_protocol::poll::Ticket;
use tally_rules::{Estimate, Points};

use super::dispatcher::Dispatcher;
use super::offer::Offer;
use super::view::PoolView;
use crate::fleet::{Attempt, Worker};
use crate::history::history_key;
use crate::queue::Class;

impl Dispatcher<'_> {
    pub(super) fn start_attempt(&mut self, offer: &Offer, now: Timestamp) -> AttemptId {
        let id = AttemptId(self.fleet.last_attempt().0 + 1);
        let (attempt, decision) = self.pool().prepare_attempt(id, offer, now);
        let record = self.begin_attempt(attempt, now);
        self.effects.changes.new_attempts.push((record, decision));
        self.follow_graph();
        id
    }

    /// Takes up an attempt of a queued job that a worker is running already.
    pub(crate) fn adopt_attempt(
        &mut self,
        worker: WorkerId,
        id: AttemptId,
        ticket: &Ticket,
        now: Timestamp,
    ) {
        self.enqueue_now(ticket.job);
        let offer = Offer::imposed(worker, ticket.job, Points::ZERO, None);
        let (mut attempt, _) = self.pool().prepare_attempt(id, &offer, now);
        let record = &mut attempt.record;
        (record.number, record.context.indices) = (ticket.number, ticket.indices.clone());
        let record = self.begin_attempt(attempt, now);
        self.effects.changes.adopted_attempts.push(record);
    }

    fn begin_attempt(&mut self, attempt: Attempt, now: Timestamp) -> AttemptRecord {
        let record = attempt.record.clone();
        if self.graph.begin_attempt(&record) {
            // The cohort's other jobs move to another bucket, and must be there for the very next
            // slot.
            self.follow_graph();
            self.fill_queue();
        }
        self.fleet.assign(attempt, self.settings, now);
        self.history.learn_from_assignment(&record);
        record
    }
}

impl PoolView<'_> {
    /// The attempt that an offer leads to, and the decision behind it.
    fn prepare_attempt(&self, id: AttemptId, offer: &Offer, now: Timestamp) -> (Attempt, Decision) {
        let request = self.request(&self.fleet[offer.worker], now);
        let (bucket, view) = request.look_up(offer.job).expect("an offered job is in the queue");
        let decision = request.decision(id, offer, &bucket, &view);
        let job = &self.graph[offer.job];
        let is_build = bucket.class.kind == JobKind::Build;
        let record = AttemptRecord {
            id,
            job: offer.job,
            worker: offer.worker,
            number: job.status.attempts + 1,
            started_at: now,
            context: AttemptContext {
                project: self.payer(request.worker, bucket.class, now),
                kind: bucket.class.kind,
                history: history_key(job),
                cores: job.definition.requirements.cores,
                resources: job.definition.requirements.resources.clone(),
                indices: self
                    .fleet
                    .free_indices(request.worker, &job.definition.requirements.resources),
                is_guess: view.is_guess(),
                predicted_bytes: decision.reserved_bytes,
                predicted_secs: decision.estimate.secs,
                waited_secs: view.waited_secs,
                missing_bytes: view.missing_bytes.filter(|_| is_build),
                missing_paths: view.missing_paths.filter(|_| is_build),
                cpu_score: request.worker.info.cpu_score,
                limits: job.definition.limits(),
                start_within: decision.ahead.then(|| Span(request.worker.patience())),
            },
            peak_bytes: 0,
            end: None,
        };
        // It counts as a download at once, so that one pass cannot overfill the transfer slots.
        let stage =
            if is_build && view.missing_bytes == Some(0) { Stage::Build } else { Stage::Prefetch };
        let (limits, declared_bytes) = (record.context.limits, job.definition.memory_bytes);
        let mut attempt = Attempt::new(record, limits, declared_bytes, stage, now);
        let estimate = Estimate::new(&view, &request.view, &bucket.instance);
        attempt.prefetch_secs = estimate.prefetch_secs();
        attempt.build_secs = Some(estimate.secs() - estimate.transfer_secs());
        (attempt, decision)
    }

    /// The project that an attempt counts for: of those that may start it, the least served.
    fn payer(&self, worker: &Worker, class: &Class, now: Timestamp) -> ProjectId {
        let by_service = self.settings.policy.behaviour().bill_least_served;
        let rank = |project: &ProjectId| {
            let is_held = self.class_hold_for(*project, worker, class, None, now).is_some();
            // The bits of floats that are not negative sort as the floats do.
            let running = self.fleet.running_secs(Some(*project)).to_bits();
            (is_held, self.history.fairness().place(*project).filter(|_| by_service), running)
        };
        class.payers.iter().copied().min_by_key(rank).unwrap_or(class.project)
    }
}
