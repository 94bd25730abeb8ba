//! Counted resources. One that the farm has, such as a licence, is counted across it. Any other is
//! each worker's own, such as a GPU, and an attempt is told which ones it has.

use std::collections::{BTreeMap, BTreeSet};

use tally_model::explain::Hold;
use tally_model::{ProjectId, Timestamp};
use tally_protocol::api;

use crate::Pool;
use crate::fleet::{Fleet, ResourceCounts, Used, Worker};
use crate::queue::Class;

/// One resource of the farm, or of one worker.
#[derive(Clone, Copy)]
pub(crate) struct Stock<'a> {
    pub(crate) name: &'a str,
    pub(crate) worker: Option<&'a Worker>,
    pub(crate) total: u32,
    fleet: &'a Fleet,
}

impl Stock<'_> {
    pub(crate) fn free(&self) -> u32 {
        self.total.saturating_sub(self.used(None).all)
    }

    /// What one project has taken, or all.
    pub(crate) fn used(&self, by: Option<ProjectId>) -> Used {
        let counts = |project| by.is_none_or(|by| by == project);
        match self.worker {
            Some(worker) => {
                let holders = worker.holders().filter(|holder| counts(holder.project));
                holders.filter_map(|it| Some(it.used(*it.resources.get(self.name)?))).sum()
            }
            None => {
                let users = self.fleet.holdings.users_of(self.name);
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
    pub(crate) fn resource_misfit(&self, worker: &Worker, wanted: &ResourceCounts) -> Option<Hold> {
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
            let taken = worker.holders().filter_map(|holder| holder.indices.get(name));
            let taken = BTreeSet::from_iter(taken.flatten());
            let free = (0..worker.count_of(name)).filter(|index| !taken.contains(index));
            (name.clone(), free.take(wanted as usize).collect())
        });
        indices.collect()
    }
}

impl Pool {
    /// Why too little of some resource is free now.
    pub(crate) fn resource_hold(
        &self,
        project: ProjectId,
        worker: &Worker,
        class: &Class,
        now: Timestamp,
    ) -> Option<Hold> {
        class.requirements.resources.iter().find_map(|(name, &wanted)| {
            let stock = self.fleet.stock(name, Some(worker));
            let Used { all, unconfirmed } = stock.used(None);
            let (free, of_farm) = (stock.total.saturating_sub(all), stock.worker.is_none());
            match free.checked_sub(wanted) {
                None => Some(Hold::ResourceBusy {
                    resource: name.clone(),
                    wanted,
                    free,
                    of_farm,
                    unconfirmed,
                }),
                Some(spare) => self.reservations.resource_hold(stock, spare, project, now),
            }
        })
    }

    /// The farm's resources, and then each worker's.
    pub fn resources(&self) -> Vec<api::Resource> {
        let fleet = &self.fleet;
        let of_farm = fleet.resources.keys().map(|name| fleet.stock(name, None));
        let of_workers = fleet.iter().flat_map(|worker| {
            let names = worker.info.resources.keys().chain(worker.admin_state.resources.keys());
            BTreeSet::from_iter(names).into_iter().map(|name| fleet.stock(name, Some(worker)))
        });
        let describe = |stock: Stock| {
            let Used { all: in_use, unconfirmed } = stock.used(None);
            api::Resource {
                name: stock.name.into(),
                worker: stock.worker.map(|worker| worker.info.name.clone()),
                total: stock.total,
                in_use,
                unconfirmed,
                reserved: self.reservations.reserved(stock),
            }
        };
        of_farm.chain(of_workers.filter(|stock| stock.worker.is_some())).map(describe).collect()
    }
}
