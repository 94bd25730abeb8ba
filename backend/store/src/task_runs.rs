//! The runs of configured tasks, by the branch, tag or pull request that they are of.

use tally_model::nix::{GitRef, RunOrigin, StorePath};
use tally_model::{JobId, ProjectId, RunId, RunState, Timestamp};

use crate::columns::Columns;
use crate::error::Result;
use crate::lists::{RUNS, run};
use crate::statement::{Statement, Value, json, values};
use crate::transaction::{Template, Transaction};
use crate::{AuditRow, Cursor, Page, RunRow, ServiceChanges, Store, TaskKey};

const MARK_TRIGGERED: Template = (
    "UPDATE runs SET triggered = 1, line = column2, origin = column3, recipe = column4,
        forge = column5, repository = column6 FROM (VALUES ",
    ") AS given WHERE id = column1",
);
const MARK_UNCHANGED: Template =
    ("UPDATE runs SET unchanged = 1 FROM (VALUES ", ") AS given WHERE id = column1");
/// A run that somebody has retried is wanted, however old its commit.
const OUTDATED: &str = "
    SELECT older.id, newer.id, newer.created_at,
        (SELECT COUNT(*) FROM jobs WHERE kind = 'evaluation' AND run = newer.id AND state = 'running'),
        (SELECT COUNT(*) FROM jobs WHERE kind = 'evaluation' AND run = newer.id AND state IN ('blocked', 'queued'))
    FROM runs AS older JOIN runs AS newer ON newer.id = (
        SELECT MAX(id) FROM runs WHERE project = older.project AND task = older.task AND line = older.line)
    WHERE older.state = 'running' AND older.hidden = 0 AND older.line <> '' AND older.retried = 0
        AND newer.id > older.id AND newer.revision <> COALESCE(older.revision, '')";

/// The runs that follow one another. The default branch stays one line even if it is renamed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Line {
    Default,
    Of(GitRef),
}

/// What is stored of a run that a configured task has started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Triggered {
    pub origin: RunOrigin,
    /// A hash of what the task builds, besides the commit.
    pub recipe: Option<String>,
    /// The forge and the repository there.
    pub forge: Option<(String, String)>,
}

/// A run that is under way, though its ref has a later run of another commit.
#[derive(Clone, Copy, Debug)]
pub struct Outdated {
    pub run: RunId,
    pub newer: RunId,
    pub since: Timestamp,
    /// Whether the newer run's fetch or evaluation is running, and whether one has yet to.
    pub is_evaluating: bool,
    pub will_evaluate: bool,
}

impl Line {
    /// A run of a bare commit is in no line.
    pub fn of(origin: &RunOrigin) -> Option<Self> {
        if origin.on_default { Some(Self::Default) } else { origin.git_ref.clone().map(Self::Of) }
    }

    fn text(&self) -> String {
        match self {
            Self::Default => String::new(),
            Self::Of(name) => name.to_string(),
        }
    }
}

impl Transaction {
    pub(crate) fn task_runs(&mut self, changes: &ServiceChanges) {
        self.rows(
            MARK_TRIGGERED,
            &changes.triggered,
            |(run, Triggered { origin, recipe, forge })| {
                let (line, (forge, repository)) =
                    (Line::of(origin).map(|it| it.text()), forge.clone().unzip());
                values![run.0, line, json(origin), recipe.clone(), forge, repository]
            },
        );
        self.rows(MARK_UNCHANGED, &changes.unchanged, |run| values![run.0]);
    }
}

impl Store {
    /// The latest runs of a task, newest first, but for those that found nothing new to build.
    pub async fn triggered(&self, task: &TaskKey, limit: u32) -> Result<Vec<RunRow>> {
        self.all(
            of_task(task).and(" AND unchanged = 0 ORDER BY id DESC LIMIT ?", values![limit]),
            run,
        )
        .await
    }

    /// The latest run of a task that is of its default branch or of a bare commit.
    pub async fn last_turn(&self, task: &TaskKey) -> Result<Option<RunRow>> {
        self.one(
            of_task(task).and(" AND COALESCE(line, '') = '' ORDER BY id DESC LIMIT 1", []),
            run,
        )
        .await
    }

    /// A run, if it is one of a configured task.
    pub async fn triggered_run(&self, id: RunId) -> Result<Option<RunRow>> {
        self.one(Statement::new(RUNS).and(" AND triggered = 1 AND id = ?", values![id.0]), run)
            .await
    }

    /// How a configured task started a run, if one did.
    pub async fn trigger_of(&self, id: RunId) -> Result<Option<Triggered>> {
        let sql =
            "SELECT origin, recipe, forge, repository FROM runs WHERE triggered = 1 AND id = ?";
        self.one(Statement::with(sql, values![id.0]), |row| {
            let (origin, recipe) = (row.json()?, row.next()?);
            Ok(Triggered { origin, recipe, forge: row.next::<Option<String>>()?.zip(row.next()?) })
        })
        .await
    }

    /// The runs of a line that are in one of these states, newest first.
    pub async fn line(
        &self,
        task: &TaskKey,
        line: &Line,
        states: &[RunState],
        cursor: Cursor,
    ) -> Result<Vec<RunRow>> {
        let statement = Statement::new(RUNS)
            .and(
                " AND project = ? AND task = ? AND line = ?",
                values![task.project.0, &*task.name, line.text()],
            )
            .and(" AND unchanged = 0 AND state IN ", [])
            .and_tuple(states.iter().map(|state| Value::from(state.as_str())))
            .and_if(" AND id < ?", cursor.after);
        self.all(statement.and(" ORDER BY id DESC LIMIT ?", values![cursor.limit]), run).await
    }

    /// The latest run of each of a task's lines but the default one, newest first.
    pub async fn other_lines(&self, task: &TaskKey, cursor: Cursor) -> Result<Page<RunRow>> {
        let sql = " AND id IN (SELECT MAX(id) FROM runs
            WHERE project = ? AND task = ? AND line <> '' AND hidden = 0 GROUP BY line)";
        let statement = Statement::new(RUNS)
            .and(sql, values![task.project.0, &*task.name])
            .and_if(" AND id < ?", cursor.after)
            .and(" ORDER BY id DESC LIMIT ?", values![cursor.limit + 1]);
        Ok(cursor.page(self.all(statement, run).await?, |run| run.id.0))
    }

    /// The default line, and those of the refs that `is_long_lived` accepts. A ref that has gone from
    /// its forge is none of them.
    pub async fn long_lived_lines(
        &self,
        task: &TaskKey,
        has_forge: bool,
        is_long_lived: impl Fn(&GitRef) -> bool,
    ) -> Result<Vec<Line>> {
        let sql = match has_forge {
            true => "SELECT name FROM refs WHERE project = ? AND task = ? AND name <> ''",
            false => "SELECT DISTINCT line FROM runs WHERE project = ? AND task = ? AND line <> ''",
        };
        let names = self
            .all(Statement::with(sql, values![task.project.0, &*task.name]), Columns::word)
            .await?;
        Ok([Line::Default]
            .into_iter()
            .chain(names.into_iter().filter(is_long_lived).map(Line::Of))
            .collect())
    }

    pub async fn outdated_runs(&self) -> Result<Vec<Outdated>> {
        self.all(Statement::new(OUTDATED), |row| {
            let (run, newer, since) = (RunId(row.next()?), RunId(row.next()?), row.time()?);
            Ok(Outdated {
                run,
                newer,
                since,
                is_evaluating: row.flag()?,
                will_evaluate: row.flag()?,
            })
        })
        .await
    }

    /// Whether a run's own evaluation got to its end, whatever it found.
    pub async fn has_evaluated(&self, run: RunId) -> Result<bool> {
        let sql = "SELECT id FROM jobs
            WHERE kind = 'evaluation' AND run = ? AND name = 'evaluate' AND state = 'succeeded'";
        Ok(self.one(Statement::with(sql, values![run.0]), Columns::next::<i64>).await?.is_some())
    }

    /// The derivations whose last build for a project failed by its own fault, each with that job.
    pub async fn failed_builds(
        &self,
        project: ProjectId,
        derivations: &[StorePath],
    ) -> Result<Vec<(String, JobId)>> {
        let sql = "SELECT derivation, id FROM jobs AS failed WHERE state = 'failed' AND kind = 'build'
            AND (SELECT outcome FROM attempts WHERE job = failed.id AND number = failed.attempts) = 'failed'
            AND (project = ? OR EXISTS (SELECT 1 FROM shared_jobs WHERE job = failed.id AND project = ?))
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE derivation = failed.derivation
                AND id > failed.id AND (attempts > 0 OR state IN ('blocked', 'queued')))
            AND derivation IN ";
        let start = || Statement::with(sql, values![project.0, project.0]);
        self.all_in(start, derivations, StorePath::base_name, |row| {
            Ok((row.next()?, JobId(row.next()?)))
        })
        .await
    }

    /// Keeps a run from expiring, or lets it again.
    pub async fn pin_run(&self, run: RunId, on: bool, event: AuditRow) -> Result<()> {
        let update = Statement::with("UPDATE runs SET pinned = ? WHERE id = ?", values![on, run.0]);
        self.write(Transaction::of([update]).audited(event)).await
    }
}

fn of_task(TaskKey { project, name }: &TaskKey) -> Statement {
    Statement::new(RUNS)
        .and(" AND triggered = 1 AND project = ? AND task = ?", values![project.0, &**name])
}
