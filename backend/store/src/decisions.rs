//! Decisions, compressed together. Those of one commit are much alike, and few are ever read.

use tally_model::JobId;
use tally_model::explain::Decision;
use tally_model::record::AttemptRecord;

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::transaction::{Template, Transaction};
use crate::{Store, StoreError};

/// The most decisions in a pack, and so the most that are decompressed to read one.
const PACK: usize = 128;
const LEVEL: i32 = 1;

const ADD: Template =
    ("INSERT INTO decisions (first_attempt, last_attempt, made_at, pack) VALUES ", "");
const FIND: &str = "
    SELECT first_attempt, id, pack FROM attempts JOIN decisions ON first_attempt = (
        SELECT MAX(first_attempt) FROM decisions WHERE first_attempt <= attempts.id)
    WHERE job = ? AND number = ?";

impl Store {
    /// The decision behind a job's attempt of this number.
    pub async fn decision(&self, job: JobId, number: u32) -> Result<Option<Decision>> {
        Ok(self.one(Statement::with(FIND, values![job.0, number]), unpack).await?.flatten())
    }

    /// The latest decisions, newest first.
    pub async fn latest_decisions(&self, most: u32) -> Result<Vec<Decision>> {
        let sql = "SELECT first_attempt, pack FROM decisions ORDER BY first_attempt DESC LIMIT ?";
        let read = |row: &mut Columns| Ok((row.next::<i64>()?, row.next::<Vec<u8>>()?));
        let mut decisions = Vec::new();
        for (first, pack) in self.all(Statement::with(sql, values![most]), read).await? {
            let (lines, wanted) = (decompress(&pack, first)?, most as usize - decisions.len());
            for line in lines.split_inclusive(|byte| *byte == b'\n').rev().take(wanted) {
                decisions.push(serde_json::from_slice(line).map_err(|it| damaged(first, it))?);
            }
            if decisions.len() == most as usize {
                break;
            }
        }
        Ok(decisions)
    }
}

impl Transaction {
    pub(crate) fn add_decisions(&mut self, new: &[(AttemptRecord, Decision)]) {
        let mut new = Vec::from_iter(new.iter().map(|(attempt, why)| (attempt.id.0, why)));
        new.sort_unstable_by_key(|(id, _)| *id);
        let consecutive = new.chunk_by(|(one, _), (next, _)| one + 1 == *next);
        let packs = Vec::from_iter(consecutive.flat_map(|decisions| decisions.chunks(PACK)));
        self.rows(ADD, &packs, |it| values![it[0].0, it[it.len() - 1].0, it[0].1.at, &*pack(it)]);
    }
}

/// A line of JSON for each attempt from the first to the last.
fn pack(decisions: &[(i64, &Decision)]) -> Vec<u8> {
    let mut lines = Vec::with_capacity(decisions.len() << 12);
    for (_, decision) in decisions {
        serde_json::to_writer(&mut lines, decision).expect("records have only strings for keys");
        lines.push(b'\n');
    }
    zstd::bulk::compress(&lines, LEVEL).expect("any bytes can be compressed")
}

fn unpack(row: &mut Columns) -> Result<Option<Decision>> {
    let (first, id, pack): (i64, i64, Vec<u8>) = (row.next()?, row.next()?, row.next()?);
    let lines = decompress(&pack, id)?;
    let line = lines.split_inclusive(|byte| *byte == b'\n').nth((id - first) as usize);
    line.map(serde_json::from_slice).transpose().map_err(|error| damaged(id, error))
}

fn decompress(pack: &[u8], attempt: i64) -> Result<Vec<u8>> {
    zstd::decode_all(pack).map_err(|error| damaged(attempt, error))
}

fn damaged(attempt: i64, problem: impl std::fmt::Display) -> StoreError {
    StoreError::Damaged(format!("the decision of attempt {attempt}: {problem}"))
}
