//! An attempt that has not ended.

use tally_model::nix::Limits;
use tally_model::record::AttemptRecord;
use tally_model::{JobKind, ProjectId, Stage, Timestamp};

use super::worker::Crowding;

/// It outlives its job if that is cancelled, so it carries all that it needs.
pub(crate) struct Attempt {
    pub(crate) record: AttemptRecord,
    /// The limits that its worker enforces.
    pub(crate) limits: Limits,
    /// Whether the worker takes another time limit while the attempt runs.
    pub(crate) takes_timeouts: bool,
    pub(crate) declared_bytes: u64,
    pub(crate) stage: Stage,
    pub(crate) stage_since: Timestamp,
    pub(crate) progress: u64,
    /// When the pool gives up on the present stage.
    pub(crate) deadline: Option<Timestamp>,
    /// Whether the worker's latest call listed it. If not, the assignment is sent again.
    pub(crate) reported: bool,
    /// Whether the worker may have started it. If not, losing it is not held against the job.
    pub(crate) delivered: bool,
    /// Its job is cancelled, and it holds its slots and memory until the worker confirms.
    pub(crate) stopping: bool,
    pub(super) crowding_at_start: Crowding,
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
            crowding_at_start: Crowding::default(),
        }
    }

    pub(crate) fn project(&self) -> ProjectId {
        self.record.context.project
    }

    pub(crate) fn is_build(&self) -> bool {
        self.record.context.kind == JobKind::Build
    }

    pub(crate) fn reserved_bytes(&self) -> u64 {
        self.record.context.predicted_bytes.max(self.record.peak_bytes)
    }

    /// Its predicted time in whole milliseconds, which add and subtract without drift.
    pub(super) fn work(&self) -> u64 {
        const YEAR_SECS: f64 = 365.0 * 86_400.0;
        (self.record.context.predicted_secs.min(YEAR_SECS) * 1000.0) as u64
    }
}
