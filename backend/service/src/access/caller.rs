//! Who is calling, and what each role may do.

use std::sync::Arc;

use tally_model::{Identity, Timestamp};
use tally_protocol::api::{ErrorCode, Role};
use tally_store::Scope;

use super::grant::Grant;
use crate::{Access, Error, Result};

/// A user, the holder of a token, an enrolled worker, or an anonymous visitor of a public board.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(super) account: Arc<Account>,
    pub(super) scope: Scope,
}

/// What users and tokens have in common.
#[derive(Debug)]
pub(super) struct Account {
    /// Absent for an anonymous visitor.
    pub(super) identity: Option<Identity>,
    pub(super) name: String,
    pub(super) grant: Grant,
    /// Tells a caller from before a change from one after it.
    pub(super) changed_at: Timestamp,
    pub(super) expires_at: Option<Timestamp>,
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
    /// Add, list, change and remove users.
    ManageUsers,
    /// Read the audit log.
    ReadAudit,
    /// Act on workers, resources and reservations, and dispatch by hand.
    ManageFleet,
    /// Have the config read again, change settings, and have the cache verified.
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
            Self::Prioritize
            | Self::ManageTokens
            | Self::ManageUsers
            | Self::ReadAudit
            | Self::ManageFleet
            | Self::Configure => &[Role::Superuser],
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
            Self::ManageUsers => "manage users",
            Self::ReadAudit => "read the audit log",
            Self::ManageFleet => "manage workers, resources or reservations",
            Self::Configure => "change the config",
            Self::Work => "act as a worker",
            Self::Upload => "upload files",
            Self::Download => "download files",
        }
    }
}

impl Caller {
    /// Absent for an anonymous visitor.
    pub fn identity(&self) -> Option<Identity> {
        self.account.identity
    }

    pub fn name(&self) -> &str {
        &self.account.name
    }

    pub fn role(&self) -> Role {
        self.account.grant.role
    }

    /// The projects that it is limited to, if any.
    pub fn projects(&self) -> &[String] {
        &self.account.grant.projects
    }

    /// Whether it may put store paths in the cache on its word alone.
    pub(crate) fn is_trusted(&self) -> bool {
        self.account.grant.trusted
    }

    pub(super) fn check_unexpired(&self) -> Result<()> {
        match self.account.expires_at {
            Some(end) if end <= Timestamp::now() => {
                Err(Error::unauthenticated("the token has expired; ask a superuser for a new one"))
            }
            _ => Ok(()),
        }
    }

    /// Whether the caller logs in with a password, as opposed to a token.
    pub fn is_user(&self) -> bool {
        matches!(self.identity(), Some(Identity::User(_)))
    }

    /// Whether its role allows this, in the projects that it sees.
    pub fn may(&self, action: Action) -> bool {
        action.roles().contains(&self.role())
            && (self.identity().is_some() || action == Action::Read)
    }
}

impl Access {
    /// Whoever visits the board without logging in, if it is public. They see what a viewer of all
    /// projects sees, and may do nothing else.
    pub fn anonymous(&self) -> Option<Caller> {
        self.is_board_public().then(|| {
            let account = Account {
                identity: None,
                name: "anonymous".into(),
                grant: Grant::unlimited(Role::Viewer),
                changed_at: Timestamp::default(),
                expires_at: None,
            };
            Caller { account: Arc::new(account), scope: Scope::All }
        })
    }

    fn is_board_public(&self) -> bool {
        self.current.layers().config.public_board
    }

    /// The check behind [`Access::authorise`], for a caller who needs no proof.
    pub fn check(&self, caller: &Caller, action: Action) -> Result<()> {
        self.directory.check_current(caller)?;
        // A page that is open must not outlast the board's being public.
        if caller.may(action) && (caller.identity().is_some() || self.is_board_public()) {
            return Ok(());
        }
        let needed: Vec<_> = action.roles().iter().map(|role| role.as_str()).collect();
        let (role, phrase, needed) = (caller.role(), action.phrase(), needed.join(" or "));
        let message = match caller.identity() {
            None => return Err(Error::unauthenticated(format!("log in to {phrase}"))),
            Some(Identity::User(_)) => format!("a {role} may not {phrase}; that takes a {needed}"),
            Some(Identity::Token(_) | Identity::Worker(_)) => {
                format!("a {role} token may not {phrase}; that takes a {needed} token")
            }
        };
        Err(Error::new(ErrorCode::Forbidden, message))
    }
}
