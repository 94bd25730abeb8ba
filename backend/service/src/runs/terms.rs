//! Which project a run goes to, and which priority its submitter may give it.

use tally_model::record::Terms;
use tally_model::spec::check_priority;
use tally_protocol::api::{ErrorCode, Role};

use crate::{Caller, Error, Result, Runs};

const DEFAULT_PROJECT: &str = "default";

impl Runs {
    /// The terms of a new run, if whoever asks may set them. The service itself may set any.
    pub(super) fn terms(
        &self,
        caller: Option<&Caller>,
        project: &str,
        priority: Option<i32>,
        cohort: bool,
    ) -> Result<Terms> {
        priority.map_or(Ok(()), check_priority)?;
        let is_member = caller.is_some_and(|caller| caller.role() != Role::Superuser);
        let ceiling = match is_member {
            true => self.current.layers().config.project(project).max_priority,
            false => *Terms::PRIORITIES.end(),
        };
        let priority = priority.unwrap_or(ceiling.min(0));
        let refusal = if priority > ceiling {
            format!(
                "field \"priority\": members of {project} may give at most {ceiling}; a superuser may give more"
            )
        } else if cohort && is_member {
            "field \"cohort\": only a superuser may mark a run as a cohort".into()
        } else {
            let (sponsor, by_superuser) =
                (caller.and_then(Caller::identity), caller.is_some() && !is_member);
            return Ok(Terms { priority, cohort, sponsor, by_superuser });
        };
        Err(Error::new(ErrorCode::Forbidden, refusal))
    }
}

pub(super) fn choose_project(caller: &Caller, named: Option<String>) -> Result<String> {
    let project = match (&named, caller.projects()) {
        (Some(project), _) | (None, [project]) => project,
        (None, _) => DEFAULT_PROJECT,
    };
    if caller.role() == Role::Superuser || caller.projects().iter().any(|own| own == project) {
        return Ok(project.into());
    }
    let own = caller.projects().join(", ");
    Err(match named {
        Some(project) => Error::new(
            ErrorCode::Forbidden,
            format!("this token is not a member of the project {project:?}, only of: {own}"),
        ),
        None => {
            Error::invalid(format!("field \"project\": name one of this token's projects: {own}"))
        }
    })
}
