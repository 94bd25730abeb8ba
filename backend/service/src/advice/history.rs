//! Choosing recent runs, and reading them with today's workers and limits.

use std::sync::Arc;
use std::time::Duration;

use tally_model::{RunId, RunState, Timestamp};
use tally_protocol::api::{self, ErrorCode, ExportedWorkload, WorkloadQuery};
use tally_simulator::{Fleet, PastRun, ProjectTerms, Recording};
use tally_store::{Cursor, RunRow, Scope};

use super::Advisor;
use crate::{Authorised, Error, Result, can};

/// Advice replays the runs of this long before the latest one.
const SPAN: Duration = Duration::from_hours(7 * 24);
const MAX_RUNS: u32 = 1000;
/// It takes runs until it has this many jobs to replay, and as many again to learn from.
const ENOUGH_JOBS: u64 = 20_000;
/// It passes over a run of more jobs than this.
const LARGEST_RUN: u64 = 100_000;
/// At least one part in this many of the runs only teaches the estimator. A replay from no history
/// would understate every policy that goes by estimates.
const TEACHING_PARTS: usize = 4;
const MAX_EXPORTED_JOBS: u64 = 1_000_000;
const MAX_EXPORTED_RUNS: u32 = 100_000;

/// Runs that have ended, oldest first, and today's workers.
pub(super) struct Selection {
    earlier: Vec<RunRow>,
    replayed: Vec<RunRow>,
    workers: Vec<api::Worker>,
}

/// A [`Selection`] with all its jobs.
pub(super) struct History {
    earlier: Vec<PastRun>,
    replayed: Vec<PastRun>,
    workers: Vec<api::Worker>,
    limits: Fleet,
}

impl Selection {
    /// Splits runs that come newest first.
    fn new(mut runs: Vec<RunRow>, replayed: usize, workers: Vec<api::Worker>) -> Self {
        runs.reverse();
        Self {
            replayed: runs.split_off(runs.len().saturating_sub(replayed)),
            earlier: runs,
            workers,
        }
    }

    /// Whether the two would give the same advice.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|it| {
            let runs = Vec::from_iter(it.replayed.iter().map(|run| (run.id, run.ended_at)));
            (runs, Vec::from_iter(it.workers.iter().map(|it| (&it.info, it.state.takes_work()))))
        });
        own == others
    }
}

impl History {
    pub(super) fn recording(&self) -> Recording {
        Recording::new(&self.earlier, &self.replayed, &self.workers, self.limits.clone())
    }
}

impl Advisor {
    /// `GET /workload`: the caller's recent runs and today's workers, for `tally simulate`.
    pub async fn export(
        &self,
        caller: &Authorised<can::Read>,
        WorkloadQuery { runs, history, project }: WorkloadQuery,
    ) -> Result<ExportedWorkload> {
        let (replayed, scope) = (runs.unwrap_or(20), caller.narrowed(project.as_deref()));
        let most = replayed.saturating_add(history.unwrap_or(100)).min(MAX_EXPORTED_RUNS);
        let runs = self.ended_runs(&scope, most).await?;
        if runs.iter().map(|run| run.counts.total()).sum::<u64>() > MAX_EXPORTED_JOBS {
            let message = format!("those runs have over {MAX_EXPORTED_JOBS} jobs; ask for fewer");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        let selection = Selection::new(runs, replayed as usize, self.workers().await?);
        let left_out =
            selection.replayed.iter().map(|it| it.counts.total() - it.counts.succeeded).sum();
        let mut history = self.load(&selection).await?;
        for job in history.replayed.iter_mut().flat_map(|run| &mut run.jobs) {
            self.current.hide_labels(caller, &mut Arc::make_mut(&mut job.definition).labels);
        }
        let exported = tokio::task::spawn_blocking(move || {
            let workload = history.recording().workload;
            Ok(ExportedWorkload {
                runs: workload.runs.len() as u64,
                jobs: workload.runs.iter().map(|run| run.jobs.len() as u64).sum(),
                history: workload.history.len() as u64,
                left_out,
                workload: serde_json::value::to_raw_value(&workload).map_err(Error::internal)?,
            })
        });
        exported.await.map_err(Error::internal)?
    }

    /// The runs that advice rests on.
    pub(super) async fn select_recent(&self) -> Result<Selection> {
        let mut runs = self.ended_runs(&Scope::All, MAX_RUNS).await?;
        runs.retain(|run| run.counts.total() <= LARGEST_RUN);
        let latest = runs.first().map_or(Timestamp::default(), |run| run.created_at);
        let recent = runs.partition_point(|run| latest.since(run.created_at) <= SPAN);
        let replayed =
            enough(&runs[..recent]).min(runs.len() - runs.len().div_ceil(TEACHING_PARTS));
        runs.truncate(replayed + enough(&runs[replayed..]));
        Ok(Selection::new(runs, replayed, self.workers().await?))
    }

    /// Among the latest runs, those that have ended with some success. The newest come first.
    async fn ended_runs(&self, scope: &Scope, most: u32) -> Result<Vec<RunRow>> {
        let mut runs = self.store.runs(scope, None, None, Cursor::first(most)).await?.items;
        runs.retain(|run| run.state != RunState::Running && run.counts.succeeded > 0);
        Ok(runs)
    }

    async fn workers(&self) -> Result<Vec<api::Worker>> {
        let read = self.scheduler.read(|pool, _| (pool.workers(|_| false), pool.resources()));
        let (mut workers, resources) = read.await?;
        for api::Resource { name, worker, total, .. } in resources {
            let owner = workers.iter_mut().find(|it| Some(&it.info.name) == worker.as_ref());
            owner.map(|owner| owner.info.resources.insert(name, total));
        }
        Ok(workers)
    }

    pub(super) async fn load(
        &self,
        Selection { earlier, replayed, workers }: &Selection,
    ) -> Result<History> {
        let (earlier, replayed) = (self.past_runs(earlier).await?, self.past_runs(replayed).await?);
        let config = &self.current.layers().config;
        let projects = replayed.iter().filter_map(|PastRun { project, .. }| {
            let share = config.projects.get(project)?.share;
            Some((
                project.clone(),
                ProjectTerms { weight: share.weight, max_running: share.max_running },
            ))
        });
        let limits = Fleet {
            resources: config.scheduler.resources.clone(),
            max_running: config.scheduler.max_running,
            projects: projects.collect(),
            ..Fleet::default()
        };
        Ok(History { earlier, replayed, workers: workers.clone(), limits })
    }

    async fn past_runs(&self, runs: &[RunRow]) -> Result<Vec<PastRun>> {
        let mut past = Vec::new();
        for run in runs {
            past.extend(self.past_run(run.id, &run.project).await?);
        }
        Ok(past)
    }

    async fn past_run(&self, id: RunId, project: &str) -> Result<Option<PastRun>> {
        let Some((record, jobs)) = self.store.whole_run(id).await? else { return Ok(None) };
        let attempts =
            self.store.successes_of(id).await?.into_iter().map(|it| (it.job, it)).collect();
        Ok(Some(PastRun { project: project.into(), record, jobs, attempts }))
    }

    /// The policy that was in force when the replayed runs began.
    pub(super) async fn first_policy(&self, history: &History) -> Result<Option<String>> {
        let own = history.replayed.first().into_iter().flat_map(|run| run.attempts.values());
        let Some(first) = own.min_by_key(|attempt| attempt.id) else { return Ok(None) };
        Ok(self.store.decision(first.job, first.number).await?.map(|decision| decision.policy))
    }
}

/// How many of these runs it takes to have enough jobs.
fn enough(runs: &[RunRow]) -> usize {
    let mut jobs = 0;
    let is_wanted = |run: &&RunRow| {
        jobs += run.counts.total();
        jobs - run.counts.total() < ENOUGH_JOBS
    };
    runs.iter().take_while(is_wanted).count()
}
