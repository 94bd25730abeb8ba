//! Carrying on from what was stored.

use tally_model::record::{JobRecord, RunRecord, Saved};
use tally_model::{JobState, RunId, Stage, Timestamp};

use crate::Pool;
use crate::fleet::Attempt;

impl Pool {
    /// Gives a new pool one of the [`Saved::runs`] with all its jobs. Call it for each, in order.
    pub fn restore_run(&mut self, run: RunRecord, mut jobs: Vec<JobRecord>, now: Timestamp) {
        let id = run.id;
        self.graph.add_run(run);
        jobs.retain(|job| !self.graph.restore_left_behind(id, job));
        self.admit(id, &jobs);
        self.attend(id, now);
    }

    /// Gives it the rest. Running attempts are adopted, and their workers get a fresh lease.
    pub fn restore(&mut self, saved: Saved, now: Timestamp) {
        (self.last_ids, self.loaded_at) = (saved.last_ids, Some(now));
        for worker in saved.workers {
            let id = worker.id;
            self.fleet.add(worker, self.settings.abandon_after);
            self.follow_speeds(id);
        }
        self.reservations.restore(saved.reservations);
        for record in saved.attempts {
            let is_current = |job: &&crate::graph::Job| {
                job.status.state == JobState::Running && job.status.attempts == record.number
            };
            let job = self.graph.get(record.job).filter(is_current);
            let limits =
                record.context.limits.or(job.map(|it| it.definition.limits()).unwrap_or_default());
            // The job of an attempt that is being stopped may be gone. It reserved at least as much.
            let declared_bytes =
                job.map_or(record.context.predicted_bytes, |job| job.definition.memory_bytes);
            let worker = record.worker;
            // Its real stage, and with that its deadline, come with the worker's first call.
            let mut attempt = Attempt::new(record, limits, declared_bytes, Stage::Build, now);
            (attempt.delivered, attempt.stopping) = (true, job.is_none());
            self.fleet.add_attempt(attempt, now);
            self.fleet.edit(worker, |worker| worker.lease_until = Some(now + self.settings.lease));
        }
        // Left to the first pass, this would make it a slow one, and earn the farm a long rest.
        self.refresh_farm(now);
        self.follow_graph();
    }

    /// Gives a run its stored jobs as they are, but for those that are held already, and opens it.
    pub(crate) fn admit(&mut self, run: RunId, jobs: &[JobRecord]) {
        let (held, new): (Vec<_>, Vec<_>) =
            jobs.iter().partition(|job| self.graph.get(job.id).is_some());
        self.graph.add_jobs(run, new.iter().copied());
        self.graph.rejoin(run, held.iter().map(|job| job.id).collect());
        self.graph.open(run);
    }
}
