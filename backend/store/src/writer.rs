//! The one connection that writes. A transaction that has begun is finished even if its caller is
//! dropped, so every write of the store is safe to cancel: it happens whole, or not at all.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use tokio::time::Instant;

use crate::columns::Columns;
use crate::database::ReadPool;
use crate::error::Result;
use crate::leadership::{self, Lock};
use crate::statement::Dialect;
use crate::transaction::{Committed, Step, Transaction};
use crate::{Database, StoreError};

/// A server that takes longer over one statement is taken for gone.
pub(crate) const STATEMENT_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Writer {
    database: Database,
    readers: ReadPool,
    /// Where standbys reach this service, if there are any.
    address: Option<String>,
    session: Arc<Mutex<Option<Session>>>,
    connected: watch::Sender<bool>,
    /// The leader's epoch on the latest connection, or 0 before the first.
    epoch: AtomicI64,
    /// Up to when the server is sure not to have given the lock to a standby.
    term_end: watch::Sender<Option<Instant>>,
}

struct Session {
    connection: AnyConnection,
    /// The SQL that begins a transaction. It returns a row unless this service has been deposed.
    begin: Arc<str>,
    _lock: Option<Lock>,
}

/// A transaction in progress. Unless it commits, it closes the connection, which rolls it back.
struct Open {
    session: OwnedMutexGuard<Option<Session>>,
    connected: watch::Sender<bool>,
    is_committed: bool,
}

/// A future that moves to a task of its own if it is dropped before it is done.
struct FinishOnDrop(Option<BoxFuture<'static, Result<Committed>>>);

impl Writer {
    pub(crate) fn new(database: Database, readers: ReadPool, address: Option<String>) -> Self {
        let (session, connected, epoch, term_end) = Default::default();
        Self { database, readers, address, session, connected, epoch, term_end }
    }

    /// Connects unless it is connected. The new connection has to wait for the old one's
    /// transaction, so by then a commit of unknown outcome has either happened or never will.
    pub(crate) async fn connect(&self) -> Result<()> {
        let mut session = self.session.lock().await;
        if session.is_none() || !self.leads() {
            *session = None;
            *session = Some(self.new_session().await?);
            self.connected.send_replace(true);
        }
        Ok(())
    }

    async fn new_session(&self) -> Result<Session> {
        if self.database.dialect() == Dialect::Sqlite {
            let (connection, begin) =
                (self.database.writer().await?.0, "BEGIN IMMEDIATE; SELECT 1");
            return Ok(Session { connection, begin: begin.into(), _lock: None });
        }
        self.connected.send_replace(false);
        let address = self.address.as_deref();
        let term_end = address.map(|_| self.term_end.clone());
        let lock = Lock::take(&self.database, term_end, self.connected.clone()).await?;
        let (mut connection, server) = self.database.writer().await?;
        self.readers.follow(server);
        let epoch = leadership::fence(&mut connection, address).await?;
        // Another has led in between, and what this service has cached may be untrue.
        let last = self.epoch.load(Ordering::Relaxed);
        if address.is_some() && last != 0 && epoch != last + 1 {
            return Err(StoreError::Deposed);
        }
        self.epoch.store(epoch, Ordering::Relaxed);
        Ok(Session { connection, begin: leadership::begin_in(epoch).into(), _lock: Some(lock) })
    }

    pub(crate) fn leads(&self) -> bool {
        *self.connected.borrow() && self.term_end.borrow().is_none_or(|end| Instant::now() < end)
    }

    pub(crate) async fn disconnected(&self) {
        // It cannot fail, as the sender is borrowed.
        drop(self.connected.subscribe().wait_for(|connected| !connected).await);
    }

    pub(crate) async fn close(&self) {
        if let Some(session) = self.session.lock().await.take() {
            self.connected.send_replace(false);
            // A connection that cannot say goodbye is closed all the same.
            drop(session.connection.close().await);
        }
    }

    pub(crate) async fn commit(&self, transaction: Transaction) -> Result<Committed> {
        let session = self.session.clone().lock_owned().await;
        let open = Open { session, connected: self.connected.clone(), is_committed: false };
        FinishOnDrop(Some(Box::pin(open.run(transaction, self.database.dialect())))).await
    }
}

impl Open {
    async fn run(mut self, transaction: Transaction, dialect: Dialect) -> Result<Committed> {
        let Session { connection, begin, .. } =
            self.session.as_mut().ok_or(StoreError::Disconnected)?;
        if in_time(connection.fetch_all(AssertSqlSafe(begin.clone()))).await?.is_empty() {
            return Err(StoreError::Deposed);
        }
        let mut committed = Committed::default();
        for (step, statement) in transaction.steps {
            let query = statement.query(dialect);
            if step == Step::Fetch {
                let row = in_time(query.fetch_all(&mut *connection)).await?.pop();
                committed.row = row.map(Columns::new);
                continue;
            }
            let changed_rows = in_time(query.execute(&mut *connection)).await?.rows_affected();
            committed.changed_rows += changed_rows;
            if step == Step::Guard && changed_rows == 0 {
                break;
            }
        }
        in_time(connection.execute("COMMIT")).await?;
        self.is_committed = true;
        Ok(committed)
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if !self.is_committed {
            *self.session = None;
            self.connected.send_replace(false);
        }
    }
}

impl Future for FinishOnDrop {
    type Output = Result<Committed>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // Taken out while it runs, so that a future which has panicked is not resumed.
        let mut future = self.0.take().expect("a finished future is not polled again");
        let poll = future.as_mut().poll(context);
        self.0 = poll.is_pending().then_some(future);
        poll
    }
}

impl Drop for FinishOnDrop {
    fn drop(&mut self) {
        if let (Some(rest), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn(rest);
        }
    }
}

async fn in_time<T>(statement: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(STATEMENT_TIMEOUT, statement)
        .await
        .map_err(|_| StoreError::silent())??)
}
