//! Moving content between the worker's cache and the service's.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::{self, Read, Write};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use sha2::{Digest as _, Sha256};
use tally_client::{Client, ClientError};
use tally_model::{Blob, Digest, Outcome};
use tally_protocol::api::ErrorCode;
use tally_protocol::enclosed::{Encoded, MAX_ENCLOSED_BYTES, MAX_ENCLOSED_FILES};
use tokio::io::BufWriter;

use crate::attempt::Attempt;
use crate::blobs::{Blobs, Pinned, Presence};
use crate::blocking;
use crate::error::Failure;
use crate::retry::persistently;

/// How many transfers one attempt makes at once. A limit across attempts would let a large download
/// hold up small ones.
const CONCURRENCY: usize = 16;
const BUFFER_BYTES: usize = 256 * 1024;

#[derive(Clone)]
pub(crate) struct Transfers {
    pub(crate) client: Client,
    pub(crate) blobs: Arc<Blobs>,
}

impl Transfers {
    /// Gets all these blobs into the cache, and returns the sizes of those that this attempt
    /// downloaded.
    pub(crate) async fn fetch(
        &self,
        pins: &[Pinned],
        attempt: &Arc<Attempt>,
    ) -> Result<Vec<u64>, Failure> {
        let enclosed = attempt.enclosed.iter().flat_map(|enclosed| &enclosed.blobs);
        let enclosed = enclosed.map(|it| (Digest(Sha256::digest(&it.0).into()), it.0.as_slice()));
        let enclosed = HashMap::<_, _>::from_iter(enclosed);
        let fetches = stream::iter(0..pins.len()).map(|index| {
            self.fetch_one(&pins[index], enclosed.get(&pins[index].blob.digest).copied(), attempt)
        });
        let sizes: Vec<_> = fetches.buffer_unordered(CONCURRENCY).try_collect().await?;
        Ok(sizes.into_iter().flatten().collect())
    }

    async fn fetch_one(
        &self,
        pinned: &Pinned,
        enclosed: Option<&[u8]>,
        attempt: &Arc<Attempt>,
    ) -> Result<Option<u64>, Failure> {
        let mut turn = pin!(pinned.download.turn.lock());
        let mut seen_bytes = 0;
        let _turn = loop {
            if let Ok(turn) = tokio::time::timeout(Duration::from_secs(1), &mut turn).await {
                break turn;
            }
            // Another attempt's progress with this blob is progress for this one too.
            let bytes = pinned.download.bytes.load(Relaxed);
            attempt.advance(bytes.abs_diff(seen_bytes));
            seen_bytes = bytes;
        };
        if self.is_intact(pinned, attempt).await? {
            return Ok(None);
        }
        if let Some(content) = enclosed {
            let mut file = self.blobs.temp_file().map_err(Failure::cannot("keep an input"))?;
            let kept = file.write_all(content).and_then(|()| pinned.adopt(file.into_temp_path()));
            return kept
                .map(|()| Some(pinned.blob.bytes))
                .map_err(Failure::cannot("keep an input"));
        }
        let furthest = HighWaterMark::new(attempt);
        persistently(|| async {
            let (file, temp_file) = self.blobs.temp_file()?.into_parts();
            let mut file = BufWriter::with_capacity(BUFFER_BYTES, tokio::fs::File::from_std(file));
            let mut progress = furthest.counter();
            let progress = |bytes| {
                pinned.download.bytes.fetch_add(progress(bytes), Relaxed);
            };
            self.client.download(pinned.blob, &mut file, progress).await?;
            Ok(pinned.adopt(temp_file)?)
        })
        .await
        .map_err(|error| failure("download an input", error))?;
        Ok(Some(pinned.blob.bytes))
    }

    async fn is_intact(&self, pinned: &Pinned, attempt: &Arc<Attempt>) -> Result<bool, Failure> {
        let (blob, path) = (pinned.blob, self.blobs.path(pinned.blob));
        let intact = match pinned.presence() {
            Presence::Absent => return Ok(false),
            // Someone may have emptied the directory to make room.
            Presence::Present if path.exists() => return Ok(true),
            Presence::Present => false,
            Presence::Unchecked => {
                let checker = attempt.clone();
                let hash =
                    move || copy_and_hash(fs::File::open(path).ok()?, io::sink(), &checker).ok();
                let found = blocking(hash).await;
                attempt.check_halt()?;
                found == Some(blob)
            }
        };
        pinned.set_presence(if intact { Presence::Present } else { Presence::Absent });
        Ok(intact)
    }

    /// The contents of these blobs, if they may all go with the attempt's result.
    pub(crate) fn enclosable(&self, pins: &[Pinned], attempt: &Attempt) -> Option<Vec<Encoded>> {
        let bytes = pins.iter().map(|pinned| pinned.blob.bytes).fold(0, u64::saturating_add);
        if attempt.enclosed.is_none()
            || pins.len() > MAX_ENCLOSED_FILES
            || bytes > MAX_ENCLOSED_BYTES
        {
            return None;
        }
        pins.iter().map(|pinned| fs::read(self.blobs.path(pinned.blob)).ok().map(Encoded)).collect()
    }

    /// Sends the blobs that the service lacks, and returns their sizes.
    pub(crate) async fn upload(
        &self,
        pins: &[Pinned],
        attempt: &Arc<Attempt>,
    ) -> Result<Vec<u64>, Failure> {
        let failed = |error| failure("upload an output", error);
        let mut blobs: BTreeSet<_> = pins.iter().map(|pinned| pinned.blob).collect();
        let digests: Vec<_> = blobs.iter().map(|blob| blob.digest).collect();
        let missing = persistently(|| self.client.missing_blobs(&digests)).await.map_err(failed)?;
        let missing: HashSet<_> = missing.into_iter().collect();
        blobs.retain(|blob| missing.contains(&blob.digest));
        let uploads = stream::iter(blobs).map(|blob| self.upload_one(blob, attempt));
        uploads.buffer_unordered(CONCURRENCY).try_collect().await.map_err(failed)
    }

    async fn upload_one(&self, blob: Blob, attempt: &Arc<Attempt>) -> Result<u64, ClientError> {
        let (path, furthest) = (self.blobs.path(blob), HighWaterMark::new(attempt));
        persistently(|| {
            let mut progress = furthest.counter();
            self.client.upload(blob, &path, move |bytes| {
                progress(bytes);
            })
        })
        .await?;
        Ok(blob.bytes)
    }
}

/// Counts as progress only what goes beyond every earlier try, so that a transfer which keeps
/// breaking runs into the service's deadline.
struct HighWaterMark {
    attempt: Arc<Attempt>,
    bytes: Arc<AtomicU64>,
}

impl HighWaterMark {
    fn new(attempt: &Arc<Attempt>) -> Self {
        Self { attempt: attempt.clone(), bytes: Arc::default() }
    }

    /// A counter for one try, which takes the size of each piece and returns how much of it was
    /// progress.
    fn counter(&self) -> impl FnMut(u64) -> u64 + Send + use<> {
        let (attempt, furthest, mut position) = (self.attempt.clone(), self.bytes.clone(), 0_u64);
        move |bytes| {
            position += bytes;
            let gained = position.saturating_sub(furthest.fetch_max(position, Relaxed));
            attempt.advance(gained);
            gained
        }
    }
}

pub(crate) fn failure(action: &str, error: ClientError) -> Failure {
    let outcome = match error {
        ClientError::Io(error) => return Failure::cannot(action)(error),
        ClientError::Refused { code: ErrorCode::NotFound | ErrorCode::TooLarge, .. } => {
            Outcome::Failed
        }
        _ => Outcome::Lost,
    };
    Failure::new(outcome, format!("cannot {action}: {error}"))
}

/// Blocks until all is copied, or the attempt is halted.
pub(crate) fn copy_and_hash(
    from: impl Read,
    mut to: impl Write,
    attempt: &Attempt,
) -> Result<Blob, Failure> {
    let unwritable = Failure::cannot("copy a file into its cache");
    let (mut from, mut piece) = (from.take(0), Vec::new());
    let (mut hash, mut bytes) = (Sha256::new(), 0);
    loop {
        attempt.check_halt()?;
        piece.clear();
        from.set_limit(BUFFER_BYTES as u64);
        if from.read_to_end(&mut piece).map_err(&unwritable)? == 0 {
            return Ok(Blob { digest: Digest(hash.finalize().into()), bytes });
        }
        hash.update(&piece);
        to.write_all(&piece).map_err(&unwritable)?;
        bytes += piece.len() as u64;
        attempt.advance(piece.len() as u64);
    }
}
