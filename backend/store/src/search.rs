//! Looks back through finished jobs, and through a worker's attempts, a bounded stretch at a time.

use tally_model::{JobId, JobState, WorkerId};

use crate::error::Result;
use crate::index_ranges::{Listed, Order, before};
use crate::lists::{attempt, job, own_jobs};
use crate::statement::{Dialect, Statement, values};
use crate::{Cursor, JobRow, Needle, Page, Scope, Store, WorkerHistoryRows};

/// The most jobs whose names and systems one page of a search looks at.
const JOBS_SEARCHED: u32 = 10_000;
/// The most attempts that one page of a worker's history passes over.
const ATTEMPTS_SEARCHED: u32 = 500;

/// What the finished jobs to find must have. `name` may be any part of a job's name.
#[derive(Clone, Debug, Default)]
pub struct JobQuery {
    pub state: Option<JobState>,
    pub system: Option<String>,
    pub name: Option<String>,
}

impl Store {
    /// Finished jobs that projects in scope submitted, the latest submitted first. A page of a
    /// search by name or system may be short, even empty, and still have a next one.
    pub async fn finished_jobs(
        &self,
        scope: &Scope,
        search: &JobQuery,
        cursor: Cursor,
    ) -> Result<Page<JobRow>> {
        let wanted = |state: &&JobState| search.state.is_none_or(|wanted| wanted == **state);
        let states = JobState::ALL.iter().filter(|state| state.is_finished()).filter(wanted);
        let states: Vec<_> = states.map(|state| state.as_str()).collect();
        let ranges = self.ranges(Listed::Jobs(None), scope, states).await?;
        let is_filtered = search.name.is_some() || search.system.is_some();
        let limit = cursor.limit + 1;
        let searched = if is_filtered { JOBS_SEARCHED } else { limit };
        let window = || ranges.first(before(cursor.after), Order::NewestFirst, searched);

        // No name holds a control character, and PostgreSQL takes no NUL in a value.
        let storable = |text: &String| text.replace('\0', "\u{1}");
        let name = search.name.as_deref().map(Needle::new);
        let id = name.as_ref().and_then(|name| name.id_of("job"));
        let named = name.as_ref().map_or(Statement::new(""), |name| {
            let column = "(SELECT name FROM jobs WHERE id = found)";
            Statement::with(" AND (found = ? OR ", values![id.unwrap_or(0)])
                .and_all(name.may_be_in(column))
                .and(")", [])
        });
        let filtered = Statement::new("SELECT found FROM (")
            .and_all(window())
            .and(") AS stretch WHERE 1 = 1", [])
            .and_if(
                " AND (SELECT system FROM jobs WHERE id = found) = ?",
                search.system.as_ref().map(storable),
            )
            .and_all(named)
            .and(" ORDER BY found DESC LIMIT ?", values![limit]);
        let jobs = own_jobs("", &Scope::All).and(" AND id IN (", []).and_all(filtered);
        let jobs = self.all(jobs.and(") ORDER BY id DESC", []), job).await?;
        let mut page = cursor.page(jobs, |job| job.id.0);
        page.items.retain(|job| {
            name.as_ref().is_none_or(|it| it.is_in(&job.name) || id == Some(job.id.0))
        });
        if is_filtered && page.next.is_none() {
            let last = Statement::new("SELECT MIN(found) FROM (")
                .and_all(window())
                .and(") AS stretch HAVING COUNT(*) = ?", values![searched]);
            page.next = self.one(last, |row| row.next()).await?;
        }
        Ok(page)
    }

    /// A worker's attempts, newest first. Those of jobs that are out of scope are only counted.
    pub async fn worker_history(
        &self,
        scope: &Scope,
        worker: WorkerId,
        cursor: Cursor,
    ) -> Result<WorkerHistoryRows> {
        let limit = cursor.limit;
        let searched = if *scope == Scope::All { limit } else { limit.max(ATTEMPTS_SEARCHED) };
        let sql = "SELECT id, (SELECT COUNT(*) FROM (
                SELECT project FROM jobs WHERE jobs.id = attempts.job
                UNION ALL SELECT project FROM shared_jobs WHERE job = attempts.job) AS owners
            WHERE 1 = 1";
        let newest = match self.dialect {
            Dialect::Sqlite => " AND id <= ? ORDER BY id DESC LIMIT ?",
            Dialect::Postgres => " AND id + 0 <= ? ORDER BY id + 0 DESC LIMIT ?",
        };
        let window = scope
            .limit(Statement::new(sql))
            .and(") FROM attempts WHERE worker = ?", values![worker.0])
            .and(newest, values![*before(cursor.after).end(), searched + 1]);
        let window: Vec<(i64, _)> = self.all(window, |row| Ok((row.next()?, row.flag()?))).await?;

        let (mut history, mut shown) = (WorkerHistoryRows::default(), Vec::new());
        for (passed, &(id, is_visible)) in window.iter().enumerate() {
            if passed == searched as usize || shown.len() == limit as usize {
                history.next = Some(id + 1);
                break;
            }
            shown.extend(is_visible.then_some(id));
            history.other_attempts += u64::from(!is_visible);
        }
        let sql = "SELECT job, (SELECT name FROM jobs WHERE jobs.id = job), id, number,
                (SELECT name FROM workers WHERE workers.id = worker), started_at, context, ending
            FROM attempts WHERE id IN ";
        let statement = Statement::new(sql).and_ids(shown).and(" ORDER BY id DESC", []);
        let attempts =
            self.all(statement, |row| Ok((JobId(row.next()?), row.next()?, attempt(row)?)));
        Ok(WorkerHistoryRows { attempts: attempts.await?, ..history })
    }
}
