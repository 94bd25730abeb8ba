//! The two kinds of database, and how to connect to each.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::select_ok;
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::{AnyConnection, AnyPool, ConnectOptions, Executor};
use tokio::time::timeout;

use crate::error::{Result, cause};
use crate::statement::Dialect;
use crate::{PostgresUrl, StoreError, migrate};

const READERS: u32 = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

const SQLITE_WRITER: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA journal_size_limit = 67108864;
    PRAGMA cache_size = -16384;
    PRAGMA temp_store = MEMORY";
const SQLITE_READER: &str = "PRAGMA query_only = ON";
/// The writer finds every row by its key. A plan that it cached while a table was small would go
/// on scanning that table, so it is left no such choice.
const POSTGRES_WRITER: &str = "
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";
/// Which index suits a list depends on how common its state or project is.
const POSTGRES_READER: &str = "SET plan_cache_mode = force_custom_plan; SET jit = off";

const IS_READ_ONLY: &str = "SELECT current_setting('transaction_read_only') = 'on'";

/// Where the state is kept.
#[derive(Clone, Debug)]
pub enum Database {
    /// A file, created if need be. The caller keeps other services away from it.
    Sqlite(PathBuf),
    /// A database that exists, and may be empty.
    Postgres(PostgresUrl),
}

impl Database {
    pub(crate) fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::Postgres(_) => Dialect::Postgres,
        }
    }

    /// A connection that may write, to a database that is up to date, and the way to its server.
    pub(crate) async fn writer(&self) -> Result<(AnyConnection, AnyConnectOptions)> {
        let (mut writer, options) = self.connect_to_primary().await?;
        let set_up = match self {
            Self::Sqlite(_) => SQLITE_WRITER,
            Self::Postgres(_) => POSTGRES_WRITER,
        };
        migrate::run(self, &mut writer).await?;
        writer.execute(set_up).await.map_err(|error| self.cannot_open(cause(&error)))?;
        Ok((writer, options))
    }

    pub(crate) async fn connect(&self) -> Result<AnyConnection> {
        Ok(self.connect_to_primary().await?.0)
    }

    /// Asks all hosts at once, so that one which is gone costs no time.
    async fn connect_to_primary(&self) -> Result<(AnyConnection, AnyConnectOptions)> {
        let (hosts, causes) = (self.options()?, Mutex::new(Vec::new()));
        let has_several = hosts.len() > 1;
        let connect = async |options: AnyConnectOptions| {
            let connecting = async {
                let mut connection = options.connect().await?;
                let is_replica = has_several
                    && sqlx::query_scalar::<_, bool>(IS_READ_ONLY)
                        .fetch_one(&mut connection)
                        .await?;
                Ok::<_, sqlx::Error>((!is_replica).then_some(connection))
            };
            let why = match timeout(CONNECT_TIMEOUT, connecting).await {
                Ok(Ok(Some(connection))) => return Ok((connection, options)),
                Ok(Ok(None)) => "one of its servers only reads".into(),
                Ok(Err(error)) if let Self::Postgres(url) = self => url.explain(cause(&error)),
                Ok(Err(error)) => cause(&error),
                Err(_) => "it does not answer".into(),
            };
            causes.lock().unwrap_or_else(PoisonError::into_inner).push(why);
            Err(())
        };
        let found = select_ok(hosts.into_iter().map(|options| Box::pin(connect(options)))).await;
        found.map(|(found, _)| found).map_err(|()| {
            let mut causes = causes.lock().unwrap_or_else(PoisonError::into_inner);
            causes.sort();
            causes.dedup();
            self.cannot_open(causes.join("; "))
        })
    }

    /// How to connect to each host. There is at least one.
    fn options(&self) -> Result<Vec<AnyConnectOptions>> {
        sqlx::any::install_default_drivers();
        let urls = match self {
            Self::Sqlite(path) => {
                // With every byte escaped, nothing in a path can pass for the syntax of a URL.
                let bytes = path.as_os_str().as_encoded_bytes().iter();
                let escaped: String = bytes.map(|byte| format!("%{byte:02X}")).collect();
                &[format!("sqlite:{escaped}?mode=rwc")]
            }
            Self::Postgres(url) => url.expose(),
        };
        let parse = |url: &String| match url.parse::<AnyConnectOptions>() {
            Ok(options) => Ok(options.disable_statement_logging()),
            Err(_) => Err(self.cannot_open("its address is malformed".into())),
        };
        urls.iter().map(parse).collect()
    }

    pub(crate) fn cannot_open(&self, cause: String) -> StoreError {
        StoreError::Open { database: self.to_string(), cause }
    }
}

/// A pool of connections that read, each made when it is first needed. Clones share it.
#[derive(Clone)]
pub(crate) struct ReadPool {
    pub(crate) pool: AnyPool,
    moved_at: Arc<Mutex<Instant>>,
}

impl ReadPool {
    pub(crate) fn new(database: &Database) -> Result<Self> {
        let set_up = match database {
            Database::Sqlite(_) => SQLITE_READER,
            Database::Postgres(_) => POSTGRES_READER,
        };
        let moved_at = Arc::new(Mutex::new(Instant::now()));
        let last_move = Arc::clone(&moved_at);
        let pool = AnyPoolOptions::new()
            .max_connections(READERS)
            .acquire_timeout(CONNECT_TIMEOUT)
            .after_connect(move |reader, _| {
                Box::pin(async move { reader.execute(set_up).await.map(drop) })
            })
            .before_acquire(move |_, connection| {
                let moved = last_move.lock().unwrap_or_else(PoisonError::into_inner).elapsed();
                Box::pin(async move { Ok(connection.age <= moved) })
            })
            .connect_lazy_with(database.options()?.swap_remove(0));
        Ok(Self { pool, moved_at })
    }

    /// Reads from the writer's server from now on, since another may be behind.
    pub(crate) fn follow(&self, writer: AnyConnectOptions) {
        if self.pool.connect_options().database_url != writer.database_url {
            self.pool.set_connect_options(writer);
            *self.moved_at.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(formatter, "the SQLite database {}", path.display()),
            Self::Postgres(url) => url.fmt(formatter),
        }
    }
}
