//! The store's contract, checked on SQLite and on PostgreSQL, and what is special to each.

/// Runs each of these functions of a [`fixture::Fixture`] as a test on both databases.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        on_both_databases!(@sqlite: $($test)*);
        on_both_databases!(@postgres: $($test)*);
    };
    (@$database:ident: $($test:ident)*) => {
        mod $database {$(
            #[tokio::test]
            async fn $test() {
                super::$test(&$crate::fixture::Fixture::$database().await).await;
            }
        )*}
    };
}

mod access;
mod commits;
mod controls;
mod expiry;
mod fencing;
mod fixture;
mod history;
mod lists;
mod opening;
mod paths;
mod service_changes;
mod sharing;
