//! What may hold a job back from a worker that could run it.
//!
//! Each control is one file that implements [`Control`], and one line in the list below. Matching,
//! explanations and deadlines go through [`Controls`], and only a control's own commands name it.

mod access;
mod activation;
mod control;
mod failures;
mod gate;
mod kept_copies;
mod limits;
mod owners;
mod programs;
mod provider;
mod reservations;
mod resources;
mod restore;
mod submitters;
mod upstreams;

use std::mem::take;
use std::ops::Deref;

use tally_model::explain::Hold;
use tally_model::{JobId, ProjectId, Timestamp};

use crate::effects::Effects;
use crate::fleet::{Fleet, Worker};
use crate::queue::Gating;
use crate::settings::Settings;
pub(crate) use control::{AllowedSize, Case, Control, OtherWorkers, SizeLimit};
pub(crate) use gate::Clearance;
use gate::Gate;

/// Declares [`Controls`]. A hold is asked for once for each bucket, so those calls are static.
macro_rules! controls {
    ($($name:ident: $control:ty,)*) => {
        #[derive(Default)]
        pub(crate) struct Controls {
            $(pub(crate) $name: Tracked<$control>,)*
        }

        impl Controls {
            #[inline]
            pub(crate) fn exclusion(&self, case: &Case) -> Option<Hold> {
                None$(.or_else(|| self.$name.exclusion(case)))*
            }

            #[inline]
            pub(crate) fn hold(&self, case: &Case) -> Option<Hold> {
                self.exclusion(case)$(.or_else(|| self.$name.hold(case)))*
            }

            #[inline]
            pub(crate) fn size_limits(&self, case: &Case) -> Vec<SizeLimit> {
                let mut limits = Vec::new();
                $(self.$name.limit_sizes(case, &mut limits);)*
                limits
            }

            pub(crate) fn outlast_claim(&self, case: &Case) -> bool {
                $(self.$name.outlasts_claim(case))||*
            }

            pub(crate) fn redact(&self, hold: &mut Hold, job: JobId, visible: &dyn Fn(ProjectId) -> bool) {
                $(self.$name.redact(hold, job, visible);)*
            }

            pub(crate) fn next_deadline(&self, fleet: &Fleet) -> Option<Timestamp> {
                [$(self.$name.deadline(fleet)),*].into_iter().flatten().min()
            }

            fn each(&mut self) -> impl Iterator<Item = &mut Tracked<dyn Control>> {
                [$(&mut self.$name as &mut Tracked<dyn Control>),*].into_iter()
            }
        }
    };
}

// Where several hold a job, the first one's reason is shown.
controls! {
    access: access::Access,
    restore: restore::Restore,
    provider: provider::Provider,
    submitters: submitters::Submitters,
    upstreams: upstreams::Upstreams,
    activation: activation::Activation,
    limits: limits::RunningLimits,
    resources: resources::Resources,
    kept_copies: kept_copies::KeptCopies,
    reservations: reservations::Reservations,
    programs: programs::Programs,
    failures: failures::Failures,
    owners: owners::Owners,
}

/// A control, which a command can change only in a way that records the change.
#[derive(Default)]
pub(crate) struct Tracked<T: ?Sized> {
    changed: bool,
    control: T,
}

impl<T: ?Sized> Tracked<T> {
    pub(crate) fn edit(&mut self) -> &mut T {
        self.changed = true;
        &mut self.control
    }
}

impl<T: ?Sized> Deref for Tracked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.control
    }
}

impl Controls {
    /// Lets each control whose deadline has come act on it.
    pub(crate) fn advance(&mut self, fleet: &Fleet, now: Timestamp) {
        let due = self.each().filter(|it| it.deadline(fleet).is_some_and(|time| time <= now));
        due.for_each(|control| control.edit().advance(now));
    }

    pub(crate) fn step_clock(&mut self, step: &dyn Fn(&mut Timestamp)) {
        self.each().for_each(|control| control.edit().step_clock(step));
    }

    pub(crate) fn configure(&mut self, old: &Settings, new: &Settings) {
        self.each().for_each(|control| control.edit().configure(old, new));
    }

    pub(crate) fn flush(&mut self, effects: &mut Effects) {
        self.each().for_each(|tracked| tracked.control.flush(effects));
    }

    /// Whether any control may answer differently than before the last call.
    pub(crate) fn take_changed(&mut self) -> bool {
        self.each().map(|tracked| take(&mut tracked.changed)).filter(|changed| *changed).count() > 0
    }

    /// The controls that are gates too, in the order in which a job passes them.
    fn gates(&self) -> impl DoubleEndedIterator<Item = &dyn Gate> {
        [&self.provider.control as &dyn Gate, &self.activation.control].into_iter()
    }

    /// Matching's own dealings with a gate lift no hold, so they do not count as changes.
    fn gates_mut(&mut self) -> impl Iterator<Item = &mut dyn Gate> {
        [&mut self.provider.control as &mut dyn Gate, &mut self.activation.control].into_iter()
    }

    /// Whether any gate has a program to ask.
    pub(crate) fn has_gates(&self, settings: &Settings) -> bool {
        self.gates().any(|gate| gate.is_set(settings))
    }

    pub(crate) fn clear(&mut self, job: JobId, settings: &Settings) -> Clearance {
        let mut answers = self.gates_mut().map(|gate| gate.clear(job, settings));
        answers.find(|answer| *answer != Clearance::Granted).unwrap_or(Clearance::Granted)
    }

    /// Why a job may not start even by hand, if a gate has a say in that.
    pub(crate) fn objection(&self, job: JobId, settings: &Settings) -> Option<Hold> {
        self.gates().find_map(|gate| gate.objection(job, settings))
    }

    /// The wait at the gate that is nearest to a start.
    pub(crate) fn delay(&self, worker: &Worker) -> Option<Hold> {
        self.gates().rev().find_map(|gate| gate.delay(worker))
    }

    pub(crate) fn gating(&self, job: JobId) -> Gating {
        let mut answers = self.gates().map(|gate| gate.gating(job));
        answers.find(|gating| *gating != Gating::Open).unwrap_or(Gating::Open)
    }

    pub(crate) fn order(&self, settings: &Settings) -> Option<&[JobId]> {
        self.gates().find_map(|gate| gate.order(settings))
    }

    pub(crate) fn take_regated(&mut self) -> Vec<JobId> {
        self.gates_mut().flat_map(|gate| gate.take_regated()).collect()
    }

    pub(crate) fn forget(&mut self, job: JobId) {
        self.gates_mut().for_each(|gate| gate.forget(job));
    }

    pub(crate) fn finish_pass(&mut self) {
        self.gates_mut().for_each(|gate| gate.finish_pass());
    }
}
