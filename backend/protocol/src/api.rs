//! The requests and replies of the routes under `/api/v1`.

mod access;
mod error;
mod fleet;
mod follow;
mod history;
mod insight;
mod policy;
mod queue;
mod settings;
mod worker;

pub use access::*;
pub use error::*;
pub use fleet::*;
pub use follow::*;
pub use history::*;
pub use insight::*;
pub use policy::*;
pub use queue::*;
pub use settings::*;
pub use worker::*;

use serde::{Deserialize, Serialize};
use tally_model::record::{AttemptEnd, JobCounts, JobDefinition};
use tally_model::{AttemptId, Digest, File, JobId, JobKind, JobState, RunId, RunState, Timestamp};
use utoipa::{IntoParams, ToSchema};

/// The header with which a request for a run may be repeated, and still starts only one.
pub const IDEMPOTENCY_KEY: &str = "Idempotency-Key";
/// The header of a log reply that names the attempt whose log it is.
pub const LOG_ATTEMPT_HEADER: &str = "tally-attempt";
/// The header of a log reply that holds the offset to ask for next.
pub const LOG_OFFSET_HEADER: &str = "tally-next-offset";
/// The header of a log reply that is `true` once that attempt has ended and all its log is read.
pub const LOG_COMPLETE_HEADER: &str = "tally-complete";
/// The most bytes of log in one request or reply.
pub const MAX_LOG_CHUNK_BYTES: usize = 1 << 20;
/// The most digests in one question to the cache.
pub const MAX_DIGESTS: usize = 10_000;

/// The token in the value of an `Authorization` header, if its scheme is `Bearer`.
pub fn bearer_token(header: &[u8]) -> Option<&str> {
    let (scheme, token) = str::from_utf8(header).ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Part of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    /// The items.
    pub items: Vec<T>,
    /// Pass this as `after` to get the next page. Absent on the last one.
    pub next: Option<i64>,
}

/// Which part of a list to get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    pub after: Option<i64>,
    /// The most items: 100 unless given, and never more than 1,000.
    pub limit: Option<u32>,
}

impl Paging {
    /// The most items on any page.
    pub const MAX_LIMIT: u32 = 1000;

    /// The most items on this page.
    pub fn limit(self) -> u32 {
        self.limit.unwrap_or(100).clamp(1, Self::MAX_LIMIT)
    }
}

/// Which runs to list. They come newest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RunFilter {
    /// Only those of this project.
    pub project: Option<String>,
    /// Only those in this state.
    pub state: Option<RunState>,
}

/// Which jobs to list. They come in the order of their ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct JobFilter {
    /// Only those of this run.
    pub run: Option<RunId>,
    /// Only those of this project.
    pub project: Option<String>,
    /// Only those in this state.
    pub state: Option<JobState>,
}

/// Makes a request for a run into a long poll.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RunWait {
    /// Wait up to this long, and at most 60 s, for the run to end.
    pub wait_secs: Option<f64>,
    /// Also stop waiting once the number of its finished jobs is not this one.
    pub finished: Option<u64>,
    /// Attend the run, which keeps an attached one from lapsing. It takes the right to cancel it.
    #[serde(default)]
    pub attend: bool,
}

/// Which part of a job's log to get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// The number of the attempt, from 1. Defaults to the latest.
    pub attempt: Option<u32>,
    /// Start at this byte.
    pub offset: Option<u64>,
    /// Instead, start this many bytes before the end.
    pub tail: Option<u64>,
    /// Wait up to this long, and at most 60 s, for more log or for the attempt to start or end.
    pub wait_secs: Option<f64>,
}

/// Part of a log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogChunk {
    /// The number of the attempt, or nothing if the job has had none.
    pub attempt: Option<u32>,
    /// The text, as the command wrote it.
    pub bytes: Vec<u8>,
    /// The offset after it.
    pub next_offset: u64,
    /// Whether there will be no more: the attempt has ended, or the job finished without one.
    pub complete: bool,
}

/// Where a worker's piece of log belongs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogAppend {
    /// The offset of its first byte. What the service has already is skipped.
    pub offset: u64,
    /// Whether the log ends with it. The answer then waits until the log would outlast the service.
    #[serde(default)]
    pub last: bool,
}

/// How much of a log the service has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LogLength {
    /// The offset to send next. It is below the one sent if the service lacks what came before.
    pub bytes: u64,
    /// Whether the log has reached the size limit, so that the service drops the rest.
    pub full: bool,
}

/// Some content, named by its hashes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Digests {
    /// The hashes.
    pub digests: Vec<Digest>,
}

/// A run that has been accepted and stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Submitted {
    /// Its id.
    pub run: RunId,
    /// Reasons why some of it may wait for long, such as a feature that no worker has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The effect of cancelling, retrying or prioritizing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Affected {
    /// How many jobs it changed, dependencies and dependents included.
    pub jobs: u64,
}

/// The effect of modifying a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Modified {
    /// How many jobs it changed.
    pub jobs: u64,
    /// What the submission filter had to say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Run {
    /// Its id.
    pub id: RunId,
    /// Its owner.
    pub project: String,
    /// What it is a run of.
    pub task: Option<String>,
    /// The name of the token that submitted it.
    pub submitter: String,
    /// Its state.
    pub state: RunState,
    /// Whether a superuser prioritized all of it.
    pub prioritized: bool,
    /// Its place under `priority-fifo`: higher goes first.
    pub priority: i32,
    /// Whether its jobs go on together, regardless of fair share.
    pub cohort: bool,
    /// When it was submitted.
    pub created_at: Timestamp,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
    /// When it should end, if it is running, a worker is online and it was asked for by its id.
    pub expected_end: Option<Timestamp>,
    /// Its jobs, counted by state.
    pub counts: JobCounts,
}

/// A job in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Job {
    /// Its id.
    pub id: JobId,
    /// The run that submitted it.
    pub run: RunId,
    /// Its owner.
    pub project: String,
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: JobKind,
    /// Its state.
    pub state: JobState,
    /// Whether it is prioritized: itself, through its run, or because a prioritized job needs it.
    pub prioritized: bool,
    /// The worker of its latest attempt.
    pub worker: Option<String>,
    /// How many attempts it has had.
    pub attempts: u32,
    /// When it began to wait.
    pub ready_at: Option<Timestamp>,
    /// When its latest attempt was assigned.
    pub started_at: Option<Timestamp>,
    /// When it finished.
    pub ended_at: Option<Timestamp>,
    /// Why it did not succeed, or why its last attempt did not.
    pub message: Option<String>,
}

/// All of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobDetail {
    /// What a list shows of it.
    #[serde(flatten)]
    pub job: Job,
    /// What it is.
    pub definition: JobDefinition,
    /// The jobs that must succeed first.
    pub needs: Vec<JobId>,
    /// Every run that it is part of, in the projects that the caller may see.
    pub runs: Vec<RunId>,
    /// What it produced, if it is a command.
    pub outputs: Vec<File>,
    /// The same for Nix work.
    pub produced: Option<Box<tally_model::nix::Produced>>,
    /// Its attempts, the first one first.
    pub history: Vec<Attempt>,
}

/// One try of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    /// Its id.
    pub id: AttemptId,
    /// Which of the job's attempts it is, from 1.
    pub number: u32,
    /// Its worker.
    pub worker: String,
    /// That worker's CPU score.
    pub cpu_score: Option<f64>,
    /// When it was assigned.
    pub started_at: Timestamp,
    /// The time that it was expected to take.
    pub predicted_secs: f64,
    /// The memory that it was expected to need.
    pub predicted_bytes: u64,
    /// How it ended, once it has.
    pub end: Option<AttemptEnd>,
}
