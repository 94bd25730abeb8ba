//! The settings for running a farm for long: what expires, and what happens when a service fails.

use std::time::Duration;

const DAY: Duration = Duration::from_hours(24);

/// What is kept, and for how long. A limit that is absent does not apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    /// For a run, from its end.
    pub runs: Option<Duration>,
    /// The most jobs in all runs that have ended.
    pub max_jobs: Option<u32>,
    /// For the record of an assignment.
    pub decisions: Option<Duration>,
    /// For a log, from its last line.
    pub logs: Option<Duration>,
    /// For all logs together.
    pub max_log_bytes: Option<u64>,
    /// For a file or store path, from its last use.
    pub artifacts: Option<Duration>,
    /// For all of those together.
    pub max_artifact_bytes: Option<u64>,
    /// For an entry in the audit log.
    pub audit: Option<Duration>,
    /// Nothing younger than this expires, whatever the other limits say.
    pub grace: Duration,
    /// The pause between two sweeps.
    pub interval: Duration,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            runs: Some(90 * DAY),
            max_jobs: Some(10_000_000),
            decisions: Some(30 * DAY),
            logs: Some(90 * DAY),
            max_log_bytes: None,
            artifacts: Some(90 * DAY),
            max_artifact_bytes: None,
            audit: Some(365 * DAY),
            grace: Duration::from_hours(1),
            interval: Duration::from_mins(10),
        }
    }
}

/// Whether other services share the database.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failover {
    /// If so, one leads and the others stand by.
    pub enabled: bool,
    /// The `HOST:PORT` at which they reach this one.
    pub address: Option<String>,
}
