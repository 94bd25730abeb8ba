//! Getting one NAR that is at an upstream or in the farm's bucket: from there if that works, and else
//! from the farm.
//!
//! Only the farm retries, tries other upstreams and decides that a path is lost. So one failure
//! is enough for a worker to leave a path to it.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use reqwest::Url;
use tally_client::Client;
use tally_model::nix::PathInfo;
use tally_protocol::nix::UpstreamNar;
use tempfile::{NamedTempFile, TempPath};
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncWriteExt};
use tokio::sync::Semaphore;
use tokio_util::either::Either;

use super::CopyError;
use super::pull::{export, failed_download, finish, record_of};
use crate::daemon::DaemonError;
use crate::upstream::{Fault, client_for, download_nar, permits_for};

const DOWNLOADS_AT_ONCE: usize = 64;
/// A NAR up to this size waits in memory.
const SMALL_BYTES: u64 = 256 << 10;
/// How long an upstream that has failed is left to the farm, unless it asks for longer.
const REST: Duration = Duration::from_mins(5);
const LONGEST_REST: Duration = Duration::from_hours(1);

pub(super) struct Direct {
    pub(super) farm: Client,
    scratch: PathBuf,
    permits: Semaphore,
    /// The upstreams by scheme, host and port.
    hosts: Mutex<HashMap<String, Host>>,
    received_bytes: AtomicU64,
}

enum Host {
    Used(reqwest::Client),
    Resting { until: Instant },
}

/// A plain NAR that is being written, to memory or to a file.
struct Spool {
    sink: Either<Vec<u8>, File>,
    file: Option<TempPath>,
}

/// A plain NAR whose hash has been checked.
pub(super) enum Spooled {
    Memory(Vec<u8>),
    /// The file is closed, since a worker may have more NARs waiting than it may have files open.
    File(TempPath),
}

impl Direct {
    pub(super) fn new(farm: Client, scratch: PathBuf) -> Self {
        let (permits, (hosts, received_bytes)) =
            (Semaphore::new(DOWNLOADS_AT_ONCE), Default::default());
        Self { farm, scratch, permits, hosts, received_bytes }
    }

    pub(super) fn received_bytes(&self) -> u64 {
        self.received_bytes.load(Relaxed)
    }

    pub(super) fn count(&self, bytes: u64) {
        self.received_bytes.fetch_add(bytes, Relaxed);
    }

    pub(super) async fn download(
        &self,
        info: &PathInfo,
        nar: &UpstreamNar,
    ) -> Result<Spooled, CopyError> {
        let _permits = self.permits.acquire_many(permits_for(info)).await;
        match self.ask_upstream(info, nar).await.map_err(DaemonError::Stream)? {
            Some(spooled) => Ok(spooled),
            None => self.ask_farm(info).await,
        }
    }

    /// Downloads the NAR, or gives nothing if the upstream fails. An error means that the spool
    /// failed.
    async fn ask_upstream(
        &self,
        info: &PathInfo,
        nar: &UpstreamNar,
    ) -> io::Result<Option<Spooled>> {
        let url = nar.url.as_ref().and_then(|it| Url::parse(it).ok());
        let Some((http, url)) = url.and_then(|url| Some((self.client(&url)?, url))) else {
            return Ok(None);
        };
        let (host, mut spool) = (url.origin().ascii_serialization(), self.spool(info)?);
        let progress = |bytes| self.count(bytes);
        match download_nar(http.get(url), &nar.compression, info, &mut spool.sink, progress).await {
            Ok(()) => return Ok(Some(spool.close())),
            Err(Fault::Sink(error)) => return Err(error),
            Err(Fault::Bad(why)) => tracing::debug!("{} from {host}: {why}", info.path),
            Err(Fault::Failed { why, retry_after }) => {
                let until = Instant::now() + retry_after.unwrap_or(REST).clamp(REST, LONGEST_REST);
                let before = self.hosts().insert(host.clone(), Host::Resting { until });
                if let Some(Host::Used(_)) = before {
                    tracing::warn!("what {host} has comes through the farm for now: {why}");
                }
            }
        }
        Ok(None)
    }

    async fn ask_farm(&self, info: &PathInfo) -> Result<Spooled, CopyError> {
        let path = &info.path;
        let mut reader = export(&self.farm, vec![path.clone()]).await?;
        let mut record = record_of(&mut reader, path).await?;
        if record.info().nar_hash != info.nar_hash {
            return Err(failed_download(path, "the farm has taken another upstream's copy"));
        }
        let mut spool = self.spool(info).map_err(DaemonError::Stream)?;
        while let Some(piece) = record.chunk().await.map_err(|it| failed_download(path, it))? {
            spool.sink.write_all(piece).await.map_err(DaemonError::Stream)?;
            self.count(piece.len() as u64);
        }
        spool.sink.flush().await.map_err(DaemonError::Stream)?;
        finish(reader).await;
        Ok(spool.close())
    }

    /// A client for a URL's host, unless that host has failed recently.
    fn client(&self, url: &Url) -> Option<reqwest::Client> {
        let (host, mut hosts) = (url.origin().ascii_serialization(), self.hosts());
        match hosts.get(&host) {
            Some(Host::Used(http)) => Some(http.clone()),
            Some(Host::Resting { until }) if Instant::now() < *until => None,
            _ => client_for(url).inspect(|it| _ = hosts.insert(host, Host::Used(it.clone()))).ok(),
        }
    }

    fn spool(&self, info: &PathInfo) -> io::Result<Spool> {
        if info.nar_bytes <= SMALL_BYTES {
            let content = Vec::with_capacity(info.nar_bytes as usize);
            return Ok(Spool { sink: Either::Left(content), file: None });
        }
        std::fs::create_dir_all(&self.scratch)?;
        let (file, path) = NamedTempFile::new_in(&self.scratch)?.into_parts();
        Ok(Spool { sink: Either::Right(File::from_std(file)), file: Some(path) })
    }

    fn hosts(&self) -> MutexGuard<'_, HashMap<String, Host>> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How to download a NAR from the farm's bucket.
pub(super) fn in_bucket(url: String) -> UpstreamNar {
    UpstreamNar { url: Some(url), compression: "zstd".into() }
}

impl Spool {
    fn close(self) -> Spooled {
        let content = if let Either::Left(content) = self.sink { content } else { Vec::new() };
        self.file.map_or(Spooled::Memory(content), Spooled::File)
    }
}

impl Spooled {
    pub(super) async fn read(self) -> io::Result<impl AsyncRead + Unpin> {
        Ok(match self {
            Self::Memory(content) => Either::Left(Cursor::new(content)),
            Self::File(path) => Either::Right(File::open(&path).await?),
        })
    }
}
