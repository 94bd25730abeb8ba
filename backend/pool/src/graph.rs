//! The runs that have not ended, and all their jobs.
//!
//! Runs share the job of a derivation. A run that has a job also has every unfinished job that it
//! needs, so a job is wanted for exactly as long as some run has it.

mod attempts;
mod clients;
mod control;
mod definition;
mod entries;
mod growth;
mod imports;
mod inputs;
mod job;
mod leases;
mod manual_retry;
mod membership;
mod modification;
mod owners;
mod past;
mod realised;
mod replan;
mod retries;
mod revisions;
mod sharing;
mod slices;
mod submission;
mod transitions;
mod urgency;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tally_model::nix::StorePath;
use tally_model::record::{
    Changes, JobCounts, JobDefinition, JobRecord, JobStatus, RunRecord, Work,
};
use tally_model::spec::JobEntry;
use tally_model::{JobId, JobState, ProjectId, RunId, RunState, Timestamp};

use crate::job_map::JobMap;
use crate::refusal::Refusal;
pub(crate) use attempts::EndedAttempt;
pub use control::Target;
pub(crate) use definition::Definition;
use definition::Packer;
pub use growth::{Addition, Staging};
pub(crate) use job::{Job, Run, Stopped, Urgency};
use leases::ClientLeases;
pub(crate) use modification::Definitions;
use past::Past;
use realised::Realised;
pub use replan::{Replan, Unplanned};
use slices::Remainder;

#[derive(Default)]
pub(crate) struct Graph {
    jobs: JobMap<Job>,
    packer: Packer,
    entries: Vec<JobEntry>,
    project_names: FxHashMap<ProjectId, String>,
    runs: BTreeMap<RunId, Run>,
    by_derivation: FxHashMap<StorePath, SmallVec<[JobId; 1]>>,
    realised: Realised,
    leases: ClientLeases,
    remainders: BTreeMap<RunId, Remainder>,
    last_run: i64,
    last_job: i64,
    /// The held jobs by their owner, each once however many runs have it.
    counts: BTreeMap<ProjectId, JobCounts>,
    /// Jobs whose state or urgency has changed since the queue last followed.
    moved: Vec<JobId>,
    /// Jobs that are new, or whose state or runs have changed, since the history last followed.
    touched: Vec<JobId>,
    redefined: Vec<JobId>,
    /// Jobs that runs have joined or left since the pool last followed.
    regrouped: Vec<JobId>,
    changed_jobs: Vec<JobId>,
    changed_runs: BTreeSet<RunId>,
    shared_jobs: BTreeSet<(RunId, JobId)>,
    handed_over: BTreeMap<JobId, RunId>,
    replanned_jobs: BTreeSet<JobId>,
    past: Past,
    revisions: BTreeMap<RunId, String>,
    staged_runs: Vec<RunRecord>,
    new_jobs: Vec<JobRecord>,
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

    /// Stops the runs that are to end at their first failure, and have had it.
    pub(crate) fn fail_fast(&mut self, now: Timestamp) -> Stopped {
        let failing = |run: &Run| {
            run.options().fail_fast
                && run.record.status.counts.failed > 0
                && !run.is_over()
                && !self.is_in_slices(run.record.id)
        };
        let failing =
            Vec::from_iter(self.changed_runs.iter().copied().filter(|id| failing(&self.runs[id])));
        failing
            .into_iter()
            .flat_map(|id| self.stop_run(id, false, "another job of its run failed", now).1)
            .collect()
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

    fn unfinished_job(&self, id: JobId) -> Result<&Job, Refusal> {
        let job = self.live(id).ok_or(Refusal::NotLive)?;
        match job.status.state {
            state if state.is_finished() => {
                Err(Refusal::Conflict(format!("job {id} has finished already ({state})")))
            }
            _ => Ok(job),
        }
    }

    pub(crate) fn unfinished_run(&self, id: RunId) -> Result<&Run, Refusal> {
        let run = self.run(id).filter(|run| run.open).ok_or(Refusal::NotLive)?;
        if let Some(Remainder::Stop { .. }) = self.remainders.get(&id) {
            Err(Refusal::Conflict(format!("run {id} is being cancelled")))
        } else if run.is_over() {
            Err(Refusal::Conflict(format!("run {id} has ended already")))
        } else {
            Ok(run)
        }
    }

    /// Any run may have a task's name, but only a configured task's begins with its flake.
    pub(crate) fn is_task(&self, run: RunId) -> bool {
        let first = self.run(run).and_then(|run| run.jobs.first());
        first.is_some_and(|id| {
            matches!(self[*id].definition.work, Work::Fetch(_) | Work::Evaluation(_))
        })
    }

    /// The id of the latest run.
    pub(crate) fn last_run(&self) -> RunId {
        RunId(self.last_run)
    }

    /// Applies a step of the clock to leases and waits. Returns the queued jobs, whose age it has
    /// changed.
    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp) + Copy) -> BTreeSet<JobId> {
        let jobs = self.open_runs().flat_map(|run| &run.jobs).copied();
        let queued =
            BTreeSet::from_iter(jobs.filter(|id| self[*id].status.state == JobState::Queued));
        queued.iter().for_each(|id| self.status_mut(*id).ready_at.iter_mut().for_each(step));
        self.leases.step_clock(step);
        queued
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
        changes.staged_runs = take(&mut self.staged_runs);
        changes.new_jobs = take(&mut self.new_jobs);
        changes.revisions.extend(take(&mut self.revisions));
        self.flush_past(changes);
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
            if run.is_over() && !self.is_in_slices(id) {
                status.state = run.ending(|job| self[job].status.progress.unneeded);
                status.ended_at = Some(now);
                status.prioritized &= status.state == RunState::Succeeded;
                self.forget(id, now);
            }
            changes.runs.push((id, status));
        }
    }

    /// A job's status, to be stored with the next flush. Its `state` is for `set_state` to change.
    fn status_mut(&mut self, id: JobId) -> &mut JobStatus {
        self.changed_jobs.push(id);
        &mut self.job_mut(id).status
    }

    /// Gives a job another definition of the same work.
    fn amend(&mut self, id: JobId, definition: JobDefinition) {
        self.job_mut(id).definition = self.packer.pack(definition);
        self.replanned_jobs.insert(id);
        self.redefined.push(id);
        self.moved.push(id);
    }

    fn set_expecting(&mut self, id: RunId, expecting: bool) {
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
