//! Jobs whose submitters have all lost access to the project.

use tally_model::explain::Hold;

use super::control::{Case, Control};

#[derive(Default)]
pub(crate) struct Submitters;

impl Control for Submitters {
    fn hold(&self, case: &Case) -> Option<Hold> {
        case.class.urgency.barred.then_some(Hold::SubmitterBarred)
    }
}
