//! Bringing in the NARs of paths that the cache only knows to be at an upstream.
//!
//! That happens when somebody asks for one. It also happens in the background for what a held path
//! refers to, so that a build's output stays whole whatever becomes of the upstream.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tally_model::nix::{Outage, StorePath};
use tally_model::units::Size;
use tally_nix::bundle;
use tally_nix::upstream::{Answer, Offer, Undelivered};
use tally_protocol::api::ErrorCode;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::Entry;
use crate::{Artifacts, Error, Result};

const PIPE_BYTES: usize = 256 << 10;
/// How many NARs one request downloads at once. The background takes fewer, to leave it bandwidth.
const ASKED_AT_ONCE: usize = 64;
const BACKGROUND_AT_ONCE: usize = 4;
const BACKGROUND_BATCH: u32 = 256;
/// How long the background lets a build's end pass, and the builds that follow it begin.
const BACKGROUND_DELAY: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Mirror {
    /// The paths that are on their way in. Each channel gets the outcome.
    under_way: Mutex<HashMap<StorePath, watch::Receiver<Result<()>>>>,
    /// Says that the background has more to do.
    pub(super) wanted: Notify,
}

impl Mirror {
    fn under_way(&self) -> MutexGuard<'_, HashMap<StorePath, watch::Receiver<Result<()>>>> {
        self.under_way.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Artifacts {
    /// Mirrors those of the entries that are at an upstream, and returns all as the cache holds them.
    pub(super) async fn held(
        self: &Arc<Self>,
        mut entries: Vec<Arc<Entry>>,
    ) -> Result<Vec<Arc<Entry>>> {
        let paths = entries.iter().filter(|entry| entry.origin().is_some());
        let paths = Vec::from_iter(paths.map(|entry| entry.stored.info.path.clone()));
        if paths.is_empty() {
            return Ok(entries);
        }
        self.mirror_all(paths.clone(), ASKED_AT_ONCE).await?;
        let found = self.paths.catalog.entries(&paths).await?;
        for entry in entries.iter_mut().filter(|entry| entry.origin().is_some()) {
            let path = &entry.stored.info.path;
            *entry = found.get(path).cloned().ok_or_else(|| Error::not_found("path", path))?;
        }
        Ok(entries)
    }

    /// Mirrors the paths that are wanted, for ever.
    pub(crate) async fn mirror_wanted(self: Arc<Self>) {
        let mut pause = BACKGROUND_DELAY / 4;
        loop {
            if self.mirror_round().await.is_ok() {
                self.paths.mirror.wanted.notified().await;
                pause = BACKGROUND_DELAY / 4;
            } else if timeout(pause, self.paths.mirror.wanted.notified()).await.is_err() {
                pause = (pause * 3 / 2).min(LONGEST_PAUSE);
                continue;
            }
            sleep(BACKGROUND_DELAY).await;
        }
    }

    /// Tries each path that is wanted, until none is or one has failed.
    async fn mirror_round(self: &Arc<Self>) -> Result<()> {
        let (mut after, mut outcome, mut is_idle) = (String::new(), Ok(()), true);
        loop {
            let mut hashes = self.store.wanted_paths(&after, BACKGROUND_BATCH).await?;
            let entries =
                self.paths.catalog.load(&Vec::from_iter(hashes.iter().map(String::as_str))).await?;
            let paths = Vec::from_iter(entries.iter().map(|it| it.stored.info.path.clone()));
            is_idle &= paths.is_empty();
            outcome = outcome.and(self.mirror_all(paths, BACKGROUND_AT_ONCE).await);
            match hashes.pop() {
                Some(last) => after = last,
                None if is_idle || outcome.is_err() => return outcome,
                // What has just come in may refer to more.
                None => (after, is_idle) = (String::new(), true),
            }
        }
    }

    /// Tries every path, whatever becomes of the others.
    async fn mirror_all(self: &Arc<Self>, paths: Vec<StorePath>, at_once: usize) -> Result<()> {
        let mirrored = stream::iter(paths).map(|path| self.mirror(path)).buffer_unordered(at_once);
        mirrored.collect::<Vec<_>>().await.into_iter().collect()
    }

    /// All who want a path share one download, which goes on when they hang up.
    async fn mirror(self: &Arc<Self>, path: StorePath) -> Result<()> {
        let start = |path: &StorePath| {
            let (sender, receiver) = watch::channel(Err(Error::unavailable()));
            let (artifacts, path) = (self.clone(), path.clone());
            tokio::spawn(async move {
                let outcome = artifacts.fetch_from_upstreams(&path).await;
                artifacts.paths.mirror.under_way().remove(&path);
                _ = sender.send(outcome);
            });
            receiver
        };
        let mut outcome =
            self.paths.mirror.under_way().entry(path).or_insert_with_key(start).clone();
        _ = outcome.changed().await;
        outcome.borrow().clone()
    }

    /// Tries the upstream that the path is known at, and then the others. If all say that they do
    /// not have it, the cache forgets it, and it is built when it is next needed.
    async fn fetch_from_upstreams(self: &Arc<Self>, path: &StorePath) -> Result<()> {
        let (catalog, upstreams) = (&self.paths.catalog, &self.upstreams);
        let entry = catalog.entries(std::slice::from_ref(path)).await?.remove(path);
        let Some(offer) = entry.and_then(|entry| entry.offer()) else { return Ok(()) };
        let (mut answer, mut outages) = (Answer::Has(offer.into()), Vec::<Arc<Outage>>::new());
        while let Answer::Has(offer) = &answer {
            match self.take_offer(offer).await? {
                Ok(()) => return Ok(()),
                Err(Undelivered::Sink(error)) => return Err(Error::internal(error)),
                Err(Undelivered::Outage(outage)) => outages.push(outage),
                Err(Undelivered::Bad(why)) => {
                    let upstream = &offer.origin.upstream;
                    tracing::warn!("the NAR of {path} at the upstream {upstream} is bad: {why}");
                }
            }
            let failing = Vec::from_iter(outages.iter().map(|outage| outage.upstream.clone()));
            answer = upstreams.find_besides(path, &failing).await;
        }
        if let Answer::Unknown(outage) = answer {
            outages.push(outage);
        }
        let Some(outage) = outages.into_iter().min_by_key(|outage| outage.given_up) else {
            catalog.forget_offer(path).await?;
            let why = format!("no upstream has a good NAR of {path}");
            return Err(Error::new(ErrorCode::Upstream, why));
        };
        let error = Error::new(ErrorCode::Upstream, format!("{path} cannot be had, as {outage}"));
        // The background goes on trying, and so finds out when the outage is over.
        if catalog.note_outage(path, outage).await? {
            self.paths.mirror.wanted.notify_one();
        }
        Err(error)
    }

    /// Downloads a NAR, and sends it the way of any upload. The outer error is the service's own.
    async fn take_offer(self: &Arc<Self>, offer: &Offer) -> Result<Result<(), Undelivered>> {
        let (path, bytes) = (&offer.info.path, offer.info.nar_bytes);
        if bytes > self.max_blob_bytes {
            let why =
                format!("{path} has {}; raise the service's cache.max_file_size", Size(bytes));
            return Err(Error::new(ErrorCode::TooLarge, why));
        }
        let (mut sink, nar) = tokio::io::duplex(PIPE_BYTES);
        let download = async move { self.upstreams.download(offer, &mut sink).await };
        let (compress, bundle) = bundle::of_nar(&offer.info, nar);
        match tokio::join!(download, compress, self.import_offered(bundle)) {
            (_, _, Ok(())) => Ok(Ok(())),
            (Err(fault @ (Undelivered::Bad(_) | Undelivered::Outage(_))), ..) => Ok(Err(fault)),
            (_, _, Err(Error { code: ErrorCode::Invalid | ErrorCode::Forbidden, message, .. })) => {
                self.upstreams.reject(offer);
                Ok(Err(Undelivered::Bad(message)))
            }
            (_, _, Err(error)) => Err(error),
        }
    }
}
