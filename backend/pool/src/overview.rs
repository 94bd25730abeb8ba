//! The farm and its workers at a glance.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tally_model::explain::HoldKind;
use tally_model::record::{JobCounts, Requirements};
use tally_model::{JobId, JobState, ProjectId, Timestamp};
use tally_protocol::api::{
    self, ActiveAttempt, Capacity, HoldCount, Overview, QueuedSlots, UnconfirmedAttempt,
    WorkerState,
};

use crate::Pool;
use crate::census::Census;
use crate::filter::Absence;
use crate::fleet::{Attempt, Worker};

/// The most kinds of worker whose demand is listed.
const MAX_DEMANDS: usize = 100;

impl Pool {
    /// What the visible projects have queued, what holds it, and which workers it lacks.
    pub fn overview(&self, visible: impl Fn(ProjectId) -> bool, now: Timestamp) -> Overview {
        let (counts, mut other_counts) = (self.counts(&visible), self.graph.counts(|_| true));
        JobState::ALL.iter().for_each(|state| *other_counts.get_mut(*state) -= counts.get(*state));
        let census = Census::new(self, now);
        let mut holds = census.count(&visible);
        let entering = counts.queued.saturating_sub(holds.values().sum());
        if entering > 0 {
            *holds.entry(HoldKind::Entering).or_default() += entering;
        }
        let mut holds =
            Vec::from_iter(holds.into_iter().map(|(hold, jobs)| HoldCount { hold, jobs }));
        holds.sort_by_key(|count| Reverse(count.jobs));
        Overview {
            counts,
            other_counts,
            capacity: self.capacity(|_| true),
            holds,
            approximate: census.is_exhausted(),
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
        let own = self.queue.buckets().filter(|(class, _)| visible(class.project));
        let own = own.map(|(class, tree)| (class, tree.len, tree.envelope.best.ready_at));
        let borrowed =
            self.graph.borrowed(&visible).into_iter().filter_map(|id| self.queue.get(id));
        let borrowed = borrowed.map(|(class, entry)| (class, 1, entry.traits.ready_at));
        let mut demands = BTreeMap::new();
        for (class, jobs, since) in own.chain(borrowed) {
            let Requirements { ability, system, features, cores, .. } = &class.requirements;
            let demand = demands.entry((system, features, ability)).or_insert_with(|| {
                let (system, features) = (system.clone(), features.clone());
                let kind = Requirements { system, features, ..Requirements::of(*ability) };
                let capacity = self.capacity(|worker| worker.misfit(&kind, 0).is_none());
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
        demands.truncate(MAX_DEMANDS);
        demands
    }

    /// Every worker by id, with its attempts in the visible projects.
    pub fn workers(
        &self,
        visible: impl Fn(ProjectId) -> bool,
        _now: Timestamp,
    ) -> Vec<api::Worker> {
        let describe = |worker: &Worker| {
            let sees = |job| self.graph.visible_run(job, &visible).is_some();
            let (attempts, others): (Vec<_>, Vec<_>) = worker
                .attempts
                .values()
                .partition(|attempt| visible(attempt.project()) || sees(attempt.record.job));
            let admin_state = &worker.admin_state;
            let projects = admin_state.projects.iter().filter(|(id, _)| visible(**id));
            let unconfirmed =
                admin_state.unconfirmed.iter().map(|unconfirmed| UnconfirmedAttempt {
                    job: visible(unconfirmed.project).then_some(unconfirmed.job),
                    since: unconfirmed.since,
                });
            api::Worker {
                id: worker.id,
                info: worker.info.clone(),
                state: match worker.absence() {
                    Some(Absence::Offline { .. }) => WorkerState::Offline,
                    Some(Absence::LowDisk { .. }) => WorkerState::LowDisk,
                    Some(Absence::Unapproved) => WorkerState::Unapproved,
                    Some(Absence::Paused(_)) => WorkerState::Paused,
                    Some(Absence::Draining) => WorkerState::Draining,
                    Some(Absence::Benched(_)) => WorkerState::Benched,
                    None if worker.load.used_slots == 0 => WorkerState::Idle,
                    None => WorkerState::Busy,
                },
                admission: admin_state.admission,
                note: admin_state.note.clone(),
                projects: (!admin_state.projects.is_empty())
                    .then(|| projects.map(|(_, name)| name.clone()).collect()),
                unconfirmed: unconfirmed.collect(),
                fault: worker.bench.as_ref().map(|bench| bench.fault_for(&visible)),
                seen_at: worker.seen_at,
                used_slots: worker.load.used_slots,
                metrics: worker.metrics,
                reserved_bytes: worker.load.view.reservations.reserved_bytes,
                kept: worker.kept.map(|kept| api::Kept {
                    job: sees(kept.job).then_some(kept.job),
                    bytes: kept.need.bytes,
                    cores: kept.need.cores,
                    starts_at: kept.starts_at,
                }),
                download_bps: worker.speeds.download_bps,
                upload_bps: worker.speeds.upload_bps,
                disk_bps: worker.speeds.disk_bps,
                attempts: attempts
                    .into_iter()
                    .map(|attempt| self.active_attempt(attempt))
                    .collect(),
                other_attempts: others.len() as u32,
            }
        };
        self.fleet.iter().map(describe).collect()
    }

    /// The attempt of a job that is running.
    pub fn attempt_of(&self, job: JobId) -> Option<ActiveAttempt> {
        let worker = &self.fleet[self.graph.get(job)?.running_on()?];
        worker
            .attempts
            .values()
            .rfind(|attempt| attempt.record.job == job)
            .map(|it| self.active_attempt(it))
    }

    fn active_attempt(&self, attempt: &Attempt) -> ActiveAttempt {
        let record = &attempt.record;
        ActiveAttempt {
            id: record.id,
            job: record.job,
            name: (!attempt.stopping).then(|| self.graph[record.job].definition.name().to_owned()),
            stage: attempt.stage,
            stage_since: attempt.stage_since,
            started_at: record.started_at,
            predicted_secs: record.context.predicted_secs,
            reserved_bytes: attempt.reserved_bytes(),
        }
    }
}
