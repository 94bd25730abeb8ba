//! Things that are counted across the farm, such as licences.

use std::collections::BTreeMap;

use tally_protocol::explain::Hold;

type Counts = BTreeMap<String, u32>;

#[derive(Default)]
pub(crate) struct Resources {
    totals: Counts,
    in_use: Counts,
}

impl Resources {
    pub(crate) fn new(totals: Counts) -> Self {
        Self { totals, in_use: Counts::new() }
    }

    /// Why a job that wants these could never start.
    pub(crate) fn misfit(&self, wanted: &Counts) -> Option<Hold> {
        wanted.iter().find_map(|(resource, &wanted)| {
            let total = count(&self.totals, resource);
            (wanted > total).then(|| Hold::ResourceMissing {
                resource: resource.clone(),
                wanted,
                total,
            })
        })
    }

    /// Why it cannot start now.
    pub(crate) fn hold(&self, wanted: &Counts) -> Option<Hold> {
        let busy = |(resource, &wanted): (&String, _)| {
            let free = count(&self.totals, resource).saturating_sub(count(&self.in_use, resource));
            (wanted > free).then(|| Hold::ResourceBusy { resource: resource.clone(), wanted, free })
        };
        self.misfit(wanted).or_else(|| wanted.iter().find_map(busy))
    }

    pub(super) fn take(&mut self, taken: &Counts) {
        taken.iter().for_each(|(resource, count)| {
            *self.in_use.entry(resource.clone()).or_default() += count
        });
    }

    pub(super) fn release(&mut self, taken: &Counts) {
        taken.iter().for_each(|(resource, count)| {
            *self.in_use.entry(resource.clone()).or_default() -= count
        });
    }
}

fn count(counts: &Counts, resource: &str) -> u32 {
    counts.get(resource).copied().unwrap_or(0)
}
