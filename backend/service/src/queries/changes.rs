//! What a task's run has broken and mended.

use std::collections::BTreeMap;

use tally_model::{JobState, RunId};
use tally_protocol::api::RunChanges;
use tally_store::{Cursor, Line, RunRow, TargetRow, TaskKey};

use super::bodies;
use super::tasks::DECIDED;
use crate::{Authorised, Queries, Result, can};

const MAX_LISTED: u32 = 1000;
/// How far back a ref is searched for a run that could evaluate.
const MAX_EARLIER: u32 = 20;

impl Queries {
    /// `GET /runs/{id}/changes`.
    pub async fn changes(&self, caller: &Authorised<can::Read>, id: RunId) -> Result<RunChanges> {
        let run = caller.visible_run(id).await?;
        let Some(against) = self.earlier_run(caller, run).await? else {
            return Ok(RunChanges::default());
        };
        let (broken, was_broken) = tokio::try_join!(
            self.store.broken_targets(id, MAX_LISTED),
            self.store.broken_targets(against, MAX_LISTED),
        )?;
        let (before, now) = tokio::try_join!(
            self.same_targets(against, &broken),
            self.same_targets(id, &was_broken)
        )?;
        let has_failed = |it: &TargetRow| {
            it.left_out.is_none() && matches!(it.state, JobState::Failed | JobState::Skipped)
        };
        let (still_failing, newly_failing): (Vec<_>, Vec<_>) = broken
            .into_iter()
            .map(bodies::target)
            .partition(|it| before.get(&it.attribute).is_some_and(has_failed));
        let fixed =
            now.into_values().filter(|it| it.state == JobState::Succeeded).map(bodies::target);
        Ok(RunChanges {
            against: Some(against),
            newly_failing,
            fixed: fixed.collect(),
            still_failing,
        })
    }

    async fn same_targets(
        &self,
        run: RunId,
        like: &[TargetRow],
    ) -> Result<BTreeMap<String, TargetRow>> {
        let names = Vec::from_iter(like.iter().map(|target| target.attribute.as_str()));
        Ok(self.store.named_targets(run, &names).await?)
    }

    /// The last run before this one that evaluated, and then succeeded or failed: on its ref, or else on
    /// its base branch, or else on the default one.
    async fn earlier_run(
        &self,
        caller: &Authorised<can::Read>,
        run: RunRow,
    ) -> Result<Option<RunId>> {
        let own = Line::of(&run.origin).zip(run.task).zip(caller.visible_project(&run.project));
        let Some(((own, name), project)) = own else { return Ok(None) };
        let (task, before) =
            (TaskKey { project, name }, Cursor { after: Some(run.id.0), limit: MAX_EARLIER });
        for line in [own, self.line_of(&task, run.origin.base).await?, Line::Default] {
            for earlier in self.store.line(&task, &line, DECIDED, before).await? {
                if self.store.has_evaluated(earlier.id).await? {
                    return Ok(Some(earlier.id));
                }
            }
        }
        Ok(None)
    }
}
