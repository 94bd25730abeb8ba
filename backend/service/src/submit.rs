//! Accepting a run: checked off the scheduler's task, entered in slices, opened whole.

use std::sync::Arc;

use bytes::Bytes;
use tally_model::record::{JobRecord, JobStatus, RunOptions, RunRecord, RunStatus, Terms};
use tally_model::spec::{Plan, PlannedJob, RunSpec};
use tally_model::{Digest, JobId, ProjectId, RunId, Timestamp};
use tally_pool::{Pool, Refusal};
use tally_protocol::api::{AuditAction, AuditEvent, ErrorCode, Role, Submitted};
use tokio::task::spawn_blocking;

use crate::programs::{Kind, Submission};
use crate::{Action, Caller, Error, Result, Service, sponsors};

/// The most jobs of one run in a commit, so that polls get their turn beside a large submit.
const SLICE_JOBS: usize = 1024;
const DEFAULT_PROJECT: &str = "default";

/// A run that has passed every check.
struct Checked {
    project: String,
    task: Option<String>,
    terms: Terms,
    plan: Plan,
    files: Vec<Digest>,
}

/// A run on its way into the pool.
struct Entry {
    project: ProjectId,
    task: Option<String>,
    submitter: Caller,
    terms: Terms,
    jobs: usize,
    /// Its id and that of its first job, once its first slice is in.
    ids: Option<(RunId, JobId)>,
}

impl Service {
    /// `POST /runs`: accepts a [`RunSpec`] in JSON, whole or not at all.
    pub async fn submit(&self, caller: &Caller, json: Bytes) -> Result<Submitted> {
        self.authorise(caller, Action::Submit)?;
        let spec = spawn_blocking(move || RunSpec::from_json(&json));
        let spec = spec.await.map_err(Error::internal)??;
        let project = &choose_project(caller, spec.project.clone()).unwrap_or_default();
        let submission = Submission { kind: Kind::Jobs, caller: Some(caller), project, run: None };
        let (Checked { project, task, terms, plan, files }, note) =
            self.filter_submission(submission, spec, |spec| self.check_run(caller, spec)).await?;
        let submitter = caller.clone();
        self.uninterrupted(|service| async move {
            let id = service.directory.ensure_project(&project).await?;
            service.share_blobs(id, &files).await?;
            let jobs = plan.jobs.len();
            let entry = Entry { project: id, task, submitter, terms, jobs, ids: None };
            let mut submitted = service.enter(entry, project, plan).await?;
            submitted.warnings.extend(note);
            Ok(submitted)
        })
        .await
    }

    async fn check_run(&self, caller: &Caller, spec: RunSpec) -> Result<Checked> {
        let planning = spawn_blocking(move || {
            spec.plan().map(|plan| (plan, RunSpec { jobs: Vec::new(), ..spec }))
        });
        let (plan, RunSpec { project, task, priority, cohort, files, .. }) =
            planning.await.map_err(Error::internal)??;
        let project = choose_project(caller, project)?;
        let terms = self.terms(Some(caller), &project, priority, cohort)?;
        if let Some(problem) = self.first_missing(&self.blob_reach(caller), &files).await? {
            return Err(Error::invalid(format!("field \"files\": {problem}; upload it first")));
        }
        let files = files.iter().map(|file| file.digest).collect();
        Ok(Checked { project, task, terms, plan, files })
    }

    /// A small run takes one commit. If a large one breaks off, the next load deletes its slices.
    async fn enter(&self, mut entry: Entry, project: String, plan: Plan) -> Result<Submitted> {
        let mut jobs = plan.jobs.into_iter();
        while jobs.len() > SLICE_JOBS {
            let slice = jobs.by_ref().take(SLICE_JOBS).collect();
            let staged = self.scheduler.change(|pool, now| {
                entry.stage(slice, pool, now)?;
                Ok::<_, Refusal>(entry)
            });
            entry = staged.await??;
        }
        let (slice, directory) = (jobs.collect(), self.directory.clone());
        let opened = self.scheduler.change_with_extras(move |pool, extras, now| {
            let run = entry.stage(slice, pool, now)?;
            let warnings = pool.open_run(run, now)?;
            sponsors::review_entered(pool, &directory, entry.terms, entry.project);
            entry.submitter.note_request(run, extras);
            extras.audit.push(submission(&entry.submitter, run, &project));
            Ok(Submitted { run, warnings })
        });
        opened.await?
    }
}

impl Entry {
    fn stage(
        &mut self,
        slice: Vec<PlannedJob>,
        pool: &mut Pool,
        now: Timestamp,
    ) -> Result<RunId, Refusal> {
        let (run, first) = *self.ids.get_or_insert_with(|| {
            let (id, first) = (pool.allot_run(), pool.allot_jobs(self.jobs));
            pool.stage_run(RunRecord {
                id,
                project: self.project,
                task: self.task.clone(),
                submitter: self.submitter.name().into(),
                created_at: now,
                options: RunOptions::default(),
                status: RunStatus { terms: self.terms, ..RunStatus::default() },
            });
            (id, first)
        });
        let id = |position: usize| JobId(first.0 + position as i64);
        let records = slice.into_iter().map(|job| JobRecord {
            id: id(job.position),
            run,
            project: self.project,
            needs: job.needs.into_iter().map(id).collect(),
            definition: Arc::new(job.definition),
            status: JobStatus::default(),
        });
        pool.stage_jobs(run, records.collect())?;
        Ok(run)
    }
}

/// A new run, for the audit log.
pub(crate) fn submission(caller: &Caller, run: RunId, project: &str) -> AuditEvent {
    caller.did(AuditAction::Submit, format!("run {run}")).with(format!("in {project}"))
}

pub(crate) fn choose_project(caller: &Caller, named: Option<String>) -> Result<String> {
    let project = match (&named, caller.projects()) {
        (Some(project), _) | (None, [project]) => project,
        (None, _) => DEFAULT_PROJECT,
    };
    if caller.role() == Role::Superuser || caller.projects().iter().any(|own| own == project) {
        return Ok(project.into());
    }
    let own = caller.projects().join(", ");
    Err(match named {
        Some(project) => Error::new(
            ErrorCode::Forbidden,
            format!("this token is not a member of the project {project:?}, only of: {own}"),
        ),
        None => {
            Error::invalid(format!("field \"project\": name one of this token's projects: {own}"))
        }
    })
}
