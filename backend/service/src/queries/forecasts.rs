//! Forecasts, made when somebody asks, on a thread of their own and within a budget.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tally_model::{JobId, RunId, RunState, Timestamp};
use tally_pool::{End, Forecast};
use tally_protocol::api::{Run, UnknownEnd};

use crate::scheduler::Scheduler;
use crate::{Error, Result};

/// Over time, forecasts take one part in this many of one core.
const BUDGET_PARTS: u32 = 50;
/// After a quiet time, they may take this long before the budget holds them back.
const BURST: Duration = Duration::from_millis(500);
const LONGEST_PLAY: Duration = Duration::from_secs(1);
/// A forecast this young is not made again.
const FRESH: Duration = Duration::from_millis(500);

/// How long a request waits for a new forecast, before it makes do with the last one.
#[derive(Clone, Copy)]
pub(super) enum Patience {
    /// It asks for none, as it is one of a stream of calls.
    None,
    /// It is a page's, which is told when the forecast is there.
    Brief,
    Full,
}

pub(super) struct Forecasts {
    scheduler: Scheduler,
    latest: Mutex<Arc<Latest>>,
    /// Held while one is made.
    playing: tokio::sync::Mutex<()>,
    is_awaited: AtomicBool,
}

struct Latest {
    forecast: Forecast,
    made_at: Option<Instant>,
    /// When the budget will have made up for all forecasts so far.
    paid_at: Instant,
}

impl Forecasts {
    pub(super) fn new(scheduler: Scheduler) -> Arc<Self> {
        let none = Latest { forecast: Forecast::default(), made_at: None, paid_at: Instant::now() };
        let (playing, is_awaited) = Default::default();
        Arc::new(Self { scheduler, latest: Mutex::new(none.into()), playing, is_awaited })
    }

    /// Adds to a run that is under way when it should end, or why that is not known.
    pub(super) async fn add_end(self: &Arc<Self>, run: Run, patience: Patience) -> Run {
        if run.state != RunState::Running {
            return run;
        }
        let (latest, now) = (self.covering(run.id, patience).await, Timestamp::now());
        match latest.forecast.runs.get(&run.id) {
            Some(&Ok(End { earliest, likely, latest })) if latest > now => Run {
                expected_end: Some(likely.max(now)),
                expected_range: Some([earliest.max(now), latest]),
                ..run
            },
            Some(&Err(why)) => Run { unknown_end: Some(why), ..run },
            _ => Run { unknown_end: Some(UnknownEnd::Pending), ..run },
        }
    }

    /// When a waiting job of a run should start.
    pub(super) async fn start_of(self: &Arc<Self>, job: JobId, run: RunId) -> Option<Timestamp> {
        let latest = self.covering(run, Patience::Brief).await;
        Some(*latest.forecast.starts.get(&job)?.max(&Timestamp::now()))
    }

    fn latest(&self) -> Arc<Latest> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn covering(self: &Arc<Self>, run: RunId, patience: Patience) -> Arc<Latest> {
        let (latest, asked_at) = (self.latest(), Instant::now());
        let is_covered = latest.forecast.runs.contains_key(&run);
        let is_affordable = latest.paid_at <= asked_at + BURST * BUDGET_PARTS;
        let is_fresh = is_covered && latest.made_at.is_some_and(|at| at.elapsed() < FRESH);
        let wait = match patience {
            _ if is_fresh || !is_affordable => return latest,
            Patience::None => return latest,
            Patience::Brief => Duration::from_millis(30),
            Patience::Full => 3 * LONGEST_PLAY,
        };
        let forecasts = self.clone();
        let renewal = tokio::spawn(async move { forecasts.renew(asked_at).await });
        if tokio::time::timeout(wait, renewal).await.is_err() && !is_covered {
            self.is_awaited.store(true, Ordering::Relaxed);
        }
        self.latest()
    }

    async fn renew(&self, asked_at: Instant) -> Result<()> {
        let _playing = self.playing.lock().await;
        let (before, made_at) = (self.latest(), Instant::now());
        if before.made_at >= Some(asked_at) || before.paid_at > made_at + BURST * BUDGET_PARTS {
            return Ok(());
        }
        let copied = self.scheduler.read(|pool, now| {
            let began = Instant::now();
            (pool.outlook(now), began.elapsed())
        });
        let (outlook, copying) = copied.await?;
        let played = tokio::task::spawn_blocking(move || {
            let began = Instant::now();
            (outlook.forecast(|| began.elapsed() < LONGEST_PLAY), began.elapsed())
        });
        let (forecast, playing) = played.await.map_err(Error::internal)?;
        let paid_at = before.paid_at.max(made_at) + (copying + playing) * BUDGET_PARTS;
        let latest = Latest { forecast, made_at: Some(made_at), paid_at };
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = latest.into();
        if self.is_awaited.swap(false, Ordering::Relaxed) {
            self.scheduler.events().publish_farm();
        }
        Ok(())
    }
}
