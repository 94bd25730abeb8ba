//! Every run has a sponsor: whoever last submitted, retried or modified it. Its jobs start only
//! while that user or token may submit to its project, and on terms that they were allowed to set.
//!
//! A run is a superuser's from its submission until a member has a hand in it, and never again.

use std::collections::HashMap;

use tally_model::record::{RunRecord, Terms};
use tally_model::{Identity, ProjectId, RunId};
use tally_pool::Pool;
use tally_protocol::api::Role;

use super::Directory;
use crate::{Access, Action, Authorised, Caller, Result, can};

impl Access {
    /// How many unfinished runs would be held if each user or token were gone.
    pub async fn sponsored_runs(
        &self,
        _: &Authorised<can::ManageUsers>,
    ) -> Result<HashMap<Identity, u64>> {
        self.scheduler.read(|pool, _| pool.sponsored_runs()).await
    }

    /// Call this after a user or token has changed, and before saying so.
    pub(super) async fn review_access(&self) {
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
    if let Ok(&RunRecord { project, status, .. }) = pool.unfinished_run(run)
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
