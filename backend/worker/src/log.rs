//! An attempt's log on its way to the service. Writing to it never waits for the network.

mod spool;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use tally_client::{Client, ClientError};
use tally_model::AttemptId;
use tally_protocol::api::{LogAppend, MAX_LOG_CHUNK_BYTES};
use tokio::sync::Notify;

use crate::lock;
use crate::retry::persistently;
use spool::Spool;

/// The most unsent log that one attempt keeps on disk.
const SPOOL_BYTES: u64 = 64 << 20;
/// How long output gathers before it is sent, unless the log closes first.
const LINGER: Duration = Duration::from_millis(100);

pub(crate) struct Log {
    state: Mutex<State>,
    written: Notify,
    closed: Notify,
}

struct State {
    /// Absent once the service wants no more of the log.
    spool: Option<Spool>,
    written_bytes: u64,
    last_byte: Option<u8>,
    closed: bool,
}

impl Log {
    pub(crate) fn new(spool_dir: PathBuf) -> Self {
        let spool = Some(Spool::new(spool_dir, SPOOL_BYTES));
        let state = Mutex::new(State { spool, written_bytes: 0, last_byte: None, closed: false });
        Self { state, written: Notify::new(), closed: Notify::new() }
    }

    pub(crate) fn write(&self, bytes: &[u8]) {
        let state = &mut *lock(&self.state);
        if let Some(spool) = &mut state.spool {
            spool.push(bytes);
            state.written_bytes += bytes.len() as u64;
            state.last_byte = bytes.last().copied().or(state.last_byte);
            self.written.notify_one();
        }
    }

    /// Adds a line from the worker itself.
    pub(crate) fn note(&self, text: &str) {
        let mid_line = lock(&self.state).last_byte.is_some_and(|byte| byte != b'\n');
        self.write(format!("{}tally: {text}\n", if mid_line { "\n" } else { "" }).as_bytes());
    }

    /// The whole log, if there is any and it is no longer than this.
    pub(crate) fn whole(&self, most_bytes: u64) -> Option<Vec<u8>> {
        let State { spool, written_bytes, .. } = &*lock(&self.state);
        spool.as_ref().filter(|_| *written_bytes <= most_bytes)?.whole(*written_bytes)
    }

    /// Ends the log, and says whether [`Log::send`] has anything to finish.
    pub(crate) fn close(&self) -> bool {
        let mut state = lock(&self.state);
        state.closed = true;
        self.written.notify_one();
        self.closed.notify_one();
        state.spool.is_some() && state.last_byte.is_some()
    }

    /// Streams the log until it is closed and sent, or the service takes no more of it.
    pub(crate) async fn send(&self, client: &Client, attempt: AttemptId) {
        if let Err(error) = self.stream(client, attempt).await {
            tracing::warn!("the rest of the log of attempt {attempt} is dropped: {error}");
        }
        lock(&self.state).spool = None;
    }

    async fn stream(&self, client: &Client, attempt: AttemptId) -> Result<(), ClientError> {
        let mut offset = 0;
        let mut rewound_to = None;
        loop {
            // Even an empty last piece is sent: the service may be another by now, and lack the end.
            let (chunk, last) = self.next_chunk().await?;
            if last && offset == 0 && chunk.is_empty() {
                break;
            }
            let at = LogAppend { offset, last };
            let append = || client.append_log(attempt, at, chunk.clone()).into_future();
            let length = persistently(append).await?;
            let lacking = (offset + chunk.len() as u64).saturating_sub(length.bytes);
            if length.full || (last && lacking == 0) {
                break;
            }
            if lacking == 0 {
                rewound_to = None;
            } else {
                // A second rewind to one offset means that the service keeps nothing, however often
                // it is sent.
                if rewound_to.replace(length.bytes) == Some(length.bytes) {
                    break;
                }
                if let Some(spool) = &mut lock(&self.state).spool {
                    spool.rewind(lacking);
                }
            }
            offset = length.bytes;
        }
        Ok(())
    }

    /// The next piece, and whether it is the last.
    async fn next_chunk(&self) -> std::io::Result<(Vec<u8>, bool)> {
        loop {
            let (unsent_bytes, closed) = {
                let state = lock(&self.state);
                (state.spool.as_ref().map_or(0, Spool::unsent_bytes), state.closed)
            };
            if unsent_bytes == 0 {
                if closed {
                    return Ok((Vec::new(), true));
                }
                self.written.notified().await;
                continue;
            }
            if !closed && unsent_bytes < MAX_LOG_CHUNK_BYTES as u64 {
                let _ = tokio::time::timeout(LINGER, self.closed.notified()).await;
            }
            let State { spool, closed, .. } = &mut *lock(&self.state);
            let Some(spool) = spool else { return Ok((Vec::new(), true)) };
            let chunk = spool.take(MAX_LOG_CHUNK_BYTES)?;
            return Ok((chunk, *closed && spool.unsent_bytes() == 0));
        }
    }
}
