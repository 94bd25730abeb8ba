//! Finding jobs, runs and targets in any state by their names, a bounded stretch of ids at a time.
//! A search that has outlasted its `patience` ends its page there.

use std::time::{Duration, Instant};

use tally_model::{JobId, RunId};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::{Cursor, JobRow, Needle, Page, RunRow, Scope, Store, TargetRow};

/// The ids that one query looks at.
const STRETCH: i64 = 50_000;

impl Store {
    /// The jobs with this id, part of a name, derivation or output.
    pub async fn find_jobs(
        &self,
        scope: &Scope,
        needle: &Needle,
        cursor: Cursor,
        patience: Duration,
    ) -> Result<Page<JobRow>> {
        let hash = needle.path_hash().map(Needle::new);
        let condition = || {
            let named = hash
                .as_ref()
                .map_or_else(|| needle.may_be_in("name"), |it| it.may_be_in("definition"));
            let own = scope.limit(Statement::new(" AND (1 = 1"));
            let shared =
                Statement::new(" OR EXISTS (SELECT 1 FROM shared_jobs WHERE job = jobs.id");
            named.and_all(own).and_all(scope.limit(shared)).and("))", [])
        };
        let look_up = |id, is_named: bool| {
            let hash = hash.as_ref();
            async move {
                let Some(detail) = self.job_detail(scope, JobId(id)).await? else {
                    return Ok(None);
                };
                let paths = detail.definition.work.derivation().into_iter();
                let mut paths = paths.flat_map(|(path, outputs)| outputs.values().chain([path]));
                let is_found = match hash {
                    Some(hash) => paths.any(|path| hash.is_in(path.hash_part())),
                    None => needle.is_in(&detail.job.name),
                };
                Ok((is_named || is_found).then_some(detail.job))
            }
        };
        self.find("jobs", needle.id_of("job"), condition, look_up, (cursor, patience)).await
    }

    /// The runs with this id, or part of a task's name or of a commit.
    pub async fn find_runs(
        &self,
        scope: &Scope,
        needle: &Needle,
        cursor: Cursor,
        patience: Duration,
    ) -> Result<Page<RunRow>> {
        let task = &Needle::new(needle.as_str().split_once('/').map_or(needle.as_str(), |it| it.1));
        let condition = || {
            let either = Statement::new("(").and_all(task.may_be_in("task")).and(" OR ", []);
            scope.limit(either.and("revision LIKE ?", values![commit_pattern(needle)]).and(")", []))
        };
        let look_up = |id, is_named: bool| async move {
            let is_found = |run: &RunRow| {
                let task = run.task.iter().map(|task| format!("{}/{task}", run.project));
                task.chain(run.revision.clone()).any(|it| needle.is_in(&it))
            };
            Ok(self.run(scope, RunId(id)).await?.filter(|run| is_named || is_found(run)))
        };
        self.find("runs", needle.id_of("run"), condition, look_up, (cursor, patience)).await
    }

    /// The targets with this part of an attribute, derivation or output.
    pub async fn find_targets(
        &self,
        scope: &Scope,
        needle: &Needle,
        cursor: Cursor,
        patience: Duration,
    ) -> Result<Page<(RunId, TargetRow)>> {
        let hash = needle.path_hash().map(Needle::new);
        let condition = || {
            let named = match &hash {
                Some(hash) => hash.may_be_in("derivation || outputs"),
                None => needle.may_be_in("attribute"),
            };
            let visible = " AND EXISTS (SELECT 1 FROM runs WHERE runs.id = run AND hidden = 0";
            scope.limit(named.and(visible, [])).and(")", [])
        };
        let is_path = hash.is_some();
        let look_up = |id, _| async move {
            Ok(self.target(id).await?.filter(|(_, it)| is_path || needle.is_in(&it.attribute)))
        };
        self.find("targets", None, condition, look_up, (cursor, patience)).await
    }

    /// Goes back through a table. `look_up` gets each id that meets the condition and, before those
    /// of the first page, the one that is `named`.
    async fn find<T, F: Future<Output = Result<Option<T>>>>(
        &self,
        table: &'static str,
        named: Option<i64>,
        condition: impl Fn() -> Statement,
        look_up: impl Fn(i64, bool) -> F,
        (Cursor { after, limit }, patience): (Cursor, Duration),
    ) -> Result<Page<T>> {
        let (began, mut items) = (Instant::now(), Vec::new());
        if let Some(id) = named.filter(|_| after.is_none()) {
            items.extend(look_up(id, true).await?);
        }
        let mut before = after.unwrap_or(i64::MAX);
        loop {
            let newest = Statement::new("SELECT MAX(id) FROM ")
                .and(table, [])
                .and(" WHERE id < ?", values![before]);
            let Some(last) = self.one(newest, Columns::next::<Option<i64>>).await?.flatten() else {
                return Ok(Page { items, next: None });
            };
            let room = (limit as usize).saturating_sub(items.len());
            if room == 0 || began.elapsed() > patience {
                return Ok(Page { items, next: Some(before) });
            }
            let stretch = Statement::new("SELECT id FROM ")
                .and(table, [])
                .and(" WHERE id BETWEEN ? AND ? AND ", values![last - STRETCH + 1, last])
                .and_all(condition())
                .and(" ORDER BY id DESC LIMIT ?", values![room as u64]);
            let ids: Vec<i64> = self.all(stretch, Columns::next).await?;
            before = ids.get(room - 1).copied().unwrap_or(last - STRETCH + 1);
            for id in ids.into_iter().filter(|id| Some(*id) != named) {
                items.extend(look_up(id, false).await?);
            }
        }
    }
}

/// A commit is found by its start, which must be long enough not to be an id.
fn commit_pattern(needle: &Needle) -> String {
    let text = needle.as_str();
    let is_commit = text.len() >= 6 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_commit { format!("{text}%") } else { String::new() }
}
