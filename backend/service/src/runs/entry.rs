//! The one way in for a run, whatever its kind.
//!
//! A large run is committed in slices that nothing sees, and the last commit opens it. If it breaks
//! off before that, the next load deletes its slices. So a run is accepted whole or not at all.

use std::sync::Arc;
use std::vec;

use tally_model::record::{JobRecord, JobStatus, RunOptions, RunRecord, RunStatus, Terms};
use tally_model::spec::PlannedJob;
use tally_model::{Digest, JobId, ProjectId, RunId, Timestamp};
use tally_pool::{Pool, Refusal};
use tally_protocol::api::{AuditAction, Submitted};
use tally_store::{RefChange, RunRequest, ServiceChanges, TaskKey, Triggered};

use super::idempotency::Claim;
use super::targets::Batch;
use crate::access::{Directory, sponsors};
use crate::{Authorised, Caller, IdempotencyKey, Result, Runs, can, uninterrupted};

/// The most jobs of one run in a commit, so that polls get their turn beside a large submit.
pub(super) const SLICE_JOBS: usize = 1024;

/// A run that has passed every check.
pub(super) struct NewRun {
    pub(super) project: String,
    pub(super) task: Option<String>,
    pub(super) terms: Terms,
    pub(super) options: RunOptions,
    pub(super) jobs: NewJobs,
    pub(super) trigger: Option<TaskStart>,
    /// What the submission filter had to say.
    pub(super) note: Option<String>,
}

/// How a configured task starts a run.
pub(super) struct TaskStart {
    /// What the audit log says about it.
    pub(super) detail: String,
    /// Who submits it if no caller does.
    pub(super) submitter: String,
    pub(super) stored: Triggered,
    /// The commit of a forge's ref, which need start no further run.
    pub(super) seen: Option<(TaskKey, RefChange)>,
}

pub(super) enum NewJobs {
    /// Jobs that are this run's alone, each after those that it needs, and the blobs that they read.
    Own { jobs: vec::IntoIter<PlannedJob>, files: Vec<Digest> },
    /// Derivations, which it may share with other runs. With `more`, it expects further targets.
    Derivations { batch: Box<Batch>, more: bool },
}

/// A run on its way into the pool.
struct Entry {
    run: NewRun,
    project: ProjectId,
    submitter: Option<Caller>,
    request: Option<RunRequest>,
    /// The run's id and that of the first job of its own, once its first slice is in.
    ids: Option<(RunId, JobId)>,
}

impl Runs {
    /// Accepts the run that `check` comes to, unless the caller has started one with this key
    /// before. Without a caller, it is the service that submits it.
    pub(super) async fn enter(
        self: &Arc<Self>,
        caller: Option<&Authorised<can::Submit>>,
        key: Option<IdempotencyKey>,
        check: impl Future<Output = Result<NewRun>>,
    ) -> Result<Submitted> {
        let (request, key_lock) = match caller.zip(key) {
            Some((caller, key)) => match self.claim(caller, key).await? {
                Claim::Repeat(run) => return Ok(Submitted { run, warnings: Vec::new() }),
                Claim::First(request, lock) => (Some(request), Some(lock)),
            },
            None => (None, None),
        };
        let (run, submitter) = (check.await?, caller.map(|caller| Caller::clone(caller)));
        uninterrupted(self, |runs| async move {
            let (_key_lock, artifacts) = (key_lock, &runs.artifacts);
            let _kept = runs.directory.keep_projects().await;
            let project = runs.directory.ensure_project(&run.project).await?;
            match &run.jobs {
                NewJobs::Own { files, .. } => artifacts.share_blobs(project, files).await?,
                NewJobs::Derivations { batch, .. } => {
                    artifacts.share_closures(project, &batch.proven).await?;
                }
            }
            let mut entry = Entry { run, project, submitter, request, ids: None };
            while entry.unstaged_jobs() > SLICE_JOBS {
                let staged =
                    runs.scheduler.change(|pool, now| entry.stage(pool, now).map(|_| entry));
                entry = staged.await??;
            }
            let directory = runs.directory.clone();
            let opened = runs.scheduler.change_with_rows(move |pool, rows, now| {
                (entry.open(pool, rows, &directory, now), entry)
            });
            let (submitted, entry) = opened.await?;
            // Freeing a large plan would hold up other calls.
            tokio::task::spawn_blocking(move || drop(entry));
            Ok(submitted?)
        })
        .await
    }
}

impl Entry {
    fn unstaged_jobs(&self) -> usize {
        match &self.run.jobs {
            NewJobs::Own { jobs, .. } => jobs.len(),
            NewJobs::Derivations { batch, .. } => batch.addition.unstaged_jobs(),
        }
    }

    /// Stages the next slice, and before the first one the run itself.
    fn stage(&mut self, pool: &mut Pool, now: Timestamp) -> Result<RunId, Refusal> {
        let is_last = self.unstaged_jobs() <= SLICE_JOBS;
        let (run, first) = match self.ids {
            Some(ids) => ids,
            None => *self.ids.insert(self.stage_run(pool, now)),
        };
        match &mut self.run.jobs {
            // Opening the run adds the rest, as only an open run can share jobs.
            NewJobs::Derivations { .. } if is_last => {}
            NewJobs::Derivations { batch, .. } => {
                pool.stage_addition(run, &mut batch.addition, SLICE_JOBS, now)?
            }
            NewJobs::Own { jobs, .. } => {
                let id = |position: usize| JobId(first.0 + position as i64);
                let records = jobs.take(SLICE_JOBS).map(|job| JobRecord {
                    id: id(job.position),
                    run,
                    project: self.project,
                    needs: job.needs.into_iter().map(id).collect(),
                    definition: Arc::new(job.definition),
                    status: JobStatus::default(),
                });
                pool.stage_jobs(run, records.collect())?;
            }
        }
        Ok(run)
    }

    fn stage_run(&self, pool: &mut Pool, now: Timestamp) -> (RunId, JobId) {
        // Without jobs, a run that expected none would be over before it got its derivations.
        let expecting = matches!(self.run.jobs, NewJobs::Derivations { .. });
        let own_jobs = if expecting { 0 } else { self.unstaged_jobs() };
        let (id, first) = (pool.allot_run(), pool.allot_jobs(own_jobs));
        let of_task = self.run.trigger.as_ref().map(|start| &*start.submitter);
        pool.name_project(self.project, &self.run.project);
        pool.stage_run(RunRecord {
            id,
            project: self.project,
            task: self.run.task.clone(),
            submitter: self
                .submitter
                .as_ref()
                .map(Caller::name)
                .or(of_task)
                .unwrap_or_default()
                .into(),
            created_at: now,
            options: self.run.options,
            status: RunStatus { expecting, terms: self.run.terms, ..RunStatus::default() },
        });
        (id, first)
    }

    /// Stages the last slice, and makes the run visible.
    fn open(
        &mut self,
        pool: &mut Pool,
        rows: &mut ServiceChanges,
        directory: &Directory,
        now: Timestamp,
    ) -> Result<Submitted, Refusal> {
        let run = self.stage(pool, now)?;
        let NewRun { project, terms, jobs, trigger, note, .. } = &mut self.run;
        let mut warnings = pool.open_run(run, now)?;
        sponsors::review_entered(pool, directory, *terms, self.project);
        if let NewJobs::Derivations { batch, more } = jobs {
            warnings.extend(batch.add_to(run, pool, rows, now)?);
            if !*more {
                pool.seal(run)?;
            }
        }
        warnings.extend(note.take());
        rows.requests.extend(self.request.take().map(|request| (run, request)));
        let (action, detail) = match trigger.take() {
            Some(TaskStart { detail, stored, seen, .. }) => {
                rows.unreported.extend(stored.forge.is_some().then_some(run));
                rows.triggered.push((run, stored));
                rows.refs.extend(seen);
                (AuditAction::StartTask, detail)
            }
            None => (AuditAction::Submit, format!("in {project}")),
        };
        let event =
            self.submitter.take().map(|caller| caller.audit_event(action, format!("run {run}")));
        rows.audit.extend(event.map(|event| event.with(detail)));
        Ok(Submitted { run, warnings })
    }
}
