//! Finding the process that serves a connection to a system daemon.
//!
//! The socket's peer is whoever listens, often systemd. The daemon forks for each connection, and
//! that process, whose children the builders are, is known by the credentials on what it writes.

use std::io;
use std::path::Path;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use rustix::process::Pid;
use tokio::io::{AsyncRead, Interest, ReadBuf};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::oneshot;

/// The reading half of a socket, which notes who first writes to it.
pub(super) struct PeerReader {
    socket: OwnedReadHalf,
    writer: Option<oneshot::Sender<Pid>>,
}

/// Connects to a daemon. The receiver gets the serving process at the first read, or never.
pub(super) async fn connect(
    path: &Path,
) -> io::Result<(PeerReader, OwnedWriteHalf, oneshot::Receiver<Pid>)> {
    let socket = UnixStream::connect(path).await?;
    #[cfg(target_os = "linux")]
    rustix::net::sockopt::set_socket_passcred(&socket, true)?;
    let ((socket, writing), (sender, writer)) = (socket.into_split(), oneshot::channel());
    Ok((PeerReader { socket, writer: Some(sender) }, writing, writer))
}

impl AsyncRead for PeerReader {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        while self.writer.is_some() {
            let socket = self.socket.as_ref();
            ready!(socket.poll_read_ready(context))?;
            match socket.try_io(Interest::READABLE, || sender(socket)) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                found => _ = self.writer.take().zip(found?).map(|(sender, pid)| sender.send(pid)),
            }
        }
        Pin::new(&mut self.socket).poll_read(context, buffer)
    }
}

#[cfg(target_os = "linux")]
fn sender(socket: &UnixStream) -> io::Result<Option<Pid>> {
    crate::sys::peek_sender(std::os::fd::AsFd::as_fd(socket))
}

#[cfg(not(target_os = "linux"))]
fn sender(_: &UnixStream) -> io::Result<Option<Pid>> {
    Ok(None)
}
