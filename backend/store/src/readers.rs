//! Who may read each blob and store path.

use std::fmt;

use tally_model::nix::StorePath;
use tally_model::record::{JobDefinition, JobStatus, Work};
use tally_model::{Digest, Identity, JobId, JobState, ProjectId};

use crate::Store;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, Value, values};
use crate::transaction::{Template, Transaction};

const ADD: Template =
    ("INSERT INTO readers (name, reader, given_by) VALUES ", " ON CONFLICT DO NOTHING");
const ADD_RESULTS: Template = (
    "INSERT INTO readers (name, reader, given_by)
     SELECT column2, 'project ' || (SELECT project FROM jobs WHERE id = column1), '' FROM (VALUES ",
    ") AS given WHERE 1 = 1 ON CONFLICT DO NOTHING",
);
const FORGET: Template = (
    "DELETE FROM readers WHERE name IN (VALUES ",
    ") AND NOT EXISTS (SELECT 1 FROM paths WHERE hash = given_by)",
);
const FORGET_GIVEN: Template = (
    "DELETE FROM readers WHERE given_by <> '' AND given_by IN (VALUES ",
    ") AND NOT EXISTS (SELECT 1 FROM paths WHERE hash = name)",
);

/// Who has a [`Right`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// Whoever has a token.
    Everyone,
    /// Whoever sees this project.
    Project(ProjectId),
    /// One user or token.
    Caller(Identity),
}

impl fmt::Display for Reader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everyone => out.write_str("everyone"),
            Self::Project(project) => write!(out, "project {}", project.0),
            Self::Caller(identity) => identity.fmt(out),
        }
    }
}

/// Permission to read something. It lasts while the cache has any of what it names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Right {
    Blob(Digest),

    Path(StorePath),
    /// A path that a run has used. Store it only with the rights to all that is below it.
    Closure(StorePath),
    /// A derivation's output, which need not exist yet.
    Output {
        path: StorePath,
        /// The derivation's file.
        of: StorePath,
    },
}

impl Store {
    /// Stores rights durably, in one commit.
    pub async fn add_rights(&self, reader: Reader, rights: &[Right]) -> Result<()> {
        if rights.is_empty() {
            return Ok(());
        }
        let rows = Vec::from_iter(rights.iter().map(|right| (reader, right)));
        let mut transaction = Transaction::default();
        transaction.rows(ADD, &rows, |(reader, right)| row(*reader, right));
        self.write(transaction).await
    }

    /// Those of these digests and hash parts that one of the readers may read, in any order.
    pub async fn readable(&self, readers: &[Reader], names: &[String]) -> Result<Vec<String>> {
        // The empty text keeps the list from being empty, and `||` has the search go by name.
        let readers = || readers.iter().map(ToString::to_string).chain([String::new()]);
        let start = || {
            Statement::new("SELECT name FROM readers WHERE reader || '' IN ")
                .and_tuple(readers().map(Value::from))
                .and(" AND name IN ", [])
        };
        self.all_in(start, names, String::as_str, Columns::next).await
    }

    /// The hash parts of those of these paths to which a reader has a [`Right::Closure`].
    pub async fn whole_closures(&self, reader: Reader, paths: &[StorePath]) -> Result<Vec<String>> {
        let sql = "SELECT name FROM readers WHERE reader = ? AND given_by = name AND name IN ";
        let start = || Statement::with(sql, values![reader.to_string()]);
        self.all_in(start, paths, StorePath::hash_part, Columns::next).await
    }

    /// The files that have stood in for a derivation's own, each with the state of its job.
    pub async fn resolved_derivations(
        &self,
        derivation: &StorePath,
    ) -> Result<Vec<(StorePath, JobState)>> {
        let sql = "SELECT definition, state FROM jobs WHERE derivation = ?";
        let read = |row: &mut Columns| Ok((row.json::<JobDefinition>()?.work, row.word()?));
        let jobs = self.all(Statement::with(sql, values![derivation.base_name()]), read).await?;
        let resolved = |(work, state)| match work {
            Work::Derivation(build) => Some((build.resolved?, state)),
            _ => None,
        };
        Ok(jobs.into_iter().filter_map(resolved).collect())
    }
}

impl Transaction {
    /// Lets each job's project read the files that it has made, and the flake that it has fetched.
    /// No such job is shared.
    pub(crate) fn add_rights_to_results(&mut self, jobs: &[(JobId, JobStatus)]) {
        let mut rows = Vec::new();
        for (job, JobStatus { progress, .. }) in jobs {
            rows.extend(progress.outputs.iter().map(|file| (job.0, file.digest.to_string())));
            let source = progress.produced.iter().flat_map(|produced| &produced.source);
            let paths = source.flat_map(|source| &source.paths);
            rows.extend(paths.map(|path| (job.0, path.hash_part().to_owned())));
        }
        self.rows(ADD_RESULTS, &rows, |(job, name)| values![*job, &**name]);
    }

    /// Call it once the cache has forgotten these digests and hash parts.
    pub(crate) fn forget_rights(&mut self, names: &[String]) {
        self.rows(FORGET, names, |name| values![&**name]);
        self.rows(FORGET_GIVEN, names, |name| values![&**name]);
    }
}

fn row(reader: Reader, right: &Right) -> [Value; 3] {
    let (name, given_by) = match right {
        Right::Blob(digest) => (digest.to_string(), ""),
        Right::Path(path) => (path.hash_part().into(), ""),
        Right::Closure(path) => (path.hash_part().into(), path.hash_part()),
        Right::Output { path, of } => (path.hash_part().into(), of.hash_part()),
    };
    values![name, reader.to_string(), given_by]
}
