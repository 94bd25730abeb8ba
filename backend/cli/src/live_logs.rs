//! Prints the logs of a run's jobs as they grow, each line after its job's name.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::future::{self, FutureExt};
use futures_util::{TryStreamExt, stream};
use indicatif::ProgressBar;
use tally_protocol::api::{Job, JobFilter, LogQuery};
use tally_protocol::client::{Client, ClientError};
use tally_protocol::{JobId, RunId};

use crate::{connection, output};

const LEAST_PAUSE: Duration = Duration::from_millis(250);
/// Listing a large run takes long, and the service should spend little of its time on that.
const PAUSE_PER_LISTING: u32 = 5;
const PARALLEL_READS: usize = 8;
/// A longer line is broken, so that one without an end cannot fill memory.
const MAX_LINE_BYTES: usize = 64 << 10;

/// Prints logs for as long as `waiting` lasts, and then what is left of them.
pub(crate) async fn print_during<T>(
    waiting: impl Future<Output = T>,
    client: &Client,
    run: RunId,
    bar: &ProgressBar,
) -> T {
    let (ended, is_ended) = tokio::sync::oneshot::channel::<()>();
    let printing = async {
        let mut logs = Logs { client, run, bar, by_job: BTreeMap::new() };
        let mut is_ended = pin!(is_ended);
        loop {
            // An error loses nothing, and the waiting reports a service that is away.
            let listing = logs.catch_up().await.unwrap_or_default();
            let pause = LEAST_PAUSE.max(listing * PAUSE_PER_LISTING);
            if tokio::time::timeout(pause, &mut is_ended).await.is_ok() {
                break;
            }
        }
        if let Err(error) = logs.catch_up().await {
            output::warn(format!("the logs above are incomplete: {error}"));
        }
    };
    future::join(waiting.inspect(|_| drop(ended)), printing).await.0
}

struct Logs<'a> {
    client: &'a Client,
    run: RunId,
    bar: &'a ProgressBar,
    by_job: BTreeMap<JobId, Log>,
}

impl Logs<'_> {
    /// Prints all that is new, and says how long it took to list the jobs.
    async fn catch_up(&mut self) -> Result<Duration, ClientError> {
        let start = Instant::now();
        let filter = JobFilter { run: Some(self.run), ..JobFilter::default() };
        let jobs: Vec<Job> = connection::list(self.client, "/jobs", &filter, None).await?;
        let listing = start.elapsed();
        for Job { id, name, attempts, .. } in jobs {
            let new = || Log { prefix: format!("{name}> "), ..Log::default() };
            self.by_job.entry(id).or_insert_with(new).attempts = attempts;
        }
        let behind = self.by_job.iter_mut().filter(|(_, log)| log.printed_attempts < log.attempts);
        stream::iter(behind.map(Ok))
            .try_for_each_concurrent(PARALLEL_READS, |(job, log)| {
                log.catch_up(self.client, *job, self.bar)
            })
            .await?;
        Ok(listing)
    }
}

/// How far one job's logs have been printed.
#[derive(Default)]
struct Log {
    prefix: String,
    attempts: u32,
    printed_attempts: u32,
    offset: u64,
    unfinished_line: Vec<u8>,
}

impl Log {
    async fn catch_up(
        &mut self,
        client: &Client,
        job: JobId,
        bar: &ProgressBar,
    ) -> Result<(), ClientError> {
        while self.printed_attempts < self.attempts {
            let (attempt, offset) = (Some(self.printed_attempts + 1), Some(self.offset));
            let query = LogQuery { attempt, offset, ..LogQuery::default() };
            let chunk = client.read_log(job, &query).await?;
            let lines = self.whole_lines(&chunk.bytes, chunk.complete);
            if !lines.is_empty() {
                bar.suspend(|| output::prefixed(&self.prefix, &lines));
            }
            self.offset = chunk.next_offset;
            if chunk.complete {
                (self.printed_attempts, self.offset) = (self.printed_attempts + 1, 0);
            } else if chunk.bytes.len() < MAX_LINE_BYTES {
                break;
            }
        }
        Ok(())
    }

    fn whole_lines(&mut self, bytes: &[u8], is_last: bool) -> Vec<u8> {
        self.unfinished_line.extend(bytes);
        let text = &mut self.unfinished_line;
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
        let mut log = Log::default();
        assert_eq!(log.whole_lines(b"one\ntw", false), b"one\n");
        assert_eq!(log.whole_lines(b"o\nthr", false), b"two\n");
        assert_eq!(log.whole_lines(b"ee", true), b"three");
        assert_eq!(log.whole_lines(&[b'x'; MAX_LINE_BYTES + 1], false).len(), MAX_LINE_BYTES + 1);
    }
}
