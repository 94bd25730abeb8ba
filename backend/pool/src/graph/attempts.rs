//! What the start and the end of an attempt mean for its job.

use tally_model::nix::{Limits, StorePath};
use tally_model::record::{AttemptEnd, AttemptRecord, Charge};
use tally_model::{JobId, JobKind, JobState, Outcome, Timestamp};
use tally_protocol::poll::AttemptResult;

use super::Graph;

/// How often a job may be planned again for a path that it could not get. Each time finds all of
/// them.
const MAX_DEFERRALS: u32 = 10;
/// How many of the workers where a job has failed it is kept from.
const REMEMBERED_FAILURES: usize = 8;
/// Beyond this many paths with a kept copy, each further one counts as any other fault.
const MAX_KEPT_COPIES: usize = 64;

/// An attempt that has ended, as far as its job is concerned.
pub(crate) struct EndedAttempt<'a> {
    pub(crate) record: &'a AttemptRecord,
    /// The limits that its worker enforced.
    pub(crate) limits: Limits,
    pub(crate) reserved_bytes: u64,
    /// Whether its worker may have started it.
    pub(crate) delivered: bool,
    /// Whether it was killed for memory, and no worker that could run the job has more.
    pub(crate) outgrew_the_farm: bool,
}

impl Graph {
    /// Has a job run. Returns whether a cohort begins with it.
    pub(crate) fn begin_attempt(&mut self, attempt: &AttemptRecord) -> bool {
        let status = self.status_mut(attempt.job);
        (status.attempts, status.worker) = (attempt.number, Some(attempt.worker));
        self.set_state(attempt.job, JobState::Running);
        self.note_start(attempt.job)
    }

    /// Finishes the job, or queues it again. Returns the dependents that this makes ready.
    pub(crate) fn conclude(
        &mut self,
        attempt: &EndedAttempt,
        result: AttemptResult,
        max_attempts: u32,
        now: Timestamp,
    ) -> Vec<JobId> {
        if result.outcome != Outcome::Succeeded {
            self.retry_or_fail(attempt, result, max_attempts, now);
            return Vec::new();
        }
        let id = attempt.record.job;
        let progress = &mut *self.status_mut(id).progress;
        (progress.outputs, progress.produced) = (result.outputs.into(), result.produced);
        let ready = self.succeed(id, now);
        for dependent in &ready {
            self.status_mut(*dependent).progress.released_by = Some(id);
        }
        ready
    }

    /// Queues a job again with the wait that it has earned, unless it has used up its attempts.
    fn retry_or_fail(
        &mut self,
        attempt: &EndedAttempt,
        result: AttemptResult,
        max_attempts: u32,
        now: Timestamp,
    ) {
        let id = attempt.record.job;
        let retries = self[id].definition.retries;
        let limits = self[id].definition.limits();
        if result.outcome == Outcome::TimedOut
            && attempt.limits.most_generous(limits) != attempt.limits
        {
            let why = format!("{}, but a run that has joined it allows more", result.message);
            self.status_mut(id).progress.message = Some(why.into());
            return self.set_state(id, JobState::Queued);
        }
        let substituting = attempt.record.context.kind == JobKind::Substitution;
        let lacks_a_path = self[id].definition.work.derivation().is_some();
        let progress = &mut *self.status_mut(id).progress;
        if result.outcome == Outcome::OutOfMemory {
            let not_enough = attempt.reserved_bytes.max(result.measured.peak_bytes.unwrap_or(0));
            progress.raised_peak_bytes = not_enough.saturating_add(not_enough / 2);
        }
        if let Some(cores @ 2..) = result.measured.build_cores.filter(|_| attempt.outgrew_the_farm)
        {
            progress.max_build_cores = Some(cores / 2);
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
            _ if !attempt.delivered || result.unstarted => {
                return self.set_state(id, JobState::Queued);
            }
            Outcome::Deferred if lacks_a_path && progress.deferrals >= MAX_DEFERRALS => {
                (&mut progress.deferrals, 0)
            }
            Outcome::Deferred => {
                progress.deferrals += u32::from(lacks_a_path);
                (progress.message, progress.produced) = (None, result.produced);
                return self.defer(id);
            }
            // An upstream's trouble only defers it, so this would happen again.
            Outcome::Failed | Outcome::TimedOut if substituting => (&mut progress.interruptions, 0),
            Outcome::Failed | Outcome::TimedOut => {
                (&mut progress.failures, retries.saturating_add(1))
            }
            Outcome::WorkerFault if is_excused => {
                progress.message = Some(result.message.into());
                return self.set_state(id, JobState::Queued);
            }
            // A fault, a kill for memory, a loss or a stall.
            _ => (&mut progress.interruptions, max_attempts),
        };
        *spent += 1;
        if *spent < allowed {
            progress.message = Some(result.message.into());
            return self.set_state(id, JobState::Queued);
        }
        if substituting {
            (progress.must_build, progress.deferrals) = (true, 0);
            progress.message = Some(format!("its substitution failed: {}", result.message).into());
            return self.defer(id);
        }
        let why = match attempt.record.number {
            1 => result.message,
            attempts => format!("{} (the last of {attempts} attempts)", result.message),
        };
        self.abandon(id, JobState::Failed, &why, now);
    }

    /// Queues a job again at no cost, since its worker has another copy of a path and cannot
    /// replace it. Returns whether it does.
    pub(crate) fn requeue_for_kept_copy(
        &mut self,
        id: JobId,
        path: &StorePath,
        message: &str,
    ) -> bool {
        let progress = &mut *self.status_mut(id).progress;
        if !progress.kept_copies.contains(path) {
            if progress.kept_copies.len() >= MAX_KEPT_COPIES {
                return false;
            }
            progress.kept_copies = progress.kept_copies.iter().chain([path]).cloned().collect();
        }
        progress.message = Some(message.into());
        self.set_state(id, JobState::Queued);
        true
    }

    /// What an attempt costs its project. Call it once the job has taken in the attempt's end.
    pub(crate) fn charge(&self, attempt: &AttemptRecord, end: &AttemptEnd) -> Charge {
        // The run of an attempt that was being stopped may be gone.
        let job = self.get(attempt.job);
        let run = self.visible_run(attempt.job, |it| it == attempt.context.project);
        Charge {
            task: run.and_then(|run| run.record.task.clone()),
            failed_job: end.outcome != Outcome::Cancelled
                && job.is_some_and(|job| job.status.state == JobState::Failed),
            ..Charge::new(attempt, end)
        }
    }
}
