//! The farm's store paths. The cache holds the NAR of each, or knows it to be at an upstream, and
//! takes a path only after all that it refers to.

mod catalog;
mod copies;
mod export;
mod forecast;
mod forks;
mod import;
mod key;
mod losses;
mod lru;
mod mirror;
mod nar_name;
mod nix_copy;
mod planning;
mod resolved;
mod sharing;
mod substituter;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tally_cache::Cache;
use tally_model::nix::{PathInfo, StorePath};
use tally_nix::signing::{PublicKey, SecretKey};
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{CacheInfo, Closure, MAX_PATHS, PathInfos, Paths, UpstreamNar};
use tally_store::{Nar, Store};

use super::Visibility;
use super::retention::LastUse;
use crate::{Action, Artifacts, Authorised, Config, Error, Result, StartError, can};
use catalog::{Catalog, Entry};
use copies::Copies;
use mirror::Mirror;

pub(crate) use key::read as read_signing_keys;
pub(crate) use sharing::ProvenDerivations;
pub use substituter::NarFile;

/// A compressed NAR of more than this is read straight from the bucket. Smaller ones do better
/// together in one bundle.
const LARGE_BYTES: u64 = 1 << 20;
const URL_LIFETIME: Duration = Duration::from_mins(15);

pub(super) struct BinaryCache {
    catalog: Catalog,
    mirror: Mirror,
    /// There is at least one.
    keys: Arc<[SecretKey]>,
    trusted_keys: Vec<PublicKey>,
}

impl BinaryCache {
    pub(super) fn open(
        config: &Config,
        store: Store,
        cache: Cache,
        last_use: Arc<LastUse>,
        identity: &str,
    ) -> Result<Self, StartError> {
        let keys = key::load(config, identity)?;
        let of_upstreams = config.upstreams.iter().flat_map(|upstream| &upstream.public_keys);
        let trusted_keys = config.nix.trusted_public_keys.iter().chain(of_upstreams);
        Ok(Self {
            catalog: Catalog::new(store, cache, last_use, Copies::new(trusted_keys.clone())),
            mirror: Mirror::default(),
            trusted_keys: trusted_keys
                .chain(keys.iter().map(SecretKey::public_key))
                .cloned()
                .collect(),
            keys: keys.into(),
        })
    }

    /// Empties what is remembered of paths. Call it after deleting any.
    pub(super) fn forget_all(&self) {
        self.catalog.forget_all();
    }
}

impl Artifacts {
    /// `GET /nix/cache`: how to use the farm as a binary cache.
    pub fn cache_info(&self, caller: &Authorised<can::Download>) -> Result<CacheInfo> {
        let mut keys = self.paths.keys.iter().map(|key| key.public_key().to_string());
        Ok(CacheInfo {
            public_key: keys.next().unwrap_or_default(),
            extra_public_keys: keys.collect(),
            public: self.is_cache_public(),
            trusted: caller.is_trusted(),
            max_nar_bytes: self.max_blob_bytes,
        })
    }

    /// `POST /nix/missing`: those of the paths whose NAR the cache does not hold for the caller.
    pub async fn missing_paths(
        &self,
        caller: &Authorised<can::Download>,
        asked: Paths,
    ) -> Result<Paths> {
        let mut paths = bounded(asked)?;
        let found = self.entries(&self.path_visibility(caller), &paths).await?;
        paths.retain(|path| found.get(path).is_none_or(|entry| entry.origin().is_some()));
        Ok(Paths { paths })
    }

    /// `POST /nix/info`: those of the paths that the cache knows, signed.
    pub async fn path_infos(
        &self,
        caller: &Authorised<can::Download>,
        asked: Paths,
    ) -> Result<PathInfos> {
        let paths = bounded(asked)?;
        let mut found = self.entries(&self.path_visibility(caller), &paths).await?;
        let entries = paths.iter().filter_map(|path| found.remove(path)).collect();
        Ok(PathInfos { paths: self.signed(entries).await? })
    }

    /// `POST /nix/closure`: the paths with all that they refer to, signed.
    pub async fn closure(
        &self,
        caller: &Authorised<can::Download>,
        asked: Paths,
    ) -> Result<Closure> {
        let (roots, visibility) = (bounded(asked)?, self.path_visibility(caller));
        let mut entries = HashMap::new();
        let mut reached = HashSet::new();
        let mut level: Vec<_> =
            roots.iter().filter(|root| reached.insert((*root).clone())).cloned().collect();
        while !level.is_empty() {
            let found = self.entries(&visibility, &level).await?;
            let references = found.values().flat_map(|entry| &entry.stored.info.references);
            level = references.filter(|path| reached.insert((*path).clone())).cloned().collect();
            entries.extend(found);
        }
        let missing = reached.into_iter().filter(|path| !entries.contains_key(path)).collect();
        // A signed URL is a key to a private bucket's file, which only a worker needs.
        let (is_worker, mut upstream) = (caller.may(Action::Work), BTreeMap::new());
        for (path, entry) in &entries {
            let Some(origin) = entry.origin() else { continue };
            let url = if is_worker { self.upstreams.open_url(origin).await } else { None };
            upstream
                .insert(path.clone(), UpstreamNar { url, compression: origin.compression.clone() });
        }
        let mut bucket = BTreeMap::new();
        for (path, entry) in &entries {
            if let Nar::Blob(file) = entry.stored.nar
                && file.bytes > LARGE_BYTES
                && let Some(url) = self.cache.signed_url(file.digest, URL_LIFETIME).await
            {
                bucket.insert(path.clone(), url);
            }
        }
        let entries = references_first(&roots, entries, |entry| &entry.stored.info);
        Ok(Closure { paths: self.signed(entries).await?, missing, upstream, bucket })
    }

    /// The given paths that the cache knows, and that are visible to the caller.
    async fn entries(
        &self,
        visibility: &Visibility,
        paths: &[StorePath],
    ) -> Result<HashMap<StorePath, Arc<Entry>>> {
        Ok(self.paths.catalog.entries(&visibility.paths(paths).await?).await?)
    }

    async fn signed(&self, entries: Vec<Arc<Entry>>) -> Result<Vec<PathInfo>> {
        let keys = self.paths.keys.clone();
        let sign = move || entries.iter().map(|entry| entry.signed(&keys)).collect();
        tokio::task::spawn_blocking(sign).await.map_err(Error::internal)
    }
}

fn bounded(Paths { paths }: Paths) -> Result<Vec<StorePath>> {
    if paths.len() > MAX_PATHS { Err(too_many_paths()) } else { Ok(paths) }
}

fn too_many_paths() -> Error {
    Error::new(ErrorCode::TooLarge, format!("send at most {MAX_PATHS} store paths at a time"))
}

/// Sorts paths so that each follows those that it refers to. It keeps a stack of its own, since a
/// closure may be deeper than the thread's.
pub(super) fn references_first<T>(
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
