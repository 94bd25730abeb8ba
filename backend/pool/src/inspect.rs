//! Reading the pool. Nothing here changes it, and nothing here is worded: the types in
//! `tally_model::explain` word themselves.

mod chain;
mod explain;
mod hold_counts;
mod invariants;
mod listing;
mod overview;
mod programs;
mod reply;
mod workers;

use std::collections::BTreeMap;
use std::ops::Deref;

use tally_model::ProjectId;

use crate::matching::PoolView;
pub use programs::Candidates;

/// The projects that a caller may see, with their names.
pub type Projects = BTreeMap<ProjectId, String>;

pub(crate) struct Inspector<'a>(pub(crate) PoolView<'a>);

impl<'a> Deref for Inspector<'a> {
    type Target = PoolView<'a>;

    fn deref(&self) -> &PoolView<'a> {
        &self.0
    }
}
