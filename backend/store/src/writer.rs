//! The one connection that writes.

use std::time::Duration;

use sqlx::{AnyConnection, Connection, Executor};
use tokio::sync::{Mutex, MutexGuard, watch};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Dialect, Statement};
use crate::{Database, StoreError};

/// A server that takes longer over one statement is taken for gone.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Writer {
    database: Database,
    connection: Mutex<Option<AnyConnection>>,
    connected: watch::Sender<bool>,
}

/// Dropped before its commit has succeeded, it closes the connection, which rolls it back.
pub(crate) struct Transaction<'a> {
    writer: &'a Writer,
    connection: MutexGuard<'a, Option<AnyConnection>>,
    committed: bool,
}

impl Writer {
    pub(crate) fn new(database: Database) -> Self {
        Self { database, connection: Mutex::default(), connected: watch::Sender::new(false) }
    }

    /// Connects unless it is connected. The new connection has to wait for the old one's lock,
    /// so by then a commit of unknown outcome has either happened or never will.
    pub(crate) async fn connect(&self) -> Result<()> {
        let mut connection = self.connection.lock().await;
        if connection.is_none() {
            *connection = Some(self.database.writer().await?);
            self.connected.send_replace(true);
        }
        Ok(())
    }

    pub(crate) async fn disconnected(&self) {
        // It cannot fail, as the sender is borrowed.
        drop(self.connected.subscribe().wait_for(|connected| !connected).await);
    }

    pub(crate) async fn close(&self) {
        if let Some(connection) = self.connection.lock().await.take() {
            self.connected.send_replace(false);
            // A connection that cannot say goodbye is closed all the same.
            drop(connection.close().await);
        }
    }

    pub(crate) async fn begin(&self) -> Result<Transaction<'_>> {
        let connection = self.connection.lock().await;
        let mut transaction = Transaction { writer: self, connection, committed: false };
        let begin = match self.database.dialect() {
            Dialect::Sqlite => "BEGIN IMMEDIATE",
            Dialect::Postgres => "BEGIN",
        };
        in_time(transaction.connection()?.execute(begin)).await?;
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
        self.connection.as_mut().ok_or(StoreError::Disconnected)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if !self.committed {
            *self.connection = None;
            self.writer.connected.send_replace(false);
        }
    }
}

async fn in_time<T>(statement: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let silent = |_| StoreError::Query("it has stopped answering".into());
    Ok(tokio::time::timeout(STATEMENT_TIMEOUT, statement).await.map_err(silent)??)
}
