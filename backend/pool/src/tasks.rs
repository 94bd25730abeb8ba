//! What the fleet can do for a task. Nobody is waiting for a task's run, so a job of it that no
//! registered worker could run fails in the end, and does not keep the task from starting again.

use std::collections::BTreeSet;

use tally_model::record::Work;
use tally_model::units::Span;
use tally_model::{JobId, JobState, RunId, Timestamp};

use crate::Pool;
use crate::fleet::Fleet;

/// A review looks at every job of every task, so it takes in the deadlines of this part of the
/// time-out together.
const REVIEWS_PER_TIMEOUT: u32 = 60;

impl Fleet {
    /// The systems of the registered workers that have Nix, online or not.
    fn nix_systems(&self) -> Vec<String> {
        let workers = self.iter().filter(|worker| worker.info.nix.is_some());
        let systems: BTreeSet<_> = workers.flat_map(|worker| &worker.info.systems).collect();
        systems.into_iter().cloned().collect()
    }
}

impl Pool {
    /// A job's work as its worker gets it.
    pub(crate) fn assigned_work(&self, id: JobId) -> Work {
        let mut work = self.graph.work(id);
        if let Work::Evaluation(evaluation) = &mut work
            && evaluation.systems.is_empty()
        {
            evaluation.systems = self.fleet.nix_systems();
        }
        work
    }

    /// Makes sure that a review follows for a task's job which has entered the queue.
    pub(crate) fn expect_support(&mut self, id: JobId) {
        let job = &self.graph[id];
        if self.support_review.is_none() && job.runs.iter().any(|run| self.is_task(*run)) {
            let wait = job.status.ready_at.zip(self.settings.unsupported_timeout);
            self.support_review = wait.map(|(since, timeout)| since + timeout);
        }
    }

    /// Fails the jobs that have waited too long, if a review is due.
    pub(crate) fn fail_unsupported(&mut self, now: Timestamp) {
        let due = self.support_review.take_if(|at| *at <= now);
        let Some(timeout) = due.and(self.settings.unsupported_timeout) else { return };
        let tasks = self.graph.open_runs().filter(|run| self.is_task(run.record.id));
        let jobs: BTreeSet<_> = tasks.flat_map(|run| &run.jobs).copied().collect();
        if jobs.is_empty() {
            return;
        }
        let mut next = now + timeout;
        for id in jobs {
            let Some(since) = self.unsupported_since(id) else { continue };
            if since + timeout > now {
                next = next.min(since + timeout);
            } else if let Some(why) = self.fleet.shortage(self.graph[id].definition.needs(), now) {
                let why = format!("it waited for {}, and {why}", Span(timeout));
                self.graph.abandon(id, JobState::Failed, &why, now);
            }
        }
        self.support_review = Some(next.max(now + timeout / REVIEWS_PER_TIMEOUT));
    }

    /// When a job became ready, if no worker could run it and only tasks want it.
    fn unsupported_since(&self, id: JobId) -> Option<Timestamp> {
        let job = &self.graph[id];
        let is_unsupported = job.status.state == JobState::Queued
            && job.runs.iter().all(|run| self.is_task(*run))
            && !self
                .fleet
                .iter()
                .any(|worker| self.fleet.is_capable(worker, job.definition.needs()));
        job.status.ready_at.filter(|_| is_unsupported)
    }

    /// Any run may have a task's name, but only a configured task's begins with its flake.
    fn is_task(&self, run: RunId) -> bool {
        let first = self.graph.run(run).and_then(|run| run.jobs.first());
        first.is_some_and(|id| {
            matches!(self.graph[*id].definition.work, Work::Fetch(_) | Work::Evaluation(_))
        })
    }
}
