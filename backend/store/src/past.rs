//! Shared jobs as they ended for a run, where they have gone on without it.

use tally_model::record::{Changes, PastJob};
use tally_model::{JobState, RunId};

use crate::error::Result;
use crate::lists::job;
use crate::statement::{Statement, json, values};
use crate::transaction::{Template, Transaction};
use crate::{JobRow, Scope, Store};

pub(crate) const FORGET_RUNS: Template = ("DELETE FROM past_jobs WHERE run IN (VALUES ", ")");
const KEEP: Template = (
    "WITH given AS (VALUES ",
    "), holders (job, run) AS (
        SELECT id, run FROM given CROSS JOIN jobs WHERE id = column1
        UNION SELECT job, run FROM given CROSS JOIN shared_jobs WHERE job = column1)
    INSERT INTO past_jobs (run, job, state, ready_at, ended_at, attempts, worker, progress)
    SELECT run, job, column3, column4, column5, column6, column7, column8
    FROM given CROSS JOIN holders WHERE job = column1 AND run = COALESCE(column2, run)
    ON CONFLICT DO NOTHING",
);
const FORGET: Template =
    ("DELETE FROM past_jobs WHERE (run, job) IN (SELECT * FROM (VALUES ", ") AS given)");

/// The columns that `lists::job` reads.
const PAST_JOBS: &str = "
    SELECT job, run, name, 0, (SELECT name FROM jobs WHERE id = job),
        (SELECT kind FROM jobs WHERE id = job), state, (SELECT name FROM workers WHERE id = worker),
        attempts, ready_at, (SELECT started_at FROM attempts WHERE attempts.job = past.job
            AND number = past.attempts AND COALESCE(attempts.ended_at, past.ended_at) >= past.ended_at),
        past.ended_at, progress, 0
    FROM past_jobs AS past, (SELECT name FROM projects
        WHERE id = (SELECT project FROM runs WHERE id = ? AND hidden = 0";

impl Transaction {
    pub(crate) fn keep_past(&mut self, changes: &Changes) {
        self.rows(FORGET_RUNS, &changes.rejoined_runs, |run| values![run.0]);
        self.rows(KEEP, &changes.past_jobs, |PastJob { job, run, status }| {
            let (run, worker) = (run.map(|run| run.0), status.worker.map(|worker| worker.0));
            let (state, progress) = (status.state.as_str(), json(&*status.progress));
            values![
                job.0,
                run,
                state,
                status.ready_at,
                status.ended_at,
                status.attempts,
                worker,
                progress
            ]
        });
        self.rows(FORGET, &changes.present_jobs, |(run, job)| values![run.0, job.0]);
    }
}

impl Store {
    pub(crate) async fn has_past_jobs(&self, run: RunId) -> Result<bool> {
        let any =
            Statement::with("SELECT job FROM past_jobs WHERE run = ? LIMIT 1", values![run.0]);
        Ok(self.one(any, |row| row.next::<i64>()).await?.is_some())
    }

    /// The first such jobs of a run after an id.
    pub(crate) async fn past_jobs(
        &self,
        scope: &Scope,
        run: RunId,
        state: Option<JobState>,
        (after, limit): (i64, u32),
    ) -> Result<Vec<JobRow>> {
        let statement = scope
            .limit(Statement::with(PAST_JOBS, values![run.0]))
            .and(")) AS owner WHERE run = ? AND job > ?", values![run.0, after])
            .and_if(" AND state = ?", state.map(JobState::as_str))
            .and(" ORDER BY job LIMIT ?", values![limit]);
        self.all(statement, |row| Ok(JobRow { went_on: true, ..job(row)? })).await
    }
}
