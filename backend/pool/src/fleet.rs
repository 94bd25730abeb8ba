//! The workers, and what follows from all of them together.

mod admin;
mod allocated;
mod attempt;
mod attempts;
mod bench;
mod calls;
mod expiry;
mod filter;
mod identity;
mod matching_state;
mod next_slot;
mod reports;
mod resources;
mod shortage;
mod worker;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{replace, take};
use std::ops::Index;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tally_estimator::Speeds;
use tally_model::record::{Admission, AttemptContext, LastIds, Requirements, WorkerRecord};
use tally_model::{AttemptId, JobId, ProjectId, Timestamp, WorkerId};

use crate::effects::Effects;
use crate::settings::Settings;
pub(crate) use allocated::Used;
use allocated::{Allocated, ResourceCounts};
pub(crate) use attempt::Attempt;
pub(crate) use filter::{Fit, Unavailability};
pub(crate) use identity::Caller;
pub(crate) use matching_state::{Alternative, Kept, MatchingState, Room};
pub(crate) use reports::QUESTIONS_AHEAD;
pub(crate) use resources::Stock;
pub(crate) use worker::Worker;
use worker::{Counts, Load};

const TYPICAL_CPU_SCORE: f64 = 1000.0;
/// A guess at a job's memory is capped at this many tenths of what a worker has free when idle.
const GUESS_CAP_TENTHS: u64 = 9;

#[derive(Default)]
pub(crate) struct Fleet {
    workers: BTreeMap<WorkerId, Worker>,
    by_name: FxHashMap<String, WorkerId>,
    attempts: FxHashMap<AttemptId, WorkerId>,
    /// How many the farm as a whole has of each counted resource.
    resources: ResourceCounts,
    allocated: Allocated,
    /// The predicted milliseconds of the running attempts.
    project_work: FxHashMap<ProjectId, u64>,
    work: u64,
    last_attempt: i64,

    // `edit` keeps these equal to the sum of the workers' loads.
    counts: Counts,
    available: BTreeSet<WorkerId>,
    with_waiting: BTreeSet<WorkerId>,
    by_idle_memory: BTreeSet<(u64, WorkerId)>,
    by_speed: BTreeSet<(u64, WorkerId)>,
    keepers: BTreeSet<(JobId, WorkerId)>,
    deadlines: BTreeSet<(Timestamp, WorkerId)>,

    changes: FleetChanges,
    /// The workers that may suit other requirements than when the queue last followed.
    new_offers: BTreeSet<WorkerId>,
    // What the next flush hands over.
    unsaved: BTreeSet<WorkerId>,
    peaks: BTreeMap<AttemptId, u64>,
    rebilled: BTreeMap<AttemptId, AttemptContext>,
    woken: BTreeSet<WorkerId>,
}

/// What has happened in the fleet that may change which job a worker should take.
#[derive(Default)]
pub(crate) struct FleetChanges {
    /// The workers whose own state has changed.
    pub(crate) workers: BTreeSet<WorkerId>,
    /// Whether something has changed that other workers' choices depend on.
    pub(crate) shared: bool,
}

impl Index<WorkerId> for Fleet {
    type Output = Worker;

    fn index(&self, id: WorkerId) -> &Worker {
        &self.workers[&id]
    }
}

impl Fleet {
    pub(crate) fn configure(&mut self, settings: &Settings) {
        if replace(&mut self.resources, settings.resources.clone()) != self.resources {
            self.new_offers.extend(self.ids());
        }
        self.edit_all(|worker| worker.abandon_after = settings.abandon_after);
    }

    /// Takes in the stored workers, which are offline until they call.
    pub(crate) fn restore(
        &mut self,
        workers: Vec<WorkerRecord>,
        last: &LastIds,
        settings: &Settings,
    ) {
        self.last_attempt = last.attempt;
        workers.into_iter().for_each(|worker| self.add(worker, settings.abandon_after));
    }

    pub(crate) fn get(&self, id: WorkerId) -> Option<&Worker> {
        self.workers.get(&id)
    }

    fn named(&self, name: &str) -> Option<&Worker> {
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

    /// The workers that have attempts which were assigned ahead and have no slot yet.
    pub(crate) fn with_waiting(&self) -> impl Iterator<Item = &Worker> {
        self.with_waiting.iter().map(|id| &self[*id])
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

    pub(crate) fn counts(&self) -> Counts {
        self.counts
    }

    pub(crate) fn allocated(&self) -> &Allocated {
        &self.allocated
    }

    pub(crate) fn farm_resources(&self) -> &ResourceCounts {
        &self.resources
    }

    pub(crate) fn len(&self) -> usize {
        self.workers.len()
    }

    pub(crate) fn ids(&self) -> Vec<WorkerId> {
        self.iter().map(|worker| worker.id).collect()
    }

    fn next_id(&self) -> WorkerId {
        WorkerId(self.workers.last_key_value().map_or(0, |(id, _)| id.0) + 1)
    }

    /// Adds a worker, which is offline until it calls.
    fn add(&mut self, record: WorkerRecord, abandon_after: Option<Duration>) {
        let id = record.id;
        record
            .admin_state
            .unconfirmed
            .iter()
            .for_each(|unconfirmed| self.allocated.take(unconfirmed.into()));
        self.by_name.insert(record.info.name.clone(), record.id);
        self.workers.insert(id, Worker::new(record));
        self.edit(id, |worker| worker.abandon_after = abandon_after);
        self.note_offer(id);
    }

    /// Follows a change in what a worker says of itself, or in what superusers say of it.
    fn note_offer(&mut self, id: WorkerId) {
        self.new_offers.insert(id);
        self.edit(id, Worker::gather_labels);
    }

    pub(crate) fn take_new_offers(&mut self) -> BTreeSet<WorkerId> {
        take(&mut self.new_offers)
    }

    /// The one way to change a worker, so that nothing derived from it can go stale.
    fn edit<R>(&mut self, id: WorkerId, change: impl FnOnce(&mut Worker) -> R) -> R {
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
                (load.waiting > 0).then_some(id),
            )
        };
        let (before, after) = (with_id(before), with_id(after));
        self.changes.shared |= old != new;
        self.changes.shared |= reindex(&mut self.available, before.0, after.0);
        self.changes.shared |= reindex(&mut self.by_idle_memory, before.1, after.1);
        self.changes.shared |= reindex(&mut self.keepers, before.2, after.2);
        self.changes.shared |= reindex(&mut self.by_speed, before.4, after.4);
        reindex(&mut self.deadlines, before.3, after.3);
        reindex(&mut self.with_waiting, before.5, after.5);
        result
    }

    fn edit_all(&mut self, change: impl Fn(&mut Worker)) {
        self.ids().into_iter().for_each(|id| self.edit(id, &change));
        self.changes.shared = true;
    }

    /// Changes what matching notes on a worker. No other part of a worker can be changed from
    /// outside.
    pub(crate) fn edit_matching<R>(
        &mut self,
        id: WorkerId,
        change: impl FnOnce(&mut MatchingState) -> R,
    ) -> R {
        self.edit(id, |worker| change(&mut worker.matching))
    }

    pub(crate) fn stop_keeping_for(&mut self, job: JobId) {
        if let Some(keeper) = self.keeper(job).map(|worker| worker.id) {
            self.edit(keeper, |worker| worker.matching.kept = None);
        }
    }

    /// Ends the wait of the workers that were about to start a job when a gate was asked about it.
    pub(crate) fn stop_awaiting_gate(&mut self, job: JobId) {
        let awaits =
            |worker: &&Worker| worker.matching.awaiting_gate.is_some_and(|(other, _)| other == job);
        for id in Vec::from_iter(self.iter().filter(awaits).map(|worker| worker.id)) {
            self.edit_matching(id, |state| state.awaiting_gate = None);
        }
    }

    pub(crate) fn set_speeds(&mut self, id: WorkerId, speeds: Speeds) {
        self.edit(id, |worker| worker.speeds = speeds);
    }

    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp) + Copy) {
        self.edit_all(|worker| worker.step_clock(step));
        self.unsaved.extend(self.ids());
    }

    /// Has a worker's waiting call answered after the next commit.
    pub(crate) fn wake(&mut self, id: WorkerId) {
        self.woken.insert(id);
    }

    pub(crate) fn wake_all(&mut self) {
        self.woken.extend(self.by_speed.iter().map(|(_, id)| *id));
    }

    pub(crate) fn take_changes(&mut self) -> FleetChanges {
        take(&mut self.changes)
    }

    /// Hands over what is to be stored, and whom to answer.
    pub(crate) fn flush(&mut self, effects: &mut Effects) {
        let changes = &mut effects.changes;
        changes.workers.extend(take(&mut self.unsaved).into_iter().map(|id| self[id].record()));
        changes.peaks.extend(take(&mut self.peaks));
        changes.rebilled_attempts.extend(take(&mut self.rebilled));
        effects.woken.extend(take(&mut self.woken));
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
        let capable = largest_first.find(|(_, id)| self[*id].mismatch(requirements, 0).is_none());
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
}
