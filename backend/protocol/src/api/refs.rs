//! A task's refs, its releases, and what a run of it has broken.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tally_model::nix::{GitRef, RunOrigin, StorePath};
use tally_model::{RunId, Timestamp};
use utoipa::{IntoParams, ToSchema};

use super::Run;
use crate::nix::Target;

/// A branch, tag or pull request of a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TaskRef {
    #[serde(flatten)]
    pub origin: RunOrigin,
    /// The commit from a fork that waits for a member's approval.
    pub awaiting_approval: Option<String>,
    /// Whether its forge has closed or deleted it.
    pub closed: bool,
    pub last_run: Option<Run>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReleaseQuery {
    /// The attribute's whole path, such as `packages.x86_64-linux.default`.
    pub attribute: String,
    /// A branch, tag or pull request, in place of the task's default branch.
    #[serde(rename = "ref")]
    #[param(value_type = Option<String>)]
    pub git_ref: Option<GitRef>,
}

/// An attribute as the last run that succeeded has built it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Release {
    pub run: RunId,
    pub revision: Option<String>,
    /// The output `out`, or else the first by name.
    pub path: StorePath,
    pub outputs: BTreeMap<String, StorePath>,
}

/// How a run's attributes stand against an earlier run's. Each list has at most 1,000.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunChanges {
    /// The last run of its ref that succeeded or failed, or else that of its base branch. Without
    /// one, the lists are empty.
    pub against: Option<RunId>,
    pub newly_failing: Vec<Target>,
    pub fixed: Vec<Target>,
    pub still_failing: Vec<Target>,
}

/// The latest runs of a ref, newest first, and the state of some attributes in each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AttributeHistory {
    pub runs: Vec<Run>,
    pub attributes: Vec<(String, Vec<Option<Target>>)>,
    pub next: Option<i64>,
}

/// Why statuses are not reaching a forge.
#[derive(Clone, Debug, PartialEq)]
pub struct ForgeTrouble {
    pub forge: String,
    pub since: Timestamp,
    pub problem: String,
}
