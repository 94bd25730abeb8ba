//! What a visitor can do with a job or run.

use askama::Template;
use tally_model::{JobId, RunState};
use tally_protocol::api::{Possible, Run};
use tally_service::Action;

use crate::visitor::Visitor;

/// A menu of what the role and the state allow, or nothing. Each choice returns to this page.
#[derive(Template)]
#[template(path = "parts/actions.html")]
pub(crate) struct Actions {
    /// `job` or `run`.
    noun: &'static str,
    id: i64,
    csrf: String,
    back: String,
    /// Whether it is prioritized, if the visitor can change that.
    priority: Option<bool>,
    /// Whether it is pinned, if it is a run that has ended and the visitor can change that.
    pin: Option<bool>,
    may_cancel: bool,
    may_retry: bool,
    is_spread: bool,
}

impl Actions {
    pub(crate) fn job(visitor: &Visitor, id: JobId, possible: Possible) -> Self {
        Self::new(visitor, "job", id.0, possible)
    }

    pub(crate) fn run(visitor: &Visitor, run: &Run) -> Self {
        let is_live = run.state == RunState::Running;
        let possible = Possible {
            cancel: is_live,
            retry: run.can_retry,
            prioritize: is_live && !run.prioritized,
            undo_priority: is_live && run.prioritized,
        };
        let may_pin = (run.pinned || !is_live) && visitor.caller.may(Action::Submit);
        Self { pin: may_pin.then_some(run.pinned), ..Self::new(visitor, "run", run.id.0, possible) }
    }

    /// Shows the actions as buttons side by side, for the page of the job or run itself.
    pub(crate) fn spread(self) -> Self {
        Self { is_spread: true, ..self }
    }

    fn new(visitor: &Visitor, noun: &'static str, id: i64, possible: Possible) -> Self {
        let Possible { cancel, retry, prioritize, undo_priority } = possible;
        let may = |action| visitor.caller.may(action);
        Self {
            noun,
            id,
            csrf: visitor.csrf().unwrap_or_default(),
            back: visitor.place.address().into(),
            priority: ((prioritize || undo_priority) && may(Action::Prioritize))
                .then_some(undo_priority),
            pin: None,
            may_cancel: cancel && may(Action::Submit),
            may_retry: retry && may(Action::Submit),
            is_spread: false,
        }
    }

    fn is_empty(&self) -> bool {
        self.priority.is_none() && self.pin.is_none() && !self.may_cancel && !self.may_retry
    }

    fn is_job(&self) -> bool {
        self.noun == "job"
    }
}
