//! Following a run as its attempts start.

use serde::{Deserialize, Serialize};
use tally_model::nix::StorePath;
use tally_model::{AttemptId, JobId, JobKind};
use utoipa::{IntoParams, ToSchema};

/// Which of a run's attempts to list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StartsQuery {
    /// The `next` of the answer before.
    pub after: Option<AttemptId>,
    /// Wait up to this long, and at most 60 s, for one to start or the run to end.
    pub wait_secs: Option<f64>,
}

/// Attempts at a run's jobs, in the order in which they started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Starts {
    /// The attempts that have started, at most 1,000 at a time.
    pub items: Vec<Start>,
    /// Pass this as `after` to get later ones.
    pub next: AttemptId,
    /// Whether the run has ended, and there are no later ones.
    pub complete: bool,
}

/// An attempt that has started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Start {
    pub id: AttemptId,
    pub job: JobId,
    /// Which of that job's attempts it is, from 1.
    pub number: u32,
    pub name: String,
    pub kind: JobKind,
    /// The derivation that it builds or substitutes.
    pub derivation: Option<StorePath>,
    pub worker: String,
}
