//! The button that prioritizes a job or run, or undoes that.

use askama::Template;
use tally_service::Action;

use crate::visitor::Visitor;

#[derive(Template)]
#[template(path = "parts/priority_form.html")]
pub(crate) struct PriorityForm {
    page: String,
    csrf: String,
    is_prioritized: bool,
}

impl PriorityForm {
    /// For the job or run whose page the visitor is on, if they may prioritize.
    pub(crate) fn new(visitor: &Visitor, is_prioritized: bool) -> Option<Self> {
        visitor.caller.may(Action::Prioritize).then(|| Self {
            page: visitor.place.0.path().into(),
            csrf: visitor.session.as_ref().map(|session| session.csrf.clone()).unwrap_or_default(),
            is_prioritized,
        })
    }
}
