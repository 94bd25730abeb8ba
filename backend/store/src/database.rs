//! The two kinds of database, and how to connect to each.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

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

    /// A pool of connections, each made when it is first needed.
    pub(crate) fn readers(&self) -> Result<AnyPool> {
        let set_up = match self {
            Self::Sqlite(_) => SQLITE_READER,
            Self::Postgres(_) => POSTGRES_READER,
        };
        Ok(AnyPoolOptions::new()
            .max_connections(READERS)
            .acquire_timeout(CONNECT_TIMEOUT)
            .after_connect(move |reader, _| {
                Box::pin(async move { reader.execute(set_up).await.map(drop) })
            })
            .connect_lazy_with(self.options()?))
    }

    /// A connection that may write, to a database that is up to date.
    pub(crate) async fn writer(&self) -> Result<AnyConnection> {
        let mut writer = self.connect().await?;
        let set_up = match self {
            Self::Sqlite(_) => SQLITE_WRITER,
            Self::Postgres(_) => POSTGRES_WRITER,
        };
        migrate::run(self, &mut writer).await?;
        writer.execute(set_up).await.map_err(|error| self.cannot_open(cause(&error)))?;
        Ok(writer)
    }

    pub(crate) async fn connect(&self) -> Result<AnyConnection> {
        match timeout(CONNECT_TIMEOUT, self.options()?.connect()).await {
            Ok(connected) => connected.map_err(|error| self.cannot_open(cause(&error))),
            Err(_) => Err(self.cannot_open("it does not answer".into())),
        }
    }

    fn options(&self) -> Result<AnyConnectOptions> {
        sqlx::any::install_default_drivers();
        let options = match self {
            Self::Sqlite(path) => {
                // With every byte escaped, nothing in a path can pass for the syntax of a URL.
                let bytes = path.as_os_str().as_encoded_bytes().iter();
                let escaped: String = bytes.map(|byte| format!("%{byte:02X}")).collect();
                format!("sqlite:{escaped}?mode=rwc").parse::<AnyConnectOptions>()
            }
            Self::Postgres(url) => url.expose().parse(),
        };
        let options = options.map_err(|_| self.cannot_open("its address is malformed".into()))?;
        Ok(options.disable_statement_logging())
    }

    pub(crate) fn cannot_open(&self, cause: String) -> StoreError {
        StoreError::Open { database: self.to_string(), cause }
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
