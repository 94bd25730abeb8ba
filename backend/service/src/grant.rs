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
    pub(crate) fn new(role: Role, projects: Vec<String>) -> Result<Self> {
        let projects = project_names(projects)?;
        Err(Error::invalid(match (role, projects.len()) {
            (Role::Member, 0) => "a member needs at least one project".into(),
            (Role::Superuser | Role::Worker, 1..) => {
                format!("a {role} is not limited to projects; leave them out")
            }
            _ => return Ok(Self { role, projects }),
        }))
    }

    pub(crate) fn unlimited(role: Role) -> Self {
        Self { role, projects: Vec::new() }
    }
}

/// The names sorted and each once, unless one is bad or they are too many.
pub(crate) fn project_names(mut names: Vec<String>) -> Result<Vec<String>> {
    names.sort_unstable();
    names.dedup();
    let checked = names.iter().try_for_each(|name| check_name(name));
    checked.map_err(|problem| Error::invalid(format!("a project's name {problem}")))?;
    if names.len() > MAX_PROJECTS {
        return Err(Error::invalid(format!("name at most {MAX_PROJECTS} projects")));
    }
    Ok(names)
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.projects.as_slice() {
            [] => self.role.fmt(formatter),
            projects => write!(formatter, "{} of {}", self.role, projects.join(", ")),
        }
    }
}
