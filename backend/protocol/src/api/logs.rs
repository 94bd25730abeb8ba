//! Reading and writing attempts' logs.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The header of a log reply that names the attempt whose log it is.
pub const LOG_ATTEMPT_HEADER: &str = "tally-attempt";

/// The header of a log reply that holds the offset to ask for next.
pub const LOG_OFFSET_HEADER: &str = "tally-next-offset";

/// The header of a log reply that is `true` once that attempt has ended and all its log is read.
pub const LOG_COMPLETE_HEADER: &str = "tally-complete";

/// The most bytes of log in one request or reply.
pub const MAX_LOG_CHUNK_BYTES: usize = 1 << 20;

/// Which part of a job's log to get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// The number of the attempt, from 1. Defaults to the latest.
    pub attempt: Option<u32>,
    /// Start at this byte.
    pub offset: Option<u64>,
    /// Instead, start this many bytes before the end.
    pub tail: Option<u64>,
    /// Wait up to this long, and at most 60 s, for more log or for the attempt to start or end.
    pub wait_secs: Option<f64>,
}

/// Part of a log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogChunk {
    /// The number of the attempt, or nothing if the job has had none.
    pub attempt: Option<u32>,
    /// The text, as the command wrote it.
    pub bytes: Vec<u8>,
    /// The offset after it.
    pub next_offset: u64,
    /// Whether there will be no more: the attempt has ended, or the job finished without one.
    pub complete: bool,
}

/// Where a worker's piece of log belongs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogAppend {
    /// The offset of its first byte. What the service has already is skipped.
    pub offset: u64,
    /// Whether the log ends with it. The answer then waits until the log would outlast the service.
    #[serde(default)]
    pub last: bool,
}

/// How much of a log the service has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LogLength {
    /// The offset to send next. It is below the one sent if the service lacks what came before.
    pub bytes: u64,
    /// Whether the log has reached the size limit, so that the service drops the rest.
    pub full: bool,
}
