//! One upstream: asking it for each narinfo once, and remembering what it said.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hashlink::LruCache;
use tally_model::nix::{Origin, Outage, PathInfo, StorePath};
use tokio::io::AsyncWrite;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, timeout_at};

use super::health::Health;
use super::http::{Fault, download_nar, permits_for, small_file};
use super::location::Location;
use super::{Answer, Offer, Settings, Traffic, Undelivered, Upstream};
use crate::ca::{self, Proof};
use crate::compression::decoder;
use crate::narinfo::NarInfo;
use crate::signing::{PublicKey, is_signed};

const CACHE_INFO: &str = "nix-cache-info";

/// The content of a small file, nothing if the upstream lacks it, or why it did not say.
type Fetched = Result<Option<Vec<u8>>, Arc<Outage>>;

pub(super) struct Cache {
    pub(super) upstream: Upstream,
    pub(super) location: Location,
    keys: Arc<[PublicKey]>,
    settings: Settings,
    priority: OnceLock<i64>,
    /// Many caches serve narinfos and NARs from different systems, so one may fail without the
    /// other.
    narinfos: Lane,
    nars: Lane,
    state: Mutex<State>,
}

struct Lane {
    health: Health,
    permits: Semaphore,
}

struct State {
    /// The cached answers, each with the time at which it expires.
    answers: LruCache<StorePath, (Option<Arc<Offer>>, Instant)>,
    /// The NARs that were missing or bad, each with the time at which it may be tried again.
    rejected: LruCache<String, Instant>,
    /// The small files that are being asked for. Each channel gets the outage, if there is one.
    pending: HashMap<String, watch::Receiver<Option<Arc<Outage>>>>,
    /// Since when requests have been under way without any answer.
    silent_since: Instant,
    traffic: Traffic,
}

impl Cache {
    pub(super) fn new(
        upstream: Upstream,
        keys: Arc<[PublicKey]>,
        settings: Settings,
    ) -> Result<Self, String> {
        let location = Location::new(&upstream)?;
        let lane = || Lane {
            health: Health::new(&location.name, upstream.max_outage),
            permits: Semaphore::new(settings.concurrency),
        };
        let state = State {
            answers: LruCache::new(settings.remembered_paths),
            rejected: LruCache::new(settings.remembered_paths),
            pending: HashMap::new(),
            silent_since: Instant::now(),
            traffic: Traffic::default(),
        };
        Ok(Self {
            priority: location.priority.map(OnceLock::from).unwrap_or_default(),
            narinfos: lane(),
            nars: lane(),
            state: state.into(),
            upstream,
            location,
            keys,
            settings,
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.location.name
    }

    pub(super) fn is_healthy(&self) -> bool {
        self.narinfos.health.is_healthy() && self.nars.health.is_healthy()
    }

    pub(super) fn traffic(&self) -> Traffic {
        let failed = self.narinfos.health.failures() + self.nars.health.failures();
        Traffic { failed, ..self.state().traffic }
    }

    /// Asks for the file that every binary cache has, and says why it did not come.
    pub(super) async fn check(&self) -> Result<(), String> {
        let found = self.fetch(CACHE_INFO).await.map_err(|outage| outage.why.clone())?;
        found
            .map(drop)
            .ok_or_else(|| format!("it has no {CACHE_INFO}, or hides that from this login"))
    }

    /// The upstream's `Priority`, once it has answered. As in Nix, one that names none has 0.
    pub(super) async fn priority(self: &Arc<Self>) -> Option<i64> {
        let learn = |cache: &Self, content: Option<Vec<u8>>| {
            let text = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
            let number = text.lines().find_map(|line| line.strip_prefix("Priority:"));
            _ = cache.priority.set(number.and_then(|it| it.trim().parse().ok()).unwrap_or(0));
        };
        let recall = |_: &mut State| self.priority.get().copied();
        self.recall_or_ask(CACHE_INFO.into(), recall, learn).await.ok()
    }

    pub(super) async fn look_up(self: &Arc<Self>, path: &StorePath) -> Answer {
        let asked = path.clone();
        let learn = move |cache: &Self, content: Option<Vec<u8>>| {
            let offer = content.and_then(|content| cache.offer(&asked, &content));
            let Settings { hit_lifetime, miss_lifetime, .. } = cache.settings;
            let lifetime = if offer.is_some() { hit_lifetime } else { miss_lifetime };
            let mut state = cache.state();
            *(if offer.is_some() {
                &mut state.traffic.found
            } else {
                &mut state.traffic.absent
            }) += 1;
            state.answers.insert(asked, (offer, Instant::now() + lifetime));
        };
        let asked_at = Instant::now();
        let recall = |state: &mut State| {
            let (offer, _) = state.answers.get(path).filter(|(_, until)| asked_at <= *until)?;
            Some(offer.clone())
        };
        match self.recall_or_ask(format!("{}.narinfo", path.hash_part()), recall, learn).await {
            Ok(offer) => offer.map_or(Answer::Lacks, Answer::Has),
            Err(outage) => Answer::Unknown(outage),
        }
    }

    pub(super) async fn download(
        &self,
        offer: &Offer,
        sink: &mut (impl AsyncWrite + Unpin),
    ) -> Result<(), Undelivered> {
        let Origin { file, compression, .. } = &offer.origin;
        let permits = permits_for(&offer.info).min(self.settings.concurrency as u32);
        let _permits = self.nars.permits.acquire_many(permits).await;
        let download = async {
            let request = self.location.get(file).await.map_err(Fault::failed)?;
            download_nar(request, compression, &offer.info, sink, |_| {}).await
        };
        match self.nars.health.send(file, download).await.map_err(Undelivered::Outage)? {
            Ok(()) => {
                self.state().traffic.nar_bytes += offer.info.nar_bytes;
                Ok(())
            }
            Err(Fault::Sink(error)) => Err(Undelivered::Sink(error)),
            Err(Fault::Bad(why) | Fault::Failed { why, .. }) => {
                self.reject(offer);
                Err(Undelivered::Bad(why))
            }
        }
    }

    /// Stops offering a bad NAR. Its narinfo is asked for again, since the upstream may have stored
    /// the path anew.
    pub(super) fn reject(&self, Offer { info, origin }: &Offer) {
        let mut state = self.state();
        state.answers.remove(&info.path);
        state.rejected.insert(origin.file.clone(), Instant::now() + self.settings.miss_lifetime);
    }

    /// What `recall` finds, if need be after `learn` has been given a small file. All who want that
    /// file share one request, which goes on in a task of its own when they stop waiting.
    async fn recall_or_ask<T>(
        self: &Arc<Self>,
        file: String,
        recall: impl Fn(&mut State) -> Option<T>,
        learn: impl FnOnce(&Self, Option<Vec<u8>>) + Clone + Send + 'static,
    ) -> Result<T, Arc<Outage>> {
        loop {
            let mut outage = {
                let mut state = self.state();
                if let Some(known) = recall(&mut state) {
                    return Ok(known);
                }
                if state.pending.is_empty() {
                    state.silent_since = Instant::now();
                }
                let request = || self.ask(file.clone(), learn.clone());
                state.pending.entry(file.clone()).or_insert_with(request).clone()
            };
            loop {
                let silent_since = self.state().silent_since;
                match timeout_at(silent_since + self.settings.patience, outage.changed()).await {
                    Ok(_) => break,
                    Err(_) if self.state().silent_since > silent_since => {}
                    Err(_) => return Err(self.narinfos.health.silence(&file, silent_since)),
                }
            }
            if let Some(outage) = outage.borrow().clone() {
                return Err(outage);
            }
        }
    }

    fn ask(
        self: &Arc<Self>,
        file: String,
        learn: impl FnOnce(&Self, Option<Vec<u8>>) + Send + 'static,
    ) -> watch::Receiver<Option<Arc<Outage>>> {
        let (cache, (sender, receiver)) = (Arc::clone(self), watch::channel(None));
        tokio::spawn(async move {
            let outage = cache.fetch(&file).await.map(|content| learn(&cache, content)).err();
            let mut state = cache.state();
            state.pending.remove(&file);
            if outage.is_none() {
                state.silent_since = Instant::now();
            }
            sender.send_replace(outage);
        });
        receiver
    }

    async fn fetch(&self, file: &str) -> Fetched {
        let _turn = self.narinfos.permits.acquire().await;
        let request =
            async { small_file(self.location.get(file).await.map_err(Fault::failed)?).await };
        Ok(self.narinfos.health.send(file, request).await?.unwrap_or_else(|fault| {
            tracing::warn!("{file} of the upstream {} is unreadable: {fault:?}", self.name());
            None
        }))
    }

    /// What a narinfo offers, if that can be trusted and used.
    fn offer(&self, path: &StorePath, narinfo: &[u8]) -> Option<Arc<Offer>> {
        let checked =
            NarInfo::parse(narinfo).and_then(|NarInfo { info, url, compression, .. }| {
                if info.path != *path {
                    return Err(format!("its narinfo is that of {}", info.path));
                }
                decoder(&compression, tokio::io::empty())?;
                if self.state().rejected.get(&url).is_some_and(|until| Instant::now() < *until) {
                    return Err("its NAR is missing or bad".into());
                }
                let origin = Origin { upstream: self.name().into(), file: url, compression };
                Ok(Offer { info: self.verified(info)?, origin })
            });
        let warn = |why: &_| tracing::warn!("{path} is not taken from {}: {why}", self.name());
        checked.inspect_err(warn).ok().map(Arc::new)
    }

    /// Checks a narinfo's signature or content address. An address is no proof until the NAR has
    /// come, but Nix checks it on every import.
    fn verified(&self, mut info: PathInfo) -> Result<PathInfo, String> {
        let address = ca::Check::new(&info);
        let is_addressed = !matches!(address, Err(_) | Ok(ca::Check::Settled(Proof::Lacking(_))));
        // No signature covers the address, and Nix refuses a path whose address it finds wrong.
        info.ca.take_if(|_| !is_addressed);
        match is_addressed || is_signed(&info, &self.keys) {
            true => Ok(info),
            false => Err("no trusted key has signed it".into()),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
