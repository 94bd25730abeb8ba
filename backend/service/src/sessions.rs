//! Logging a browser in to the board, by token or by a link that works once.

use std::time::Duration;

use tally_protocol::Timestamp;
use tally_protocol::api::{ErrorCode, LoginLink};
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
    /// When it ends, unless its token is revoked before.
    pub expires_at: Timestamp,
}

impl Session {
    fn new(caller: Caller, secret: String, expires_at: Timestamp) -> Self {
        let csrf = secret::hash(&format!("csrf {secret}")).to_string();
        Self { caller, secret, csrf, expires_at }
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
        let (code, _) = self.issue_pass(caller, PassKind::LoginCode, LINK_LIFETIME).await?;
        Ok(LoginLink { path: format!("/login?code={code}") })
    }

    /// Exchanges a token for a new session.
    pub async fn log_in_with_token(&self, token: &str) -> Result<Session> {
        self.open_session(self.authenticate(token)?).await
    }

    /// Exchanges the code of a login link for a new session, and uses the code up.
    pub async fn log_in_with_code(&self, code: &str) -> Result<Session> {
        match self.find_pass(PassKind::LoginCode, code).await? {
            Some((caller, pass)) if self.remove_pass(pass).await? => {
                self.open_session(caller).await
            }
            _ => {
                let message = "the login link has been used or has expired; log in with a token";
                Err(Error::new(ErrorCode::Unauthenticated, message))
            }
        }
    }

    /// The session whose secret a cookie holds.
    pub async fn session(&self, secret: &str) -> Result<Session> {
        let ended =
            || Error::new(ErrorCode::Unauthenticated, "the session has ended; log in again");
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

    async fn open_session(&self, caller: Caller) -> Result<Session> {
        let (secret, pass) =
            self.issue_pass(&caller, PassKind::Session, self.config.session_lifetime).await?;
        Ok(Session::new(caller, secret, pass.expires_at))
    }

    async fn issue_pass(
        &self,
        caller: &Caller,
        kind: PassKind,
        lifetime: Duration,
    ) -> Result<(String, Pass)> {
        self.authorise(caller, Action::Read)?;
        let secret = secret::generate().map_err(Error::internal)?;
        let (hash, now) = (secret::hash(&secret), Timestamp::now());
        let pass = Pass { hash, kind, token: caller.token.id, expires_at: now + lifetime };
        self.uninterrupted(|service| async move {
            service.store.add_pass(pass, now).await?;
            Ok((secret, pass))
        })
        .await
    }

    async fn find_pass(&self, kind: PassKind, secret: &str) -> Result<Option<(Caller, Pass)>> {
        let pass = self.store.pass(kind, secret::hash(secret), Timestamp::now()).await?;
        Ok(pass.and_then(|pass| Some((self.directory.by_id(pass.token)?, pass))))
    }

    async fn remove_pass(&self, pass: Pass) -> Result<bool> {
        self.uninterrupted(|service| async move { Ok(service.store.remove_pass(pass.hash).await?) })
            .await
    }
}
