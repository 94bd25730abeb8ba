//! What replaying the farm's own history says of policies, fleets and drafts.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tally_model::{JobId, Timestamp};
use utoipa::{IntoParams, ToSchema};

/// How recent runs would have gone under other policies, and with other workers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Advice {
    /// When the replays were made.
    pub at: Timestamp,
    /// The answer in one sentence.
    pub summary: String,
    /// What was replayed, and how closely that matches what happened. Absent with too little history.
    pub basis: Option<ReplayBasis>,
    /// Every policy, the best first.
    pub policies: Vec<Alternative>,
    /// The policy in force with one worker more, or one fewer.
    pub fleets: Vec<Alternative>,
}

/// The runs that were replayed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReplayBasis {
    /// The policy in force.
    pub policy: String,
    pub runs: u64,
    pub jobs: u64,
    /// When the first of them was submitted.
    pub since: Timestamp,
    /// The mean time that they really took.
    pub real_mean_run_secs: f64,
    /// Their replay under the policy in force, which the others are compared with.
    pub replay: Replay,
    /// How closely the two agree, in words.
    pub sentence: String,
}

/// A policy or a fleet that was tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Alternative {
    /// The name of the policy, or the change to the fleet.
    pub name: String,
    /// Absent if the runs would not all have ended.
    pub replay: Option<Replay>,
    /// What it would have done, in words.
    pub sentence: String,
    /// The operator's own rules in force that this policy lacks, and that a switch would drop.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
}

/// How a replay went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Replay {
    /// The mean time from a run's submission to its end.
    pub mean_run_secs: f64,
    /// The time within which 95% of the runs ended.
    pub p95_run_secs: f64,
    /// How many builds were killed for memory.
    pub kills: u64,
    /// By how much the mean is below that under the policy in force. Below zero, it is worse.
    pub gain_percent: f64,
}

impl Replay {
    /// A replay moves by this much on the slightest change.
    pub const NOISE_PERCENT: f64 = 2.0;

    /// When its runs end beside those under the policy in force, such as "21% sooner".
    pub fn comparison(&self) -> String {
        match self.gain_percent {
            gain @ Self::NOISE_PERCENT.. => format!("{gain:.0}% sooner"),
            gain if gain > -Self::NOISE_PERCENT => "about as soon".into(),
            gain => format!("{:.0}% later", -gain),
        }
    }
}

/// A policy to try before it goes in the config.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Draft {
    /// Defaults to `draft`.
    pub name: Option<String>,
    /// The policy that it builds on. Defaults to the one in force.
    pub extends: Option<String>,
    /// The weights of the rules that it adds or changes.
    pub weights: IndexMap<String, f64>,
    /// New rules, by name. Each has the weight 1 unless `weights` has another.
    pub rules: IndexMap<String, DraftRule>,
}

/// A rule as `[rules.NAME]` would have it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DraftRule {
    pub description: Option<String>,
    pub points: Option<String>,
    pub veto: Option<String>,
    pub reason: Option<String>,
}

/// What a draft would have done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trial {
    /// How many recent decisions were scored again.
    pub decisions: u64,
    /// Those in which the worker would have got another job, or none. The latest come first.
    pub changed: Vec<ChangedDecision>,
    /// What rules could not work out, each with the number of decisions in which that was so.
    pub gaps: IndexMap<String, u64>,
    /// The draft, and the policy in force, on recent runs. Its `fleets` are empty.
    pub advice: Advice,
    /// What to add to the config file.
    pub toml: String,
    /// What to add to a NixOS configuration.
    pub nix: String,
}

/// A decision that a draft would have made differently.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedDecision {
    pub at: Timestamp,
    pub worker: String,
    /// The job that it got.
    pub job: NamedJob,
    /// The runner-up that it would have got, if any could have started.
    pub instead: Option<NamedJob>,
    /// The rules that would have vetoed the job that it got.
    pub vetoes: Vec<String>,
}

/// A job with its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NamedJob {
    pub id: JobId,
    pub name: String,
}

/// Which runs to export.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WorkloadQuery {
    /// How many of the latest runs to replay. Defaults to 20.
    pub runs: Option<u32>,
    /// How many runs before those to give the estimator as history. Defaults to 100.
    pub history: Option<u32>,
    /// Only the runs of this project.
    pub project: Option<String>,
}

/// Recent runs and today's workers.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ExportedWorkload {
    /// As `tally simulate` reads it.
    #[schema(value_type = Object)]
    pub workload: Box<RawValue>,
    pub runs: u64,
    pub jobs: u64,
    /// How many builds its history has.
    pub history: u64,
    /// How many jobs of those runs are left out, as they did not succeed.
    pub left_out: u64,
}

impl Alternative {
    /// Its name, with a note if the replay has added the operator's own rules to it.
    pub fn label(&self) -> String {
        let note = if self.lacks.is_empty() { "" } else { " with your rules" };
        format!("{}{note}", self.name)
    }
}
