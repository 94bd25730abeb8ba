//! The sections `[filters]` and `[provider]`.

use std::ffi::OsString;
use std::time::Duration;

use tally_pool::Settings;

/// The keys that no variable sets, so that the file alone shows what has a say in scheduling.
pub(super) const ONLY_IN_FILE: [&str; 3] =
    ["filters.submission", "filters.activation", "provider.program"];

/// The operator's programs that have a say in scheduling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Programs {
    /// Sees each run before it is queued or modified.
    pub submission: Program,
    /// Is asked before a job starts.
    pub activation: Program,
    /// How long its answer about a job holds.
    pub activation_interval: Duration,
    /// Proposes the order of the waiting jobs.
    pub provider: Program,
}

/// One of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// The program and its arguments. Empty for none.
    pub command: Vec<OsString>,
    /// How long it may take over one answer.
    pub timeout: Duration,
}

impl Default for Programs {
    fn default() -> Self {
        let none = |secs| Program { command: Vec::new(), timeout: Duration::from_secs(secs) };
        Self {
            submission: none(10),
            activation: none(10),
            activation_interval: Duration::from_secs(30),
            provider: none(5),
        }
    }
}

impl Programs {
    /// Tells the pool's settings whose answers to wait for.
    pub(crate) fn apply(&self, settings: &mut Settings) {
        settings.activation_interval = self.activation.is_set().then_some(self.activation_interval);
        settings.has_provider = self.provider.is_set();
    }
}

impl Program {
    pub(crate) fn is_set(&self) -> bool {
        !self.command.is_empty()
    }
}
