//! What can go wrong with a database.

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why the store could not do something, in one sentence that never holds a password.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The database cannot be reached, or cannot be set up.
    #[error("cannot open {database}: {cause}")]
    Open { database: String, cause: String },

    #[error("{0} is in use by another Tally service; stop that one, or choose another database")]
    InUse(String),
    /// The database has migrations that this version does not know.
    #[error("{0} was written by a newer version of Tally and is left untouched; upgrade Tally")]
    Newer(String),
    /// A statement failed. If it was a commit, it may have taken effect all the same.
    #[error("the database failed: {0}")]
    Query(String),
    /// The store is closed, or an earlier write failed and it has not been recovered since.
    #[error("the connection to the database is closed")]
    Disconnected,
    /// Another service has become the leader.
    #[error("another Tally service has taken the database over")]
    Deposed,
    /// A row is not as Tally wrote it.
    #[error("the database holds something that Tally cannot read: {0}")]
    Damaged(String),
}

impl StoreError {
    pub(crate) fn silent() -> Self {
        Self::Query("it has stopped answering".into())
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::PoolClosed => Self::Disconnected,
            error => Self::Query(cause(&error)),
        }
    }
}

/// The cause in sqlx's error, without the words that sqlx puts around it.
pub(crate) fn cause(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(error) => error.message().into(),
        sqlx::Error::Io(error) => error.to_string(),
        other => other.to_string(),
    }
}
