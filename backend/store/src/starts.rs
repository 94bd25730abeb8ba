//! A run's attempts in the order in which they started, for a client that follows it.

use tally_model::nix::StorePath;
use tally_model::{AttemptId, JobId, RunId};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::{StartRow, Store};

const STARTS: &str = "
    SELECT attempts.id, job, number, jobs.name, kind, derivation,
        (SELECT name FROM workers WHERE id = attempts.worker)
    FROM attempts CROSS JOIN jobs WHERE jobs.id = job AND ";

impl Store {
    /// A page of the attempts at a run's jobs that come after this one, and how far it has looked.
    ///
    /// The first page costs as much as the run is large, and each later one as much as the farm
    /// has started since.
    pub async fn starts(
        &self,
        run: RunId,
        after: Option<AttemptId>,
        limit: u32,
    ) -> Result<(Vec<StartRow>, AttemptId)> {
        // Attempts are committed in the order of their ids, so none can appear below this later.
        let latest = Statement::new("SELECT COALESCE(MAX(id), 0) FROM attempts");
        let latest = self.one(latest, Columns::next::<i64>).await?.unwrap_or(0);
        let statement = match after {
            None => Statement::new(STARTS).and(
                "attempts.id + 0 <= ? AND job IN (SELECT id FROM jobs WHERE run = ?
                    UNION ALL SELECT job FROM shared_jobs WHERE run = ?)",
                values![latest, run.0, run.0],
            ),
            Some(after) if after.0 >= latest => return Ok((Vec::new(), after)),
            Some(after) => Statement::new(STARTS).and(
                "attempts.id > ? AND attempts.id <= ? AND (run + 0 = ?
                    OR (SELECT COUNT(*) FROM shared_jobs WHERE run = ? AND job = jobs.id) > 0)",
                values![after.0, latest, run.0, run.0],
            ),
        };
        let statement = statement.and(" ORDER BY attempts.id + 0 LIMIT ?", values![limit]);
        let starts = self.all(statement, start).await?;
        let last_of_full_page = starts.get(limit as usize - 1).map(|start| start.id);
        Ok((starts, last_of_full_page.unwrap_or(AttemptId(latest))))
    }
}

fn start(row: &mut Columns) -> Result<StartRow> {
    let derivation = |base_name: String| StorePath::from_base_name(&base_name).ok();
    Ok(StartRow {
        id: AttemptId(row.next()?),
        job: JobId(row.next()?),
        number: row.count()?,
        name: row.next()?,
        kind: row.word()?,
        derivation: row.next::<Option<String>>()?.and_then(derivation),
        worker: row.next()?,
    })
}
