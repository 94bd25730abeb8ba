//! Reads the rollups. A query costs the same however many attempts lie behind them.

use std::ops::Range;
use std::time::Duration;

use tally_model::{Outcome, Timestamp};

use crate::columns::Columns;
use crate::error::Result;
use crate::rollups::{fine_since, round_down, steps};
use crate::statement::{Statement, values};
use crate::{ActivityRow, Grouping, Scope, Store, UsageRow, UsageRows};

const MAX_ROWS: u32 = 10_000;

const ACTIVITY: &str = "
    SELECT start, CAST(SUM(succeeded) AS BIGINT), CAST(SUM(failed_jobs) AS BIGINT),
        CAST(SUM(started) AS BIGINT), SUM(wait_secs), MAX(longest_wait_secs)
    FROM rollups WHERE per = 'project' AND step_secs = ? AND start >= ?";
const USAGE: &str = "
    SELECT (SELECT name FROM projects WHERE id = project),
        (SELECT name FROM workers WHERE id = worker), NULLIF(task, ''),
        CAST(SUM(succeeded) AS BIGINT), CAST(SUM(failed) AS BIGINT), CAST(SUM(timed_out) AS BIGINT),
        CAST(SUM(out_of_memory) AS BIGINT), CAST(SUM(lost) AS BIGINT), CAST(SUM(stalled) AS BIGINT),
        CAST(SUM(worker_fault) AS BIGINT), CAST(SUM(cancelled) AS BIGINT),
        CAST(SUM(deferred) AS BIGINT), SUM(slot_secs), SUM(cpu_secs), SUM(memory_byte_secs)";
const ATTEMPTS: &str = "
    SELECT CAST(COALESCE(SUM(succeeded + failed + timed_out + out_of_memory + lost + stalled
        + worker_fault + cancelled + deferred), 0) AS BIGINT)";

impl Store {
    /// What happened in scope in each of `count` steps, up to the one that `now` is in. `step` is
    /// one of [`ACTIVITY_STEPS`](crate::ACTIVITY_STEPS).
    pub async fn activity(
        &self,
        scope: &Scope,
        step: Duration,
        count: u32,
        now: Timestamp,
    ) -> Result<Vec<ActivityRow>> {
        let first = round_down(now, step) - step * (count - 1);
        let statement = scope.limit(Statement::with(ACTIVITY, values![step.as_secs(), first]));
        let busy = self.all(statement.and(" GROUP BY start", []), activity_point).await?;
        let at = |start| {
            let found = busy.iter().find(|point| point.start == start);
            found.copied().unwrap_or(ActivityRow { start, ..ActivityRow::default() })
        };
        Ok((0..count).map(|index| at(first + step * index)).collect())
    }

    /// The usage in scope in a range of time. Only rows by worker can be those of one `worker`.
    pub async fn usage(
        &self,
        scope: &Scope,
        range: Range<Timestamp>,
        by: Grouping,
        worker: Option<&str>,
    ) -> Result<UsageRows> {
        let finest = |time| match time < fine_since(Timestamp::now()) {
            true => steps(by)[0],
            false => steps(by)[steps(by).len() - 1],
        };
        let from = round_down(range.start, finest(range.start));
        let to = round_up(range.end, finest(range.end));
        let over_range = |columns| {
            let mut statement = Statement::new(columns).and(" FROM (", []);
            for (index, (step, part)) in cover(from..to, steps(by)).into_iter().enumerate() {
                let sql = "SELECT * FROM rollups
                    WHERE per = ? AND step_secs = ? AND start >= ? AND start < ?";
                statement = statement
                    .and(if index == 0 { "" } else { " UNION ALL " }, [])
                    .and(sql, values![by.as_str(), step.as_secs(), part.start, part.end]);
            }
            statement
                .and(") AS parts WHERE 1 = 1", [])
                .and_if(" AND worker IN (SELECT id FROM workers WHERE name = ?)", worker)
        };
        // Counted first, so that an attempt which ends meanwhile cannot pass for another's.
        let attempts = self.one(over_range(ATTEMPTS), Columns::sum).await?.unwrap_or(0);
        let order = " GROUP BY project, worker, task ORDER BY SUM(slot_secs) DESC, 1, 2, 3 LIMIT ?";
        let statement = scope.limit(over_range(USAGE)).and(order, values![MAX_ROWS]);
        let mut rows = self.all(statement, usage_row).await?;
        rows.retain(|row| row.attempts > 0);
        let shown = rows.iter().map(|row| row.attempts).sum();
        Ok(UsageRows { from, to, rows, other_attempts: attempts.saturating_sub(shown) })
    }
}

fn round_up(time: Timestamp, step: Duration) -> Timestamp {
    round_down(time + (step - Duration::from_micros(1)), step)
}

/// Cuts a range into parts of whole steps: the longest in the middle, shorter ones at the edges.
fn cover(range: Range<Timestamp>, steps: &[Duration]) -> Vec<(Duration, Range<Timestamp>)> {
    match *steps {
        [] => Vec::new(),
        [shortest] => vec![(shortest, range)],
        [step, ref shorter @ ..] => {
            let middle = round_up(range.start, step)..round_down(range.end, step);
            if middle.is_empty() {
                return cover(range, shorter);
            }
            let edges = [range.start..middle.start, middle.end..range.end].into_iter();
            let edges = edges.filter(|edge| !edge.is_empty()).flat_map(|edge| cover(edge, shorter));
            edges.chain([(step, middle)]).collect()
        }
    }
}

fn activity_point(row: &mut Columns) -> Result<ActivityRow> {
    let (start, succeeded, failed, started) = (row.time()?, row.sum()?, row.sum()?, row.sum()?);
    let (wait_secs, longest): (f64, f64) = (row.next()?, row.next()?);
    let (mean_wait_secs, longest_wait_secs) =
        (started > 0).then(|| (wait_secs / started as f64, longest)).unzip();
    Ok(ActivityRow { start, succeeded, failed, started, mean_wait_secs, longest_wait_secs })
}

fn usage_row(row: &mut Columns) -> Result<UsageRow> {
    let (project, worker, task) = (row.next()?, row.next()?, row.next()?);
    let mut usage = UsageRow { project, worker, task, ..UsageRow::default() };
    for outcome in Outcome::ALL {
        let count = row.sum()?;
        usage.attempts += count;
        usage.outcomes.extend((count > 0).then_some((*outcome, count)));
    }
    (usage.slot_secs, usage.cpu_secs) = (row.next()?, row.next()?);
    usage.memory_byte_secs = row.next()?;
    Ok(usage)
}
