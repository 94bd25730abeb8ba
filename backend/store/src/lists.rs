//! Runs, jobs and attempts for lists and look-ups. Lists are paged by id, each along an index.

use std::slice;
use std::sync::Arc;

use serde::Deserialize;
use tally_model::nix::StorePath;
use tally_model::record::{AttemptContext, AttemptEnd, JobProgress};
use tally_model::{AttemptId, Digest, JobId, JobKind, JobState, ProjectId, RunId, RunState};

use crate::columns::Columns;
use crate::error::Result;
use crate::index_ranges::{Listed, Order, before};
use crate::statement::{Statement, Value, values};
use crate::{AttemptRow, Cursor, JobDetailRow, JobRow, Page, RunRow, Store};

pub(crate) const RUNS: &str = "
    SELECT terms, id, (SELECT name FROM projects WHERE projects.id = project), task, submitter,
        state, prioritized, created_at, ended_at, counts, revision, origin, pinned, unchanged,
        (SELECT COUNT(*) FROM jobs WHERE kind = 'evaluation' AND run = runs.id AND attempts = 0
            AND jobs.state = 'failed' AND name <> 'evaluate')
    FROM runs WHERE hidden = 0";
/// With subqueries in place of joins, no planner can start from any table but `jobs`.
const OWN_RUN: &str = "
    SELECT id, run, (SELECT name FROM projects WHERE projects.id = project),
        prioritized + (SELECT prioritized FROM runs WHERE runs.id = run),";
const SHARING_RUN: &str = "
    SELECT id, sharing,
        (SELECT name FROM projects WHERE id = (SELECT project FROM runs WHERE runs.id = sharing)),
        prioritized + (SELECT prioritized FROM runs WHERE runs.id = sharing),";
const JOB_COLUMNS: &str = "
        name, kind, state, (SELECT name FROM workers WHERE workers.id = worker), attempts,
        CASE WHEN attempts = 0 THEN ready_at ELSE COALESCE((SELECT MAX(ended_at) FROM attempts
            WHERE job = jobs.id AND attempts.ended_at > jobs.ready_at
                AND (number < jobs.attempts OR jobs.state = 'queued')), ready_at) END,
        (SELECT started_at FROM attempts WHERE job = jobs.id AND number = jobs.attempts
            AND COALESCE(attempts.ended_at >= jobs.ended_at, TRUE)),
        ended_at, progress, CASE WHEN state NOT IN ('failed', 'skipped', 'cancelled')
            OR (kind = 'evaluation' AND definition LIKE '%\"work\":{\"invalid\"%') THEN 0 ELSE 1 END";
const FROM_JOBS: &str = " FROM jobs WHERE run NOT IN (SELECT id FROM runs WHERE hidden = 1)";
const ATTEMPTS: &str = "
    SELECT id, number, (SELECT name FROM workers WHERE workers.id = worker),
        started_at, context, ending
    FROM attempts WHERE job = ?";

/// The projects that a caller sees, to which a query is limited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    /// The list may be empty.
    Only(Arc<[ProjectId]>),
}

impl Scope {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Only(projects) if projects.is_empty())
    }

    /// Whether the project is one of them.
    pub fn contains(&self, project: ProjectId) -> bool {
        match self {
            Self::All => true,
            Self::Only(projects) => projects.contains(&project),
        }
    }

    pub(crate) fn limit(&self, statement: Statement) -> Statement {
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

impl Store {
    /// A run, if it is in scope.
    pub async fn run(&self, scope: &Scope, id: RunId) -> Result<Option<RunRow>> {
        self.one(scope.limit(Statement::new(RUNS)).and(" AND id = ?", values![id.0]), run).await
    }

    /// The runs in scope, newest first.
    pub async fn runs(
        &self,
        scope: &Scope,
        state: Option<RunState>,
        task: Option<&str>,
        cursor: Cursor,
    ) -> Result<Page<RunRow>> {
        let limit = cursor.limit + 1;
        let statement = if task.is_some() || (*scope == Scope::All && state.is_none()) {
            scope
                .limit(Statement::new(RUNS))
                .and_if(" AND task = ?", task)
                .and_if(" AND state = ?", state.map(RunState::as_str))
                .and_if(" AND id < ?", cursor.after)
        } else {
            let states = state.as_ref().map_or(RunState::ALL, slice::from_ref);
            let ranges =
                self.ranges(Listed::Runs, scope, states.iter().copied().map(RunState::as_str));
            let ids = ranges.await?.first(before(cursor.after), Order::NewestFirst, limit);
            Statement::new(RUNS).and(" AND id IN ", []).and_ids(self.all(ids, Columns::next).await?)
        };
        let statement = statement.and(" ORDER BY id DESC LIMIT ?", values![limit]);
        Ok(cursor.page(self.all(statement, run).await?, |run| run.id.0))
    }

    /// The run that a request with this key started, and the hash of that request.
    pub async fn run_of_request(&self, key: Digest) -> Result<Option<(RunId, Digest)>> {
        let sql = "SELECT id, request_hash FROM runs WHERE request_key = ? AND hidden = 0";
        let read = |row: &mut Columns| Ok((RunId(row.next()?), row.word()?));
        self.one(Statement::with(sql, values![key.to_string()]), read).await
    }

    /// A job, if one of its runs is in scope. Where the run that submitted it is not, it is shown
    /// as part of one that is. It counts as prioritized if it or that run is marked so.
    pub async fn job(&self, scope: &Scope, id: JobId) -> Result<Option<JobRow>> {
        self.find_job("", scope, id, job).await
    }

    /// The jobs of the runs in scope, or of one of them, by id.
    pub async fn jobs(
        &self,
        scope: &Scope,
        run: Option<RunId>,
        state: Option<JobState>,
        cursor: Cursor,
    ) -> Result<Page<JobRow>> {
        // Bounds on the ids keep the search within the run, whichever index is chosen.
        let (first, last) = match run {
            Some(run) => self.id_range(run).await?,
            None => (1, i64::MAX),
        };
        let states = state.as_ref().map_or(JobState::ALL, slice::from_ref);
        let (after, limit) = (cursor.after.unwrap_or(0), cursor.limit + 1);
        // A run has the jobs that went on without it as they ended, and not as they are.
        let (mut jobs, with_past) = match run {
            Some(run) if self.has_past_jobs(run).await? => {
                (self.past_jobs(scope, run, state, (after, limit)).await?, Some(run.0))
            }
            _ => (Vec::new(), None),
        };
        let (run, state) = (run.map(|run| run.0), state.map(JobState::as_str));
        let first = first.max(after.saturating_add(1));
        let own = if with_past.is_some()
            || (state.is_none() && (run.is_some() || *scope == Scope::All))
        {
            own_jobs("", scope)
                .and_if(" AND id NOT IN (SELECT job FROM past_jobs WHERE run = ?)", with_past)
                .and_if(" AND state = ?", state)
                .and_if(" AND run = ?", run)
                .and(" AND id BETWEEN ? AND ?", values![first, last])
        } else {
            let states = states.iter().copied().map(JobState::as_str);
            let ranges = self.ranges(Listed::Jobs(run), scope, states).await?;
            let ids =
                self.all(ranges.first(first..=last, Order::OldestFirst, limit), Columns::next);
            own_jobs("", &Scope::All).and(" AND id IN ", []).and_ids(ids.await?)
        };
        let own = own.and(" ORDER BY id LIMIT ?", values![limit]);
        jobs.extend(self.all(own, job).await?);
        if run.is_some() || *scope != Scope::All {
            let shared = shared_jobs("", scope, limit, |pairs| {
                pairs
                    .and_if(" AND run = ?", run)
                    .and_if(" AND (SELECT state FROM jobs WHERE id = job) = ?", state)
                    .and_if(" AND job NOT IN (SELECT job FROM past_jobs WHERE run = ?)", with_past)
                    .and(" AND job > ?", values![after])
            });
            jobs.extend(self.all(shared, job).await?);
            // Stable, so that a job which was found both ways keeps its own run.
            jobs.sort_by_key(|job| job.id);
            jobs.dedup_by_key(|job| job.id);
        }
        Ok(cursor.page(jobs, |job| job.id.0))
    }

    /// All of a job, if one of its runs is in scope.
    pub async fn job_detail(&self, scope: &Scope, id: JobId) -> Result<Option<JobDetailRow>> {
        let detail = self.find_job(", definition, needs, progress", scope, id, job_detail);
        let Some(mut detail) = detail.await? else { return Ok(None) };
        detail.runs = self.runs_of(scope, id).await?.into_iter().map(|run| run.id).collect();
        // Leaves out an attempt that has begun since the job was read.
        let history = Statement::with(ATTEMPTS, values![id.0])
            .and(" AND number <= ? ORDER BY number", values![detail.job.attempts]);
        detail.history = self.all(history, attempt).await?;
        Ok(Some(detail))
    }

    /// The runs in scope that a job is or was part of, by id.
    pub async fn runs_of(&self, scope: &Scope, job: JobId) -> Result<Vec<RunRow>> {
        let sql = " AND id IN (SELECT run FROM jobs WHERE id = ?
            UNION ALL SELECT run FROM shared_jobs WHERE job = ?) ORDER BY id";
        self.all(scope.limit(Statement::new(RUNS)).and(sql, values![job.0, job.0]), run).await
    }

    /// A job's attempt of this number.
    pub async fn attempt(&self, job: JobId, number: u32) -> Result<Option<AttemptRow>> {
        let statement = Statement::with(ATTEMPTS, values![job.0]);
        self.one(statement.and(" AND number = ?", values![number]), attempt).await
    }

    /// The latest job in scope that was started as a build of a derivation, and its last attempt's
    /// number.
    pub async fn last_build(&self, scope: &Scope, of: &StorePath) -> Result<Option<(JobId, u32)>> {
        let sql = "SELECT id, attempts
            FROM jobs WHERE derivation = ? AND kind = ? AND attempts > 0 AND EXISTS (
                SELECT 1 FROM (SELECT jobs.project AS project
                    UNION ALL SELECT project FROM shared_jobs WHERE job = jobs.id) AS owners
                WHERE 1 = 1";
        let statement = scope
            .limit(Statement::with(sql, values![of.base_name(), JobKind::Build.as_str()]))
            .and(") ORDER BY id DESC LIMIT 1", []);
        self.one(statement, |row| Ok((JobId(row.next()?), row.next::<i64>()? as u32))).await
    }

    /// How a job's last attempt as a substitution ended.
    pub async fn last_substitution(&self, job: JobId) -> Result<Option<AttemptEnd>> {
        let sql = "SELECT context, ending FROM attempts WHERE job = ? ORDER BY number DESC";
        let attempts = self.all(Statement::with(sql, values![job.0]), |row| {
            Ok((row.json::<AttemptContext>()?.kind, row.json()?))
        });
        let last = attempts.await?.into_iter().find(|(kind, _)| *kind == JobKind::Substitution);
        Ok(last.and_then(|(_, end)| end))
    }

    async fn find_job<T>(
        &self,
        more_columns: &'static str,
        scope: &Scope,
        id: JobId,
        read: fn(&mut Columns) -> Result<T>,
    ) -> Result<Option<T>> {
        let own = own_jobs(more_columns, scope).and(" AND id = ?", values![id.0]);
        if let Some(found) = self.one(own, read).await? {
            return Ok(Some(found));
        }
        let this_job = |pairs: Statement| pairs.and(" AND job = ?", values![id.0]);
        self.one(shared_jobs(more_columns, scope, 1, this_job), read).await
    }

    /// The lowest and highest id of a run's own jobs; an empty range if it has none.
    pub(crate) async fn id_range(&self, run: RunId) -> Result<(i64, i64)> {
        // Asked for one run in the order of ids, PostgreSQL might walk all jobs to find a large one.
        let sql = "SELECT (SELECT id FROM jobs WHERE run BETWEEN ? AND ? ORDER BY run, id LIMIT 1),
            (SELECT id FROM jobs WHERE run BETWEEN ? AND ? ORDER BY run DESC, id DESC LIMIT 1)";
        let range = self.one(Statement::with(sql, [run.0; 4].map(Value::from)), |row| {
            Ok(row.next::<Option<i64>>()?.zip(row.next()?))
        });
        Ok(range.await?.flatten().unwrap_or((1, 0)))
    }
}

pub(crate) fn own_jobs(more_columns: &'static str, scope: &Scope) -> Statement {
    let columns = Statement::new(OWN_RUN).and(JOB_COLUMNS, []).and(more_columns, []);
    scope.limit(columns.and(FROM_JOBS, []))
}

/// The first jobs that runs in scope share, each as part of the latest of those runs.
fn shared_jobs(
    more_columns: &'static str,
    scope: &Scope,
    limit: u32,
    filter: impl FnOnce(Statement) -> Statement,
) -> Statement {
    let pairs = Statement::new(SHARING_RUN).and(JOB_COLUMNS, []).and(more_columns, []);
    let pairs =
        pairs.and(" FROM (SELECT job, MAX(run) AS sharing FROM shared_jobs WHERE 1 = 1", []);
    filter(scope.limit(pairs))
        .and(" GROUP BY job ORDER BY job LIMIT ?) AS pairs", values![limit])
        .and(" CROSS JOIN jobs WHERE id = pairs.job", [])
}

pub(crate) fn run(row: &mut Columns) -> Result<RunRow> {
    Ok(RunRow {
        terms: row.json()?,
        id: RunId(row.next()?),
        project: row.next()?,
        task: row.next()?,
        submitter: row.next()?,
        state: row.word()?,
        prioritized: row.flag()?,
        created_at: row.time()?,
        ended_at: row.optional_time()?,
        counts: row.json()?,
        revision: row.next()?,
        origin: row.json()?,
        pinned: row.flag()?,
        unchanged: row.flag()?,
        errors: row.sum()?,
    })
}

/// The part of a [`JobProgress`] that a list shows, without its many outputs.
#[derive(Deserialize)]
pub(crate) struct Brief {
    pub(crate) message: Option<String>,
    #[serde(default, rename = "spared")]
    unneeded: bool,
}

pub(crate) fn job(row: &mut Columns) -> Result<JobRow> {
    let job = JobRow {
        id: JobId(row.next()?),
        run: RunId(row.next()?),
        project: row.next()?,
        prioritized: row.flag()?,
        name: row.next()?,
        kind: row.word()?,
        state: row.word()?,
        worker: row.next()?,
        attempts: row.count()?,
        ready_at: row.optional_time()?,
        started_at: row.optional_time()?,
        ended_at: row.optional_time()?,
        message: None,
        went_on: false,
        can_retry: false,
    };
    let Brief { message, unneeded } = row.json()?;
    Ok(JobRow { message, can_retry: row.flag()? && !unneeded, ..job })
}

fn job_detail(row: &mut Columns) -> Result<JobDetailRow> {
    let (job, definition, needs) = (job(row)?, row.json()?, row.json()?);
    let JobProgress { outputs, produced, .. } = row.json()?;
    let (runs, history) = (Vec::new(), Vec::new());
    Ok(JobDetailRow { job, definition, needs, runs, outputs: outputs.into(), produced, history })
}

pub(crate) fn attempt(row: &mut Columns) -> Result<AttemptRow> {
    let (id, number, worker, started_at) = (row.next()?, row.count()?, row.next()?, row.time()?);
    let AttemptContext { predicted_secs, predicted_bytes, cpu_score, start_within, .. } =
        row.json()?;
    let (id, end) = (AttemptId(id), row.json()?);
    Ok(AttemptRow {
        id,
        number,
        worker,
        cpu_score,
        started_at,
        start_within,
        predicted_secs,
        predicted_bytes,
        end,
    })
}
