//! Reads back what a pool needs to carry on.

use std::sync::Arc;

use futures_util::TryStreamExt;
use tally_protocol::record::{
    AttemptRecord, JobProgress, JobRecord, JobStatus, LastIds, RunRecord, RunStatus, Saved,
    WorkerRecord,
};
use tally_protocol::{AttemptId, JobId, ProjectId, RunId, RunState, WorkerId};

use crate::Store;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, values};

const WORKERS: &str =
    "SELECT id, info, memory_total_bytes, seen_at, standing FROM workers ORDER BY id";
const RESERVATIONS: &str = "SELECT reservation FROM reservations WHERE ended = 0 ORDER BY id";
const RUNS: &str = "
    SELECT id, project, task, submitter, created_at, options,
        state, prioritized, expecting, retried, ended_at, counts, terms
    FROM runs WHERE hidden = 0";
const JOBS: &str = "
    SELECT id, run, project, needs, definition,
        state, prioritized, ready_at, ended_at, attempts, worker, progress
    FROM jobs";
const OWN: &str = " WHERE run = ?";
const SHARED: &str = " WHERE id IN (SELECT job FROM shared_jobs WHERE run = ?)";
const ATTEMPTS: &str = "
    SELECT id, job, worker, number, started_at, context, peak_bytes, ending
    FROM attempts ORDER BY id";
const LAST_IDS: &str = "
    UPDATE farm SET
        last_run = COALESCE((SELECT MAX(id) FROM runs WHERE id > last_run), last_run),
        last_job = COALESCE((SELECT MAX(id) FROM jobs WHERE id > last_job), last_job),
        last_attempt = COALESCE((SELECT MAX(id) FROM attempts WHERE id > last_attempt), last_attempt)
    RETURNING last_run, last_job, last_attempt, (SELECT COALESCE(MAX(id), 0) FROM reservations)";
const DELETE_HIDDEN: [&str; 2] = [
    "DELETE FROM jobs WHERE run IN (SELECT id FROM runs WHERE hidden = 1)",
    "DELETE FROM runs WHERE hidden = 1",
];

impl Store {
    /// Reconnects after a failed write, deletes the runs that never got all their jobs, shows
    /// `learn` every attempt by id, and returns what is unfinished. Nobody may commit meanwhile.
    pub async fn recover(&self, mut learn: impl FnMut(&AttemptRecord)) -> Result<Saved> {
        self.writer.connect().await?;
        let last_ids = self.delete_hidden().await?;
        let mut saved = Saved { last_ids, ..Saved::default() };
        saved.workers = self.all(Statement::new(WORKERS), worker).await?;
        saved.reservations = self.all(Statement::new(RESERVATIONS), Columns::json).await?;
        let running = Statement::new(RUNS)
            .and(" AND state = ? ORDER BY id", values![RunState::Running.as_str()]);
        saved.runs = self.all(running, run).await?;
        self.each(Statement::new(ATTEMPTS), attempt, |attempt| {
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

    /// Notes the highest ids first, so that those of the deleted rows are not used again.
    async fn delete_hidden(&self) -> Result<LastIds> {
        let mut transaction = self.writer.begin().await?;
        let mut row = transaction.fetch(Statement::new(LAST_IDS)).await?;
        let last_ids = LastIds {
            run: row.next()?,
            job: row.next()?,
            attempt: row.next()?,
            reservation: row.next()?,
        };
        for sql in DELETE_HIDDEN {
            transaction.execute(Statement::new(sql)).await?;
        }
        transaction.commit().await?;
        Ok(last_ids)
    }

    /// All jobs of a run by id, shared ones included.
    pub async fn jobs_of(&self, run: RunId) -> Result<Vec<JobRecord>> {
        let mut jobs = Vec::new();
        for which in [OWN, SHARED] {
            let statement = Statement::new(JOBS).and(which, values![run.0]);
            self.each(statement, job, |job| jobs.push(job)).await?;
        }
        jobs.sort_unstable_by_key(|job| job.id);
        Ok(jobs)
    }

    /// Streams rows, for results too large to hold twice.
    async fn each<T>(
        &self,
        statement: Statement,
        read: fn(&mut Columns) -> Result<T>,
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
        standing: row.json()?,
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

fn job(row: &mut Columns) -> Result<JobRecord> {
    Ok(JobRecord {
        id: JobId(row.next()?),
        run: RunId(row.next()?),
        project: ProjectId(row.next()?),
        needs: row.json()?,
        definition: Arc::new(row.json()?),
        status: JobStatus {
            state: row.word()?,
            prioritized: row.flag()?,
            ready_at: row.optional_time()?,
            ended_at: row.optional_time()?,
            attempts: row.count()?,
            worker: row.next::<Option<i64>>()?.map(WorkerId),
            progress: row.json::<JobProgress>()?.into(),
        },
    })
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
