//! Why a call was refused.

use std::fmt::Display;
use std::io::ErrorKind;

use tally_cache::CacheError;
use tally_model::spec::SpecError;
use tally_nix::{bundle, derivation};
use tally_pool::Refusal;
use tally_protocol::api::ErrorCode;
use tally_store::StoreError;

/// What a call to the service comes to.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. It holds nothing that the caller may not know.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    /// One sentence, for people.
    pub message: String,
    /// The field of the request that it is about, if it is about one.
    pub field: Option<&'static str>,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), field: None }
    }

    pub(crate) fn about(self, field: &'static str) -> Self {
        Self { field: Some(field), ..self }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub(crate) fn unauthenticated(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Unauthenticated, message)
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Conflict, message)
    }

    pub(crate) fn not_found(kind: &str, id: impl Display) -> Self {
        Self::new(ErrorCode::NotFound, format!("there is no {kind} {id}"))
    }

    pub(crate) fn unavailable() -> Self {
        let message = "the service is stopping or cannot use its database; try again shortly";
        Self::new(ErrorCode::Unavailable, message)
    }

    /// Logs the cause, which is the operator's business and not the caller's.
    pub(crate) fn internal(cause: impl Display) -> Self {
        tracing::error!("{cause}");
        Self::new(ErrorCode::Internal, "the service failed; its log has the cause")
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Damaged(_) => return Self::internal(error),
            // The scheduler's task has logged why.
            StoreError::Disconnected => {}
            _ => tracing::warn!("{error}"),
        }
        Self::unavailable()
    }
}

impl From<CacheError> for Error {
    fn from(error: CacheError) -> Self {
        match error {
            CacheError::TooLarge { .. } => Self::new(ErrorCode::TooLarge, error.to_string()),
            CacheError::Mismatch { .. } | CacheError::Interrupted(_) => {
                Self::invalid(error.to_string())
            }
            CacheError::Io(cause) if cause.kind() == ErrorKind::StorageFull => {
                tracing::error!("the cache's disk is full");
                Self::new(ErrorCode::Unavailable, "the service's disk is full; try again later")
            }
            CacheError::Io(_) => Self::internal(error),
            CacheError::Bucket(_) => {
                tracing::warn!("{error}");
                let message = "the service cannot use its bucket; try again shortly";
                Self::new(ErrorCode::Unavailable, message)
            }
        }
    }
}

/// For a bundle that is being received, so a broken one is the sender's fault.
impl From<bundle::Error> for Error {
    fn from(error: bundle::Error) -> Self {
        match error {
            bundle::Error::Write { .. } => Self::internal(error),
            bundle::Error::Read { .. } => {
                Self::new(ErrorCode::Unavailable, format!("{error}; send it again"))
            }
            bundle::Error::Malformed(_) | bundle::Error::Refused { .. } => {
                Self::invalid(error.to_string())
            }
        }
    }
}

impl From<derivation::Invalid> for Error {
    fn from(error: derivation::Invalid) -> Self {
        Self::invalid(error.to_string())
    }
}

impl From<SpecError> for Error {
    fn from(error: SpecError) -> Self {
        Self::invalid(error.to_string())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Conflict(message) => Self::conflict(message),
            Refusal::Unknown(message) => Self::new(ErrorCode::NotFound, message),
            Refusal::Removed => Self::new(ErrorCode::Removed, refusal.to_string()),
            // Where these two have a meaning, the caller has handled them. Anywhere else, the
            // pool was reloaded between two steps of one call.
            Refusal::NotLive | Refusal::Superseded => Self::unavailable(),
        }
    }
}
