//! What an operator can set.

use std::collections::BTreeMap;
use std::time::Duration;

use tally_model::ProjectId;
use tally_model::nix::Limits;
use tally_model::spec::JobEntry;
use tally_rules::Policy;

/// How a pool schedules.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The rules that score jobs.
    pub policy: Policy,
    /// What is added to the jobs that match, as they enter or are modified.
    pub jobs: Vec<JobEntry>,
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
    /// The limits of a derivation for which neither its package nor its run has any.
    pub build_limits: Limits,
    /// How many attempts should download at once, or 0 for any number.
    pub download_slots: u32,
    /// How many attempts should upload at once, or 0 for any number.
    pub upload_slots: u32,
    /// How many the farm has of each counted resource.
    pub resources: BTreeMap<String, u32>,
    /// Whether to keep track of what each rule does to decisions.
    pub examines_rules: bool,
    /// Whether a new worker waits for a superuser's approval.
    pub requires_approval: bool,
    /// How long an attempt whose fate is unknown counts against limits, if not until it is settled.
    pub abandon_after: Option<Duration>,
    /// How long a task's job waits while no registered worker could run it, if not for ever.
    pub unsupported_timeout: Option<Duration>,
    /// The most attempts at once in the whole farm.
    pub max_running: Option<u32>,
    /// The projects that differ from the default.
    pub projects: BTreeMap<ProjectId, ProjectSettings>,
    /// The time after which usage counts half towards fair share.
    pub usage_half_life: Duration,
    /// Whether to backfill, if not as the policy says.
    pub backfill: Option<bool>,
    /// The longest job that a borrowed worker takes while its owner is using it.
    pub short_job: Duration,
    /// If there is an activation filter: how long its answer about a job holds.
    pub activation_interval: Option<Duration>,
    /// Whether an ordering provider is asked before jobs start.
    pub has_provider: bool,
    /// What a pass may cost.
    pub effort: EffortLimits,
}

/// How one project shares the farm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProjectSettings {
    /// Under fair share, twice the weight gets twice the slots. It is above zero.
    pub weight: f64,
    /// The most attempts that it has at once.
    pub max_running: Option<u32>,
}

/// The bounds on a scheduling pass. Each count is at least 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EffortLimits {
    /// A pass that takes longer is followed by a rest.
    pub threshold: Duration,
    /// The part of the time that such passes may take, above 0 and at most 1.
    pub budget: f64,
    /// The most assignments in a pass.
    pub max_assignments: u32,
    /// The most from one bucket, which is then passed over for the rest of the pass.
    pub max_per_bucket: u32,
    /// A pass ends once this many buckets are being passed over.
    pub max_skipped_buckets: u32,
}

impl Settings {
    pub(crate) fn project(&self, id: ProjectId) -> ProjectSettings {
        self.projects.get(&id).copied().unwrap_or_default()
    }

    /// Whether a project's attempts count against its own limit or the farm's.
    pub(crate) fn has_limit(&self, project: ProjectId) -> bool {
        self.max_running.or(self.project(project).max_running).is_some()
    }

    pub(crate) fn backfills(&self) -> bool {
        self.backfill.unwrap_or(self.policy.behaviour().backfill)
    }
}

impl Default for ProjectSettings {
    fn default() -> Self {
        Self { weight: 1.0, max_running: None }
    }
}

impl Default for EffortLimits {
    fn default() -> Self {
        Self {
            threshold: Duration::from_millis(100),
            budget: 0.2,
            max_assignments: 256,
            max_per_bucket: 1024,
            max_skipped_buckets: 64,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            jobs: Vec::new(),
            round: Duration::from_secs(1),
            lease: Duration::from_secs(60),
            stall_timeout: Duration::from_secs(300),
            grace: Duration::from_secs(60),
            max_attempts: 5,
            build_limits: Limits::default(),
            download_slots: 0,
            upload_slots: 0,
            resources: BTreeMap::new(),
            examines_rules: true,
            requires_approval: false,
            abandon_after: None,
            unsupported_timeout: Some(Duration::from_hours(1)),
            max_running: None,
            projects: BTreeMap::new(),
            usage_half_life: Duration::from_secs(86_400),
            backfill: None,
            short_job: Duration::from_secs(300),
            activation_interval: None,
            has_provider: false,
            effort: EffortLimits::default(),
        }
    }
}
