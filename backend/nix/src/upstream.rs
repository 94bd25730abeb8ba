//! Other people's binary caches, asked as one.
//!
//! Each path comes from the first upstream, by priority, that has it. An upstream that fails has
//! not said that it lacks the path, so the answer is then an [`Outage`] and the caller asks again.
//! Asking often is cheap: each upstream backs off by itself.

mod cache;
mod health;
mod http;
mod location;
mod netrc;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tally_model::nix::{Origin, Outage, PathInfo, StorePath};
use tokio::io::AsyncWrite;

use self::cache::Cache;
pub(crate) use self::http::{Fault, client_for, download_nar, permits_for};
pub use self::location::check_url;
use crate::signing::PublicKey;

/// A binary cache that substitutes may come from.
#[derive(Clone)]
pub struct Upstream {
    /// An `http`, `https` or `s3` URL, perhaps with Nix's parameters such as `?priority=40`.
    pub url: String,
    /// The keys that the upstream signs with.
    pub public_keys: Vec<PublicKey>,
    /// A file with the login and password, which is read for each request.
    pub netrc_file: Option<PathBuf>,
    /// Who signs requests to a bucket that is not public.
    pub access_key_id: Option<String>,
    /// The secret of the access key.
    pub secret_key: Option<String>,
    /// How long the upstream may fail before the farm builds instead, unless that is for ever.
    pub max_outage: Option<Duration>,
}

impl Default for Upstream {
    fn default() -> Self {
        Self {
            url: String::new(),
            public_keys: Vec::new(),
            netrc_file: None,
            access_key_id: None,
            secret_key: None,
            max_outage: Some(Duration::from_mins(10)),
        }
    }
}

/// The limits and lifetimes of look-ups, which hold for each upstream separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The most narinfos being asked for at once, and the most small NARs.
    pub concurrency: usize,
    /// How long a look-up is waited for while no answer at all comes. Its request goes on.
    pub patience: Duration,
    /// How long a path is remembered to be there.
    pub hit_lifetime: Duration,
    /// How long a path is remembered not to be there, or its NAR to be bad.
    pub miss_lifetime: Duration,
    /// The most paths remembered.
    pub remembered_paths: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            concurrency: 64,
            patience: Duration::from_secs(3),
            hit_lifetime: Duration::from_hours(1),
            miss_lifetime: Duration::from_hours(1),
            remembered_paths: 100_000,
        }
    }
}

/// A path that an upstream has, signed by a trusted key or content-addressed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub info: PathInfo,
    pub origin: Origin,
}

/// What is known of a path at some upstreams.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// An upstream has the path.
    Has(Arc<Offer>),
    /// Every upstream has said that it lacks the path.
    Lacks,
    /// The upstreams that answered lack the path, and this one did not answer.
    Unknown(Arc<Outage>),
}

/// Why an upstream's NAR did not arrive whole.
#[derive(Debug)]
pub enum Undelivered {
    /// The NAR is missing, or is not what its narinfo says. The upstream no longer offers it.
    Bad(String),
    /// The upstream did not answer, so a later try may succeed.
    Outage(Arc<Outage>),
    /// The sink failed.
    Sink(std::io::Error),
}

/// What has been asked of an upstream.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// The paths that it was asked for and had.
    pub found: u64,
    pub absent: u64,
    /// The requests that it did not answer properly.
    pub failed: u64,
    /// The size of the NARs that were downloaded, before compression.
    pub nar_bytes: u64,
}

/// The configured upstreams, by default none. Clones share connections and what they remember.
#[derive(Clone, Default)]
pub struct Upstreams {
    caches: Arc<[Arc<Cache>]>,
}

impl Upstreams {
    /// Checks the configuration, without making a request. As in Nix, a path from any upstream may
    /// be signed by the key of any, or by one of the `other_keys`.
    pub fn new(
        upstreams: Vec<Upstream>,
        other_keys: &[PublicKey],
        settings: Settings,
    ) -> Result<Self, String> {
        let keys = upstreams.iter().flat_map(|upstream| &upstream.public_keys);
        let keys: Arc<[_]> = keys.chain(other_keys).cloned().collect();
        let cache = |upstream| Cache::new(upstream, keys.clone(), settings).map(Arc::new);
        Ok(Self { caches: upstreams.into_iter().map(cache).collect::<Result<_, _>>()? })
    }

    pub fn is_empty(&self) -> bool {
        self.caches.is_empty()
    }

    /// The upstream that an [`Origin`] or an [`Outage`] names, if it is still configured.
    pub fn named(&self, name: &str) -> Option<&Upstream> {
        self.cache(name).map(|cache| &cache.upstream)
    }

    /// Whether a NAR is at an upstream that the farm reads without credentials.
    pub fn is_public(&self, origin: &Origin) -> bool {
        self.named(&origin.upstream).is_some_and(|upstream| {
            upstream.netrc_file.is_none()
                && upstream.access_key_id.is_none()
                && check_url(&upstream.url).is_ok_and(|url| url.username().is_empty())
        })
    }

    /// Asks one upstream after the other for a path, until one has it.
    pub async fn find(&self, path: &StorePath) -> Answer {
        self.find_besides(path, &[]).await
    }

    /// Like [`Upstreams::find`], without the upstreams of these names.
    pub async fn find_besides(&self, path: &StorePath, names: &[String]) -> Answer {
        let mut outages = Vec::new();
        for cache in self.by_priority().await {
            if names.iter().any(|name| name == cache.name()) {
                continue;
            }
            match cache.look_up(path).await {
                Answer::Lacks => {}
                Answer::Unknown(outage) => outages.push(outage),
                found => return found,
            }
        }
        // The path is worth waiting for while any of them is.
        outages.into_iter().min_by_key(|it| it.given_up).map_or(Answer::Lacks, Answer::Unknown)
    }

    /// Writes a path's plain NAR to a sink. After an error, discard what was written.
    pub async fn download(
        &self,
        offer: &Offer,
        sink: &mut (impl AsyncWrite + Unpin),
    ) -> Result<(), Undelivered> {
        match self.cache(&offer.origin.upstream) {
            Some(cache) => cache.download(offer, sink).await,
            None => Err(Undelivered::Bad("its upstream is no longer configured".into())),
        }
    }

    /// Stops offering a NAR that arrived whole and was found bad afterwards.
    pub fn reject(&self, offer: &Offer) {
        self.cache(&offer.origin.upstream).inspect(|cache| cache.reject(offer));
    }

    /// Where a NAR can be had for the next hour without credentials, if anywhere.
    pub async fn open_url(&self, origin: &Origin) -> Option<String> {
        self.cache(&origin.upstream)?.location.open_url(&origin.file).await.map(String::from)
    }

    /// Each upstream's name, whether its latest requests were answered, and its traffic.
    pub fn health(&self) -> impl Iterator<Item = (&str, bool, Traffic)> {
        self.caches.iter().map(|cache| (cache.name(), cache.is_healthy(), cache.traffic()))
    }

    /// Asks each upstream whether it is a binary cache. Gives its name, and why it is of no use.
    pub async fn check(&self) -> Vec<(&str, Result<(), String>)> {
        join_all(self.caches.iter().map(|cache| async { (cache.name(), cache.check().await) }))
            .await
    }

    fn cache(&self, name: &str) -> Option<&Arc<Cache>> {
        self.caches.iter().find(|cache| cache.name() == name)
    }

    /// The upstreams with the lowest priority number first, and equals in the order of the
    /// configuration.
    async fn by_priority(&self) -> Vec<&Arc<Cache>> {
        let mut caches = Vec::from_iter(self.caches.iter());
        if caches.len() > 1 {
            let priorities = join_all(caches.iter().map(|cache| cache.priority())).await;
            let mut ranked = Vec::from_iter(priorities.into_iter().zip(caches));
            ranked.sort_by_key(|(priority, _)| priority.unwrap_or(i64::MAX));
            caches = ranked.into_iter().map(|(_, cache)| cache).collect();
        }
        caches
    }
}
