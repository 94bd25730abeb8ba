//! Workers whose store has another copy of a path than a job needs, and cannot replace it.
//!
//! An attempt finds that out. From then on its job is held on any worker that reports such a copy
//! of that path, for as long as it does.

use tally_model::explain::Hold;

use super::control::{Case, Control};

#[derive(Default)]
pub(crate) struct KeptCopies;

impl Control for KeptCopies {
    fn exclusion(&self, &Case { class, worker, .. }: &Case) -> Option<Hold> {
        let path = class.kept_copies.iter().find(|path| worker.kept_copies.contains(path))?;
        Some(Hold::OtherCopy { path: path.clone() })
    }
}
