//! When each log, blob and store path was last used, and how large it is.

use tally_model::{AttemptId, Digest, Timestamp};

use crate::columns::Columns;
use crate::commit::Template;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::{Store, StoreError};

const SLICE: usize = 256;

const STAMP: Template = (
    "INSERT INTO holdings (shelf, name, bytes, used_at) VALUES ",
    " ON CONFLICT (shelf, name) DO UPDATE SET bytes = excluded.bytes, used_at = excluded.used_at",
);
const ADOPT: Template = (STAMP.0, " ON CONFLICT DO NOTHING");
const FORGET_LOGS: Template =
    ("DELETE FROM holdings WHERE shelf = 'logs' AND name IN (VALUES ", ")");
const FORGET_ARTIFACTS: Template =
    ("DELETE FROM holdings WHERE shelf = 'artifacts' AND name IN (VALUES ", ")");
const DELETE_PATHS: Template = ("DELETE FROM paths WHERE hash IN (VALUES ", ")");

/// Something that takes up room.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Holding {
    /// An attempt's log.
    Log(AttemptId),
    /// A file, or a NAR that is too large for the database.
    Blob(Digest),
    /// The store path with this hash part.
    Path(String),
}

/// Holdings that expire by the same limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    /// Logs.
    Logs,
    /// Blobs and store paths.
    Artifacts,
}

impl Shelf {
    fn as_str(self) -> &'static str {
        match self {
            Self::Logs => "logs",
            Self::Artifacts => "artifacts",
        }
    }
}

impl Holding {
    fn shelf(&self) -> Shelf {
        if matches!(self, Self::Log(_)) { Shelf::Logs } else { Shelf::Artifacts }
    }

    fn name(&self) -> String {
        match self {
            Self::Log(attempt) => attempt.to_string(),
            Self::Blob(digest) => digest.to_string(),
            Self::Path(hash) => hash.clone(),
        }
    }

    fn named(shelf: Shelf, name: String) -> Result<Self> {
        let damaged = |_| StoreError::Damaged(format!("the holding of the log {name:?}"));
        Ok(match shelf {
            Shelf::Logs => Self::Log(name.parse().map_err(damaged)?),
            Shelf::Artifacts => name.parse().map_or(Self::Path(name), Self::Blob),
        })
    }
}

impl Store {
    /// Notes that holdings of these sizes were used. Each counts as used a moment before the one
    /// ahead of it, so list what is referred to before what refers to it.
    pub async fn stamp(&self, used: &[(Holding, u64)], now: Timestamp) -> Result<()> {
        let sql = "SELECT COALESCE(MAX(used_at), 0) FROM holdings WHERE shelf = 'artifacts'";
        let latest = self.one(Statement::new(sql), Columns::next::<i64>).await?.unwrap_or(0);
        // Whatever the clock does, these come after all earlier stamps.
        let first = now.micros().max(latest.saturating_add(used.len() as i64));
        self.put_holdings(STAMP, Vec::from_iter(used.iter().zip((0..=first).rev()))).await
    }

    /// Notes logs and blobs, each with its size and time, unless they are known.
    pub async fn adopt(&self, found: &[((Holding, u64), Timestamp)]) -> Result<()> {
        self.put_holdings(ADOPT, found.iter().map(|(held, at)| (held, at.micros())).collect()).await
    }

    /// The hash parts of some store paths that were never stamped.
    pub async fn unstamped_paths(&self, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT hash FROM paths WHERE NOT EXISTS (
            SELECT 1 FROM holdings WHERE shelf = 'artifacts' AND name = hash) LIMIT ?";
        self.all(Statement::with(sql, values![limit]), Columns::next).await
    }

    /// The size of all that is on a shelf.
    pub async fn shelf_bytes(&self, shelf: Shelf) -> Result<u64> {
        let sql = "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM holdings WHERE shelf = ?";
        let bytes = self.one(Statement::with(sql, values![shelf.as_str()]), Columns::sum).await?;
        Ok(bytes.unwrap_or(0))
    }

    /// The slice of a shelf that was used longest ago, oldest first, with sizes and times.
    pub async fn least_used(&self, shelf: Shelf) -> Result<Vec<(Holding, u64, Timestamp)>> {
        let sql =
            "SELECT name, bytes, used_at FROM holdings WHERE shelf = ? ORDER BY used_at LIMIT ?";
        let read =
            |row: &mut Columns| Ok((Holding::named(shelf, row.next()?)?, row.sum()?, row.time()?));
        self.all(Statement::with(sql, values![shelf.as_str(), SLICE as u64]), read).await
    }

    /// Notes that logs which were last written up to this time are about to be deleted.
    pub async fn note_expired_logs(&self, until: Timestamp) -> Result<()> {
        // The row lies on a shelf of its own, from which nothing expires.
        let sql = "INSERT INTO holdings (shelf, name, bytes, used_at)
            VALUES ('expired', 'logs', 0, ?)
            ON CONFLICT (shelf, name) DO UPDATE SET used_at = excluded.used_at
            WHERE excluded.used_at > holdings.used_at";
        self.write([Statement::with(sql, values![until.micros()])]).await.map(drop)
    }

    /// The latest such time.
    pub async fn logs_expired_until(&self) -> Result<Option<Timestamp>> {
        let sql = "SELECT used_at FROM holdings WHERE shelf = 'expired' AND name = 'logs'";
        self.one(Statement::new(sql), Columns::time).await
    }

    /// Forgets holdings of one shelf, and deletes the store paths among them and the rights to them.
    pub async fn discard(&self, shelf: Shelf, holdings: &[Holding]) -> Result<()> {
        let name = |holding: &Holding| values![holding.name()];
        let mut transaction = self.writer.begin().await?;
        match shelf {
            Shelf::Logs => transaction.rows(FORGET_LOGS, holdings, name).await?,
            Shelf::Artifacts => {
                transaction.rows(FORGET_ARTIFACTS, holdings, name).await?;
                transaction.rows(DELETE_PATHS, holdings, name).await?;
                transaction
                    .forget_rights(&Vec::from_iter(holdings.iter().map(Holding::name)))
                    .await?;
            }
        }
        transaction.commit().await
    }

    async fn put_holdings(
        &self,
        template: Template,
        rows: Vec<(&(Holding, u64), i64)>,
    ) -> Result<()> {
        for slice in rows.chunks(4 * SLICE) {
            let mut transaction = self.writer.begin().await?;
            let put = transaction.rows(template, slice, |((holding, bytes), used_at)| {
                values![holding.shelf().as_str(), holding.name(), *bytes, *used_at]
            });
            put.await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
