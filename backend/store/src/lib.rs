//! Tally's state in SQLite or PostgreSQL, behind one interface.
//!
//! Every column is an integer, text or bytes, so each query is written once and runs through sqlx's
//! `Any` driver. What differs between the two is in `database.rs` and the migrations.
//!
//! All writes go through one connection, which on PostgreSQL is fenced (see `leadership.rs`). A
//! write is safe to drop. One that fails closes the connection, and only [`Store::reconnect`] opens
//! another, so nobody can go on writing from a memory that the database may not match.

mod access;
mod audit;
mod checkpoint;
mod columns;
mod commit;
mod credentials;
mod database;
mod decisions;
mod doctor;
mod error;
mod expiry;
mod find;
mod index_ranges;
mod last_use;
mod leadership;
mod lists;
mod lost_paths;
mod migrate;
mod needle;
mod past;
mod path;
mod paths;
mod readers;
mod recover;
mod refs;
mod reports;
mod rollups;
mod rows;
mod search;
mod service_changes;
mod starts;
mod statement;
mod targets;
mod task_runs;
#[cfg(feature = "testing")]
pub mod testing;
mod timeline;
mod transaction;
mod truncated_logs;
mod url;
mod usage;
mod users;
mod writer;

use std::sync::Arc;

pub use access::{Ticket, TicketKind, TokenRow};
pub use audit::{AuditQuery, AuditRow};
pub use credentials::CredentialRow;
pub use database::Database;
pub use error::StoreError;
pub use expiry::EndedRun;
pub use last_use::{CacheItem, ItemKind};
pub use leadership::{Leader, LeaderWatch};
pub use lists::Scope;
pub use needle::Needle;
pub use paths::{Nar, NewPath, StoredPath};
pub use readers::{Reader, Right};
pub use refs::{RefChange, RefRow, TaskKey};
pub use reports::Unreported;
pub use rollups::{ACTIVITY_STEPS, Grouping};
pub use rows::*;
pub use search::JobQuery;
pub use service_changes::{Channel, NewTarget, Notification, RunRequest, ServiceChanges};
pub use task_runs::{Line, Outdated, Triggered};
pub use url::PostgresUrl;
pub use users::UserRow;

use columns::Columns;
use error::Result;
use statement::{Dialect, Statement};
use transaction::Transaction;

/// An open database. Clones share it.
#[derive(Clone)]
pub struct Store {
    dialect: Dialect,
    writer: Arc<writer::Writer>,
    readers: sqlx::AnyPool,
}

impl Store {
    /// Connects, keeps other services out, and applies the migrations that are missing.
    pub async fn open(database: Database) -> Result<Self> {
        Self::lead(database, None).await
    }

    /// Opens the database as [`Store::open`] does. With an address, at which standbys reach this
    /// service, one of them gets the database if this one falls silent.
    pub async fn lead(database: Database, address: Option<String>) -> Result<Self> {
        let (dialect, readers) = (database.dialect(), database::ReadPool::new(&database)?);
        let writer = Arc::new(writer::Writer::new(database, readers.clone(), address));
        writer.connect().await?;
        Ok(Self { dialect, writer, readers: readers.pool })
    }

    /// A random word that tells this database from all others.
    pub async fn identity(&self) -> Result<String> {
        let identity = self.one(Statement::new("SELECT identity FROM farm"), Columns::next).await?;
        identity.ok_or_else(|| StoreError::Damaged("the table `farm` is empty".into()))
    }

    /// False once another service may have taken over, such as after this one was frozen.
    pub fn leads(&self) -> bool {
        self.writer.leads()
    }

    /// Waits until a write has gone wrong or the lock is lost. Then call [`Store::reconnect`].
    pub async fn disconnected(&self) -> StoreError {
        self.writer.disconnected().await;
        StoreError::Disconnected
    }

    /// Closes every connection, so that another service may open the database.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    async fn write(&self, transaction: Transaction) -> Result<()> {
        self.writer.commit(transaction).await.map(drop)
    }

    /// Commits a [`Transaction::fetching`], and returns the row that it fetched.
    async fn write_returning(&self, transaction: Transaction) -> Result<Columns> {
        Ok(self.writer.commit(transaction).await?.row.ok_or(sqlx::Error::RowNotFound)?)
    }

    async fn all<T>(
        &self,
        statement: Statement,
        read: impl Fn(&mut Columns) -> Result<T>,
    ) -> Result<Vec<T>> {
        let rows = statement.query(self.dialect).fetch_all(&self.readers).await?;
        rows.into_iter().map(|row| read(&mut Columns::new(row))).collect()
    }

    /// Runs a query that ends in `IN` for any number of keys.
    async fn all_in<K, T>(
        &self,
        start: impl Fn() -> Statement,
        keys: &[K],
        key: fn(&K) -> &str,
        read: impl Fn(&mut Columns) -> Result<T>,
    ) -> Result<Vec<T>> {
        const MAX_KEYS: usize = 512;
        let mut found = Vec::new();
        for keys in keys.chunks(MAX_KEYS) {
            // Repeating keys up to a power of two keeps the shapes few, so that they stay prepared.
            let keys = keys.iter().cycle().take(keys.len().next_power_of_two());
            let statement = start().and_tuple(keys.map(|item| key(item).into()));
            found.extend(self.all(statement, &read).await?);
        }
        Ok(found)
    }

    async fn one<T>(
        &self,
        statement: Statement,
        read: impl Fn(&mut Columns) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(statement, read).await?.pop())
    }
}
