//! Stands in for `nix-daemon`, and turns what a client asks into calls to the service.
//!
//! It has no rights but its token's, and the service checks everything again. Each call is one that
//! may be repeated, so a client lives through a restart of the service.
//!
//! This file reads requests and picks their handlers: `query.rs` answers questions about the cache,
//! `upload.rs` takes paths, `build.rs` starts runs and `follow.rs` shows their progress.

mod build;
mod follow;
mod query;
mod upload;

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use tally_client::{Client, ClientError};
use tally_model::failure::{Failure, Result};
use tally_model::nix::StorePath;
use tally_nix::copy::{self, CopyError};
use tally_nix::daemon::server::{self, Frames, Greeting, Request, answer};
use tally_nix::daemon::wire::{Message, Reader};
use tally_nix::untrusted::UntrustedPaths;
use tally_protocol::nix::CacheInfo;
use tokio::fs::File;
use tokio::io::AsyncWriteExt;
use tokio::runtime::Builder;

/// How long a client may go on sending after a last error. Cut off, it might not read that error.
const LINGER: Duration = Duration::from_secs(1);

/// How the client's builds are submitted.
pub struct Options {
    /// Without one, the token decides.
    pub project: Option<String>,
    /// Whether a run goes on, after a failure, with what does not depend on it.
    pub keep_going: bool,
}

/// The service, as one client's token sees it.
struct Farm {
    client: Client,
    cache: CacheInfo,
    options: Options,
}

/// The two streams to a client.
struct Peer {
    reader: Reader<File>,
    writer: File,
}

/// Why a request gets no answer.
enum RequestError {
    /// The client is told, and may go on.
    Refused(String),
    /// The client is gone, or the streams are out of step.
    Broken(io::Error),
}

type Served<T> = std::result::Result<T, RequestError>;

/// Serves the Nix at the other end of standard input and output, until it hangs up. If there is no
/// way to the service, Nix is told why.
pub fn serve_stdio(client: Result<Client>, options: Options) -> Result {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(Failure::failed)?;
    let (input, output) = (unbuffered(io::stdin())?, unbuffered(io::stdout())?);
    let served = runtime.block_on(serve(input, output, client, options));
    // A read of standard input cannot be cancelled, so it must not be waited for.
    runtime.shutdown_background();
    served
}

/// Rust's own standard output would look for the ends of lines in every NAR.
fn unbuffered(stream: impl AsFd) -> Result<File> {
    let descriptor = stream.as_fd().try_clone_to_owned().map_err(Failure::failed)?;
    Ok(File::from_std(descriptor.into()))
}

async fn serve(input: File, output: File, client: Result<Client>, options: Options) -> Result {
    let mut peer = Peer { reader: Reader::new(input), writer: output };
    let greeting = Greeting::exchange(&mut peer.reader, &mut peer.writer).await;
    let greeting = greeting.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Failure::bad_input("the input ended before Nix's greeting"),
        _ => Failure::bad_input(error),
    })?;
    let farm = match Farm::connect(greeting, client, options).await {
        Ok(farm) => farm,
        Err(failure) => {
            return peer.close_with(&greeting.refusal(&failure.to_string()), failure).await;
        }
    };
    send(&mut peer.writer, &greeting.welcome(farm.cache.trusted)).await.map_err(Failure::failed)?;
    let mut untrusted = UntrustedPaths::default();
    loop {
        let request = match Request::read(&mut peer.reader).await {
            Ok(Some(request)) => request,
            Ok(None) => return Ok(()),
            Err(error) => {
                return peer
                    .close_with(&server::error(&error.to_string()), Failure::bad_input(error))
                    .await;
            }
        };
        let served = match farm.serve(request, &mut peer, &mut untrusted).await {
            Ok(()) => Ok(()),
            Err(RequestError::Refused(why)) => send(&mut peer.writer, &server::error(&why)).await,
            Err(RequestError::Broken(error)) => Err(error),
        };
        served.map_err(Failure::failed)?;
    }
}

impl Farm {
    async fn connect(greeting: Greeting, client: Result<Client>, options: Options) -> Result<Self> {
        greeting.check().map_err(Failure::bad_input)?;
        let client = client?;
        // Nix connects anew for each remote build, so even the first call must be patient.
        let cache = client.describe_cache().retrying().await?;
        Ok(Self { client, cache, options })
    }

    async fn serve(
        &self,
        request: Request,
        peer: &mut Peer,
        untrusted: &mut UntrustedPaths,
    ) -> Served<()> {
        let done = || answer().number(1_u64);
        let reply = match request {
            Request::SetOptions => answer(),
            Request::AddTempRoot => done(),
            Request::IsValidPath(path) => answer().number(self.has(&path).await?),
            Request::QueryValidPaths(paths) => self.valid_paths(paths).await?,
            Request::QueryPathInfo(path) => match self.path_info(&path).await? {
                Some(info) => answer().number(true).path_info(&info),
                None => answer().number(false),
            },
            Request::QueryPathFromHashPart(hash) => self.path_by_hash(&hash).await?,
            Request::QueryValidDerivers(path) => self.derivers(&path).await?,
            // Empty lists. The farm builds nothing content-addressed, and substitutes only in a run.
            Request::QueryRealisation | Request::QuerySubstitutable => answer().number(0_u64),
            Request::QueryDerivationOutputMap(path) => self.output_map(&path).await?,
            Request::QueryMissing(wanted) => self.forecast(&wanted).await?,
            Request::NarFromPath(path) => return self.send_nar(&path, &mut peer.writer).await,
            Request::AddToStore { name, method, references } => {
                let add = async |frames: &mut Frames<'_, File>| {
                    self.add_content(&name, method, references, frames).await
                };
                return peer.receive(add).await;
            }
            Request::AddToStoreNar(info) => {
                return peer.receive(async |frames| self.add_one(info, frames).await).await;
            }
            Request::AddMultipleToStore { unchecked } => {
                let withheld = (unchecked && !self.cache.trusted).then_some(untrusted);
                return peer.receive(async |frames| self.add_several(frames, withheld).await).await;
            }
            Request::BuildPaths(wanted) => self.build_all(&wanted, peer).await.map(|()| done())?,
            Request::BuildPathsWithResults(wanted) => self.build_each(&wanted, peer).await?,
            Request::BuildDerivation(path, derivation) => {
                self.build_resolved(path, &derivation, untrusted, peer).await?
            }
            Request::Unsupported { why, has_frames: false } => return Err(refused(why)),
            Request::Unsupported { why, has_frames: true } => {
                return peer.receive(async |_| Err(refused(why))).await;
            }
        };
        send(&mut peer.writer, &reply).await.map_err(RequestError::Broken)
    }

    async fn send_nar(&self, path: &StorePath, writer: &mut File) -> Served<()> {
        self.require(path).await?;
        // From here on the protocol has no place for an error.
        writer.write_all(answer().as_bytes()).await.map_err(RequestError::Broken)?;
        let mut sent_bytes = 0;
        let copying = self
            .client
            .retrying(async || copy::resume_nar(&self.client, path, &mut sent_bytes, writer).await);
        copying.await.map_err(|error| RequestError::Broken(io::Error::other(error)))?;
        writer.flush().await.map_err(RequestError::Broken)
    }
}

impl Peer {
    /// Answers a request that is followed by frames.
    async fn receive(
        &mut self,
        take: impl AsyncFnOnce(&mut Frames<'_, File>) -> Served<Message>,
    ) -> Served<()> {
        let mut frames = Frames::new(&mut self.reader);
        let reply = match take(&mut frames).await {
            Err(RequestError::Refused(why)) => server::error(&why),
            reply => reply?,
        };
        // An error makes the client end its frames early.
        send(&mut self.writer, &reply).await.map_err(RequestError::Broken)?;
        frames.skip().await.map_err(RequestError::Broken)
    }

    /// Sends a last message, and gives the client time to read it.
    async fn close_with(mut self, message: &Message, failure: Failure) -> Result {
        if send(&mut self.writer, message).await.is_ok() {
            let mut sink = tokio::io::sink();
            _ = tokio::time::timeout(LINGER, tokio::io::copy(self.reader.raw(), &mut sink)).await;
        }
        Err(failure)
    }
}

async fn send(writer: &mut File, message: &Message) -> io::Result<()> {
    writer.write_all(message.as_bytes()).await?;
    writer.flush().await
}

impl From<ClientError> for RequestError {
    fn from(error: ClientError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<CopyError> for RequestError {
    fn from(error: CopyError) -> Self {
        Self::Refused(error.to_string())
    }
}

fn refused(why: impl ToString) -> RequestError {
    RequestError::Refused(why.to_string())
}
