//! One upstream: what is remembered of it, and whether it is worth asking.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::select_ok;
use hashlink::LruCache;
use tally_protocol::nix::StorePath;
use tokio::sync::{Semaphore, watch};
use tokio::time::{self, Instant};

use super::fetch::Fetcher;
use super::{Offer, Settings, Upstream};

#[derive(Debug)]
pub(super) struct Cache {
    upstream: Arc<Upstream>,
    settings: Settings,
    fetcher: Fetcher,
    requests: Arc<Semaphore>,
    answers: Mutex<LruCache<StorePath, Answer>>,
    /// How many answers have come, which shows that it is alive.
    answered: AtomicU64,
    health: watch::Sender<Health>,
}

struct Failure {
    why: String,
    /// Whether nothing else was answered meanwhile either.
    is_outage: bool,
}

#[derive(Clone, Copy, Debug)]
struct Answer {
    nar_bytes: Option<u64>,
    expires_at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Health {
    Up,
    Down { probe_at: Instant },
    Probing,
}

impl Cache {
    pub(super) fn new(upstream: Upstream, mut settings: Settings) -> Result<Self, String> {
        settings.concurrency = settings.concurrency.max(1);
        Ok(Self {
            fetcher: Fetcher::new(&upstream)?,
            upstream: Arc::new(upstream),
            requests: Arc::new(Semaphore::new(settings.concurrency)),
            answers: Mutex::new(LruCache::new(settings.remembered_paths)),
            answered: AtomicU64::new(0),
            health: watch::Sender::new(Health::Up),
            settings,
        })
    }

    pub(super) fn concurrency(&self) -> usize {
        self.settings.concurrency
    }

    /// Asks for one path after the other, since most sets lack the first.
    pub(super) async fn offer(self: &Arc<Self>, paths: &[StorePath]) -> Option<Offer> {
        let mut nar_bytes = 0_u64;
        for path in paths {
            nar_bytes = nar_bytes.saturating_add(self.nar_bytes(path).await?);
        }
        Some(Offer { upstream: Arc::clone(&self.upstream), nar_bytes })
    }

    fn remember(&self, path: &StorePath, nar_bytes: Option<u64>) -> Option<u64> {
        let Settings { hit_lifetime, miss_lifetime, .. } = self.settings;
        let expires_at = Instant::now() + nar_bytes.map_or(miss_lifetime, |_| hit_lifetime);
        self.answers().insert(path.clone(), Answer { nar_bytes, expires_at });
        self.answered.fetch_add(1, Relaxed);
        nar_bytes
    }

    fn answers(&self) -> MutexGuard<'_, LruCache<StorePath, Answer>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn recall(&self, path: &StorePath) -> Option<Answer> {
        self.answers().get(path).copied().filter(|answer| answer.expires_at > Instant::now())
    }

    /// An upstream that is down offers nothing, not even what it had: the copy would only fail.
    async fn nar_bytes(self: &Arc<Self>, path: &StorePath) -> Option<u64> {
        if *self.health.borrow() != Health::Up {
            self.probe_if_due(path);
            return None;
        }
        if let Some(answer) = self.recall(path) {
            return answer.nar_bytes;
        }
        let mut health = self.health.subscribe();
        tokio::select! {
            biased;
            _ = health.wait_for(|health| *health != Health::Up) => None,
            nar_bytes = self.ask_in_turn(path) => nar_bytes,
        }
    }

    async fn ask_in_turn(self: &Arc<Self>, path: &StorePath) -> Option<u64> {
        let permit = Arc::clone(&self.requests).acquire_owned().await.ok()?;
        if let Some(answer) = self.recall(path) {
            return answer.nar_bytes;
        }
        // In a task of its own the request outlives a caller who was served elsewhere, and so a
        // hang is still noticed.
        let (cache, path) = (Arc::clone(self), path.clone());
        let request = tokio::spawn(async move {
            let _permit = permit;
            match cache.ask(&path).await {
                Ok(nar_bytes) => return nar_bytes,
                Err(Failure { why, is_outage: true }) => cache.fail(Health::Up, &why),
                Err(Failure { why, .. }) => {
                    tracing::warn!("cannot look {path} up in {}: {why}", cache.fetcher.name());
                }
            }
            None
        });
        request.await.ok()?
    }

    fn probe_if_due(self: &Arc<Self>, path: &StorePath) {
        let health = *self.health.borrow();
        let is_due = matches!(health, Health::Down { probe_at } if probe_at <= Instant::now());
        if !is_due || !self.change(health, Health::Probing) {
            return;
        }
        let (cache, path) = (Arc::clone(self), path.clone());
        tokio::spawn(async move { cache.probe(&path).await });
    }

    async fn probe(&self, path: &StorePath) {
        match self.ask(path).await {
            Ok(_) => {
                self.change(Health::Probing, Health::Up);
                tracing::info!("the upstream {} answers again", self.fetcher.name());
            }
            Err(failure) => self.fail(Health::Probing, &failure.why),
        }
    }

    /// Large caches drop or delay a request now and then, and to take that for an outage would mean
    /// building everything from source. So a second request follows one that fails or is slow.
    async fn ask(&self, path: &StorePath) -> Result<Option<u64>, Failure> {
        let request = || Box::pin(self.fetcher.nar_bytes(path, &self.upstream.public_keys));
        let (timeout, patience) = (self.settings.timeout, self.settings.timeout / 3);
        let mut first = request();
        let slow = match time::timeout(patience, &mut first).await {
            Ok(Ok(nar_bytes)) => return Ok(self.remember(path, nar_bytes)),
            Ok(Err(_)) => {
                time::sleep(patience / 10).await;
                None
            }
            Err(_) => Some(first),
        };
        let answered = self.answered.load(Relaxed);
        let race = select_ok(slow.into_iter().chain([request()]));
        let why = match time::timeout(timeout - patience, race).await {
            Ok(Ok((nar_bytes, _))) => return Ok(self.remember(path, nar_bytes)),
            Ok(Err(why)) => why,
            Err(_) => format!("no answer came within {timeout:?}"),
        };
        Err(Failure { why, is_outage: self.answered.load(Relaxed) == answered })
    }

    fn fail(&self, from: Health, why: &str) {
        let down = Health::Down { probe_at: Instant::now() + self.settings.rest };
        if self.change(from, down) && from == Health::Up {
            let name = self.fetcher.name();
            tracing::warn!("the upstream {name} is not used until it answers again: {why}");
        }
    }

    /// Says whether the health was as expected, and so has changed.
    fn change(&self, from: Health, to: Health) -> bool {
        self.health.send_if_modified(|health| {
            let expected = *health == from;
            if expected {
                *health = to;
            }
            expected
        })
    }
}
