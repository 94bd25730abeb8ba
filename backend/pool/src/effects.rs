//! What a step of the pool hands to its driver.

use tally_model::record::Changes;
use tally_model::{JobId, Timestamp, WorkerId};

/// What the driver must do after a step.
#[derive(Debug, Default)]
#[must_use]
pub struct Effects {
    /// Commit these before any reply leaves.
    pub changes: Changes,
    /// Then send these workers their [`Pool::reply`].
    pub woken: Vec<WorkerId>,
    /// Then plan these jobs again, if they are still [`Pool::unplanned`].
    pub unplanned: Vec<JobId>,
    /// Then ask the activation filter about these, and give each answer to [`Pool::activate`].
    pub activations: Vec<JobId>,
    /// Then give the ordering provider the [`Pool::candidates`], and its answer to [`Pool::propose`].
    pub wants_proposal: bool,
    /// Call [`Pool::settle`] again at this time, which may be now, if nothing happens sooner.
    pub wake_at: Option<Timestamp>,
}
