//! A task does not build again what has failed for its project, until somebody retries that.

use std::collections::HashMap;

use tally_model::ProjectId;
use tally_model::record::Work;
use tally_pool::Addition;

use crate::{Result, Runs};

impl Runs {
    /// Marks the builds whose last attempt failed by its own fault. A download may well work now.
    pub(super) async fn mark_failures(
        &self,
        project: ProjectId,
        addition: &mut Addition,
    ) -> Result<()> {
        let builds = addition.jobs.iter().filter_map(|(job, _)| match &job.work {
            Work::Derivation(work) => Some(work.derivation.clone()),
            _ => None,
        });
        let builds = Vec::from_iter(builds);
        let failed = HashMap::<_, _>::from_iter(self.store.failed_builds(project, &builds).await?);
        for (job, needs) in &mut addition.jobs {
            if let Work::Derivation(work) = &mut job.work
                && let Some(earlier) = failed.get(work.derivation.base_name())
                && !self.artifacts.is_fixed(&work.derivation).await?
            {
                // With nothing to wait for, it has failed before any other run can come to share it.
                work.failed_in = Some(*earlier);
                needs.clear();
            }
        }
        Ok(())
    }
}
