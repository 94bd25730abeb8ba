//! The runs that have not ended, and all their jobs.

mod priority;
mod transitions;

pub(crate) use transitions::is_dead;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tally_protocol::record::{Changes, JobDefinition, JobRecord, JobStatus, RunRecord, Work};
use tally_protocol::{File, JobId, JobState, ProjectId, RunId, RunState, Timestamp};

/// A job that the pool holds. Its `needs` and `dependents` are held for as long as it is.
pub(crate) struct Job {
    pub(crate) run: RunId,
    pub(crate) project: ProjectId,
    pub(crate) definition: Arc<JobDefinition>,
    pub(crate) status: JobStatus,
    pub(crate) needs: Box<[JobId]>,
    pub(crate) dependents: Vec<JobId>,
    /// How many of its needs have not succeeded.
    pub(crate) unmet: u32,
    /// Whether it is unfinished and prioritized, on whatever ground.
    pub(crate) prioritized: bool,
    prioritized_dependents: u32,
}

pub(crate) struct Run {
    pub(crate) record: RunRecord,
    pub(crate) jobs: Vec<JobId>,
    /// Whether all its jobs have arrived. Until then nothing sees it.
    pub(crate) open: bool,
    cancelled: bool,
}

#[derive(Default)]
pub(crate) struct Graph {
    jobs: FxHashMap<JobId, Box<Job>>,
    runs: BTreeMap<RunId, Run>,
    /// Jobs whose state or priority has changed since the queue last followed.
    moved: Vec<JobId>,
    changed_jobs: Vec<JobId>,
    changed_runs: BTreeSet<RunId>,
}

impl Index<JobId> for Graph {
    type Output = Job;

    fn index(&self, id: JobId) -> &Job {
        &self.jobs[&id]
    }
}

impl Graph {
    pub(crate) fn get(&self, id: JobId) -> Option<&Job> {
        self.jobs.get(&id).map(Box::as_ref)
    }

    /// The job, if its run is open.
    pub(crate) fn live(&self, id: JobId) -> Option<&Job> {
        self.get(id).filter(|job| self.runs[&job.run].open)
    }

    pub(crate) fn run(&self, id: RunId) -> Option<&Run> {
        self.runs.get(&id)
    }

    pub(crate) fn open_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.values().filter(|run| run.open)
    }

    /// The files that a job finds in its directory: its own inputs, then its needs' outputs.
    pub(crate) fn inputs(&self, id: JobId) -> impl Iterator<Item = &File> {
        let job = &self[id];
        let Work::Command(command) = &job.definition.work;
        let outputs = job.needs.iter().flat_map(|need| &self[*need].status.progress.outputs);
        command.inputs.iter().chain(outputs)
    }

    pub(crate) fn add_run(&mut self, mut record: RunRecord) {
        record.status.counts = Default::default();
        self.runs
            .insert(record.id, Run { record, jobs: Vec::new(), open: false, cancelled: false });
    }

    /// Adds jobs whose needs are among them or were added before.
    pub(crate) fn add_jobs(&mut self, run: RunId, records: &[JobRecord]) {
        let run = self.runs.get_mut(&run).expect("a run is added before its jobs");
        for record in records {
            run.jobs.push(record.id);
            *run.record.status.counts.get_mut(record.status.state) += 1;
            let job = Job {
                run: run.record.id,
                project: run.record.project,
                definition: Arc::clone(&record.definition),
                status: record.status.clone(),
                needs: record.needs.as_slice().into(),
                dependents: Vec::new(),
                unmet: 0,
                prioritized: false,
                prioritized_dependents: 0,
            };
            self.jobs.insert(record.id, Box::new(job));
        }
        for record in records {
            let mut unmet = 0;
            for need in &record.needs {
                let need = self.job_mut(*need);
                need.dependents.push(record.id);
                unmet += u32::from(need.status.state != JobState::Succeeded);
            }
            self.job_mut(record.id).unmet = unmet;
        }
    }

    /// Lets a run's jobs be scheduled.
    pub(crate) fn open(&mut self, id: RunId) {
        let run = self.run_mut(id);
        run.open = true;
        let whole_run = run.record.status.prioritized;
        for id in run.jobs.clone() {
            let status = &self[id].status;
            let (queued, prioritized) = (status.state == JobState::Queued, status.prioritized);
            if queued {
                self.moved.push(id);
            }
            if prioritized || whole_run {
                self.spread_priority(id);
            }
        }
    }

    pub(crate) fn take_moved(&mut self) -> Vec<JobId> {
        take(&mut self.moved)
    }

    /// Writes out what has changed, and lets go of the runs that have ended.
    pub(crate) fn flush(&mut self, changes: &mut Changes, now: Timestamp) {
        let mut changed = take(&mut self.changed_jobs);
        changed.sort_unstable();
        changed.dedup();
        changes.jobs.extend(changed.into_iter().map(|id| (id, self[id].status.clone())));

        for id in take(&mut self.changed_runs) {
            let run = &self.runs[&id];
            let mut status = run.record.status;
            if status.counts.unfinished() == 0 {
                status.state = run.ending();
                status.ended_at = Some(now);
                status.prioritized &= status.state == RunState::Succeeded;
                self.forget(id);
            }
            changes.runs.push((id, status));
        }
    }

    fn forget(&mut self, id: RunId) {
        for job in self.runs.remove(&id).into_iter().flat_map(|run| run.jobs) {
            self.jobs.remove(&job);
        }
    }

    /// A job's status, to be stored with the next flush. Its `state` is for `set_state` to change.
    pub(crate) fn status_mut(&mut self, id: JobId) -> &mut JobStatus {
        self.changed_jobs.push(id);
        &mut self.job_mut(id).status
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

impl Run {
    fn ending(&self) -> RunState {
        let counts = self.record.status.counts;
        if counts.succeeded == counts.total() {
            RunState::Succeeded
        } else if counts.failed > 0 && !self.cancelled {
            RunState::Failed
        } else {
            RunState::Cancelled
        }
    }
}
