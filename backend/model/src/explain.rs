//! Why a job went where it went, and why another one waits.

mod hold;
mod kind;

pub use hold::Hold;
pub use kind::HoldKind;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{AttemptId, JobId, JobState, Timestamp};

/// The points that each rule gave, in the policy's order.
pub type Shares = IndexMap<String, f64>;

/// All that can be said about where one job stands.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    /// The job.
    pub job: JobId,
    /// Its name.
    pub name: String,
    /// Its state.
    pub state: JobState,
    /// The answer in one sentence.
    pub summary: String,
    /// The decision behind its latest attempt, unless it is waiting.
    pub decision: Option<Decision>,
    /// For a blocked job, the dependency at the root of the delay.
    pub root: Option<Root>,
    /// For a queued job, each worker's verdict, best first; for a blocked one, those on its root.
    pub holds: Vec<Verdict>,
}

/// The dependency at the root of a delay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Root {
    /// The job.
    pub job: JobId,
    /// Its name.
    pub name: String,
    /// Its state.
    pub state: JobState,
}

/// The record of one assignment.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Decision {
    /// The attempt that it started.
    pub attempt: AttemptId,
    /// When.
    pub at: Timestamp,
    /// The worker's name.
    pub worker: String,
    /// The policy in force.
    pub policy: String,
    /// The sum of the shares.
    pub total: f64,
    /// The points that each rule gave, in the policy's order.
    #[schema(value_type = HashMap<String, f64>)]
    pub shares: Shares,
    /// How long the job was expected to take.
    pub estimate: Estimate,
    /// The memory that was reserved for it.
    pub reserved_bytes: u64,
    /// Whether it went first because the worker had kept room for it.
    #[serde(default)]
    pub kept: bool,
    /// Whether it went ahead of a job that room was kept for, since it should end in time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub backfilled: bool,
    /// The superuser who sent it to this worker, in which case the shares decided nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_hand: Option<String>,
    /// The next best jobs for this worker, vetoed ones included.
    pub runners_up: Vec<RunnerUp>,
    /// How many more there were, in projects that the caller may not see.
    #[serde(default)]
    pub hidden_runners_up: u32,
    /// What the rules saw of this job and the runners-up, as `tally score` reads it.
    #[schema(value_type = Object)]
    pub snapshot: Box<RawValue>,
}

impl Decision {
    /// What decided, as a clause, if it was not the shares alone.
    pub fn remark(&self) -> Option<String> {
        match &self.by_hand {
            Some(name) => {
                Some(format!("{name} sent it there by hand, so the shares decided nothing"))
            }
            None if self.kept => Some("it went first because room was kept for it".into()),
            None if self.backfilled => Some(
                "it went ahead of a job that waits for room, since it should end in time".into(),
            ),
            None => None,
        }
    }
}

/// How long a job is expected to take on a worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Estimate {
    /// In all.
    pub secs: f64,
    /// By part, such as `download` or `build`. Parts of zero are left out.
    pub parts: IndexMap<String, f64>,
    /// The inputs that were unknown, so that a fallback stood in for them.
    pub fallbacks: Vec<String>,
}

/// A job that a decision passed over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunnerUp {
    /// The job.
    pub job: JobId,
    /// The sum of its shares.
    pub total: f64,
    /// The points that each rule gave it.
    #[schema(value_type = HashMap<String, f64>)]
    pub shares: Shares,
    /// The rules that vetoed it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vetoes: Vec<String>,
}

/// Why one worker is not running a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    /// The worker's name.
    pub worker: String,
    /// The hold as a phrase that follows the worker's name.
    pub reason: String,
    /// The hold for programs.
    pub hold: Hold,
    /// The job's total there, unless it could never run there or the worker is away.
    pub total: Option<f64>,
    /// The shares of that total.
    #[schema(value_type = HashMap<String, f64>)]
    pub shares: Shares,
}
