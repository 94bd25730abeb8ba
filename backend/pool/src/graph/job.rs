//! A job and a run, as the graph holds them.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use tally_model::record::{JobStatus, RunOptions, RunRecord};
use tally_model::{JobId, JobState, ProjectId, RunId, RunState, WorkerId};

use super::definition::Definition;

/// A job that the pool holds. So are all its `needs` and `dependents`.
pub(crate) struct Job {
    /// The runs that have it, at least one.
    pub(crate) runs: SmallVec<[RunId; 2]>,
    /// Its owner. While it is unfinished, that is the project of one of those runs.
    pub(crate) project: ProjectId,
    pub(crate) definition: Definition,
    pub(crate) status: JobStatus,
    pub(crate) needs: Vec<JobId>,
    pub(crate) dependents: Vec<JobId>,
    /// How many of its needs have not succeeded.
    pub(crate) unmet: u32,
    pub(crate) urgency: Urgency,
    pub(super) inheritance: Inheritance,
}

impl Job {
    /// Whether it is blocked for want of a plan, or has not started on one that rests on an outage.
    pub(crate) fn wants_plan(&self) -> bool {
        self.status.progress.unplanned
            || (self.is_waiting() && self.definition.work.outage().is_some())
    }

    fn is_waiting(&self) -> bool {
        matches!(self.status.state, JobState::Blocked | JobState::Queued)
    }

    pub(crate) fn running_on(&self) -> Option<WorkerId> {
        self.status.worker.filter(|_| self.status.state == JobState::Running)
    }
}

pub(crate) struct Run {
    pub(crate) record: RunRecord,
    pub(crate) jobs: Vec<JobId>,
    /// Those of its jobs that another project owns, or did when they joined.
    pub(crate) borrowed: Vec<JobId>,
    /// Jobs that another run has retried without it. It counts each in the state that it ended in.
    pub(crate) left: BTreeMap<JobId, JobState>,
    /// Whether all its first jobs have arrived. Until then nothing sees it.
    pub(crate) open: bool,
    /// Whether any of its jobs has had an attempt.
    pub(crate) started: bool,
    /// Whether its sponsor has lost access to its project.
    pub(crate) barred: bool,
    pub(super) cancelled: bool,
}

impl Run {
    /// After a retry, whoever waited for it has gone, and it should not stop again at an old failure.
    pub(super) fn options(&self) -> RunOptions {
        let RunRecord { options, status, .. } = self.record;
        if status.retried {
            RunOptions { attached: false, fail_fast: false, ..options }
        } else {
            options
        }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.record.status.counts.unfinished() == 0 && !self.record.status.expecting
    }

    pub(super) fn ending(&self, is_unneeded: impl Fn(JobId) -> bool) -> RunState {
        let counts = self.record.status.counts;
        let unneeded = || self.jobs.iter().filter(|job| is_unneeded(**job)).count() as u64;
        if self.cancelled {
            RunState::Cancelled
        } else if counts.succeeded == counts.total()
            || counts.succeeded + unneeded() == counts.total()
        {
            RunState::Succeeded
        } else if counts.failed > 0 {
            RunState::Failed
        } else {
            RunState::Cancelled
        }
    }
}

/// The grounds on which an unfinished job goes ahead of others, or may not start at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Urgency {
    pub(crate) prioritized: bool,
    pub(crate) build_request: bool,
    pub(crate) imported: bool,
    /// The highest of its runs'.
    pub(crate) priority: i32,
    /// One of its runs is a cohort that has begun.
    pub(crate) cohort: bool,
    /// None of its runs has a submitter with access any more.
    pub(crate) barred: bool,
    /// One of its runs is a superuser's.
    pub(crate) by_superuser: bool,
}

/// Each job counts the dependents that make it urgent, so it drops back exactly when the last does.
#[derive(Default)]
pub(super) struct Inheritance {
    pub(super) prioritized_dependents: u32,
    pub(super) importing_dependents: u32,
    /// What it has passed on to its own needs. Build requests need no passing: they are a run's.
    pub(super) passed: Urgency,
}

/// Whether a job in this state has finished without success.
pub(crate) fn is_dead(state: JobState) -> bool {
    state.is_finished() && state != JobState::Succeeded
}

/// Jobs that have been ended from outside, each with the worker that must now stop running it.
pub(crate) type Stopped = Vec<(JobId, Option<WorkerId>)>;
