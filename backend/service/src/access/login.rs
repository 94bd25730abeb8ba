//! Logging a browser in: with a password, a token, or a link that works once.

use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tally_model::Identity;
use tally_model::units::Span;
use tally_protocol::api::{AuditAction, ErrorCode, Password};

use super::audit::user_subject;
use super::directory::folded;
use super::passwords::Hasher;
use super::throttle::{Budget, Throttle};
use super::{Actor, secret};
use crate::{Access, Caller, Error, Result, Session, uninterrupted};

/// The most failed logins that the audit log keeps.
const MAX_FAILURES_KEPT: u32 = 10_000;

/// What is known of a browser that logs in.
#[derive(Clone, Default)]
pub struct Browser {
    /// Where its request comes from.
    pub address: Option<IpAddr>,
    /// The [`Session::mark`] that it kept from an earlier login.
    pub mark: Option<String>,
}

impl Browser {
    /// How and from where, for the audit log.
    pub(super) fn using(&self, means: &str) -> String {
        let from = self.address.map(|address| format!(" from {}", address.to_canonical()));
        format!("{means}{}", from.unwrap_or_default())
    }

    fn bears(&self, mark: &str) -> bool {
        // Comparing hashes takes a time that says nothing about the value.
        self.mark.as_deref().map(secret::hash) == Some(secret::hash(mark))
    }
}

/// The value of a user's device cookie. Only the service can make it, as the hash has a random
/// salt. A new password voids it.
fn mark_for(password_hash: &str) -> String {
    secret::hash(&format!("mark {password_hash}")).to_string()
}

#[derive(Default)]
pub(super) struct Logins {
    pub(super) hasher: Hasher,
    throttle: Mutex<Throttle>,
    /// The failures since the last one that the audit log has.
    unrecorded: AtomicU64,
}

impl Logins {
    fn throttle(&self) -> MutexGuard<'_, Throttle> {
        self.throttle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Access {
    /// Exchanges a user's name and password for a new session. An unknown name takes as long as a
    /// wrong password, and gets the same answer.
    pub async fn log_in(
        &self,
        name: &str,
        password: Password,
        browser: &Browser,
    ) -> Result<Session> {
        let wrong = || Error::unauthenticated("the name or the password is wrong");
        let (caller, mark) =
            self.check_password(name, password, browser).await?.ok_or_else(wrong)?;
        let session = self.open_session(caller, browser.using("password")).await?;
        Ok(Session { mark: Some(mark), ..session })
    }

    /// Exchanges a token for a new session. Nobody can guess one, so there is no throttle.
    pub async fn log_in_with_token(&self, token: &str, browser: &Browser) -> Result<Session> {
        self.admit(self.authenticate(token), browser.using("token")).await
    }

    /// Exchanges the code of a login link for a new session, and uses the code up.
    pub async fn log_in_with_code(&self, code: &str, browser: &Browser) -> Result<Session> {
        let used = "the login link has been used or has expired; ask for another, or log in here";
        let caller = self.redeem(code).await?.ok_or_else(|| Error::unauthenticated(used));
        self.admit(caller, browser.using("link")).await
    }

    /// Changes the caller's own password. That ends all their sessions, so it opens a new one.
    pub async fn change_password(
        self: &Arc<Self>,
        caller: &Caller,
        current: Password,
        new: Password,
        browser: &Browser,
    ) -> Result<Session> {
        let Some(Identity::User(id)) = caller.identity() else {
            return Err(Error::new(ErrorCode::Forbidden, "only a user has a password to change"));
        };
        self.directory.check_current(caller)?;
        new.check().map_err(Error::invalid)?;
        let wrong = || Error::new(ErrorCode::Forbidden, "the current password is wrong");
        self.check_password(caller.name(), current, browser).await?.ok_or_else(wrong)?;
        let hash = self.logins.hasher.hash(new).await?;
        let (mark, before) = (mark_for(&hash), caller.clone());
        let changed = uninterrupted(self, |access| async move {
            let same = |_: &_| Ok(before.account.grant.clone());
            access.directory.change_user(&before, id, same, Some(hash)).await
        });
        let changed_at = changed.await?.changed_at;
        let after = self.directory.by_identity(Identity::User(id));
        let after = after.filter(|after| after.account.changed_at == changed_at);
        let after = after.ok_or_else(|| Error::unauthenticated("log in again"))?;
        let session = self.open_session(after, browser.using("new password")).await?;
        Ok(Session { mark: Some(mark), ..session })
    }

    /// The user and the mark for their browser, if the password is theirs.
    async fn check_password(
        &self,
        name: &str,
        password: Password,
        browser: &Browser,
    ) -> Result<Option<(Caller, String)>> {
        let (caller, hash) = self.directory.by_name(name).unzip();
        let (key, mark) = (secret::hash(&folded(name)), mark_for(hash.as_deref().unwrap_or("")));
        let budgets = match browser.bears(&mark) && caller.is_some() {
            true => vec![Budget::KnownBrowser(key)],
            false => Budget::of_unknown_browser(key, browser.address),
        };
        // Drawing comes first, so that tries made at once all count.
        self.logins.throttle().draw(&budgets, Instant::now()).map_err(throttled)?;
        if self.logins.hasher.verify(password, hash).await? {
            self.logins.throttle().give_back(&budgets);
            return Ok(caller.map(|caller| (caller, mark)));
        }
        // A name that nobody has is left out: it may be a password, typed in the wrong field.
        let subject = caller.map_or_else(|| "unknown user".into(), |it| user_subject(it.name()));
        self.record_failure(subject, browser.using("password")).await?;
        Ok(None)
    }

    pub(super) async fn admit(&self, caller: Result<Caller>, detail: String) -> Result<Session> {
        match caller {
            Ok(caller) => self.open_session(caller, detail).await,
            Err(error) => self.record_failure("board".into(), detail).await.and(Err(error)),
        }
    }

    /// In a flood, only some failures get an entry, which counts the others.
    async fn record_failure(&self, subject: String, detail: String) -> Result<()> {
        if self.logins.throttle().draw(&[Budget::AuditEntries], Instant::now()).is_err() {
            self.logins.unrecorded.fetch_add(1, Ordering::Relaxed);
            return Ok(());
        }
        let detail = match self.logins.unrecorded.swap(0, Ordering::Relaxed) {
            0 => detail,
            others => format!("{detail}; {others} more failed since the last entry"),
        };
        let event = Actor::anonymous().audit_event(AuditAction::FailedLogin, subject).with(detail);
        Ok(self.store.audit_bounded(event, MAX_FAILURES_KEPT).await?)
    }
}

fn throttled(wait: Duration) -> Error {
    let wait = Span(Duration::from_secs(wait.as_secs_f64().ceil() as u64));
    Error::new(ErrorCode::Throttled, format!("too many wrong passwords; try again in {wait}"))
}
