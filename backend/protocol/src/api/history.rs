//! What the farm has done: activity over time, usage and timelines.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tally_model::{JobId, JobState, Outcome, Timestamp, WorkerId, words};
use utoipa::{IntoParams, ToSchema};

use super::runs::Attempt;

words! {
    /// How far back a view of activity goes.
    ActivitySpan {
        /// In 60 steps of a minute.
        Hour = "hour",
        /// In 96 steps of 15 minutes.
        Day = "day",
        /// In 84 steps of two hours.
        Week = "week",
    }
}

impl ActivitySpan {
    /// The length of one step.
    pub const fn step(self) -> Duration {
        Duration::from_mins(match self {
            Self::Hour => 1,
            Self::Day => 15,
            Self::Week => 120,
        })
    }

    /// The number of steps.
    pub const fn steps(self) -> u32 {
        match self {
            Self::Hour => 60,
            Self::Day => 96,
            Self::Week => 84,
        }
    }
}

/// Which activity to get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ActivityQuery {
    /// An hour unless given.
    #[param(inline)]
    pub span: Option<ActivitySpan>,
}

/// What happened in one step of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ActivityPoint {
    /// When the step began.
    pub start: Timestamp,
    /// The jobs that succeeded.
    pub succeeded: u64,
    /// The jobs whose last allowed attempt failed.
    pub failed: u64,
    /// The attempts that started.
    pub started: u64,
    /// How long their jobs had waited on average, if any started.
    pub mean_wait_secs: Option<f64>,
    /// The longest of those waits.
    pub longest_wait_secs: Option<f64>,
}

words! {
    /// What usage is added up for.
    UsageBy {
        /// Each project, to the minute.
        Project = "project",
        /// Each project on each worker, in whole days of UTC.
        Worker = "worker",
        /// Each task of each project, in whole days of UTC.
        Task = "task",
    }
}

/// Which usage to get. An attempt counts wholly at the time when it ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    /// The start of the range: 30 days before its end unless given.
    pub from: Option<Timestamp>,
    /// Its end: now unless given.
    pub to: Option<Timestamp>,
    /// What each row is for: a project unless given, or unless `worker` is.
    #[param(inline)]
    pub by: Option<UsageBy>,
    /// Only that of this project.
    pub project: Option<String>,
    /// Only that on this worker.
    pub worker: Option<String>,
}

/// The usage in a range of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UsageReport {
    /// The start of the range, rounded down to what is recorded.
    pub from: Timestamp,
    /// Its end, rounded up.
    pub to: Timestamp,
    /// The most slot time first.
    pub rows: Vec<UsageRow>,
    /// The attempts that are in no row: those of other projects, and any beyond 10,000 rows.
    pub other_attempts: u64,
}

/// The usage of a project, or of part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UsageRow {
    /// The project. A job that runs share counts for the one that submitted it.
    pub project: String,
    /// The worker, if rows are by worker.
    pub worker: Option<String>,
    /// The task, if rows are by task.
    pub task: Option<String>,
    #[serde(flatten)]
    pub usage: Usage,
}

/// What some attempts used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    /// How many there were.
    pub attempts: u64,
    /// How many had each outcome, of the outcomes that occurred.
    #[schema(value_type = BTreeMap<String, u64>)]
    pub outcomes: BTreeMap<Outcome, u64>,
    /// Their time from assignment to end, multiplied by their slots.
    pub slot_secs: f64,
    /// Their processor time, where it was measured.
    pub cpu_secs: f64,
    /// Their time, multiplied by their peak memory or, where none was measured, their reservation.
    pub memory_byte_secs: f64,
}

impl Usage {
    /// How many attempts had this outcome.
    pub fn count(&self, outcome: Outcome) -> u64 {
        self.outcomes.get(&outcome).copied().unwrap_or(0)
    }
}

impl AddAssign<&Self> for Usage {
    fn add_assign(&mut self, other: &Self) {
        self.attempts += other.attempts;
        for (outcome, count) in &other.outcomes {
            *self.outcomes.entry(*outcome).or_default() += count;
        }
        self.slot_secs += other.slot_secs;
        self.cpu_secs += other.cpu_secs;
        self.memory_byte_secs += other.memory_byte_secs;
    }
}

/// Which finished jobs to find.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct JobSearch {
    /// Only those that this project submitted.
    pub project: Option<String>,
    /// Only those in this state.
    pub state: Option<JobState>,
    /// Only those that require this system.
    pub system: Option<String>,
    /// Only those whose name holds this, whatever the case of its ASCII letters.
    pub name: Option<String>,
}

/// Part of a worker's past, newest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkerHistory {
    /// The attempts in the projects that the caller sees.
    pub attempts: Vec<PastAttempt>,
    /// How many of other projects lie among them.
    pub other_attempts: u64,
    /// Where the next part starts.
    pub next: Option<i64>,
}

/// An attempt, apart from its job.
#[derive(Clone, Debug, PartialEq)]
pub struct PastAttempt {
    pub job: JobId,
    pub name: String,
    pub attempt: Attempt,
}

/// When and where a run's jobs ran, and the chain that decides its end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// Its attempts, by start.
    pub attempts: Vec<TimelineAttempt>,
    /// Whether the run is so large that these are those of an even sample of its jobs.
    pub is_sample: bool,
    /// The critical path so far. The end of each job made the next one ready.
    pub path: Vec<PathStep>,
    /// The longest chain still to run. It starts with the last job of `path`.
    pub ahead: Vec<StepAhead>,
    /// The names of all workers.
    pub workers: BTreeMap<WorkerId, String>,
    /// The names of all these jobs if they are few, and else of the path's longest steps.
    pub names: BTreeMap<JobId, String>,
}

/// An attempt on a timeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimelineAttempt {
    pub job: JobId,
    pub worker: WorkerId,
    /// When it was assigned.
    pub started_at: Timestamp,
    /// When and how it ended.
    pub end: Option<(Timestamp, Outcome)>,
}

/// A job on a critical path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathStep {
    pub job: JobId,
    /// They add up to the time from the end of the step before it to its own.
    pub times: StepTimes,
    /// How many attempts it had in that time, and the last of them.
    pub attempts: u32,
    pub attempt: Option<TimelineAttempt>,
    /// What its history said that an attempt takes.
    pub usual_secs: Option<f64>,
}

/// Where the time of a step went.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StepTimes {
    /// It had yet to be submitted or planned, or had failed and was yet to be retried.
    pub not_ready_secs: f64,
    /// It was ready, and had no slot.
    pub waited_secs: f64,
    /// In attempts that did not succeed.
    pub failed_secs: f64,
    pub transfer_secs: f64,
    pub ran_secs: f64,
}

impl StepTimes {
    pub fn total_secs(&self) -> f64 {
        self.not_ready_secs
            + self.waited_secs
            + self.failed_secs
            + self.transfer_secs
            + self.ran_secs
    }
}

/// An unfinished job on a run's longest chain.
#[derive(Clone, Debug, PartialEq)]
pub struct StepAhead {
    pub job: JobId,
    pub name: String,
    /// The time that it should still take, on the fastest worker unless it is running.
    pub secs: f64,
}
