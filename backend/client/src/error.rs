//! How a call fails.

use tally_model::Digest;
use tally_model::failure::Failure;
use tally_model::text::printable;
use tally_protocol::api::ErrorCode;

/// Why a call failed, as one sentence.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// The address or token cannot be used at all.
    #[error("{0}")]
    Setup(String),
    /// No answer came, so the request may or may not have had its effect.
    #[error(
        "cannot reach Tally at {url} ({cause}); check that it is running and that the URL is right"
    )]
    Unreachable {
        url: String,
        cause: String,
        /// Whether the request may have reached it all the same.
        was_sent: bool,
    },
    /// The service answered with an error.
    #[error("{}", printable(message))]
    Refused { code: ErrorCode, message: String },
    /// Something answered, but not as Tally does.
    #[error("the server at {url} does not answer like Tally: {cause}")]
    Unexpected { url: String, cause: String },
    /// A download did not match its hash or size.
    #[error("the download of {0} does not match its hash")]
    Corrupt(Digest),
    /// A local file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl ClientError {
    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Corrupt(_) => true,
            Self::Refused { code, .. } => {
                matches!(code, ErrorCode::Unavailable | ErrorCode::Upstream | ErrorCode::Internal)
            }
            Self::Setup(_) | Self::Unexpected { .. } | Self::Io(_) => false,
        }
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Setup(_) | ClientError::Refused { code: ErrorCode::Invalid, .. } => {
                Self::bad_input(error)
            }
            _ => Self::failed(error),
        }
    }
}

/// What lies at the bottom of an error, which for HTTP is the only part that says anything.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
