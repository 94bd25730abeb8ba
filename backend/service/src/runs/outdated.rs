//! Cancelling a run once its ref has a run of another commit.
//!
//! That waits for the newer run's evaluation, which takes over the builds that both need.

use std::sync::Arc;
use std::time::Duration;

use tally_model::{RunId, Timestamp};
use tally_pool::Target;
use tally_protocol::api::AuditAction;
use tokio::time::Instant;

use crate::access::Actor;
use crate::scheduler::Topic;
use crate::{Result, Runs};

/// How long an evaluation may lack a slot. It may be the older run that has them all.
const PATIENCE: Duration = Duration::from_secs(15);
const PAUSE_WHILE_EVALUATING: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

impl Runs {
    pub(crate) async fn cancel_outdated(self: Arc<Self>) {
        loop {
            let mut news = self.scheduler.events().subscribe(Topic::Commits);
            let pause = self.cancel_due().await.unwrap_or(PATIENCE);
            news.wait_until(Instant::now() + pause).await;
            // While the service stops, nothing above waits, and only a loop that yields can be dropped.
            tokio::task::yield_now().await;
        }
    }

    /// Returns how long it is until more may be due.
    async fn cancel_due(&self) -> Result<Duration> {
        let mut pause = LONGEST_PAUSE;
        for outdated in self.store.outdated_runs().await? {
            let may_start =
                outdated.will_evaluate && Timestamp::now().since(outdated.since) < PATIENCE;
            if outdated.is_evaluating || may_start {
                pause = PAUSE_WHILE_EVALUATING;
            } else {
                self.cancel_unasked(
                    outdated.run,
                    format!("run {} has a newer commit", outdated.newer),
                )
                .await?;
            }
        }
        Ok(pause)
    }

    /// Cancels a run in the service's own name, unless it has ended.
    pub(super) async fn cancel_unasked(&self, run: RunId, why: String) -> Result<()> {
        let event =
            Actor::service().audit_event(AuditAction::Cancel, format!("run {run}")).with(why);
        let cancelled = self
            .scheduler
            .change_audited(event, move |pool, now| pool.cancel(Target::Run(run), |_| true, now));
        cancelled.await.map(drop)
    }
}
