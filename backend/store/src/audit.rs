//! The log of who did what. An entry is committed with what it records.

use tally_model::{Identity, Timestamp};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, Value, json, values};
use crate::transaction::{Template, Transaction};
use crate::{Cursor, Needle, Page, Store};

const ADD: Template =
    ("INSERT INTO audit (done_at, actor, identity, action, subject, detail) VALUES ", "");

/// Something that somebody did. The store gives its action no meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditRow {
    pub at: Timestamp,
    pub actor: String,
    pub identity: Option<Identity>,
    pub action: String,
    pub subject: String,
    pub detail: String,
}

impl AuditRow {
    pub fn with(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

/// The values that the entries to list must have, in any letter case.
#[derive(Clone, Copy, Debug, Default)]
pub struct AuditQuery<'a> {
    pub actor: Option<&'a str>,
    pub action: Option<&'a str>,
    pub subject: Option<&'a str>,
}

impl Transaction {
    pub(crate) fn audit(&mut self, events: &[AuditRow]) {
        self.rows(ADD, events, row);
    }

    pub(crate) fn audited(mut self, event: AuditRow) -> Self {
        self.audit(&[event]);
        self
    }
}

impl Store {
    /// Adds an entry, and deletes those of its action beyond the newest `keep`.
    pub async fn audit_bounded(&self, event: AuditRow, keep: u32) -> Result<()> {
        let sql = "DELETE FROM audit WHERE action = ? AND id <=
            (SELECT id FROM audit WHERE action = ? ORDER BY id DESC LIMIT 1 OFFSET ?)";
        let action = event.action.as_str();
        let trim = Statement::with(sql, values![action, action, keep.saturating_sub(1)]);
        self.write(Transaction::of([trim]).audited(event)).await
    }

    /// The entries of the audit log with their ids, newest first.
    pub async fn audit_log(
        &self,
        query: AuditQuery<'_>,
        cursor: Cursor,
    ) -> Result<Page<(i64, AuditRow)>> {
        let sql = "SELECT id, done_at, actor, identity, action, subject, detail
            FROM audit WHERE 1 = 1";
        let [actor, subject] = [query.actor, query.subject].map(|text| text.map(Needle::new));
        let texts = [("actor", &actor), ("subject", &subject)].into_iter();
        let conditions = texts.filter_map(|(column, text)| Some(text.as_ref()?.may_equal(column)));
        let statement = conditions
            .fold(Statement::new(sql), |all, one| all.and(" AND ", []).and_all(one))
            .and_if(" AND action = ?", query.action)
            .and_if(" AND id < ?", cursor.after)
            .and(" ORDER BY id DESC LIMIT ?", values![cursor.limit + 1]);
        let mut page = cursor.page(self.all(statement, entry).await?, |(id, _)| *id);
        page.items.retain(|(_, row)| {
            actor.iter().all(|it| it.equals(&row.actor))
                && subject.iter().all(|it| it.equals(&row.subject))
        });
        Ok(page)
    }
}

fn row(event: &AuditRow) -> [Value; 6] {
    let AuditRow { at, actor, identity, action, subject, detail } = event;
    values![*at, &**actor, identity.as_ref().map(json), action.as_str(), &**subject, &**detail]
}

fn entry(row: &mut Columns) -> Result<(i64, AuditRow)> {
    let id = row.next()?;
    let event = AuditRow {
        at: row.time()?,
        actor: row.next()?,
        identity: row.json()?,
        action: row.next()?,
        subject: row.next()?,
        detail: row.next()?,
    };
    Ok((id, event))
}
