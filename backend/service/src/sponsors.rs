//! Every run has a sponsor: whoever last submitted, retried or modified it. Its jobs start only
//! while that user or token may submit to its project, and on terms that they were allowed to set.

use tally_pool::Pool;
use tally_protocol::ProjectId;
use tally_protocol::api::Identity;

use crate::directory::Directory;
use crate::{Action, Service};

impl Service {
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

/// A run that the service itself began needs nobody's access.
fn has_access(directory: &Directory, sponsor: Option<Identity>, project: ProjectId) -> bool {
    sponsor.is_none_or(|sponsor| {
        let caller = directory.by_identity(sponsor);
        caller.is_some_and(|it| it.may(Action::Submit) && it.scope.contains(project))
    })
}
