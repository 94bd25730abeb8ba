//! What matching notes on a worker from one pass to the next.

use std::time::Duration;

use tally_model::{JobId, Timestamp, WorkerId};

use super::reports::Reports;

#[derive(Default)]
pub(crate) struct MatchingState {
    pub(crate) reports: Reports,
    pub(crate) kept: Option<Kept>,
    /// Since when some job has been waiting for room here.
    pub(crate) crowded_since: Option<Timestamp>,
    /// The worker whose report it waits for before it takes its best job.
    pub(crate) awaiting: Option<WorkerId>,
    /// The job about which it waits for a gate's answer before it takes another, and until when.
    pub(crate) awaiting_gate: Option<(JobId, Timestamp)>,
    /// Other workers that its best jobs are held for.
    pub(crate) alternatives: Vec<Alternative>,
    /// Whether a job is being chosen for it ahead, so that it is seen with one slot free.
    pub(crate) looks_ahead: bool,
    /// When time alone may give it something to do.
    pub(crate) review_at: Option<Timestamp>,
}

impl MatchingState {
    pub(super) fn step_clock(&mut self, step: impl Fn(&mut Timestamp) + Copy) {
        let times = [
            self.crowded_since.as_mut(),
            self.review_at.as_mut(),
            self.kept.as_mut().and_then(|kept| kept.starts_at.as_mut()),
            self.awaiting_gate.as_mut().map(|(_, until)| until),
        ];
        times.into_iter().flatten().for_each(step);
        self.alternatives.iter_mut().for_each(|alternative| step(&mut alternative.deadline));
        self.reports.step_clock(step);
    }
}

/// Room that a worker keeps for a waiting job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kept {
    pub(crate) job: JobId,
    pub(crate) need: Room,
    /// Whether the job was prioritized, and so did not have to wait for this.
    pub(crate) by_priority: bool,
    /// With backfill: when enough attempts should have ended for the job to start.
    pub(crate) starts_at: Option<Timestamp>,
    /// What the job needs beyond what those attempts will free, and so of what is free now.
    pub(crate) withheld: Room,
}

/// An amount of slots and memory on a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Room {
    pub(crate) cores: u32,
    pub(crate) bytes: u64,
}

impl Kept {
    /// The time that a job has to be done in, to go ahead of this one.
    pub(crate) fn window(self, now: Timestamp) -> Option<Duration> {
        self.starts_at.map(|start| start.since(now))
    }
}

/// Another worker that would finish a job sooner than the one that this is noted for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Alternative {
    pub(crate) job: JobId,
    pub(crate) worker: WorkerId,
    /// From now until the job would end there.
    pub(crate) secs: f64,
    /// When the job has waited for as long as it stood to gain.
    pub(crate) deadline: Timestamp,
}
