//! Opening a database that is new, newer, taken or out of reach.

use tally_store::{Database, Store, StoreError, testing};

use crate::fixture::Fixture;

on_both_databases!(a_database_keeps_an_identity_of_its_own, a_newer_database_is_refused_untouched);

async fn a_database_keeps_an_identity_of_its_own(fixture: &Fixture) {
    let identity = fixture.store.identity().await.unwrap();
    let other = match fixture.database {
        Database::Sqlite(_) => Fixture::sqlite().await,
        Database::Postgres(_) => Fixture::postgres().await,
    };
    assert_ne!(other.store.identity().await.unwrap(), identity);
    assert_eq!(fixture.reopen().await.identity().await.unwrap(), identity);
}

async fn a_newer_database_is_refused_untouched(fixture: &Fixture) {
    fixture.store.close().await;
    // With none of this version's migrations on record, any attempt to apply one would show.
    let age = "UPDATE _sqlx_migrations SET version = version + 1000; DROP TABLE farm";
    testing::execute(&fixture.database, age).await;
    let error = Store::open(fixture.database.clone()).await.err().unwrap();
    assert!(matches!(error, StoreError::Newer(_)), "{error}");
    testing::execute(&fixture.database, "CREATE TABLE farm (still_absent TEXT)").await;
    let applied = "SELECT version FROM _sqlx_migrations WHERE version < 1000";
    assert_eq!(testing::execute(&fixture.database, applied).await, 0);
}

#[tokio::test]
async fn sqlite_is_in_wal_mode_at_the_very_path() {
    let fixture = Fixture::sqlite().await;
    let wal = "SELECT 1 FROM pragma_journal_mode WHERE journal_mode = 'wal'";
    assert_eq!(testing::execute(&fixture.database, wal).await, 1);
    assert!(matches!(&fixture.database, Database::Sqlite(path) if path.is_file()));
}

#[tokio::test]
async fn a_file_that_is_no_database_is_named_and_left_alone() {
    let (file, content) = (tempfile::NamedTempFile::new().unwrap(), "my notes\n".repeat(100));
    std::fs::write(&file, &content).unwrap();
    let error = Store::open(Database::Sqlite(file.path().into())).await.err().unwrap();
    let path = file.path().display();
    let expected = format!("cannot open the SQLite database {path}: file is not a database");
    assert_eq!(error.to_string(), expected);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), content);
}

#[tokio::test]
async fn an_unreachable_server_is_named_without_the_password() {
    let empty = tempfile::tempdir().unwrap();
    let url = format!("postgres://ann:hunter2@localhost/farm?host={}", empty.path().display());
    let error = Store::open(Database::Postgres(url.parse().unwrap())).await.err().unwrap();
    let shown = format!("{error} {error:?}");
    assert!(shown.starts_with("cannot open the PostgreSQL database \"farm\" at /"), "{shown}");
    assert!(!shown.contains("hunter2"), "{shown}");
}
