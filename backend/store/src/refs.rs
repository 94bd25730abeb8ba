//! The commit that each branch, tag and pull request of a forge's task was last seen at.

use tally_model::ProjectId;
use tally_model::nix::{GitRef, RunOrigin};

use crate::Store;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, json, values};
use crate::transaction::Transaction;

const PUT: &str = "
    INSERT INTO refs (project, task, name, revision, origin, waiting, unreported) VALUES (?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (project, task, name) DO UPDATE SET revision = excluded.revision,
        origin = excluded.origin, waiting = excluded.waiting, unreported = excluded.unreported";

/// A configured task.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TaskKey {
    pub project: ProjectId,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RefRow {
    pub name: GitRef,
    pub revision: String,
    pub origin: RunOrigin,
    /// Whether the commit waits for a member's approval.
    pub waiting: bool,
}

#[derive(Clone, Debug)]
pub enum RefChange {
    Seen(RefRow),
    Gone(GitRef),
    /// Every tag that these patterns match has been seen.
    TagsListed(String),
}

impl Transaction {
    pub(crate) fn change_refs(&mut self, changes: &[(TaskKey, RefChange)]) {
        for (TaskKey { project, name: task }, change) in changes {
            let key = |name: String| values![project.0, &**task, name].into_iter();
            self.execute(match change {
                RefChange::Seen(RefRow { name, revision, origin, waiting }) => {
                    let rest = values![&**revision, json(origin), *waiting, *waiting];
                    Statement::with(PUT, key(name.to_string()).chain(rest))
                }
                RefChange::TagsListed(patterns) => Statement::with(
                    PUT,
                    key(String::new()).chain(values![&**patterns, "{}", false, false]),
                ),
                RefChange::Gone(name) => {
                    let sql = "DELETE FROM refs WHERE project = ? AND task = ? AND name = ?";
                    Statement::with(sql, key(name.to_string()))
                }
            });
        }
    }
}

impl Store {
    pub async fn refs(&self, task: &TaskKey) -> Result<Vec<RefRow>> {
        self.all(refs_of(task), row).await
    }

    /// The refs whose commits wait for approval. With `unreported`, only those that do not say so yet.
    pub async fn waiting_refs(&self, task: &TaskKey, unreported: bool) -> Result<Vec<RefRow>> {
        let sql = " AND waiting = 1 AND unreported >= ? ORDER BY name";
        self.all(refs_of(task).and(sql, values![unreported]), row).await
    }

    /// Notes that the forge has been told that this commit waits.
    pub async fn note_reported_ref(&self, task: &TaskKey, told: &RefRow) -> Result<()> {
        let sql = "UPDATE refs SET unreported = 0 WHERE project = ? AND task = ? AND name = ? AND revision = ?";
        let key = values![task.project.0, &*task.name, told.name.to_string(), &*told.revision];
        self.write(Transaction::of([Statement::with(sql, key)])).await
    }

    /// What was last stored as [`RefChange::TagsListed`].
    pub async fn listed_tags(&self, task: &TaskKey) -> Result<Option<String>> {
        let sql = "SELECT revision FROM refs WHERE project = ? AND task = ? AND name = ''";
        self.one(Statement::with(sql, values![task.project.0, &*task.name]), Columns::next).await
    }
}

fn refs_of(task: &TaskKey) -> Statement {
    let sql = "SELECT name, revision, origin, waiting FROM refs WHERE project = ? AND task = ? AND name <> ''";
    Statement::with(sql, values![task.project.0, &*task.name])
}

fn row(row: &mut Columns) -> Result<RefRow> {
    Ok(RefRow {
        name: row.word()?,
        revision: row.next()?,
        origin: row.json()?,
        waiting: row.flag()?,
    })
}
