//! What surrounds every page of a visitor: navigation, banners and the time that it shows.

mod banners;

use tally_model::{JobId, Timestamp};
use tally_protocol::api::{Policy, Role};

use crate::parts::Place;
use crate::problem::Problem;
use crate::visitor::Visitor;

const SECTIONS: [(&str, &str); 9] = [
    ("/", "Overview"),
    ("/queue", "Queue"),
    ("/runs", "Runs"),
    ("/workers", "Workers"),
    ("/projects", "Projects"),
    ("/tasks", "Tasks"),
    ("/sharing", "Sharing"),
    ("/policy", "Policy"),
    ("/estimator", "Estimator"),
];

pub(crate) struct Frame {
    pub(crate) user: String,
    pub(crate) role: Role,
    pub(crate) is_anonymous: bool,
    /// The CSRF value that forms must carry. Absent without a session.
    pub(crate) csrf: Option<String>,
    pub(crate) policy: Policy,
    pub(crate) banners: Vec<banners::Banner>,
    pub(crate) place: Place,
    pub(crate) now: Timestamp,
    /// The address of the page's event stream, unless the page does not update itself.
    pub(crate) events: Option<String>,
}

impl Frame {
    pub(crate) fn new(visitor: &Visitor) -> Result<Self, Problem> {
        let (policy, now) = (visitor.service.settings.policy(&visitor.caller)?, Timestamp::now());
        Ok(Self {
            user: visitor.caller.name().into(),
            role: visitor.caller.role(),
            is_anonymous: visitor.is_anonymous(),
            csrf: visitor.csrf(),
            banners: banners::all(visitor, &policy, now)?,
            policy,
            place: visitor.place.clone(),
            now,
            events: Some("/events".into()),
        })
    }

    /// Turns live updates off, for a page that must not be fetched again, such as the answer to a
    /// form.
    pub(crate) fn still(self) -> Self {
        Self { events: None, ..self }
    }

    /// Makes the page update as this job's log grows.
    pub(crate) fn following(self, job: JobId) -> Self {
        Self { events: Some(format!("/events?job={job}")), ..self }
    }

    /// Each section's address and name, and whether this page is in it.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (&'static str, &'static str, bool)> {
        let section = match self.place.0.path().split('/').nth(1) {
            Some("jobs") => Some("runs"),
            section => section,
        };
        let admin = (self.role == Role::Superuser).then_some(("/admin", "Admin"));
        let offered = SECTIONS.into_iter().chain(admin);
        offered.map(move |(address, name)| (address, name, address.strip_prefix('/') == section))
    }
}
