//! Real databases for tests, and their check on the manual. Everything here panics where it fails.

use std::hash::{BuildHasher, RandomState};

use sqlx::{AssertSqlSafe, Connection, Executor};

use crate::Database;

/// The URL of a new, empty database on the server that `TALLY_TEST_DATABASE_URL` names.
pub async fn postgres_url() -> String {
    let server = std::env::var("TALLY_TEST_DATABASE_URL").unwrap_or_else(|_| {
        panic!(
            "this test needs PostgreSQL: run it through ./check, which starts a server, \
             or set TALLY_TEST_DATABASE_URL to a superuser's URL"
        )
    });
    let name = format!("tally_test_{:016x}", RandomState::new().hash_one(()));
    let database = Database::Postgres(server.parse().expect("TALLY_TEST_DATABASE_URL"));
    execute(&database, &format!("CREATE DATABASE {name} TEMPLATE template0")).await;

    let (address, query) = server.split_at(server.find('?').unwrap_or(server.len()));
    let up_to_host: Vec<_> = address.splitn(4, '/').take(3).collect();
    format!("{}/{name}{query}", up_to_host.join("/"))
}

/// Runs SQL behind the store's back, to break or to age a database, and counts the rows returned.
pub async fn execute(database: &Database, sql: &str) -> usize {
    let mut connection = database.connect().await.unwrap_or_else(|error| panic!("{error}"));
    let rows = connection.fetch_all(AssertSqlSafe(sql)).await.expect(sql);
    connection.close().await.expect("closing the connection");
    rows.len()
}

/// Begins a transaction as a leader does, and stops in the middle of sending a statement.
pub async fn hang_in_a_statement(database: &Database) -> impl Sized {
    let Database::Postgres(url) = database else { panic!("this takes PostgreSQL") };
    let mut connection = sqlx::PgConnection::connect(&url.expose()[0]).await.expect("a connection");
    connection.execute("BEGIN; SELECT 1 FROM leader FOR SHARE").await.expect("a transaction");
    std::mem::forget(connection.copy_in_raw("COPY leader FROM STDIN").await.expect("a copy"));
    connection
}

/// Ends every other connection to a PostgreSQL database, as a restart of its server would.
pub async fn cut_connections(database: &Database) {
    // All are told to end before any is waited for.
    let sql = "WITH told AS (SELECT pid, pg_terminate_backend(pid) AS was_there FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()
                AND backend_type = 'client backend')
        SELECT pg_terminate_backend(pid, 60000) FROM (SELECT * FROM told ORDER BY was_there) AS sorted";
    assert!(execute(database, sql).await > 0, "nobody was connected");
}

/// Checks the part of a page of the manual that bears this name. With `UPDATE_DOCS` set, writes it.
pub fn assert_generated(page: &str, name: &str, content: &str) {
    let path = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).expect(page);
    let start = format!("<!-- {name}: generated from the code -->\n");
    let (before, rest) = text.split_once(&start).expect(name);
    let (present, after) = rest.split_at(rest.find("<!-- end -->").expect(name));
    let content = format!("\n{content}\n");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, [before, &start, &content, after].concat()).expect(page);
    } else {
        assert!(present == content, "{page} is out of date; run the tests with UPDATE_DOCS=1");
    }
}
