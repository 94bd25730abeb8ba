//! A role with the projects in which it holds, as users and tokens both have.

use std::fmt;

use tally_protocol::api::Role;
use tally_protocol::text::check_name;

use crate::{Error, Result};

const MAX_PROJECTS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Grant {
    pub(crate) role: Role,
    /// Sorted, and each once.
    pub(crate) projects: Vec<String>,
}

impl Grant {
    /// Refuses what makes no sense.
    pub(crate) fn new(role: Role, mut projects: Vec<String>) -> Result<Self> {
        projects.sort_unstable();
        projects.dedup();
        let checked = projects.iter().try_for_each(|project| check_name(project));
        checked.map_err(|problem| Error::invalid(format!("a project's name {problem}")))?;
        Err(Error::invalid(match (role, projects.len()) {
            (Role::Member, 0) => "a member needs at least one project".into(),
            (Role::Superuser | Role::Worker, 1..) => {
                format!("a {role} is not limited to projects; leave them out")
            }
            (_, ..=MAX_PROJECTS) => return Ok(Self { role, projects }),
            _ => format!("name at most {MAX_PROJECTS} projects"),
        }))
    }

    pub(crate) fn unlimited(role: Role) -> Self {
        Self { role, projects: Vec::new() }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.projects.as_slice() {
            [] => self.role.fmt(formatter),
            projects => write!(formatter, "{} of {}", self.role, projects.join(", ")),
        }
    }
}
