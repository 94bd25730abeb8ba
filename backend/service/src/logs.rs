//! Attempts' logs: workers append to them, and clients follow them.

use std::time::Duration;

use bytes::Bytes;
use tally_protocol::api::{
    Attempt, ErrorCode, LogAppend, LogChunk, LogLength, LogQuery, MAX_LOG_CHUNK_BYTES,
};
use tally_protocol::units::Size;
use tally_protocol::{AttemptId, JobId};
use tally_store::Holding;

use crate::signals::{Topic, deadline};
use crate::{Action, Caller, Error, Result, Service};

const SAVE_INTERVAL: Duration = Duration::from_secs(5);

impl Service {
    /// Copies growing logs to the bucket, for as long as it is polled.
    pub(crate) async fn save_logs(self) {
        loop {
            tokio::time::sleep(SAVE_INTERVAL).await;
            if let Err(error) = self.cache.tend_logs().await {
                tracing::warn!("{error}");
            }
        }
    }

    /// `POST /attempts/{id}/log`: adds to the log of an attempt that has not ended.
    pub async fn append_log(
        &self,
        caller: &Caller,
        attempt: AttemptId,
        at: LogAppend,
        bytes: Bytes,
    ) -> Result<LogLength> {
        self.authorise(caller, Action::Work)?;
        if bytes.len() > MAX_LOG_CHUNK_BYTES {
            let most = Size(MAX_LOG_CHUNK_BYTES as u64);
            let message = format!("send at most {most} of log at a time");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        if !self.authorise_attempt(caller, attempt).await? {
            let message = format!("attempt {attempt} is not running, so its log is closed");
            return Err(Error::conflict(message));
        }
        let length = self.cache.append_log(attempt, at.offset, bytes).await?;
        self.uses.note([(Holding::Log(attempt), length.bytes.min(self.config.max_log_bytes))]);
        self.signals.publish([Topic::Log(attempt)]);
        if at.last || length.full {
            self.cache.save_log(attempt).await?;
        }
        Ok(length)
    }

    /// `GET /jobs/{id}/log`: part of a job's log, once there is any or the wait is over.
    pub async fn log(&self, caller: &Caller, job: JobId, query: LogQuery) -> Result<LogChunk> {
        if query.attempt == Some(0) {
            return Err(Error::invalid("attempts are numbered from 1"));
        }
        let deadline = deadline(query.wait_secs);
        let (id, number) = loop {
            self.authorise(caller, Action::Read)?;
            let mut news = self.signals.subscribe(Topic::Job(job));
            let found = self.visible_job(caller, job).await?;
            let number = query.attempt.unwrap_or(found.attempts);
            if let Some(attempt) = self.store.attempt(job, number).await? {
                break (attempt.id, number);
            }
            let complete = found.state.is_finished();
            if complete || !news.arrives_by(deadline).await {
                return Ok(LogChunk { complete, ..LogChunk::default() });
            }
        };
        let offset = match query.tail {
            Some(tail) => self.cache.log_bytes(id).await?.saturating_sub(tail),
            None => query.offset.unwrap_or(0),
        };
        loop {
            self.authorise(caller, Action::Read)?;
            let mut news = self.signals.subscribe(Topic::Log(id));
            // The end is read first: a log that had ended by then cannot grow afterwards.
            let attempt = self.store.attempt(job, number).await?;
            let ended = !matches!(attempt, Some(Attempt { end: None, .. }));
            let bytes = self.cache.read_log(id, offset, MAX_LOG_CHUNK_BYTES).await?;
            if ended || !bytes.is_empty() || !news.arrives_by(deadline).await {
                return Ok(LogChunk {
                    attempt: Some(number),
                    next_offset: offset + bytes.len() as u64,
                    complete: ended && bytes.len() < MAX_LOG_CHUNK_BYTES,
                    bytes,
                });
            }
        }
    }
}
