//! The paths that follow a request to add some.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tally_model::nix::PathInfo;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, BufReader, ReadBuf};

use crate::daemon::nars::NarBoundary;
use crate::daemon::wire::{Reader, invalid};

/// The bytes within frames, each of which has its length before it. An empty one is the last.
pub struct Frames<'a, R> {
    source: &'a mut BufReader<R>,
    position: Position,
}

enum Position {
    Length { bytes: [u8; 8], filled: usize },
    Content { left_bytes: u64 },
    End,
}

const BETWEEN_FRAMES: Position = Position::Length { bytes: [0; 8], filled: 0 };

impl<'a, R: AsyncRead + Unpin> Frames<'a, R> {
    /// Reads the frames that come next from a client.
    pub fn new(reader: &'a mut Reader<R>) -> Self {
        Self { source: reader.raw(), position: BETWEEN_FRAMES }
    }

    /// Skips what is left, which puts the stream in step again after a refusal.
    pub async fn skip(mut self) -> io::Result<()> {
        tokio::io::copy(&mut self, &mut tokio::io::sink()).await.map(drop)
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Frames<'_, R> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { source, position } = self.get_mut();
        let mut source = Pin::new(source);
        while !matches!(position, Position::End) {
            let piece = ready!(source.as_mut().poll_fill_buf(context))?;
            let Some(first) = piece.first() else {
                let error = io::Error::new(ErrorKind::ConnectionAborted, "the upload is truncated");
                return Poll::Ready(Err(error));
            };
            match position {
                Position::Length { bytes, filled } => {
                    bytes[*filled] = *first;
                    *filled += 1;
                    source.as_mut().consume(1);
                    if *filled == bytes.len() {
                        *position = match u64::from_le_bytes(*bytes) {
                            0 => Position::End,
                            left_bytes => Position::Content { left_bytes },
                        };
                    }
                }
                Position::Content { left_bytes } => {
                    let length = (*left_bytes).min(piece.len().min(buffer.remaining()) as u64);
                    buffer.put_slice(&piece[..length as usize]);
                    source.as_mut().consume(length as usize);
                    *left_bytes -= length;
                    if *left_bytes == 0 {
                        *position = BETWEEN_FRAMES;
                    }
                    break;
                }
                Position::End => {}
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// Paths within frames. Reading from it gives the NAR of the latest, which it checks for its form
/// and size.
pub struct Incoming<R> {
    reader: Reader<R>,
    /// A path that the request itself has described, and that has yet to be returned.
    announced: Option<PathInfo>,
    left_paths: u64,
    boundary: Option<NarBoundary>,
}

impl<R: AsyncRead + Unpin> Incoming<R> {
    /// Frames that hold only the NAR of this path.
    pub fn one(frames: R, info: PathInfo) -> Self {
        Self { reader: Reader::new(frames), announced: Some(info), left_paths: 0, boundary: None }
    }

    /// Frames that hold a count, and so many paths, each with its info.
    pub async fn several(frames: R) -> io::Result<Self> {
        let mut reader = Reader::new(frames);
        let left_paths = reader.number().await.map_err(truncated)?;
        Ok(Self { reader, announced: None, left_paths, boundary: None })
    }

    /// The next path, or none once the frames have ended as they should.
    pub async fn next(&mut self) -> io::Result<Option<PathInfo>> {
        tokio::io::copy(self, &mut tokio::io::sink()).await?;
        let info = match self.announced.take() {
            Some(info) => info,
            None if self.left_paths > 0 => {
                self.left_paths -= 1;
                let path = self.reader.path().await.map_err(truncated)?;
                self.reader.path_info(path).await.map_err(truncated)?
            }
            None if self.reader.raw().fill_buf().await?.is_empty() => return Ok(None),
            None => return Err(invalid("the upload goes on after its last path")),
        };
        self.boundary = Some(NarBoundary::of(&info));
        Ok(Some(info))
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Incoming<R> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { reader, boundary, .. } = self.get_mut();
        let Some(boundary) = boundary else { return Poll::Ready(Ok(())) };
        boundary.poll_read(reader.raw(), context, buffer)
    }
}

fn truncated(error: io::Error) -> io::Error {
    if error.kind() == ErrorKind::UnexpectedEof {
        invalid("the upload is truncated")
    } else {
        error
    }
}
