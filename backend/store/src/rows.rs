//! What queries return. The service turns these rows into the API's bodies, so either can change
//! without the other.

use std::collections::BTreeMap;

use tally_model::nix::{Produced, RunOrigin, StorePath};
use tally_model::record::{AttemptEnd, JobCounts, JobDefinition, Terms};
use tally_model::units::Span;
use tally_model::{
    AttemptId, File, JobId, JobKind, JobState, Outcome, RunId, RunState, Timestamp, WorkerId,
};

/// Which part of a list to read.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    /// The `next` of the page before.
    pub after: Option<i64>,
    pub limit: u32,
}

impl Cursor {
    pub fn first(limit: u32) -> Self {
        Self { after: None, limit }
    }

    /// Cuts a page from the items that follow the cursor. It has a next if any are left over.
    pub fn page<T>(self, mut items: Vec<T>, id: impl Fn(&T) -> i64) -> Page<T> {
        let more = items.len() > self.limit as usize;
        items.truncate(self.limit as usize);
        Page { next: items.last().filter(|_| more).map(id), items }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Where the next page starts, unless this is the last.
    pub next: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunRow {
    pub id: RunId,
    pub project: String,
    pub task: Option<String>,
    pub submitter: String,
    pub state: RunState,
    pub prioritized: bool,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub counts: JobCounts,
    pub terms: Terms,
    pub revision: Option<String>,
    pub origin: RunOrigin,
    pub pinned: bool,
    /// Whether it was cancelled as its commit had been built before.
    pub unchanged: bool,
    /// How many of its failed jobs stand for errors of evaluation, which no retry can mend.
    pub errors: u64,
}

/// The columns of a job that lists need. `worker` and `started_at` are its latest attempt's.
#[derive(Clone, Debug, PartialEq)]
pub struct JobRow {
    pub id: JobId,
    pub run: RunId,
    pub project: String,
    pub prioritized: bool,
    pub name: String,
    pub kind: JobKind,
    pub state: JobState,
    pub worker: Option<String>,
    pub attempts: u32,
    pub ready_at: Option<Timestamp>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub message: Option<String>,
    /// Whether this is how it ended for `run`, and it has gone on in another.
    pub went_on: bool,
    pub can_retry: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobDetailRow {
    pub job: JobRow,
    pub definition: JobDefinition,
    pub needs: Vec<JobId>,
    /// The runs in scope that the job is part of.
    pub runs: Vec<RunId>,
    pub outputs: Vec<File>,
    pub produced: Option<Box<Produced>>,
    pub history: Vec<AttemptRow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttemptRow {
    pub id: AttemptId,
    pub number: u32,
    pub worker: String,
    pub cpu_score: Option<f64>,
    pub started_at: Timestamp,
    pub start_within: Option<Span>,
    pub predicted_secs: f64,
    pub predicted_bytes: u64,
    pub end: Option<AttemptEnd>,
}

/// The start of an attempt, with the name, kind and derivation of its job.
#[derive(Clone, Debug, PartialEq)]
pub struct StartRow {
    pub id: AttemptId,
    pub job: JobId,
    pub number: u32,
    pub name: String,
    pub kind: JobKind,
    pub derivation: Option<StorePath>,
    pub worker: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TargetRow {
    pub attribute: String,
    pub derivation: Option<StorePath>,
    pub outputs: BTreeMap<String, StorePath>,
    pub job: Option<JobId>,
    pub state: JobState,
    pub left_out: Option<String>,
    pub message: Option<String>,
}

/// When and where an attempt ran.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpanRow {
    pub job: JobId,
    pub worker: WorkerId,
    pub started_at: Timestamp,
    pub end: Option<(Timestamp, Outcome)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TimelineRows {
    pub attempts: Vec<SpanRow>,
    /// Whether the run is so large that these are the attempts of an even sample of its jobs.
    pub is_sample: bool,
    pub workers: BTreeMap<WorkerId, String>,
}

/// A job on a critical path.
#[derive(Clone, Debug, PartialEq)]
pub struct PathStepRow {
    pub job: JobId,
    /// When it last became ready.
    pub ready_at: Option<Timestamp>,
    /// The first one first.
    pub attempts: Vec<PathAttemptRow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PathAttemptRow {
    pub worker: WorkerId,
    pub started_at: Timestamp,
    /// How long the job had been ready when the attempt was assigned.
    pub waited_secs: f64,
    /// Its estimate, unless that was a guess.
    pub usual_secs: Option<f64>,
    pub end: Option<AttemptEnd>,
}

impl PathAttemptRow {
    /// When its job had become ready.
    pub fn ready_at(&self) -> Timestamp {
        let idle = self.end.as_ref().map(AttemptEnd::idle).unwrap_or_default();
        self.started_at - (idle + Span::from_secs(self.waited_secs).0)
    }
}

/// A page of a worker's attempts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkerHistoryRows {
    /// Each attempt follows its job's id and name.
    pub attempts: Vec<(JobId, String, AttemptRow)>,
    /// How many attempts of projects that are out of scope lie among them.
    pub other_attempts: u64,
    pub next: Option<i64>,
}

/// The sums over one step of time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ActivityRow {
    pub start: Timestamp,
    pub succeeded: u64,
    pub failed: u64,
    pub started: u64,
    pub mean_wait_secs: Option<f64>,
    pub longest_wait_secs: Option<f64>,
}

/// The usage in a range of time, which is rounded outward to the steps that are kept.
#[derive(Clone, Debug, PartialEq)]
pub struct UsageRows {
    pub from: Timestamp,
    pub to: Timestamp,
    pub rows: Vec<UsageRow>,
    /// How many attempts in the range are in none of the rows.
    pub other_attempts: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct UsageRow {
    pub project: String,
    pub worker: Option<String>,
    pub task: Option<String>,
    pub attempts: u64,
    pub outcomes: BTreeMap<Outcome, u64>,
    pub slot_secs: f64,
    pub cpu_secs: f64,
    pub memory_byte_secs: f64,
}
