//! What an operator can set.

use std::collections::BTreeMap;
use std::time::Duration;

use tally_rules::Policy;

/// How a pool schedules.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The rules that score jobs.
    pub policy: Policy,
    /// The unit in which a build waits for reports of missing inputs.
    pub round: Duration,
    /// How long a worker may be silent before its attempts are lost.
    pub lease: Duration,
    /// How long a transfer may make no progress before its attempt is retried.
    pub stall_timeout: Duration,
    /// How long a run that depends on its client goes on without it.
    pub grace: Duration,
    /// How many of a job's attempts may be lost, stall or be killed for memory before it fails.
    pub max_attempts: u32,
    /// How many attempts should download at once, or 0 for any number.
    pub download_slots: u32,
    /// How many attempts should upload at once, or 0 for any number.
    pub upload_slots: u32,
    /// How many the farm has of each counted resource.
    pub resources: BTreeMap<String, u32>,
    /// Whether to keep track of what each rule does to decisions.
    pub examines_rules: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            round: Duration::from_secs(1),
            lease: Duration::from_secs(60),
            stall_timeout: Duration::from_secs(300),
            grace: Duration::from_secs(60),
            max_attempts: 5,
            download_slots: 0,
            upload_slots: 0,
            resources: BTreeMap::new(),
            examines_rules: true,
        }
    }
}
