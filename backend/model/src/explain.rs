//! Why a job went where it went, and why another one waits.

mod decision;
mod hold;
mod hold_table;
mod shortage;
mod summary;

pub use decision::{Decision, Defeat, Estimate, Gaps, RunnerUp, Shares};
pub use hold::{Hold, HoldKind, Persistence};
pub use shortage::{Need, ScarceNeeds, Shortage, Warning};
pub use summary::{BucketMark, HeldWorkers, KeptRoom, Progress, Summary, Wait};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{JobId, JobState, Timestamp};

/// All that can be said about where one job stands.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    /// The id of the job that is explained.
    pub job: JobId,
    /// The name that the job was submitted with.
    pub name: String,
    /// The state that the job is in now.
    pub state: JobState,
    /// The answer in one sentence.
    pub summary: String,
    /// The decision behind its latest attempt, unless it is waiting.
    pub decision: Option<Decision>,
    /// For a blocked job, the dependency at the root of the delay.
    pub root: Option<Root>,
    /// For a queued job, each worker's verdict, best first; for a blocked one, those on its root.
    pub holds: Vec<Verdict>,
    /// When a waiting job should start, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_start: Option<Timestamp>,
}

/// The dependency at the root of a delay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Root {
    /// The id of the dependency.
    pub job: JobId,
    /// The name that the dependency was submitted with.
    pub name: String,
    /// The state that the dependency is in now.
    pub state: JobState,
}

/// Why one worker is not running a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    /// The name of the worker that gives this verdict.
    pub worker: String,
    /// The hold as a phrase that follows the worker's name.
    pub reason: String,
    /// The hold with its figures, for programs to read.
    pub hold: Hold,
    /// The job's total there, unless it could never run there or the worker is away.
    pub total: Option<f64>,
    /// The shares of that total.
    #[schema(value_type = HashMap<String, f64>)]
    pub shares: Shares,
    /// What rules cannot work out there, such as "no points, as worker.labels.price is absent".
    #[serde(default, skip_serializing_if = "Gaps::is_empty")]
    #[schema(value_type = HashMap<String, String>)]
    pub gaps: Gaps,
}
