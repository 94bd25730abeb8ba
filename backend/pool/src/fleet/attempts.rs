//! Putting attempts on workers and taking them off.

use tally_model::record::{AttemptRecord, UnconfirmedRecord};
use tally_model::worker::Measured;
use tally_model::{AttemptId, JobId, JobState, Outcome, ProjectId, Stage, Timestamp, WorkerId};
use tally_protocol::poll::AttemptResult;

use super::Fleet;
use super::attempt::Attempt;
use super::bench::{Bench, FaultHistory};
use crate::graph::{Graph, Job, Stopped};
use crate::settings::Settings;

impl Fleet {
    /// The id of the latest attempt, or 0.
    pub(crate) fn last_attempt(&self) -> AttemptId {
        AttemptId(self.last_attempt)
    }

    /// Gives out no id up to this one.
    pub(crate) fn use_up_ids(&mut self, last: AttemptId) {
        self.last_attempt = self.last_attempt.max(last.0);
    }

    /// Puts a new attempt on its worker, which gets it with its next reply.
    pub(crate) fn assign(&mut self, mut attempt: Attempt, settings: &Settings, now: Timestamp) {
        let worker = attempt.record.worker;
        attempt.deadline = Some(now + settings.stall_timeout);
        self.use_up_ids(attempt.record.id);
        self.add_attempt(attempt, now);
        self.note_grants(worker, settings);
        self.wake(worker);
    }

    /// Adopts a stored attempt that had not ended, and gives its worker a fresh lease.
    pub(crate) fn restore_attempt(
        &mut self,
        record: AttemptRecord,
        graph: &Graph,
        settings: &Settings,
        now: Timestamp,
    ) {
        let is_current = |job: &&Job| {
            job.status.state == JobState::Running && job.status.attempts == record.number
        };
        let job = graph.get(record.job).filter(is_current);
        let limits =
            record.context.limits.or(job.map(|it| it.definition.limits()).unwrap_or_default());
        // The job of an attempt that is being stopped may be gone. It reserved at least as much.
        let declared_bytes =
            job.map_or(record.context.predicted_bytes, |job| job.definition.memory_bytes);
        let worker = record.worker;
        // Its real stage, and with that its deadline, come with the worker's first call.
        let mut attempt = Attempt::new(record, limits, declared_bytes, Stage::Build, now);
        (attempt.delivered, attempt.stopping) = (true, job.is_none());
        self.add_attempt(attempt, now);
        self.edit(worker, |worker| worker.lease_until = Some(now + settings.lease));
    }

    fn add_attempt(&mut self, mut attempt: Attempt, now: Timestamp) {
        let (id, worker, project) = (attempt.record.id, attempt.record.worker, attempt.project());
        self.attempts.insert(id, worker);
        *self.project_work.entry(project).or_default() += attempt.work();
        self.work += attempt.work();
        self.allocated.take((&attempt.record.context).into());
        self.edit(worker, |worker| {
            attempt.concurrency_at_start = worker.advance_concurrency(now);
            worker.attempts.insert(id, attempt);
        });
        self.changes.workers.insert(worker);
        self.changes.shared = true;
    }

    /// Takes an attempt off its worker. Also returns how many builds ran beside it on average.
    pub(crate) fn remove_attempt(
        &mut self,
        id: AttemptId,
        measured: &Measured,
        now: Timestamp,
    ) -> (Attempt, f64) {
        let worker = self.attempts.remove(&id).expect("only active attempts end");
        let (concurrency, attempt) = self.edit(worker, |worker| {
            let (concurrency, attempt) =
                (worker.advance_concurrency(now), worker.attempts.remove(&id));
            if attempt.as_ref().is_some_and(Attempt::is_build) {
                worker.pace.note(measured);
            }
            (concurrency, attempt)
        });
        let attempt = attempt.expect("an active attempt is on its worker");
        *self.project_work.entry(attempt.project()).or_default() -= attempt.work();
        self.work -= attempt.work();
        self.allocated.release((&attempt.record.context).into());
        self.changes.shared = true;
        let neighbours = concurrency.mean_builds_since(attempt.concurrency_at_start) - 1.0;
        (attempt, neighbours.max(0.0))
    }

    /// Tells workers to stop these jobs. Each attempt keeps its slots until its worker confirms.
    pub(crate) fn stop_attempts(&mut self, jobs: Stopped) {
        for (job, worker) in jobs.into_iter().filter_map(|(job, worker)| Some((job, worker?))) {
            self.edit(worker, |worker| {
                worker.attempts.values_mut().for_each(|it| it.stopping |= it.record.job == job)
            });
            self.wake(worker);
        }
    }

    /// Tells a worker to hand back an attempt that is waiting for its slot.
    pub(crate) fn recall(&mut self, id: AttemptId, why: &'static str) {
        let worker = self.attempts[&id];
        self.edit(worker, |worker| {
            _ = worker.attempts.entry(id).and_modify(|it| it.recall = Some(why))
        });
        self.wake(worker);
    }

    /// Has a running attempt count for its job's owner, if its own project no longer wants it.
    pub(crate) fn review_bill(&mut self, graph: &Graph, id: JobId) {
        let job = &graph[id];
        let Some(attempt) = job.running_on().and_then(|it| self[it].attempt_of(id)) else {
            return;
        };
        if graph.visible_run(id, |project| project == attempt.project()).is_none() {
            self.rebill(attempt.record.id, job.project);
        }
    }

    fn rebill(&mut self, id: AttemptId, project: ProjectId) {
        let (former, work, context) = self.edit(self.attempts[&id], |worker| {
            let attempt = worker.attempts.get_mut(&id).expect("an active attempt is on its worker");
            let former = attempt.record.context.clone();
            attempt.record.context.project = project;
            (former, attempt.work(), attempt.record.context.clone())
        });
        self.allocated.release((&former).into());
        self.allocated.take((&context).into());
        *self.project_work.entry(former.project).or_default() -= work;
        *self.project_work.entry(project).or_default() += work;
        self.changes.shared = true;
        self.rebilled.insert(id, context);
    }

    /// Has an attempt that is about to be given up on go on counting against limits.
    pub(crate) fn mark_unconfirmed(&mut self, worker: WorkerId, id: AttemptId, now: Timestamp) {
        let Attempt { record, declared_bytes, .. } = &self[worker].attempts[&id];
        let unconfirmed = UnconfirmedRecord {
            attempt: id,
            job: record.job,
            project: record.context.project,
            cores: record.context.cores,
            declared_bytes: *declared_bytes,
            resources: record.context.resources.clone(),
            indices: record.context.indices.clone(),
            since: now,
        };
        self.allocated.take((&unconfirmed).into());
        self.edit(worker, |worker| worker.admin_state.unconfirmed.push(unconfirmed));
        self.unsaved.insert(worker);
    }

    /// Has some of a worker's unconfirmed attempts stop counting against limits.
    pub(super) fn release_unconfirmed(
        &mut self,
        id: WorkerId,
        settled: impl Fn(&UnconfirmedRecord) -> bool,
    ) {
        if !self[id].admin_state.unconfirmed.iter().any(&settled) {
            return;
        }
        let released: Vec<_> = self.edit(id, |worker| {
            worker
                .admin_state
                .unconfirmed
                .extract_if(.., |unconfirmed| settled(unconfirmed))
                .collect()
        });
        released.iter().for_each(|unconfirmed| self.allocated.release(unconfirmed.into()));
        self.changes.shared = true;
        self.unsaved.insert(id);
    }

    /// Benches a worker if a result is reason enough. Call it before the job takes in the result.
    pub(crate) fn judge_worker(
        &mut self,
        attempt: &AttemptRecord,
        result: &AttemptResult,
        graph: &Graph,
        now: Timestamp,
    ) {
        match result.outcome {
            Outcome::WorkerFault if self[attempt.worker].bench.is_none() => {
                // A job that has gone wrong before is the likelier cause.
                let had_no_trouble = graph[attempt.job].status.progress.failed_on.is_empty();
                self.edit(attempt.worker, |worker| {
                    let package = &attempt.context.history;
                    if result.blameless || (had_no_trouble && worker.faults.add(package)) {
                        let until = now + worker.faults.next_bench_time();
                        let (fault, project) = (result.message.clone(), attempt.context.project);
                        worker.bench = Some(Bench { fault, project, until });
                    }
                });
            }
            Outcome::Succeeded => {
                self.edit(attempt.worker, |worker| worker.faults = FaultHistory::default());
            }
            _ => {}
        }
    }
}
