//! The binary cache's store paths. Small NARs lie here too, so that many share one sync.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tally_protocol::Blob;
use tally_protocol::nix::{PathInfo, StorePath};

use crate::Store;
use crate::columns::Columns;
use crate::commit::Template;
use crate::error::Result;
use crate::statement::{Statement, Value, json, values};

const ADD_PATHS: Template = (
    "INSERT INTO paths (hash, info, file_hash, file_bytes, summary, file) VALUES ",
    " ON CONFLICT DO NOTHING",
);

/// A path in the cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredPath {
    /// What is known of it.
    pub info: PathInfo,
    /// Its compressed NAR.
    pub file: Blob,
    /// Whether that is in the database, and not among the blobs.
    pub inline: bool,
}

/// A path to add. `Summary` is what the caller keeps about a derivation.
#[derive(Clone, Debug)]
pub struct NewPath<Summary> {
    /// What is known of it.
    pub info: PathInfo,
    /// Its compressed NAR.
    pub file: Blob,
    /// The content of that, unless it is among the blobs.
    pub content: Option<Vec<u8>>,
    /// Its summary, if it is a derivation.
    pub summary: Option<Summary>,
}

impl<Summary> NewPath<Summary> {
    /// The path as it will be found.
    pub fn stored(&self) -> StoredPath {
        StoredPath { info: self.info.clone(), file: self.file, inline: self.content.is_some() }
    }
}

impl Store {
    /// Stores paths durably, in one commit. Where there is one already, it stays as it is.
    pub async fn add_paths<S: Serialize + Sync>(&self, paths: &[NewPath<S>]) -> Result<()> {
        let mut transaction = self.writer.begin().await?;
        transaction.rows(ADD_PATHS, paths, new_path).await?;
        transaction.commit().await
    }

    /// The paths with these hash parts, in any order.
    pub async fn paths(&self, hashes: &[&str]) -> Result<Vec<StoredPath>> {
        let sql = "SELECT info, file_hash, file_bytes, CASE WHEN file IS NULL THEN 0 ELSE 1 END
            FROM paths WHERE hash IN ";
        self.all_in(|| Statement::new(sql), hashes, |hash| hash, stored_path).await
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
    Ok(StoredPath {
        info: row.json()?,
        file: Blob { digest: row.word()?, bytes: row.next::<i64>()?.cast_unsigned() },
        inline: row.flag()?,
    })
}
