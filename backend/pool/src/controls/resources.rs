//! Counted resources, of which a job must find enough free.

use tally_model::explain::Hold;

use super::control::{Case, Control};
use crate::fleet::Used;

#[derive(Default)]
pub(crate) struct Resources;

impl Control for Resources {
    fn exclusion(&self, case: &Case) -> Option<Hold> {
        case.fleet.resource_mismatch(case.worker, &case.class.requirements.resources)
    }

    fn hold(&self, &Case { class, worker, fleet, .. }: &Case) -> Option<Hold> {
        class.requirements.resources.iter().find_map(|(name, &wanted)| {
            let stock = fleet.stock(name, Some(worker));
            let Used { all, unconfirmed } = stock.used(None);
            let (free, of_farm) = (stock.total.saturating_sub(all), stock.worker.is_none());
            (wanted > free).then(|| Hold::ResourceBusy {
                resource: name.clone(),
                wanted,
                free,
                of_farm,
                unconfirmed,
            })
        })
    }
}
