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

pub use crate::scheduler::Incident;
use crate::signals::Topic;
use crate::{Action, Caller, Error, Result, Service, Session};

/// The most feeds that are open at once. Each then has a turn well within a proxy's patience.
pub const MAX_FEEDS: usize = 256;
/// All boards together get one refresh in this time,
const SHARED_GAP: Duration = Duration::from_millis(125);
/// after at most this many that a quiet spell has saved up.
const BURST: u32 = 16;
/// The least time between two refreshes of one board.
const OWN_GAP: Duration = Duration::from_secs(1);
/// Ages, stages and loads change without a commit, so a board is refreshed this often anyway.
const LONGEST_QUIET: Duration = Duration::from_secs(5);

/// What all open boards share.
pub(crate) struct Audience {
    seats: Arc<Semaphore>,
    /// When the saved-up refreshes will be back in full. Its lock is fair, so boards take turns.
    refilled_at: Mutex<Instant>,
}

impl Audience {
    pub(crate) fn new() -> Self {
        Self { seats: Arc::new(Semaphore::new(MAX_FEEDS)), refilled_at: Mutex::new(Instant::now()) }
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
    service: Service,
    caller: Caller,
    session: Option<Session>,
    /// The job whose log the board shows.
    job: Option<JobId>,
    last: Option<Turn>,
    _seat: OwnedSemaphorePermit,
}

/// How things stood when a board was told to refresh.
#[derive(Clone, Copy)]
struct Turn {
    at: Instant,
    edition: u64,
    /// The job's running attempt, and the length of its log.
    log: Option<(AttemptId, u64)>,
}

impl Service {
    /// Opens a feed, which lasts as long as the credential does. It follows `job`'s log too.
    pub async fn feed(
        &self,
        caller: &Caller,
        session: Option<Session>,
        job: Option<JobId>,
    ) -> Result<Feed> {
        self.authorise(caller, Action::Read)?;
        if let Some(job) = job {
            self.visible_job(caller, job).await?;
        }
        let _seat = self.signals.audience.seats.clone().try_acquire_owned().map_err(|_| {
            let message = format!("{MAX_FEEDS} boards are live already; try again later");
            Error::new(ErrorCode::Unavailable, message)
        })?;
        Ok(Feed { service: self.clone(), caller: caller.clone(), session, job, last: None, _seat })
    }

    /// The scheduler's latest fault, while it lasts and for an hour after.
    pub fn incident(&self, caller: &Caller) -> Result<Option<Incident>> {
        self.authorise(caller, Action::Read)?;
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
        let stopping = self.service.signals.stopping.clone();
        stopping.run_until_cancelled(self.take_turn()).await.ok_or_else(Error::unavailable)?
    }

    async fn take_turn(&mut self) -> Result<()> {
        if let Some(last) = self.last {
            sleep_until(last.at + OWN_GAP).await;
            self.news_since(last).await;
        }
        let signals = &self.service.signals;
        signals.audience.take_turn().await;
        self.check_credential().await?;
        let (at, edition) = (Instant::now(), signals.edition());
        self.last = Some(Turn { at, edition, log: self.running_log().await });
        Ok(())
    }

    async fn news_since(&self, last: Turn) {
        let Service { signals, cache, .. } = &self.service;
        let deadline = last.at + LONGEST_QUIET;
        let farm = async {
            let mut news = signals.subscribe(Topic::Farm);
            if signals.edition() == last.edition {
                news.arrives_by(deadline).await;
            }
        };
        let Some((attempt, length)) = last.log else { return farm.await };
        let log = async {
            let mut news = signals.subscribe(Topic::Log(attempt));
            if cache.log_bytes(attempt).await.ok() == Some(length) {
                news.arrives_by(deadline).await;
            }
        };
        tokio::select! { () = farm => {}, () = log => {} }
    }

    async fn check_credential(&self) -> Result<()> {
        self.service.authorise(&self.caller, Action::Read)?;
        let Some(session) = &self.session else { return Ok(()) };
        match self.service.session(&session.secret).await {
            Err(error) if error.code == ErrorCode::Unauthenticated => Err(error),
            // While the database is away, the board is still to show that.
            _ => Ok(()),
        }
    }

    async fn running_log(&self) -> Option<(AttemptId, u64)> {
        let service = &self.service;
        let job = service.visible_job(&self.caller, self.job?).await.ok()?;
        let attempt = service.store.attempt(job.id, job.attempts).await.ok()?;
        let id = attempt.filter(|attempt| attempt.end.is_none())?.id;
        Some((id, service.cache.log_bytes(id).await.ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_at_once_and_the_rest_keep_to_the_budget() {
        let (mut debt, mut waits) = (Duration::ZERO, Vec::new());
        for _ in 0..50 {
            let (wait, owed) = book(debt);
            debt = owed - wait;
            waits.push(wait);
        }
        assert_eq!(waits, [[Duration::ZERO; 16].as_slice(), &[SHARED_GAP; 34]].concat());
    }
}
