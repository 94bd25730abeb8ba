//! The scheduler's durable state: the pool emits [`Changes`], the store keeps them, and a new
//! pool starts from what was [`Saved`].

mod admin_state;
mod attempt;
mod charge;
mod definition;
mod progress;

pub use admin_state::{AdminState, Admission, ReservationRecord, UnconfirmedRecord};
pub use attempt::{AttemptContext, AttemptEnd, AttemptRecord};
pub use charge::Charge;
pub use definition::{Ability, CommandWork, JobDefinition, Placement, Requirements, Work};
pub use progress::{JobProgress, LazyProgress};

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::explain::Decision;
use crate::units::Span;
use crate::worker::WorkerInfo;
use crate::{
    AttemptId, Identity, JobId, JobState, ProjectId, RunId, RunState, Timestamp, WorkerId,
};

/// One commit. A store applies the fields in this order, and all of them or none.
///
/// No field that updates rows names one twice, and none is in any particular order.
#[derive(Debug, Default)]
pub struct Changes {
    /// Workers to insert or replace.
    pub workers: Vec<WorkerRecord>,
    /// Reservations to insert or replace.
    pub reservations: Vec<ReservationRecord>,
    /// Runs to insert. They and their jobs stay hidden until they appear in `runs`; a store
    /// deletes those that are still hidden when the pool is next loaded.
    pub staged_runs: Vec<RunRecord>,
    /// Jobs to insert, into a hidden run or one that is under way.
    pub new_jobs: Vec<JobRecord>,
    /// Jobs that join a run other than the one that submitted them. A pair may be stored already.
    pub shared_jobs: Vec<(RunId, JobId)>,
    /// Jobs that pass to another of their runs. The run that they were of then shares them.
    pub handed_over: Vec<(JobId, RunId)>,
    /// Jobs that get another definition, and so perhaps another kind, and these needs in place of theirs.
    pub replanned_jobs: Vec<(JobId, Arc<JobDefinition>, Vec<JobId>)>,
    /// Runs that see all their jobs as they are again.
    pub rejoined_runs: Vec<RunId>,
    /// Shared jobs that go on without some runs. A run that keeps a job as it was already keeps that.
    pub past_jobs: Vec<PastJob>,
    /// Runs that see a job as it is, whatever the two fields before say.
    pub present_jobs: Vec<(RunId, JobId)>,
    /// The commits that runs of tasks build.
    pub revisions: Vec<(RunId, String)>,
    /// Runs to update.
    pub runs: Vec<(RunId, RunStatus)>,
    /// Jobs to update.
    pub jobs: Vec<(JobId, JobStatus)>,
    /// Attempts to insert, each with the decision that made it.
    pub new_attempts: Vec<(AttemptRecord, Decision)>,
    /// Attempts to insert that a worker remembered and the store did not, nor their decisions.
    pub adopted_attempts: Vec<AttemptRecord>,
    /// Attempts that count for another project from now on.
    pub rebilled_attempts: Vec<(AttemptId, AttemptContext)>,
    /// New highest memory readings of attempts that are still running.
    pub peaks: Vec<(AttemptId, u64)>,
    /// Attempts to close.
    pub ended_attempts: Vec<(AttemptId, AttemptEnd)>,
    /// What those attempts used.
    pub charges: Vec<Charge>,
}

impl Changes {
    /// Whether there is nothing to commit.
    pub fn is_empty(&self) -> bool {
        self.workers.is_empty()
            && self.reservations.is_empty()
            && self.staged_runs.is_empty()
            && self.new_jobs.is_empty()
            && self.shared_jobs.is_empty()
            && self.handed_over.is_empty()
            && self.replanned_jobs.is_empty()
            && self.rejoined_runs.is_empty()
            && self.past_jobs.is_empty()
            && self.present_jobs.is_empty()
            && self.revisions.is_empty()
            && self.runs.is_empty()
            && self.jobs.is_empty()
            && self.new_attempts.is_empty()
            && self.adopted_attempts.is_empty()
            && self.rebilled_attempts.is_empty()
            && self.peaks.is_empty()
            && self.ended_attempts.is_empty()
            && self.charges.is_empty()
    }
}

/// Everything unfinished, from which a pool carries on.
#[derive(Clone, Debug, Default)]
pub struct Saved {
    pub workers: Vec<WorkerRecord>,
    /// Every reservation that has not ended.
    pub reservations: Vec<ReservationRecord>,
    /// Every running run, by id. Their jobs are read one run at a time, as they may be millions.
    pub runs: Vec<RunRecord>,
    /// Every attempt that has not ended.
    pub attempts: Vec<AttemptRecord>,
    /// The highest ids ever stored, or 0.
    pub last_ids: LastIds,
}

/// The highest id of each kind that has been used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LastIds {
    pub run: i64,
    pub job: i64,
    pub attempt: i64,
    pub reservation: i64,
}

/// A worker that has called at least once.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkerRecord {
    /// Its id, which stays with its name.
    pub id: WorkerId,
    /// What it last offered.
    pub info: WorkerInfo,
    /// The memory that it last offered.
    pub memory_total_bytes: Option<u64>,
    /// When it last called, to within a minute.
    pub seen_at: Timestamp,
    /// What operators have decided about it, and what it may still be running.
    pub admin_state: AdminState,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunRecord {
    pub id: RunId,
    pub project: ProjectId,
    /// What it is a run of.
    pub task: Option<String>,
    /// The name of the token that submitted it.
    pub submitter: String,
    /// When it was submitted.
    pub created_at: Timestamp,
    pub options: RunOptions,
    pub status: RunStatus,
}

/// How a run behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunOptions {
    /// Someone is waiting for it, which earns its jobs a bonus.
    pub build_request: bool,
    /// It is cancelled once nobody has attended it for the grace period.
    pub attached: bool,
    /// It ends at its first failure.
    pub fail_fast: bool,
    /// How long each of its builds may last, where the derivation does not say.
    pub timeout: Option<Span>,
    /// How long each of its builds may be silent, where the derivation does not say.
    pub max_silence: Option<Span>,
}

/// The part of a run that changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunStatus {
    pub state: RunState,
    /// Whether a superuser prioritized all of it.
    pub prioritized: bool,
    /// Whether more jobs are to come, so that it does not end when those that it has are finished.
    pub expecting: bool,
    /// Whether it was retried after it had ended. It is then neither attached nor fails fast.
    pub retried: bool,
    /// What its submitter or a superuser has set.
    pub terms: Terms,
    /// When its last job finished.
    pub ended_at: Option<Timestamp>,
    /// Its jobs, counted by state.
    pub counts: JobCounts,
}

/// What may be modified of a run as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// Where a policy goes by it, higher goes first.
    #[serde(skip_serializing_if = "is_default")]
    pub priority: i32,
    /// Whether its jobs go on together, regardless of fair share, once the first has started.
    #[serde(skip_serializing_if = "is_default")]
    pub cohort: bool,
    /// Whose access its jobs start on. Absent for a run that the service itself began.
    #[serde(skip_serializing_if = "is_default")]
    pub sponsor: Option<Identity>,
    /// Whether a superuser submitted it, and only superusers have modified, retried or added to it.
    /// A task's run never is, as its code comes from a repository.
    #[serde(skip_serializing_if = "is_default")]
    pub by_superuser: bool,
}

impl Terms {
    /// The priorities that there are.
    pub const PRIORITIES: std::ops::RangeInclusive<i32> = -100..=100;
}

impl Default for RunStatus {
    fn default() -> Self {
        let counts = JobCounts::default();
        Self {
            state: RunState::Running,
            prioritized: false,
            expecting: false,
            retried: false,
            terms: Terms::default(),
            ended_at: None,
            counts,
        }
    }
}

/// Jobs counted by state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct JobCounts {
    pub blocked: u64,
    pub queued: u64,
    pub running: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub skipped: u64,
    pub cancelled: u64,
}

impl JobCounts {
    /// The count of one state.
    pub fn get(mut self, state: JobState) -> u64 {
        *self.get_mut(state)
    }

    /// The count of one state, to change.
    pub fn get_mut(&mut self, state: JobState) -> &mut u64 {
        match state {
            JobState::Blocked => &mut self.blocked,
            JobState::Queued => &mut self.queued,
            JobState::Running => &mut self.running,
            JobState::Succeeded => &mut self.succeeded,
            JobState::Failed => &mut self.failed,
            JobState::Skipped => &mut self.skipped,
            JobState::Cancelled => &mut self.cancelled,
        }
    }

    /// The jobs that are blocked, queued or running.
    pub fn unfinished(self) -> u64 {
        self.blocked + self.queued + self.running
    }

    pub fn total(self) -> u64 {
        self.unfinished() + self.succeeded + self.failed + self.skipped + self.cancelled
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobRecord {
    pub id: JobId,
    /// The run that submitted it, or to which it has been handed over.
    pub run: RunId,
    pub project: ProjectId,
    /// The jobs that must succeed first, each once.
    pub needs: Vec<JobId>,
    pub definition: Arc<JobDefinition>,
    pub status: JobStatus,
}

/// A shared job as it ended for runs that have no part in what becomes of it.
#[derive(Clone, Debug, PartialEq)]
pub struct PastJob {
    pub job: JobId,
    /// The one run that this is for, if not all that have the job.
    pub run: Option<RunId>,
    pub status: JobStatus,
}

/// The part of a job that changes.
#[derive(Clone, Debug, PartialEq)]
pub struct JobStatus {
    pub state: JobState,
    /// Whether a superuser prioritized this very job. What follows from that is not stored.
    pub prioritized: bool,
    /// When it began to wait: when its last dependency ended, or someone retried it.
    pub ready_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// How many attempts it has had.
    pub attempts: u32,
    /// The worker of the latest one.
    pub worker: Option<WorkerId>,
    /// What is known of how it went.
    pub progress: LazyProgress,
}

impl Default for JobStatus {
    fn default() -> Self {
        Self {
            state: JobState::Blocked,
            prioritized: false,
            ready_at: None,
            ended_at: None,
            attempts: 0,
            worker: None,
            progress: LazyProgress::default(),
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
