//! The gate before a job starts, which opens when the activation filter has said yes.
//!
//! The filter is a program, so the pool only says whom to ask about and takes the answers. It asks
//! when a job is about to start. That job's worker waits a round for the answer, and then goes on.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use tally_model::explain::Hold;
use tally_model::record::{JobDefinition, RunRecord};
use tally_model::{JobId, JobState, ProjectId, Timestamp};

use crate::Pool;
use crate::dispatch::Offer;

/// The most questions that are open at once.
const MAX_OPEN: usize = 16;

#[derive(Default)]
pub(crate) struct Activation {
    /// For queued jobs only.
    gates: FxHashMap<JobId, Gate>,
    /// A question stays open even if its job is cancelled, until it is answered.
    open: FxHashSet<JobId>,
    deadlines: BTreeSet<(Timestamp, JobId)>,
}

enum Gate {
    Asked,
    Answered { refusal: Option<String>, project: ProjectId, until: Timestamp },
}

impl Activation {
    pub(crate) fn is_gated(&self, job: JobId) -> bool {
        self.gates
            .get(&job)
            .is_some_and(|gate| !matches!(gate, Gate::Answered { refusal: None, .. }))
    }

    /// Tells apart the gated jobs that have an answer, so that a bucket has one kind of hold.
    pub(crate) fn is_refused(&self, job: JobId) -> bool {
        matches!(self.gates.get(&job), Some(Gate::Answered { refusal: Some(_), .. }))
    }

    /// The project whose run the filter was told of, and may have quoted in its answer.
    pub(crate) fn asked_for(&self, job: JobId) -> Option<ProjectId> {
        match self.gates.get(&job)? {
            Gate::Answered { project, .. } => Some(*project),
            Gate::Asked => None,
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.open.len() >= MAX_OPEN
    }

    /// The hold on a gated job.
    pub(crate) fn hold(&self, job: Option<JobId>, now: Timestamp) -> Hold {
        match job.and_then(|job| self.gates.get(&job)) {
            Some(Gate::Answered { refusal: Some(why), until, .. }) => Hold::NotActivated {
                why: why.clone(),
                remaining_secs: until.since(now).as_secs_f64(),
            },
            _ => Hold::AwaitingActivation,
        }
    }

    pub(crate) fn forget(&mut self, job: JobId) {
        if let Some(Gate::Answered { until, .. }) = self.gates.remove(&job) {
            self.deadlines.remove(&(until, job));
        }
    }

    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp)) {
        self.deadlines.clear();
        for (job, gate) in &mut self.gates {
            if let Gate::Answered { until, .. } = gate {
                step(until);
                self.deadlines.insert((*until, *job));
            }
        }
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }
}

impl Pool {
    /// What to tell the activation filter of a job, if it is still queued: its first run, and itself.
    pub fn to_activate(&self, id: JobId) -> Option<(RunRecord, JobDefinition)> {
        let job = self.graph.live(id).filter(|job| job.status.state == JobState::Queued)?;
        Some((self.graph.run(job.runs[0])?.record.clone(), job.definition.whole()))
    }

    /// Takes the activation filter's answer about a job: yes, or why not. Either holds for the
    /// interval. Every question must get one, even if its job has gone.
    pub fn activate(&mut self, job: JobId, answer: Result<(), String>, now: Timestamp) {
        self.activation.open.remove(&job);
        self.activation.forget(job);
        if let Some(interval) = self.settings.activation_interval
            && let Some((RunRecord { project, .. }, _)) = self.to_activate(job)
        {
            let (refusal, until) = (answer.err(), now + interval);
            self.activation.gates.insert(job, Gate::Answered { refusal, project, until });
            self.activation.deadlines.insert((until, job));
        }
        self.follow_gate(job);
        let waiting =
            self.fleet.iter().filter(|it| it.activating.is_some_and(|(other, _)| other == job));
        for id in Vec::from_iter(waiting.map(|worker| worker.id)) {
            self.fleet.edit(id, |worker| worker.activating = None);
        }
        self.fleet.reconsider_all();
    }

    /// Holds a job that the filter has yet to say yes to.
    pub(crate) fn activation_hold(&self, job: JobId) -> Option<Hold> {
        self.settings.activation_interval?;
        let is_cleared = self.activation.gates.contains_key(&job) && !self.activation.is_gated(job);
        (!is_cleared).then_some(Hold::AwaitingActivation)
    }

    /// Asks about an offer's job, and has its worker wait for the answer.
    pub(crate) fn ask_activation(&mut self, offer: &Offer, now: Timestamp) {
        self.activation.gates.insert(offer.job, Gate::Asked);
        if self.activation.open.insert(offer.job) {
            self.outbox.activations.push(offer.job);
        }
        self.follow_gate(offer.job);
        let until = now + self.settings.round;
        self.fleet.edit(offer.worker, |worker| worker.activating = Some((offer.job, until)));
    }

    pub(crate) fn expire_gates(&mut self, now: Timestamp) {
        while let Some(&(_, job)) = self.activation.deadlines.first().filter(|(due, _)| *due <= now)
        {
            self.activation.forget(job);
            self.follow_gate(job);
        }
    }

    /// Forgets every answer.
    pub(crate) fn open_gates(&mut self) {
        for job in Vec::from_iter(self.activation.gates.keys().copied()) {
            self.activation.forget(job);
            self.follow_gate(job);
        }
    }

    fn follow_gate(&mut self, job: JobId) {
        if self.queue.contains(job) && self.graph[job].status.state == JobState::Queued {
            self.queue.insert(self.describe(job));
            self.fleet.reconsider_all();
        }
    }
}
