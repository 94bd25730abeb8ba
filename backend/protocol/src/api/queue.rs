//! The jobs that have not finished, and what holds them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::record::JobCounts;
use crate::{JobId, RunId, Timestamp};

/// The queue at a glance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Queue {
    /// The jobs of all running runs.
    pub counts: JobCounts,
    /// Queued jobs: prioritized ones first, then those that have waited longest.
    pub jobs: Vec<QueuedJob>,
}

/// A job that is ready and waits for a worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueuedJob {
    /// Its id.
    pub id: JobId,
    /// The run that submitted it.
    pub run: RunId,
    /// Its name.
    pub name: String,
    /// Whether it is prioritized.
    pub prioritized: bool,
    /// When it began to wait.
    pub ready_at: Timestamp,
    /// Its total on the worker that is nearest to taking it.
    pub total: Option<f64>,
    /// Why it waits, in one sentence.
    pub summary: String,
}
