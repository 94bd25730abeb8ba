//! An attempt as it is stored.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::is_default;
use crate::nix::Limits;
use crate::units::Span;
use crate::worker::Measured;
use crate::{AttemptId, JobId, JobKind, Outcome, ProjectId, Timestamp, WorkerId};

/// One try of a job on one worker.
#[derive(Clone, Debug, PartialEq)]
pub struct AttemptRecord {
    pub id: AttemptId,
    pub job: JobId,
    pub worker: WorkerId,
    /// Which of the job's attempts it is, from 1.
    pub number: u32,
    /// When it was assigned. Once it has ended, this is later by [`AttemptEnd::idle`].
    pub started_at: Timestamp,
    /// What was known then.
    pub context: AttemptContext,
    /// Its highest memory reading, or 0.
    pub peak_bytes: u64,
    /// How it ended, once it has.
    pub end: Option<AttemptEnd>,
}

/// What the pool needs to adopt an attempt, and the estimator to learn from it, without its job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttemptContext {
    /// The project that it counts for.
    pub project: ProjectId,
    pub kind: JobKind,
    /// The key of the job's history. Only those of derivations are not qualified by the project.
    pub history: String,
    /// The slots that it takes.
    pub cores: u32,
    /// The counted resources that it takes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, u32>,
    /// Which ones it has of those that are its worker's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub indices: BTreeMap<String, Vec<u32>>,
    /// The memory that it reserves.
    pub predicted_bytes: u64,
    /// The time that it is expected to take.
    pub predicted_secs: f64,
    /// Whether that time is a guess, for want of a history.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_guess: bool,
    /// How long the job had waited.
    pub waited_secs: f64,
    /// The size of the inputs that the worker said it lacked.
    pub missing_bytes: Option<u64>,
    /// The number of the inputs that the worker said it lacked.
    pub missing_paths: Option<u32>,
    /// The worker's CPU score.
    pub cpu_score: Option<f64>,
    /// The limits with which it was assigned.
    #[serde(default, skip_serializing_if = "Limits::is_empty")]
    pub limits: Limits,
    /// How long it may wait on its worker for a slot, if it was assigned ahead of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_within: Option<Span>,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttemptEnd {
    /// When the attempt ended.
    pub at: Timestamp,
    pub outcome: Outcome,
    /// In a phrase. Empty on success.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// Whether it was assigned ahead, and taken back before it had a slot.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unstarted: bool,
    /// The command's exit status, if it exited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// What it took. For an attempt that was lost, `peak_bytes` is its highest reading.
    pub measured: Measured,
    /// The size of its outputs.
    #[serde(default)]
    pub output_bytes: u64,
    /// The number of its outputs.
    #[serde(default)]
    pub outputs: u32,
    /// How many other builds ran on its worker, on average over its time.
    #[serde(default)]
    pub neighbours: f64,
}

impl AttemptEnd {
    /// How long the attempt did nothing but wait for its slot.
    pub fn idle(&self) -> Duration {
        Span::from_secs(self.measured.idle_secs.unwrap_or(0.0)).0
    }
}
