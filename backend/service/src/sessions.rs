//! The sessions of browsers, and the links that open one.

use std::time::Duration;

use tally_model::Timestamp;
use tally_protocol::api::{AuditAction, AuditEvent, ErrorCode, LoginLink};
use tally_store::{Pass, PassKind};

use crate::{Action, Caller, Error, Result, Service, secret};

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

impl Service {
    /// `POST /login-links`: a link that logs a browser in as the caller, once, within a day.
    pub async fn login_link(&self, caller: &Caller) -> Result<LoginLink> {
        let event = caller.did(AuditAction::CreateLoginLink, "board");
        let (code, _) = self.issue_pass(caller, PassKind::LoginCode, LINK_LIFETIME, event).await?;
        Ok(LoginLink { path: format!("/login?code={code}") })
    }

    /// The session whose secret a cookie holds.
    pub async fn session(&self, secret: &str) -> Result<Session> {
        let ended = || Error::unauthenticated("the session has ended; log in again");
        let (caller, pass) = self.find_pass(PassKind::Session, secret).await?.ok_or_else(ended)?;
        Ok(Session::new(caller, secret.into(), pass.expires_at))
    }

    /// Ends a session. Ending one that has ended already is no error.
    pub async fn log_out(&self, secret: &str) -> Result<()> {
        if let Some((_, pass)) = self.find_pass(PassKind::Session, secret).await? {
            self.remove_pass(pass).await?;
        }
        Ok(())
    }

    pub(crate) async fn open_session(&self, caller: Caller, detail: String) -> Result<Session> {
        let event = caller.did(AuditAction::Login, "board").with(detail);
        let (secret, pass) = self
            .issue_pass(&caller, PassKind::Session, self.config.session_lifetime, event)
            .await?;
        Ok(Session::new(caller, secret, pass.expires_at))
    }

    /// Uses the code of a login link up, and says whose it was.
    pub(crate) async fn redeem(&self, code: &str) -> Result<Option<Caller>> {
        Ok(match self.find_pass(PassKind::LoginCode, code).await? {
            Some((caller, pass)) if self.remove_pass(pass).await? => Some(caller),
            _ => None,
        })
    }

    async fn issue_pass(
        &self,
        caller: &Caller,
        kind: PassKind,
        lifetime: Duration,
        event: AuditEvent,
    ) -> Result<(String, Pass)> {
        self.authorise(caller, Action::Read)?;
        let holder = caller.identity().ok_or_else(|| Error::unauthenticated("log in first"))?;
        let (secret, caller) = (secret::generate().map_err(Error::internal)?, caller.clone());
        let pass =
            Pass { hash: secret::hash(&secret), kind, holder, expires_at: event.at + lifetime };
        self.uninterrupted(|service| async move {
            service.directory.add_pass(&caller, pass, event).await?;
            Ok((secret, pass))
        })
        .await
    }

    async fn find_pass(&self, kind: PassKind, secret: &str) -> Result<Option<(Caller, Pass)>> {
        let pass = self.store.pass(kind, secret::hash(secret), Timestamp::now()).await?;
        let found = pass.and_then(|pass| Some((self.directory.by_identity(pass.holder)?, pass)));
        Ok(found.filter(|(holder, _)| holder.check_unexpired().is_ok()))
    }

    async fn remove_pass(&self, pass: Pass) -> Result<bool> {
        self.uninterrupted(|service| async move { Ok(service.store.remove_pass(pass.hash).await?) })
            .await
    }
}
