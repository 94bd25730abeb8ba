//! What an attempt adds to the rollups, which outlive it.

use super::{AttemptEnd, AttemptRecord};
use crate::{Outcome, ProjectId, Timestamp, WorkerId};

/// What one attempt used. The API's `Usage` defines the figures.
#[derive(Clone, Debug, PartialEq)]
pub struct Charge {
    /// The project that it counts for.
    pub project: ProjectId,
    /// The task of its job's run.
    pub task: Option<String>,
    pub worker: WorkerId,
    /// When the attempt ended.
    pub at: Timestamp,
    pub outcome: Outcome,
    /// Whether its job failed with it.
    pub failed_job: bool,
    /// Its slots times its duration.
    pub slot_secs: f64,
    pub cpu_secs: f64,
    /// Its peak memory times its duration.
    pub memory_byte_secs: f64,
}

impl Charge {
    /// The charge for an attempt of no task, whose job has not failed.
    pub fn new(attempt: &AttemptRecord, end: &AttemptEnd) -> Self {
        /// Whatever a worker reports, sums must stay finite, or no later commit could add to them.
        const MOST_CPU_SECS: f64 = 1e12;
        let secs = end.at.since(attempt.started_at).as_secs_f64();
        let bytes = end.measured.peak_bytes.unwrap_or(attempt.context.predicted_bytes);
        let cpu_secs = end.measured.cpu_secs.filter(|secs| (0.0..MOST_CPU_SECS).contains(secs));
        Self {
            project: attempt.context.project,
            task: None,
            worker: attempt.worker,
            at: end.at,
            outcome: end.outcome,
            failed_job: false,
            slot_secs: secs * f64::from(attempt.context.cores),
            cpu_secs: cpu_secs.unwrap_or(0.0),
            memory_byte_secs: secs * bytes as f64,
        }
    }
}
