//! One growing file per attempt.
//!
//! Logs are not synced: a power cut may cost their ends, and a worker that still runs the attempt
//! is then told where to resume.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use bytes::Bytes;
use tally_protocol::AttemptId;
use tally_protocol::api::LogLength;
use tally_protocol::units::Size;

use crate::spool::Place;
use crate::{Cache, CacheError, blocking, if_found};

const LOGS_PER_DIRECTORY: i64 = 1000;

/// Its name in a bucket.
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
        let (directory, path) = (self.log_directory(attempt), self.log_path(attempt));
        let max_bytes = self.limits.max_log_bytes;
        blocking(move || {
            fs::create_dir_all(directory)?;
            let file = File::options().create(true).append(true).open(path)?;
            // A repeated call may overtake the one that it repeats.
            file.lock()?;
            append(file, offset, &piece, max_bytes)
        })
        .await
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

    /// The length of a log, with the note at its end if it was cut.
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

fn append(mut file: File, offset: u64, piece: &[u8], max_bytes: u64) -> io::Result<LogLength> {
    let length = file.metadata()?.len();
    let full = LogLength { bytes: offset.saturating_add(piece.len() as u64), full: true };
    // Only the note takes a log past the limit.
    let Some(room) = max_bytes.checked_sub(length) else { return Ok(full) };
    let known = length.checked_sub(offset).and_then(|known| usize::try_from(known).ok());
    let new = known.and_then(|known| piece.get(known..)).unwrap_or_default();
    if new.len() as u64 <= room {
        file.write_all(new)?;
        return Ok(LogLength { bytes: length + new.len() as u64, full: false });
    }
    file.write_all(&new[..room as usize])?;
    let limit = Size(max_bytes);
    let note = format!("\n[tally: the log reached its limit of {limit}; the rest was dropped]\n");
    file.write_all(note.as_bytes())?;
    Ok(full)
}
