//! Workers as the scheduler sees them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::poll::{Metrics, WorkerInfo};
use crate::state::words;
use crate::{AttemptId, JobId, Stage, Timestamp, WorkerId};

words! {
    /// Whether a worker takes work.
    WorkerState {
        /// It does, and has none.
        Idle = "idle",
        /// It does, and has some.
        Busy = "busy",
        /// It finishes what it has, and then leaves.
        Draining = "draining",
        /// It gets no work for a while, after a fault of its own.
        Benched = "benched",
        /// It gets no work until it has more free disk space.
        LowDisk = "low_disk",
        /// It is not calling.
        Offline = "offline",
    }
}

/// A worker as the scheduler sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Worker {
    /// Its id.
    pub id: WorkerId,
    /// What it is and offers.
    #[serde(flatten)]
    pub info: WorkerInfo,
    /// Its state.
    pub state: WorkerState,
    /// Why it is benched.
    pub fault: Option<String>,
    /// When it last called.
    pub seen_at: Timestamp,
    /// The slots that its attempts take.
    pub used_slots: u32,
    /// Its load.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The memory that its builds reserve.
    pub reserved_bytes: u64,
    /// The room that it keeps for a waiting job.
    pub kept: Option<Kept>,
    /// Its moving average over downloads.
    pub download_bps: Option<f64>,
    /// Its moving average over uploads.
    pub upload_bps: Option<f64>,
    /// Its moving average over writes to its own disk.
    pub disk_bps: Option<f64>,
    /// What it is doing, in the projects that the caller may see.
    pub attempts: Vec<ActiveAttempt>,
    /// How many attempts it has in other projects.
    pub other_attempts: u32,
}

/// Room that a worker keeps for a waiting job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Kept {
    /// The job, if the caller may see it.
    pub job: Option<JobId>,
    /// The memory.
    pub bytes: u64,
    /// The slots.
    pub cores: u32,
}

/// An attempt that has not ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ActiveAttempt {
    /// Its id.
    pub id: AttemptId,
    /// Its job.
    pub job: JobId,
    /// The job's name, unless the attempt is being stopped.
    pub name: Option<String>,
    /// What it is doing.
    pub stage: Stage,
    /// Since when.
    pub stage_since: Timestamp,
    /// When it was assigned.
    pub started_at: Timestamp,
    /// The time that it is expected to take.
    pub predicted_secs: f64,
    /// The memory that it reserves.
    pub reserved_bytes: u64,
}
