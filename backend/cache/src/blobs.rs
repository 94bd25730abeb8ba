//! Content by its hash. A blob appears whole and synced, or not at all.

use std::io::SeekFrom;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;
use std::{fs, io};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use sha2::{Digest as _, Sha256};
use tally_model::{Blob, Digest};
use tempfile::{NamedTempFile, TempPath};
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio_util::io::ReaderStream;

use crate::disk_space::ReserveKeepingFile;
use crate::{Cache, CacheError, Pieces, blocking, if_found, sync_directory};

const CHUNK_BYTES: usize = 256 * 1024;
/// How many requests for sizes one caller has open at a bucket.
const CONCURRENT_REQUESTS: usize = 64;

/// The directory of the blobs whose hash starts with this byte.
fn shard(blobs: &Path, first_byte: u8) -> PathBuf {
    blobs.join(format!("{first_byte:02x}"))
}

/// A blob's name in a bucket.
pub(crate) fn key(digest: Digest) -> String {
    format!("blobs/{:02x}/{digest}", digest.0[0])
}

/// Creates every shard up front, so that an upload never depends on one that is not yet synced.
pub(crate) fn create_shards(blobs: &Path) -> io::Result<()> {
    (0..=u8::MAX).try_for_each(|first_byte| fs::create_dir_all(shard(blobs, first_byte)))?;
    sync_directory(blobs)
}

impl Cache {
    /// Stores content if it has this hash. After an error, or if dropped, it leaves nothing.
    pub async fn put(
        &self,
        digest: Digest,
        content: impl Stream<Item = io::Result<Bytes>>,
    ) -> Result<Blob, CacheError> {
        let (draft, blob) = self.receive(digest, content).await?;
        draft.keep(digest).await.map(|()| blob)
    }

    /// Writes content to a draft if it has this hash, and leaves it to the caller to keep that.
    pub async fn receive(
        &self,
        digest: Digest,
        content: impl Stream<Item = io::Result<Bytes>>,
    ) -> Result<(Draft, Blob), CacheError> {
        let mut draft = self.draft().await?;
        let (mut hash, mut bytes) = (Sha256::new(), 0);
        let mut content = pin!(content);
        while let Some(piece) = content.next().await {
            let piece = piece.map_err(CacheError::Interrupted)?;
            bytes += piece.len() as u64;
            if bytes > self.limits.max_blob_bytes {
                return Err(CacheError::TooLarge { max_bytes: self.limits.max_blob_bytes });
            }
            hash.update(&piece);
            draft.sink().write_all(&piece).await?;
        }
        let actual = Digest(hash.finalize().into());
        if actual != digest {
            return Err(CacheError::Mismatch { expected: digest, actual });
        }
        Ok((draft, Blob { digest, bytes }))
    }

    /// Begins a blob for a caller that hashes and bounds the content itself.
    pub async fn draft(&self) -> Result<Draft, CacheError> {
        let incoming = self.directories.incoming.clone();
        let (file, temporary) = blocking(|| NamedTempFile::new_in(incoming)).await?.into_parts();
        let file =
            ReserveKeepingFile { file: tokio::fs::File::from_std(file), cache: self.clone() };
        let file = BufWriter::with_capacity(CHUNK_BYTES, file);
        Ok(Draft { cache: self.clone(), file, temporary })
    }

    /// The length and content of a blob, if the cache has it.
    pub async fn get(&self, digest: Digest) -> Result<Option<(u64, Pieces)>, CacheError> {
        self.get_part(digest, None).await
    }

    /// A blob's length, and this range of its content, which must lie within it and not be empty.
    pub async fn get_part(
        &self,
        digest: Digest,
        range: Option<Range<u64>>,
    ) -> Result<Option<(u64, Pieces)>, CacheError> {
        if let Some(bucket) = &self.bucket {
            return bucket.get(&key(digest), range).await;
        }
        let Some(mut file) = if_found(tokio::fs::File::open(self.blob_path(digest)).await)? else {
            return Ok(None);
        };
        let bytes = file.metadata().await?.len();
        let Range { start, end } = range.unwrap_or(0..bytes);
        if start > 0 {
            file.seek(SeekFrom::Start(start)).await?;
        }
        Ok(Some((bytes, ReaderStream::with_capacity(file.take(end - start), CHUNK_BYTES).boxed())))
    }

    /// Where anyone can read a blob for this long, if it lies in a bucket.
    pub async fn signed_url(&self, digest: Digest, lifetime: Duration) -> Option<String> {
        self.bucket.as_ref()?.signed_url(&key(digest), lifetime).await.ok()
    }

    /// The length of each blob that the cache has, in the order asked.
    pub async fn sizes(&self, digests: Vec<Digest>) -> Result<Vec<Option<u64>>, CacheError> {
        if let Some(bucket) = &self.bucket {
            let sizes = stream::iter(digests).map(async |digest| bucket.size(&key(digest)).await);
            return sizes.buffered(CONCURRENT_REQUESTS).try_collect().await;
        }
        let cache = self.clone();
        let size = move |digest| if_found(cache.blob_path(digest).metadata().map(|it| it.len()));
        blocking(|| digests.into_iter().map(size).collect()).await
    }

    pub(crate) fn blob_path(&self, digest: Digest) -> PathBuf {
        shard(&self.directories.blobs, digest.0[0]).join(digest.to_string())
    }
}

/// A blob that is being written. Unless it is kept, it leaves nothing.
#[derive(Debug)]
pub struct Draft {
    cache: Cache,
    file: BufWriter<ReserveKeepingFile>,
    temporary: TempPath,
}

impl Draft {
    /// Where its content goes.
    pub fn sink(&mut self) -> &mut (impl AsyncWrite + Unpin + use<>) {
        &mut self.file
    }

    /// Puts it in the cache for good, given the SHA-256 of all that was written.
    pub async fn keep(mut self, digest: Digest) -> Result<(), CacheError> {
        self.file.flush().await?;
        if let Some(bucket) = &self.cache.bucket {
            return bucket.put(&key(digest), tokio::fs::File::open(&self.temporary).await?).await;
        }
        let path = self.cache.blob_path(digest);
        let shard = shard(&self.cache.directories.blobs, digest.0[0]);
        let file = self.file.into_inner().file.into_std().await;
        blocking(move || {
            file.sync_all()?;
            // Replacing an existing copy is harmless, and mends one that has been damaged.
            self.temporary.persist(path)?;
            sync_directory(&shard)
        })
        .await
    }
}
