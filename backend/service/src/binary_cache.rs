//! The farm's store paths. The cache holds the NAR of each, or knows it to be at an upstream, and
//! takes a path only after all that it refers to.

mod catalog;
mod copies;
mod export;
mod import;
mod key;
mod losses;
mod memory;
mod mirror;
mod nar_name;
mod nix_copy;
mod sharing;
mod substituter;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use tally_cache::Cache;
use tally_model::nix::{PathInfo, StorePath};
use tally_nix::signing::{PublicKey, SecretKey};
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{CacheInfo, Closure, MAX_PATHS, PathInfos, Paths, UpstreamNar};
use tally_store::Store;

use crate::reach::Reach;
use crate::retention::Uses;
use crate::{Action, Caller, Config, Error, Result, Service, StartError};
pub(crate) use catalog::Catalog;
use catalog::Entry;
use copies::Copies;
use mirror::Mirror;
pub(crate) use sharing::Possessed;
pub use substituter::NarFile;

pub(crate) struct BinaryCache {
    pub(crate) catalog: Catalog,
    mirror: Mirror,
    key: SecretKey,
    trusted_keys: Vec<PublicKey>,
}

impl BinaryCache {
    pub(crate) fn open(
        config: &Config,
        store: Store,
        cache: Cache,
        uses: Arc<Uses>,
        identity: &str,
    ) -> Result<Self, StartError> {
        let key = key::load(config, identity)?;
        let of_upstreams = config.upstreams.iter().flat_map(|upstream| &upstream.public_keys);
        let trusted_keys = config.nix.trusted_public_keys.iter().chain(of_upstreams);
        Ok(Self {
            catalog: Catalog::new(store, cache, uses, Copies::new(trusted_keys.clone())),
            mirror: Mirror::default(),
            trusted_keys: trusted_keys.chain([key.public_key()]).cloned().collect(),
            key,
        })
    }
}

impl Service {
    /// `GET /nix/cache`: how to use the farm as a binary cache.
    pub fn cache_info(&self, caller: &Caller) -> Result<CacheInfo> {
        self.authorise(caller, Action::Download)?;
        Ok(CacheInfo {
            public_key: self.paths.key.public_key().to_string(),
            public: self.is_cache_public(),
            trusted: caller.is_trusted(),
            max_nar_bytes: self.config.max_blob_bytes,
        })
    }

    /// `POST /nix/missing`: those of the paths whose NAR the cache does not hold for the caller.
    pub async fn missing_paths(&self, caller: &Caller, asked: Paths) -> Result<Paths> {
        self.authorise(caller, Action::Download)?;
        let mut paths = bounded(asked)?;
        let found = self.entries(&self.path_reach(caller), &paths).await?;
        paths.retain(|path| found.get(path).is_none_or(|entry| entry.origin().is_some()));
        Ok(Paths { paths })
    }

    /// `POST /nix/info`: those of the paths that the cache knows, signed.
    pub async fn path_infos(&self, caller: &Caller, asked: Paths) -> Result<PathInfos> {
        self.authorise(caller, Action::Download)?;
        let paths = bounded(asked)?;
        let mut found = self.entries(&self.path_reach(caller), &paths).await?;
        let entries = paths.iter().filter_map(|path| found.remove(path)).collect();
        Ok(PathInfos { paths: self.signed(entries).await? })
    }

    /// `POST /nix/closure`: the paths with all that they refer to, signed.
    pub async fn closure(&self, caller: &Caller, asked: Paths) -> Result<Closure> {
        self.authorise(caller, Action::Download)?;
        let (roots, reach) = (bounded(asked)?, self.path_reach(caller));
        let mut entries = HashMap::new();
        let mut reached = HashSet::new();
        let mut level: Vec<_> =
            roots.iter().filter(|root| reached.insert((*root).clone())).cloned().collect();
        while !level.is_empty() {
            let found = self.entries(&reach, &level).await?;
            let references = found.values().flat_map(|entry| &entry.stored.info.references);
            level = references.filter(|path| reached.insert((*path).clone())).cloned().collect();
            entries.extend(found);
        }
        let missing = reached.into_iter().filter(|path| !entries.contains_key(path)).collect();
        // A signed URL is a key to a private bucket's file, which only a worker needs.
        let (is_worker, mut upstream) =
            (self.authorise(caller, Action::Work).is_ok(), BTreeMap::new());
        for (path, entry) in &entries {
            let Some(origin) = entry.origin() else { continue };
            let url = if is_worker { self.upstreams.open_url(origin).await } else { None };
            upstream
                .insert(path.clone(), UpstreamNar { url, compression: origin.compression.clone() });
        }
        let entries = references_first(&roots, entries, |entry| &entry.stored.info);
        Ok(Closure { paths: self.signed(entries).await?, missing, upstream })
    }

    /// Those of the paths that the cache knows, and that are within reach.
    async fn entries(
        &self,
        reach: &Reach,
        paths: &[StorePath],
    ) -> Result<HashMap<StorePath, Arc<Entry>>> {
        Ok(self.paths.catalog.entries(&reach.paths(paths).await?).await?)
    }

    async fn signed(&self, entries: Vec<Arc<Entry>>) -> Result<Vec<PathInfo>> {
        let key = self.paths.key.clone();
        let sign = move || entries.iter().map(|entry| entry.signed(&key)).collect();
        tokio::task::spawn_blocking(sign).await.map_err(Error::internal)
    }
}

pub(crate) fn bounded(Paths { paths }: Paths) -> Result<Vec<StorePath>> {
    if paths.len() > MAX_PATHS { Err(too_many_paths()) } else { Ok(paths) }
}

fn too_many_paths() -> Error {
    Error::new(ErrorCode::TooLarge, format!("send at most {MAX_PATHS} store paths at a time"))
}

/// Depth first, on a stack of its own, since a closure may be deeper than the thread's.
pub(crate) fn references_first<T>(
    roots: &[StorePath],
    mut unvisited: HashMap<StorePath, T>,
    info: fn(&T) -> &PathInfo,
) -> Vec<T> {
    let mut order = Vec::with_capacity(unvisited.len());
    for root in roots {
        let mut stack = Vec::from_iter(unvisited.remove(root).map(|entry| (entry, 0)));
        while let Some((entry, visited)) = stack.pop() {
            let Some(reference) = info(&entry).references.get(visited) else {
                order.push(entry);
                continue;
            };
            let below = unvisited.remove(reference);
            stack.push((entry, visited + 1));
            stack.extend(below.map(|entry| (entry, 0)));
        }
    }
    order
}
