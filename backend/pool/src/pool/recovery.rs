//! Carrying on from what was stored.

use tally_model::record::{AttemptRecord, JobRecord, RunRecord, Saved};
use tally_model::{AttemptId, JobState, Outcome, Timestamp, WorkerId};
use tally_protocol::poll::{AttemptResult, Poll, Ticket};

use super::Pool;
use crate::history::{Checkpoint, Coverage};

impl Pool {
    /// The attempts that the pool has learned from so far.
    pub fn coverage(&self) -> Coverage {
        Coverage::new(&self.fleet, self.controls.restore.last_known(&self.fleet))
    }

    /// All that the pool has learned from attempts.
    pub fn checkpoint(&self) -> Checkpoint {
        self.history.checkpoint(self.coverage())
    }

    /// Gives a new pool what an earlier one had learned.
    pub fn load_checkpoint(&mut self, checkpoint: Checkpoint) -> Coverage {
        self.history.load_checkpoint(checkpoint)
    }

    /// Teaches a new pool a stored attempt. Call it for each, in order, before [`Pool::restore`].
    pub fn learn(&mut self, attempt: &AttemptRecord) {
        self.history.learn(attempt, &self.settings);
    }

    /// Teaches a pool that has loaded a checkpoint what that does not cover of a stored attempt.
    pub fn catch_up(&mut self, known: &Coverage, attempt: &AttemptRecord) {
        self.history.catch_up(known, attempt, &self.settings);
    }

    /// Gives a new pool one of the [`Saved::runs`] with all its jobs. Call it for each, in order.
    pub fn restore_run(&mut self, run: RunRecord, jobs: Vec<JobRecord>, now: Timestamp) {
        let id = run.id;
        self.graph.restore_run(run, jobs);
        self.attend(id, now);
    }

    /// Gives a new pool all that was saved but its runs. Running attempts are adopted, and their
    /// workers get a fresh lease.
    pub fn restore(&mut self, saved: Saved, now: Timestamp) {
        let ids = Vec::from_iter(saved.workers.iter().map(|worker| worker.id));
        self.graph.restore_ids(&saved.last_ids);
        self.fleet.restore(saved.workers, &saved.last_ids, &self.settings);
        ids.into_iter().for_each(|id| self.fleet.set_speeds(id, self.history.speeds(id)));
        self.controls.restore.edit().note_load(now);
        self.controls.reservations.edit().restore(saved.reservations, &saved.last_ids);
        for record in saved.attempts {
            self.fleet.restore_attempt(record, &self.graph, &self.settings, now);
        }
        // Left to the first pass, this would make it a slow one, and earn the farm a long rest.
        self.history.refresh(now);
        self.dispatcher().follow_graph();
    }

    /// Whether an attempt that no worker has might yet turn out to be one that a backup lacks.
    pub fn may_adopt(&self, attempt: AttemptId, now: Timestamp) -> bool {
        self.controls.restore.may_adopt(attempt, &self.fleet, now)
    }

    /// Takes up what a call shows to have been assigned after the backup.
    pub(super) fn adopt_forgotten(&mut self, worker: WorkerId, poll: &Poll, now: Timestamp) {
        if self.controls.restore.is_concerned_by(poll, &self.fleet) {
            for (id, ticket) in
                self.controls.restore.edit().take_forgotten(poll, &mut self.fleet, now)
            {
                self.adopt(worker, id, ticket, now);
            }
        }
    }

    fn adopt(&mut self, worker: WorkerId, id: AttemptId, ticket: &Ticket, now: Timestamp) {
        let Some(job) = self.graph.live(ticket.job) else { return };
        if job.status.ready_at != Some(ticket.ready_at) || ticket.number <= job.status.attempts {
            return;
        }
        let earlier = job.running_on().and_then(|it| self.fleet[it].attempt_of(ticket.job));
        if let Some((earlier, its_worker)) = earlier.map(|it| (it.record.id, it.record.worker)) {
            self.fleet.mark_unconfirmed(its_worker, earlier, now);
            let why = "it had ended by the time that the farm was restored";
            self.end_attempt(earlier, AttemptResult::new(Outcome::Lost, why), now);
        }
        if self.graph[ticket.job].status.state == JobState::Queued {
            self.dispatcher().adopt_attempt(worker, id, ticket, now);
        }
    }
}
