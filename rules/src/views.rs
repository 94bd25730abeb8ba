//! What a rule sees. The field names are also those of a [`Snapshot`](crate::Snapshot).
//!
//! Units are seconds, bytes and bytes per second. A rate or CPU score of 0 counts as absent.

use serde::{Deserialize, Serialize};
use tally_model::Labels;

use crate::{Figures, Traits};

/// A ready job, as it looks from one worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job<'a> {
    /// The lowest wins a tie.
    pub id: i64,
    pub kind: Kind,
    /// How long since its last dependency ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waited_secs: f64,
    /// How many whole rounds it has waited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rounds: u64,
    /// A superuser prioritized it, its run or a job that needs it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prioritized: bool,
    /// Someone is waiting for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub build_request: bool,
    /// An evaluation is blocked on it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported: bool,
    /// A build that Nix does itself, such as a download.
    #[serde(default, skip_serializing_if = "is_default")]
    pub builtin: bool,
    /// An evaluation that gets its source too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fetches: bool,
    /// The worker has its outputs already.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outputs_present: bool,
    /// The size of the inputs that the worker lacks, once it has said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_bytes: Option<u64>,
    /// How many of its inputs the worker lacks, once it has said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_paths: Option<u32>,
    /// How long its package takes to build, alone on a worker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_secs: Option<f64>,
    /// The CPU score that `build_secs` holds for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub built_cpu_score: Option<f64>,
    /// Its expected peak memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_bytes: Option<u64>,
    /// The part of its package's builds that were killed for memory.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kill_rate: f64,
    /// How many outputs it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<u32>,
    /// The expected size of its outputs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output_bytes: u64,
    /// How long its task takes to fetch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch_secs: Option<f64>,
    /// How long its task takes to evaluate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eval_secs: Option<f64>,
    /// Its own time and that of the longest chain of jobs that wait for it, on the fastest worker.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chain_secs: f64,
    /// The time of all unfinished jobs of its run, on the fastest worker.
    #[serde(default, skip_serializing_if = "is_default")]
    pub run_left_secs: f64,
    /// How soon another worker would finish it, counting the wait for a slot there. Only a
    /// worker's best jobs have this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elsewhere_secs: Option<f64>,
    /// The predicted time of its project's running attempts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub project_running_secs: f64,
    /// Its project is the least served of those that have work for this worker.
    #[serde(default, skip_serializing_if = "is_default")]
    pub least_served: bool,
    /// Its run is a cohort that has begun. No project then counts as the least served.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cohort: bool,
    /// Its run's priority, from -100 to 100.
    #[serde(default, skip_serializing_if = "is_default")]
    pub priority: i32,
    /// How many runs have been submitted since its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub later_runs: u32,
    /// It lists this worker under `prefer`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub preferred: bool,
    /// It should end before the job that the worker keeps room for can start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub backfills: bool,
    /// Its place in the ordering provider's proposal, from 0. Only a job that is eligible anyway has one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub proposed_place: Option<u8>,
    /// Its labels, for a rule that has [`Reads::Labels`](crate::Reads::Labels).
    #[serde(skip)]
    pub labels: &'a Labels,
    /// What expressions have made of its names and labels.
    #[serde(skip)]
    pub traits: &'a Traits,
    #[serde(skip)]
    pub figures: Figures,
}

/// What a job does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Runs a command or builds a derivation.
    #[default]
    Build,
    /// Copies outputs from an upstream cache.
    Substitution,
    /// Gets a flake's source.
    Fetch,
    /// Evaluates a flake.
    Evaluation,
}

impl Kind {
    pub(crate) const ALL: [Self; 4] =
        [Self::Build, Self::Substitution, Self::Fetch, Self::Evaluation];

    pub(crate) fn as_str(self) -> &'static str {
        ["build", "substitution", "fetch", "evaluation"][self as usize]
    }

    /// Whether a job of this kind puts outputs in the cache.
    pub fn has_outputs(self) -> bool {
        matches!(self, Self::Build | Self::Substitution)
    }
}

/// The worker that asks for a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Worker<'a> {
    #[serde(skip)]
    pub name: Option<&'a str>,
    #[serde(skip)]
    pub labels: &'a Labels,
    /// It may fetch sources.
    #[serde(skip_serializing_if = "is_default")]
    pub can_fetch: bool,
    /// Its speed; twice the score is twice as fast.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_score: Option<f64>,
    /// Its load, from 0 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_percent: Option<f64>,
    /// The part of its slots that is taken, from 0 to 100.
    #[serde(skip_serializing_if = "is_default")]
    pub slots_percent: f64,
    /// It has an owner, from whom the farm borrows it.
    #[serde(skip_serializing_if = "is_default")]
    pub borrowed: bool,
    /// How many builds it has.
    #[serde(skip_serializing_if = "is_default")]
    pub running_builds: u32,
    /// How fast it downloads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_bps: Option<f64>,
    /// How fast it uploads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload_bps: Option<f64>,
    /// The memory that it has in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_total_bytes: Option<u64>,
    /// The memory that it says is available.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_free_bytes: Option<u64>,
    /// The memory that its builds reserve.
    #[serde(skip_serializing_if = "is_default")]
    pub reservations: MemoryReserved,
    /// The memory that it keeps for a waiting build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<Kept>,
}

/// The memory that a worker's builds reserve, summed. A snapshot lists the builds, singly or in sums.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<BuildMemory>", into = "Vec<BuildMemory>")]
pub struct MemoryReserved {
    /// What the builds reserve.
    pub reserved_bytes: u64,
    /// The part of that which they have been seen to use.
    pub reported_bytes: u64,
}

impl MemoryReserved {
    /// Adds a build, which reserves the larger of its prediction and its peak so far.
    #[must_use]
    pub fn with(self, predicted_bytes: u64, reported_bytes: u64) -> Self {
        Self {
            reserved_bytes: self.reserved_bytes.saturating_add(predicted_bytes.max(reported_bytes)),
            reported_bytes: self.reported_bytes.saturating_add(reported_bytes),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BuildMemory {
    predicted_bytes: u64,
    reported_bytes: u64,
}

impl From<Vec<BuildMemory>> for MemoryReserved {
    fn from(builds: Vec<BuildMemory>) -> Self {
        let add =
            |sum: Self, build: &BuildMemory| sum.with(build.predicted_bytes, build.reported_bytes);
        builds.iter().fold(Self::default(), add)
    }
}

impl From<MemoryReserved> for Vec<BuildMemory> {
    fn from(sum: MemoryReserved) -> Self {
        vec![BuildMemory {
            predicted_bytes: sum.reserved_bytes,
            reported_bytes: sum.reported_bytes,
        }]
    }
}

/// Memory that a worker keeps free for one waiting build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kept {
    /// The id of the build that waits.
    pub job: i64,
    #[serde(default)]
    pub bytes: u64,
}

/// The farm as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Instance {
    /// How many workers are online.
    #[serde(skip_serializing_if = "is_default")]
    pub workers: u32,
    /// How many online workers have no attempt.
    #[serde(skip_serializing_if = "is_default")]
    pub idle_workers: u32,
    /// How many attempts are downloading.
    #[serde(skip_serializing_if = "is_default")]
    pub downloads: u32,
    /// How many attempts should download at once, or 0 for any number.
    #[serde(skip_serializing_if = "is_default")]
    pub download_slots: u32,
    /// How many attempts are uploading.
    #[serde(skip_serializing_if = "is_default")]
    pub uploads: u32,
    /// How many attempts should upload at once, or 0 for any number.
    #[serde(skip_serializing_if = "is_default")]
    pub upload_slots: u32,
    /// The predicted time of all running attempts.
    #[serde(skip_serializing_if = "is_default")]
    pub running_secs: f64,
    /// How long jobs have lately waited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_wait_secs: Option<f64>,
    /// How much workers have lately lacked of a job's inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_missing_bytes: Option<f64>,
    /// How many of a job's inputs workers have lately lacked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_missing_paths: Option<f64>,
    /// How long builds have lately taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub median_build_secs: Option<f64>,
    /// How much memory builds have lately taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_peak_bytes: Option<u64>,
    /// How long fetches have taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_fetch_secs: Option<f64>,
    /// How long evaluations have taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_eval_secs: Option<f64>,
    /// How fast the cache serves all downloads together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage_read_bps: Option<f64>,
    /// How fast the cache takes all uploads together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage_write_bps: Option<f64>,
    /// What one more missing path costs, apart from its bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_secs: Option<f64>,
    /// How long substitutions take, by their outputs and size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub substitution_fit: Option<SubstitutionFit>,
}

/// The time of a substitution as a line in its outputs and their size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SubstitutionFit {
    /// The seconds that each output adds.
    pub secs_per_output: f64,
    /// The seconds that each 10^6 bytes add.
    pub secs_per_mb: f64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
