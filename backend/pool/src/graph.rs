//! The runs that have not ended, and all their jobs.
//!
//! Runs share the job of a derivation. A run that has a job also has every unfinished job that it
//! needs, so a job is wanted for exactly as long as some run has it.

mod definition;
mod imports;
mod membership;
mod owners;
mod retries;
mod sharing;
mod transitions;
mod urgency;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tally_model::nix::StorePath;
use tally_model::record::{
    Changes, JobCounts, JobDefinition, JobStatus, RunOptions, RunRecord, Work,
};
use tally_model::{File, JobId, JobState, ProjectId, RunId, RunState, Timestamp, WorkerId};

use crate::job_map::JobMap;
use definition::{Definition, Packer};
use sharing::Realised;
pub(crate) use transitions::is_dead;
use urgency::Inheritance;
pub(crate) use urgency::Urgency;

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
    inheritance: Inheritance,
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
    cancelled: bool,
}

#[derive(Default)]
pub(crate) struct Graph {
    jobs: JobMap<Job>,
    packer: Packer,
    runs: BTreeMap<RunId, Run>,
    by_derivation: FxHashMap<StorePath, SmallVec<[JobId; 1]>>,
    realised: Realised,
    /// The held jobs by their owner, each once however many runs have it.
    counts: BTreeMap<ProjectId, JobCounts>,
    /// Jobs whose state or urgency has changed since the queue last followed.
    moved: Vec<JobId>,
    /// Jobs that are new, or whose state or runs have changed, since the outlook last followed.
    touched: Vec<JobId>,
    redefined: Vec<JobId>,
    /// Jobs that runs have joined or left since the pool last followed.
    regrouped: Vec<JobId>,
    changed_jobs: Vec<JobId>,
    changed_runs: BTreeSet<RunId>,
    shared_jobs: BTreeSet<(RunId, JobId)>,
    handed_over: BTreeMap<JobId, RunId>,
    replanned_jobs: BTreeSet<JobId>,
}

impl Index<JobId> for Graph {
    type Output = Job;

    fn index(&self, id: JobId) -> &Job {
        self.get(id).expect("only held jobs are referred to")
    }
}

impl Graph {
    pub(crate) fn get(&self, id: JobId) -> Option<&Job> {
        self.jobs.get(&id)
    }

    /// The job, if its run is open.
    pub(crate) fn live(&self, id: JobId) -> Option<&Job> {
        self.get(id).filter(|job| self.runs[&job.runs[0]].open)
    }

    pub(crate) fn run(&self, id: RunId) -> Option<&Run> {
        self.runs.get(&id)
    }

    pub(crate) fn open_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.values().filter(|run| run.open)
    }

    /// The runs that are to end at their first failure, and have had it.
    pub(crate) fn failing_fast(&self) -> Vec<RunId> {
        let failing = |run: &Run| {
            run.options().fail_fast && run.record.status.counts.failed > 0 && !run.is_over()
        };
        self.changed_runs.iter().copied().filter(|id| failing(&self.runs[id])).collect()
    }

    /// The jobs of open runs, counted for some projects.
    pub(crate) fn counts(&self, visible: impl Fn(ProjectId) -> bool) -> JobCounts {
        let mut sum = JobCounts::default();
        for &state in JobState::ALL {
            let held = self.counts.iter().filter(|(project, _)| visible(**project));
            let hidden = self.runs.values().filter(|run| !run.open && visible(run.record.project));
            *sum.get_mut(state) = held.map(|(_, counts)| counts.get(state)).sum::<u64>()
                - hidden.map(|run| run.record.status.counts.get(state)).sum::<u64>();
        }
        sum
    }

    /// The first of a job's runs that belongs to a visible project.
    pub(crate) fn visible_run(
        &self,
        id: JobId,
        visible: impl Fn(ProjectId) -> bool,
    ) -> Option<&Run> {
        let mut runs = self.get(id)?.runs.iter().map(|run| &self.runs[run]);
        runs.find(|run| visible(run.record.project))
    }

    /// The jobs that other projects own and that runs of the visible ones share.
    pub(crate) fn borrowed(&self, visible: impl Fn(ProjectId) -> bool) -> BTreeSet<JobId> {
        let runs = self.open_runs().filter(|run| visible(run.record.project));
        let jobs = runs.flat_map(|run| &run.borrowed).copied();
        jobs.filter(|id| !visible(self[*id].project)).collect()
    }

    /// The files that a command finds in its directory: its own inputs, then its needs' outputs.
    pub(crate) fn files(&self, id: JobId) -> impl Iterator<Item = &File> {
        let job = &self[id];
        let (own, needs) = match &job.definition.work {
            Work::Command(command) => (command.inputs.as_slice(), job.needs.as_slice()),
            _ => Default::default(),
        };
        own.iter().chain(needs.iter().flat_map(|need| &self[*need].status.progress.outputs))
    }

    /// A job's work, completed with what its needs and its own earlier attempts have produced.
    pub(crate) fn work(&self, id: JobId) -> Work {
        let job = &self[id];
        let mut work = job.definition.whole_work();
        match &mut work {
            Work::Command(command) => command.inputs = self.files(id).cloned().collect(),
            Work::Evaluation(evaluation) => {
                let mut fetchers = job.needs.iter().map(|need| &self[*need]).chain([job]);
                evaluation.source = evaluation.source.take().or_else(|| {
                    fetchers.find_map(|job| job.status.progress.produced.as_ref()?.source.clone())
                });
                if let Some(deferred) = &job.status.progress.produced {
                    evaluation.remainder = Some(deferred.remainder.clone());
                }
            }
            _ => {}
        }
        work
    }

    pub(crate) fn take_moved(&mut self) -> Vec<JobId> {
        take(&mut self.moved)
    }

    /// The jobs that have been touched, and those that have been redefined.
    pub(crate) fn take_touched(&mut self) -> (Vec<JobId>, Vec<JobId>) {
        (take(&mut self.touched), take(&mut self.redefined))
    }

    /// Writes out what has changed, and lets go of the runs that have ended.
    pub(crate) fn flush(&mut self, changes: &mut Changes, now: Timestamp) {
        let mut changed = take(&mut self.changed_jobs);
        changed.sort_unstable();
        changed.dedup();
        changes.jobs.extend(changed.into_iter().map(|id| (id, self[id].status.clone())));
        changes.shared_jobs.extend(take(&mut self.shared_jobs));
        changes.handed_over.extend(take(&mut self.handed_over));
        let replanned = take(&mut self.replanned_jobs).into_iter();
        changes.replanned_jobs.extend(
            replanned.map(|id| (id, self[id].definition.whole().into(), self[id].needs.clone())),
        );

        for id in take(&mut self.changed_runs) {
            let run = &self.runs[&id];
            let mut status = run.record.status;
            if run.is_over() {
                status.state = run.ending(|job| self[job].status.progress.unneeded);
                status.ended_at = Some(now);
                status.prioritized &= status.state == RunState::Succeeded;
                self.forget(id, now);
            }
            changes.runs.push((id, status));
        }
    }

    /// A job's status, to be stored with the next flush. Its `state` is for `set_state` to change.
    pub(crate) fn status_mut(&mut self, id: JobId) -> &mut JobStatus {
        self.changed_jobs.push(id);
        &mut self.job_mut(id).status
    }

    /// Gives a job another definition of the same work.
    pub(crate) fn amend(&mut self, id: JobId, definition: JobDefinition) {
        self.job_mut(id).definition = self.packer.pack(definition);
        self.replanned_jobs.insert(id);
        self.redefined.push(id);
        self.moved.push(id);
    }

    pub(crate) fn set_expecting(&mut self, id: RunId, expecting: bool) {
        self.run_mut(id).record.status.expecting = expecting;
    }

    fn job_mut(&mut self, id: JobId) -> &mut Job {
        self.jobs.get_mut(&id).expect("only held jobs are referred to")
    }

    /// A run, to be stored with the next flush.
    fn run_mut(&mut self, id: RunId) -> &mut Run {
        self.changed_runs.insert(id);
        self.runs.get_mut(&id).expect("only held runs are referred to")
    }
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

impl Run {
    /// After a retry, whoever waited for it has gone, and it should not stop again at an old failure.
    pub(crate) fn options(&self) -> RunOptions {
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

    fn ending(&self, is_unneeded: impl Fn(JobId) -> bool) -> RunState {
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
