//! The configured tasks: starting one on request, and at its interval.

use super::targets::one_slot_job;
use std::future::ready;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tally_model::nix::{EvaluationWork, FetchWork};
use tally_model::record::{Ability, JobDefinition, RunOptions, Terms, Work};
use tally_model::spec::PlannedJob;
use tally_model::text::printable;
use tally_model::{AttemptId, ProjectId, RunState, Timestamp};
use tally_nix::flake::at_revision;
use tally_protocol::api::{self, ErrorCode, Submitted, WorkerState};
use tally_protocol::nix::{Revision, Trigger};
use tally_store::RunRow;

use super::entry::{NewJobs, NewRun};
use crate::programs::{Kind, Submission};
use crate::{Authorised, Caller, Error, IdempotencyKey, Result, Runs, TaskConfig, can};

/// The longest sleep, so that a step of the clock does not put a start off for long.
const LONGEST_SLEEP: Duration = Duration::from_secs(300);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);

/// A run of a task, as the submission filter sees it. It may rewrite the last three fields.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TaskRun {
    project: String,
    task: String,
    flake: String,
    revision: Option<String>,
    priority: Option<i32>,
    #[serde(default)]
    cohort: bool,
}

impl Runs {
    /// `POST /tasks/{project}/{name}/runs`: starts a run of a task.
    pub async fn trigger(
        self: &Arc<Self>,
        caller: &Authorised<can::Submit>,
        project: &str,
        name: &str,
        trigger: Trigger,
        key: Option<IdempotencyKey>,
    ) -> Result<Submitted> {
        let check = async {
            let found = self.config.tasks.iter().find(|task| task.is(project, name));
            let absent = || Error::not_found("task", printable(&format!("{project}/{name}")));
            let task = caller.visible_project(project).and(found).ok_or_else(absent)?;
            self.task_run(task, trigger, Some(caller)).await
        };
        self.enter(Some(caller), key, check).await
    }

    /// `PUT /attempts/{id}/revision`: has the run of a fetch keep to the commit that it has found.
    pub async fn pin_revision(
        &self,
        caller: &Authorised<can::Work>,
        attempt: AttemptId,
        ledger: String,
        found: Revision,
    ) -> Result<Revision> {
        caller.check_attempt(attempt).await?;
        let pinned = self.scheduler.change(move |pool, _| {
            let (run, fetch) =
                match pool.work_of(attempt, &ledger).map(|(run, job)| (run, job.work)) {
                    Some((run, Work::Fetch(fetch))) => (run, fetch),
                    Some((run, Work::Evaluation(evaluation))) => (run, evaluation.fetch),
                    _ => {
                        return Err(Error::conflict(format!(
                            "attempt {attempt} is not a fetch that this worker is running"
                        )));
                    }
                };
            at_revision(&fetch.flake, &found.revision).map_err(Error::invalid)?;
            pool.pin_revision(run, &found.revision);
            Ok(found)
        });
        pinned.await?
    }

    /// Starts a task whenever its turn has come, for ever.
    pub(crate) async fn repeat(
        self: Arc<Self>,
        project: ProjectId,
        task: TaskConfig,
        interval: Duration,
    ) {
        loop {
            let pause = self.start_if_due(project, &task, interval).await;
            tokio::time::sleep(pause.unwrap_or(PAUSE_AFTER_ERROR).min(LONGEST_SLEEP)).await;
        }
    }

    /// Returns how long it is until the next turn.
    async fn start_if_due(
        self: &Arc<Self>,
        project: ProjectId,
        task: &TaskConfig,
        interval: Duration,
    ) -> Result<Duration> {
        let now = Timestamp::now();
        if let Some(RunRow { created_at, ended_at, state, .. }) =
            self.store.last_triggered(project, &task.name).await?
            && let due = next_turn(
                created_at,
                ended_at.filter(|_| state != RunState::Running).unwrap_or(now),
                interval,
            )
            && due > now
        {
            return Ok(due.since(now));
        }
        match self.enter(None, None, self.task_run(task, Trigger::default(), None)).await {
            // The filter has refused it, and would only do so again if it were asked at once.
            Err(error) if matches!(error.code, ErrorCode::Forbidden | ErrorCode::Invalid) => {
                tracing::warn!("the task {}/{} did not start: {error}", task.project, task.name);
                Ok(interval)
            }
            started => started.map(|_| interval),
        }
    }

    /// The revision to build, and the run's terms.
    fn check_task_run(
        &self,
        caller: Option<&Caller>,
        task: &TaskConfig,
        run: TaskRun,
    ) -> Result<(Option<String>, Terms)> {
        if !task.is(&run.project, &run.task) || task.flake != run.flake {
            return Err(Error::invalid("only the config decides a task's project, name and flake"));
        }
        if let Some(revision) = &run.revision {
            at_revision(&task.flake, revision)
                .map_err(|why| Error::invalid(why).about("revision"))?;
        }
        let terms = self.terms(caller, &task.project, run.priority, run.cohort)?;
        // Whoever can push to its repository decides what it builds.
        Ok((run.revision, Terms { by_superuser: false, ..terms }))
    }

    /// A run of a task that has passed the filter. Without a caller, its interval starts it.
    async fn task_run(
        &self,
        task: &TaskConfig,
        Trigger { revision, priority, cohort }: Trigger,
        caller: Option<&Authorised<can::Submit>>,
    ) -> Result<NewRun> {
        let (name, flake) = (task.name.clone(), task.flake.clone());
        let run = TaskRun {
            project: task.project.clone(),
            task: name,
            flake,
            revision,
            priority,
            cohort,
        };
        let asked = Submission { kind: Kind::Task, caller, project: &task.project, run: None };
        let check = |run| ready(self.check_task_run(caller.map(Deref::deref), task, run));
        let ((revision, terms), note) = self.programs.filter_submission(asked, run, check).await?;

        let at = revision.as_deref().map(|revision| format!(" at {}", printable(revision)));
        let detail = format!("{}/{}{}", task.project, task.name, at.unwrap_or_default());
        let nix = &self.config.nix;
        let allowed_paths = nix.allowed_paths.clone();
        let evaluation = EvaluationWork {
            fetch: FetchWork { flake: task.flake.clone(), revision, allowed_paths },
            patterns: task.patterns.clone(),
            systems: task.systems.clone(),
            attribute_timeout: nix.attribute_timeout,
            evaluator_bytes: Some(nix.evaluator_bytes),
            ..EvaluationWork::default()
        };
        let work = self.scheduler.read(|pool, _| first_work(evaluation, &pool.workers(|_| false)));
        let job = |(position, (name, ability, work))| PlannedJob {
            position,
            needs: (0..position).collect(),
            definition: JobDefinition {
                package: task.name.clone(),
                timeout: nix.evaluation_timeout,
                ..one_slot_job(name, ability, work)
            },
        };
        let jobs = Vec::from_iter(work.await?.into_iter().enumerate().map(job)).into_iter();
        Ok(NewRun {
            project: task.project.clone(),
            task: Some(task.name.clone()),
            terms,
            options: RunOptions::default(),
            jobs: NewJobs::Own { jobs, files: Vec::new() },
            trigger: Some(detail),
            note,
        })
    }
}

/// The jobs that a run of a task starts with, each of which needs those before it. A fetch of its
/// own only pays where it opens the evaluation to more workers.
fn first_work(work: EvaluationWork, workers: &[api::Worker]) -> Vec<(&'static str, Ability, Work)> {
    let fetch = work.fetch.clone();
    let evaluation = Work::Evaluation(Box::new(work));
    let online = workers.iter().filter(|worker| worker.state != WorkerState::Offline);
    let mut evaluators = online.filter(|worker| worker.info.nix.is_some()).peekable();
    if evaluators.peek().is_some() && evaluators.all(|worker| worker.info.can_fetch) {
        vec![("evaluate", Ability::Fetches, evaluation)]
    } else {
        vec![
            ("fetch", Ability::Fetches, Work::Fetch(fetch)),
            ("evaluate", Ability::Nix, evaluation),
        ]
    }
}

/// The first turn after a run, of those that come every `interval` from its start.
fn next_turn(started_at: Timestamp, busy_until: Timestamp, interval: Duration) -> Timestamp {
    let skipped = busy_until.since(started_at).div_duration_f64(interval) as u32;
    started_at + interval.saturating_mul(skipped.saturating_add(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_turns_during_a_run_are_skipped() {
        let at = |secs: i64| Timestamp::from_micros(secs * 1_000_000);
        for (busy_until, next) in [(90, 160), (100, 160), (159, 160), (160, 220), (290, 340)] {
            assert_eq!(next_turn(at(100), at(busy_until), Duration::from_secs(60)), at(next));
        }
    }
}
