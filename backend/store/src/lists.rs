//! Runs, jobs and attempts as the API shows them. Lists are paged by id, each along an index.

use std::sync::Arc;

use serde::Deserialize;
use tally_protocol::api::{Attempt, Job, JobDetail, Page, Paging, Run};
use tally_protocol::explain::Decision;
use tally_protocol::record::{AttemptContext, JobProgress};
use tally_protocol::{AttemptId, JobId, JobState, ProjectId, RunId, RunState};

use crate::Store;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, Value, values};

const RUNS: &str = "
    SELECT id, (SELECT name FROM projects WHERE projects.id = project), task, submitter,
        state, prioritized, created_at, ended_at, counts
    FROM runs WHERE hidden = 0";
/// With subqueries in place of joins, no planner can start from any table but `jobs`.
const JOB_COLUMNS: &str = "
    SELECT id, run, (SELECT name FROM projects WHERE projects.id = project), name, kind, state,
        prioritized + (SELECT prioritized FROM runs WHERE runs.id = run),
        (SELECT name FROM workers WHERE workers.id = worker), attempts, ready_at,
        (SELECT started_at FROM attempts WHERE job = jobs.id AND number = jobs.attempts),
        ended_at, progress";
const FROM_JOBS: &str = " FROM jobs WHERE run NOT IN (SELECT id FROM runs WHERE hidden = 1)";
const ATTEMPTS: &str = "
    SELECT id, number, (SELECT name FROM workers WHERE workers.id = worker),
        started_at, context, ending
    FROM attempts WHERE job = ?";

/// The projects whose work a query may find.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All of them.
    All,
    /// These, which may be none.
    Only(Arc<[ProjectId]>),
}

impl Scope {
    /// Whether the project is one of them.
    pub fn contains(&self, project: ProjectId) -> bool {
        match self {
            Self::All => true,
            Self::Only(projects) => projects.contains(&project),
        }
    }

    fn limit(&self, statement: Statement) -> Statement {
        match self {
            Self::All => statement,
            Self::Only(projects) if projects.is_empty() => statement.and(" AND 1 = 0", []),
            Self::Only(projects) => {
                let ids = projects.iter().map(|project| Value::from(project.0));
                statement.and(" AND project IN ", []).and_tuple(ids)
            }
        }
    }
}

/// Cuts a page from the items that follow the one before. It has a next if any are left over.
pub fn page<T>(mut items: Vec<T>, paging: Paging, id: impl Fn(&T) -> i64) -> Page<T> {
    let limit = paging.limit() as usize;
    let more = items.len() > limit;
    items.truncate(limit);
    Page { next: items.last().filter(|_| more).map(id), items }
}

impl Store {
    /// A run, if it is in scope.
    pub async fn run(&self, scope: &Scope, id: RunId) -> Result<Option<Run>> {
        self.one(scope.limit(Statement::new(RUNS)).and(" AND id = ?", values![id.0]), run).await
    }

    /// The runs in scope, newest first.
    pub async fn runs(
        &self,
        scope: &Scope,
        state: Option<RunState>,
        paging: Paging,
    ) -> Result<Page<Run>> {
        let statement = scope
            .limit(Statement::new(RUNS))
            .and_if(" AND state = ?", state.map(RunState::as_str))
            .and_if(" AND id < ?", paging.after)
            .and(" ORDER BY id DESC LIMIT ?", values![paging.limit() + 1]);
        Ok(page(self.all(statement, run).await?, paging, |run| run.id.0))
    }

    /// A job, if it is in scope. It counts as prioritized if it or its run is marked so.
    pub async fn job(&self, scope: &Scope, id: JobId) -> Result<Option<Job>> {
        self.one(select_jobs("", scope).and(" AND id = ?", values![id.0]), job).await
    }

    /// The jobs in scope, by id.
    pub async fn jobs(
        &self,
        scope: &Scope,
        run: Option<RunId>,
        state: Option<JobState>,
        paging: Paging,
    ) -> Result<Page<Job>> {
        // Bounds on the ids keep the search within the run, whichever index is chosen.
        let (first, last) = match run {
            Some(run) => self.id_range(run).await?,
            None => (1, i64::MAX),
        };
        let after = paging.after.unwrap_or(0).max(first - 1);
        let statement = select_jobs("", scope)
            .and_if(" AND run = ?", run.map(|run| run.0))
            .and_if(" AND state = ?", state.map(JobState::as_str))
            .and(" AND id > ? AND id <= ?", values![after, last])
            .and(" ORDER BY id LIMIT ?", values![paging.limit() + 1]);
        Ok(page(self.all(statement, job).await?, paging, |job| job.id.0))
    }

    /// All of a job, if it is in scope.
    pub async fn job_detail(&self, scope: &Scope, id: JobId) -> Result<Option<JobDetail>> {
        let statement =
            select_jobs(", definition, needs, progress", scope).and(" AND id = ?", values![id.0]);
        let Some(mut detail) = self.one(statement, job_detail).await? else { return Ok(None) };
        // Leaves out an attempt that has begun since the job was read.
        let history = Statement::with(ATTEMPTS, values![id.0])
            .and(" AND number <= ? ORDER BY number", values![detail.job.attempts]);
        detail.history = self.all(history, attempt).await?;
        Ok(Some(detail))
    }

    /// A job's attempt of this number.
    pub async fn attempt(&self, job: JobId, number: u32) -> Result<Option<Attempt>> {
        let statement = Statement::with(ATTEMPTS, values![job.0]);
        self.one(statement.and(" AND number = ?", values![number]), attempt).await
    }

    /// The decision behind a job's attempt of this number.
    pub async fn decision(&self, job: JobId, number: u32) -> Result<Option<Decision>> {
        let sql = "SELECT decision FROM decisions
            WHERE attempt = (SELECT id FROM attempts WHERE job = ? AND number = ?)";
        self.one(Statement::with(sql, values![job.0, number]), Columns::json).await
    }

    /// The lowest and highest id of a run's jobs; an empty range if it has none.
    async fn id_range(&self, run: RunId) -> Result<(i64, i64)> {
        let sql = "SELECT (SELECT id FROM jobs WHERE run = ? ORDER BY id LIMIT 1),
            (SELECT id FROM jobs WHERE run = ? ORDER BY id DESC LIMIT 1)";
        let range = self.one(Statement::with(sql, values![run.0, run.0]), |row| {
            Ok(row.next::<Option<i64>>()?.zip(row.next()?))
        });
        Ok(range.await?.flatten().unwrap_or((1, 0)))
    }
}

fn select_jobs(more_columns: &'static str, scope: &Scope) -> Statement {
    scope.limit(Statement::new(JOB_COLUMNS).and(more_columns, []).and(FROM_JOBS, []))
}

fn run(row: &mut Columns) -> Result<Run> {
    Ok(Run {
        id: RunId(row.next()?),
        project: row.next()?,
        task: row.next()?,
        submitter: row.next()?,
        state: row.word()?,
        prioritized: row.flag()?,
        created_at: row.time()?,
        ended_at: row.optional_time()?,
        counts: row.json()?,
    })
}

fn job(row: &mut Columns) -> Result<Job> {
    /// The part of a [`JobProgress`] that a list shows, without its many outputs.
    #[derive(Deserialize)]
    struct Brief {
        message: Option<String>,
    }
    Ok(Job {
        id: JobId(row.next()?),
        run: RunId(row.next()?),
        project: row.next()?,
        name: row.next()?,
        kind: row.word()?,
        state: row.word()?,
        prioritized: row.flag()?,
        worker: row.next()?,
        attempts: row.count()?,
        ready_at: row.optional_time()?,
        started_at: row.optional_time()?,
        ended_at: row.optional_time()?,
        message: row.json::<Brief>()?.message,
    })
}

fn job_detail(row: &mut Columns) -> Result<JobDetail> {
    Ok(JobDetail {
        job: job(row)?,
        definition: row.json()?,
        needs: row.json()?,
        outputs: row.json::<JobProgress>()?.outputs.into(),
        history: Vec::new(),
    })
}

fn attempt(row: &mut Columns) -> Result<Attempt> {
    let (id, number, worker, started_at) = (row.next()?, row.count()?, row.next()?, row.time()?);
    let AttemptContext { predicted_secs, predicted_bytes, .. } = row.json()?;
    let (id, end) = (AttemptId(id), row.json()?);
    Ok(Attempt { id, number, worker, started_at, predicted_secs, predicted_bytes, end })
}
