//! The gate before a job starts, which opens when the activation filter has said yes.
//!
//! The filter is a program, so the pool only says whom to ask about and takes the answers. It asks
//! when a job is about to start. That job's worker waits a round for the answer, and then goes on.

use std::collections::BTreeSet;
use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};
use tally_model::explain::Hold;
use tally_model::{JobId, ProjectId, Timestamp};

use super::control::{Case, Control};
use super::gate::{Clearance, Gate};
use crate::effects::Effects;
use crate::fleet::{Fleet, Worker};
use crate::queue::Gating;
use crate::settings::Settings;

/// The most questions that are open at once.
const MAX_OPEN: usize = 16;

#[derive(Default)]
pub(crate) struct Activation {
    /// For queued jobs only.
    inquiries: FxHashMap<JobId, Inquiry>,
    /// A question stays open even if its job is cancelled, until it is answered.
    open: FxHashSet<JobId>,
    deadlines: BTreeSet<(Timestamp, JobId)>,
    /// The questions that the driver has yet to be given.
    unsent: Vec<JobId>,
    regated: Vec<JobId>,
}

enum Inquiry {
    Asked,
    Answered { refusal: Option<String>, project: ProjectId, until: Timestamp },
}

impl Activation {
    /// Takes the filter's answer. `asked_for` is the project of the job's first run, if it is still
    /// queued.
    pub(crate) fn answer(
        &mut self,
        job: JobId,
        asked_for: Option<ProjectId>,
        answer: Result<(), String>,
        settings: &Settings,
        now: Timestamp,
    ) {
        self.open.remove(&job);
        self.reopen(job);
        if let Some((interval, project)) = settings.activation_interval.zip(asked_for) {
            let (refusal, until) = (answer.err(), now + interval);
            self.inquiries.insert(job, Inquiry::Answered { refusal, project, until });
            self.deadlines.insert((until, job));
        }
    }

    /// Whether there is no filter, or it has said yes to a job.
    fn allows(&self, job: JobId, settings: &Settings) -> bool {
        settings.activation_interval.is_none()
            || matches!(self.inquiries.get(&job), Some(Inquiry::Answered { refusal: None, .. }))
    }

    fn is_full(&self) -> bool {
        self.open.len() >= MAX_OPEN
    }

    fn reopen(&mut self, job: JobId) {
        self.forget(job);
        self.regated.push(job);
    }
}

impl Control for Activation {
    fn outlasts_claim(&self, case: &Case) -> bool {
        case.class.gating == Gating::Refused
    }

    /// The filter was told of one project's run, and may have quoted from it.
    fn redact(&self, hold: &mut Hold, job: JobId, visible: &dyn Fn(ProjectId) -> bool) {
        let is_theirs =
            |it: &Inquiry| matches!(it, Inquiry::Answered { project, .. } if visible(*project));
        if let Hold::NotActivated { why, .. } = hold
            && !self.inquiries.get(&job).is_some_and(is_theirs)
        {
            *why = Hold::HIDDEN_REFUSAL.into();
        }
    }

    fn hold(&self, &Case { class, job, now, .. }: &Case) -> Option<Hold> {
        (class.gating != Gating::Open).then(|| match job.and_then(|job| self.inquiries.get(&job)) {
            Some(Inquiry::Answered { refusal: Some(why), until, .. }) => Hold::NotActivated {
                why: why.clone(),
                remaining_secs: until.since(now).as_secs_f64(),
            },
            _ => Hold::AwaitingActivation,
        })
    }

    fn deadline(&self, _fleet: &Fleet) -> Option<Timestamp> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }

    fn advance(&mut self, now: Timestamp) {
        while let Some(&(_, job)) = self.deadlines.first().filter(|(due, _)| *due <= now) {
            self.reopen(job);
        }
    }

    fn step_clock(&mut self, step: &dyn Fn(&mut Timestamp)) {
        self.deadlines.clear();
        for (job, inquiry) in &mut self.inquiries {
            if let Inquiry::Answered { until, .. } = inquiry {
                step(until);
                self.deadlines.insert((*until, *job));
            }
        }
    }

    fn configure(&mut self, old: &Settings, new: &Settings) {
        if old.activation_interval != new.activation_interval {
            Vec::from_iter(self.inquiries.keys().copied())
                .into_iter()
                .for_each(|job| self.reopen(job));
        }
    }

    fn flush(&mut self, effects: &mut Effects) {
        effects.activations.append(&mut self.unsent);
    }
}

impl Gate for Activation {
    fn objection(&self, job: JobId, settings: &Settings) -> Option<Hold> {
        (!self.allows(job, settings)).then_some(Hold::AwaitingActivation)
    }

    fn is_set(&self, settings: &Settings) -> bool {
        settings.activation_interval.is_some()
    }

    fn clear(&mut self, job: JobId, settings: &Settings) -> Clearance {
        if self.allows(job, settings) {
            return Clearance::Granted;
        } else if self.is_full() {
            return Clearance::Withheld;
        }
        self.inquiries.insert(job, Inquiry::Asked);
        self.unsent.extend(self.open.insert(job).then_some(job));
        self.regated.push(job);
        Clearance::Requested
    }

    fn delay(&self, worker: &Worker) -> Option<Hold> {
        (worker.matching.awaiting_gate.is_some() || self.is_full())
            .then_some(Hold::AwaitingActivation)
    }

    fn gating(&self, job: JobId) -> Gating {
        match self.inquiries.get(&job) {
            Some(Inquiry::Asked) => Gating::Asked,
            Some(Inquiry::Answered { refusal: Some(_), .. }) => Gating::Refused,
            Some(Inquiry::Answered { refusal: None, .. }) | None => Gating::Open,
        }
    }

    fn take_regated(&mut self) -> Vec<JobId> {
        take(&mut self.regated)
    }

    fn forget(&mut self, job: JobId) {
        if let Some(Inquiry::Answered { until, .. }) = self.inquiries.remove(&job) {
            self.deadlines.remove(&(until, job));
        }
    }
}
