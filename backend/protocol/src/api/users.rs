//! People who log in with a password.

use std::fmt;

use serde::{Deserialize, Serialize};
use tally_model::{Timestamp, UserId};
use utoipa::ToSchema;

use super::access::Role;

/// A password in the clear, which debug output leaves out.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
#[schema(value_type = String, format = Password)]
pub struct Password(pub String);

impl Password {
    /// The fewest characters of a new password.
    pub const MIN_CHARACTERS: usize = 12;
    /// The most bytes of any password.
    pub const MAX_BYTES: usize = 1024;

    /// Accepts it as a new password, or says what is wrong with it.
    pub fn check(&self) -> Result<(), String> {
        if self.0.len() > Self::MAX_BYTES {
            Err(format!("a password may have at most {} bytes", Self::MAX_BYTES))
        } else if self.0.chars().count() < Self::MIN_CHARACTERS {
            Err(format!("a password needs at least {} characters", Self::MIN_CHARACTERS))
        } else if self.0.contains(char::is_control) {
            Err("a password must be one line without control characters".into())
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Password(..)")
    }
}

/// A user, without the password.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub id: UserId,
    /// What they log in as, in upper or lower case. It never changes.
    pub name: String,
    /// What they may do.
    pub role: Role,
    /// Where a member or viewer may do it.
    pub projects: Vec<String>,
    /// When they were added.
    pub created_at: Timestamp,
    /// When their password, role or projects were last set.
    pub changed_at: Timestamp,
}

/// A request for a user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    /// What they log in as.
    pub name: String,
    /// What they may do: any role but `worker`.
    pub role: Role,
    /// Where a member or viewer may do it. Projects are created on first use.
    #[serde(default)]
    pub projects: Vec<String>,
    /// At least 12 characters, and at most 1,024 bytes.
    pub password: Password,
}

/// A change to a user. What is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    /// Their new role. A superuser has no projects, so that role drops them.
    pub role: Option<Role>,
    /// All their projects from now on.
    pub projects: Option<Vec<String>>,
    /// Their new password, which ends their sessions.
    pub password: Option<Password>,
}
