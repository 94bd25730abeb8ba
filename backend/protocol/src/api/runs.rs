//! Runs, jobs and attempts.

use serde::{Deserialize, Serialize};
use tally_model::nix::RunOrigin;
use tally_model::record::{AttemptEnd, JobCounts, JobDefinition};
use tally_model::units::Span;
use tally_model::{AttemptId, File, JobId, JobKind, JobState, RunId, RunState, Timestamp, words};
use utoipa::{IntoParams, ToSchema};

/// The header with which a request for a run may be repeated, and still starts only one.
pub const IDEMPOTENCY_KEY: &str = "Idempotency-Key";

/// Which runs to list. They come newest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RunFilter {
    /// Only those of this project.
    pub project: Option<String>,
    /// Only those in this state.
    pub state: Option<RunState>,
    /// Only those of this task.
    pub task: Option<String>,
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

/// A run that has been accepted and stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Submitted {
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: RunId,
    pub project: String,
    /// What it is a run of.
    pub task: Option<String>,
    /// The name of the token that submitted it.
    pub submitter: String,
    pub state: RunState,
    /// Whether a superuser prioritized all of it.
    pub prioritized: bool,
    /// Its place under `priority-fifo`: higher goes first.
    pub priority: i32,
    /// Whether its jobs go on together, regardless of fair share.
    pub cohort: bool,
    /// When it was submitted.
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// When it will most likely end, if it is running, was asked for by its id, and that is known.
    pub expected_end: Option<Timestamp>,
    /// The two times between which it should end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_range: Option<[Timestamp; 2]>,
    /// Why it has no expected end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unknown_end: Option<UnknownEnd>,
    /// The commit that it builds, if it is a task's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Its jobs, counted by state.
    pub counts: JobCounts,
    #[serde(flatten)]
    pub origin: RunOrigin,
    /// Whether it and what it has built are kept for ever.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// Whether an interval started it, and it was cancelled as its commit had been built before.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchanged: bool,
    /// Whether it has jobs that a retry would start again.
    #[serde(default)]
    pub can_retry: bool,
}

words! {
    /// Why the end of a run that is under way is not known.
    UnknownEnd {
        /// Most of its jobs are of packages that have never been built here.
        NoHistory = "no_history",
        /// Its evaluation or its client may yet add jobs.
        MoreJobs = "more_jobs",
        /// Some job waits for something whose time is not known, such as a worker.
        Held = "held",
        /// No forecast has been made since it began, or it has outlasted the latest.
        Pending = "pending",
    }
}

impl Run {
    /// When it should end, in a sentence, if it is under way.
    pub fn outlook(&self, now: Timestamp) -> Option<String> {
        if let Some((end, range)) = self.expected_end.zip(self.expected_range) {
            let [likely, earliest, latest] =
                [end, range[0], range[1]].map(|time| Span(time.since(now)));
            return Some(format!(
                "It should end in about {likely}, between {earliest} and {latest}."
            ));
        }
        let why = match self.unknown_end? {
            UnknownEnd::NoHistory => "most of its jobs have no history",
            UnknownEnd::MoreJobs => "more jobs may yet be added",
            UnknownEnd::Held => "some job waits for something whose time is not known",
            UnknownEnd::Pending => "the next forecast has yet to be made",
        };
        Some(format!("Its end is unknown, as {why}."))
    }

    /// Its ref and the start of its commit, such as `main at 5f2c0d9e7b`, as far as it has them.
    pub fn source(&self) -> Option<String> {
        let commit = self.short_revision().map(|commit| format!("at {commit}"));
        let name = self.origin.git_ref.as_ref().map(ToString::to_string);
        let parts =
            name.into_iter().chain(commit).chain(self.unchanged.then(|| "(built before)".into()));
        Some(Vec::from_iter(parts).join(" ")).filter(|text| !text.is_empty())
    }

    /// The start of its commit, as Git shows it.
    pub fn short_revision(&self) -> Option<String> {
        self.revision.as_ref().map(|revision| format!("{revision:.10}"))
    }
}

/// What can be done to a job as it is now, by somebody whose role allows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Possible {
    /// It is unfinished, and no other run needs it.
    pub cancel: bool,
    pub retry: bool,
    pub prioritize: bool,
    /// It is prioritized itself, and not only through its run or a job that needs it.
    pub undo_priority: bool,
}

/// A job in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: JobId,
    /// The run that submitted it.
    pub run: RunId,
    pub project: String,
    pub name: String,
    pub kind: JobKind,
    pub state: JobState,
    /// Whether it is prioritized: itself, through its run, or because a prioritized job needs it.
    pub prioritized: bool,
    /// The worker of its latest attempt.
    pub worker: Option<String>,
    /// How many attempts it has had.
    pub attempts: u32,
    /// When it began to wait.
    pub ready_at: Option<Timestamp>,
    /// When its latest attempt was assigned, unless it waited again after that and then ended.
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Why it did not succeed, or why its last attempt did not.
    pub message: Option<String>,
    /// Whether this is how it ended for the run that was asked about, and it went on in another.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub went_on: bool,
    #[serde(default)]
    pub possible: Possible,
}

/// All of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobDetail {
    /// What a list shows of it.
    #[serde(flatten)]
    pub job: Job,
    pub definition: JobDefinition,
    /// The jobs that must succeed first.
    pub needs: Vec<JobId>,
    /// Every run that it is part of, in the projects that the caller may see.
    pub runs: Vec<RunId>,
    /// What it produced, if it is a command.
    pub outputs: Vec<File>,
    /// What it produced, if it is Nix work.
    pub produced: Option<Box<tally_model::nix::Produced>>,
    /// Its attempts, the first one first.
    pub history: Vec<Attempt>,
}

/// One try of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    pub id: AttemptId,
    /// Which of the job's attempts it is, from 1.
    pub number: u32,
    pub worker: String,
    /// That worker's CPU score.
    pub cpu_score: Option<f64>,
    /// When it was assigned. Once it has ended, this leaves out any wait for a slot.
    pub started_at: Timestamp,
    /// How long it might wait for a slot, if it was assigned ahead of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_within: Option<Span>,
    /// The time that it was expected to take.
    pub predicted_secs: f64,
    /// The memory that it was expected to need.
    pub predicted_bytes: u64,
    /// How it ended, once it has.
    pub end: Option<AttemptEnd>,
}
