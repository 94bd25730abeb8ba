//! An attempt on a pretend worker, and the phases that it goes through.

use std::time::Duration;

use tally_model::nix::Produced;
use tally_model::units::Span;
use tally_model::worker::{Measured, Transfer};
use tally_model::{AttemptId, Outcome, Stage};
use tally_protocol::poll::{AttemptReport, AttemptResult};

use crate::scenario::output_path;
use crate::schedule::{Attempt, secs};

/// In order. A phase that is free takes no time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// The assignment is on its way.
    Latency,
    Download,
    /// It was assigned ahead, has its inputs, and has no slot yet.
    Idle,
    Build,
    Upload,
}

pub(super) struct Running {
    pub(super) id: AttemptId,
    /// Its outcome is the one that it is heading for.
    pub(super) attempt: Attempt,
    pub(super) phase: Phase,
    pub(super) measured: Measured,
    /// The memory that it holds.
    pub(super) held_bytes: Option<u64>,
    /// When its build runs past its timeout.
    pub(super) deadline: Option<Duration>,
    /// While it waits for a slot: when it is handed back.
    pub(super) start_by: Option<Duration>,
    /// When the next job took its slots, as it was only uploading.
    pub(super) left_at: Option<Duration>,
    /// When it was assigned, plus the time for which it has been idle.
    pub(super) counted_from: Duration,
    phase_start: Duration,
    /// When the phase ends at the present `stretch`.
    phase_end: Duration,
    /// How many times longer the phase takes than it would alone.
    stretch: f64,
}

impl Running {
    pub(super) fn new(id: AttemptId, attempt: Attempt, latency: Duration) -> Self {
        Self {
            id,
            attempt,
            phase: Phase::Latency,
            measured: Measured::default(),
            held_bytes: None,
            deadline: None,
            start_by: None,
            left_at: None,
            counted_from: attempt.start,
            phase_start: attempt.start,
            phase_end: attempt.start + latency,
            stretch: 1.0,
        }
    }

    /// Begins a phase that would take this long alone.
    pub(super) fn enter(&mut self, phase: Phase, alone_secs: f64, now: Duration) {
        (self.phase, self.phase_start, self.stretch) = (phase, now, 1.0);
        self.phase_end = now.saturating_add(Span::from_secs(alone_secs).0);
    }

    /// Has the rest of the phase go at another pace.
    pub(super) fn restretch(&mut self, stretch: f64, now: Duration) {
        if stretch != self.stretch {
            let rest_secs = secs(self.phase_end.saturating_sub(now)) * stretch / self.stretch;
            self.phase_end = now.saturating_add(Span::from_secs(rest_secs).0);
            self.stretch = stretch;
        }
    }

    pub(super) fn next_event(&self) -> Duration {
        self.deadline.into_iter().chain(self.start_by).fold(self.phase_end, Duration::min)
    }

    pub(super) fn is_cut_short(&self) -> bool {
        self.next_event() < self.phase_end
    }

    /// The phase that has just ended, as a transfer.
    pub(super) fn transfer(&self, bytes: u64, paths: u32, now: Duration) -> Transfer {
        let offset_secs = secs(self.phase_start.saturating_sub(self.counted_from));
        Transfer { bytes, paths, offset_secs, secs: self.phase_secs(now) }
    }

    pub(super) fn phase_secs(&self, now: Duration) -> f64 {
        secs(now - self.phase_start)
    }

    pub(super) fn report(&self) -> AttemptReport {
        let stage = match self.phase {
            Phase::Latency | Phase::Download => Stage::Prefetch,
            Phase::Idle | Phase::Build => Stage::Build,
            Phase::Upload => Stage::Upload,
        };
        let waiting = self.start_by.is_some();
        AttemptReport { waiting, peak_bytes: self.held_bytes, ..AttemptReport::new(self.id, stage) }
    }

    pub(super) fn final_report(&self) -> AttemptReport {
        let outcome = self.attempt.outcome;
        let output_bytes = self.measured.upload.map_or(0, |upload| upload.bytes);
        let produced = (outcome == Outcome::Succeeded).then(|| {
            let outputs = [(output_path(self.attempt.job), output_bytes)].into();
            Box::new(Produced { outputs, ..Produced::default() })
        });
        let unstarted = outcome == Outcome::Deferred;
        let result = AttemptResult {
            produced,
            unstarted,
            measured: self.measured,
            ..AttemptResult::new(outcome, "")
        };
        AttemptReport { result: Some(result), ..self.report() }
    }
}
