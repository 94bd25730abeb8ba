//! An attempt that has not ended.

use std::time::Duration;

use tally_model::nix::Limits;
use tally_model::record::{AttemptEnd, AttemptRecord, Work};
use tally_model::units::Span;
use tally_model::{JobKind, Outcome, ProjectId, Stage, Timestamp};
use tally_protocol::poll::{AttemptReport, AttemptResult};

use crate::graph::{EndedAttempt, Graph};
use crate::settings::Settings;

/// An attempt has overrun once it has taken this many times its estimate.
pub(super) const OVERRUN: f64 = 1.5;

/// More than any worker's patience, after which it hands a waiting attempt back.
const LONGEST_WAIT_FOR_SLOT: Duration = Duration::from_secs(30);

/// An attempt outlives its job if that is cancelled, so it carries all that it needs.
pub(crate) struct Attempt {
    pub(crate) record: AttemptRecord,
    /// The limits that its worker enforces.
    pub(crate) limits: Limits,
    /// Whether the worker takes another time limit while the attempt runs.
    pub(crate) takes_timeouts: bool,
    pub(crate) declared_bytes: u64,
    pub(crate) stage: Stage,
    pub(crate) stage_since: Timestamp,
    /// Whether it was assigned ahead, and has not been reported to have a slot.
    pub(crate) waiting: bool,
    /// Why its worker is told to hand it back, if it is.
    pub(crate) recall: Option<&'static str>,
    /// The estimates for two of its stages. They are not stored, so a restart forgets them.
    pub(crate) prefetch_secs: f64,
    pub(crate) build_secs: Option<f64>,
    pub(crate) progress: u64,
    /// When the pool gives up on the present stage.
    pub(crate) deadline: Option<Timestamp>,
    /// Whether the worker's latest call listed it. If not, the assignment is sent again.
    pub(crate) reported: bool,
    /// Whether the worker may have started it. If not, losing it is not held against the job.
    pub(crate) delivered: bool,
    /// Its job is cancelled, and it holds its slots and memory until the worker confirms.
    pub(crate) stopping: bool,
    pub(super) concurrency_at_start: Concurrency,
}

impl Attempt {
    pub(crate) fn new(
        record: AttemptRecord,
        limits: Limits,
        declared_bytes: u64,
        stage: Stage,
        now: Timestamp,
    ) -> Self {
        Self {
            waiting: record.context.start_within.is_some(),
            recall: None,
            prefetch_secs: 0.0,
            build_secs: None,
            record,
            limits,
            takes_timeouts: false,
            declared_bytes,
            stage,
            stage_since: now,
            progress: 0,
            deadline: None,
            reported: false,
            delivered: false,
            stopping: false,
            concurrency_at_start: Concurrency::default(),
        }
    }

    pub(crate) fn project(&self) -> ProjectId {
        self.record.context.project
    }

    pub(super) fn is_build(&self) -> bool {
        self.record.context.kind == JobKind::Build
    }

    /// Whether its processes have ended, and only its outputs are left to send.
    pub(crate) fn is_uploading(&self) -> bool {
        self.is_build() && self.stage == Stage::Upload
    }

    pub(crate) fn is_recallable(&self) -> bool {
        self.waiting && self.recall.is_none() && !self.stopping
    }

    /// When it should have its inputs.
    pub(super) fn inputs_at(&self) -> Timestamp {
        let secs = if self.stage == Stage::Prefetch { self.prefetch_secs } else { 0.0 };
        self.record.started_at + Span::from_secs(secs).0
    }

    pub(crate) fn reserved_bytes(&self) -> u64 {
        self.record.context.predicted_bytes.max(self.record.peak_bytes)
    }

    /// When it should end: by its estimate, or failing that before it overruns.
    pub(crate) fn expected_end(&self, now: Timestamp) -> Option<Timestamp> {
        let after = |factor: f64| {
            self.record.started_at + Span::from_secs(self.record.context.predicted_secs * factor).0
        };
        [after(1.0), after(OVERRUN)].into_iter().find(|end| *end > now)
    }

    /// When it should have ended, by its estimate or else by its time limit.
    pub(crate) fn latest_end(&self, now: Timestamp) -> Option<Timestamp> {
        let by_estimate = self.expected_end(now).filter(|_| !self.record.context.is_guess);
        let by_limit = self.limits.timeout.map(|limit| (self.record.started_at + limit.0).max(now));
        by_estimate.into_iter().chain(by_limit).chain(self.stopping.then_some(now)).min()
    }

    pub(crate) fn is_unsent(&self) -> bool {
        !self.reported && !self.stopping && self.recall.is_none()
    }

    /// Takes in a report. Returns its peak if that has risen, to be stored.
    pub(super) fn hear(
        &mut self,
        report: &AttemptReport,
        settings: &Settings,
        now: Timestamp,
    ) -> Option<u64> {
        // A worker that has taken the lifting of its limit reports none.
        let is_new = (self.takes_timeouts || report.timeout.is_some())
            && std::mem::replace(&mut self.limits.timeout, report.timeout) != report.timeout;
        self.takes_timeouts = report.timeout.is_some();
        let has_moved = (self.stage, self.waiting) != (report.stage, report.waiting);
        let first = is_new
            || !self.delivered
            || has_moved
            || (self.deadline.is_none() && self.limits.timeout.is_some());
        if has_moved {
            (self.stage, self.waiting, self.stage_since) = (report.stage, report.waiting, now);
            self.recall.take_if(|_| !report.waiting && report.result.is_none());
        }
        match self.stage {
            Stage::Build if first && self.waiting => {
                self.deadline = Some(now + settings.stall_timeout + LONGEST_WAIT_FOR_SLOT);
            }
            // The worker enforces the timeout. This is for one that fails to.
            Stage::Build if first => {
                self.deadline = self.limits.timeout.map(|timeout| now + timeout.0 + settings.lease)
            }
            Stage::Prefetch | Stage::Upload if first || report.progress != self.progress => {
                self.deadline = Some(now + settings.stall_timeout);
            }
            _ => {}
        }
        (self.progress, self.reported, self.delivered) = (report.progress, true, true);
        let peak = report.peak_bytes.filter(|peak| *peak > self.record.peak_bytes)?;
        self.record.peak_bytes = peak.min(i64::MAX.unsigned_abs());
        report.result.is_none().then_some(self.record.peak_bytes)
    }

    /// Corrects a worker's result where the pool knows better, and makes the record of the end.
    pub(crate) fn end(
        &mut self,
        result: &mut AttemptResult,
        graph: &Graph,
        neighbours: f64,
        now: Timestamp,
    ) -> AttemptEnd {
        let record = &self.record;
        result.unstarted &= result.outcome == Outcome::Deferred;
        let age_secs = now.since(record.started_at).as_secs_f64();
        // One that was last heard of waiting is taken to have waited for as long as it could.
        let longest_wait = record.context.start_within.filter(|_| self.waiting);
        let idle_secs = match result.unstarted {
            true => Some(age_secs),
            false => result.measured.idle_secs.or(longest_wait.map(|span| span.0.as_secs_f64())),
        };
        result.measured.idle_secs = idle_secs.filter(|secs| *secs > 0.0).map(|it| it.min(age_secs));
        if self.stopping {
            result.outcome = Outcome::Cancelled;
            result.message = "it was cancelled".into();
        } else if result.unstarted {
            let why = self.recall.unwrap_or("no slot became free in time");
            result.message = format!("it was sent ahead and taken back, as {why}");
        } else if result.outcome == Outcome::Cancelled {
            result.outcome = Outcome::Lost;
        } else if !is_complete(result, &graph[record.job].definition.work) {
            result.outcome = Outcome::Lost;
            result.message = "its worker did not report what it produced".into();
        }
        let paths = result.produced.iter().flat_map(|produced| produced.outputs.values().copied());
        let sizes = result.outputs.iter().map(|file| file.bytes).chain(paths);
        let highest_reading = Some(record.peak_bytes).filter(|bytes| *bytes > 0);
        result.measured.peak_bytes = result.measured.peak_bytes.max(highest_reading);
        let end = AttemptEnd {
            at: now,
            unstarted: result.unstarted,
            outcome: result.outcome,
            message: result.message.clone(),
            exit_code: result.exit_code,
            measured: result.measured,
            output_bytes: sizes.clone().fold(0, u64::saturating_add),
            outputs: sizes.count() as u32,
            neighbours,
        };
        self.record.started_at = self.record.started_at + end.idle();
        end
    }

    pub(crate) fn as_ended(&self, outgrew_the_farm: bool) -> EndedAttempt<'_> {
        let Self { ref record, limits, delivered, .. } = *self;
        EndedAttempt {
            record,
            limits,
            reserved_bytes: self.reserved_bytes(),
            delivered,
            outgrew_the_farm,
        }
    }

    /// Its predicted time in whole milliseconds, which add and subtract without drift.
    pub(super) fn work(&self) -> u64 {
        const YEAR_SECS: f64 = 365.0 * 86_400.0;
        (self.record.context.predicted_secs.min(YEAR_SECS) * 1000.0) as u64
    }
}

/// The number of running builds, summed over time.
#[derive(Clone, Copy, Default)]
pub(super) struct Concurrency {
    pub(super) build_secs: f64,
    pub(super) at: Timestamp,
}

impl Concurrency {
    pub(super) fn mean_builds_since(self, earlier: Self) -> f64 {
        let secs = self.at.since(earlier.at).as_secs_f64();
        if secs > 0.0 { (self.build_secs - earlier.build_secs) / secs } else { 0.0 }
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
