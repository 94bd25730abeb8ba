//! What the activation filter and the ordering provider are told.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tally_model::explain::Hold;
use tally_model::record::{JobDefinition, RunRecord};
use tally_model::{AttemptId, JobId, JobState, ProjectId, Timestamp};

use super::Inspector;
use crate::fleet::Worker;
use crate::queue::{BestFirst, Class, Entry, Extremes, Tree};

/// The most waiting jobs, and the most attempts, that a provider is told of.
const MAX_CANDIDATES: usize = 1024;
const MAX_ACTIVE: usize = 4096;

/// What an ordering provider gets to see.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidates {
    /// The first jobs of each project that some worker has room for, with their run's time.
    pub pending: Vec<(JobId, ProjectId, Timestamp)>,
    /// The attempts that are running.
    pub active: Vec<(AttemptId, JobId, ProjectId)>,
}

impl Inspector<'_> {
    pub(crate) fn to_activate(&self, id: JobId) -> Option<(RunRecord, JobDefinition)> {
        let job = self.graph.live(id).filter(|job| job.status.state == JobState::Queued)?;
        Some((self.graph.run(job.runs[0])?.record.clone(), job.definition.whole()))
    }

    pub(crate) fn candidates(&self, now: Timestamp) -> Candidates {
        let mut by_project = BTreeMap::<_, Vec<(&Class, &Tree)>>::new();
        for (class, tree) in self.queue.buckets() {
            let has_room = |worker: &Worker| {
                worker.mismatch(&class.requirements, tree.extremes.best.declared_bytes).is_none()
                    && self
                        .class_hold(worker, class, None, now)
                        .is_none_or(|hold| matches!(hold, Hold::ProviderFault { .. }))
            };
            if self.fleet.available().any(has_room) {
                by_project.entry(class.project).or_default().push((class, tree));
            }
        }
        let each = MAX_CANDIDATES.checked_div(by_project.len()).unwrap_or(0).max(1);
        let first_jobs = by_project.into_iter().flat_map(|(project, buckets)| {
            let first = BestFirst::new(
                buckets.into_iter(),
                |_: &&Class, extremes: &Extremes| Some(Reverse(extremes.best.run)),
                |_: &&Class, entry: &Entry| Some(Reverse(entry.costs.run)),
            );
            first.take(each).filter_map(move |(_, id)| {
                Some((id, project, self.graph.run(self.graph[id].runs[0])?.record.created_at))
            })
        });
        let mut pending = Vec::from_iter(first_jobs.take(MAX_CANDIDATES));
        pending.sort_unstable_by_key(|(id, _, created_at)| (*created_at, *id));
        let attempts = self.fleet.iter().flat_map(|worker| worker.attempts.values());
        let active =
            attempts.map(|it| (it.record.id, it.record.job, it.project())).take(MAX_ACTIVE);
        Candidates { pending, active: active.collect() }
    }
}
