//! Workers that are limited to some projects, or to superusers.

use tally_model::explain::Hold;

use super::control::{Case, Control};

#[derive(Default)]
pub(crate) struct Access;

impl Control for Access {
    fn exclusion(&self, &Case { class, worker, project, .. }: &Case) -> Option<Hold> {
        let (projects, ability) = (&worker.admin_state.projects, class.requirements.ability);
        if !projects.is_empty() && !projects.contains_key(&project) {
            return Some(Hold::OtherProjects);
        }
        (!class.urgency.by_superuser && worker.info.superusers_only.contains(&ability))
            .then_some(Hold::SuperusersOnly { ability })
    }
}
