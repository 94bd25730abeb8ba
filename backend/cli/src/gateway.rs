//! Stands in for `nix-daemon`, and turns what a client asks into calls to the service.
//!
//! It has no rights but its token's, and the service checks everything again. Each call is one that
//! may be repeated, so a client lives through a restart of the service.

mod build;
mod follow;
mod query;
mod upload;

use std::io;
use std::time::Duration;

use tally_client::{Client, ClientError};
use tally_model::nix::StorePath;
use tally_nix::copy::{self, CopyError};
use tally_nix::daemon::server::{self, Frames, Greeting, Request, answer};
use tally_nix::daemon::wire::{Message, Reader};
use tally_nix::unvouched::Unvouched;
use tally_protocol::nix::CacheInfo;
use tokio::fs::File;
use tokio::io::AsyncWriteExt;

use crate::failure::{Failure, Result};

/// How long a client may go on sending after a last error. Cut off, it might not read that error.
const LINGER: Duration = Duration::from_secs(1);

/// How the client's builds are submitted.
pub(crate) struct Terms {
    pub(crate) project: Option<String>,
    pub(crate) keep_going: bool,
}

/// The service, as one client's token sees it.
struct Farm {
    client: Client,
    cache: CacheInfo,
    terms: Terms,
}

/// The two streams to a client.
struct Peer {
    reader: Reader<File>,
    writer: File,
}

/// Why a request gets no answer.
enum Fault {
    /// The client is told, and may go on.
    Refused(String),
    /// The client is gone, or the streams are out of step.
    Broken(io::Error),
}

type Served<T> = std::result::Result<T, Fault>;

/// Serves one client until it hangs up. If there is no way to the service, the client is told why.
pub(crate) async fn serve(
    input: File,
    output: File,
    client: Result<Client>,
    terms: Terms,
) -> Result {
    let mut peer = Peer { reader: Reader::new(input), writer: output };
    let greeting = Greeting::exchange(&mut peer.reader, &mut peer.writer).await;
    let greeting = greeting.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Failure::bad_input("the input ended before Nix's greeting"),
        _ => Failure::bad_input(error),
    })?;
    let farm = match Farm::reach(greeting, client, terms).await {
        Ok(farm) => farm,
        Err(failure) => return peer.part(&greeting.refusal(failure.message()), failure).await,
    };
    send(&mut peer.writer, &greeting.welcome(farm.cache.trusted)).await.map_err(Failure::failed)?;
    let mut unvouched = Unvouched::default();
    loop {
        let request = match Request::read(&mut peer.reader).await {
            Ok(Some(request)) => request,
            Ok(None) => return Ok(()),
            Err(error) => {
                return peer
                    .part(&server::error(&error.to_string()), Failure::bad_input(error))
                    .await;
            }
        };
        let served = match farm.serve(request, &mut peer, &mut unvouched).await {
            Ok(()) => Ok(()),
            Err(Fault::Refused(why)) => send(&mut peer.writer, &server::error(&why)).await,
            Err(Fault::Broken(error)) => Err(error),
        };
        served.map_err(Failure::failed)?;
    }
}

impl Farm {
    async fn reach(greeting: Greeting, client: Result<Client>, terms: Terms) -> Result<Self> {
        greeting.check().map_err(Failure::bad_input)?;
        let client = client?;
        // Nix connects anew for each remote build, so even the first call must be patient.
        let cache = client.describe_cache().retrying().await?;
        Ok(Self { client, cache, terms })
    }

    async fn serve(
        &self,
        request: Request,
        peer: &mut Peer,
        unvouched: &mut Unvouched,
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
                let aside = (unchecked && !self.cache.trusted).then_some(unvouched);
                return peer.receive(async |frames| self.add_several(frames, aside).await).await;
            }
            Request::BuildPaths(wanted) => self.build_all(&wanted, peer).await.map(|()| done())?,
            Request::BuildPathsWithResults(wanted) => self.build_each(&wanted, peer).await?,
            Request::BuildDerivation(path, derivation) => {
                self.build_resolved(path, &derivation, unvouched, peer).await?
            }
            Request::Unsupported { why, has_frames: false } => return Err(refused(why)),
            Request::Unsupported { why, has_frames: true } => {
                return peer.receive(async |_| Err(refused(why))).await;
            }
        };
        send(&mut peer.writer, &reply).await.map_err(Fault::Broken)
    }

    async fn send_nar(&self, path: &StorePath, writer: &mut File) -> Served<()> {
        self.require(path).await?;
        // From here on the protocol has no place for an error.
        writer.write_all(answer().as_bytes()).await.map_err(Fault::Broken)?;
        let mut sent_bytes = 0;
        let copying = self
            .client
            .retrying(async || copy::resume_nar(&self.client, path, &mut sent_bytes, writer).await);
        copying.await.map_err(|error| Fault::Broken(io::Error::other(error)))?;
        writer.flush().await.map_err(Fault::Broken)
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
            Err(Fault::Refused(why)) => server::error(&why),
            reply => reply?,
        };
        // An error makes the client end its frames early.
        send(&mut self.writer, &reply).await.map_err(Fault::Broken)?;
        frames.skip().await.map_err(Fault::Broken)
    }

    /// Says the last words, and gives the client time to read them.
    async fn part(mut self, words: &Message, failure: Failure) -> Result {
        if send(&mut self.writer, words).await.is_ok() {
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

impl From<ClientError> for Fault {
    fn from(error: ClientError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<CopyError> for Fault {
    fn from(error: CopyError) -> Self {
        Self::Refused(error.to_string())
    }
}

fn refused(why: impl ToString) -> Fault {
    Fault::Refused(why.to_string())
}
