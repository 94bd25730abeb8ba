//! How attempts start and end, and what their end means for the job.

use std::time::Duration;

use tally_model::explain::Decision;
use tally_model::record::{AttemptContext, AttemptEnd, AttemptRecord, Charge, Work};
use tally_model::units::Span;
use tally_model::{AttemptId, JobKind, JobState, Outcome, Stage, Timestamp, WorkerId};
use tally_protocol::poll::AttemptResult;

use crate::Pool;
use crate::dispatch::Offer;
use crate::fleet::Attempt;
use crate::learn::history_key;

/// How long a transfer without progress is taken to be waiting for a slot, if those are full.
const LONGEST_TURN: Duration = Duration::from_secs(3600);
/// How often a job may be planned again for a path that it could not get. Each time finds all of them.
const MAX_DEFERRALS: u32 = 10;
/// How many of the workers where a job has failed it is kept from.
const REMEMBERED_FAILURES: usize = 8;

impl Pool {
    /// Whether an attempt has not ended.
    pub fn is_active(&self, attempt: AttemptId) -> bool {
        self.fleet.worker_of(attempt).is_some()
    }

    pub(crate) fn start_attempt(&mut self, offer: &Offer, now: Timestamp) {
        self.last_ids.attempt += 1;
        let (record, decision, stage) =
            self.prepare_attempt(AttemptId(self.last_ids.attempt), offer, now);
        self.begin_attempt(&record, stage, now);
        self.outbox.changes.new_attempts.push((record, decision));
    }

    /// The attempt that an offer leads to, the decision behind it, and its first stage.
    pub(crate) fn prepare_attempt(
        &self,
        id: AttemptId,
        offer: &Offer,
        now: Timestamp,
    ) -> (AttemptRecord, Decision, Stage) {
        let request = self.request(&self.fleet[offer.worker], now);
        let (scope, view) = request.look_up(offer.job).expect("an offered job is in the queue");
        let decision = request.decision(id, offer, &scope, &view);
        let job = &self.graph[offer.job];
        let is_build = scope.class.kind == JobKind::Build;
        let record = AttemptRecord {
            id,
            job: offer.job,
            worker: offer.worker,
            number: job.status.attempts + 1,
            started_at: now,
            context: AttemptContext {
                project: self.payer(request.worker, scope.class, now),
                kind: scope.class.kind,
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
            },
            peak_bytes: 0,
            end: None,
        };
        // It counts as a download at once, so that one pass cannot overfill the transfer slots.
        let stage =
            if is_build && view.missing_bytes == Some(0) { Stage::Build } else { Stage::Prefetch };
        (record, decision, stage)
    }

    pub(crate) fn begin_attempt(&mut self, record: &AttemptRecord, stage: Stage, now: Timestamp) {
        let AttemptRecord { job, worker, number, .. } = *record;
        let (limits, declared_bytes) =
            (record.context.limits, self.graph[job].definition.memory_bytes);
        let mut attempt = Attempt::new(record.clone(), limits, declared_bytes, stage, now);
        attempt.deadline = Some(now + self.settings.stall_timeout);

        let status = self.graph.status_mut(job);
        (status.attempts, status.worker) = (number, Some(worker));
        self.graph.set_state(job, JobState::Running);
        if self.graph.note_start(job) {
            // Its other jobs move to another bucket, and must be there for the very next slot.
            self.follow_graph();
            self.fill_queue();
        }
        self.fleet.add_attempt(attempt, now);
        self.note_grants(worker);
        self.learn_from_assignment(record);
        self.outbox.woken.insert(worker);
    }

    pub(crate) fn end_attempt(&mut self, id: AttemptId, mut result: AttemptResult, now: Timestamp) {
        // A run may have joined or left its job earlier in this very step.
        self.follow_runs();
        let (attempt, neighbours) = self.fleet.remove_attempt(id, now);
        let record = &attempt.record;
        if attempt.stopping {
            result.outcome = Outcome::Cancelled;
            result.message = "it was cancelled".into();
        } else if result.outcome == Outcome::Cancelled {
            result.outcome = Outcome::Lost;
        } else if !is_complete(&result, &self.graph[record.job].definition.work) {
            result.outcome = Outcome::Lost;
            result.message = "its worker did not report what it produced".into();
        }
        let paths = result.produced.iter().flat_map(|produced| produced.outputs.values().copied());
        let sizes = result.outputs.iter().map(|file| file.bytes).chain(paths);
        let highest_reading = Some(record.peak_bytes).filter(|bytes| *bytes > 0);
        result.measured.peak_bytes = result.measured.peak_bytes.max(highest_reading);
        let end = AttemptEnd {
            at: now,
            outcome: result.outcome,
            message: result.message.clone(),
            exit_code: result.exit_code,
            measured: result.measured,
            output_bytes: sizes.clone().fold(0, u64::saturating_add),
            outputs: sizes.count() as u32,
            neighbours,
        };
        self.learn_from_end(record, &end);
        self.follow_history(record);
        if !self.hold_for_kept_copy(record, &result) {
            self.judge_worker(record, &result, now);
            if !attempt.stopping {
                self.conclude_job(&attempt, result, now);
            }
        }
        self.charge(record, &end);
        self.outbox.changes.ended_attempts.push((id, end));
    }

    fn charge(&mut self, attempt: &AttemptRecord, end: &AttemptEnd) {
        // The run of an attempt that was being stopped may be gone.
        let job = self.graph.get(attempt.job);
        let run = self.graph.visible_run(attempt.job, |it| it == attempt.context.project);
        self.outbox.changes.charges.push(Charge {
            task: run.and_then(|run| run.record.task.clone()),
            failed_job: end.outcome != Outcome::Cancelled
                && job.is_some_and(|job| job.status.state == JobState::Failed),
            ..Charge::new(attempt, end)
        });
    }

    /// Finishes the job, or queues it again with the wait that it has earned.
    fn conclude_job(&mut self, attempt: &Attempt, result: AttemptResult, now: Timestamp) {
        let id = attempt.record.job;
        let retries = self.graph[id].definition.retries;
        let limits = self.graph[id].definition.limits();
        if result.outcome == Outcome::TimedOut
            && attempt.limits.most_generous(limits) != attempt.limits
        {
            let why = format!("{}, but a run that has joined it allows more", result.message);
            self.graph.status_mut(id).progress.message = Some(why.into());
            return self.graph.set_state(id, JobState::Queued);
        }
        let substituting = attempt.record.context.kind == JobKind::Substitution;
        let lacks_a_path = self.graph[id].definition.work.derivation().is_some();
        let progress = &mut *self.graph.status_mut(id).progress;
        if result.outcome == Outcome::OutOfMemory {
            let not_enough = attempt.reserved_bytes().max(result.measured.peak_bytes.unwrap_or(0));
            progress.raised_peak_bytes = not_enough.saturating_add(not_enough / 2);
        }
        // Each broken worker may turn a job away once for nothing. More would never end.
        let is_excused = result.blameless
            && !progress.failed_on.contains(&attempt.record.worker)
            && progress.failed_on.len() < REMEMBERED_FAILURES;
        let is_better_elsewhere = match result.outcome {
            Outcome::WorkerFault => true,
            Outcome::Failed | Outcome::TimedOut | Outcome::Stalled => !substituting,
            // A kill for memory has its own remedy, and a loss says nothing about the pairing.
            _ => false,
        };
        if is_better_elsewhere {
            let mut workers = Vec::from_iter(
                progress.failed_on.iter().copied().filter(|it| *it != attempt.record.worker),
            );
            workers.push(attempt.record.worker);
            progress.failed_on =
                workers[workers.len().saturating_sub(REMEMBERED_FAILURES)..].into();
        }
        let (spent, allowed) = match result.outcome {
            Outcome::Succeeded => {
                (progress.outputs, progress.produced) = (result.outputs.into(), result.produced);
                let ready = self.graph.succeed(id, now);
                for dependent in &ready {
                    self.graph.status_mut(*dependent).progress.released_by = Some(id);
                }
                return self
                    .fleet
                    .edit(attempt.record.worker, |worker| worker.reports.suggest(ready));
            }
            _ if !attempt.delivered => return self.graph.set_state(id, JobState::Queued),
            Outcome::Deferred if lacks_a_path && progress.deferrals >= MAX_DEFERRALS => {
                (&mut progress.deferrals, 0)
            }
            Outcome::Deferred => {
                progress.deferrals += u32::from(lacks_a_path);
                (progress.message, progress.produced) = (None, result.produced);
                return self.graph.defer(id);
            }
            // An upstream's trouble only defers it, so this would happen again.
            Outcome::Failed | Outcome::TimedOut if substituting => (&mut progress.interruptions, 0),
            Outcome::Failed | Outcome::TimedOut => {
                (&mut progress.failures, retries.saturating_add(1))
            }
            Outcome::WorkerFault if is_excused => {
                progress.message = Some(result.message.into());
                return self.graph.set_state(id, JobState::Queued);
            }
            Outcome::WorkerFault
            | Outcome::OutOfMemory
            | Outcome::Lost
            | Outcome::Stalled
            | Outcome::Cancelled => (&mut progress.interruptions, self.settings.max_attempts),
        };
        *spent += 1;
        if *spent < allowed {
            progress.message = Some(result.message.into());
            return self.graph.set_state(id, JobState::Queued);
        }
        if substituting {
            (progress.must_build, progress.deferrals) = (true, 0);
            progress.message = Some(format!("its substitution failed: {}", result.message).into());
            return self.graph.defer(id);
        }
        let why = match attempt.record.number {
            1 => result.message,
            attempts => format!("{} (the last of {attempts} attempts)", result.message),
        };
        self.graph.abandon(id, JobState::Failed, &why, now);
    }

    /// Ends all of a worker's attempts as lost.
    pub(crate) fn lose_attempts(&mut self, worker: WorkerId, why: &str, now: Timestamp) {
        for id in Vec::from_iter(self.fleet[worker].attempts.keys().copied()) {
            self.end_attempt(id, AttemptResult::new(Outcome::Lost, why), now);
        }
    }

    /// Acts on every deadline that has passed.
    pub(crate) fn expire(&mut self, now: Timestamp) {
        let passed = |deadline: &mut Timestamp| *deadline <= now;
        for id in self.fleet.overdue(now) {
            let lease_ended = self.fleet.edit(id, |worker| {
                worker.online_until.take_if(passed);
                worker.review_at.take_if(passed);
                worker.activating.take_if(|(_, until)| passed(until));
                worker.bench.take_if(|bench| passed(&mut bench.until));
                worker.lease_until.take_if(passed).is_some()
            });
            self.fleet.reconsider(id);
            if let Some(after) = self.settings.abandon_after {
                self.release_unconfirmed(id, |unconfirmed| unconfirmed.since + after <= now);
            }
            if lease_ended {
                for attempt in Vec::from_iter(self.fleet[id].attempts.keys().copied()) {
                    self.mark_unconfirmed(id, attempt, now);
                }
                let why = format!("its worker was silent for {}", Span(self.settings.lease));
                self.lose_attempts(id, &why, now);
            }
            let attempts = self.fleet[id].attempts.values();
            let overdue =
                attempts.filter(|attempt| attempt.deadline.is_some_and(|deadline| deadline <= now));
            for attempt in Vec::from_iter(overdue.map(|attempt| attempt.record.id)) {
                self.give_up_on(id, attempt, now);
            }
        }
    }

    /// A transfer that waits for one of the farm's slots makes no progress either.
    fn may_be_waiting_its_turn(&self, attempt: &Attempt, now: Timestamp) -> bool {
        let (transfers, slots) = match attempt.stage {
            Stage::Prefetch => (self.fleet.counts.downloads, self.settings.download_slots),
            Stage::Upload => (self.fleet.counts.uploads, self.settings.upload_slots),
            Stage::Build => return false,
        };
        attempt.reported
            && slots > 0
            && transfers > slots
            && now.since(attempt.stage_since) < LONGEST_TURN
    }

    /// Ends an attempt whose stage has lasted too long, and tells the worker to stop it.
    fn give_up_on(&mut self, worker: WorkerId, id: AttemptId, now: Timestamp) {
        let attempt = &self.fleet[worker].attempts[&id];
        if self.may_be_waiting_its_turn(attempt, now) {
            let deadline = Some(now + self.settings.stall_timeout);
            return self.fleet.edit(worker, |worker| {
                _ = worker.attempts.entry(id).and_modify(|attempt| attempt.deadline = deadline)
            });
        }
        let stall = Span(self.settings.stall_timeout);
        let result = match (attempt.stage, attempt.limits.timeout) {
            _ if !attempt.reported => AttemptResult::new(
                Outcome::Stalled,
                format!("its worker did not start it within {stall}"),
            ),
            (Stage::Build, Some(timeout)) => {
                AttemptResult::new(Outcome::TimedOut, format!("ran past its timeout of {timeout}"))
            }
            (stage, _) => AttemptResult::new(
                Outcome::Stalled,
                format!("its {stage} made no progress for {stall}"),
            ),
        };
        let stray = attempt.reported.then_some((id, attempt.stage, attempt.record.peak_bytes));
        self.mark_unconfirmed(worker, id, now);
        self.end_attempt(id, result, now);
        self.fleet.edit(worker, |worker| worker.strays.extend(stray));
        self.outbox.woken.insert(worker);
    }
}

/// Whether a result holds what its outcome promises for this work.
fn is_complete(result: &AttemptResult, work: &Work) -> bool {
    let produced = result.produced.as_deref();
    match (result.outcome, work, work.derivation()) {
        (Outcome::Succeeded, _, Some((_, outputs))) => produced.is_some_and(|produced| {
            outputs.values().all(|path| produced.outputs.contains_key(path))
        }),
        (Outcome::Succeeded, Work::Fetch(_), _) => {
            produced.is_some_and(|produced| produced.source.is_some())
        }
        (Outcome::Deferred, Work::Evaluation(_), _) => {
            produced.is_some_and(|produced| !produced.imports.is_empty())
        }
        (outcome, _, derivation) => outcome != Outcome::Deferred || derivation.is_some(),
    }
}
