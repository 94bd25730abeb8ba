//! Telling open boards when to look again, at a pace that leaves the processors to dispatch.
//!
//! A feed says only *when*. The board then asks for its page like anyone else, so a feed cannot
//! show more than its caller may see.

use std::sync::Arc;
use std::time::Duration;

use tally_model::{AttemptId, JobId};
use tally_protocol::api::ErrorCode;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until};

use crate::scheduler::Topic;
use crate::{Action, Authorised, Error, Incident, Queries, Result, Session, can};

/// The most feeds that are open at once. Each then has a turn well within a proxy's patience.
pub const MAX_FEEDS: usize = 256;
/// All boards together get one refresh in this time, once they have used up the burst.
const SHARED_GAP: Duration = Duration::from_millis(125);
/// The most refreshes that a quiet spell saves up.
const BURST: u32 = 16;
/// The least time between two refreshes of one board.
const OWN_GAP: Duration = Duration::from_secs(1);
/// Ages, stages and loads change without a commit, so a board is refreshed this often anyway.
const LONGEST_QUIET: Duration = Duration::from_secs(5);

/// Limits how many boards are live, and how often they refresh.
pub(super) struct FeedLimiter {
    permits: Arc<Semaphore>,
    /// When the saved-up refreshes will be back in full. Its lock is fair, so boards take turns.
    refilled_at: Mutex<Instant>,
}

impl FeedLimiter {
    pub(super) fn new() -> Self {
        Self {
            permits: Arc::new(Semaphore::new(MAX_FEEDS)),
            refilled_at: Mutex::new(Instant::now()),
        }
    }

    async fn take_turn(&self) {
        let mut refilled_at = self.refilled_at.lock().await;
        let now = Instant::now();
        let (wait, refilled) = book(refilled_at.saturating_duration_since(now));
        sleep_until(now + wait).await;
        *refilled_at = now + refilled;
    }
}

/// From the time until the savings are back: how long one more refresh waits, and that time then.
fn book(debt: Duration) -> (Duration, Duration) {
    let debt = debt + SHARED_GAP;
    (debt.saturating_sub(SHARED_GAP * BURST), debt)
}

/// One open board's turns to refresh.
pub struct Feed {
    queries: Arc<Queries>,
    caller: Authorised<can::Read>,
    session: Option<Session>,
    /// The job whose log the board shows.
    job: Option<JobId>,
    last: Option<Turn>,
    _permit: OwnedSemaphorePermit,
}

/// How things stood when a board was told to refresh.
#[derive(Clone, Copy)]
struct Turn {
    at: Instant,
    version: u64,
    /// The job's running attempt, and the length of its log.
    log: Option<(AttemptId, u64)>,
}

impl Queries {
    /// Opens a feed, which lasts as long as the credential does. It follows `job`'s log too.
    pub async fn feed(
        self: &Arc<Self>,
        caller: &Authorised<can::Read>,
        session: Option<Session>,
        job: Option<JobId>,
    ) -> Result<Feed> {
        if let Some(job) = job {
            caller.visible_job(job).await?;
        }
        let _permit = self.feed_limiter.permits.clone().try_acquire_owned().map_err(|_| {
            let message = format!("{MAX_FEEDS} boards are live already; try again later");
            Error::new(ErrorCode::Unavailable, message)
        })?;
        Ok(Feed {
            queries: self.clone(),
            caller: caller.clone(),
            session,
            job,
            last: None,
            _permit,
        })
    }

    /// The scheduler's latest fault, while it lasts and for an hour after.
    pub fn incident(&self, caller: &Authorised<can::Read>) -> Result<Option<Incident>> {
        Ok(self.scheduler.incident().map(|incident| Incident {
            detail: incident.detail.filter(|_| caller.may(Action::Configure)),
            ..incident
        }))
    }
}

impl Feed {
    /// Waits until the board should refresh. The first turn needs no news, since the page may be
    /// older than the feed. The error is `Unavailable` once the service stops; any other means
    /// that the credential has ended. Poll it to its end or drop it: other boards queue behind it.
    pub async fn next(&mut self) -> Result<()> {
        let stopping = self.queries.scheduler.stopping().clone();
        stopping.run_until_cancelled(self.take_turn()).await.ok_or_else(Error::unavailable)?
    }

    async fn take_turn(&mut self) -> Result<()> {
        if let Some(last) = self.last {
            sleep_until(last.at + OWN_GAP).await;
            self.news_since(last).await;
        }
        self.queries.feed_limiter.take_turn().await;
        self.check_credential().await?;
        let (at, version) = (Instant::now(), self.queries.scheduler.events().version());
        self.last = Some(Turn { at, version, log: self.running_log().await });
        Ok(())
    }

    async fn news_since(&self, last: Turn) {
        let (events, logs) = (self.queries.scheduler.events(), &self.queries.logs);
        let deadline = last.at + LONGEST_QUIET;
        let farm = async {
            let mut news = events.subscribe(Topic::Farm);
            if events.version() == last.version {
                news.wait_until(deadline).await;
            }
        };
        let Some((attempt, length)) = last.log else { return farm.await };
        let log = async {
            let mut news = events.subscribe(Topic::Log(attempt));
            if logs.length(attempt).await == Some(length) {
                news.wait_until(deadline).await;
            }
        };
        tokio::select! { () = farm => {}, () = log => {} }
    }

    async fn check_credential(&self) -> Result<()> {
        self.caller.recheck()?;
        let Some(session) = &self.session else { return Ok(()) };
        match self.queries.access.session(&session.secret).await {
            Err(error) if error.code == ErrorCode::Unauthenticated => Err(error),
            // While the database is away, the board is still to show that.
            _ => Ok(()),
        }
    }

    async fn running_log(&self) -> Option<(AttemptId, u64)> {
        let job = self.caller.visible_job(self.job?).await.ok()?;
        let attempt = self.queries.store.attempt(job.id, job.attempts).await.ok()?;
        let id = attempt.filter(|attempt| attempt.end.is_none())?.id;
        Some((id, self.queries.logs.length(id).await?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_at_once_and_the_rest_keep_to_the_budget() {
        let (mut debt, mut waits) = (Duration::ZERO, Vec::new());
        for _ in 0..50 {
            let (wait, pending) = book(debt);
            debt = pending - wait;
            waits.push(wait);
        }
        assert_eq!(waits, [[Duration::ZERO; 16].as_slice(), &[SHARED_GAP; 34]].concat());
    }
}
