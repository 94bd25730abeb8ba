//! Deleting old runs, decisions and entries, in steps that hold the writer only briefly.
//!
//! A run goes in two stages. It is hidden at once and whole, and then purged a slice at a time.

use std::time::Duration;

use tally_model::record::JobCounts;
use tally_model::{JobId, ProjectId, RunId, RunState, Timestamp};

use crate::columns::Columns;
use crate::error::Result;
use crate::recover::LAST_IDS;
use crate::statement::{Statement, Value, values};
use crate::transaction::{Template, Transaction};
use crate::{ACTIVITY_STEPS, Line, Store, TaskKey};

const SLICE: u32 = 512;

/// A run is needed while its result has yet to be sent, or a running run shares one of its jobs.
const ENDED_RUNS: &str = "
    SELECT id, project, CASE WHEN triggered = 1 THEN task END, state, ended_at, counts,
        CASE WHEN id IN (SELECT run FROM notices) OR id IN (
            SELECT (SELECT run FROM jobs WHERE id = job) FROM shared_jobs
            WHERE run IN (SELECT id FROM runs WHERE state = 'running')) THEN 1 ELSE 0 END,
        origin, pinned, unchanged
    FROM runs WHERE hidden = 0 AND state <> 'running' ORDER BY id DESC";

const HIDE: Template =
    ("UPDATE runs SET hidden = 1 FROM (VALUES ", ") AS given WHERE id = column1");
const LEAVE_SHARED: Template = ("DELETE FROM shared_jobs WHERE run IN (VALUES ", ")");
/// The latest run that shares a job inherits it.
const HAND_OVER: Template = (
    "UPDATE jobs SET (run, project) = (
        SELECT run, project FROM shared_jobs WHERE job = jobs.id ORDER BY run DESC LIMIT 1)
     WHERE EXISTS (SELECT 1 FROM shared_jobs WHERE job = jobs.id) AND id IN (VALUES ",
    ")",
);
const NO_LONGER_SHARED: Template = (
    "DELETE FROM shared_jobs WHERE run = (SELECT run FROM jobs WHERE id = job) AND job IN (VALUES ",
    ")",
);

const DELETE_ATTEMPTS: Template = ("DELETE FROM attempts WHERE id IN (VALUES ", ")");
const DELETE_JOBS: Template = ("DELETE FROM jobs WHERE id IN (VALUES ", ")");
const DELETE_EMPTY_PACKS: Template = (
    "DELETE FROM decisions WHERE first_attempt IN (
        SELECT (SELECT MAX(first_attempt) FROM decisions WHERE first_attempt <= column1)
        FROM (VALUES ",
    ") AS given) AND (SELECT id FROM attempts
        WHERE id BETWEEN first_attempt AND last_attempt ORDER BY id LIMIT 1) IS NULL",
);
const OUTDATE_LOGS: Template =
    ("UPDATE holdings SET used_at = 0 WHERE shelf = 'logs' AND name IN (VALUES ", ")");
const DELETE_TARGETS: Template = ("DELETE FROM targets WHERE id IN (VALUES ", ")");
const DELETE_RUNS: Template = ("DELETE FROM runs WHERE id IN (VALUES ", ")");
const DELETE_PACKS: Template = ("DELETE FROM decisions WHERE first_attempt IN (VALUES ", ")");
const DELETE_ENTRIES: Template = ("DELETE FROM audit WHERE id IN (VALUES ", ")");

/// What decides whether a run may expire.
#[derive(Clone, Debug)]
pub struct EndedRun {
    pub id: RunId,
    /// The configured task that started it.
    pub task: Option<TaskKey>,
    pub line: Option<Line>,
    pub pinned: bool,
    /// Whether it was cancelled as its commit had been built before.
    pub unchanged: bool,
    pub state: RunState,
    pub ended_at: Timestamp,
    /// How many jobs it has.
    pub jobs: u64,
    /// Whether a notification or a running run still depends on it.
    pub is_needed: bool,
}

impl Store {
    /// Shows `look` every run that has ended, newest first.
    pub async fn ended_runs(&self, look: impl FnMut(EndedRun)) -> Result<()> {
        self.each(Statement::new(ENDED_RUNS), ended_run, look).await
    }

    /// The runs that are under way.
    pub async fn running_runs(&self) -> Result<Vec<RunId>> {
        let sql = "SELECT id FROM runs WHERE state = 'running' AND hidden = 0";
        self.all(Statement::new(sql), |row| row.next().map(RunId)).await
    }

    /// The run that a job belongs to.
    pub async fn run_of(&self, job: JobId) -> Result<Option<RunId>> {
        let statement = Statement::with("SELECT run FROM jobs WHERE id = ?", values![job.0]);
        self.one(statement, |row| row.next().map(RunId)).await
    }

    /// Takes ended runs out of sight for good. Jobs that other runs share become theirs.
    pub async fn hide_runs(&self, runs: &[RunId]) -> Result<()> {
        for runs in runs.chunks(SLICE as usize) {
            let runs = Vec::from_iter(runs.iter().map(|run| run.0));
            let sql = "SELECT id FROM jobs
                WHERE EXISTS (SELECT 1 FROM shared_jobs WHERE job = jobs.id) AND run IN ";
            let shared = self.ids(Statement::new(sql).and_ids(runs.clone())).await?;
            let mut transaction = Transaction::fetching(Statement::new(LAST_IDS));
            transaction.rows(HIDE, &runs, id);
            transaction.rows(crate::past::FORGET_RUNS, &runs, id);
            transaction.rows(LEAVE_SHARED, &runs, id);
            transaction.rows(HAND_OVER, &shared, id);
            transaction.rows(NO_LONGER_SHARED, &shared, id);
            self.write(transaction).await?;
        }
        Ok(())
    }

    /// Deletes a slice of what hidden runs have left. False if there was nothing.
    pub async fn purge_slice(&self) -> Result<bool> {
        let sql = "SELECT id FROM runs WHERE hidden = 1 AND ended_at IS NOT NULL LIMIT ?";
        let runs = self.ids(Statement::with(sql, values![SLICE])).await?;
        if runs.is_empty() {
            return Ok(false);
        }
        let of_runs =
            |sql| Statement::new(sql).and_ids(runs.clone()).and(" LIMIT ?", values![SLICE]);
        let jobs = self.ids(of_runs("SELECT id FROM jobs WHERE run IN ")).await?;
        let targets = self.ids(of_runs("SELECT id FROM targets WHERE run IN ")).await?;
        let of_jobs = Statement::new("SELECT id FROM attempts WHERE job IN ").and_ids(jobs.clone());
        let attempts = self.ids(of_jobs).await?;

        let mut transaction = Transaction::default();
        transaction.rows(DELETE_ATTEMPTS, &attempts, id);
        transaction.rows(DELETE_EMPTY_PACKS, &attempts, id);
        transaction.rows(OUTDATE_LOGS, &attempts, |id| values![id.to_string()]);
        transaction.rows(DELETE_JOBS, &jobs, id);
        transaction.rows(DELETE_TARGETS, &targets, id);
        if jobs.len().max(targets.len()) < SLICE as usize {
            transaction.rows(DELETE_RUNS, &runs, id);
        }
        self.write(transaction).await.map(|()| true)
    }

    /// Deletes a slice of the decisions made before a time, but for those of attempts that still
    /// run. False if there were none.
    pub async fn expire_decisions(&self, before: Timestamp) -> Result<bool> {
        let sql = "SELECT first_attempt FROM decisions WHERE made_at < ? AND (SELECT COUNT(*)
            FROM attempts WHERE id BETWEEN first_attempt AND last_attempt AND ended_at IS NULL) = 0
            ORDER BY made_at LIMIT ?";
        self.delete_found(Statement::with(sql, values![before, SLICE]), DELETE_PACKS).await
    }

    /// Deletes a slice of the audit log's entries from before a time. False if there were none.
    pub async fn expire_audit(&self, before: Timestamp) -> Result<bool> {
        let sql = "SELECT id FROM (SELECT id, done_at FROM audit ORDER BY id LIMIT ?) AS oldest
            WHERE done_at < ?";
        self.delete_found(Statement::with(sql, values![SLICE, before]), DELETE_ENTRIES).await
    }

    /// Deletes the sums over less than a day that [`Store::usage`] no longer reads.
    pub async fn coarsen_rollups(&self, now: Timestamp) -> Result<()> {
        let sql = "DELETE FROM rollups WHERE per = 'project' AND step_secs = ? AND start < ?";
        let before = crate::rollups::fine_since(now);
        let delete = |step: Duration| Statement::with(sql, values![step.as_secs(), before]);
        self.write(Transaction::of(ACTIVITY_STEPS.map(delete))).await
    }

    async fn delete_found(&self, find: Statement, delete: Template) -> Result<bool> {
        let ids = self.ids(find).await?;
        if !ids.is_empty() {
            let mut transaction = Transaction::default();
            transaction.rows(delete, &ids, id);
            self.write(transaction).await?;
        }
        Ok(!ids.is_empty())
    }

    async fn ids(&self, statement: Statement) -> Result<Vec<i64>> {
        self.all(statement, Columns::next).await
    }
}

fn id(id: &i64) -> [Value; 1] {
    values![*id]
}

fn ended_run(row: &mut Columns) -> Result<EndedRun> {
    let (id, project) = (RunId(row.next()?), ProjectId(row.next()?));
    Ok(EndedRun {
        id,
        task: row.next::<Option<String>>()?.map(|name| TaskKey { project, name }),
        state: row.word()?,
        ended_at: row.time()?,
        jobs: row.json::<JobCounts>()?.total(),
        is_needed: row.flag()?,
        line: Line::of(&row.json()?),
        pinned: row.flag()?,
        unchanged: row.flag()?,
    })
}
