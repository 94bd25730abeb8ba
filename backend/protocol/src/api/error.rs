//! The one shape of every error.

use serde::{Deserialize, Serialize};
use tally_model::words;
use utoipa::ToSchema;

/// The body of every error reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ErrorReply {
    pub error: ErrorDetail,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ErrorDetail {
    /// The kind of error, for programs to act on.
    pub code: ErrorCode,
    /// For people, in one sentence.
    pub message: String,
}

words! {
    /// The kinds of error.
    ErrorCode {
        /// The request makes no sense (400, or 405 for a wrong method).
        Invalid = "invalid",
        /// It has no valid credential (401).
        Unauthenticated = "unauthenticated",
        /// It is that of a worker which has been removed (401).
        Removed = "removed",
        /// The credential's role does not allow it (403).
        Forbidden = "forbidden",
        /// There is no such thing, or it belongs to another project (404).
        NotFound = "not_found",
        /// It does not fit the present state (409).
        Conflict = "conflict",
        /// It is past a limit (413).
        TooLarge = "too_large",
        /// There have been too many tries; the message says how long to wait (429).
        Throttled = "throttled",
        /// The service failed (500).
        Internal = "internal",
        /// An upstream cache does not deliver a store path (502).
        Upstream = "upstream",
        /// The service cannot answer now; try again (503).
        Unavailable = "unavailable",
    }
}

impl ErrorCode {
    /// The HTTP status that goes with it.
    pub fn http_status(self) -> u16 {
        match self {
            Self::Invalid => 400,
            Self::Unauthenticated | Self::Removed => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::Conflict => 409,
            Self::TooLarge => 413,
            Self::Throttled => 429,
            Self::Internal => 500,
            Self::Upstream => 502,
            Self::Unavailable => 503,
        }
    }
}
