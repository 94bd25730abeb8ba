//! Workers as the scheduler sees them.

use serde::{Deserialize, Serialize};
use tally_model::record::Admission;
use tally_model::worker::WorkerInfo;
use tally_model::{AttemptId, JobId, Labels, Stage, Timestamp, WorkerId, words};
use utoipa::ToSchema;

use crate::poll::Metrics;

words! {
    /// Whether a worker takes work.
    WorkerState {
        /// It does, and has none.
        Idle = "idle",
        /// It does, and has some.
        Busy = "busy",
        /// It gets none until a superuser approves it.
        Unapproved = "unapproved",
        /// It gets none until a superuser resumes it.
        Paused = "paused",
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

impl WorkerState {
    pub fn takes_work(self) -> bool {
        matches!(self, Self::Idle | Self::Busy)
    }
}

/// A worker as the scheduler sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Worker {
    pub id: WorkerId,
    /// What it is and offers.
    #[serde(flatten)]
    pub info: WorkerInfo,
    pub state: WorkerState,
    /// What a superuser has decided about it, which holds while it is offline too.
    pub admission: Admission,
    /// Whether it will exit once its attempts have ended, whatever it is told.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_leaving: bool,
    /// Why, in their words.
    pub note: Option<String>,
    /// The projects that it is limited to, if it is, of those that the caller may see.
    pub projects: Option<Vec<String>>,
    /// Why it is benched.
    pub fault: Option<String>,
    /// When it last called.
    pub seen_at: Timestamp,
    /// The slots that its attempts take.
    pub used_slots: u32,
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
    /// The attempts that it may still be running although they were given up on.
    #[serde(rename = "doubts")]
    pub unconfirmed: Vec<UnconfirmedAttempt>,
}

/// Room that a worker keeps for a waiting job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Kept {
    /// The job, if the caller may see it.
    pub job: Option<JobId>,
    /// The memory that is kept.
    pub bytes: u64,
    /// The slots that are kept.
    pub cores: u32,
    /// When the job should start, if that has been worked out for backfill.
    pub starts_at: Option<Timestamp>,
}

/// An attempt that has not ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ActiveAttempt {
    pub id: AttemptId,
    pub job: JobId,
    /// The job's name, unless the attempt is being stopped.
    pub name: Option<String>,
    /// What it is doing.
    pub stage: Stage,
    /// Whether it was assigned ahead, and has no slot yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waiting: bool,
    /// When it entered its present stage.
    pub stage_since: Timestamp,
    /// When it was assigned.
    pub started_at: Timestamp,
    /// The time that it is expected to take.
    pub predicted_secs: f64,
    /// The memory that it reserves.
    pub reserved_bytes: u64,
}

impl ActiveAttempt {
    /// What it is doing, in a word.
    pub fn activity(&self) -> &'static str {
        if self.waiting && self.stage == Stage::Build { "waiting" } else { self.stage.as_str() }
    }
}

/// An attempt whose fate is unknown, and which therefore still counts against limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct UnconfirmedAttempt {
    /// Its job, if the caller may see that.
    pub job: Option<JobId>,
    /// When it was given up on.
    pub since: Timestamp,
}

words! {
    /// What a superuser does to a worker.
    WorkerAction {
        /// Lets a new worker take work.
        Approve = "approve",
        /// Gives it no more work. What it has goes on.
        Pause = "pause",
        /// Gives it work again.
        Resume = "resume",
        /// Has it finish what it has, and then exit. Should it return, it is paused.
        Drain = "drain",
        /// Requeues its attempts, and refuses it from now on.
        Remove = "remove",
        /// Stops counting its attempts whose fate is unknown against limits.
        Abandon = "abandon",
    }
}

/// What goes with an action on a worker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkerNote {
    /// Why, on one line. All who see the worker read it while the worker is paused or draining.
    pub note: Option<String>,
}

/// The only projects for which a worker is to work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkerProjects {
    /// Their names, or none to lift the limit. Projects are created on first use.
    pub projects: Vec<String>,
}

/// A change to a worker's labels. It wins over what the worker reports, restarts included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkerLabels {
    /// Whether to undo all earlier changes first.
    pub reset: bool,
    /// The names of the labels to take away.
    pub remove: Vec<String>,
    /// The labels to add or replace.
    pub set: Labels,
}

/// What came of an action on a worker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct WorkerChanged {
    pub name: String,
    /// How it stands now.
    pub admission: Admission,
}
