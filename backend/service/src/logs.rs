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
const EXPIRED: &str = "[tally: the log has expired, if there was one]\n";

impl Service {
    /// Closes the logs that their workers left open, and copies growing ones to the bucket if there
    /// is one, for as long as it is polled.
    pub(crate) async fn tend_logs(self) {
        loop {
            tokio::time::sleep(SAVE_INTERVAL).await;
            for attempt in self.cache.overflowing_logs() {
                let has_ended = self.scheduler.read(move |pool, _| pool.holder(attempt).is_none());
                if has_ended.await.unwrap_or(false) {
                    self.close_log(attempt).await;
                    self.cache.forget_overflow(attempt);
                }
            }
            if let Err(error) = self.cache.tend_logs().await {
                tracing::warn!("{error}");
            }
        }
    }

    /// If this fails, what there is of the log can still be read.
    async fn close_log(&self, attempt: AttemptId) {
        if let Err(error) = self.cache.close_log(attempt).await {
            tracing::warn!("cannot keep the end of the log of attempt {attempt}: {error}");
        }
    }

    /// Whether an attempt that has ended is without a log, and logs as old as it have expired.
    async fn has_log_expired(&self, attempt: &Attempt) -> Result<bool> {
        Ok(self.store.logs_expired_until().await? >= Some(attempt.started_at)
            && self.cache.log_bytes(attempt.id).await? == 0)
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
        let end = at.offset.saturating_add(bytes.len() as u64);
        let length = self.cache.append_log(attempt, at.offset, bytes).await?;
        self.uses.note([(Holding::Log(attempt), length.bytes.min(self.config.max_log_bytes))]);
        if at.last && length.bytes >= end {
            self.close_log(attempt).await;
        }
        self.signals.publish([Topic::Log(attempt)]);
        if at.last {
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
                if attempt.end.is_some() {
                    self.close_log(attempt.id).await;
                    if self.has_log_expired(&attempt).await? {
                        return Ok(expired(number, query));
                    }
                }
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
            if ended {
                self.close_log(id).await;
            }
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

/// A reader who had got some way into the log is told too.
fn expired(number: u32, query: LogQuery) -> LogChunk {
    let next_offset = query.offset.unwrap_or(0).saturating_add(EXPIRED.len() as u64);
    LogChunk { attempt: Some(number), bytes: EXPIRED.into(), next_offset, complete: true }
}
