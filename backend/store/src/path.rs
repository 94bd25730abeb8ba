//! The chain of jobs in a run that leads to one of them, with all their attempts.

use std::cmp::Reverse;

use serde::Deserialize;
use tally_model::record::AttemptEnd;
use tally_model::{JobId, RunId, Timestamp, WorkerId};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::{PathAttemptRow, PathStepRow, Store};

/// The database joins the rows into one JSON text, which is several times faster than fetching each.
const CHAIN: &str = "
    WITH RECURSIVE chain (link, depth) AS (SELECT CAST(? AS BIGINT), 1 UNION ALL
        SELECT (SELECT released_by FROM jobs WHERE id = link), depth + 1 FROM chain
        WHERE link IS NOT NULL AND depth < ?)
    SELECT '[' || string_agg((SELECT '[' || depth || ',' || id || ','
        || COALESCE(CAST(ready_at AS TEXT), 'null') || ',[' || COALESCE((
            SELECT string_agg('[' || worker || ',' || started_at || ',' || context || ','
                || COALESCE(ending, 'null') || ']', ',') FROM attempts WHERE job = link), '') || ']]'
        FROM jobs WHERE id = link AND (run + 0 = ?
            OR (SELECT COUNT(*) FROM shared_jobs WHERE run = ? AND job = link) > 0)
    ), ',') || ']' FROM chain";

/// The part of an attempt's context that a path shows.
#[derive(Deserialize)]
struct Context {
    predicted_secs: f64,
    #[serde(default)]
    is_guess: bool,
    waited_secs: Option<f64>,
}

type Link = (u32, JobId, Option<i64>, Vec<(WorkerId, i64, Context, Option<AttemptEnd>)>);

impl Store {
    /// The last jobs of the chain in a run that leads to this one. Each end made the next job ready.
    pub async fn path_to(&self, run: RunId, last: JobId, limit: u32) -> Result<Vec<PathStepRow>> {
        let statement = Statement::with(CHAIN, values![last.0, limit, run.0, run.0]);
        let links = self.one(statement, Columns::json::<Option<Vec<Link>>>).await?;
        let mut links = links.flatten().unwrap_or_default();
        links.sort_unstable_by_key(|(depth, ..)| Reverse(*depth));
        Ok(links.into_iter().map(step).collect())
    }

    /// The job that evaluates a task's flake in a run.
    pub async fn evaluation_of(&self, run: RunId) -> Result<Option<JobId>> {
        let sql = "SELECT id FROM jobs WHERE kind = 'evaluation' AND run = ? AND attempts > 0";
        self.one(Statement::with(sql, values![run.0]), |row| row.next().map(JobId)).await
    }
}

fn step((_, job, ready_at, attempts): Link) -> PathStepRow {
    let attempts = attempts.into_iter().map(|(worker, started_at, context, end)| PathAttemptRow {
        worker,
        started_at: Timestamp::from_micros(started_at),
        waited_secs: context.waited_secs.unwrap_or(0.0),
        usual_secs: (!context.is_guess).then_some(context.predicted_secs),
        end,
    });
    let mut attempts = Vec::from_iter(attempts);
    attempts.sort_by_key(|attempt| attempt.started_at);
    PathStepRow { job, ready_at: ready_at.map(Timestamp::from_micros), attempts }
}
