//! Attempts' logs: workers append to them, and clients follow them.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tally_model::units::Size;
use tally_model::{AttemptId, JobId};
use tally_protocol::api::{
    Attempt, ErrorCode, LogAppend, LogChunk, LogLength, LogQuery, MAX_LOG_CHUNK_BYTES,
};
use tally_store::{Holding, Store, StoreError};
use tokio::sync::Mutex;

use crate::signals::{Topic, deadline};
use crate::{Action, Caller, Content, Error, Result, Service};

const SAVE_INTERVAL: Duration = Duration::from_secs(5);
const EXPIRED: &str = "[tally: the log has expired, if there was one]\n";

/// The logs whose files have stopped growing before their ends, as the database lists them too.
pub(crate) struct CutLogs(Mutex<HashMap<AttemptId, End>>);

/// What has become of such a log's end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    /// The cache has heard from its sender, and closes it.
    Held,
    /// It went with an earlier service, unless its sender comes back.
    Lost,
}

impl CutLogs {
    pub(crate) async fn load(store: &Store) -> Result<Self, StoreError> {
        let logs = store.cut_logs().await?.into_iter().map(|attempt| (attempt, End::Lost));
        Ok(Self(Mutex::new(logs.collect())))
    }
}

impl Service {
    /// Closes the logs that their workers left open, and copies growing ones to the bucket if there
    /// is one, for as long as it is polled.
    pub(crate) async fn tend_logs(self) {
        loop {
            tokio::time::sleep(SAVE_INTERVAL).await;
            let mut attempts = self.cache.overflowing_logs();
            attempts.extend(self.cut_logs.0.lock().await.keys());
            for attempt in attempts {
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
        let closing = async {
            self.cache.close_log(attempt).await?;
            {
                let mut logs = self.cut_logs.0.lock().await;
                match logs.get(&attempt) {
                    None => return Ok(()),
                    Some(End::Lost) => self.cache.mark_lost_log_end(attempt).await?,
                    Some(End::Held) => {}
                }
                logs.insert(attempt, End::Held);
            }
            self.uninterrupted(|service| async move {
                service.cache.save_log(attempt).await?;
                service.store.forget_cut_log(attempt).await?;
                service.cut_logs.0.lock().await.remove(&attempt);
                Ok(())
            })
            .await
        };
        if let Err(error) = closing.await {
            tracing::warn!("cannot keep the end of the log of attempt {attempt}: {error}");
        }
    }

    /// Call it after each piece of a log, before the sender hears that it has arrived.
    async fn note_cut(&self, attempt: AttemptId) -> Result<()> {
        let is_noted = self.cut_logs.0.lock().await.get_mut(&attempt).map(|end| *end = End::Held);
        if is_noted.is_some() || !self.cache.holds_log_end(attempt) {
            return Ok(());
        }
        self.uninterrupted(|service| async move {
            service.store.note_cut_log(attempt).await?;
            service.cut_logs.0.lock().await.insert(attempt, End::Held);
            Ok(())
        })
        .await
    }

    /// All that there is of an attempt's log.
    pub(crate) async fn whole_log(&self, attempt: &Attempt) -> Result<Content> {
        let id = attempt.id;
        if attempt.end.is_some() {
            self.close_log(id).await;
            if self.has_log_expired(attempt).await? {
                return Ok(stream::iter([Ok(EXPIRED.into())]).boxed());
            }
        }
        let pieces =
            stream::try_unfold((self.cache.clone(), 0), move |(cache, offset)| async move {
                let piece = cache.read_log(id, offset, MAX_LOG_CHUNK_BYTES).await;
                let piece = piece.map_err(io::Error::other)?;
                let next = offset + piece.len() as u64;
                Ok((next > offset).then(|| (piece.into(), (cache, next))))
            });
        Ok(pieces.boxed())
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
        self.note_cut(attempt).await?;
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
