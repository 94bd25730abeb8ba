//! How well the policy and the estimator are doing.

use serde::{Deserialize, Serialize};
use tally_model::{JobId, Timestamp};
use utoipa::ToSchema;

/// What the rules have done since the policy came into force, or the service started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Influence {
    /// When the first decision was made.
    pub since: Option<Timestamp>,
    /// How many there have been.
    pub decisions: u64,
    /// Each rule, in the policy's order.
    pub rules: Vec<RuleInfluence>,
}

/// What one rule has done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RuleInfluence {
    pub rule: String,
    /// Its mean share in the winners' totals, unless it is switched off.
    pub mean_share: Option<f64>,
    /// How many requests for work were searched again without it, or with it if it is switched off.
    pub examined: u64,
    /// In how many of those another job won then, or none.
    pub changed_winner: u64,
    /// In how many of those it vetoed the job that wins without it.
    pub vetoed: u64,
}

/// What the estimator has learned, and how its predictions came out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Estimates {
    /// The time of a prefetch, fitted to its size and paths.
    pub prefetch: Fit,
    /// The time of a substitution, fitted to its size and outputs.
    pub substitution: Fit,
    /// What a path costs while the first fit is not used.
    pub fallback_path_secs: f64,
    /// The time of a build whose package has no history.
    pub median_build_secs: Option<f64>,
    /// The mean peak memory of recent builds.
    pub mean_peak_bytes: Option<u64>,
    /// The latest builds that succeeded, the oldest first.
    pub builds: Vec<PredictedBuild>,
    /// The packages that have taken the most slot time, the most first.
    pub packages: Vec<PackageCost>,
}

/// A fit by least squares over the last 24 hours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Fit {
    /// How many transfers it rests on.
    pub samples: u64,
    /// How many it needs.
    pub least_samples: u64,
    /// The result, unless there are too few, or it is singular or negative.
    pub line: Option<Line>,
    /// The latest of the transfers.
    pub points: Vec<FitPoint>,
}

/// The time of a transfer as a sum of three terms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Line {
    /// The time that any transfer takes, however small.
    pub secs: f64,
    /// For each 10^6 bytes.
    pub secs_per_mb: f64,
    /// For each path or output.
    pub secs_per_path: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FitPoint {
    pub bytes: u64,
    /// Its paths or outputs.
    pub paths: u32,
    pub secs: f64,
}

/// A build beside what was expected of it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PredictedBuild {
    pub job: JobId,
    /// The estimate, transfers included.
    pub predicted_secs: f64,
    /// From its assignment to its result.
    pub secs: f64,
    /// The memory that it reserved.
    pub predicted_bytes: u64,
    pub peak_bytes: Option<u64>,
    /// Whether the estimate was a guess, for want of a history.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guessed: bool,
    /// Whether it was killed for memory, and so needed more than its peak and its time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub killed: bool,
}

/// What one project's builds of one package have taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PackageCost {
    pub project: String,
    pub package: String,
    /// The system, if its jobs name one.
    pub system: Option<String>,
    /// Its attempts, however they ended.
    pub attempts: u64,
    /// Their time, times their slots.
    pub slot_secs: f64,
    /// The time that its next build is expected to take.
    pub build_secs: Option<f64>,
    pub peak_bytes: Option<u64>,
    /// The part of its recent builds that were killed for memory.
    pub kill_rate: f64,
}
