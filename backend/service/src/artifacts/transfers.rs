//! The farm's transfer slots. Large transfers take turns, and small ones pass.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use tally_model::units::Span;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use crate::config::SchedulerConfig;

/// A transfer of more than this takes a slot.
const SMALL_BYTES: u64 = 1 << 20;

/// Bytes on their way to a client.
pub type Content = BoxStream<'static, io::Result<Bytes>>;

#[derive(Clone)]
pub(crate) struct Transfers {
    downloads: Arc<Semaphore>,
    uploads: Arc<Semaphore>,
    time_limit: Duration,
    pub(crate) sent_bytes: Arc<AtomicU64>,
    pub(crate) received_bytes: Arc<AtomicU64>,
}

impl Transfers {
    pub(crate) fn new(settings: &SchedulerConfig) -> Self {
        let slots = |count| match count {
            0 => Arc::new(Semaphore::new(Semaphore::MAX_PERMITS)),
            count => Arc::new(Semaphore::new(Semaphore::MAX_PERMITS.min(count as usize))),
        };
        Self {
            downloads: slots(settings.download_slots),
            uploads: slots(settings.upload_slots),
            time_limit: settings.stall_timeout,
            sent_bytes: Arc::default(),
            received_bytes: Arc::default(),
        }
    }

    /// An upload that, once it turns out to be large, waits for a slot and holds it until dropped.
    pub(crate) fn upload<'a>(
        &'a self,
        content: impl Stream<Item = io::Result<Bytes>> + Send + 'a,
    ) -> BoxStream<'a, io::Result<Bytes>> {
        let start = (Box::pin(content), 0, None);
        let pieces = stream::try_unfold(start, move |(mut content, bytes, mut slot)| async move {
            let next = timeout(self.time_limit, content.next()).await;
            let Some(piece) = next.map_err(|_| stalled(self.time_limit))?.transpose()? else {
                return Ok(None);
            };
            self.received_bytes.fetch_add(piece.len() as u64, Ordering::Relaxed);
            let bytes = bytes + piece.len() as u64;
            if bytes > SMALL_BYTES && slot.is_none() {
                slot = self.uploads.acquire().await.ok();
            }
            Ok(Some((piece, (content, bytes, slot))))
        });
        pieces.boxed()
    }

    /// A download of about so many bytes. It lines up when it is first read, so a `HEAD` does not.
    pub(crate) fn download(&self, bytes: u64, content: Content) -> Content {
        let sent_bytes = Arc::clone(&self.sent_bytes);
        let count =
            move |piece: &Bytes| _ = sent_bytes.fetch_add(piece.len() as u64, Ordering::Relaxed);
        let content = content.inspect_ok(count).boxed();
        if bytes <= SMALL_BYTES {
            return content;
        }
        let transfers = self.clone();
        let started = async move {
            let (sender, mut receiver) = mpsc::channel(2);
            // Nobody polls a stream whose client has stopped reading, so a task has to hold the slot.
            let pump = tokio::spawn(transfers.pump(content, sender));
            let failure = stream::once(pump).filter_map(async |pumped| {
                pumped.unwrap_or_else(|error| Err(io::Error::other(error))).err().map(Err)
            });
            stream::poll_fn(move |context| receiver.poll_recv(context)).chain(failure)
        };
        stream::once(started).flatten().boxed()
    }

    async fn pump(
        self,
        mut content: Content,
        sender: mpsc::Sender<io::Result<Bytes>>,
    ) -> io::Result<()> {
        let _slot = tokio::select! {
            slot = self.downloads.acquire() => slot,
            () = sender.closed() => return Ok(()),
        };
        while let Some(piece) = content.next().await {
            let sent = timeout(self.time_limit, sender.send(piece)).await;
            if sent.map_err(|_| stalled(self.time_limit))?.is_err() {
                break;
            }
        }
        Ok(())
    }
}

fn stalled(time_limit: Duration) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("it stood still for {}", Span(time_limit)))
}
