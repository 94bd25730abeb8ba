//! What the farm keeps besides its records: blobs, store paths and logs. This part decides who may
//! read each, moves them in and out, and deletes the old ones.

mod binary_cache;
mod blobs;
mod logs;
mod retention;
mod transfers;
mod visibility;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tally_cache::{Bucket, Cache, Limits};
use tally_nix::upstream::Upstreams;
use tally_store::Store;

use crate::scheduler::Scheduler;
use crate::settings::CurrentSettings;
use crate::{Config, Result, Shared, StartError, data_dir};

pub use binary_cache::NarFile;
pub(crate) use binary_cache::{ProvenDerivations, read_signing_keys};
pub use logs::Logs;
pub(crate) use retention::Sweeper;
pub use transfers::Content;
pub(crate) use visibility::Visibility;

/// Serves blobs and the binary cache.
pub struct Artifacts {
    store: Store,
    pub(crate) cache: Cache,
    scheduler: Scheduler,
    current: Arc<CurrentSettings>,
    paths: binary_cache::BinaryCache,
    pub(crate) upstreams: Upstreams,
    pub(crate) transfers: transfers::Transfers,
    /// How many of the narinfos that Nix has asked for were absent, and how many were there.
    pub(crate) narinfos: [AtomicU64; 2],
    /// The size of all artifacts and of all logs. Only a sweep brings the record of those up to date.
    pub(crate) swept_bytes: tokio::sync::watch::Sender<Option<[u64; 2]>>,
    last_use: Arc<retention::LastUse>,
    max_blob_bytes: u64,
}

impl Artifacts {
    pub(crate) async fn open(config: &Config, store: &Store) -> Result<OpenCache, StartError> {
        // Logs are filed by attempt id, and another database counts those from 1 again.
        let identity = store.identity().await?;
        let cache_dir = data_dir::private_dir(config.data_dir.join("cache"))?.join(&identity);
        let limits =
            Limits { max_blob_bytes: config.max_blob_bytes, max_log_bytes: config.max_log_bytes };
        let mut cache = Cache::open(&cache_dir, limits).map_err(StartError::at(&cache_dir))?;
        if config.storage.url.is_some() {
            cache = cache.in_bucket(Bucket::open(&config.storage, &identity).await?);
        }
        let last_use = Arc::<retention::LastUse>::default();
        let paths = binary_cache::BinaryCache::open(
            config,
            store.clone(),
            cache.clone(),
            last_use.clone(),
            &identity,
        )?;
        let upstreams = upstreams(config).map_err(StartError::Config)?;
        Ok(OpenCache { cache, paths, upstreams, last_use })
    }

    pub(crate) fn new(
        shared: &Shared,
        OpenCache { cache, paths, upstreams, last_use }: OpenCache,
    ) -> Self {
        Self {
            store: shared.store.clone(),
            cache,
            scheduler: shared.scheduler.clone(),
            current: shared.current.clone(),
            paths,
            upstreams,
            transfers: transfers::Transfers::new(&shared.config.scheduler),
            narinfos: Default::default(),
            swept_bytes: Default::default(),
            last_use,
            max_blob_bytes: shared.config.max_blob_bytes,
        }
    }
}

pub(crate) fn upstreams(config: &Config) -> Result<Upstreams, String> {
    Upstreams::new(config.upstreams.clone(), &config.nix.trusted_public_keys, Default::default())
}

/// The part of [`Artifacts`] that can fail to open, and so is opened before the scheduler starts.
pub(crate) struct OpenCache {
    cache: Cache,
    paths: binary_cache::BinaryCache,
    upstreams: Upstreams,
    last_use: Arc<retention::LastUse>,
}
