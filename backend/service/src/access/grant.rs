//! A role with the projects in which it holds, as users and tokens both have.

use std::fmt;

use tally_model::text::check_name;
use tally_protocol::api::{Role, User};

use crate::{Error, Result};

const MAX_PROJECTS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Grant {
    pub(crate) role: Role,
    /// Sorted, without duplicates.
    pub(crate) projects: Vec<String>,
    /// Whether it may put store paths in the cache on its word alone. A superuser could give
    /// itself that right, so it has it.
    pub(crate) trusted: bool,
}

impl Grant {
    /// Refuses a member without projects, and projects for a role that is not limited to any.
    pub(crate) fn new(role: Role, projects: Vec<String>) -> Result<Self> {
        let projects = project_names(projects)?;
        Err(Error::invalid(match (role, projects.len()) {
            (Role::Member, 0) => "a member needs at least one project".into(),
            (Role::Superuser | Role::Worker, 1..) => {
                format!("a {role} is not limited to projects; leave them out")
            }
            _ => return Ok(Self { projects, ..Self::unlimited(role) }),
        })
        .about("projects"))
    }

    pub(crate) fn unlimited(role: Role) -> Self {
        Self { role, projects: Vec::new(), trusted: role == Role::Superuser }
    }

    pub(crate) fn of_user(user: &User) -> Self {
        Self { projects: user.projects.clone(), ..Self::unlimited(user.role) }
    }

    pub(crate) fn trusted_if(self, trusted: bool) -> Result<Self> {
        if trusted && matches!(self.role, Role::Viewer | Role::Worker) {
            let role = self.role;
            return Err(Error::invalid(format!("a {role} cannot be trusted; a member can")));
        }
        Ok(Self { trusted: self.trusted || trusted, ..self })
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
        if self.trusted && self.role != Role::Superuser {
            formatter.write_str("trusted ")?;
        }
        match self.projects.as_slice() {
            [] => self.role.fmt(formatter),
            projects => write!(formatter, "{} of {}", self.role, projects.join(", ")),
        }
    }
}
