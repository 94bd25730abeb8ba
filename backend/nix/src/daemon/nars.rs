//! Streaming NARs out of a store and into it.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tally_protocol::nix::{PathInfo, StorePath};
use tokio::io::{AsyncBufRead, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};

use super::wire::invalid;
use super::{Connection, DaemonError, Operation, Streams, progress, request};
use crate::nar::Validator;

const FRAME_BYTES: usize = 128 << 10;
const LENGTH_BYTES: usize = size_of::<u64>();

/// A path's NAR as it comes from the daemon. Dropping it before its end closes the connection.
pub struct Nar<'a> {
    connection: &'a mut Connection,
    /// Gone after the end, or after an error.
    streams: Option<Streams>,
    path: StorePath,
    left_bytes: u64,
    /// The daemon sends no length, but whatever is on disk. Were that shorter than the store says,
    /// counting alone would wait for ever.
    validator: Validator,
}

impl Connection {
    /// The NAR of a path that the store has.
    pub async fn nar(&mut self, info: &PathInfo) -> Result<Nar<'_>, DaemonError> {
        let query = request(Operation::NarFromPath).path(&info.path);
        Ok(Nar {
            streams: Some(self.ask(&query, progress::trace).await?),
            connection: self,
            path: info.path.clone(),
            left_bytes: info.nar_bytes,
            validator: Validator::default(),
        })
    }

    /// Adds a path whose references the store has, and makes it a temporary root.
    ///
    /// Nix checks the NAR's hash and size. Unless it [trusts](Self::is_trusted) us, it also wants
    /// a content address or a signature by one of its keys.
    pub async fn add_nar(
        &mut self,
        info: &PathInfo,
        nar: impl AsyncRead + Unpin,
    ) -> Result<(), DaemonError> {
        let (repair, skip_signatures) = (false, true);
        let add = request(Operation::AddToStoreNar).path(&info.path).path_info(info);
        let mut streams = self.begin()?;
        streams.send(&add.number(repair).number(skip_signatures)).await?;
        // The daemon may have something to say before it has read all.
        let (source, verdict) = tokio::try_join!(
            write_frames(&mut streams.writer, nar.take(info.nar_bytes)),
            progress::follow(&mut streams.reader, progress::trace),
        )?;
        self.finish(streams, source.map_err(DaemonError::Stream))?;
        verdict.map_err(DaemonError::Refused)
    }
}

/// Ends with an empty frame also if the source fails, which is then the inner error. The daemon
/// finds the NAR too short, and stays in step.
async fn write_frames(
    writer: &mut (impl AsyncWrite + Unpin),
    mut source: impl AsyncRead + Unpin,
) -> io::Result<io::Result<()>> {
    let mut frame = Vec::with_capacity(FRAME_BYTES);
    loop {
        frame.resize(LENGTH_BYTES, 0);
        let read = source.read_buf(&mut frame).await;
        let length = (frame.len() - LENGTH_BYTES) as u64;
        frame[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
        writer.write_all(&frame).await?;
        if length == 0 {
            writer.flush().await?;
            return Ok(read.map(drop));
        }
    }
}

impl Nar<'_> {
    fn poll_piece(
        &mut self,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let streams = self.streams.as_mut().ok_or(ErrorKind::NotConnected)?;
        let mut raw = Pin::new(streams.reader.raw());
        let piece = ready!(raw.as_mut().poll_fill_buf(context))?;
        if piece.is_empty() {
            return Poll::Ready(Err(invalid("the daemon hung up")));
        }
        let left_bytes = usize::try_from(self.left_bytes).unwrap_or(usize::MAX);
        let piece = &piece[..piece.len().min(buffer.remaining()).min(left_bytes)];
        self.validator.feed_all(piece).map_err(invalid)?;
        let length = piece.len();
        if self.validator.is_complete() != (length == left_bytes) {
            return Poll::Ready(Err(invalid("its size has changed since it was added")));
        }
        buffer.put_slice(piece);
        raw.consume(length);
        self.left_bytes -= length as u64;
        if self.left_bytes == 0 {
            self.connection.streams = self.streams.take();
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncRead for Nar<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.left_bytes == 0 {
            return Poll::Ready(Ok(()));
        }
        self.poll_piece(context, buffer).map_err(|cause| {
            self.streams = None;
            let path = &self.path;
            io::Error::other(format!("cannot read {path}: {cause}; try nix-store --verify-path"))
        })
    }
}
