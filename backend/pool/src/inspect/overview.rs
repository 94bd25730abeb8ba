//! The farm at a glance.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use tally_model::explain::{BucketMark, HoldKind};
use tally_model::record::{JobCounts, Requirements};
use tally_model::{JobState, ProjectId, Timestamp};
use tally_protocol::api::{self, Bucket, Capacity, HoldCount, Overview, ProjectShare, QueuedSlots};

use super::hold_counts::HoldCounter;
use super::{Inspector, Projects};
use crate::fleet::{Stock, Used, Worker};
use crate::queue::{Class, Gating};

/// The most kinds of worker whose demand is listed.
const BUCKETS_SHOWN: usize = 100;

impl Inspector<'_> {
    pub(crate) fn overview(&self, visible: impl Fn(ProjectId) -> bool, now: Timestamp) -> Overview {
        let (counts, mut other_counts) = (self.counts(&visible), self.graph.counts(|_| true));
        JobState::ALL.iter().for_each(|state| *other_counts.get_mut(*state) -= counts.get(*state));
        let counter = HoldCounter::new(self.0, now);
        let mut holds = counter.count(&visible);
        let entering = counts.queued.saturating_sub(holds.values().sum());
        if entering > 0 {
            *holds.entry(HoldKind::Entering).or_default() += entering;
        }
        let mut holds =
            Vec::from_iter(holds.into_iter().map(|(hold, jobs)| HoldCount { hold, jobs }));
        holds.sort_by_key(|count| (Reverse(count.jobs), count.hold.distance()));
        Overview {
            counts,
            other_counts,
            capacity: self.capacity(|_| true),
            holds,
            approximate: counter.is_exhausted(),
            demand: self.demand(&visible),
        }
    }

    /// The jobs that the visible projects submitted or share.
    pub(crate) fn counts(&self, visible: impl Fn(ProjectId) -> bool) -> JobCounts {
        let mut counts = self.graph.counts(&visible);
        for id in self.graph.borrowed(&visible) {
            *counts.get_mut(self.graph[id].status.state) += 1;
        }
        counts
    }

    fn capacity(&self, counts: impl Fn(&Worker) -> bool) -> Capacity {
        let workers = self.fleet.fastest_first().filter(|worker| counts(worker));
        workers.fold(Capacity::default(), |sum, worker| Capacity {
            workers: sum.workers + 1,
            slots: sum.slots + u64::from(worker.info.slots),
            free_slots: sum.free_slots + u64::from(worker.free_slots()),
        })
    }

    fn demand(&self, visible: impl Fn(ProjectId) -> bool) -> Vec<QueuedSlots> {
        let own = self.queue.demand().filter(|(_, project, _)| visible(*project));
        let own = own.map(|(requirements, _, tally)| (requirements, tally));
        let borrowed = self.graph.borrowed(&visible).into_iter().filter_map(|id| {
            let (_, entry) = self.queue.get(id)?;
            Some((&self.graph[id].definition.requirements, (1, entry.costs.ready_at)))
        });
        let mut demands = BTreeMap::new();
        for (requirements, (jobs, since)) in own.chain(borrowed) {
            let Requirements { ability, system, features, cores, .. } = requirements;
            let demand = demands.entry((system, features, ability)).or_insert_with(|| {
                let (system, features) = (system.clone(), features.clone());
                let kind = Requirements { system, features, ..Requirements::of(*ability) };
                let capacity = self.capacity(|worker| worker.mismatch(&kind, 0).is_none());
                let Requirements { ability, system, features, .. } = kind;
                QueuedSlots { ability, system, features, jobs: 0, slots: 0, since, capacity }
            });
            demand.jobs += jobs;
            demand.slots += jobs * u64::from(*cores);
            demand.since = demand.since.min(since);
        }
        let mut demands = Vec::from_iter(demands.into_values());
        let pressure = |demand: &QueuedSlots| demand.slots as f64 / demand.capacity.slots as f64;
        demands.sort_by(|left, right| {
            pressure(right).total_cmp(&pressure(left)).then(right.jobs.cmp(&left.jobs))
        });
        demands
    }

    pub(crate) fn shares(&self, projects: &Projects, now: Timestamp) -> Vec<ProjectShare> {
        let share = |id| self.history.fairness().share(id, self.fleet, self.settings, now);
        let shares =
            projects.iter().map(|(id, name)| ProjectShare { project: name.clone(), ..share(*id) });
        let mut shares = Vec::from_iter(shares);
        shares.sort_by(|left, right| left.service.total_cmp(&right.service));
        shares
    }

    pub(crate) fn resources(&self) -> Vec<api::Resource> {
        let fleet = self.fleet;
        let of_farm = fleet.farm_resources().keys().map(|name| fleet.stock(name, None));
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
                reserved: self.controls.reservations.reserved(stock),
            }
        };
        of_farm.chain(of_workers.filter(|stock| stock.worker.is_some())).map(describe).collect()
    }

    pub(crate) fn effort(&self, projects: &Projects, now: Timestamp) -> api::Effort {
        let buckets =
            self.queue.buckets().filter(|(class, _)| projects.contains_key(&class.project));
        let mut buckets = Vec::from_iter(buckets);
        buckets.sort_by_key(|(_, tree)| Reverse(tree.len));
        let buckets = buckets.into_iter().take(BUCKETS_SHOWN).map(|(class, tree)| Bucket {
            project: projects[&class.project].clone(),
            kind: class.kind,
            // A stand-in may be that of another project.
            requirements: self.graph[tree.extremes.lowest_id].definition.requirements.clone(),
            marks: marks(class).map(|mark| mark.to_string()).collect(),
            jobs: tree.len,
            since: tree.extremes.best.ready_at,
        });
        api::Effort {
            bucket_count: self.queue.buckets().count() as u64,
            buckets: buckets.collect(),
            ..self.matcher.budget().report(self.settings.effort, now)
        }
    }
}

fn marks(class: &Class) -> impl Iterator<Item = BucketMark> {
    let urgency = class.urgency;
    let marks = [
        (urgency.prioritized, BucketMark::Prioritized),
        (urgency.build_request, BucketMark::Requested),
        (urgency.imported, BucketMark::Imported),
        (urgency.cohort, BucketMark::Cohort),
        (urgency.barred, BucketMark::SubmitterBarred),
        (class.gating != Gating::Open, BucketMark::NotActivated),
        (!class.failed_on.is_empty(), BucketMark::FailedBefore),
        (class.has_inputs, BucketMark::WithInputs),
        (!class.known_time, BucketMark::NoHistory),
        (class.is_mixed, BucketMark::Mixed),
        (urgency.priority != 0, BucketMark::Priority(urgency.priority)),
    ];
    marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark))
}
