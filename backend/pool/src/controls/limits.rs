//! The most attempts at once, of a project and of the whole farm.

use tally_model::explain::Hold;

use super::control::{Case, Control};
use crate::fleet::Used;

#[derive(Default)]
pub(crate) struct RunningLimits;

impl Control for RunningLimits {
    fn hold(&self, &Case { project, fleet, settings, .. }: &Case) -> Option<Hold> {
        let reached =
            |limit: u32, used: Used| (used.all >= limit).then_some((limit, used.unconfirmed));
        let allocated = fleet.allocated();
        let of_project = settings.project(project).max_running;
        of_project
            .and_then(|limit| reached(limit, allocated.of(project).attempts))
            .map(|(limit, unconfirmed)| Hold::ProjectLimit { limit, unconfirmed })
            .or_else(|| {
                let (limit, unconfirmed) = reached(settings.max_running?, allocated.attempts)?;
                Some(Hold::FarmLimit { limit, unconfirmed })
            })
    }

    fn outlasts_claim(&self, case: &Case) -> bool {
        self.hold(case).is_some()
    }
}
