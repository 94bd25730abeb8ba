//! Follows the attempts at a run's jobs, and their logs as they grow.

use futures_util::future::{self, FutureExt};
use futures_util::{TryStreamExt, stream};
use tally_model::RunId;
use tally_protocol::api::{LogQuery, MAX_LOG_CHUNK_BYTES, Start, StartsQuery};
use tokio::sync::watch;

use crate::{Client, ClientError};

const WAIT_SECS: f64 = 30.0;
/// Each takes a connection. Further logs are read once one of these has ended.
const LOGS_AT_ONCE: usize = 128;
/// A longer line is broken, so that one without an end cannot fill memory.
const MAX_LINE_BYTES: usize = 64 << 10;

/// What has happened to an attempt or its log.
pub enum LogEvent {
    Started,
    /// Whole lines, but for the last of a log.
    Lines(Vec<u8>),
    Ended,
}

/// Reports on a run's attempts while `waiting` for the run to end, and then what is left of them. An
/// error that `waiting` ends with cuts that short.
pub async fn follow_during<T>(
    waiting: impl Future<Output = Result<T, ClientError>>,
    client: &Client,
    run: RunId,
    report: impl AsyncFn(&Start, LogEvent),
) -> Result<T, ClientError> {
    let (ended, is_ended) = watch::channel(());
    let pages = stream::try_unfold(Some(None), async |next| {
        let Some(after) = next else { return Ok(None) };
        let query = StartsQuery { after, wait_secs: Some(WAIT_SECS) };
        let page = client.list_starts(run, query).retrying().await?;
        let starts = stream::iter(page.items.into_iter().map(Ok));
        Ok::<_, ClientError>(Some((starts, (!page.complete).then_some(Some(page.next)))))
    });
    let following = pages.try_flatten().try_for_each_concurrent(LOGS_AT_ONCE, async |start| {
        report(&start, LogEvent::Started).await;
        follow_log(client, &start, is_ended.clone(), &report).await?;
        report(&start, LogEvent::Ended).await;
        Ok(())
    });
    Ok(future::try_join(waiting.inspect(|_| drop(ended)), following).await?.0)
}

/// The attempt may outlast the run, if another run shares its job or it is still being stopped.
async fn follow_log(
    client: &Client,
    start: &Start,
    mut run_ended: watch::Receiver<()>,
    report: &impl AsyncFn(&Start, LogEvent),
) -> Result<(), ClientError> {
    let (mut offset, mut wait_secs, mut lines) = (0, Some(WAIT_SECS), Lines::default());
    loop {
        let query =
            LogQuery { attempt: Some(start.number), offset: Some(offset), tail: None, wait_secs };
        let chunk = tokio::select! {
            biased;
            chunk = client.read_log(start.job, &query).retrying() => chunk?,
            _ = run_ended.changed(), if wait_secs.is_some() => {
                wait_secs = None;
                continue;
            }
        };
        let has_caught_up = wait_secs.is_none() && chunk.bytes.len() < MAX_LOG_CHUNK_BYTES;
        let is_last = chunk.complete || has_caught_up;
        let whole = lines.whole(&chunk.bytes, is_last);
        if !whole.is_empty() {
            report(start, LogEvent::Lines(whole)).await;
        }
        if is_last {
            return Ok(());
        }
        offset = chunk.next_offset;
    }
}

/// Holds a line until it is finished.
#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    fn whole(&mut self, bytes: &[u8], is_last: bool) -> Vec<u8> {
        let text = &mut self.0;
        text.extend(bytes);
        let whole = text.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let is_due = is_last || text.len() - whole > MAX_LINE_BYTES;
        let rest = text.split_off(if is_due { text.len() } else { whole });
        std::mem::replace(text, rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_held_until_it_ends_or_grows_too_long() {
        let mut lines = Lines::default();
        assert_eq!(lines.whole(b"one\ntw", false), b"one\n");
        assert_eq!(lines.whole(b"o\nthr", false), b"two\n");
        assert_eq!(lines.whole(b"ee", true), b"three");
        assert_eq!(lines.whole(&[b'x'; MAX_LINE_BYTES + 1], false).len(), MAX_LINE_BYTES + 1);
    }
}
