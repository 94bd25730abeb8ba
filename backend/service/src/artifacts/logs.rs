//! Attempts' logs: workers append to them, and clients follow them.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;
use tally_model::nix::StorePath;
use tally_model::text::printable;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tally_cache::Cache;
use tally_model::units::Size;
use tally_model::{AttemptId, JobId};
use tally_protocol::api::{
    ErrorCode, LogAppend, LogChunk, LogLength, LogQuery, MAX_LOG_CHUNK_BYTES,
};
use tally_store::{AttemptRow, CacheItem, Store};
use tokio::sync::Mutex;

use crate::scheduler::{Scheduler, Topic, deadline};
use crate::{Artifacts, Authorised, Content, Error, Result, Shared, can, uninterrupted};

const SAVE_INTERVAL: Duration = Duration::from_secs(5);
const EXPIRED: &str = "[tally: the log has expired, if there was one]\n";

/// Takes logs from workers, and serves them to clients.
pub struct Logs {
    store: Store,
    cache: Cache,
    scheduler: Scheduler,
    artifacts: Arc<Artifacts>,
    max_log_bytes: u64,
    /// The logs whose files have stopped growing before their ends. The database lists them too.
    truncated_logs: Mutex<HashMap<AttemptId, End>>,
}

/// What has become of the end of a truncated log.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    /// The cache has heard from its sender, and closes it.
    Held,
    /// It went with an earlier service, unless its sender comes back.
    Lost,
}

impl Logs {
    /// `truncated_logs` are the logs that the last service left truncated.
    pub(crate) fn new(
        shared: &Shared,
        artifacts: Arc<Artifacts>,
        truncated_logs: Vec<AttemptId>,
    ) -> Self {
        Self {
            store: shared.store.clone(),
            cache: artifacts.cache.clone(),
            scheduler: shared.scheduler.clone(),
            artifacts,
            max_log_bytes: shared.config.max_log_bytes,
            truncated_logs: Mutex::new(
                truncated_logs.into_iter().map(|it| (it, End::Lost)).collect(),
            ),
        }
    }

    /// Puts all that there is of a log where it outlasts this service.
    pub(crate) async fn save(&self, attempt: AttemptId) -> Result<()> {
        Ok(self.cache.save_log(attempt).await?)
    }

    pub(crate) async fn length(&self, attempt: AttemptId) -> Option<u64> {
        self.cache.log_bytes(attempt).await.ok()
    }

    /// Closes the logs that their workers left open, and copies growing ones to the bucket if there
    /// is one, for as long as it is polled.
    pub(crate) async fn flush_logs(self: Arc<Self>) {
        loop {
            tokio::time::sleep(SAVE_INTERVAL).await;
            let mut attempts = self.cache.overflowing_logs();
            attempts.extend(self.truncated_logs.lock().await.keys());
            for attempt in attempts {
                let has_ended = self.scheduler.read(move |pool, _| pool.holder(attempt).is_none());
                if has_ended.await.unwrap_or(false) {
                    self.close_log(attempt).await;
                    self.cache.forget_overflow(attempt);
                }
            }
            if let Err(error) = self.cache.flush_logs().await {
                tracing::warn!("{error}");
            }
        }
    }

    /// Appends the end of a truncated log. If that fails, the rest can still be read.
    async fn close_log(&self, attempt: AttemptId) {
        let closing = async {
            self.cache.close_log(attempt).await?;
            {
                let mut logs = self.truncated_logs.lock().await;
                match logs.get(&attempt) {
                    None => return Ok(()),
                    Some(End::Lost) => self.cache.mark_lost_log_end(attempt).await?,
                    Some(End::Held) => {}
                }
                logs.insert(attempt, End::Held);
            }
            self.cache.save_log(attempt).await?;
            self.store.forget_truncated_log(attempt).await?;
            self.truncated_logs.lock().await.remove(&attempt);
            Ok::<_, Error>(())
        };
        if let Err(error) = closing.await {
            tracing::warn!("cannot keep the end of the log of attempt {attempt}: {error}");
        }
    }

    /// Call it after each piece of a log, before the sender hears that it has arrived.
    async fn note_truncation(self: &Arc<Self>, attempt: AttemptId) -> Result<()> {
        let is_noted =
            self.truncated_logs.lock().await.get_mut(&attempt).map(|end| *end = End::Held);
        if is_noted.is_some() || !self.cache.holds_log_end(attempt) {
            return Ok(());
        }
        uninterrupted(self, |logs| async move {
            logs.store.note_truncated_log(attempt).await?;
            logs.truncated_logs.lock().await.insert(attempt, End::Held);
            Ok(())
        })
        .await
    }

    /// `GET /cache/log/{name}`: the log of the latest build that the caller may see of the
    /// derivation with this base name. A public cache does not make logs public.
    pub async fn build_log(
        &self,
        caller: Option<&Authorised<can::Download>>,
        name: &str,
    ) -> Result<Content> {
        self.artifacts.authorise_substituter(caller)?;
        let absent = || Error::not_found("build log of", printable(name));
        let (Some(caller), Ok(derivation)) = (caller, StorePath::from_base_name(name)) else {
            return Err(absent());
        };
        let last = self.store.last_build(caller.scope(), &derivation).await?;
        let (job, number) = last.ok_or_else(absent)?;
        self.whole_log(&self.store.attempt(job, number).await?.ok_or_else(absent)?).await
    }

    /// All that there is of an attempt's log.
    async fn whole_log(&self, attempt: &AttemptRow) -> Result<Content> {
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
    async fn has_log_expired(&self, attempt: &AttemptRow) -> Result<bool> {
        Ok(self.store.logs_expired_until().await? >= Some(attempt.started_at)
            && self.cache.log_bytes(attempt.id).await? == 0)
    }

    /// `POST /attempts/{id}/log`: adds to the log of an attempt that has not ended.
    pub async fn append_log(
        self: &Arc<Self>,
        caller: &Authorised<can::Work>,
        attempt: AttemptId,
        at: LogAppend,
        bytes: Bytes,
    ) -> Result<LogLength> {
        if bytes.len() > MAX_LOG_CHUNK_BYTES {
            let most = Size(MAX_LOG_CHUNK_BYTES as u64);
            let message = format!("send at most {most} of log at a time");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        if !caller.check_attempt(attempt).await? {
            let message = format!("attempt {attempt} is not running, so its log is closed");
            return Err(Error::conflict(message));
        }
        let end = at.offset.saturating_add(bytes.len() as u64);
        let length = self.cache.append_log(attempt, at.offset, bytes).await?;
        self.artifacts
            .last_use
            .note([(CacheItem::Log(attempt), length.bytes.min(self.max_log_bytes))]);
        self.note_truncation(attempt).await?;
        if at.last && length.bytes >= end {
            self.close_log(attempt).await;
        }
        self.scheduler.events().publish([Topic::Log(attempt)]);
        if at.last {
            self.cache.save_log(attempt).await?;
        }
        Ok(length)
    }

    /// `GET /jobs/{id}/log`: part of a job's log, once there is any or the wait is over.
    pub async fn log(
        &self,
        caller: &Authorised<can::Read>,
        job: JobId,
        query: LogQuery,
    ) -> Result<LogChunk> {
        if query.attempt == Some(0) {
            return Err(Error::invalid("attempts are numbered from 1"));
        }
        let deadline = deadline(query.wait_secs);
        let (id, number) = loop {
            caller.recheck()?;
            let mut news = self.scheduler.events().subscribe(Topic::Job(job));
            let found = caller.visible_job(job).await?;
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
            if complete || !news.wait_until(deadline).await {
                return Ok(LogChunk { complete, ..LogChunk::default() });
            }
        };
        let offset = match query.tail {
            Some(tail) => self.cache.log_bytes(id).await?.saturating_sub(tail),
            None => query.offset.unwrap_or(0),
        };
        loop {
            caller.recheck()?;
            let mut news = self.scheduler.events().subscribe(Topic::Log(id));
            // The end is read first: a log that had ended by then cannot grow afterwards.
            let attempt = self.store.attempt(job, number).await?;
            let ended = !matches!(attempt, Some(AttemptRow { end: None, .. }));
            if ended {
                self.close_log(id).await;
            }
            let bytes = self.cache.read_log(id, offset, MAX_LOG_CHUNK_BYTES).await?;
            if ended || !bytes.is_empty() || !news.wait_until(deadline).await {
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

/// The note that stands for an expired log, at whatever offset the reader has reached.
fn expired(number: u32, query: LogQuery) -> LogChunk {
    let next_offset = query.offset.unwrap_or(0).saturating_add(EXPIRED.len() as u64);
    LogChunk { attempt: Some(number), bytes: EXPIRED.into(), next_offset, complete: true }
}
