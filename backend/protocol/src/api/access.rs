//! Who may do what.

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use tally_model::units::Span;
use tally_model::{CredentialId, Digest, Timestamp, TokenId, words};
use utoipa::ToSchema;

words! {
    /// What a user or a token may do.
    Role {
        /// Read the work of its projects, or of all if it names none.
        Viewer = "viewer",
        /// Read, submit, cancel and retry the work of its projects.
        Member = "member",
        /// Everything but act as a worker.
        Superuser = "superuser",
        /// Poll for work, move files and send logs.
        Worker = "worker",
    }
}

/// A request for a token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// Who or what it is for. Defaults to the role.
    pub name: Option<String>,
    /// What it may do.
    pub role: Role,
    /// Where a member or viewer may do it. Projects are created on first use.
    #[serde(default)]
    pub projects: Vec<String>,
    /// Whether a member may put store paths in the cache on its word alone. A superuser always may.
    #[serde(default)]
    pub trusted: bool,
    /// How long it lasts. Without this, it does until it is revoked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_in: Option<Span>,
}

/// A token, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: TokenId,
    /// Who or what it is for.
    pub name: String,
    /// What it may do.
    pub role: Role,
    /// Where a member or viewer may do it.
    pub projects: Vec<String>,
    /// Whether it may put store paths in the cache on its word alone.
    pub trusted: bool,
    /// When it was made.
    pub created_at: Timestamp,
    /// From when it is refused.
    pub expires_at: Option<Timestamp>,
}

/// A new token. Its secret cannot be read again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct IssuedToken {
    #[serde(flatten)]
    pub token: Token,
    /// What to send as `Authorization: Bearer`.
    pub secret: String,
}

/// A link that logs a browser in to the board, once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LoginLink {
    /// What follows the service's address.
    pub path: String,
}

/// A worker's request that a secret which it has made up, and stored, become its credential.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Enrolment {
    pub name: String,
    /// The identity of its ledger.
    pub ledger: String,
    /// What it will send as `Authorization: Bearer`: `tally_` and 64 random hexadecimal digits.
    pub secret: String,
}

/// Asks a service to show that it knows a worker's secret, before the worker sends that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    /// The identity of the worker's ledger.
    pub ledger: String,
    /// Made up for this call.
    pub nonce: Digest,
}

impl Challenge {
    /// The answer of a service that has stored this SHA-256 of the secret.
    pub fn answer(&self, secret_hash: Digest) -> Digest {
        Digest(Sha256::digest([secret_hash.0, self.nonce.0].concat()).into())
    }
}

/// The reply to a [`Challenge`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Proof {
    /// For each credential of that ledger: the SHA-256 of the 32 bytes of the secret's SHA-256
    /// and the 32 of the nonce.
    pub answers: Vec<Digest>,
}

/// A worker's credential, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Credential {
    pub id: CredentialId,
    /// The one worker that it speaks for.
    pub name: String,
    pub ledger: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Project {
    pub name: String,
}
