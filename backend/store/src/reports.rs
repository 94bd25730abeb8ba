//! Which runs a forge has yet to hear of, and what it has been told of each commit.
//!
//! A change of a run is counted in the commit that makes it, and taken off once the forge knows how
//! the run stood after it. So no change is lost, and none is told after a later one.

use std::collections::BTreeMap;

use tally_model::RunId;

use crate::error::Result;
use crate::lists::{RUNS, run};
use crate::statement::{Statement, json, values};
use crate::transaction::{Template, Transaction};
use crate::{RunRow, Store, TaskKey};

const MARK_UNREPORTED: Template = (
    "UPDATE runs SET unreported = unreported + 1 FROM (VALUES ",
    ") AS given WHERE id = column1 AND forge IS NOT NULL",
);
/// The runs of the same task at the same commit of the same repository, which share its statuses.
const AT_SAME_COMMIT: &str = "
    forge IS NOT NULL AND (revision, project, task, forge, repository) = (
        SELECT revision, project, task, forge, repository FROM runs AS given WHERE given.id = ?)";

#[derive(Clone, Debug)]
pub struct Unreported {
    pub run: RunId,
    pub repository: String,
    changes: i64,
}

impl Transaction {
    pub(crate) fn mark_unreported(&mut self, runs: &[RunId]) {
        self.rows(MARK_UNREPORTED, runs, |run| values![run.0]);
    }
}

impl Store {
    /// The oldest first.
    pub async fn unreported_runs(&self, forge: &str) -> Result<Vec<Unreported>> {
        let sql = "SELECT id, repository, unreported FROM runs
            WHERE unreported > 0 AND forge = ? AND hidden = 0 ORDER BY id";
        self.all(Statement::with(sql, values![forge]), |row| {
            Ok(Unreported {
                run: RunId(row.next()?),
                repository: row.next()?,
                changes: row.next()?,
            })
        })
        .await
    }

    /// The runs that share a run's statuses, newest first.
    pub async fn runs_at_same_commit(&self, of: RunId) -> Result<Vec<RunRow>> {
        let statement = Statement::new(RUNS).and(" AND ", []).and(AT_SAME_COMMIT, values![of.0]);
        self.all(statement.and(" ORDER BY id DESC", []), run).await
    }

    pub async fn has_run_at(&self, task: &TaskKey, revision: &str) -> Result<bool> {
        let sql = "SELECT id FROM runs
            WHERE forge IS NOT NULL AND revision = ? AND project = ? AND task = ? AND hidden = 0 LIMIT 1";
        let statement = Statement::with(sql, values![revision, task.project.0, &*task.name]);
        Ok(self.one(statement, |row| row.next::<i64>()).await?.is_some())
    }

    /// What was last stored for the commit of a run by [`Store::note_reported`].
    pub async fn reported(&self, of: RunId) -> Result<BTreeMap<String, String>> {
        let statement = Statement::new("SELECT reported FROM runs WHERE reported IS NOT NULL AND ")
            .and(AT_SAME_COMMIT, values![of.0]);
        Ok(self.one(statement.and(" LIMIT 1", []), |row| row.json()).await?.unwrap_or_default())
    }

    /// Stores what the commit of a run has been told, and whether that is all for now.
    pub async fn note_reported(
        &self,
        of: &Unreported,
        told: &BTreeMap<String, String>,
        is_all: bool,
    ) -> Result<()> {
        let note = Statement::with("UPDATE runs SET reported = ? WHERE ", values![json(told)])
            .and(AT_SAME_COMMIT, values![of.run.0]);
        let sql = "UPDATE runs SET unreported = unreported - ? WHERE id = ?";
        let done = is_all.then(|| Statement::with(sql, values![of.changes, of.run.0]));
        self.write(Transaction::of([note].into_iter().chain(done))).await
    }
}
