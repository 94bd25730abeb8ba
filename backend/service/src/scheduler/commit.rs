//! Commits go on beside the next batch, one at a time and in order, and each releases its replies.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tally_model::record::Changes;
use tally_model::{JobState, RunState, Timestamp};
use tally_store::{ServiceChanges, StoreError};
use tokio::task::{JoinHandle, yield_now};
use tokio::time::Instant;

use super::{Context, Reply, Topic};
use crate::Result;

/// What a batch has come to.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) changes: Changes,
    pub(super) rows: ServiceChanges,
    /// Nothing of these may get out until this batch and all before it are committed.
    pub(super) replies: Vec<Reply>,
}

pub(super) struct Committer {
    context: Arc<Context>,
    ready: Arc<AtomicBool>,
    under_way: Option<JoinHandle<Result<(), StoreError>>>,
}

impl Committer {
    pub(super) fn new(context: Arc<Context>, ready: Arc<AtomicBool>) -> Self {
        Self { context, ready, under_way: None }
    }

    /// Gets this commit ready, waits for the one before, and starts it.
    pub(super) async fn start(&mut self, mut outcome: Outcome) -> Result<(), StoreError> {
        let Outcome { changes, rows, .. } = &mut outcome;
        self.note_news(changes, rows);
        let is_empty = changes.is_empty() && rows.is_empty();
        let write = (!is_empty).then(|| self.context.store.commit(changes, rows));
        self.finish().await?;
        // A reply that needs no commit passes no fence, yet a stale one could cancel an attempt.
        if !self.context.store.leads() {
            return Err(StoreError::Disconnected);
        }
        let Some(write) = write else {
            outcome.replies.into_iter().for_each(|reply| reply());
            return Ok(());
        };
        let (context, ready) = (self.context.clone(), self.ready.clone());
        self.under_way = Some(tokio::spawn(commit(write, outcome, context, ready)));
        // A new task waits for the one that spawned it to pause.
        yield_now().await;
        Ok(())
    }

    /// Adds to a commit whom it is news for: a run's end for all, and a failure for its forge.
    fn note_news(&self, changes: &Changes, rows: &mut ServiceChanges) {
        let has_failure = self.context.has_forges
            && changes.jobs.iter().any(|(_, status)| status.state == JobState::Failed);
        for (run, status) in &changes.runs {
            let has_ended = status.state != RunState::Running;
            if has_ended && !rows.unchanged.contains(run) {
                let channels = self.context.current.channels().into_iter();
                rows.new_notifications.extend(channels.map(|it| (*run, it, Timestamp::now())));
            }
            if self.context.has_forges && (has_ended || (has_failure && status.counts.failed > 0)) {
                rows.unreported.push(*run);
            }
        }
    }

    /// Waits for the commit that is under way.
    pub(super) async fn finish(&mut self) -> Result<(), StoreError> {
        let Some(commit) = self.under_way.take() else { return Ok(()) };
        commit.await.unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => resume_unwind(panic),
            Err(_) => Err(StoreError::Disconnected),
        })
    }
}

async fn commit(
    write: impl Future<Output = Result<(), StoreError>>,
    Outcome { changes, rows, replies }: Outcome,
    context: Arc<Context>,
    ready: Arc<AtomicBool>,
) -> Result<(), StoreError> {
    let Context { events, meters, .. } = &*context;
    let began = Instant::now();
    let committed = write.await;
    // Before the callers are dropped, so that none of them finds the service healthy.
    committed.inspect_err(|_| ready.store(false, Ordering::Relaxed))?;
    meters.note_commit(began.elapsed(), &changes);
    events.publish_commit(&changes);
    events.publish(rows.new_notifications.first().map(|_| Topic::Notifications));
    events.publish((rows.unreported.len() + rows.refs.len() > 0).then_some(Topic::Statuses));
    events.publish((rows.triggered.len() + changes.revisions.len() > 0).then_some(Topic::Commits));
    replies.into_iter().for_each(|reply| reply());
    Ok(())
}
