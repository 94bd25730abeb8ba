//! Looking paths up in other people's binary caches.
//!
//! All upstreams are asked at once, each within a limit of its own, and the first to show that it
//! has something is taken. One that fails is left alone until a probe, for which nobody waits,
//! finds it well again.

mod cache;
mod fetch;

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, StreamExt};
use serde::{Deserialize, Serialize};
use tally_protocol::nix::StorePath;

use self::cache::Cache;
use crate::signing::PublicKey;

/// A binary cache that substitutes may come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upstream {
    /// Its `http` or `https` URL, perhaps with Nix's parameters such as `?priority=40`.
    pub url: String,
    /// The keys, of which one must have signed each path.
    pub public_keys: Vec<PublicKey>,
}

/// How patient and how forgetful look-ups are. All of it holds for each upstream on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The most paths being looked up at once.
    pub concurrency: usize,
    /// How long a path's look-up may take. After a third of this, a second request races the first.
    pub timeout: Duration,
    /// How long after a failure the next probe may go out.
    pub rest: Duration,
    /// How long a path is remembered to be there.
    pub hit_lifetime: Duration,
    /// How long a path is remembered not to be there.
    pub miss_lifetime: Duration,
    /// The most paths remembered.
    pub remembered_paths: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            concurrency: 32,
            timeout: Duration::from_secs(3),
            rest: Duration::from_secs(15),
            hit_lifetime: Duration::from_secs(3600),
            miss_lifetime: Duration::from_secs(600),
            remembered_paths: 100_000,
        }
    }
}

/// An upstream that has all of some paths, signed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    /// The upstream.
    pub upstream: Arc<Upstream>,
    /// The sum of the sizes of their NARs.
    pub nar_bytes: u64,
}

/// The configured upstreams, by default none. Clones share connections and what they remember.
#[derive(Clone, Debug, Default)]
pub struct Upstreams {
    caches: Vec<Arc<Cache>>,
}

impl Upstreams {
    /// Checks the URLs and that each has a key, without making a request.
    pub fn new(upstreams: Vec<Upstream>, settings: Settings) -> Result<Self, String> {
        let caches =
            upstreams.into_iter().map(|upstream| Cache::new(upstream, settings).map(Arc::new));
        Ok(Self { caches: caches.collect::<Result<_, _>>()? })
    }

    /// For each set of paths, an upstream that has every one. An empty set gets no offer.
    pub async fn find(&self, wanted: &[Vec<StorePath>]) -> Vec<Option<Offer>> {
        let mut offers = vec![None; wanted.len()];
        let open: Vec<_> = (0..wanted.len()).filter(|index| !wanted[*index].is_empty()).collect();
        let mut lanes = Vec::new();
        for cache in &self.caches {
            let ask = move |index: usize| async move { (index, cache.offer(&wanted[index]).await) };
            let lane = stream::iter(open.clone()).map(ask).buffer_unordered(cache.concurrency());
            lanes.push(lane.boxed());
        }
        let (mut answers, mut unanswered) = (stream::select_all(lanes), open.len());
        while unanswered > 0
            && let Some((index, offer)) = answers.next().await
        {
            if offer.is_some() && offers[index].is_none() {
                offers[index] = offer;
                unanswered -= 1;
            }
            tokio::task::coop::consume_budget().await;
        }
        offers
    }
}
