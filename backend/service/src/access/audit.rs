//! The log of who did what.
//!
//! To record a change to the pool, make it with `Scheduler::change_audited`, or push
//! [`Caller::audit_event`] to the `audit` of its `ServiceChanges`. Either way both share a commit.

use std::fmt::Display;

use tally_model::{Identity, Timestamp};
use tally_protocol::api::{AuditAction, AuditEntry, AuditEvent, AuditFilter, Page, Paging};
use tally_store::{AuditQuery, AuditRow, StoreError};

use crate::paging::cursor;
use crate::{Access, Authorised, Caller, Error, Result, can};

/// Whom an audit event names: a caller, the service itself, or somebody unknown.
#[derive(Clone)]
pub(crate) struct Actor {
    name: String,
    identity: Option<Identity>,
}

impl Actor {
    /// The service itself, at its start or on a signal.
    pub(crate) fn service() -> Self {
        Self { name: "tally".into(), identity: None }
    }

    /// Someone who has not shown who they are.
    pub(crate) fn anonymous() -> Self {
        Self { name: "anonymous".into(), identity: None }
    }

    pub(crate) fn audit_event(&self, action: AuditAction, subject: impl Display) -> AuditRow {
        AuditRow {
            at: Timestamp::now(),
            actor: self.name.clone(),
            identity: self.identity,
            action: action.to_string(),
            subject: subject.to_string(),
            detail: String::new(),
        }
    }
}

impl Caller {
    pub(crate) fn actor(&self) -> Actor {
        Actor { name: self.name().into(), identity: self.identity() }
    }

    pub(crate) fn audit_event(&self, action: AuditAction, subject: impl Display) -> AuditRow {
        self.actor().audit_event(action, subject)
    }
}

impl Access {
    /// `GET /audit`: who did what, newest first.
    pub async fn audit_log(
        &self,
        _: &Authorised<can::ReadAudit>,
        filter: &AuditFilter,
        paging: Paging,
    ) -> Result<Page<AuditEntry>> {
        let mut texts = filter.actor.iter().chain(&filter.subject);
        if texts.any(|text| text.contains(char::is_control)) {
            return Err(Error::invalid("a filter must not contain control characters"));
        }
        let (actor, subject) = (filter.actor.as_deref(), filter.subject.as_deref());
        let query = AuditQuery { actor, action: filter.action.map(AuditAction::as_str), subject };
        let page = self.store.audit_log(query, cursor(paging)).await?;
        Ok(Page {
            items: page.items.into_iter().map(entry).collect::<Result<_>>()?,
            next: page.next,
        })
    }
}

fn entry((id, row): (i64, AuditRow)) -> Result<AuditEntry> {
    let AuditRow { at, actor, identity, action, subject, detail } = row;
    let action = action.parse().map_err(StoreError::Damaged)?;
    Ok(AuditEntry { id, event: AuditEvent { at, actor, identity, action, subject, detail } })
}

pub(super) fn user_subject(name: &str) -> String {
    format!("user {name}")
}

pub(crate) fn worker_subject(name: &str) -> String {
    format!("worker {name}")
}
