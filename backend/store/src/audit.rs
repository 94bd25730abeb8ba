//! The log of who did what. An entry is committed with what it records.

use tally_protocol::api::{AuditAction, AuditEntry, AuditEvent, AuditFilter, Page, Paging};

use crate::columns::Columns;
use crate::commit::Template;
use crate::error::Result;
use crate::statement::{Statement, Value, json, values};
use crate::writer::Transaction;
use crate::{Store, page};

const ADD: Template =
    ("INSERT INTO audit (done_at, actor, identity, action, subject, detail) VALUES ", "");

impl Transaction<'_> {
    pub(crate) async fn audit(&mut self, events: &[AuditEvent]) -> Result<()> {
        self.rows(ADD, events, row).await
    }

    /// Commits, with an entry in the audit log.
    pub(crate) async fn commit_as(mut self, event: AuditEvent) -> Result<()> {
        self.audit(&[event]).await?;
        self.commit().await
    }
}

impl Store {
    /// Adds an entry, and deletes those of its action beyond the newest `keep`.
    pub async fn audit_bounded(&self, event: AuditEvent, keep: u32) -> Result<()> {
        let sql = "DELETE FROM audit WHERE action = ? AND id <=
            (SELECT id FROM audit WHERE action = ? ORDER BY id DESC LIMIT 1 OFFSET ?)";
        let action = event.action.as_str();
        let trim = Statement::with(sql, values![action, action, keep.saturating_sub(1)]);
        self.write_as(event, [trim]).await
    }

    /// The audit log, newest first.
    pub async fn audit_log(
        &self,
        filter: &AuditFilter,
        paging: Paging,
    ) -> Result<Page<AuditEntry>> {
        let sql = "SELECT id, done_at, actor, identity, action, subject, detail
            FROM audit WHERE 1 = 1";
        let statement = Statement::new(sql)
            .and_if(" AND actor = ?", filter.actor.as_deref())
            .and_if(" AND action = ?", filter.action.map(AuditAction::as_str))
            .and_if(" AND subject = ?", filter.subject.as_deref())
            .and_if(" AND id < ?", paging.after)
            .and(" ORDER BY id DESC LIMIT ?", values![paging.limit() + 1]);
        Ok(page(self.all(statement, entry).await?, paging, |entry| entry.id))
    }

    /// Commits some statements together with their entry in the audit log.
    pub(crate) async fn write_as(
        &self,
        event: AuditEvent,
        statements: impl IntoIterator<Item = Statement>,
    ) -> Result<()> {
        let mut transaction = self.writer.begin().await?;
        for statement in statements {
            transaction.execute(statement).await?;
        }
        transaction.commit_as(event).await
    }
}

fn row(event: &AuditEvent) -> [Value; 6] {
    let AuditEvent { at, actor, identity, action, subject, detail } = event;
    values![*at, &**actor, identity.as_ref().map(json), action.as_str(), &**subject, &**detail]
}

fn entry(row: &mut Columns) -> Result<AuditEntry> {
    let id = row.next()?;
    let event = AuditEvent {
        at: row.time()?,
        actor: row.next()?,
        identity: row.json()?,
        action: row.word()?,
        subject: row.next()?,
        detail: row.next()?,
    };
    Ok(AuditEntry { id, event })
}
