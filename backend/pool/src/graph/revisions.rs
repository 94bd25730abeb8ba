//! The commit that a task's run builds. Once it is known, no attempt of the run fetches another.

use tally_model::RunId;
use tally_model::record::Work;

use super::Graph;

/// A task's run begins with its fetch, if it has one of its own, and its evaluation.
const FIRST_JOBS: usize = 2;

impl Graph {
    /// Has a run keep to a commit, unless it has one already.
    pub(crate) fn pin_revision(&mut self, run: RunId, revision: &str) {
        let first = self.run(run).into_iter().flat_map(|run| run.jobs.iter().take(FIRST_JOBS));
        for id in Vec::from_iter(first.copied()) {
            let mut definition = self[id].definition.whole();
            let fetch = match &mut definition.work {
                Work::Fetch(fetch) => fetch,
                Work::Evaluation(evaluation) => &mut evaluation.fetch,
                _ => continue,
            };
            if fetch.revision.is_none() {
                fetch.revision = Some(revision.into());
                self.amend(id, definition);
                self.revisions.insert(run, revision.into());
            }
        }
    }
}
