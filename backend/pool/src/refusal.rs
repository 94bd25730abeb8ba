//! The error of a command.

/// Why the pool did not take a command. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// There is no such job or run, or the run has ended and the pool has let go of it.
    #[error("it is not part of a running run")]
    NotLive,
    /// The command does not fit the present state.
    #[error("{0}")]
    Conflict(String),
    /// There is no such worker or reservation.
    #[error("{0}")]
    Unknown(String),
    /// The worker that calls has been removed.
    #[error("this worker has been removed from the farm")]
    Removed,
    /// A later call of the same worker has overtaken this one.
    #[error("a later call has overtaken this one")]
    Superseded,
}
