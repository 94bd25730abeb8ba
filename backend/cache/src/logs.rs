//! One growing file per attempt.
//!
//! Logs are not synced: a power cut may cost their ends, and a worker that still runs the attempt
//! is then told where to resume.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use bytes::Bytes;
use tally_model::AttemptId;
use tally_model::units::Size;
use tally_protocol::api::LogLength;

use crate::overflow::{Cause, LOST_END, Overflow, beyond, end_bytes};
use crate::spool::Place;
use crate::{Cache, CacheError, blocking, if_found};

const LOGS_PER_DIRECTORY: i64 = 1000;
/// How much of its end a log keeps when even the reserve runs low.
const LEAST_END_BYTES: usize = 2048;

/// A log's name in a bucket.
pub(crate) fn key(attempt: AttemptId) -> String {
    format!("logs/{}/{attempt}.log", attempt.0 / LOGS_PER_DIRECTORY)
}

impl Cache {
    /// Adds what is new of a piece that starts at `offset`. A piece that would leave a gap is
    /// dropped, and the answer then says where the log ends.
    pub async fn append_log(
        &self,
        attempt: AttemptId,
        offset: u64,
        piece: Bytes,
    ) -> Result<LogLength, CacheError> {
        let _spooled = self.spool_for_writing(attempt).await?;
        let cache = self.clone();
        let bytes = blocking(move || cache.append(attempt, offset, &piece)).await?;
        // A sender that hears `full` stops, and the end would never come.
        Ok(LogLength { bytes, full: false })
    }

    fn append(&self, attempt: AttemptId, offset: u64, piece: &[u8]) -> io::Result<u64> {
        let mut file = self.lock_log(attempt)?;
        if let Some(overflow) = self.overflows.lock().get_mut(&attempt) {
            return Ok(overflow.push(offset, piece));
        }
        let (length, max_bytes) = (file.metadata()?.len(), self.limits.max_log_bytes);
        let (room, cause) = match self.disk_space().has(piece.len()) {
            true => {
                let room = (max_bytes - end_bytes(max_bytes)).saturating_sub(length);
                (room, Cause::Limit(Size(max_bytes)))
            }
            false => (0, Cause::Disk),
        };
        let new = beyond(length, offset, piece);
        let fitting = &new[..room.min(new.len() as u64) as usize];
        file.write_all(fitting)?;
        let length = length + fitting.len() as u64;
        if room > fitting.len() as u64 || offset.saturating_add(piece.len() as u64) <= length {
            return Ok(length);
        }
        let mut overflows = self.overflows.lock();
        let overflow = Overflow::new(cause, length, end_bytes(max_bytes));
        Ok(overflows.entry(attempt).or_insert(overflow).push(offset, piece))
    }

    /// A repeated call may overtake the one that it repeats, so each holds the file's lock.
    fn lock_log(&self, attempt: AttemptId) -> io::Result<File> {
        fs::create_dir_all(self.log_directory(attempt))?;
        let file = File::options().create(true).append(true).open(self.log_path(attempt))?;
        file.lock().map(|()| file)
    }

    /// Appends the end that a log has held back, if any. Call it when no more is to come.
    pub async fn close_log(&self, attempt: AttemptId) -> Result<(), CacheError> {
        if !self.overflows.lock().contains_key(&attempt) {
            return Ok(());
        }
        let _spooled = self.spool_for_writing(attempt).await?;
        let cache = self.clone();
        blocking(move || {
            let mut file = cache.lock_log(attempt)?;
            let has_room = cache.disk_space().has_for_log_end(end_bytes(u64::MAX) as usize);
            let end = cache.overflows.lock().get_mut(&attempt).map(|overflow| {
                overflow.keep_only(if has_room { usize::MAX } else { LEAST_END_BYTES });
                overflow.rest()
            });
            // On a full disk the end stays in memory, whole, for the next call.
            let length = file.metadata()?.len();
            file.write_all(&end.unwrap_or_default()).inspect_err(|_| drop(file.set_len(length)))?;
            cache.overflows.lock().entry(attempt).and_modify(Overflow::close);
            Ok(())
        })
        .await
    }

    /// Whether a log's end is held back in memory, where a restart would lose it.
    pub fn holds_log_end(&self, attempt: AttemptId) -> bool {
        self.overflows.lock().get(&attempt).is_some_and(|overflow| !overflow.is_closed())
    }

    /// Closes a log whose end an earlier service held back, with a note that says so.
    pub async fn mark_lost_log_end(&self, attempt: AttemptId) -> Result<(), CacheError> {
        let _spooled = self.spool_for_writing(attempt).await?;
        let cache = self.clone();
        blocking(move || cache.lock_log(attempt)?.write_all(LOST_END.as_bytes())).await
    }

    /// The attempts whose logs are remembered in memory, until [`Cache::forget_overflow`].
    pub fn overflowing_logs(&self) -> Vec<AttemptId> {
        self.overflows.lock().keys().copied().collect()
    }

    /// For a log that is closed, and whose sender can repeat no piece.
    pub fn forget_overflow(&self, attempt: AttemptId) {
        self.overflows.lock().retain(|other, overflow| *other != attempt || !overflow.is_closed());
    }

    /// Up to `max_bytes` of a log from `offset` on. An attempt without a log has an empty one.
    pub async fn read_log(
        &self,
        attempt: AttemptId,
        offset: u64,
        max_bytes: usize,
    ) -> Result<Vec<u8>, CacheError> {
        let _spooled = match self.place_of_log(attempt).await {
            Place::Disk(spooled) => spooled,
            Place::Bucket(bucket) => {
                let length = bucket.size(&key(attempt)).await?.unwrap_or(0);
                return match offset..length.min(offset.saturating_add(max_bytes as u64)) {
                    range if range.is_empty() => Ok(Vec::new()),
                    range => Ok(bucket.get_range(&key(attempt), range).await?.into()),
                };
            }
        };
        let path = self.log_path(attempt);
        blocking(move || {
            let mut text = Vec::new();
            if let Some(mut file) = if_found(File::open(path))?
                && offset < file.metadata()?.len()
            {
                file.seek(SeekFrom::Start(offset))?;
                file.take(max_bytes as u64).read_to_end(&mut text)?;
            }
            Ok(text)
        })
        .await
    }

    /// The length of a log, as far as it can be read.
    pub async fn log_bytes(&self, attempt: AttemptId) -> Result<u64, CacheError> {
        let _spooled = match self.place_of_log(attempt).await {
            Place::Disk(spooled) => spooled,
            Place::Bucket(bucket) => return Ok(bucket.size(&key(attempt)).await?.unwrap_or(0)),
        };
        let metadata = if_found(tokio::fs::metadata(self.log_path(attempt)).await)?;
        Ok(metadata.map_or(0, |metadata| metadata.len()))
    }

    /// A directory goes with its last log, unless it is the newest.
    pub(crate) fn remove_log_file(&self, attempt: AttemptId) -> io::Result<()> {
        if_found(fs::remove_file(self.log_path(attempt)))?;
        if self.log_directory(AttemptId(attempt.0 + LOGS_PER_DIRECTORY)).exists() {
            drop(fs::remove_dir(self.log_directory(attempt)));
        }
        Ok(())
    }

    pub(crate) fn log_directory(&self, attempt: AttemptId) -> PathBuf {
        match self.bucket {
            Some(_) => self.directories.logs.clone(),
            None => self.directories.logs.join((attempt.0 / LOGS_PER_DIRECTORY).to_string()),
        }
    }

    pub(crate) fn log_path(&self, attempt: AttemptId) -> PathBuf {
        self.log_directory(attempt).join(format!("{attempt}.log"))
    }
}
