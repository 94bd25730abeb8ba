//! The log of who did what.
//!
//! To audit a change to the pool, make it with [`Service::change_audited`], or push
//! `caller.did(action, subject)` to the `audit` of its `Extras`. Either way both share a commit.

use std::fmt::Display;

use tally_model::{Identity, Timestamp};
use tally_pool::Pool;
use tally_protocol::api::{AuditAction, AuditEntry, AuditEvent, AuditFilter, Page, Paging};

use crate::{Action, Caller, Error, Result, Service};

/// Who does something, which need not be a caller.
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
    pub(crate) fn stranger() -> Self {
        Self { name: "anonymous".into(), identity: None }
    }

    pub(crate) fn did(&self, action: AuditAction, subject: impl Display) -> AuditEvent {
        AuditEvent {
            at: Timestamp::now(),
            actor: self.name.clone(),
            identity: self.identity,
            action,
            subject: subject.to_string(),
            detail: String::new(),
        }
    }
}

impl Caller {
    pub(crate) fn actor(&self) -> Actor {
        Actor { name: self.name().into(), identity: self.identity() }
    }

    pub(crate) fn did(&self, action: AuditAction, subject: impl Display) -> AuditEvent {
        self.actor().did(action, subject)
    }
}

impl Service {
    /// `GET /audit`: who did what, newest first.
    pub async fn audit_log(
        &self,
        caller: &Caller,
        filter: &AuditFilter,
        paging: Paging,
    ) -> Result<Page<AuditEntry>> {
        self.authorise(caller, Action::ReadAudit)?;
        let mut texts = filter.actor.iter().chain(&filter.subject);
        if texts.any(|text| text.contains(char::is_control)) {
            return Err(Error::invalid("a filter must not contain control characters"));
        }
        Ok(self.store.audit_log(filter, paging).await?)
    }

    /// Changes the pool and, unless the pool refuses, records the deed in the same commit.
    pub(crate) async fn change_audited<T: Send + 'static, E: Send + 'static>(
        &self,
        event: AuditEvent,
        change: impl FnOnce(&mut Pool, Timestamp) -> Result<T, E> + Send + 'static,
    ) -> Result<Result<T, E>> {
        let changed = self.scheduler.change_with_extras(|pool, extras, now| {
            change(pool, now).inspect(|_| extras.audit.push(event))
        });
        changed.await
    }
}
