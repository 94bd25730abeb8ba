//! Finding anything by its name or id.

use serde::{Deserialize, Serialize};
use tally_model::RunId;
use utoipa::{IntoParams, ToSchema};

use super::{Job, Page, Run};
use crate::nix::Target;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// An id, a store path, or part of a name, attribute, task or commit, in any letter case.
    #[serde(default)]
    pub search: String,
    /// The `next` of the jobs that were found before.
    pub jobs: Option<i64>,
    /// The `next` of the runs that were found before.
    pub runs: Option<i64>,
    /// The `next` of the targets that were found before.
    pub targets: Option<i64>,
}

/// What a search has found, the newest first. A list that has a `next` may still be short.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Found {
    pub jobs: Page<Job>,
    pub runs: Page<Run>,
    pub targets: Page<FoundTarget>,
    /// The names of workers.
    pub workers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FoundTarget {
    pub run: RunId,
    #[serde(flatten)]
    pub target: Target,
}
