//! The order that an outside provider proposes.
//!
//! The provider is a program, so the pool only says when it wants a proposal and takes the answer.
//! Jobs start only on a fresh one, which lasts for one pass, or until the jobs in it are used up.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tally_model::explain::Hold;
use tally_model::{AttemptId, JobId, ProjectId, Timestamp};
use tally_rules::weights::PROPOSED_PLACES;

use crate::Pool;
use crate::queue::{BestFirst, Class, Entry, Envelope, Tree};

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

#[derive(Default)]
pub(crate) struct Proposal {
    pub(crate) order: Vec<JobId>,
    state: State,
    fault: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Spent,
    Wanted,
    Asked,
    Fresh,
    /// Some job has started on it.
    InUse,
}

impl Proposal {
    pub(crate) fn fault_hold(&self) -> Option<Hold> {
        self.fault.clone().map(|fault| Hold::ProviderFault { fault })
    }

    pub(crate) fn is_awaited(&self) -> bool {
        matches!(self.state, State::Wanted | State::Asked)
    }

    /// A job's place. A prioritized one that is not named comes after all places of its kind.
    pub(crate) fn place(&self, job: JobId, prioritized: bool) -> Option<u8> {
        let place = self.order.iter().position(|named| *named == job).map(|place| place as u8);
        place.or(prioritized.then_some(PROPOSED_PLACES))
    }

    /// Whether a job may start on the present proposal. If not, another is wanted.
    pub(crate) fn admits(&mut self, job: JobId) -> bool {
        self.state = match self.state {
            State::Fresh => State::InUse,
            // A provider that names nothing has no opinion, and one that named too few may have more.
            State::InUse if self.order.is_empty() || self.order.contains(&job) => State::InUse,
            State::Asked => State::Asked,
            _ => State::Wanted,
        };
        self.state == State::InUse
    }

    pub(crate) fn spend(&mut self) {
        if !self.is_awaited() {
            self.state = State::Spent;
        }
    }

    /// Whether to ask now. It says so once.
    pub(crate) fn take_want(&mut self) -> bool {
        let is_wanted = self.state == State::Wanted;
        if is_wanted {
            self.state = State::Asked;
        }
        is_wanted
    }
}

impl Pool {
    /// Takes the provider's order, of which the first 64 count, or what went wrong. After a fault
    /// nothing starts, and the pool does not ask again: try until there is an order.
    pub fn propose(&mut self, answer: Result<Vec<JobId>, String>) {
        if !self.settings.has_provider {
            return;
        }
        self.proposal = match answer {
            Ok(mut order) => {
                order.truncate(PROPOSED_PLACES.into());
                Proposal { order, state: State::Fresh, fault: None }
            }
            Err(fault) => Proposal { order: Vec::new(), state: State::Asked, fault: Some(fault) },
        };
        self.fleet.reconsider_all();
    }

    /// What to tell the provider. Each project gets an equal part of the list.
    pub fn candidates(&self, now: Timestamp) -> Candidates {
        let mut by_project = BTreeMap::<_, Vec<(&Class, &Tree)>>::new();
        for (class, tree) in self.queue.buckets() {
            let has_room = |worker: &crate::fleet::Worker| {
                worker.misfit(&class.requirements, tree.envelope.best.declared_bytes).is_none()
                    && self
                        .barrier(worker, class, None, now)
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
                |_: &&Class, envelope: &Envelope| Some(Reverse(envelope.best.run)),
                |_: &&Class, entry: &Entry| Some(Reverse(entry.traits.run)),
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
