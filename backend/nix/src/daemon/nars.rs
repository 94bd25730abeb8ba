//! Streaming NARs out of a store and into it.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tally_model::nix::{PathInfo, StorePath};
use tokio::io::{AsyncBufRead, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};

use super::wire::invalid;
use super::{Connection, DaemonError, Operation, Streams, progress, request};
use crate::nar::Validator;

const FRAME_BYTES: usize = 128 << 10;
const LENGTH_BYTES: usize = size_of::<u64>();

/// A path's NAR as it comes from the daemon. Dropping it before its end closes the connection.
pub struct Nar<'a> {
    connection: &'a mut Connection,
    /// Absent after the end of the NAR, or after an error.
    streams: Option<Streams>,
    path: StorePath,
    boundary: NarBoundary,
}

/// Finds the end of a NAR in a stream that goes on. It has no length before it, and if it were
/// shorter than its path's info says, counting alone would take what follows it, or wait for ever.
pub(super) struct NarBoundary {
    left_bytes: u64,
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
            boundary: NarBoundary::of(info),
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
        verdict.map_err(DaemonError::Refused)?;
        self.added.push(info.path.clone());
        Ok(())
    }

    /// The paths that [`add_nar`](Self::add_nar) has added since this was last called.
    pub fn take_added(&mut self) -> Vec<StorePath> {
        std::mem::take(&mut self.added)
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

impl NarBoundary {
    pub(super) fn of(info: &PathInfo) -> Self {
        Self { left_bytes: info.nar_bytes, validator: Validator::default() }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.validator.is_complete()
    }

    pub(super) fn poll_read(
        &mut self,
        source: &mut (impl AsyncBufRead + Unpin),
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.has_ended() {
            return Poll::Ready(Ok(()));
        }
        let mut source = Pin::new(source);
        let piece = ready!(source.as_mut().poll_fill_buf(context))?;
        if piece.is_empty() {
            return Poll::Ready(Err(invalid("its NAR is truncated")));
        }
        let left_bytes = usize::try_from(self.left_bytes).unwrap_or(usize::MAX);
        let piece = &piece[..piece.len().min(buffer.remaining()).min(left_bytes)];
        self.validator.feed_all(piece).map_err(invalid)?;
        let length = piece.len();
        if self.has_ended() != (length == left_bytes) {
            return Poll::Ready(Err(invalid("its NAR does not have the size that was recorded")));
        }
        buffer.put_slice(piece);
        source.consume(length);
        self.left_bytes -= length as u64;
        Poll::Ready(Ok(()))
    }
}

impl Nar<'_> {
    fn poll_piece(
        &mut self,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let streams = self.streams.as_mut().ok_or(ErrorKind::NotConnected)?;
        ready!(self.boundary.poll_read(streams.reader.raw(), context, buffer))?;
        if self.boundary.has_ended() {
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
        if self.boundary.has_ended() {
            return Poll::Ready(Ok(()));
        }
        self.poll_piece(context, buffer).map_err(|cause| {
            self.streams = None;
            let path = &self.path;
            io::Error::other(format!("cannot read {path}: {cause}; try nix-store --verify-path"))
        })
    }
}
