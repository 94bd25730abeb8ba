//! The requests and replies about store paths, builds and tasks.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tally_model::nix::{GitRef, PathInfo, StorePath};
use tally_model::units::Span;
use tally_model::{AttemptId, Digest, JobId, JobState, RunId};
use utoipa::{IntoParams, ToSchema};

/// The most store paths in one request about them.
pub const MAX_PATHS: usize = 50_000;
/// The most targets in one request.
pub const MAX_TARGETS: usize = 50_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Paths {
    pub paths: Vec<StorePath>,
}

/// Where a check of the cache's NARs goes on.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct VerificationQuery {
    /// The `next` of the reply before. Without it, the check begins.
    pub after: Option<String>,
}

/// One stretch of such a check.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Verification {
    /// How many NARs were read.
    pub checked: u64,
    /// The paths that were lost or damaged, and the sources and derivations that referred to those.
    pub dropped: Vec<StorePath>,
    /// Where to go on, unless the check is over.
    pub next: Option<String>,
}

/// Some store paths with all that they refer to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Closure {
    /// Those that the cache knows, each after all that it refers to.
    pub paths: Vec<PathInfo>,
    /// Those that it does not know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<StorePath>,
    /// The paths of the closure whose NARs are still at an upstream.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub upstream: BTreeMap<StorePath, UpstreamNar>,
    /// For large NARs that lie in the farm's bucket: a URL of each, compressed with zstd, that is
    /// good for 15 minutes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bucket: BTreeMap<StorePath, String>,
}

/// What the cache knows of some store paths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PathInfos {
    /// Those that it has, signed.
    pub paths: Vec<PathInfo>,
}

/// Some derivations to make a [`Forecast`] for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ForecastQuery {
    /// The `.drv` files of the derivations.
    pub paths: Vec<StorePath>,
    /// The names of the outputs that are wanted of each. With none, all are.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<StorePath, BTreeSet<String>>,
}

/// What a run of some derivations would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    /// The derivations that it would build.
    pub builds: Vec<StorePath>,
    /// The outputs that it would take from upstreams.
    pub substitutes: Vec<StorePath>,
    /// The size of their NARs.
    pub substitute_bytes: u64,
    /// Those asked for that the cache lacks, or that cannot be built here.
    pub refused: Vec<StorePath>,
}

/// The attempt whose outputs an upload holds. Without it, a path must vouch for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Uploader {
    /// The attempt that built the outputs.
    pub attempt: Option<AttemptId>,
    /// The identity of its worker's ledger.
    pub ledger: Option<String>,
    /// The fingerprint of the inputs' closure that a build ran on. Its outputs are refused if the
    /// farm has come to serve other copies.
    #[param(value_type = Option<String>)]
    pub inputs: Option<Digest>,
    /// The `cache_epoch` of its assignment. While that lasts, the inputs need no check.
    pub cache_epoch: Option<u64>,
}

/// Something that a run is to build, that could not be evaluated, or that is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetSpec {
    /// Its attribute path, unique in the run. Sending a target again changes nothing.
    pub attribute: String,
    /// Its `.drv` file, which is in the cache. There is one of this, `error` and `left_out`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derivation: Option<StorePath>,
    /// The names of the outputs that are wanted. With none, all are.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub outputs: BTreeSet<String>,
    /// A text file in the cache that stands in for the `.drv` file if the cache lacks that: the same
    /// derivation, with all its inputs as sources. Nothing proves its outputs to be its own, so
    /// this takes a trusted token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved: Option<StorePath>,
    /// Nix's message about why it could not be evaluated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why it is only listed, such as that it is for a system which its task lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
    /// How long the build of this very derivation may last, from its `meta.timeout`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// How long that may be silent, from its `meta.maxSilent`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_silence: Option<Span>,
}

/// Targets for a run that is under way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MoreTargets {
    pub targets: Vec<TargetSpec>,
    /// Whether still more will follow. An evaluation's run does not need this.
    pub more: bool,
}

/// A new run of derivations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BuildSpec {
    /// Who owns the work. Defaults to a member's only project, and otherwise to `default`.
    pub project: Option<String>,
    /// What this is a run of.
    pub task: Option<String>,
    /// From -100 to 100. Under `priority-fifo`, higher goes first. Defaults to 0.
    pub priority: Option<i32>,
    /// Whether its jobs go on together, regardless of fair share. Only superusers may say so.
    pub cohort: bool,
    pub targets: Vec<TargetSpec>,
    /// Whether more targets will follow. Until the last, the run must be attended.
    pub more: bool,
    /// How the run behaves.
    pub options: tally_model::record::RunOptions,
}

/// A target of a run, and how it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Target {
    pub attribute: String,
    /// Its `.drv` file, if it could be evaluated.
    pub derivation: Option<StorePath>,
    /// The outputs that are wanted, by name.
    pub outputs: BTreeMap<String, StorePath>,
    /// Its job, unless its outputs were in the cache already or it is left out.
    pub job: Option<JobId>,
    /// That job's state. Without one it is `succeeded`, or `skipped` if it is left out.
    pub state: JobState,
    /// Why it is left out, which does not keep its run from succeeding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
    /// Why its job did not succeed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Target {
    /// Whether its message names this job as the dependency that did not succeed.
    pub fn was_skipped_for(&self, job: JobId) -> bool {
        let mention = format!("(job {job}), which");
        self.state == JobState::Skipped
            && self.message.as_ref().is_some_and(|it| it.contains(&mention))
    }
}

/// The commit that a fetch has found a flake to be at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Revision {
    pub revision: String,
}

/// How to use the farm as a binary cache.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CacheInfo {
    /// The key that signs its paths, as `trusted-public-keys` takes it.
    pub public_key: String,
    /// Any further keys that sign them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra_public_keys: Vec<String>,
    /// Whether it can be read without a token.
    pub public: bool,
    /// Whether the caller may add paths on its word alone.
    pub trusted: bool,
    /// The longest NAR that it takes.
    pub max_nar_bytes: u64,
}

/// How to get a NAR that the farm's cache knows of and does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct UpstreamNar {
    /// Where a worker can download it without credentials. The farm's cache gets it for all others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// How it is compressed there, such as `xz`.
    pub compression: String,
}

/// A flake that a project evaluates and builds again and again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Task {
    pub project: String,
    pub name: String,
    pub flake: String,
    /// The attributes to build.
    pub patterns: Vec<String>,
    /// The systems to build them for. If it names none, those of the farm's workers.
    #[serde(default)]
    pub systems: Vec<String>,
    /// How often it starts by itself.
    pub interval: Option<Span>,
    pub last_run: Option<RunId>,
    /// The forge whose repository it follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forge: Option<String>,
    /// Why that repository could not be read when it was last tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Why statuses are not reaching that forge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub late_statuses: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Trigger {
    /// The branch, tag or pull request to build, in place of the task's default branch.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub git_ref: Option<GitRef>,
    /// The commit to build, in place of the one that the ref is at. To name that of a pull request
    /// from a fork is to approve it.
    pub revision: Option<String>,
    /// From -100 to 100. Under `priority-fifo`, higher goes first. Defaults to 0.
    pub priority: Option<i32>,
    /// Whether its jobs go on together, regardless of fair share. Only superusers may say so.
    pub cohort: bool,
}
