//! The one connection that writes.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tokio::sync::{Mutex, MutexGuard, watch};
use tokio::time::Instant;

use crate::columns::Columns;
use crate::error::Result;
use crate::leadership::{self, Lock};
use crate::statement::{Dialect, Statement};
use crate::{Database, StoreError};

/// A server that takes longer over one statement is taken for gone.
pub(crate) const STATEMENT_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Writer {
    database: Database,
    /// Where standbys reach this service, if there are any.
    address: Option<String>,
    link: Mutex<Option<Link>>,
    connected: watch::Sender<bool>,
    /// That of the latest link, or 0.
    epoch: AtomicI64,
    /// Up to when the server is sure not to have given the lock to a standby.
    term_end: watch::Sender<Option<Instant>>,
}

struct Link {
    connection: AnyConnection,
    /// It returns a row unless this service has been deposed.
    begin: Arc<str>,
    _lock: Option<Lock>,
}

/// Dropped before its commit has succeeded, it closes the connection, which rolls it back.
pub(crate) struct Transaction<'a> {
    writer: &'a Writer,
    link: MutexGuard<'a, Option<Link>>,
    committed: bool,
}

impl Writer {
    pub(crate) fn new(database: Database, address: Option<String>) -> Self {
        let (link, connected, epoch, term_end) = Default::default();
        Self { database, address, link, connected, epoch, term_end }
    }

    /// Connects unless it is connected. The new connection has to wait for the old one's
    /// transaction, so by then a commit of unknown outcome has either happened or never will.
    pub(crate) async fn connect(&self) -> Result<()> {
        let mut link = self.link.lock().await;
        if link.is_none() || !self.leads() {
            *link = None;
            *link = Some(self.new_link().await?);
            self.connected.send_replace(true);
        }
        Ok(())
    }

    async fn new_link(&self) -> Result<Link> {
        if self.database.dialect() == Dialect::Sqlite {
            let (connection, begin) = (self.database.writer().await?, "BEGIN IMMEDIATE; SELECT 1");
            return Ok(Link { connection, begin: begin.into(), _lock: None });
        }
        self.connected.send_replace(false);
        let address = self.address.as_deref();
        let term_end = address.map(|_| self.term_end.clone());
        let lock = Lock::take(&self.database, term_end, self.connected.clone()).await?;
        let mut connection = self.database.writer().await?;
        let epoch = leadership::fence(&mut connection, address).await?;
        // Another has led in between, and what this service has cached may be untrue.
        let last = self.epoch.load(Ordering::Relaxed);
        if address.is_some() && last != 0 && epoch != last + 1 {
            return Err(StoreError::Deposed);
        }
        self.epoch.store(epoch, Ordering::Relaxed);
        Ok(Link { connection, begin: leadership::begin_in(epoch).into(), _lock: Some(lock) })
    }

    pub(crate) fn leads(&self) -> bool {
        *self.connected.borrow() && self.term_end.borrow().is_none_or(|end| Instant::now() < end)
    }

    pub(crate) async fn disconnected(&self) {
        // It cannot fail, as the sender is borrowed.
        drop(self.connected.subscribe().wait_for(|connected| !connected).await);
    }

    pub(crate) async fn close(&self) {
        if let Some(link) = self.link.lock().await.take() {
            self.connected.send_replace(false);
            // A connection that cannot say goodbye is closed all the same.
            drop(link.connection.close().await);
        }
    }

    pub(crate) async fn begin(&self) -> Result<Transaction<'_>> {
        let link = self.link.lock().await;
        let begin = link.as_ref().ok_or(StoreError::Disconnected)?.begin.clone();
        let mut transaction = Transaction { writer: self, link, committed: false };
        if in_time(transaction.connection()?.fetch_all(AssertSqlSafe(begin))).await?.is_empty() {
            return Err(StoreError::Deposed);
        }
        Ok(transaction)
    }
}

impl Transaction<'_> {
    /// Runs a statement, and counts the rows that it changed.
    pub(crate) async fn execute(&mut self, statement: Statement) -> Result<u64> {
        let query = statement.query(self.writer.database.dialect());
        Ok(in_time(query.execute(self.connection()?)).await?.rows_affected())
    }

    /// Runs a statement that returns one row.
    pub(crate) async fn fetch(&mut self, statement: Statement) -> Result<Columns> {
        let query = statement.query(self.writer.database.dialect());
        let row = in_time(query.fetch_all(self.connection()?)).await?.pop();
        Ok(Columns::new(row.ok_or(sqlx::Error::RowNotFound)?))
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        in_time(self.connection()?.execute("COMMIT")).await?;
        self.committed = true;
        Ok(())
    }

    fn connection(&mut self) -> Result<&mut AnyConnection> {
        self.link.as_mut().map(|link| &mut link.connection).ok_or(StoreError::Disconnected)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if !self.committed {
            *self.link = None;
            self.writer.connected.send_replace(false);
        }
    }
}

async fn in_time<T>(statement: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(STATEMENT_TIMEOUT, statement)
        .await
        .map_err(|_| StoreError::silent())??)
}
