//! When each log, blob and store path was last used, and how large it is.

use tally_model::{AttemptId, Digest, Timestamp};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::transaction::{Template, Transaction};
use crate::{Store, StoreError};

const SLICE: usize = 256;

const RECORD_USE: Template = (
    "INSERT INTO holdings (shelf, name, bytes, used_at) VALUES ",
    " ON CONFLICT (shelf, name) DO UPDATE SET bytes = excluded.bytes, used_at = excluded.used_at",
);
const REGISTER: Template = (RECORD_USE.0, " ON CONFLICT DO NOTHING");
const FORGET_LOGS: Template =
    ("DELETE FROM holdings WHERE shelf = 'logs' AND name IN (VALUES ", ")");
const FORGET_ARTIFACTS: Template =
    ("DELETE FROM holdings WHERE shelf = 'artifacts' AND name IN (VALUES ", ")");
const DELETE_PATHS: Template = ("DELETE FROM paths WHERE hash IN (VALUES ", ")");

/// Something in the cache that can expire.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CacheItem {
    Log(AttemptId),
    /// A file, or a NAR that is too large for the database.
    Blob(Digest),
    /// The store path with this hash part.
    Path(String),
}

/// Items that expire by the same limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Logs,
    /// Blobs and store paths.
    Artifacts,
}

impl ItemKind {
    fn as_str(self) -> &'static str {
        match self {
            Self::Logs => "logs",
            Self::Artifacts => "artifacts",
        }
    }
}

impl CacheItem {
    fn kind(&self) -> ItemKind {
        if matches!(self, Self::Log(_)) { ItemKind::Logs } else { ItemKind::Artifacts }
    }

    fn name(&self) -> String {
        match self {
            Self::Log(attempt) => attempt.to_string(),
            Self::Blob(digest) => digest.to_string(),
            Self::Path(hash) => hash.clone(),
        }
    }

    fn named(kind: ItemKind, name: String) -> Result<Self> {
        let damaged = |_| StoreError::Damaged(format!("the last use of the log {name:?}"));
        Ok(match kind {
            ItemKind::Logs => Self::Log(name.parse().map_err(damaged)?),
            ItemKind::Artifacts => name.parse().map_or(Self::Path(name), Self::Blob),
        })
    }
}

impl Store {
    /// Notes that items of these sizes were used. Each counts as used a moment before the one
    /// ahead of it, so list what is referred to before what refers to it.
    pub async fn record_use(&self, used: &[(CacheItem, u64)], now: Timestamp) -> Result<()> {
        let sql = "SELECT COALESCE(MAX(used_at), 0) FROM holdings WHERE shelf = 'artifacts'";
        let latest = self.one(Statement::new(sql), Columns::next::<i64>).await?.unwrap_or(0);
        // Whatever the clock does, these come after all earlier uses.
        let first = now.micros().max(latest.saturating_add(used.len() as i64));
        self.put_uses(RECORD_USE, Vec::from_iter(used.iter().zip((0..=first).rev()))).await
    }

    /// Notes logs and blobs, each with its size and time, unless they are known.
    pub async fn register(&self, found: &[((CacheItem, u64), Timestamp)]) -> Result<()> {
        self.put_uses(REGISTER, found.iter().map(|(held, at)| (held, at.micros())).collect()).await
    }

    /// The hash parts of some store paths of which no use is recorded.
    pub async fn paths_without_use(&self, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT hash FROM paths WHERE NOT EXISTS (
            SELECT 1 FROM holdings WHERE shelf = 'artifacts' AND name = hash) LIMIT ?";
        self.all(Statement::with(sql, values![limit]), Columns::next).await
    }

    /// The size of all items of a kind.
    pub async fn total_bytes(&self, kind: ItemKind) -> Result<u64> {
        let sql = "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM holdings WHERE shelf = ?";
        let bytes = self.one(Statement::with(sql, values![kind.as_str()]), Columns::sum).await?;
        Ok(bytes.unwrap_or(0))
    }

    /// The items of a kind that were used longest ago, oldest first, with sizes and times.
    pub async fn least_used(&self, kind: ItemKind) -> Result<Vec<(CacheItem, u64, Timestamp)>> {
        let sql =
            "SELECT name, bytes, used_at FROM holdings WHERE shelf = ? ORDER BY used_at LIMIT ?";
        let read =
            |row: &mut Columns| Ok((CacheItem::named(kind, row.next()?)?, row.sum()?, row.time()?));
        self.all(Statement::with(sql, values![kind.as_str(), SLICE as u64]), read).await
    }

    /// Notes that logs which were last written up to this time are about to be deleted.
    pub async fn note_expired_logs(&self, until: Timestamp) -> Result<()> {
        // The row is of a kind of its own, which never expires.
        let sql = "INSERT INTO holdings (shelf, name, bytes, used_at)
            VALUES ('expired', 'logs', 0, ?)
            ON CONFLICT (shelf, name) DO UPDATE SET used_at = excluded.used_at
            WHERE excluded.used_at > holdings.used_at";
        self.write(Transaction::of([Statement::with(sql, values![until.micros()])])).await
    }

    /// The latest time that [`Store::note_expired_logs`] was given.
    pub async fn logs_expired_until(&self) -> Result<Option<Timestamp>> {
        let sql = "SELECT used_at FROM holdings WHERE shelf = 'expired' AND name = 'logs'";
        self.one(Statement::new(sql), Columns::time).await
    }

    /// Forgets items of one kind, and deletes the store paths among them and the rights to them.
    pub async fn discard(&self, kind: ItemKind, items: &[CacheItem]) -> Result<()> {
        let name = |item: &CacheItem| values![item.name()];
        let mut transaction = Transaction::default();
        match kind {
            ItemKind::Logs => transaction.rows(FORGET_LOGS, items, name),
            ItemKind::Artifacts => {
                transaction.rows(FORGET_ARTIFACTS, items, name);
                transaction.rows(DELETE_PATHS, items, name);
                transaction.forget_rights(&Vec::from_iter(items.iter().map(CacheItem::name)));
            }
        }
        self.write(transaction).await
    }

    async fn put_uses(
        &self,
        template: Template,
        rows: Vec<(&(CacheItem, u64), i64)>,
    ) -> Result<()> {
        for slice in rows.chunks(4 * SLICE) {
            let mut transaction = Transaction::default();
            transaction.rows(template, slice, |((item, bytes), used_at)| {
                values![item.kind().as_str(), item.name(), *bytes, *used_at]
            });
            self.write(transaction).await?;
        }
        Ok(())
    }
}
