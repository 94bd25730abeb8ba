//! Starting a task at its interval, unless its commit has been built.

use std::sync::Arc;
use std::time::Duration;

use tally_model::{RunId, RunState, Timestamp};
use tally_store::{Cursor, Line, RunRow, TaskKey};

use super::tasks::INTERVAL_SUBMITTER;
use crate::{Result, Runs, TaskConfig};

impl Runs {
    /// Returns how long it is until the next turn.
    pub(super) async fn start_if_due(
        self: &Arc<Self>,
        task: &TaskConfig,
        interval: Duration,
    ) -> Result<Duration> {
        let now = Timestamp::now();
        if let Some(RunRow { created_at, ended_at, state, .. }) =
            self.store.last_turn(&self.directory.task_key(task)?).await?
            && let due = next_turn(
                created_at,
                ended_at.filter(|_| state != RunState::Running).unwrap_or(now),
                interval,
            )
            && due > now
        {
            return Ok(due.since(now));
        }
        // A filter that has refused it would only do so again if it were asked at once.
        _ = self.start_unasked(task, self.choose(task, None, None).await?).await?;
        Ok(interval)
    }

    /// Whether an interval started this run, and the one before it built the same of the same commit.
    /// One that could not fetch or evaluate it has not.
    pub(super) async fn is_built_already(&self, run: RunId, revision: &str) -> Result<bool> {
        let Some(record) = self.store.run_record(run).await? else { return Ok(false) };
        let is_unasked =
            record.submitter == INTERVAL_SUBMITTER && record.status.terms.sponsor.is_none();
        let Some(name) = record.task.filter(|_| is_unasked) else { return Ok(false) };
        let (task, before) =
            (TaskKey { project: record.project, name }, Cursor { after: Some(run.0), limit: 1 });
        let last = self.store.line(&task, &Line::Default, RunState::ALL, before).await?.pop();
        let Some(last) = last.filter(|last| last.revision.as_deref() == Some(revision)) else {
            return Ok(false);
        };
        let recipe = async |run| {
            Ok::<_, crate::Error>(self.store.trigger_of(run).await?.and_then(|it| it.recipe))
        };
        Ok(last.state != RunState::Cancelled
            && recipe(last.id).await? == recipe(run).await?
            && self.store.has_evaluated(last.id).await?)
    }
}

/// The first turn after a run, of those that come every `interval` from its start.
fn next_turn(started_at: Timestamp, busy_until: Timestamp, interval: Duration) -> Timestamp {
    let skipped = busy_until.since(started_at).div_duration_f64(interval) as u32;
    started_at + interval.saturating_mul(skipped.saturating_add(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_turns_during_a_run_are_skipped() {
        let at = |secs: i64| Timestamp::from_micros(secs * 1_000_000);
        for (busy_until, next) in [(90, 160), (100, 160), (159, 160), (160, 220), (290, 340)] {
            assert_eq!(next_turn(at(100), at(busy_until), Duration::from_secs(60)), at(next));
        }
    }
}
