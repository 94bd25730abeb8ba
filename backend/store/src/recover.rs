//! Reads back what a pool needs to carry on.

use std::sync::Arc;

use futures_util::TryStreamExt;
use serde::Deserialize;
use tally_model::record::{
    AttemptRecord, JobDefinition, JobProgress, JobRecord, JobStatus, LastIds, RunRecord, RunStatus,
    Saved, WorkerRecord,
};
use tally_model::{
    AttemptId, JobId, JobState, Outcome, ProjectId, RunId, RunState, Timestamp, WorkerId,
};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::transaction::Transaction;
use crate::{Store, StoreError};

const WORKERS: &str =
    "SELECT id, info, memory_total_bytes, seen_at, standing FROM workers ORDER BY id";
const RESERVATIONS: &str = "SELECT reservation FROM reservations WHERE ended = 0 ORDER BY id";
const RUNS: &str = "
    SELECT id, project, task, submitter, created_at, options,
        state, prioritized, expecting, retried, ended_at, counts, terms
    FROM runs WHERE hidden = 0";
/// Many jobs to a row, as a list of [`PackedJob`]s. The driver takes longer over a row than JSON
/// does.
const JOBS: &str = r#"
    SELECT '[' || string_agg('[' || id || ',' || run || ',' || project || ',' || needs
        || ',' || definition || ',"' || state || '",' || prioritized || ',' || attempts
        || ',' || COALESCE(CAST(ready_at AS TEXT), 'null')
        || ',' || COALESCE(CAST(ended_at AS TEXT), 'null')
        || ',' || COALESCE(CAST(worker AS TEXT), 'null') || ',' || progress || ']', ',') || ']'
    FROM jobs"#;
const OWN: &str = " WHERE run = ? GROUP BY id / 256";
const SHARED: &str = " WHERE id IN (SELECT job FROM shared_jobs WHERE run = ?) GROUP BY id / 256";
const ATTEMPTS: &str = "
    SELECT id, job, worker, number, started_at, context, peak_bytes, ending FROM attempts";
/// Notes the highest ids, so that those of rows which are then deleted are not used again.
pub(crate) const LAST_IDS: &str = "
    UPDATE farm SET
        last_run = COALESCE((SELECT MAX(id) FROM runs WHERE id > last_run), last_run),
        last_job = COALESCE((SELECT MAX(id) FROM jobs WHERE id > last_job), last_job),
        last_attempt = COALESCE((SELECT MAX(id) FROM attempts WHERE id > last_attempt), last_attempt)
    RETURNING last_run, last_job, last_attempt, (SELECT COALESCE(MAX(id), 0) FROM reservations)";
/// Hidden runs that have ended are those that have expired, which may be many.
const DELETE_STAGED: [&str; 2] = [
    "DELETE FROM jobs WHERE run IN (SELECT id FROM runs WHERE hidden = 1 AND ended_at IS NULL)",
    "DELETE FROM runs WHERE hidden = 1 AND ended_at IS NULL",
];

impl Store {
    /// Reconnects after a failed write, deletes the runs that never got all their jobs, and returns
    /// what is unfinished. Nobody may commit meanwhile.
    ///
    /// `learn` sees each attempt from `first` on, by id. All earlier ones must have ended.
    pub async fn recover(
        &self,
        first: AttemptId,
        mut learn: impl FnMut(&AttemptRecord),
    ) -> Result<Saved> {
        self.writer.connect().await?;
        let last_ids = self.delete_staged().await?;
        let mut saved = Saved { last_ids, ..Saved::default() };
        saved.workers = self.all(Statement::new(WORKERS), worker).await?;
        saved.reservations = self.all(Statement::new(RESERVATIONS), Columns::json).await?;
        let running = Statement::new(RUNS)
            .and(" AND state = ? ORDER BY id", values![RunState::Running.as_str()]);
        saved.runs = self.all(running, run).await?;
        let attempts = Statement::new(ATTEMPTS).and(" WHERE id >= ? ORDER BY id", values![first.0]);
        self.each(attempts, attempt, |attempt| {
            learn(&attempt);
            saved.attempts.extend(attempt.end.is_none().then_some(attempt));
        })
        .await?;
        Ok(saved)
    }

    /// Reconnects after a failed write, whose outcome is settled from then on.
    pub async fn reconnect(&self) -> Result<()> {
        self.writer.connect().await
    }

    /// A run as the pool knows it.
    pub async fn run_record(&self, id: RunId) -> Result<Option<RunRecord>> {
        self.one(Statement::new(RUNS).and(" AND id = ?", values![id.0]), run).await
    }

    /// A run with all its jobs by id, shared ones included.
    pub async fn whole_run(&self, id: RunId) -> Result<Option<(RunRecord, Vec<JobRecord>)>> {
        match self.run_record(id).await? {
            Some(run) => Ok(Some((run, self.jobs_of(id).await?))),
            None => Ok(None),
        }
    }

    async fn delete_staged(&self) -> Result<LastIds> {
        let mut transaction = Transaction::fetching(Statement::new(LAST_IDS));
        DELETE_STAGED.into_iter().for_each(|sql| transaction.execute(Statement::new(sql)));
        let mut row = self.write_returning(transaction).await?;
        let (run, job, attempt) = (row.next()?, row.next()?, row.next()?);
        Ok(LastIds { run, job, attempt, reservation: row.next()? })
    }

    /// All jobs of a run by id, shared ones included.
    pub async fn jobs_of(&self, run: RunId) -> Result<Vec<JobRecord>> {
        let mut jobs = Vec::new();
        for which in [OWN, SHARED] {
            let statement = Statement::new(JOBS).and(which, values![run.0]);
            let take = |rows: Vec<PackedJob>| jobs.extend(rows.into_iter().map(JobRecord::from));
            self.each(statement, |row| job_rows(row, run), take).await?;
        }
        jobs.sort_unstable_by_key(|job| job.id);
        Ok(jobs)
    }

    /// The attempts that succeeded, of all jobs of a run.
    pub async fn successes_of(&self, run: RunId) -> Result<Vec<AttemptRecord>> {
        let which = " WHERE outcome = ? AND job IN (
            SELECT id FROM jobs WHERE run = ? UNION ALL SELECT job FROM shared_jobs WHERE run = ?)";
        let values = values![Outcome::Succeeded.as_str(), run.0, run.0];
        self.all(Statement::new(ATTEMPTS).and(which, values), attempt).await
    }

    /// Streams rows, for results too large to hold twice.
    pub(crate) async fn each<T>(
        &self,
        statement: Statement,
        read: impl Fn(&mut Columns) -> Result<T>,
        mut take: impl FnMut(T),
    ) -> Result<()> {
        let mut rows = statement.query(self.dialect).fetch(&self.readers);
        while let Some(row) = rows.try_next().await? {
            take(read(&mut Columns::new(row))?);
        }
        Ok(())
    }
}

fn worker(row: &mut Columns) -> Result<WorkerRecord> {
    Ok(WorkerRecord {
        id: WorkerId(row.next()?),
        info: row.json()?,
        memory_total_bytes: row.next::<Option<i64>>()?.map(i64::cast_unsigned),
        seen_at: row.time()?,
        admin_state: row.json()?,
    })
}

fn run(row: &mut Columns) -> Result<RunRecord> {
    Ok(RunRecord {
        id: RunId(row.next()?),
        project: ProjectId(row.next()?),
        task: row.next()?,
        submitter: row.next()?,
        created_at: row.time()?,
        options: row.json()?,
        status: RunStatus {
            state: row.word()?,
            prioritized: row.flag()?,
            expecting: row.flag()?,
            retried: row.flag()?,
            ended_at: row.optional_time()?,
            counts: row.json()?,
            terms: row.json()?,
        },
    })
}

#[derive(Deserialize)]
struct PackedJob {
    id: JobId,
    run: RunId,
    project: ProjectId,
    needs: Vec<JobId>,
    definition: Arc<JobDefinition>,
    state: JobState,
    prioritized: u8,
    attempts: u32,
    ready_at: Option<i64>,
    ended_at: Option<i64>,
    worker: Option<WorkerId>,
    progress: JobProgress,
}

impl From<PackedJob> for JobRecord {
    fn from(row: PackedJob) -> Self {
        let PackedJob { id, run, project, needs, definition, state, attempts, worker, .. } = row;
        let status = JobStatus {
            state,
            prioritized: row.prioritized != 0,
            ready_at: row.ready_at.map(Timestamp::from_micros),
            ended_at: row.ended_at.map(Timestamp::from_micros),
            attempts,
            worker,
            progress: row.progress.into(),
        };
        Self { id, run, project, needs, definition, status }
    }
}

fn job_rows(row: &mut Columns, run: RunId) -> Result<Vec<PackedJob>> {
    let damaged = |error| StoreError::Damaged(format!("a job of run {run}: {error}"));
    serde_json::from_str(&row.next::<String>()?).map_err(damaged)
}

fn attempt(row: &mut Columns) -> Result<AttemptRecord> {
    Ok(AttemptRecord {
        id: AttemptId(row.next()?),
        job: JobId(row.next()?),
        worker: WorkerId(row.next()?),
        number: row.count()?,
        started_at: row.time()?,
        context: row.json()?,
        peak_bytes: row.next::<i64>()?.cast_unsigned(),
        end: row.json()?,
    })
}
