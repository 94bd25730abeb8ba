//! The workers, and what follows from all of them together.

mod attempt;
mod holdings;
mod worker;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{replace, take};
use std::ops::Index;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tally_model::record::{
    Admission, AttemptContext, Requirements, UnconfirmedRecord, WorkerRecord,
};
use tally_model::{AttemptId, JobId, ProjectId, Timestamp, WorkerId};

pub(crate) use attempt::Attempt;
pub(crate) use holdings::{Counts as ResourceCounts, Holder, Holdings, Used};
pub(crate) use worker::{Bench, Kept, Load, Room, Worker};

const TYPICAL_CPU_SCORE: f64 = 1000.0;
/// A guess at a job's memory is capped at this many tenths of what a worker has free when idle.
const GUESS_CAP_TENTHS: u64 = 9;

#[derive(Default)]
pub(crate) struct Fleet {
    workers: BTreeMap<WorkerId, Worker>,
    by_name: FxHashMap<String, WorkerId>,
    attempts: FxHashMap<AttemptId, WorkerId>,
    /// How many the farm as a whole has of each counted resource.
    pub(crate) resources: ResourceCounts,
    pub(crate) holdings: Holdings,
    /// The predicted milliseconds of the running attempts.
    project_work: FxHashMap<ProjectId, u64>,
    work: u64,

    // `edit` keeps these equal to the sum of the workers' loads.
    pub(crate) counts: Counts,
    available: BTreeSet<WorkerId>,
    by_idle_memory: BTreeSet<(u64, WorkerId)>,
    by_speed: BTreeSet<(u64, WorkerId)>,
    keepers: BTreeSet<(JobId, WorkerId)>,
    deadlines: BTreeSet<(Timestamp, WorkerId)>,

    /// Workers whose best job may have changed since they were last offered one.
    stale: BTreeSet<WorkerId>,
    all_stale: bool,
}

/// Workers and attempts, counted as the rules want them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub(crate) workers: u32,
    pub(crate) idle_workers: u32,
    pub(crate) downloads: u32,
    pub(crate) uploads: u32,
}

impl Index<WorkerId> for Fleet {
    type Output = Worker;

    fn index(&self, id: WorkerId) -> &Worker {
        &self.workers[&id]
    }
}

impl Fleet {
    pub(crate) fn new(resources: ResourceCounts) -> Self {
        Self { resources, ..Self::default() }
    }

    pub(crate) fn get(&self, id: WorkerId) -> Option<&Worker> {
        self.workers.get(&id)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Worker> {
        self.by_name.get(name).map(|id| &self[*id])
    }

    /// The workers that have not been removed.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Worker> + Clone {
        self.workers.values().filter(|worker| worker.admin_state.admission != Admission::Removed)
    }

    pub(crate) fn removed(&self) -> impl Iterator<Item = &Worker> {
        self.workers.values().filter(|worker| worker.admin_state.admission == Admission::Removed)
    }

    /// The workers that take work and have a free slot.
    pub(crate) fn available(&self) -> impl ExactSizeIterator<Item = &Worker> {
        self.available.iter().map(|id| &self[*id])
    }

    /// The workers that take work.
    pub(crate) fn fastest_first(&self) -> impl Iterator<Item = &Worker> {
        self.by_speed.iter().rev().map(|(_, id)| &self[*id])
    }

    /// The score that turns work into seconds: that of the fastest worker, or a typical one.
    pub(crate) fn best_cpu_score(&self) -> f64 {
        let fastest = self.by_speed.last().map(|(speed, _)| f64::from_bits(*speed));
        fastest.filter(|score| *score > 0.0).unwrap_or(TYPICAL_CPU_SCORE)
    }

    /// The score that is as many times below the fastest worker's as it is above the slowest's.
    pub(crate) fn middle_cpu_score(&self) -> Option<f64> {
        let (slowest, _) = self.by_speed.range((1, WorkerId(i64::MIN))..).next()?;
        Some((f64::from_bits(*slowest) * self.best_cpu_score()).sqrt())
    }

    pub(crate) fn next_id(&self) -> WorkerId {
        WorkerId(self.workers.last_key_value().map_or(0, |(id, _)| id.0) + 1)
    }

    /// Adds a worker, which is offline until it calls.
    pub(crate) fn add(&mut self, record: WorkerRecord, abandon_after: Option<Duration>) {
        let id = record.id;
        record
            .admin_state
            .unconfirmed
            .iter()
            .for_each(|unconfirmed| self.holdings.take(unconfirmed.into()));
        self.by_name.insert(record.info.name.clone(), record.id);
        self.workers.insert(id, Worker::new(record));
        self.edit(id, |worker| worker.abandon_after = abandon_after);
    }

    /// The one way to change a worker, so that nothing derived from it can go stale.
    pub(crate) fn edit<R>(&mut self, id: WorkerId, change: impl FnOnce(&mut Worker) -> R) -> R {
        fn reindex<K: Ord>(index: &mut BTreeSet<K>, before: Option<K>, after: Option<K>) -> bool {
            let changed = before != after;
            if changed {
                before.map(|key| index.remove(&key));
                index.extend(after);
            }
            changed
        }

        let worker = self.workers.get_mut(&id).expect("a removed worker keeps its place");
        let result = change(worker);
        let after = worker.measure_load();
        let before = replace(&mut worker.load, after);

        let (counts, old, new) = (&mut self.counts, before.counts, after.counts);
        counts.workers = counts.workers + new.workers - old.workers;
        counts.idle_workers = counts.idle_workers + new.idle_workers - old.idle_workers;
        counts.downloads = counts.downloads + new.downloads - old.downloads;
        counts.uploads = counts.uploads + new.uploads - old.uploads;
        let with_id = |load: Load| {
            (
                load.available.then_some(id),
                load.idle_free_bytes.map(|bytes| (bytes, id)),
                load.view.kept.map(|kept| (JobId(kept.job), id)),
                load.deadline.map(|deadline| (deadline, id)),
                load.speed.map(|speed| (speed, id)),
            )
        };
        let (before, after) = (with_id(before), with_id(after));
        self.all_stale |= old != new;
        self.all_stale |= reindex(&mut self.available, before.0, after.0);
        self.all_stale |= reindex(&mut self.by_idle_memory, before.1, after.1);
        self.all_stale |= reindex(&mut self.keepers, before.2, after.2);
        self.all_stale |= reindex(&mut self.by_speed, before.4, after.4);
        reindex(&mut self.deadlines, before.3, after.3);
        result
    }

    pub(crate) fn add_attempt(&mut self, mut attempt: Attempt, now: Timestamp) {
        let (id, worker, project) = (attempt.record.id, attempt.record.worker, attempt.project());
        self.attempts.insert(id, worker);
        *self.project_work.entry(project).or_default() += attempt.work();
        self.work += attempt.work();
        self.holdings.take((&attempt.record.context).into());
        self.edit(worker, |worker| {
            attempt.crowding_at_start = worker.advance_crowding(now);
            worker.attempts.insert(id, attempt);
        });
        self.reconsider(worker);
        self.reconsider_all();
    }

    /// Takes an attempt off its worker. Also returns how many builds ran beside it on average.
    pub(crate) fn remove_attempt(&mut self, id: AttemptId, now: Timestamp) -> (Attempt, f64) {
        let worker = self.attempts.remove(&id).expect("only active attempts end");
        let (crowding, attempt) =
            self.edit(worker, |worker| (worker.advance_crowding(now), worker.attempts.remove(&id)));
        let attempt = attempt.expect("an active attempt is on its worker");
        *self.project_work.entry(attempt.project()).or_default() -= attempt.work();
        self.work -= attempt.work();
        self.holdings.release((&attempt.record.context).into());
        self.reconsider_all();
        let neighbours = crowding.mean_builds_since(attempt.crowding_at_start) - 1.0;
        (attempt, neighbours.max(0.0))
    }

    /// Has an attempt count for another project. Returns its new context.
    pub(crate) fn rebill(&mut self, id: AttemptId, project: ProjectId) -> AttemptContext {
        let (former, work, context) = self.edit(self.attempts[&id], |worker| {
            let attempt = worker.attempts.get_mut(&id).expect("an active attempt is on its worker");
            let former = attempt.record.context.clone();
            attempt.record.context.project = project;
            (former, attempt.work(), attempt.record.context.clone())
        });
        self.holdings.release((&former).into());
        self.holdings.take((&context).into());
        *self.project_work.entry(former.project).or_default() -= work;
        *self.project_work.entry(project).or_default() += work;
        self.reconsider_all();
        context
    }

    pub(crate) fn add_unconfirmed(&mut self, worker: WorkerId, unconfirmed: UnconfirmedRecord) {
        self.holdings.take((&unconfirmed).into());
        self.edit(worker, |worker| worker.admin_state.unconfirmed.push(unconfirmed));
    }

    /// Lets go of some of a worker's doubts. Returns whether there were any.
    pub(crate) fn release_unconfirmed(
        &mut self,
        id: WorkerId,
        settled: impl Fn(&UnconfirmedRecord) -> bool,
    ) -> bool {
        if !self[id].admin_state.unconfirmed.iter().any(&settled) {
            return false;
        }
        let released: Vec<_> = self.edit(id, |worker| {
            worker
                .admin_state
                .unconfirmed
                .extract_if(.., |unconfirmed| settled(unconfirmed))
                .collect()
        });
        released.iter().for_each(|unconfirmed| self.holdings.release(unconfirmed.into()));
        self.reconsider_all();
        true
    }

    pub(crate) fn worker_of(&self, attempt: AttemptId) -> Option<&Worker> {
        self.attempts.get(&attempt).map(|id| &self[*id])
    }

    /// The predicted time of a project's running attempts, or of all.
    pub(crate) fn running_secs(&self, project: Option<ProjectId>) -> f64 {
        let of_project = |project| self.project_work.get(&project).copied().unwrap_or(0);
        project.map_or(self.work, of_project) as f64 / 1000.0
    }

    /// The most memory that a guess may ask for, so that a guess alone never parks a job.
    pub(crate) fn guess_cap_bytes(&self, requirements: &Requirements) -> u64 {
        let mut largest_first = self.by_idle_memory.iter().rev();
        let capable = largest_first.find(|(_, id)| self[*id].misfit(requirements, 0).is_none());
        capable.map_or(u64::MAX, |(bytes, _)| bytes / 10 * GUESS_CAP_TENTHS)
    }

    /// The worker that keeps room for a job.
    pub(crate) fn keeper(&self, job: JobId) -> Option<&Worker> {
        let (kept, worker) = self.keepers.range((job, WorkerId(i64::MIN))..).next()?;
        (*kept == job).then(|| &self[*worker])
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }

    pub(crate) fn overdue(&self, now: Timestamp) -> Vec<WorkerId> {
        self.deadlines.range(..=(now, WorkerId(i64::MAX))).map(|(_, id)| *id).collect()
    }

    pub(crate) fn reconsider(&mut self, id: WorkerId) {
        self.stale.insert(id);
    }

    pub(crate) fn reconsider_all(&mut self) {
        self.all_stale = true;
    }

    /// The workers to reconsider. With nothing queued, what others did is of no concern to them.
    pub(crate) fn take_stale(&mut self, anything_queued: bool) -> Vec<WorkerId> {
        let mut stale = take(&mut self.stale);
        if take(&mut self.all_stale) && anything_queued {
            stale.extend(&self.available);
        }
        stale.into_iter().collect()
    }
}
