//! Counted resources. One that the farm has, such as a licence, is counted across it. Any other is
//! each worker's own, such as a GPU, and an attempt is told which ones it has.

use std::collections::{BTreeMap, BTreeSet};

use tally_model::ProjectId;
use tally_model::explain::Hold;

use super::Fleet;
use super::allocated::{ResourceCounts, Used};
use super::worker::Worker;

/// One resource of the farm, or of one worker.
#[derive(Clone, Copy)]
pub(crate) struct Stock<'a> {
    pub(crate) name: &'a str,
    pub(crate) worker: Option<&'a Worker>,
    pub(crate) total: u32,
    fleet: &'a Fleet,
}

impl Stock<'_> {
    /// How many will be free once the attempts that are known to run have ended.
    pub(crate) fn attainable(&self) -> u32 {
        self.total.saturating_sub(self.used(None).unconfirmed)
    }

    pub(crate) fn free(&self) -> u32 {
        self.total.saturating_sub(self.used(None).all)
    }

    /// What one project has taken, or all.
    pub(crate) fn used(&self, by: Option<ProjectId>) -> Used {
        let counts = |project| by.is_none_or(|by| by == project);
        match self.worker {
            Some(worker) => {
                let allocations =
                    worker.allocations().filter(|allocation| counts(allocation.project));
                allocations.filter_map(|it| Some(it.used(*it.resources.get(self.name)?))).sum()
            }
            None => {
                let users = self.fleet.allocated.users_of(self.name);
                users.filter(|(project, _)| counts(*project)).map(|(_, used)| used).sum()
            }
        }
    }
}

impl Fleet {
    /// The farm's resource of this name, or else the worker's.
    pub(crate) fn stock<'a>(&'a self, name: &'a str, worker: Option<&'a Worker>) -> Stock<'a> {
        let (worker, total) = match self.resources.get(name) {
            Some(total) => (None, *total),
            None => (worker, worker.map_or(0, |worker| worker.count_of(name))),
        };
        Stock { name, worker, total, fleet: self }
    }

    /// Why a job that wants these could never start on a worker.
    pub(crate) fn resource_mismatch(
        &self,
        worker: &Worker,
        wanted: &ResourceCounts,
    ) -> Option<Hold> {
        wanted.iter().find_map(|(name, &wanted)| {
            let Stock { worker, total, .. } = self.stock(name, Some(worker));
            let of_farm = worker.is_none();
            (wanted > total).then(|| Hold::ResourceMissing {
                resource: name.clone(),
                wanted,
                total,
                of_farm,
            })
        })
    }

    /// The lowest free indices of those resources that are a worker's own.
    pub(crate) fn free_indices(
        &self,
        worker: &Worker,
        wanted: &ResourceCounts,
    ) -> BTreeMap<String, Vec<u32>> {
        let own = wanted.iter().filter(|(name, _)| !self.resources.contains_key(*name));
        let indices = own.map(|(name, &wanted)| {
            let taken = worker.allocations().filter_map(|allocation| allocation.indices.get(name));
            let taken = BTreeSet::from_iter(taken.flatten());
            let free = (0..worker.count_of(name)).filter(|index| !taken.contains(index));
            (name.clone(), free.take(wanted as usize).collect())
        });
        indices.collect()
    }
}
