//! Why the fleet has no worker at all for a job.

use tally_model::explain::{Need, ScarceNeeds, Shortage};
use tally_model::record::Requirements;
use tally_model::units::Span;
use tally_model::{Timestamp, WorkerId};

use super::Fleet;
use super::worker::Worker;

impl Fleet {
    /// Why no worker that is online could ever run a job, if that is so.
    pub(crate) fn shortage(
        &self,
        (wanted, memory_bytes): (&Requirements, u64),
        now: Timestamp,
    ) -> Option<Shortage> {
        let resources = &wanted.resources;
        for (resource, &wanted) in resources {
            if let Some(&total) = self.resources.get(resource).filter(|total| **total < wanted) {
                return Some(Shortage::FarmResource { resource: resource.clone(), wanted, total });
            }
        }
        let is_capable = |worker: &&Worker| self.is_capable(worker, (wanted, memory_bytes));
        let capable = self.iter().filter(is_capable);
        if capable.clone().any(|worker| worker.is_online()) {
            return None;
        }
        let needs = self.scarce_needs(wanted, memory_bytes);
        Some(match capable.max_by_key(|worker| worker.seen_at) {
            Some(worker) => {
                let silent = Span(now.since(worker.seen_at));
                Shortage::Offline { needs, worker: worker.info.name.clone(), silent }
            }
            None => match self.removed().find(is_capable) {
                Some(worker) => Shortage::Removed { needs, worker: worker.info.name.clone() },
                None => Shortage::Absent { needs },
            },
        })
    }

    /// Why no worker that is online takes a job, if that is for its not being a superuser's.
    pub(crate) fn superusers_only(&self, needs: (&Requirements, u64)) -> Option<Shortage> {
        let ability = needs.0.ability;
        let mut capable = self.iter().filter(|it| it.is_online() && self.is_capable(it, needs));
        let name = &capable.clone().next()?.info.name;
        capable
            .all(|worker| worker.info.superusers_only.contains(&ability))
            .then(|| Shortage::SuperusersOnly { worker: name.clone(), ability })
    }

    /// Whether a worker could run a job if it were online and idle.
    pub(crate) fn is_capable(
        &self,
        worker: &Worker,
        (wanted, memory_bytes): (&Requirements, u64),
    ) -> bool {
        worker.mismatch(wanted, memory_bytes).is_none()
            && self.resource_mismatch(worker, &wanted.resources).is_none()
    }

    /// Whether a registered worker that could run a job has more memory than this one.
    pub(crate) fn has_larger(&self, than: WorkerId, needs: (&Requirements, u64)) -> bool {
        let bytes = self[than].metrics.memory_total_bytes;
        self.iter().any(|it| it.metrics.memory_total_bytes > bytes && self.is_capable(it, needs))
    }

    /// What a job needs that some worker lacks.
    fn scarce_needs(&self, wanted: &Requirements, memory_bytes: u64) -> ScarceNeeds {
        let placement = wanted.placement.as_deref().cloned().unwrap_or_default();
        let own_resources =
            wanted.resources.iter().filter(|(name, _)| !self.resources.contains_key(*name));
        let needs = (wanted.system.iter().cloned().map(Need::System))
            .chain(wanted.features.iter().cloned().map(Need::Feature))
            .chain(own_resources.map(|(name, count)| Need::Resource(name.clone(), *count)))
            .chain(placement.programs.into_iter().map(Need::Program))
            .chain((wanted.cores > 1).then_some(Need::Slots(wanted.cores)))
            .chain((memory_bytes > 0).then_some(Need::Memory(memory_bytes)));
        let is_scarce = |need: &Need| {
            self.iter().next().is_none() || !self.iter().all(|worker| meets(worker, need))
        };
        ScarceNeeds {
            needs: needs.filter(is_scarce).collect(),
            among: placement.workers,
            avoid: placement.avoid,
            ability: Some(wanted.ability)
                .filter(|ability| !self.iter().all(|it| it.info.is_able(*ability))),
            unmet_mandatory_feature: self
                .iter()
                .any(|it| it.unmet_mandatory_feature(wanted).is_some()),
        }
    }
}

fn meets(worker: &Worker, need: &Need) -> bool {
    match need {
        Need::System(system) => worker.info.systems.contains(system),
        Need::Feature(feature) => worker.info.features.contains(feature),
        Need::Resource(name, count) => worker.count_of(name) >= *count,
        Need::Program(program) => worker.info.programs.get(program) != Some(&false),
        Need::Slots(slots) => worker.info.slots >= *slots,
        Need::Memory(bytes) => worker.memory_mismatch(*bytes).is_none(),
    }
}
