//! Finding the paths whose NARs are lost or damaged, and dropping them so that they are made again.
//!
//! Each look-up sees that a NAR's file is there, and each download that it has its hash.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use sha2::{Digest as _, Sha256};
use tally_cache::Item;
use tally_model::Digest;
use tally_model::nix::StorePath;
use tally_protocol::nix::{Verification, VerificationQuery};
use tally_store::{CacheItem, ItemKind, Nar, StoreError, StoredPath};
use tokio::time::{Instant, timeout};

use super::{Catalog, Entry};
use crate::{Artifacts, Authorised, Content, Error, Result, can};

/// How long a bucket is not asked again about a file. A disk is asked every time.
const BUCKET_TRUST: Duration = Duration::from_mins(5);
const VERIFIED_AT_ONCE: u32 = 256;
const LONGEST_VERIFICATION: Duration = Duration::from_secs(5);
const SCANNED_AT_ONCE: u32 = 4096;
/// How long a request waits for NARs to be read. A longer check goes on without it.
const LONGEST_CHECK: Duration = Duration::from_secs(20);

impl Artifacts {
    /// `POST /nix/verify`: reads the next of the NARs, and drops the paths of those that are bad.
    pub async fn verify_paths(
        &self,
        _: &Authorised<can::Configure>,
        VerificationQuery { after }: VerificationQuery,
    ) -> Result<Verification> {
        let (catalog, began) = (&self.paths.catalog, Instant::now());
        let (mut verification, mut bad) = (Verification::default(), Vec::new());
        // No hash part has other characters, and a database may refuse them.
        let after = after.unwrap_or_default().replace(|it: char| !it.is_ascii_alphanumeric(), "");
        for stored in self.store.paths_after(&after, VERIFIED_AT_ONCE).await? {
            verification.next = Some(stored.info.path.hash_part().into());
            verification.checked += u64::from(stored.nar.file().is_some());
            if !catalog.is_intact(&stored).await? {
                bad.push(stored);
            }
            if began.elapsed() > LONGEST_VERIFICATION {
                break;
            }
        }
        verification.dropped = catalog.drop_paths(bad).await?;
        Ok(verification)
    }
}

impl Catalog {
    /// The given entries whose files are there, at their full length. The rest are dropped.
    pub(super) async fn without_lost(
        &self,
        mut entries: Vec<Arc<Entry>>,
    ) -> Result<Vec<Arc<Entry>>, StoreError> {
        let is_trusted = |entry: &Entry| {
            self.cache.is_in_bucket()
                && entry.seen_at().is_some_and(|at| at.elapsed() < BUCKET_TRUST)
        };
        let unchecked = Vec::from_iter(entries.iter().filter_map(|entry| match entry.stored.nar {
            Nar::Blob(file) if !is_trusted(entry) => Some((entry, file)),
            _ => None,
        }));
        if unchecked.is_empty() {
            return Ok(entries);
        }
        // Storage that does not answer has not lost anything.
        let sizes = self.cache.sizes(unchecked.iter().map(|(_, file)| file.digest).collect()).await;
        let mut lost = Vec::new();
        for ((entry, file), bytes) in unchecked.into_iter().zip(sizes.unwrap_or_default()) {
            if bytes == Some(file.bytes) {
                *entry.seen_at() = Some(Instant::now());
            } else {
                lost.push(entry.stored.clone());
            }
        }
        let dropped = HashSet::<_>::from_iter(self.drop_paths(lost).await?);
        entries.retain(|entry| !dropped.contains(&entry.stored.info.path));
        Ok(entries)
    }

    /// A path's whole file, which ends in an error in place of its last piece if it is damaged.
    pub(super) fn watched(&self, stored: &StoredPath, content: Content) -> Content {
        let (catalog, stored) = (self.clone(), stored.clone());
        let reading =
            VerifiedRead { catalog, stored, hash: Sha256::new(), bytes: 0, is_checked: false };
        let pieces = stream::try_unfold((content, reading), async |(mut content, mut reading)| {
            let piece = content.try_next().await?;
            reading.note(piece.as_deref()).await?;
            Ok(piece.map(|piece| (piece, (content, reading))))
        });
        pieces.boxed()
    }

    /// Reads the NARs of these paths, and drops those that are damaged. Says whether any was.
    pub(super) async fn drop_damaged(&self, paths: Vec<StorePath>) -> Result<bool> {
        let catalog = self.clone();
        let checking = tokio::spawn(async move {
            let mut bad = Vec::new();
            for entry in catalog.entries(&paths).await?.into_values() {
                // Storage that does not answer has not lost anything.
                if matches!(catalog.is_intact(&entry.stored).await, Ok(false)) {
                    bad.push(entry.stored.clone());
                }
            }
            Ok(!catalog.drop_paths(bad).await?.is_empty())
        });
        timeout(LONGEST_CHECK, checking).await.unwrap_or(Ok(Ok(false))).map_err(Error::internal)?
    }

    /// Whether a path's file is as it was stored. One that is only at an upstream has none.
    async fn is_intact(&self, StoredPath { info, nar }: &StoredPath) -> Result<bool> {
        let mut hash = Sha256::new();
        let file = match nar {
            Nar::Upstream(_) => return Ok(true),
            Nar::Inline(file) => {
                let files = self.store.inline_files(std::slice::from_ref(&info.path)).await?;
                files.iter().for_each(|(_, content)| hash.update(content));
                file
            }
            Nar::Blob(file) => {
                let Some((_, mut pieces)) = self.cache.get(file.digest).await? else {
                    return Ok(false);
                };
                while let Some(piece) = pieces.try_next().await.map_err(Error::internal)? {
                    hash.update(&piece);
                }
                file
            }
        };
        Ok(Digest(hash.finalize().into()) == file.digest)
    }

    /// Returns all that it has dropped, which may be more. It goes on if its caller hangs up.
    pub(super) async fn drop_paths(
        &self,
        mut bad: Vec<StoredPath>,
    ) -> Result<Vec<StorePath>, StoreError> {
        if bad.is_empty() {
            return Ok(Vec::new());
        }
        let catalog = self.clone();
        let dropping = tokio::spawn(async move {
            // One that has been made again since it was found is not at fault.
            let hashes = Vec::from_iter(bad.iter().map(|it| it.info.path.hash_part()));
            let current = catalog.store.paths(&hashes).await?.into_iter();
            let current = HashMap::<_, _>::from_iter(current.map(|it| (it.info.path, it.nar)));
            bad.retain(|it| current.get(&it.info.path).is_none_or(|nar| *nar == it.nar));

            // A client uploads nothing below a path that the cache has, so it would never fill a
            // hole below a source or a derivation, and the farm cannot make those again.
            let is_upload = |stored: &StoredPath| stored.info.deriver.is_none();
            let mut paths = Vec::from_iter(bad.iter().map(|it| it.info.path.clone()));
            if bad.iter().any(is_upload) {
                let above = catalog.above(&paths, is_upload).await?;
                paths.extend(above.into_iter().map(|it| it.info.path));
            }
            let blobs = Vec::from_iter(bad.iter().filter_map(|StoredPath { info, nar }| {
                tracing::warn!("dropping {} from the cache: its NAR is lost or damaged", info.path);
                if let Nar::Blob(file) = nar { Some(file.digest) } else { None }
            }));
            catalog.withdraw(&paths, &blobs).await.map(|()| paths)
        });
        dropping.await.unwrap_or(Ok(Vec::new()))
    }

    /// Deletes paths and blobs. Others may refer to those paths, so their content is remembered.
    pub(super) async fn withdraw(
        &self,
        paths: &[StorePath],
        blobs: &[Digest],
    ) -> Result<(), StoreError> {
        if paths.is_empty() {
            return Ok(());
        }
        self.store.remember_paths(paths).await?;
        self.delete(paths, blobs).await
    }

    pub(super) async fn delete(
        &self,
        paths: &[StorePath],
        blobs: &[Digest],
    ) -> Result<(), StoreError> {
        let items = paths.iter().map(|path| CacheItem::Path(path.hash_part().into()));
        let items = Vec::from_iter(items.chain(blobs.iter().copied().map(CacheItem::Blob)));
        let _deleting = self.last_use.deleting.write().await;
        let discarded = self.store.discard(ItemKind::Artifacts, &items).await;
        self.forget_all();
        discarded?;
        // A file that stays is replaced by the next upload, or expires.
        _ = self.cache.delete(blobs.iter().copied().map(Item::Blob).collect()).await;
        Ok(())
    }

    /// The other paths that refer to these, directly or not, by way of those that `counts` accepts.
    /// It reads the whole table.
    pub(super) async fn above(
        &self,
        paths: &[StorePath],
        counts: impl Fn(&StoredPath) -> bool,
    ) -> Result<Vec<StoredPath>, StoreError> {
        // Only hash parts and positions are kept, since a cache may have millions of references.
        let key = |path: &StorePath| path.hash_part().to_owned();
        let (mut referrers, mut hashes) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        loop {
            let after = hashes.last().map_or("", String::as_str);
            let page = self.store.paths_after(after, SCANNED_AT_ONCE).await?;
            if page.is_empty() {
                break;
            }
            for stored in page {
                for reference in stored.info.references.iter().filter(|_| counts(&stored)) {
                    referrers.entry(key(reference)).or_default().push(hashes.len() as u32);
                }
                hashes.push(stored.info.path.hash_part().to_owned());
            }
        }
        let mut seen = HashSet::<_>::from_iter(paths.iter().map(StorePath::hash_part));
        let (mut level, mut above) = (Vec::from_iter(paths.iter().map(key)), Vec::new());
        while !level.is_empty() {
            let places = level.iter().filter_map(|key| referrers.get(key)).flatten();
            let next = places.map(|place| hashes[*place as usize].as_str());
            let next = Vec::from_iter(next.filter(|hash| seen.insert(hash)));
            let found = self.store.paths(&next).await?;
            level = found.iter().map(|stored| key(&stored.info.path)).collect();
            above.extend(found);
        }
        Ok(above)
    }
}

/// A file on its way out.
struct VerifiedRead {
    catalog: Catalog,
    stored: StoredPath,
    hash: Sha256,
    bytes: u64,
    is_checked: bool,
}

impl VerifiedRead {
    /// Takes the next piece, or the end.
    async fn note(&mut self, piece: Option<&[u8]>) -> io::Result<()> {
        let Some(file) = self.stored.nar.file().filter(|_| !self.is_checked) else { return Ok(()) };
        self.hash.update(piece.unwrap_or_default());
        self.bytes += piece.unwrap_or_default().len() as u64;
        self.is_checked = piece.is_none() || self.bytes >= file.bytes;
        if self.is_checked && Digest(self.hash.finalize_reset().into()) != file.digest {
            self.catalog.drop_paths(vec![self.stored.clone()]).await.map_err(io::Error::other)?;
            let path = &self.stored.info.path;
            return Err(io::Error::other(format!("the NAR of {path} was damaged, and is dropped")));
        }
        Ok(())
    }
}

impl Drop for VerifiedRead {
    /// A reader that gives up halfway may have met damage. One such file is checked at a time.
    fn drop(&mut self) {
        if !self.is_checked
            && self.bytes > 0
            && let Ok(turn) = Arc::clone(&self.catalog.checking).try_lock_owned()
        {
            let (catalog, stored) = (self.catalog.clone(), self.stored.clone());
            tokio::spawn(async move {
                if matches!(catalog.is_intact(&stored).await, Ok(false)) {
                    _ = catalog.drop_paths(vec![stored]).await;
                }
                drop(turn);
            });
        }
    }
}
