//! Copying what a forecast needs out of the pool.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;
use tally_model::record::{
    AdminState, AttemptRecord, JobProgress, JobStatus, LastIds, RunRecord, Saved, Work,
    WorkerRecord,
};
use tally_model::{JobId, JobKind, JobState, ProjectId, RunId, Timestamp};
use tally_protocol::poll::{Intent, Metrics, Poll};
use tally_rules::{Estimate, Instance};

use super::durations::Durations;
use crate::fleet::Worker;
use crate::graph::{Definition, Run};
use crate::history::{Checkpoint, history_key};
use crate::queue::Gating;
use crate::{Pool, Settings};

/// The most jobs that are copied, beside the running ones. Of the others only the work is summed.
const MAX_JOBS: usize = 10_000;
/// The most dependents that are looked at for each job that a run may have copied.
const LOOKS_PER_JOB: usize = 32;

/// The part of a pool that decides when its runs end.
pub struct Outlook {
    pub(super) now: Timestamp,
    pub(super) settings: Settings,
    pub(super) projects: Vec<(ProjectId, String)>,
    pub(super) learned: Checkpoint,
    pub(super) saved: Saved,
    /// A call from each worker that takes work or has some.
    pub(super) calls: Vec<Poll>,
    pub(super) runs: BTreeMap<RunId, CopiedRun>,
    pub(super) jobs: BTreeMap<JobId, CopiedJob>,
    pub(super) durations: Durations,
}

pub(super) struct CopiedRun {
    pub(super) record: RunRecord,
    /// The run's unfinished jobs, as far as they were copied.
    pub(super) jobs: Vec<JobId>,
    /// The work of all its unfinished jobs, and the time of the longest chain among them.
    pub(super) work: f64,
    pub(super) chain_secs: f64,
    /// Whether its client or its evaluation may yet add jobs.
    pub(super) may_grow: bool,
}

pub(super) struct CopiedJob {
    pub(super) runs: Vec<RunId>,
    pub(super) project: ProjectId,
    pub(super) definition: Definition,
    pub(super) needs: Vec<JobId>,
    pub(super) status: JobStatus,
    pub(super) work: f64,
    pub(super) is_guess: bool,
}

impl CopiedRun {
    pub(super) fn is_whole(&self) -> bool {
        self.jobs.len() as u64 >= self.record.status.counts.unfinished()
    }
}

impl Pool {
    /// A copy to forecast from. It takes a bounded time, however many jobs there are.
    pub fn outlook(&self, now: Timestamp) -> Outlook {
        // One that waits for its slot is played as if it had not been assigned.
        let attempts = self.fleet.iter().flat_map(|worker| worker.attempts.values());
        let attempts = attempts.filter(|attempt| !attempt.stopping);
        let chosen = self.choose_jobs(attempts.clone().map(|attempt| attempt.record.job));
        let started = attempts.filter(|attempt| !attempt.waiting).map(|attempt| {
            let mut record = AttemptRecord { peak_bytes: 0, ..attempt.record.clone() };
            (record.context.predicted_bytes, record.context.start_within) =
                (attempt.reserved_bytes(), None);
            record
        });

        let keys = Vec::from_iter(chosen.iter().map(|id| history_key(&self.graph[*id])));
        let jobs = chosen.iter().zip(&keys).map(|(id, key)| (*id, self.copy_job(*id, key)));
        let jobs = BTreeMap::from_iter(jobs);
        let mut runs = BTreeMap::from_iter(
            self.graph.open_runs().map(|run| (run.record.id, self.copy_run(run))),
        );
        for (id, work) in self.history.remaining().work_by_run() {
            runs.entry(id).and_modify(|run| run.work = work);
        }
        for (id, job) in &jobs {
            let evaluates = matches!(job.definition.work, Work::Fetch(_) | Work::Evaluation(_));
            for run in &job.runs {
                runs.entry(*run).and_modify(|run| {
                    run.jobs.push(*id);
                    run.may_grow |= evaluates;
                });
            }
        }
        let workers = self.fleet.iter().filter(|it| it.takes_work() || !it.attempts.is_empty());
        Outlook {
            now,
            settings: self.settings.clone(),
            projects: self.graph.project_names().collect(),
            learned: self.history.checkpoint_for(keys.iter().map(String::as_str)),
            saved: Saved {
                workers: workers.clone().map(record).collect(),
                reservations: self.controls.reservations.active().into(),
                runs: Vec::new(),
                attempts: started.collect(),
                last_ids: LastIds {
                    run: self.graph.last_run().0,
                    attempt: self.fleet.last_attempt().0,
                    ..LastIds::default()
                },
            },
            calls: workers.map(call).collect(),
            runs,
            jobs,
            durations: Durations::new(self.history.latest_builds(), self.usual_prefetch_secs()),
        }
    }

    /// The running jobs, and each run's part of the others: first its ready jobs with the longest
    /// chains, and then those that need only chosen ones.
    fn choose_jobs(&self, running: impl Iterator<Item = JobId>) -> Vec<JobId> {
        let mut chosen = Vec::from_iter(running);
        let mut heads = FxHashMap::<RunId, VecDeque<JobId>>::default();
        for id in &chosen {
            self.graph[*id]
                .runs
                .iter()
                .for_each(|run| heads.entry(*run).or_default().push_back(*id));
        }
        // For each job that has been looked at, how many of its needs are not chosen.
        let mut lacking = FxHashMap::from_iter(chosen.iter().map(|id| (*id, 0)));
        let mut runs = Vec::from_iter(self.graph.open_runs().map(|run| &run.record));
        runs.sort_by_key(|run| run.status.counts.unfinished());
        let most = chosen.len() + MAX_JOBS;
        let mut followed = rustc_hash::FxHashSet::default();
        for (run, runs_left) in runs.iter().zip((1..=runs.len()).rev()) {
            let part = most.saturating_sub(chosen.len()).div_ceil(runs_left);
            let (full, mut looks) = (chosen.len() + part, LOOKS_PER_JOB * MAX_JOBS / runs_left);
            let mut pending = heads.remove(&run.id).unwrap_or_default();
            for (_, id) in self.history.remaining().ready(run.id).rev().take(part) {
                if lacking.insert(id, 0).is_none() {
                    chosen.push(id);
                    pending.push_back(id);
                }
            }
            while let Some(id) = pending.pop_front().filter(|_| chosen.len() < full) {
                let dependents =
                    if followed.insert(id) { &*self.graph[id].dependents } else { &[] };
                for &dependent in dependents.iter().take(looks) {
                    looks -= 1;
                    let job = self
                        .graph
                        .live(dependent)
                        .filter(|it| it.status.state == JobState::Blocked);
                    let Some(job) = job.filter(|_| chosen.len() < full) else { continue };
                    let lacks = lacking.entry(dependent).or_insert(job.unmet);
                    if std::mem::replace(lacks, lacks.saturating_sub(1)) == 1 {
                        chosen.push(dependent);
                        pending.push_back(dependent);
                    }
                }
            }
        }
        chosen
    }

    fn copy_run(&self, run: &Run) -> CopiedRun {
        let longest = self.history.remaining().ready(run.record.id).next_back();
        CopiedRun {
            record: run.record.clone(),
            jobs: Vec::new(),
            work: 0.0,
            chain_secs: longest.map_or(0, |(chain, _)| chain) as f64 / self.fleet.best_cpu_score(),
            may_grow: run.record.status.expecting,
        }
    }

    fn copy_job(&self, id: JobId, history_key: &str) -> CopiedJob {
        let job = &self.graph[id];
        let attempt = job.running_on().and_then(|worker| self.fleet[worker].attempt_of(id));
        let has_started = attempt.is_some_and(|attempt| !attempt.waiting);
        // Nobody can tell when these holds lift, so in a play the job stays blocked.
        let is_held = !has_started
            && (job.urgency.barred
                || self.controls.gating(id) == Gating::Refused
                || self.controls.provider.is_failing()
                || job.definition.work.outage().is_some_and(|outage| !outage.given_up));
        let JobProgress { ref failed_on, ref kept_copies, raised_peak_bytes, .. } =
            *job.status.progress;
        let progress = JobProgress {
            failed_on: failed_on.clone(),
            kept_copies: kept_copies.clone(),
            raised_peak_bytes,
            unplanned: is_held,
            ..JobProgress::default()
        };
        let state = match job.status.state {
            _ if is_held => JobState::Blocked,
            JobState::Running if !has_started => JobState::Queued,
            state => state,
        };
        CopiedJob {
            runs: job.runs.to_vec(),
            project: job.project,
            definition: job.definition.clone(),
            needs: if job.unmet > 0 { job.needs.clone() } else { Vec::new() },
            status: JobStatus { state, progress: progress.into(), ..job.status },
            work: self.history.remaining().work(id) as f64,
            is_guess: job.definition.work.kind() == JobKind::Build
                && !self.history.knows_time(history_key),
        }
    }

    /// How long a build takes to get its inputs, on average.
    fn usual_prefetch_secs(&self) -> f64 {
        let farm = self.history.farm();
        let instance = Instance {
            mean_missing_bytes: farm.mean_missing_bytes,
            mean_missing_paths: farm.mean_missing_paths,
            storage_read_bps: farm.storage_read_bps,
            path_secs: farm.path_secs,
            ..Instance::default()
        };
        Estimate::new(&Default::default(), &Default::default(), &instance).prefetch_secs()
    }
}

fn record(worker: &Worker) -> WorkerRecord {
    let AdminState { admission, projects, resources, labels, .. } = worker.admin_state.clone();
    let admin_state = AdminState { admission, projects, resources, labels, ..Default::default() };
    WorkerRecord { admin_state, ..worker.record() }
}

/// Its memory is as when it is idle, since the play reserves for the attempts that it has.
fn call(worker: &Worker) -> Poll {
    let metrics = Metrics {
        memory_total_bytes: worker.metrics.memory_total_bytes,
        memory_free_bytes: worker.idle_free_bytes,
        owner_busy: worker.metrics.owner_busy,
        ..Metrics::default()
    };
    Poll {
        intent: if worker.takes_work() { Intent::Working } else { Intent::Draining },
        metrics,
        sequence: 1,
        kept_copies: worker.kept_copies.clone(),
        ..Poll::first(worker.info.clone())
    }
}
