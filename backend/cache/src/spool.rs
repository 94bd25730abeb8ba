//! An object cannot grow, so a log grows on disk and is copied to the bucket from time to time.
//!
//! A service that takes over goes on from the last copy, and the worker sends the rest again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tally_model::AttemptId;
use tokio::fs::{self, File};
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;
use tokio_util::io::StreamReader;

use crate::logs::key;
use crate::{Bucket, Cache, CacheError, if_found};

/// Each copy is of the whole log, so a long one is copied less often.
const COPIED_BYTES_PER_SEC: u64 = 1 << 20;
/// A log that has not grown for this long leaves the disk.
const QUIET: Duration = Duration::from_secs(30);
const OPEN_COPIES: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Spool(Mutex<Logs>);

type Logs = HashMap<AttemptId, Arc<tokio::sync::Mutex<Option<Spooled>>>>;

/// A log that is on disk.
#[derive(Debug)]
pub(crate) struct Spooled {
    has_grown: bool,
    next_copy: Instant,
}

/// Keeps a log on disk, and others from it.
type Held = OwnedMutexGuard<Option<Spooled>>;

pub(crate) enum Place<'a> {
    Disk(Option<Held>),
    Bucket(&'a Bucket),
}

impl Spool {
    fn logs(&self) -> MutexGuard<'_, Logs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn hold(&self, attempt: AttemptId) -> Option<Held> {
        let log = self.logs().get(&attempt).cloned()?;
        Some(log.lock_owned().await).filter(|held| held.is_some())
    }
}

impl Cache {
    /// Puts all of a log in the bucket, if there is one.
    pub async fn save_log(&self, attempt: AttemptId) -> Result<(), CacheError> {
        match self.spool.hold(attempt).await {
            Some(mut held) => self.copy(attempt, &mut held).await,
            None => Ok(()),
        }
    }

    /// Saves the logs that have grown, and frees the disk of quiet ones. Call it every few seconds.
    pub async fn flush_logs(&self) -> Result<(), CacheError> {
        self.spool.logs().retain(|_, log| {
            Arc::strong_count(log) > 1 || log.try_lock().is_ok_and(|log| log.is_some())
        });
        let attempts = Vec::from_iter(self.spool.logs().keys().copied());
        let flushed = stream::iter(attempts).map(|attempt| self.flush_log(attempt));
        flushed.buffer_unordered(OPEN_COPIES).try_collect().await
    }

    async fn flush_log(&self, attempt: AttemptId) -> Result<(), CacheError> {
        let Some(mut held) = self.spool.hold(attempt).await else { return Ok(()) };
        match *held {
            Some(Spooled { has_grown: true, next_copy }) if next_copy <= Instant::now() => {
                self.copy(attempt, &mut held).await?;
            }
            Some(Spooled { has_grown: false, next_copy }) if next_copy.elapsed() > QUIET => {
                *held = None;
                if_found(fs::remove_file(self.log_path(attempt)).await)?;
            }
            _ => {}
        }
        Ok(())
    }

    async fn copy(&self, attempt: AttemptId, held: &mut Held) -> Result<(), CacheError> {
        let (Some(bucket), Some(Spooled { has_grown: true, .. })) = (&self.bucket, &**held) else {
            return Ok(());
        };
        let file = File::open(self.log_path(attempt)).await?;
        let bytes = file.metadata().await?.len();
        // A leader that wakes up deposed must not replace a log with the start of it.
        if bucket.size(&key(attempt)).await?.unwrap_or(0) < bytes {
            bucket.put(&key(attempt), file).await?;
        }
        let next_copy = Instant::now() + Duration::from_secs(bytes / COPIED_BYTES_PER_SEC);
        **held = Some(Spooled { has_grown: false, next_copy });
        Ok(())
    }

    pub(crate) async fn place_of_log(&self, attempt: AttemptId) -> Place<'_> {
        match (&self.bucket, self.spool.hold(attempt).await) {
            (Some(bucket), None) => Place::Bucket(bucket),
            (_, held) => Place::Disk(held),
        }
    }

    /// Brings a log onto the disk, if its home is a bucket.
    pub(crate) async fn spool_for_writing(
        &self,
        attempt: AttemptId,
    ) -> Result<Option<Held>, CacheError> {
        let Some(bucket) = &self.bucket else { return Ok(None) };
        let log = self.spool.logs().entry(attempt).or_default().clone();
        let mut held = log.lock_owned().await;
        if held.is_none() {
            fs::create_dir_all(self.log_directory(attempt)).await?;
            let mut file = File::create(self.log_path(attempt)).await?;
            if let Some((_, content)) = bucket.get(&key(attempt), None).await? {
                tokio::io::copy(&mut StreamReader::new(content), &mut file).await?;
            }
        }
        held.get_or_insert_with(|| Spooled { has_grown: true, next_copy: Instant::now() })
            .has_grown = true;
        Ok(Some(held))
    }
}
