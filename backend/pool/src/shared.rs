//! What follows for a derivation's job when runs join or leave it.

use tally_model::{JobId, ProjectId, Timestamp};

use crate::Pool;
use crate::fleet::Worker;
use crate::queue::Class;

impl Pool {
    /// Brings the owners, limits and bills of jobs up to date with the runs that want them.
    pub(crate) fn follow_runs(&mut self) {
        for id in self.graph.take_regrouped() {
            self.graph.review_owner(id);
            self.review_limits(id);
            self.review_bill(id);
            let is_misplaced = |(class, _): (&Class, _)| {
                class.project != self.graph[id].project || class.payers != self.graph.payers(id)
            };
            if self.queue.get(id).is_some_and(is_misplaced) {
                self.queue.remove(id);
                self.entering.push(id);
            }
        }
    }

    fn review_limits(&mut self, id: JobId) {
        let job = &self.graph[id];
        let (work, of_targets) = (&job.definition.work, &job.status.progress.target_limits);
        let limits = self.graph.limits(work, &job.runs, of_targets, self.settings.build_limits);
        if limits != job.definition.limits() {
            self.outbox.woken.extend(job.running_on());
            let mut definition = job.definition.whole();
            definition.set_limits(limits);
            self.graph.amend(id, definition);
        }
    }

    /// Has a running attempt count for its job's owner, if its own project no longer wants it.
    fn review_bill(&mut self, id: JobId) {
        let job = &self.graph[id];
        let Some(attempt) = job.running_on().and_then(|it| self.fleet[it].attempt_of(id)) else {
            return;
        };
        if self.graph.visible_run(id, |project| project == attempt.project()).is_none() {
            let attempt = attempt.record.id;
            let context = self.fleet.rebill(attempt, job.project);
            self.outbox.rebilled.insert(attempt, context);
        }
    }

    /// The project that an attempt counts for: of those that may start it, the least served.
    pub(crate) fn payer(&self, worker: &Worker, class: &Class, now: Timestamp) -> ProjectId {
        let rank = |project: &ProjectId| {
            let is_held = self.barrier_for(*project, worker, class, None, now).is_some();
            // The bits of floats that are not negative sort as the floats do.
            let running = self.fleet.running_secs(Some(*project)).to_bits();
            (is_held, self.fairness.place(*project), running)
        };
        class.payers.iter().copied().min_by_key(rank).unwrap_or(class.project)
    }
}
