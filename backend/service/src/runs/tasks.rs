//! Starting a run of a configured task.

use std::future::ready;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tally_model::nix::{EvaluationWork, FetchWork, GitRef};
use tally_model::record::{Ability, JobDefinition, RunOptions, Terms, Work};
use tally_model::spec::PlannedJob;
use tally_model::text::printable;
use tally_nix::flake::at_revision;
use tally_protocol::api::{self, Submitted, WorkerState};
use tally_protocol::nix::Trigger;
use tally_store::{RefChange, Triggered};

use super::entry::{NewJobs, NewRun, TaskStart};
use super::heads::Chosen;
use super::targets::one_slot_job;
use crate::access::secret;
use crate::programs::{Kind, Submission};
use crate::{Authorised, Caller, Error, IdempotencyKey, Result, Runs, TaskConfig, can};

/// Who submits a run that a task's interval starts.
pub(super) const INTERVAL_SUBMITTER: &str = "interval";

/// A run of a task, as the submission filter sees it. It may rewrite the last three fields.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TaskRun {
    project: String,
    task: String,
    flake: String,
    #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
    git_ref: Option<GitRef>,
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
            let task = &caller.visible_task(project, name)?.0;
            let Trigger { git_ref, revision, priority, cohort } = trigger;
            let chosen = self.choose(task, git_ref, revision).await?;
            self.task_run(task, chosen, (priority, cohort), Some(caller)).await
        };
        self.enter(Some(caller), key, check).await
    }

    /// Starts a run for which nobody has asked. The inner error is the submission filter's.
    pub(super) async fn start_unasked(
        self: &Arc<Self>,
        task: &TaskConfig,
        chosen: Chosen,
    ) -> Result<Result<()>> {
        match self.enter(None, None, self.task_run(task, chosen, (None, false), None)).await {
            Err(error)
                if matches!(error.code, api::ErrorCode::Forbidden | api::ErrorCode::Invalid) =>
            {
                tracing::warn!("the task {}/{} did not start: {error}", task.project, task.name);
                Ok(Err(error))
            }
            started => started.map(|_| Ok(())),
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
        if task.forge.is_some() && run.revision.is_none() {
            return Err(Error::invalid("a run of a forge's task must keep a revision"));
        }
        let terms = self.terms(caller, &task.project, run.priority, run.cohort)?;
        // Whoever can push to its repository decides what it builds.
        Ok((run.revision, Terms { by_superuser: false, ..terms }))
    }

    /// A run of a task that has passed the filter. Without a caller, its forge or its interval starts it.
    async fn task_run(
        &self,
        task: &TaskConfig,
        Chosen { flake: reference, revision, origin, seen }: Chosen,
        (priority, cohort): (Option<i32>, bool),
        caller: Option<&Authorised<can::Submit>>,
    ) -> Result<NewRun> {
        let (name, flake) = (task.name.clone(), task.flake.clone());
        let run = TaskRun {
            project: task.project.clone(),
            task: name,
            flake,
            git_ref: origin.git_ref.clone(),
            revision,
            priority,
            cohort,
        };
        let asked = Submission { kind: Kind::Task, caller, project: &task.project, run: None };
        let check = |run| ready(self.check_task_run(caller.map(Deref::deref), task, run));
        let ((revision, terms), note) = self.programs.filter_submission(asked, run, check).await?;

        let at = revision.as_deref().map(|revision| format!(" at {}", printable(revision)));
        let on = origin.git_ref.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        let recipe = format!("{:?}", (&task.flake, &task.patterns, &task.systems));
        let start = TaskStart {
            detail: format!("{}/{}{on}{}", task.project, task.name, at.unwrap_or_default()),
            submitter: task.forge.as_deref().unwrap_or(INTERVAL_SUBMITTER).into(),
            stored: Triggered {
                origin,
                recipe: Some(secret::hash(&recipe).to_string()),
                forge: task.forge.clone().map(|forge| (forge, task.repository.clone())),
            },
            seen: Some(self.directory.task_key(task)?).zip(seen.map(RefChange::Seen)),
        };
        let nix = &self.config.nix;
        let allowed_paths = nix.allowed_paths.clone();
        let evaluation = EvaluationWork {
            fetch: FetchWork { flake: reference, revision, allowed_paths },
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
            trigger: Some(start),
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
    let mut evaluators = online.filter(|worker| worker.info.evaluates()).peekable();
    if evaluators.peek().is_some() && evaluators.all(|worker| worker.info.can_fetch) {
        vec![("evaluate", Ability::Fetches, evaluation)]
    } else {
        vec![
            ("fetch", Ability::Fetches, Work::Fetch(fetch)),
            ("evaluate", Ability::Evaluations, evaluation),
        ]
    }
}
