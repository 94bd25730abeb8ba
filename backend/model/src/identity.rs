//! Who has done something.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CredentialId, TokenId, UserId};

/// Who a caller is. Unlike a name, it is never shared and never passes to somebody else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    /// Someone who logs in with a password.
    User(UserId),
    /// The holder of a token.
    Token(TokenId),
    /// A worker with a credential of its own.
    Worker(CredentialId),
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(id) => write!(formatter, "user {id}"),
            Self::Token(id) => write!(formatter, "token {id}"),
            Self::Worker(id) => write!(formatter, "credential {id}"),
        }
    }
}

impl FromStr for Identity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let identity = match text.split_once(' ') {
            Some(("user", id)) => id.parse().ok().map(Self::User),
            Some(("token", id)) => id.parse().ok().map(Self::Token),
            Some(("credential", id)) => id.parse().ok().map(Self::Worker),
            _ => None,
        };
        identity.ok_or_else(|| format!("{text:?} is no user, token or credential"))
    }
}
