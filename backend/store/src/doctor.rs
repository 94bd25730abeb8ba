//! Looking a PostgreSQL database over, while a service may be using it.

use sqlx::AnyConnection;
use tally_model::Timestamp;
use tally_model::finding::Findings;

use crate::error::Result;
use crate::{Database, PostgresUrl};

const SUBJECT: &str = "database";
/// Failover needs `idle_session_timeout`.
const OLDEST_FOR_FAILOVER: i32 = 14;
const FACTS: &str = "
    SELECT current_setting('server_version_num')::int / 10000,
        current_setting('transaction_read_only') = 'on',
        COALESCE(has_schema_privilege(current_schema(), 'CREATE'), false),
        current_setting('fsync') = 'on',
        (EXTRACT(EPOCH FROM clock_timestamp()) * 1000000)::bigint";

impl PostgresUrl {
    /// It writes nothing, and takes no lock.
    pub async fn examine(&self, has_failover: bool, findings: &mut Findings) {
        if let Err(error) = self.look(has_failover, findings).await {
            findings.problem(SUBJECT, error);
        }
    }

    async fn look(&self, has_failover: bool, findings: &mut Findings) -> Result<()> {
        let database = Database::Postgres(self.clone());
        let mut connection = database.connect().await?;
        if is_shared(&mut connection, &mut database.connect().await?).await? {
            findings.problem(
                SUBJECT,
                "its pooler shares sessions; set PgBouncer's `pool_mode` to `session`",
            );
            return Ok(());
        }
        let (version, only_reads, may_create, syncs, micros): (i32, bool, bool, bool, i64) =
            sqlx::query_as(FACTS).fetch_one(&mut connection).await?;
        if only_reads {
            findings.problem(SUBJECT, format!("{self} only reads; name the primary, or all hosts"));
        } else if !may_create {
            findings.problem(
                SUBJECT,
                format!("this user cannot create tables in {self}; make it the owner"),
            );
        } else if has_failover && version < OLDEST_FOR_FAILOVER {
            findings.problem(
                SUBJECT,
                format!("failover needs PostgreSQL {OLDEST_FOR_FAILOVER} or later, not {version}"),
            );
        } else if !syncs {
            findings.warning(
                SUBJECT,
                "its server has `fsync = off`, so a power cut loses work; turn that on",
            );
        } else {
            findings.ok(SUBJECT, format!("{self} takes writes, with PostgreSQL {version}"));
        }
        findings.clock("the database", Timestamp::from_micros(micros));
        Ok(())
    }
}

/// Whether two connections that take turns are served by one session, or one by several.
async fn is_shared(one: &mut AnyConnection, other: &mut AnyConnection) -> Result<bool> {
    let session = async |connection: &mut AnyConnection| {
        // Such a pooler may not keep a prepared statement.
        let row = sqlx::raw_sql("SELECT pg_backend_pid()").fetch_one(connection).await?;
        sqlx::Row::try_get::<i32, _>(&row, 0)
    };
    let (first, second) = (session(one).await?, session(other).await?);
    Ok(first == second || first != session(one).await?)
}
