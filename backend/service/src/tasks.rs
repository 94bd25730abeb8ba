//! The configured tasks: listing them, starting them, and starting them again and again.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tally_model::nix::{EvaluationWork, FetchWork};
use tally_model::record::{
    Ability, JobDefinition, JobRecord, JobStatus, RunOptions, RunRecord, RunStatus, Terms, Work,
};
use tally_model::text::printable;
use tally_model::{JobId, ProjectId, RunState, Timestamp};
use tally_nix::flake::at_revision;
use tally_protocol::api::{
    self, AuditAction, ErrorCode, Page, Paging, Run, Submitted, WorkerState,
};
use tally_protocol::nix::{Task, Trigger};

use crate::builds::one_slot_job;
use crate::lists::page_of;
use crate::programs::{Kind, Submission};
use crate::{Action, Caller, Error, Result, Service, TaskConfig, sponsors};

/// Who submits a run that an interval starts.
const INTERVAL_SUBMITTER: &str = "interval";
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

impl Service {
    /// `GET /tasks`: the tasks of the projects that the caller sees, in the order of the config.
    pub async fn tasks(&self, caller: &Caller, paging: Paging) -> Result<Page<Task>> {
        self.authorise(caller, Action::Read)?;
        let numbered = (1..).zip(self.visible_tasks(caller)).collect();
        let page = page_of(numbered, paging, |(number, _)| *number);
        let mut items = Vec::new();
        for (_, (project, task)) in page.items {
            items.push(Task {
                project: task.project.clone(),
                name: task.name.clone(),
                flake: task.flake.clone(),
                patterns: task.patterns.clone(),
                systems: task.systems.clone(),
                interval: task.interval,
                last_run: self.store.last_triggered(project, &task.name).await?.map(|run| run.id),
            });
        }
        Ok(Page { items, next: page.next })
    }

    /// `POST /tasks/{project}/{name}/runs`: starts a run of a task.
    pub async fn trigger(
        &self,
        caller: &Caller,
        project: &str,
        name: &str,
        trigger: Trigger,
    ) -> Result<Submitted> {
        self.authorise(caller, Action::Submit)?;
        let found = self.visible_tasks(caller).find(|(_, task)| task.is(project, name));
        let absent = || Error::not_found("task", printable(&format!("{project}/{name}")));
        let (project, task) = found.ok_or_else(absent)?;
        self.start_task(project, task, trigger, Some(caller.clone())).await
    }

    /// Starts a task whenever its turn has come, for ever.
    pub(crate) async fn repeat(self, project: ProjectId, task: TaskConfig, interval: Duration) {
        loop {
            let pause = self.start_if_due(project, &task, interval).await;
            tokio::time::sleep(pause.unwrap_or(PAUSE_AFTER_ERROR).min(LONGEST_SLEEP)).await;
        }
    }

    /// Returns how long it is until the next turn.
    async fn start_if_due(
        &self,
        project: ProjectId,
        task: &TaskConfig,
        interval: Duration,
    ) -> Result<Duration> {
        let now = Timestamp::now();
        if let Some(Run { created_at, ended_at, state, .. }) =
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
        match self.start_task(project, task, Trigger::default(), None).await {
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
            at_revision(&task.flake, revision).map_err(Error::invalid)?;
        }
        let terms = self.terms(caller, &task.project, run.priority, run.cohort)?;
        // Whoever can push to its repository decides what it builds.
        Ok((run.revision, Terms { by_superuser: false, ..terms }))
    }

    /// Without a caller it is the interval that starts it, which the audit log leaves out.
    async fn start_task(
        &self,
        project: ProjectId,
        task: &TaskConfig,
        Trigger { revision, priority, cohort }: Trigger,
        caller: Option<Caller>,
    ) -> Result<Submitted> {
        let (name, flake, by) = (task.name.clone(), task.flake.clone(), caller.as_ref());
        let run = TaskRun {
            project: task.project.clone(),
            task: name,
            flake,
            revision,
            priority,
            cohort,
        };
        let asked = Submission { kind: Kind::Task, caller: by, project: &task.project, run: None };
        let check = |run| ready(self.check_task_run(by, task, run));
        let ((revision, terms), note) = self.filter_submission(asked, run, check).await?;
        let directory = self.directory.clone();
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
        let (task, timeout) = (task.clone(), nix.evaluation_timeout);
        let started = self.scheduler.change_with_extras(move |pool, extras, now| {
            let work = first_work(evaluation, &pool.workers(|_| false, now));
            let (run, first) = (pool.allot_run(), pool.allot_jobs(work.len()));
            let job = |((name, ability, work), id)| JobRecord {
                id: JobId(id),
                run,
                project,
                needs: (first.0..id).map(JobId).collect(),
                definition: Arc::new(JobDefinition {
                    package: task.name.clone(),
                    timeout,
                    ..one_slot_job(name, ability, work)
                }),
                status: JobStatus::default(),
            };
            let jobs = work.into_iter().zip(first.0..).map(job).collect();
            pool.stage_run(RunRecord {
                id: run,
                project,
                task: Some(task.name),
                submitter: caller.as_ref().map_or(INTERVAL_SUBMITTER, Caller::name).into(),
                created_at: now,
                options: RunOptions::default(),
                status: RunStatus { terms, ..RunStatus::default() },
            });
            pool.stage_jobs(run, jobs)?;
            extras.triggered.push(run);
            let mut warnings = pool.open_run(run, now)?;
            warnings.extend(note);
            sponsors::review_entered(pool, &directory, terms, project);
            caller.iter().for_each(|caller| caller.note_request(run, extras));
            let event =
                caller.map(|caller| caller.did(AuditAction::StartTask, format!("run {run}")));
            extras.audit.extend(event.map(|event| event.with(detail)));
            Ok(Submitted { run, warnings })
        });
        started.await?
    }

    fn visible_tasks(&self, caller: &Caller) -> impl Iterator<Item = (ProjectId, &TaskConfig)> {
        let tasks = self.config.tasks.iter();
        let tasks = tasks.filter_map(|task| Some((self.directory.project(&task.project)?, task)));
        tasks.filter(|(project, _)| caller.scope.contains(*project))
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
