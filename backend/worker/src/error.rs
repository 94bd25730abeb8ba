//! Why a worker ends, and why an attempt does.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use tally_model::Outcome;
use tally_model::nix::StorePath;
use tally_model::units::Size;
use tally_protocol::poll::{AttemptResult, MAX_MESSAGE_BYTES};

/// Why a worker cannot go on, as one sentence.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    /// A setting cannot be used.
    #[error("{0}")]
    Config(String),
    /// Another worker holds the state directory.
    #[error("another worker is using {0}; stop it, or give this one another name")]
    InUse(PathBuf),
    /// A file or directory of the worker's own cannot be used.
    #[error("the worker cannot use {path}: {cause}")]
    State { path: PathBuf, cause: io::Error },
    /// The process that runs commands does not start.
    #[error("the worker cannot start a supervisor for its commands: {0}")]
    Supervisor(io::Error),
    /// The token is unknown, revoked or not a worker's.
    #[error("the service refuses this worker's token, which {0}; use one with the role `worker`")]
    Token(&'static str),
    /// The worker's own credential has stopped working, although the worker was not removed.
    #[error(
        "the service no longer knows this worker's credential, and does not enrol it anew: another worker has taken its name, or its token is no longer valid"
    )]
    Forgotten,
    /// A superuser has removed the worker. This file holds the identity that is refused.
    #[error(
        "this worker has been removed from the farm; to bring it back as a new one, delete {0} and start it again"
    )]
    Removed(PathBuf),
    /// The worker was told to do Nix work, and cannot.
    #[error("{0}")]
    Nix(String),
    /// The machine of a relay does not answer, or not as a Nix daemon. That may pass.
    #[error("{0}")]
    Unreachable(String),
}

impl WorkerError {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::State { path: path.into(), cause }
    }
}

/// Why an attempt did not succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Failure {
    pub(crate) outcome: Outcome,
    pub(crate) message: String,
    /// Whether it is a fault that any other job would have met too.
    pub(crate) blameless: bool,
    /// The path, if the fault is a copy of it that the worker may not replace.
    pub(crate) kept_copy: Option<StorePath>,
}

impl Failure {
    pub(crate) fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        let mut message = message.into();
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        Self { outcome, message, blameless: false, kept_copy: None }
    }

    /// The job's own failure, which another worker would meet too.
    pub(crate) fn of_job(message: impl Into<String>) -> Self {
        Self::new(Outcome::Failed, message)
    }

    /// An error that kept the worker from doing something, and that the job may have caused.
    pub(crate) fn cannot<E: Display>(action: &str) -> impl Fn(E) -> Self {
        move |error| Self::new(Outcome::WorkerFault, format!("the worker cannot {action}: {error}"))
    }

    /// A fault that is none of the job's doing, for which the worker is benched at once.
    pub(crate) fn of_worker(message: impl Into<String>) -> Self {
        Self { blameless: true, ..Self::new(Outcome::WorkerFault, message) }
    }

    /// An error that kept the worker from doing something, and that any job would have met.
    pub(crate) fn cannot_at_all<E: Display>(action: &str) -> impl Fn(E) -> Self {
        move |error| Self::of_worker(Self::cannot(action)(error).message)
    }

    pub(crate) fn out_of_memory(peak_bytes: u64) -> Self {
        Self::new(
            Outcome::OutOfMemory,
            format!("killed for memory at a peak of {}", Size(peak_bytes)),
        )
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(Outcome::Cancelled, "stopped at the service's request")
    }
}

impl From<Failure> for AttemptResult {
    fn from(failure: Failure) -> Self {
        let Failure { outcome, message, blameless, kept_copy } = failure;
        Self { blameless, kept_copy, ..Self::new(outcome, message) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_is_cut_to_what_the_service_accepts() {
        let failure = Failure::of_job("€".repeat(MAX_MESSAGE_BYTES));
        assert_eq!(failure.message, "€".repeat(MAX_MESSAGE_BYTES / 3));
    }
}
