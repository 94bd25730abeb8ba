//! The protocol that `nix-daemon` speaks, in its versions 1.34 and 1.35.
//!
//! A [`Connection`] is the client's end. It does one thing at a time, and needs no process for
//! each. [`server`] is the daemon's end.

mod build;
mod nars;
mod operation;
mod progress;
pub mod server;
mod store;
pub mod wire;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fmt, io};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

pub use self::build::{BuildResult, BuildStatus, Options};
pub use self::nars::Nar;
use self::operation::Operation;
pub use self::progress::Log;
pub use self::store::{Collected, Registration};
use self::wire::{Message, Reader, invalid};
use crate::tools::{ToolError, Tools, without_colours};

const CLIENT_MAGIC: u64 = 0x6e69_7863;
const DAEMON_MAGIC: u64 = 0x6478_696f;
const OLDEST_VERSION: u64 = 0x100 | 34;
const NEWEST_VERSION: u64 = 0x100 | 35;
const MAX_COMPLAINT_BYTES: u64 = 4096;
/// How long a spawned daemon has to tidy up after its connection ends.
const EXIT_GRACE: Duration = Duration::from_secs(5);

/// Why an operation failed.
#[derive(Debug, thiserror::Error)]
pub enum DaemonError {
    /// Nix refused the operation with this message.
    #[error("{0}")]
    Refused(String),
    /// The daemon hung up, or broke the protocol.
    #[error("the connection to Nix's daemon broke ({0})")]
    Broken(#[from] io::Error),
    /// An earlier operation broke the connection, or was dropped before its end.
    #[error("the connection to Nix's daemon was closed by an operation that did not finish")]
    Closed,
    /// The caller's end of a NAR failed.
    #[error(transparent)]
    Stream(io::Error),
    /// No daemon answers at a socket.
    #[error("cannot reach Nix's daemon at {} ({cause}); check that it is running, and that this user may open its socket", socket.display())]
    Unreachable { socket: PathBuf, cause: io::Error },
    /// The daemon could not be started.
    #[error(transparent)]
    Tool(#[from] ToolError),
}

impl Message {
    fn operation(self, operation: Operation) -> Self {
        self.number(operation as u64)
    }
}

fn request(operation: Operation) -> Message {
    Message::default().operation(operation)
}

struct Streams {
    reader: Reader<Box<dyn AsyncRead + Send + Sync + Unpin>>,
    writer: Box<dyn AsyncWrite + Send + Sync + Unpin>,
    /// Tells [`reap`] of the end by being dropped.
    _hang_up: Option<oneshot::Sender<()>>,
}

impl Streams {
    async fn send(&mut self, message: &Message) -> io::Result<()> {
        self.writer.write_all(message.as_bytes()).await?;
        self.writer.flush().await
    }
}

/// A connection to one store. It starts with the default [`Options`].
///
/// An operation that is dropped before its end closes the connection, which also makes the daemon
/// stop a build. Every later operation then fails with [`DaemonError::Closed`].
///
/// Nix can miss a hang-up that comes just as it starts to wait for a builder. A spawned daemon is
/// then killed; one on a socket notices at the build's next output or time limit.
pub struct Connection {
    /// An operation takes the streams while it runs, and puts them back only if both ends are in
    /// step.
    streams: Option<Streams>,
    nix_version: String,
    trusted: bool,
    reaper: Option<JoinHandle<()>>,
    added: Vec<tally_model::nix::StorePath>,
    waited: Duration,
}

impl Connection {
    /// Connects to the daemon that serves this store, or else starts one for this connection.
    pub async fn open(tools: &Tools) -> Result<Self, DaemonError> {
        match tools.daemon_socket().await? {
            Some(socket) => Self::connect(&socket).await,
            None => Self::spawn(tools).await,
        }
    }

    /// Connects to a daemon's socket.
    pub async fn connect(socket: &Path) -> Result<Self, DaemonError> {
        let unreachable = |cause| DaemonError::Unreachable { socket: socket.into(), cause };
        let (reader, writer) = UnixStream::connect(socket).await.map_err(unreachable)?.into_split();
        Self::over(reader, writer).await
    }

    /// Starts [`Tools::daemon_argv`], which ends with the connection. Let the first connection to
    /// a new store finish before starting others: Nix fails if two set one up at once.
    pub async fn spawn(tools: &Tools) -> Result<Self, DaemonError> {
        Self::through(tools.command_of(&tools.daemon_argv()), "nix-daemon").await
    }

    /// Starts a command that speaks as a daemon on its standard input and output, and that ends
    /// with the connection. Errors call it `program`.
    pub async fn through(mut command: Command, program: &str) -> Result<Self, DaemonError> {
        let program = || program.to_owned();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // The daemon is not killed on drop: the end of its input stops it, and lets it tidy up
        // after a build.
        let child = command.kill_on_drop(false).spawn();
        let mut child = child.map_err(|cause| ToolError::Start { program: program(), cause })?;
        let pipes = child.stdout.take().zip(child.stdin.take()).zip(child.stderr.take());
        let ((stdout, stdin), mut stderr) = pipes.expect("all three were asked for as pipes");
        let complaint = tokio::spawn(async move {
            let mut start = Vec::new();
            let _ = (&mut stderr).take(MAX_COMPLAINT_BYTES).read_to_end(&mut start).await;
            let _ = tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await;
            without_colours(&start)
        });
        match Self::over(stdout, stdin).await {
            Ok(mut connection) => {
                let (hang_up, hung_up) = oneshot::channel();
                let streams = Streams { _hang_up: Some(hang_up), ..connection.begin()? };
                let reaper = Some(tokio::spawn(reap(child, hung_up)));
                Ok(Self { streams: Some(streams), reaper, ..connection })
            }
            // A program that prints something else and then waits would keep its complaint open.
            Err(error) => Err(match tokio::join!(reap(child, oneshot::channel().1), complaint).1 {
                Ok(message) if !message.is_empty() => {
                    ToolError::Failed { program: program(), message }.into()
                }
                _ => error,
            }),
        }
    }

    /// Greets a daemon that reads from `writer` and writes to `reader`.
    pub async fn over(
        reader: impl AsyncRead + Send + Sync + Unpin + 'static,
        writer: impl AsyncWrite + Send + Sync + Unpin + 'static,
    ) -> Result<Self, DaemonError> {
        let mut streams = Streams {
            reader: Reader::new(Box::new(reader)),
            writer: Box::new(writer),
            _hang_up: None,
        };
        streams.send(&Message::default().number(CLIENT_MAGIC)).await?;
        if streams.reader.number().await? != DAEMON_MAGIC {
            return Err(invalid("it does not greet as a Nix daemon does").into());
        }
        let version = streams.reader.number().await?;
        if !(OLDEST_VERSION..0x200).contains(&version) {
            let (major, minor) = (version >> 8, version & 0xff);
            return Err(DaemonError::Refused(format!(
                "Nix's daemon speaks protocol {major}.{minor}; use Nix 2.8 or later"
            )));
        }
        let (cpu_affinity, reserve_space) = (false, false);
        let greeting = Message::default().number(NEWEST_VERSION);
        streams.send(&greeting.number(cpu_affinity).number(reserve_space)).await?;
        let nix_version = streams.reader.name().await?;
        let trust = if version >= NEWEST_VERSION { streams.reader.number().await? } else { 0 };
        let welcome = progress::follow(&mut streams.reader, progress::trace).await?;
        welcome.map_err(DaemonError::Refused)?;
        let mut connection = Self {
            streams: Some(streams),
            nix_version,
            trusted: trust == 1,
            reaper: None,
            added: Vec::new(),
            waited: Duration::ZERO,
        };
        if trust == 0 {
            connection.trusted = connection.probe_trust().await?;
        }
        connection.set_options(&Options::default()).await?;
        Ok(connection)
    }

    /// The daemon's version, such as `2.26.3`.
    pub fn nix_version(&self) -> &str {
        &self.nix_version
    }

    /// Whether the daemon lets us add unsigned paths and build resolved derivations.
    pub fn is_trusted(&self) -> bool {
        self.trusted
    }

    /// Whether an operation can be tried.
    pub fn is_open(&self) -> bool {
        self.streams.is_some()
    }

    /// Hangs up, and waits for a daemon that was [spawned](Self::spawn) to release its roots.
    pub async fn close(mut self) {
        self.streams = None;
        if let Some(reaper) = self.reaper {
            let _ = reaper.await;
        }
    }

    fn begin(&mut self) -> Result<Streams, DaemonError> {
        self.streams.take().ok_or(DaemonError::Closed)
    }

    fn finish<T>(&mut self, streams: Streams, answer: T) -> T {
        self.streams = Some(streams);
        answer
    }

    /// Sends a request, and gives the streams with its answer next in them.
    async fn ask(
        &mut self,
        request: &Message,
        log: impl FnMut(Log<'_>),
    ) -> Result<Streams, DaemonError> {
        let mut streams = self.begin()?;
        streams.send(request).await?;
        match progress::follow(&mut streams.reader, log).await? {
            Ok(()) => Ok(streams),
            Err(message) => self.finish(streams, Err(DaemonError::Refused(message))),
        }
    }

    /// Does an operation whose answer is a number that means nothing.
    async fn call(&mut self, request: &Message) -> Result<(), DaemonError> {
        let mut streams = self.ask(request, progress::trace).await?;
        streams.reader.number().await?;
        self.finish(streams, Ok(()))
    }
}

async fn reap(mut daemon: Child, hung_up: oneshot::Receiver<()>) {
    let _ = hung_up.await;
    if tokio::time::timeout(EXIT_GRACE, daemon.wait()).await.is_err() {
        let _ = daemon.kill().await;
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Connection");
        fields.field("nix_version", &self.nix_version).field("open", &self.is_open());
        fields.finish_non_exhaustive()
    }
}
