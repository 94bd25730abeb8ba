//! The binary cache's store paths. Small NARs lie here too, so that many share one sync.

use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tally_model::Blob;
use tally_model::nix::{Origin, PathInfo, StorePath};

use crate::Store;
use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, Value, json, values};
use crate::transaction::{Template, Transaction};

/// A NAR takes the place of an upstream's offer, and never that of another NAR.
const ADD_PATHS: Template = (
    "INSERT INTO paths (hash, info, file_hash, file_bytes, summary, file) VALUES ",
    " ON CONFLICT (hash) DO UPDATE SET info = excluded.info, file_hash = excluded.file_hash,
        file_bytes = excluded.file_bytes, summary = excluded.summary, file = excluded.file,
        origin = NULL, wanted = 0
    WHERE paths.origin IS NOT NULL",
);
const ADD_OFFERS: Template = (
    "INSERT INTO paths (hash, info, file_hash, file_bytes, origin) VALUES ",
    " ON CONFLICT DO NOTHING",
);
const WANT: Template =
    ("UPDATE paths SET wanted = 1 WHERE origin IS NOT NULL AND hash IN (VALUES ", ")");

/// The columns that [`stored_path`] reads.
macro_rules! select_paths {
    () => {
        "SELECT info, origin, file_hash, file_bytes, CASE WHEN file IS NULL THEN 0 ELSE 1 END
        FROM paths "
    };
}

/// A path that the cache knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredPath {
    pub info: PathInfo,

    pub nar: Nar,
}

/// Where a compressed NAR is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Nar {
    /// The file is in the database.
    Inline(Blob),
    /// The file is among the cache's blobs.
    Blob(Blob),
    /// Only an upstream has the file.
    Upstream(Origin),
}

impl Nar {
    /// Its hash and size, if the cache holds it.
    pub fn file(&self) -> Option<Blob> {
        match self {
            Self::Inline(file) | Self::Blob(file) => Some(*file),
            Self::Upstream(_) => None,
        }
    }
}

/// A path to add. `Summary` is what the caller keeps about a derivation.
#[derive(Clone, Debug)]
pub struct NewPath<Summary> {
    pub info: PathInfo,
    /// The hash and size of the compressed NAR.
    pub file: Blob,
    /// The compressed NAR, unless it is among the blobs.
    pub content: Option<Vec<u8>>,
    /// Its summary, if it is a derivation.
    pub summary: Option<Summary>,
}

impl Store {
    /// Stores paths durably, in one commit. One whose NAR is stored already stays as it is. Those
    /// of the `wanted` paths that are still at an upstream are marked to be mirrored.
    pub async fn add_paths<S: Serialize + Sync>(
        &self,
        paths: &[NewPath<S>],
        wanted: &[StorePath],
    ) -> Result<()> {
        let mut transaction = Transaction::default();
        // PostgreSQL refuses a statement that would write one row twice.
        let mut hashes = HashSet::new();
        let paths =
            Vec::from_iter(paths.iter().filter(|it| hashes.insert(it.info.path.hash_part())));
        transaction.rows(ADD_PATHS, &paths, |path| new_path(path));
        transaction.rows(WANT, wanted, |path| values![path.hash_part()]);
        self.write(transaction).await
    }

    /// Stores where upstreams have these paths, unless they are known.
    pub async fn add_offers(&self, offers: &[(&PathInfo, &Origin)]) -> Result<()> {
        let mut transaction = Transaction::default();
        transaction.rows(ADD_OFFERS, offers, |(info, origin)| {
            values![info.path.hash_part(), json(info), "", 0_u64, json(origin)]
        });
        self.write(transaction).await
    }

    /// Forgets a path, unless its NAR is stored.
    pub async fn delete_offer(&self, path: &StorePath) -> Result<()> {
        let sql = "DELETE FROM paths WHERE origin IS NOT NULL AND hash = ?";
        let mut transaction =
            Transaction::guarded_by(Statement::with(sql, values![path.hash_part()]));
        transaction.forget_rights(&[path.hash_part().into()]);
        self.write(transaction).await
    }

    /// The hash parts of the paths that are to be mirrored, in order, from after this one on.
    pub async fn wanted_paths(&self, after: &str, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT hash FROM paths WHERE wanted = 1 AND hash > ? ORDER BY hash LIMIT ?";
        self.all(Statement::with(sql, values![after, limit]), Columns::next).await
    }

    /// The paths with these hash parts, in any order.
    pub async fn paths(&self, hashes: &[&str]) -> Result<Vec<StoredPath>> {
        let sql = concat!(select_paths!(), "WHERE hash IN ");
        self.all_in(|| Statement::new(sql), hashes, |hash| hash, stored_path).await
    }

    /// The paths in the order of their hash parts, from after this one on.
    pub async fn paths_after(&self, after: &str, limit: u32) -> Result<Vec<StoredPath>> {
        let sql = concat!(select_paths!(), "WHERE hash > ? ORDER BY hash LIMIT ?");
        self.all(Statement::with(sql, values![after, limit]), stored_path).await
    }

    /// The summaries of these derivations, in any order.
    pub async fn summaries<S: DeserializeOwned>(
        &self,
        derivations: &[StorePath],
    ) -> Result<Vec<S>> {
        let sql = "SELECT summary FROM paths WHERE summary IS NOT NULL AND hash IN ";
        self.all_in(|| Statement::new(sql), derivations, StorePath::hash_part, Columns::json).await
    }

    /// The compressed NARs of those paths that are inline, each with its hash part, in any order.
    pub async fn inline_files(&self, paths: &[StorePath]) -> Result<Vec<(String, Vec<u8>)>> {
        let sql = "SELECT hash, file FROM paths WHERE file IS NOT NULL AND hash IN ";
        let read = |row: &mut Columns| Ok((row.next()?, row.next()?));
        self.all_in(|| Statement::new(sql), paths, StorePath::hash_part, read).await
    }
}

fn new_path<S: Serialize>(path: &NewPath<S>) -> [Value; 6] {
    let NewPath { info, file, content, summary } = path;
    let (hash, summary) = (info.path.hash_part(), summary.as_ref().map(json));
    values![hash, json(info), file.digest.to_string(), file.bytes, summary, content.as_deref()]
}

fn stored_path(row: &mut Columns) -> Result<StoredPath> {
    let info = row.json()?;
    if let Some(origin) = row.json()? {
        return Ok(StoredPath { info, nar: Nar::Upstream(origin) });
    }
    let file = Blob { digest: row.word()?, bytes: row.next::<i64>()?.cast_unsigned() };
    Ok(StoredPath { info, nar: if row.flag()? { Nar::Inline(file) } else { Nar::Blob(file) } })
}
