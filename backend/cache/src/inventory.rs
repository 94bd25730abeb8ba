//! Listing and deleting, for retention.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use tally_model::{AttemptId, Digest, Timestamp};

use crate::{Cache, CacheError, blobs, blocking, if_found, logs};

/// Something in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Blob(Digest),

    Log(AttemptId),
}

type Listed = (Item, u64, Timestamp);

impl Item {
    fn named(file: &str) -> Option<Self> {
        match file.strip_suffix(".log") {
            Some(attempt) => attempt.parse().ok().map(Self::Log),
            None => file.parse().ok().map(Self::Blob),
        }
    }
}

impl Cache {
    /// Every item with its size, and when it was last written.
    pub fn list(&self) -> BoxStream<'static, Result<Listed, CacheError>> {
        if let Some(bucket) = &self.bucket {
            let objects = bucket.list("blobs").chain(bucket.list("logs"));
            let items = objects.try_filter_map(async |meta| {
                let at = Timestamp::from_micros(meta.last_modified.timestamp_micros());
                Ok(meta.location.filename().and_then(Item::named).map(|it| (it, meta.size, at)))
            });
            return items.boxed();
        }
        let tops = [self.directories.blobs.clone(), self.directories.logs.clone()];
        let shards = stream::iter(tops).then(|top| blocking(move || entries(&top)));
        let shards = shards.map_ok(|shards| stream::iter(shards).map(Ok)).try_flatten();
        let items = shards.and_then(|shard: PathBuf| blocking(move || list_shard(&shard)));
        items.map_ok(|items| stream::iter(items).map(Ok)).try_flatten().boxed()
    }

    /// Deletes those of the items that are there.
    pub async fn delete(&self, items: Vec<Item>) -> Result<(), CacheError> {
        if let Some(bucket) = &self.bucket {
            let key = |item| match item {
                Item::Blob(digest) => blobs::key(digest),
                Item::Log(attempt) => logs::key(attempt),
            };
            return bucket.delete(items.into_iter().map(key).collect()).await;
        }
        let cache = self.clone();
        blocking(move || {
            items.into_iter().try_for_each(|item| match item {
                Item::Blob(digest) => if_found(fs::remove_file(cache.blob_path(digest))).map(drop),
                Item::Log(attempt) => cache.remove_log_file(attempt),
            })
        })
        .await
    }
}

fn entries(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries = if_found(fs::read_dir(directory))?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.path())).collect()
}

fn list_shard(shard: &Path) -> std::io::Result<Vec<Listed>> {
    let listed = |path: PathBuf| {
        let (item, metadata) = (Item::named(path.file_name()?.to_str()?)?, path.metadata().ok()?);
        let age = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some((item, metadata.len(), Timestamp::default() + age))
    };
    Ok(if shard.is_dir() {
        entries(shard)?.into_iter().filter_map(listed).collect()
    } else {
        Vec::new()
    })
}
