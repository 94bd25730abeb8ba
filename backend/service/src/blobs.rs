//! The files that move between clients, the cache and workers.

use std::io;

use bytes::Bytes;
use futures_util::Stream;
use tally_protocol::api::{Digests, ErrorCode, MAX_DIGESTS};
use tally_protocol::{Blob, Digest, File};

use crate::{Action, Caller, Content, Error, Result, Service};

impl Service {
    /// `POST /blobs/missing`: those of the digests that the cache lacks.
    pub async fn missing_blobs(&self, caller: &Caller, asked: Digests) -> Result<Digests> {
        self.authorise(caller, Action::Upload)?;
        if asked.digests.len() > MAX_DIGESTS {
            let message = format!("ask about at most {MAX_DIGESTS} digests at a time");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        let sizes = self.cache.sizes(asked.digests.clone()).await?;
        let missing = asked.digests.into_iter().zip(sizes).filter(|(_, size)| size.is_none());
        Ok(Digests { digests: missing.map(|(digest, _)| digest).collect() })
    }

    /// `PUT /blobs/{digest}`: stores content, if it has that digest.
    pub async fn put_blob(
        &self,
        caller: &Caller,
        digest: Digest,
        content: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<Blob> {
        self.authorise(caller, Action::Upload)?;
        Ok(self.cache.put(digest, self.transfers.upload(content)).await?)
    }

    /// `GET /blobs/{digest}`: the size of some content, and the content.
    pub async fn blob(&self, caller: &Caller, digest: Digest) -> Result<(u64, Content)> {
        self.authorise(caller, Action::Download)?;
        let found = self.cache.get(digest).await?;
        let (bytes, content) = found.ok_or_else(|| Error::not_found("blob", digest))?;
        Ok((bytes, self.transfers.download(bytes, content)))
    }

    /// What is wrong with the first of these files that the cache does not hold at its size.
    pub(crate) async fn first_missing(&self, files: &[File]) -> Result<Option<String>> {
        if files.is_empty() {
            return Ok(None);
        }
        let sizes = self.cache.sizes(files.iter().map(|file| file.digest).collect()).await?;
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
