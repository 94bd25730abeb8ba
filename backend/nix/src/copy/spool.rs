//! Paths from a stream that cannot be read again. They wait in nameless files, so that an upload
//! can be repeated, and so that the farm never sees what a stream that breaks off had begun.

use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream;
use tally_client::{Client, ClientError, Upload};
use tally_model::Digest;
use tally_model::nix::{PathInfo, StorePath};
use tally_model::units::Size;
use tally_protocol::nix::Uploader;
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncSeekExt, AsyncWrite, AsyncWriteExt};
use tokio_util::io::StreamReader;

use super::{Amount, BUNDLE, PIPE_BYTES};
use crate::ca::{ContentAddress, Method};
use crate::hash::Sha256;
use crate::scratch::scratch_file;
use crate::{bundle, nar};

/// A bundle on its way to the farm.
pub struct Spool {
    writer: bundle::Writer<File>,
    amount: Amount,
}

/// A bundle that is complete.
pub struct Sealed(Arc<std::fs::File>);

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self { writer: bundle::Writer::new(scratch_file()?), amount: Amount::default() })
    }

    /// Adds a path from its NAR, after those that it refers to.
    pub async fn add(&mut self, info: &PathInfo, nar: impl AsyncRead + Unpin) -> io::Result<()> {
        self.amount = self.amount.and(info);
        self.writer.add_nar(info, nar).await.map_err(io::Error::other)
    }

    /// Whether the bundle holds as much as one request should.
    pub fn is_full(&self) -> bool {
        self.amount.paths >= BUNDLE.paths || self.amount.bytes >= BUNDLE.bytes
    }

    pub async fn seal(self) -> io::Result<Sealed> {
        let file = self.writer.finish().await.map_err(io::Error::other)?;
        Ok(Sealed(file.into_std().await.into()))
    }
}

impl Sealed {
    /// Uploads the bundle. The call may be repeated after a failure.
    pub async fn upload(&self, farm: &Client) -> Result<(), ClientError> {
        // Each try has its own offset, since the one before may still be reading.
        let pieces = stream::try_unfold((self.0.clone(), 0), async |(file, offset)| {
            let read = move || {
                let mut piece = vec![0; PIPE_BYTES];
                let bytes = file.read_at(&mut piece, offset)?;
                piece.truncate(bytes);
                io::Result::Ok(
                    (bytes > 0).then(|| (Bytes::from(piece), (file, offset + bytes as u64))),
                )
            };
            tokio::task::spawn_blocking(read).await?
        });
        let body = Upload::new(StreamReader::new(pieces));
        farm.import_paths(&Uploader::default(), body).await.map(drop)
    }
}

/// The path that some content gets under this name, and its NAR. The content is a NAR itself if the
/// method is recursive, and otherwise a file's.
pub async fn addressed<R: AsyncRead + Unpin>(
    name: &str,
    method: Method,
    mut references: Vec<StorePath>,
    content: R,
    max_bytes: u64,
) -> io::Result<(PathInfo, impl AsyncRead + Unpin + use<R>)> {
    let mut file = scratch_file()?;
    let (digest, bytes) = copy_hashed(content.take(max_bytes.saturating_add(1)), &mut file).await?;
    if bytes > max_bytes {
        let most = Size(max_bytes);
        return Err(io::Error::other(format!("{name} is larger than the farm's limit of {most}")));
    }
    let (head, tail) =
        if method == Method::Recursive { Default::default() } else { nar::around_file(bytes) };
    file.rewind().await?;
    let nar = head.as_slice().chain(&mut file).chain(tail.as_slice());
    let (nar_hash, nar_bytes) = copy_hashed(nar, &mut tokio::io::sink()).await?;
    file.rewind().await?;

    references.sort_unstable();
    let address = ContentAddress::sha256(method, digest);
    let path = address.path(name, &references).map_err(io::Error::other)?;
    let (ca, signatures) = (Some(address.to_string()), Vec::new());
    let info = PathInfo { path, nar_hash, nar_bytes, references, deriver: None, ca, signatures };
    Ok((info, io::Cursor::new(head).chain(file).chain(io::Cursor::new(tail))))
}

async fn copy_hashed(
    mut source: impl AsyncRead + Unpin,
    sink: &mut (impl AsyncWrite + Unpin),
) -> io::Result<(Digest, u64)> {
    let (mut hasher, mut bytes) = (Sha256::default(), 0);
    let mut piece = Vec::with_capacity(PIPE_BYTES);
    while source.read_buf(&mut piece).await? > 0 {
        hasher.update(&piece);
        sink.write_all(&piece).await?;
        bytes += piece.len() as u64;
        piece.clear();
    }
    sink.flush().await?;
    Ok((hasher.finish(), bytes))
}
