//! The most attempts at once, of a project and of the whole farm.

use tally_model::ProjectId;
use tally_model::explain::Hold;

use super::control::{Case, Control};
use crate::fleet::{Fleet, Used};
use crate::settings::Settings;

#[derive(Default)]
pub(crate) struct RunningLimits;

impl Control for RunningLimits {
    fn hold(&self, case: &Case) -> Option<Hold> {
        limit_hold(case.project, case.fleet, case.settings)
    }
}

pub(crate) fn limit_hold(project: ProjectId, fleet: &Fleet, settings: &Settings) -> Option<Hold> {
    let reached = |limit: u32, used: Used| (used.all >= limit).then_some((limit, used.unconfirmed));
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
