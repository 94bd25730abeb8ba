//! Which of the services on a PostgreSQL database may write.
//!
//! An advisory lock, on a connection that does nothing else, picks the leader. A leader may lose
//! it without knowing, so the lock alone keeps nobody from writing. The fence does: each new leader
//! raises the epoch, and each transaction checks the epoch and holds its row until it ends.

use std::time::Duration;

use sqlx::{AnyConnection, Executor};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use crate::error::Result;
use crate::{Database, StoreError};

/// Advisory locks are per database. The key is "tally" in ASCII.
const TAKE_LOCK: &str = "SELECT pg_try_advisory_lock(x'74616c6c79'::bigint)";
const IS_LOCKED: &str = "
    SELECT COUNT(*) > 0 FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND objsubid = 1
        AND (classid::bigint << 32 | objid::bigint) = x'74616c6c79'::bigint
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
const RAISE_EPOCH: &str = "UPDATE leader SET epoch = epoch + 1, address = $1 RETURNING epoch";
/// No timeout ends a transaction whose service froze in the middle of sending a statement.
const END_LAST_WRITER: &str = "
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE relation = 'leader'::regclass AND mode = 'RowShareLock' AND datname = current_database()
        AND usename = current_user AND state = 'active' AND wait_event = 'ClientRead'";
/// Keepalives free the locks of a service whose host has vanished.
const KEEPALIVES: &str =
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3";
/// The idle timeouts free the locks of a service that is frozen. Both are [`TERM`].
const END_IDLE_SESSION: &str = "SET idle_session_timeout = '3s'";
const END_IDLE_TRANSACTION: &str = "SET idle_in_transaction_session_timeout = '3s'";

/// How long a leader with a standby may be silent.
const TERM: Duration = Duration::from_secs(3);
const HEARTBEAT: Duration = Duration::from_millis(500);
/// Without a standby, nothing hangs on noticing a lost lock at once.
const LONE_HEARTBEAT: Duration = Duration::from_secs(2);
/// How long a standby waits for the database to say who leads.
const LOOK_TIMEOUT: Duration = Duration::from_secs(8);

/// The right to lead, for as long as this is kept and the server goes on answering.
pub(crate) struct Lock {
    heartbeat: JoinHandle<()>,
}

type TermEnd = watch::Sender<Option<Instant>>;

impl Lock {
    /// Takes the lock, and lowers `connected` if it is ever found lost. Only with a `term_end`,
    /// which is moved on with each heartbeat, does it lapse when this process falls silent.
    pub(crate) async fn take(
        database: &Database,
        term_end: Option<TermEnd>,
        connected: watch::Sender<bool>,
    ) -> Result<Self> {
        let mut connection = database.connect().await?;
        connection.execute(KEEPALIVES).await?;
        // The server takes a moment to notice that the last holder was killed.
        let mut deadline = Instant::now() + Duration::from_secs(5);
        if let Some(term_end) = &term_end {
            connection.execute(END_IDLE_SESSION).await?;
            term_end.send_replace(Some(Instant::now() + TERM));
            deadline = Instant::now() + Duration::from_millis(500);
        }
        while !sqlx::query_scalar::<_, bool>(TAKE_LOCK).fetch_one(&mut connection).await? {
            if Instant::now() > deadline {
                return Err(StoreError::InUse(database.to_string()));
            }
            sleep(Duration::from_millis(50)).await;
        }
        let heartbeat = tokio::spawn(async move {
            beat(connection, term_end).await;
            connected.send_replace(false);
        });
        Ok(Self { heartbeat })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.heartbeat.abort();
    }
}

/// Returns once the connection is lost.
async fn beat(mut connection: AnyConnection, term_end: Option<TermEnd>) {
    let (pause, time_limit) = match term_end {
        Some(_) => (HEARTBEAT, TERM),
        None => (LONE_HEARTBEAT, crate::writer::STATEMENT_TIMEOUT),
    };
    loop {
        sleep(pause).await;
        let asked_at = Instant::now();
        if !matches!(timeout(time_limit, connection.execute("SELECT 1")).await, Ok(Ok(_))) {
            return;
        }
        if let Some(term_end) = &term_end {
            term_end.send_replace(Some(asked_at + TERM));
        }
    }
}

/// Makes this the only connection that can write, and returns its epoch.
///
/// It waits for the open transaction of the last leader, so whatever that did is settled.
pub(crate) async fn fence(writer: &mut AnyConnection, address: Option<&str>) -> Result<i64> {
    writer.execute(KEEPALIVES).await?;
    if address.is_some() {
        writer.execute(END_IDLE_TRANSACTION).await?;
        writer.execute(END_LAST_WRITER).await?;
    }
    Ok(sqlx::query_scalar(RAISE_EPOCH).bind(address).fetch_one(writer).await?)
}

/// The SQL that begins a transaction. It finds no row once the epoch is over.
pub(crate) fn begin_in(epoch: i64) -> String {
    // Neither a plain read nor `FOR KEY SHARE` would make the next leader wait.
    format!("BEGIN; SELECT 1 FROM leader WHERE epoch = {epoch} FOR SHARE")
}

/// The service that leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leader {
    /// Higher than that of every leader before it.
    pub epoch: i64,
    /// Where the others reach it, if it expects any.
    pub address: Option<String>,
}

/// A standby's view of who leads.
pub struct LeaderWatch {
    database: Database,
    connection: Option<AnyConnection>,
}

impl LeaderWatch {
    /// It connects when it is first asked, and again after each error.
    pub fn new(database: Database) -> Self {
        Self { database, connection: None }
    }

    /// The leader, or nothing if the lock is free.
    pub async fn leader(&mut self) -> Result<Option<Leader>> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.database.connect().await?,
        };
        let looked = timeout(LOOK_TIMEOUT, look(&mut connection)).await;
        let leader = looked.map_err(|_| StoreError::silent())??;
        // The caller may now lead for months, and the connection would go stale.
        self.connection = leader.is_some().then_some(connection);
        Ok(leader)
    }
}

async fn look(connection: &mut AnyConnection) -> Result<Option<Leader>> {
    if !sqlx::query_scalar::<_, bool>(IS_LOCKED).fetch_one(&mut *connection).await? {
        return Ok(None);
    }
    let (epoch, address) =
        sqlx::query_as("SELECT epoch, address FROM leader").fetch_one(connection).await?;
    Ok(Some(Leader { epoch, address }))
}
