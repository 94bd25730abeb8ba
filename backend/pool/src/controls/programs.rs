//! Jobs that need a program wait until a worker has said whether it has it.

use tally_model::explain::Hold;

use super::control::{Case, Control};

#[derive(Default)]
pub(crate) struct Programs;

impl Control for Programs {
    fn exclusion(&self, &Case { class, worker, .. }: &Case) -> Option<Hold> {
        Some(Hold::AwaitingProgram {
            program: worker.unreported_program(&class.requirements)?.clone(),
        })
    }
}
