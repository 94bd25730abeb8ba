//! What a visitor can do with a job or run.

use askama::Template;
use tally_model::{JobId, JobState, RunState};
use tally_protocol::api::Run;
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
    may_cancel: bool,
    may_retry: bool,
    is_spread: bool,
}

/// The part of a job's or run's state that decides what can be done with it.
struct Status {
    is_live: bool,
    has_failures: bool,
    is_prioritized: bool,
}

impl Actions {
    pub(crate) fn job(visitor: &Visitor, id: JobId, state: JobState, is_prioritized: bool) -> Self {
        let is_live = !state.is_finished();
        let has_failures = !is_live && state != JobState::Succeeded;
        Self::new(visitor, "job", id.0, Status { is_live, has_failures, is_prioritized })
    }

    pub(crate) fn run(visitor: &Visitor, run: &Run) -> Self {
        let status = Status {
            is_live: run.state == RunState::Running,
            has_failures: run.counts.failed + run.counts.cancelled + run.counts.skipped > 0,
            is_prioritized: run.prioritized,
        };
        Self::new(visitor, "run", run.id.0, status)
    }

    /// Shows the actions as buttons side by side, for the page of the job or run itself.
    pub(crate) fn spread(self) -> Self {
        Self { is_spread: true, ..self }
    }

    fn new(visitor: &Visitor, noun: &'static str, id: i64, status: Status) -> Self {
        let Status { is_live, has_failures, is_prioritized } = status;
        let may = |action| visitor.caller.may(action);
        Self {
            noun,
            id,
            csrf: visitor.session.as_ref().map(|session| session.csrf.clone()).unwrap_or_default(),
            back: visitor.place.address().into(),
            priority: (is_live && may(Action::Prioritize)).then_some(is_prioritized),
            may_cancel: is_live && may(Action::Submit),
            may_retry: has_failures && may(Action::Submit),
            is_spread: false,
        }
    }

    fn is_empty(&self) -> bool {
        self.priority.is_none() && !self.may_cancel && !self.may_retry
    }

    fn is_job(&self) -> bool {
        self.noun == "job"
    }
}
