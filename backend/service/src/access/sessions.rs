//! The sessions of browsers, and the links that open one.

use std::time::Duration;

use tally_model::Timestamp;
use tally_protocol::api::{AuditAction, ErrorCode, LoginLink};
use tally_store::{AuditRow, Ticket, TicketKind};

use super::secret;
use crate::{Access, Action, Authorised, Caller, Error, Result, can};

const LINK_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// A browser that is logged in.
#[derive(Clone)]
pub struct Session {
    /// Who it acts as.
    pub caller: Caller,
    /// What its cookie holds.
    pub secret: String,
    /// What its forms must carry. Only the holder of the secret can know it.
    pub csrf: String,
    /// When it ends, unless its token is revoked or its user's password is changed before.
    pub expires_at: Timestamp,
    /// After a login with a password: what the browser should keep beyond the session, and show at
    /// its next login, so that the guesses of others do not hold it up.
    pub mark: Option<String>,
}

impl Session {
    fn new(caller: Caller, secret: String, expires_at: Timestamp) -> Self {
        let csrf = secret::hash(&format!("csrf {secret}")).to_string();
        Self { caller, secret, csrf, expires_at, mark: None }
    }

    /// Refuses a form that does not carry this session's CSRF value.
    pub fn check_csrf(&self, presented: &str) -> Result<()> {
        // Comparing hashes takes a time that says nothing about the value.
        if secret::hash(presented) == secret::hash(&self.csrf) {
            return Ok(());
        }
        let message = "the form is not from this session; reload the page and try again";
        Err(Error::new(ErrorCode::Forbidden, message))
    }
}

impl Access {
    /// `POST /login-links`: a link that logs a browser in as the caller, once, within a day.
    pub async fn login_link(&self, caller: &Authorised<can::Read>) -> Result<LoginLink> {
        let event = caller.audit_event(AuditAction::CreateLoginLink, "board");
        let (code, _) =
            self.issue_ticket(caller, TicketKind::LoginCode, LINK_LIFETIME, event).await?;
        Ok(LoginLink { path: format!("/login?code={code}") })
    }

    /// The session whose secret a cookie holds.
    pub async fn session(&self, secret: &str) -> Result<Session> {
        let ended = || Error::unauthenticated("the session has ended; log in again");
        let (caller, ticket) =
            self.find_ticket(TicketKind::Session, secret).await?.ok_or_else(ended)?;
        Ok(Session::new(caller, secret.into(), ticket.expires_at))
    }

    /// Ends a session. Ending one that has ended already is no error.
    pub async fn log_out(&self, secret: &str) -> Result<()> {
        if let Some((_, ticket)) = self.find_ticket(TicketKind::Session, secret).await? {
            self.store.remove_ticket(ticket.hash).await?;
        }
        Ok(())
    }

    pub(super) async fn open_session(&self, caller: Caller, detail: String) -> Result<Session> {
        let event = caller.audit_event(AuditAction::Login, "board").with(detail);
        let (secret, ticket) = self
            .issue_ticket(&caller, TicketKind::Session, self.config.session_lifetime, event)
            .await?;
        Ok(Session::new(caller, secret, ticket.expires_at))
    }

    /// Uses the code of a login link up, and says whose it was.
    pub(super) async fn redeem(&self, code: &str) -> Result<Option<Caller>> {
        Ok(match self.find_ticket(TicketKind::LoginCode, code).await? {
            Some((caller, ticket)) if self.store.remove_ticket(ticket.hash).await? => Some(caller),
            _ => None,
        })
    }

    async fn issue_ticket(
        &self,
        caller: &Caller,
        kind: TicketKind,
        lifetime: Duration,
        event: AuditRow,
    ) -> Result<(String, Ticket)> {
        self.check(caller, Action::Read)?;
        let holder = caller.identity().ok_or_else(|| Error::unauthenticated("log in first"))?;
        let secret = secret::generate().map_err(Error::internal)?;
        let ticket =
            Ticket { hash: secret::hash(&secret), kind, holder, expires_at: event.at + lifetime };
        self.directory.add_ticket(caller, ticket, event).await?;
        Ok((secret, ticket))
    }

    async fn find_ticket(
        &self,
        kind: TicketKind,
        secret: &str,
    ) -> Result<Option<(Caller, Ticket)>> {
        let ticket = self.store.ticket(kind, secret::hash(secret), Timestamp::now()).await?;
        let found =
            ticket.and_then(|ticket| Some((self.directory.by_identity(ticket.holder)?, ticket)));
        Ok(found.filter(|(holder, _)| holder.check_unexpired().is_ok()))
    }
}
