//! The migrations, embedded. A released one is never edited: its checksum is in every database.

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, SqlSafeStr};

use crate::error::{Result, cause};
use crate::{Database, StoreError};

/// A migration's name, and its text for SQLite and for PostgreSQL.
macro_rules! migration {
    ($name:literal) => {
        (
            $name,
            include_str!(concat!("../migrations/sqlite/", $name, ".sql")),
            include_str!(concat!("../migrations/postgres/", $name, ".sql")),
        )
    };
}

const MIGRATIONS: &[(&str, &str, &str)] = &[
    migration!("0001_initial"),
    migration!("0002_targets_left_out"),
    migration!("0003_upstream_paths"),
    migration!("0004_request_keys"),
    migration!("0005_readers"),
    migration!("0006_superusers_runs"),
    migration!("0007_losses"),
    migration!("0008_target_limits"),
    migration!("0009_runs_as_they_ended"),
    migration!("0010_refs"),
];

/// Applies each missing migration in a transaction of its own, unless the database is newer.
pub(crate) async fn run(database: &Database, writer: &mut AnyConnection) -> Result<()> {
    let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, sqlite, postgres), version)| {
        let sql = match database {
            Database::Sqlite(_) => sqlite,
            Database::Postgres(_) => postgres,
        };
        Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    let mut migrator = Migrator::with_migrations(migrations.collect());
    // The writer is alone already.
    migrator.set_locking(false);
    // `run` would do the same, but its future cannot be shown to be `Send`.
    migrator.run_direct(None, writer, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => StoreError::Newer(database.to_string()),
        MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => {
            database.cannot_open(cause(&error))
        }
        other => database.cannot_open(other.to_string()),
    })
}
