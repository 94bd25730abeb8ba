//! What surrounds every page of a visitor: navigation, banners and the time that it shows.

use tally_protocol::Timestamp;
use tally_protocol::api::{Policy, Role};

use crate::parts::Place;
use crate::problem::Problem;
use crate::visitor::Visitor;

pub(crate) struct Frame {
    pub(crate) user: String,
    pub(crate) role: Role,
    /// What forms must carry. Absent with a bearer token.
    pub(crate) csrf: Option<String>,
    pub(crate) policy: Policy,
    pub(crate) place: Place,
    pub(crate) now: Timestamp,
}

impl Frame {
    pub(crate) fn new(visitor: &Visitor) -> Result<Self, Problem> {
        let token = visitor.caller.token();
        Ok(Self {
            user: token.name.clone(),
            role: token.role,
            csrf: visitor.session.as_ref().map(|session| session.csrf.clone()),
            policy: visitor.service.policy(&visitor.caller)?,
            place: visitor.place.clone(),
            now: Timestamp::now(),
        })
    }

    /// Each section's address and name, and whether this page is in it.
    pub(crate) fn sections(&self) -> [(&'static str, &'static str, bool); 4] {
        let section = match self.place.0.path().split('/').nth(1) {
            Some("jobs") => Some("runs"),
            section => section,
        };
        [("/", "Queue"), ("/runs", "Runs"), ("/tasks", "Tasks"), ("/workers", "Workers")]
            .map(|(address, name)| (address, name, address.strip_prefix('/') == section))
    }

    pub(crate) fn clock(&self) -> String {
        format!("{:.8} UTC", self.now.to_utc().time().to_string())
    }
}
