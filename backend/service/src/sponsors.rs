//! Every run has a sponsor: whoever last submitted, retried or modified it. Its jobs start only
//! while that user or token may submit to its project, and on terms that they were allowed to set.
//!
//! A run is a superuser's from its submission until a member has a hand in it, and never again.

use tally_model::record::{RunRecord, Terms};
use tally_model::spec::check_priority;
use tally_model::{Identity, ProjectId, RunId};
use tally_pool::Pool;
use tally_protocol::api::{ErrorCode, Role};

use crate::directory::Directory;
use crate::{Action, Caller, Error, Result, Service};

impl Service {
    /// The terms of a new run, if whoever asks may set them. The service itself may set any.
    pub(crate) fn terms(
        &self,
        caller: Option<&Caller>,
        project: &str,
        priority: Option<i32>,
        cohort: bool,
    ) -> Result<Terms> {
        priority.map_or(Ok(()), check_priority)?;
        let is_member = caller.is_some_and(|caller| caller.role() != Role::Superuser);
        let ceiling = match is_member {
            true => self.in_force.layers().config.project(project).max_priority,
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

    /// Call this after a user or token has changed, and before saying so.
    pub(crate) async fn review_access(&self) {
        let directory = self.directory.clone();
        // It fails only if the pool is gone, and the next one is reviewed as it is loaded.
        _ = self.scheduler.change(move |pool, _| review(pool, &directory)).await;
    }
}

/// Holds the runs whose sponsors have lost access, and lets the others go on.
pub(crate) fn review(pool: &mut Pool, directory: &Directory) {
    pool.review_access(|run| has_access(directory, run.status.terms.sponsor, run.project));
}

/// Call this in the command that opens a run. A review may have missed it on its way in.
pub(crate) fn review_entered(
    pool: &mut Pool,
    directory: &Directory,
    terms: Terms,
    project: ProjectId,
) {
    // A review looks at every run, which is too much to do for each one.
    if !has_access(directory, terms.sponsor, project) {
        review(pool, directory);
    }
}

/// Makes the caller the sponsor of a run in which they have just retried something.
pub(crate) fn take_over(pool: &mut Pool, directory: &Directory, run: RunId, caller: &Caller) {
    // A shared job may go on in a run of another project, which is not the caller's to take.
    if let Ok((RunRecord { project, status, .. }, _)) = pool.modifiable(run)
        && caller.scope.contains(project)
    {
        _ = pool.modify(run, Terms { sponsor: caller.identity(), ..status.terms }, Vec::new());
        if caller.role() != Role::Superuser {
            pool.note_member(run);
        }
    }
    review(pool, directory);
}

/// A run that the service itself began needs nobody's access.
fn has_access(directory: &Directory, sponsor: Option<Identity>, project: ProjectId) -> bool {
    sponsor.is_none_or(|sponsor| {
        let caller = directory.by_identity(sponsor);
        caller.is_some_and(|it| it.may(Action::Submit) && it.scope.contains(project))
    })
}
