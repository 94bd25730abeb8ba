//! What operators have decided about workers and resources.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{AttemptId, JobId, Label, ProjectId, ReservationId, Timestamp, WorkerId, words};

/// What the farm holds about a worker, as opposed to what the worker says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AdminState {
    /// Whether it may take work.
    pub admission: Admission,
    /// Why not, in an operator's words.
    pub note: Option<String>,
    /// The only projects that it works for, with their names, unless there are none.
    pub projects: BTreeMap<ProjectId, String>,
    /// Counts of its resources that replace those that it reports.
    pub resources: BTreeMap<String, u32>,
    /// Labels that replace those that it reports. One without a value is taken away.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, Option<Label>>,
    /// The attempts that it may still be running although they have been given up on.
    #[serde(rename = "doubts")]
    pub unconfirmed: Vec<UnconfirmedRecord>,
    /// The boot and sequence of the last call whose reply may have handed it an attempt.
    /// Only a later call shows that it is not running that.
    pub last_grant: (u64, u64),
    /// The boot and number of the one process that speaks for it, if that has a number.
    pub process: Option<(u64, u32)>,
}

words! {
    /// Whether a worker may take work.
    #[derive(Default)]
    Admission {
        /// The worker may take work.
        #[default]
        Active = "active",
        /// Not until a superuser approves it.
        Unapproved = "unapproved",
        /// Not until it is resumed.
        Paused = "paused",
        /// It is to finish what it has and leave. Should it return, it is paused.
        Draining = "draining",
        /// Never again with this ledger.
        Removed = "removed",
    }
}

/// An attempt whose fate is unknown. It counts against limits until its worker says that it is
/// gone, or it is abandoned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnconfirmedRecord {
    pub attempt: AttemptId,
    pub job: JobId,
    pub project: ProjectId,
    /// The slots that it took.
    pub cores: u32,
    /// The memory that its job declared.
    #[serde(default)]
    pub declared_bytes: u64,
    pub resources: BTreeMap<String, u32>,
    /// Which ones of its worker's.
    pub indices: BTreeMap<String, Vec<u32>>,
    /// When it was given up on.
    pub since: Timestamp,
}

/// A worker, or some of a resource, set aside for a project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReservationRecord {
    pub id: ReservationId,
    /// Who it is for.
    pub project: ProjectId,
    pub project_name: String,
    /// The worker, unless it is of one of the farm's resources.
    pub worker: Option<WorkerId>,
    /// The resource and how many of it, unless it is of a whole worker.
    pub resource: Option<(String, u32)>,
    /// When it ends, or ended.
    pub until: Timestamp,
    /// Whether it has lapsed or been released.
    pub ended: bool,
}
