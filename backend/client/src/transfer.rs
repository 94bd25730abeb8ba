//! Bodies of any length, and blobs that are checked against their hashes.

use std::io;
use std::path::Path;

use futures_util::TryStreamExt;
use reqwest::Body;
use sha2::{Digest as _, Sha256};
use tally_model::{Blob, Digest};
use tally_protocol::api::{Digests, MAX_DIGESTS};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_util::io::{ReaderStream, StreamReader};

use crate::request::Request;
use crate::{Client, ClientError, root_cause};

const CHUNK_BYTES: usize = 256 * 1024;

/// The body of a request, which is read while it is sent.
pub struct Upload {
    pub(crate) body: Body,
    /// The length, if that is known in advance.
    pub(crate) bytes: Option<u64>,
}

impl Upload {
    pub fn new(content: impl AsyncRead + Send + 'static) -> Self {
        let body = Body::wrap_stream(ReaderStream::with_capacity(content, CHUNK_BYTES));
        Self { body, bytes: None }
    }
}

/// A call whose reply is bytes. It has no time limit.
#[must_use = "the call is made only when it is opened"]
pub struct Download(Request);

impl Download {
    /// Makes the call, and gives the reply as it arrives.
    pub async fn open(self) -> Result<impl AsyncRead + Send + Unpin, ClientError> {
        let pieces = self.0.send().await?.bytes_stream();
        Ok(StreamReader::new(pieces.map_err(|error| io::Error::other(root_cause(&error)))))
    }
}

impl From<Request> for Download {
    fn from(request: Request) -> Self {
        Self(Request { timeout: None, ..request })
    }
}

impl Client {
    /// The digests whose content the service's cache lacks, however many are asked about.
    pub async fn missing_blobs(&self, digests: &[Digest]) -> Result<Vec<Digest>, ClientError> {
        let mut missing = Vec::new();
        for chunk in digests.chunks(MAX_DIGESTS) {
            let asked = Digests { digests: chunk.into() };
            missing.extend(self.find_missing_blobs(&asked).await?.digests);
        }
        Ok(missing)
    }

    /// Streams a file into the cache, which checks its hash. `progress` gets each piece's length.
    pub async fn upload(
        &self,
        blob: Blob,
        file: &Path,
        mut progress: impl FnMut(u64) + Send + 'static,
    ) -> Result<(), ClientError> {
        let pieces = ReaderStream::with_capacity(tokio::fs::File::open(file).await?, CHUNK_BYTES)
            .inspect_ok(move |piece| progress(piece.len() as u64));
        let content = Upload { body: Body::wrap_stream(pieces), bytes: Some(blob.bytes) };
        self.put_blob(blob.digest, content).await.map(drop)
    }

    /// Streams content out of the cache and checks its hash. After an error, discard what was written.
    pub async fn download(
        &self,
        blob: Blob,
        into: &mut (impl AsyncWrite + Unpin),
        mut progress: impl FnMut(u64),
    ) -> Result<(), ClientError> {
        let mut response = self.get_blob(blob.digest).0.send().await?;
        let (mut hash, mut bytes) = (Sha256::new(), 0);
        while let Some(piece) = response.chunk().await.map_err(|error| self.unreachable(&error))? {
            bytes += piece.len() as u64;
            if bytes > blob.bytes {
                break;
            }
            hash.update(&piece);
            into.write_all(&piece).await?;
            progress(piece.len() as u64);
        }
        into.flush().await?;
        let received = Blob { digest: Digest(hash.finalize().into()), bytes };
        if received == blob { Ok(()) } else { Err(ClientError::Corrupt(blob.digest)) }
    }
}
