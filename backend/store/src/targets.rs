//! What runs were asked to build, each target in the state that its job has for that run.

use std::collections::BTreeMap;

use tally_model::{JobId, JobState, RunId};

use crate::columns::Columns;
use crate::error::Result;
use crate::lists::Brief;
use crate::statement::{Statement, values};
use crate::{Cursor, Page, Store, TargetRow};

const TARGETS: &str = "
    SELECT place, run, attribute, derivation, outputs, job, state, left_out,
        CASE WHEN job IS NULL OR state = 'succeeded' THEN '{}' ELSE COALESCE(
            (SELECT progress FROM past_jobs AS past WHERE past.run = found.run AND past.job = found.job),
            (SELECT progress FROM jobs WHERE jobs.id = job), '{}') END
    FROM (";
const STATE: &str = "
    CASE WHEN left_out IS NOT NULL THEN 'skipped' ELSE COALESCE(
        (SELECT state FROM past_jobs AS past WHERE past.run = targets.run AND past.job = targets.job),
        (SELECT state FROM jobs WHERE jobs.id = job), 'succeeded') END";
/// More than any id, so that a place sorts by its rank first.
const RANK: i64 = 1 << 48;

impl Store {
    /// A run's targets, in the order in which they came.
    pub async fn targets(&self, run: RunId, cursor: Cursor) -> Result<Page<TargetRow>> {
        let rest = " FROM targets WHERE run = ? AND id > ? ORDER BY id LIMIT ?";
        let rows =
            in_order().and(rest, values![run.0, cursor.after.unwrap_or(0), cursor.limit + 1]);
        self.target_page(rows, cursor).await
    }

    /// A run's targets: the failed ones, then those that were skipped or cancelled, then the others.
    pub async fn targets_failed_first(
        &self,
        run: RunId,
        cursor: Cursor,
    ) -> Result<Page<TargetRow>> {
        let rank =
            "SELECT * FROM (SELECT id + ? * CASE WHEN left_out IS NOT NULL THEN 2 ELSE CASE ";
        let rest =
            " WHEN 'failed' THEN 0 WHEN 'skipped' THEN 1 WHEN 'cancelled' THEN 1 ELSE 2 END END
            AS place FROM targets WHERE run = ?) AS ranked WHERE place > ? ORDER BY place LIMIT ?";
        let places = Statement::with(rank, values![RANK])
            .and(STATE, [])
            .and(rest, values![run.0, cursor.after.unwrap_or(0), cursor.limit + 1]);
        let rows = Statement::new("SELECT place, targets.*, ")
            .and(STATE, [])
            .and(" AS state FROM (", [])
            .and_all(places)
            .and(") AS page CROSS JOIN targets WHERE id = place % ?", values![RANK]);
        self.target_page(rows, cursor).await
    }

    /// The first targets of a run that have failed, or were skipped for a failure.
    pub async fn broken_targets(&self, run: RunId, limit: u32) -> Result<Vec<TargetRow>> {
        let rest = " IN ('failed', 'skipped') ORDER BY id LIMIT ?";
        let rows = in_order()
            .and(" FROM targets WHERE run = ? AND left_out IS NULL AND ", values![run.0])
            .and(STATE, [])
            .and(rest, values![limit]);
        Ok(self.target_page(rows, Cursor::first(limit)).await?.items)
    }

    /// A run's targets that have one of these attributes.
    pub async fn named_targets(
        &self,
        run: RunId,
        attributes: &[&str],
    ) -> Result<BTreeMap<String, TargetRow>> {
        let mut found = BTreeMap::new();
        for attributes in attributes.chunks(512) {
            let rows = in_order()
                .and(" FROM targets WHERE run = ? AND attribute IN ", values![run.0])
                .and_tuple(attributes.iter().map(|attribute| (*attribute).into()));
            let rows = self.all(whole(rows), target).await?.into_iter();
            found.extend(rows.map(|(.., target)| (target.attribute.clone(), target)));
        }
        Ok(found)
    }

    /// The attributes of a run that some of its jobs build.
    pub async fn attributes_of(&self, run: RunId, jobs: &[JobId]) -> Result<Vec<(JobId, String)>> {
        let sql = "SELECT job, attribute FROM targets WHERE run = ? AND job IN ";
        let statement = Statement::with(sql, values![run.0]).and_ids(jobs.iter().map(|job| job.0));
        self.all(statement.and(" ORDER BY id", []), |row| Ok((JobId(row.next()?), row.next()?)))
            .await
    }

    pub(crate) async fn target(&self, id: i64) -> Result<Option<(RunId, TargetRow)>> {
        let row = in_order().and(" FROM targets WHERE id = ?", values![id]);
        Ok(self.one(whole(row), target).await?.map(|(_, run, target)| (run, target)))
    }

    async fn target_page(&self, rows: Statement, cursor: Cursor) -> Result<Page<TargetRow>> {
        let Page { items, next } = cursor.page(self.all(whole(rows), target).await?, |it| it.0);
        Ok(Page { items: items.into_iter().map(|(.., target)| target).collect(), next })
    }
}

fn in_order() -> Statement {
    Statement::new("SELECT id AS place, targets.*, ").and(STATE, []).and(" AS state", [])
}

fn whole(rows: Statement) -> Statement {
    Statement::new(TARGETS).and_all(rows).and(") AS found ORDER BY place", [])
}

fn target(row: &mut Columns) -> Result<(i64, RunId, TargetRow)> {
    let (place, run) = (row.next()?, RunId(row.next()?));
    let target = TargetRow {
        attribute: row.next()?,
        derivation: row.json()?,
        outputs: row.json()?,
        job: row.next::<Option<i64>>()?.map(JobId),
        state: row.word::<JobState>()?,
        left_out: row.next()?,
        message: row.json::<Brief>()?.message,
    };
    Ok((place, run, target))
}
