//! Nobody is waiting for a task's run, so a job of it that no registered worker could run fails in
//! the end, and does not keep the task from starting again.

use std::collections::BTreeSet;

use tally_model::units::Span;
use tally_model::{JobId, JobState, Timestamp};

use crate::fleet::Fleet;
use crate::graph::Graph;
use crate::settings::Settings;

/// A review looks at every job of every task, so it takes in the deadlines of this part of the
/// time-out together.
const REVIEWS_PER_TIMEOUT: u32 = 60;

#[derive(Default)]
pub(crate) struct Unsupported {
    /// When to look next for such jobs.
    pub(super) review_at: Option<Timestamp>,
}

impl Unsupported {
    /// Makes sure that a review follows for a task's job which has entered the queue.
    pub(super) fn watch(&mut self, id: JobId, graph: &Graph, settings: &Settings) {
        let job = &graph[id];
        if self.review_at.is_none() && job.runs.iter().any(|run| graph.is_task(*run)) {
            let wait = job.status.ready_at.zip(settings.unsupported_timeout);
            self.review_at = wait.map(|(since, timeout)| since + timeout);
        }
    }

    /// Fails the jobs that have waited too long, if a review is due.
    pub(super) fn fail_overdue(
        &mut self,
        graph: &mut Graph,
        fleet: &Fleet,
        settings: &Settings,
        now: Timestamp,
    ) {
        let due = self.review_at.take_if(|at| *at <= now);
        let Some(timeout) = due.and(settings.unsupported_timeout) else { return };
        let tasks = graph.open_runs().filter(|run| graph.is_task(run.record.id));
        let jobs: BTreeSet<_> = tasks.flat_map(|run| &run.jobs).copied().collect();
        if jobs.is_empty() {
            return;
        }
        let mut next = now + timeout;
        for id in jobs {
            let Some(since) = unsupported_since(id, graph, fleet) else { continue };
            if since + timeout > now {
                next = next.min(since + timeout);
            } else if let Some(why) = fleet.shortage(graph[id].definition.needs(), now) {
                let why = format!("it waited for {}, and {why}", Span(timeout));
                graph.abandon(id, JobState::Failed, &why, now);
            }
        }
        self.review_at = Some(next.max(now + timeout / REVIEWS_PER_TIMEOUT));
    }
}

/// When a job became ready, if no worker could run it and only tasks want it.
fn unsupported_since(id: JobId, graph: &Graph, fleet: &Fleet) -> Option<Timestamp> {
    let job = &graph[id];
    let is_unsupported = job.status.state == JobState::Queued
        && job.runs.iter().all(|run| graph.is_task(*run))
        && !fleet.iter().any(|worker| fleet.is_capable(worker, job.definition.needs()));
    job.status.ready_at.filter(|_| is_unsupported)
}
