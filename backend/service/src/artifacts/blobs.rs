//! The files that move between clients, the cache and workers.

use std::collections::HashMap;
use std::io;

use bytes::Bytes;
use futures_util::Stream;
use tally_cache::Draft;
use tally_model::{Blob, Digest, File};
use tally_protocol::api::{Digests, ErrorCode, MAX_DIGESTS};
use tally_store::{CacheItem, Right};

use super::Visibility;
use crate::{Artifacts, Authorised, Content, Error, Result, can};

impl Artifacts {
    /// `POST /blobs/missing`: those of the digests that the caller has to upload.
    pub async fn missing_blobs(
        &self,
        caller: &Authorised<can::Upload>,
        asked: Digests,
    ) -> Result<Digests> {
        if asked.digests.len() > MAX_DIGESTS {
            let message = format!("ask about at most {MAX_DIGESTS} digests at a time");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        let sizes = self.blob_sizes(&self.blob_visibility(caller), &asked.digests).await?;
        let missing = asked.digests.into_iter().zip(sizes).filter(|(_, size)| size.is_none());
        Ok(Digests { digests: missing.map(|(digest, _)| digest).collect() })
    }

    /// `PUT /blobs/{digest}`: stores content, if it has that digest.
    pub async fn put_blob(
        &self,
        caller: &Authorised<can::Upload>,
        digest: Digest,
        content: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<Blob> {
        let (draft, blob) = self.cache.receive(digest, self.transfers.upload(content)).await?;
        self.keep_blob(draft, blob).await?;
        if let Some(owner) = caller.owner_of_uploads() {
            self.store.add_rights(owner, &[Right::Blob(digest)]).await?;
        }
        Ok(blob)
    }

    /// `GET /blobs/{digest}`: the size of some content, and the content.
    pub async fn blob(
        &self,
        caller: &Authorised<can::Download>,
        digest: Digest,
    ) -> Result<(u64, Content)> {
        let absent = || Error::not_found("blob", digest);
        self.blob_visibility(caller).blobs(&[digest]).await?.pop().ok_or_else(absent)?;
        let _pin = self.last_use.pin().await;
        let (bytes, content) = self.cache.get(digest).await?.ok_or_else(absent)?;
        self.last_use.note([(CacheItem::Blob(digest), bytes)]);
        Ok((bytes, self.transfers.download(bytes, content)))
    }

    /// Stores a blob. It counts as used first, or retention might delete it for an old copy.
    pub(super) async fn keep_blob(&self, draft: Draft, blob: Blob) -> Result<()> {
        let pin = self.last_use.pin().await;
        self.last_use.note([(CacheItem::Blob(blob.digest), blob.bytes)]);
        drop(pin);
        Ok(draft.keep(blob.digest).await?)
    }

    /// The size of each blob, unless the cache lacks it or it is not visible to the caller.
    pub(super) async fn blob_sizes(
        &self,
        visibility: &Visibility,
        digests: &[Digest],
    ) -> Result<Vec<Option<u64>>> {
        let readable = visibility.blobs(digests).await?;
        let _pin = self.last_use.pin().await;
        let sizes = self.cache.sizes(readable.clone()).await?;
        let found = readable.into_iter().zip(sizes).filter_map(|(it, size)| Some((it, size?)));
        let found = HashMap::<_, _>::from_iter(found);
        self.last_use.note(found.iter().map(|(digest, size)| (CacheItem::Blob(*digest), *size)));
        Ok(digests.iter().map(|digest| found.get(digest).copied()).collect())
    }

    /// What is wrong with the first of these files that the cache does not hold at its size.
    pub(crate) async fn first_missing(
        &self,
        visibility: &Visibility,
        files: &[File],
    ) -> Result<Option<String>> {
        if files.is_empty() {
            return Ok(None);
        }
        let sizes =
            self.blob_sizes(visibility, &Vec::from_iter(files.iter().map(|it| it.digest))).await?;
        let wrong = files.iter().zip(sizes).find(|(file, size)| *size != Some(file.bytes));
        Ok(wrong.map(|(File { path, bytes, .. }, size)| {
            let path = path.as_str();
            match size {
                Some(size) => format!("{path:?} has {size} bytes in the cache, not {bytes}"),
                None => format!("{path:?} is not in the cache"),
            }
        }))
    }
}
