//! A run's attempts, at a cost that does not grow beyond a fixed number of jobs.
//!
//! The database joins the rows into one JSON text, which is several times faster than fetching each.

use std::collections::BTreeMap;

use tally_model::{JobId, JobState, Outcome, Timestamp, WorkerId};

use crate::columns::Columns;
use crate::error::Result;
use crate::index_ranges::{Listed, Order};
use crate::statement::{Statement, values};
use crate::{RunRow, Scope, SpanRow, Store, TimelineRows};

/// The most jobs whose attempts are all read.
const MOST_JOBS: u32 = 12_000;
/// A larger run is represented by this many jobs spread evenly, and its last ones.
const SAMPLE: i64 = 6000;
const SAMPLE_OF_LAST: i64 = 1000;

/// An attempt as the members of a JSON array.
const ATTEMPT: &str = "
    job || ',' || attempts.worker || ',' || started_at || ','
        || COALESCE('[' || attempts.ended_at || ',\"' || outcome || '\"]', 'null')";
type Packed = (JobId, WorkerId, i64, Option<(i64, Outcome)>);

impl Store {
    /// The attempts of a run's jobs, or of a sample of them, and the workers' names.
    pub async fn timeline(&self, run: &RunRow) -> Result<TimelineRows> {
        let (first, last) = self.id_range(run.id).await?;
        let started = [JobState::Running, JobState::Succeeded, JobState::Failed];
        let is_large = run.counts.total() > MOST_JOBS.into();
        let is_sample =
            started.iter().map(|state| run.counts.get(*state)).sum::<u64>() > MOST_JOBS.into();
        let own = if is_sample {
            let sql = "WITH RECURSIVE picks (pick) AS (SELECT CAST(? AS BIGINT) UNION ALL
                    SELECT pick - CASE WHEN pick > ? THEN 1 ELSE ? END FROM picks WHERE pick > ?)
                SELECT pick AS found FROM picks WHERE (SELECT run FROM jobs WHERE id = pick) = ?";
            let stride = (last - first) / SAMPLE + 1;
            Statement::with(sql, values![last, last - SAMPLE_OF_LAST, stride, first, run.id.0])
        } else if is_large {
            let listed = Listed::Jobs(Some(run.id.0));
            let ranges = self.ranges(listed, &Scope::All, started.map(JobState::as_str)).await?;
            ranges.first(first..=last, Order::OldestFirst, MOST_JOBS)
        } else {
            Statement::with("SELECT id AS found FROM jobs WHERE run = ?", values![run.id.0])
        };
        let shared = "SELECT job FROM shared_jobs WHERE run = ? ORDER BY job DESC LIMIT ?";
        let statement = Statement::new("SELECT '[' || string_agg((SELECT string_agg('[' || ")
            .and(ATTEMPT, [])
            .and(" || ']', ',') FROM attempts WHERE job = found), ',') || ']'", [])
            .and(" FROM (SELECT found FROM (", [])
            .and_all(own)
            .and(") AS own UNION ALL SELECT job FROM (", [])
            .and(shared, values![run.id.0, MOST_JOBS])
            .and(") AS others) AS chosen", []);
        let packed = self.one(statement, Columns::json::<Option<Vec<Packed>>>).await?;
        let mut attempts: Vec<_> = packed.into_iter().flatten().flatten().map(unpack).collect();
        // A job that it shared may have gone on for another run.
        let left =
            Statement::with("SELECT job, ended_at FROM past_jobs WHERE run = ?", values![run.id.0]);
        let left = self.all(left, |row| Ok((JobId(row.next()?), row.optional_time()?))).await?;
        let left = BTreeMap::from_iter(left);
        attempts.retain_mut(|attempt| {
            let Some(end) = left.get(&attempt.job).copied().flatten().or(run.ended_at) else {
                return true;
            };
            if attempt.end.is_none_or(|(at, _)| at > end) {
                attempt.end = Some((end, Outcome::Cancelled));
            }
            attempt.started_at <= end
        });
        attempts.sort_unstable_by_key(|attempt| (attempt.started_at, attempt.job));
        let workers = self.all(Statement::new("SELECT id, name FROM workers"), |row| {
            Ok((WorkerId(row.next()?), row.next()?))
        });
        let workers = workers.await?.into_iter().collect();
        Ok(TimelineRows { attempts, is_sample, workers })
    }

    /// The names of a few hundred jobs at most.
    pub async fn job_names(&self, jobs: &[JobId]) -> Result<BTreeMap<JobId, String>> {
        let statement = Statement::new("SELECT id, name FROM jobs WHERE id IN ")
            .and_ids(jobs.iter().map(|job| job.0));
        let names = self.all(statement, |row| Ok((JobId(row.next()?), row.next()?))).await?;
        Ok(names.into_iter().collect())
    }
}

fn unpack((job, worker, started_at, end): Packed) -> SpanRow {
    let end = end.map(|(at, outcome)| (Timestamp::from_micros(at), outcome));
    SpanRow { job, worker, started_at: Timestamp::from_micros(started_at), end }
}
