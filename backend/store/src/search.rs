//! Looks back through finished jobs, and through a worker's attempts, a bounded stretch at a time.

use tally_model::{JobId, JobState, WorkerId};
use tally_protocol::api::{Job, JobSearch, Page, Paging, PastAttempt, WorkerHistory};

use crate::error::Result;
use crate::lanes::{Listed, Order, before};
use crate::lists::{attempt, job, own_jobs, page};
use crate::statement::{Dialect, Statement, values};
use crate::{Scope, Store};

/// The most jobs whose names and systems one page of a search looks at.
const JOBS_SEARCHED: u32 = 10_000;
/// The most attempts that one page of a worker's history passes over.
const ATTEMPTS_SEARCHED: u32 = 500;

impl Store {
    /// Finished jobs that projects in scope submitted, the latest submitted first. A page of a
    /// search by name or system may be short, even empty, and still have a next one.
    pub async fn finished_jobs(
        &self,
        scope: &Scope,
        search: &JobSearch,
        paging: Paging,
    ) -> Result<Page<Job>> {
        let wanted = |state: &&JobState| search.state.is_none_or(|wanted| wanted == **state);
        let states = JobState::ALL.iter().filter(|state| state.is_finished()).filter(wanted);
        let states: Vec<_> = states.map(|state| state.as_str()).collect();
        let lanes = self.lanes(Listed::Jobs(None), scope, states).await?;
        let is_sifted = search.name.is_some() || search.system.is_some();
        let limit = paging.limit() + 1;
        let searched = if is_sifted { JOBS_SEARCHED } else { limit };
        let stretch = || lanes.first(before(paging.after), Order::NewestFirst, searched);

        // No name holds a control character, and PostgreSQL takes no NUL in a value.
        let storable = |text: &String| text.replace('\0', "\u{1}");
        let name = search.name.as_ref().map(|name| like_pattern(&storable(name)));
        let sifted = Statement::new("SELECT found FROM (")
            .and_all(stretch())
            .and(") AS stretch WHERE 1 = 1", [])
            .and_if(
                " AND (SELECT system FROM jobs WHERE id = found) = ?",
                search.system.as_ref().map(storable),
            )
            .and_if(
                " AND (SELECT LOWER(name) FROM jobs WHERE id = found) LIKE LOWER(?) ESCAPE '!'",
                name,
            )
            .and(" ORDER BY found DESC LIMIT ?", values![limit]);
        let jobs = own_jobs("", &Scope::All).and(" AND id IN (", []).and_all(sifted);
        let jobs = self.all(jobs.and(") ORDER BY id DESC", []), job).await?;
        let mut page = page(jobs, paging, |job| job.id.0);
        if is_sifted && page.next.is_none() {
            let last = Statement::new("SELECT MIN(found) FROM (")
                .and_all(stretch())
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
        paging: Paging,
    ) -> Result<WorkerHistory> {
        let limit = paging.limit();
        let searched = if *scope == Scope::All { limit } else { limit.max(ATTEMPTS_SEARCHED) };
        let sql = "SELECT id, (SELECT COUNT(*) FROM (
                SELECT project FROM jobs WHERE jobs.id = attempts.job
                UNION ALL SELECT project FROM shared_jobs WHERE job = attempts.job) AS owners
            WHERE 1 = 1";
        let newest = match self.dialect {
            Dialect::Sqlite => " AND id <= ? ORDER BY id DESC LIMIT ?",
            Dialect::Postgres => " AND id + 0 <= ? ORDER BY id + 0 DESC LIMIT ?",
        };
        let stretch = scope
            .limit(Statement::new(sql))
            .and(") FROM attempts WHERE worker = ?", values![worker.0])
            .and(newest, values![*before(paging.after).end(), searched + 1]);
        let stretch: Vec<(i64, _)> =
            self.all(stretch, |row| Ok((row.next()?, row.flag()?))).await?;

        let (mut history, mut shown) = (WorkerHistory::default(), Vec::new());
        for (passed, &(id, is_visible)) in stretch.iter().enumerate() {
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
        let attempts = self.all(statement, |row| {
            Ok(PastAttempt { job: JobId(row.next()?), name: row.next()?, attempt: attempt(row)? })
        });
        Ok(WorkerHistory { attempts: attempts.await?, ..history })
    }
}

/// Matches any text that holds this one, with `!` as the escape.
fn like_pattern(part: &str) -> String {
    format!("%{}%", part.replace('!', "!!").replace('%', "!%").replace('_', "!_"))
}
