//! Who is calling, and what each role may do.

use std::sync::Arc;

use tally_protocol::api::{ErrorCode, Role, Token};
use tally_store::Scope;

use crate::{Error, Result, Service};

/// Someone who has shown a valid credential.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(crate) token: Arc<Token>,
    pub(crate) scope: Scope,
}

/// What a role may or may not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Read runs, jobs, logs, the queue, the workers and the policy, and use the board.
    Read,
    /// Submit, cancel and retry.
    Submit,
    /// Prioritize, and undo that.
    Prioritize,
    /// Create, list and revoke tokens.
    ManageTokens,
    /// Have the config read again.
    Configure,
    /// Poll for work and send logs.
    Work,
    /// Add files to the cache, and ask which ones it lacks.
    Upload,
    /// Get a file whose digest it knows.
    Download,
}

impl Action {
    fn roles(self) -> &'static [Role] {
        match self {
            Self::Read => &[Role::Viewer, Role::Member, Role::Superuser],
            Self::Submit => &[Role::Member, Role::Superuser],
            Self::Prioritize | Self::ManageTokens | Self::Configure => &[Role::Superuser],
            Self::Work => &[Role::Worker],
            Self::Upload => &[Role::Member, Role::Superuser, Role::Worker],
            Self::Download => Role::ALL,
        }
    }

    fn phrase(self) -> &'static str {
        match self {
            Self::Read => "look at the farm's work",
            Self::Submit => "submit, cancel or retry",
            Self::Prioritize => "prioritize",
            Self::ManageTokens => "manage tokens",
            Self::Configure => "reload the config",
            Self::Work => "act as a worker",
            Self::Upload => "upload files",
            Self::Download => "download files",
        }
    }
}

impl Caller {
    /// The token behind the credential.
    pub fn token(&self) -> &Token {
        &self.token
    }

    /// What it is called.
    pub fn name(&self) -> &str {
        &self.token.name
    }

    /// What it may do.
    pub fn role(&self) -> Role {
        self.token.role
    }

    /// Whether its role allows this, in the projects that it sees.
    pub fn may(&self, action: Action) -> bool {
        action.roles().contains(&self.token.role)
    }
}

impl Service {
    /// Refuses a caller whose role does not allow this, or whose token has been revoked since.
    ///
    /// Every method does this itself. A handler may do it first, to spare reading a large body.
    pub fn authorise(&self, caller: &Caller, action: Action) -> Result<()> {
        self.me(caller)?;
        if caller.may(action) {
            return Ok(());
        }
        let needed: Vec<_> = action.roles().iter().map(|role| role.as_str()).collect();
        let (role, phrase, needed) = (caller.token.role, action.phrase(), needed.join(" or "));
        let message = format!("a {role} token may not {phrase}; that takes a {needed} token");
        Err(Error::new(ErrorCode::Forbidden, message))
    }

    /// `GET /me`: the caller's own token.
    pub fn me(&self, caller: &Caller) -> Result<Token> {
        let revoked = || Error::new(ErrorCode::Unauthenticated, "the token has been revoked");
        let current = self.directory.by_id(caller.token.id).ok_or_else(revoked)?;
        Ok(current.token().clone())
    }
}
