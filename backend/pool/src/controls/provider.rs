//! The order that an outside provider proposes.
//!
//! The provider is a program, so the pool only says when it wants a proposal and takes the answer.
//! Jobs start only on a fresh one, which lasts for one pass, or until the jobs in it are used up.

use tally_model::JobId;
use tally_model::explain::Hold;
use tally_rules::weights::PROPOSED_PLACES;

use super::control::{Case, Control};
use super::gate::{Clearance, Gate};
use crate::effects::Effects;
use crate::fleet::Worker;
use crate::settings::Settings;

#[derive(Default)]
pub(crate) struct Provider {
    order: Vec<JobId>,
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

impl Provider {
    pub(crate) fn is_failing(&self) -> bool {
        self.fault.is_some()
    }

    /// Takes the provider's order, or what went wrong.
    pub(crate) fn answer(&mut self, answer: Result<Vec<JobId>, String>) {
        *self = match answer {
            Ok(mut order) => {
                order.truncate(PROPOSED_PLACES.into());
                Self { order, state: State::Fresh, fault: None }
            }
            Err(fault) => Self { order: Vec::new(), state: State::Asked, fault: Some(fault) },
        };
    }

    fn is_awaited(&self) -> bool {
        matches!(self.state, State::Wanted | State::Asked)
    }
}

impl Control for Provider {
    fn hold(&self, _case: &Case) -> Option<Hold> {
        self.fault.clone().map(|fault| Hold::ProviderFault { fault })
    }

    fn configure(&mut self, old: &Settings, new: &Settings) {
        if old.has_provider != new.has_provider {
            *self = Self::default();
        }
    }

    fn flush(&mut self, effects: &mut Effects) {
        if self.state == State::Wanted {
            (self.state, effects.wants_proposal) = (State::Asked, true);
        }
    }
}

impl Gate for Provider {
    fn is_set(&self, settings: &Settings) -> bool {
        settings.has_provider
    }

    /// A job that may not start on the present proposal makes the pool want another.
    fn clear(&mut self, job: JobId, settings: &Settings) -> Clearance {
        if !settings.has_provider {
            return Clearance::Granted;
        }
        self.state = match self.state {
            State::Fresh => State::InUse,
            // A provider that names nothing has no opinion, and one that named too few may have more.
            State::InUse if self.order.is_empty() || self.order.contains(&job) => State::InUse,
            State::Asked => State::Asked,
            _ => State::Wanted,
        };
        if self.state == State::InUse { Clearance::Granted } else { Clearance::Withheld }
    }

    fn delay(&self, _worker: &Worker) -> Option<Hold> {
        self.is_awaited().then_some(Hold::AwaitingProvider)
    }

    fn order(&self, settings: &Settings) -> Option<&[JobId]> {
        settings.has_provider.then_some(self.order.as_slice())
    }

    fn finish_pass(&mut self) {
        if !self.is_awaited() {
            self.state = State::Spent;
        }
    }
}
