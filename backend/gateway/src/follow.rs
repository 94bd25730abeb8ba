//! Attending a run for the client, and showing it in Nix's terms: builds, logs, counts and waits.

use std::future::pending;
use std::io;
use std::time::{Duration, Instant};

use tally_client::diagnosis::why_nothing_runs;
use tally_client::live_logs::{self, LogEvent};
use tally_client::{Client, ClientError};
use tally_model::explain::Explanation;
use tally_model::record::JobCounts;
use tally_model::text::printable;
use tally_model::{JobKind, RunId, RunState};
use tally_nix::daemon::server::{self, Activity};
use tally_nix::daemon::wire::{Message, Reader};
use tally_protocol::api::{Run, RunWait, Start, Submitted};
use tokio::fs::File;
use tokio::io::AsyncBufReadExt;
use tokio::sync::mpsc;

use crate::{Peer, RequestError, Served, send};

const WAIT_SECS: f64 = 2.0;
/// Without a terminal, each new reason to wait is a line.
const TIME_BETWEEN_REASONS: Duration = Duration::from_secs(30);
const QUEUED_MESSAGES: usize = 4;

/// Keeps a run from lapsing until it ends, or the client goes away.
pub(crate) async fn until_ended(
    client: &Client,
    Submitted { run, warnings }: &Submitted,
    Peer { reader, writer }: &mut Peer,
) -> Served<Run> {
    // Through one writer, so that a message is never cut short or mixed with another.
    let (outbox, mut messages) = mpsc::channel(QUEUED_MESSAGES);
    let following = async move {
        for warning in warnings {
            _ = outbox.send(server::note(&format!("warning: {}", printable(warning)))).await;
        }
        let report =
            async |start: &Start, event| _ = outbox.send(attempt_message(start, event)).await;
        Ok(live_logs::follow_during(attend(client, *run, &outbox), client, *run, report).await)
    };
    let writing = async {
        while let Some(message) = messages.recv().await {
            send(writer, &message).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = async { tokio::try_join!(following, writing) } => Ok(ended.map_err(RequestError::Broken)?.0?),
        () = hung_up(reader) => Err(RequestError::Broken(io::Error::other(format!(
            "the client has gone; run {run} will lapse unless it ends first"
        )))),
    }
}

async fn hung_up(reader: &mut Reader<File>) {
    if reader.raw().fill_buf().await.is_ok_and(|next_request| !next_request.is_empty()) {
        pending().await
    }
}

/// A client that is slow to read misses some progress, since attending must not wait for it.
async fn attend(
    client: &Client,
    id: RunId,
    outbox: &mpsc::Sender<Message>,
) -> Result<Run, ClientError> {
    let query = RunWait { wait_secs: Some(WAIT_SECS), finished: None, attend: true };
    let (mut watch, mut shown) = (client.watch_run(id, query), ProgressView::default());
    loop {
        let run = watch.next().await?;
        if run.state != RunState::Running {
            _ = outbox.send(shown.finish(run.counts)).await;
            return Ok(run);
        }
        let Ok(permit) = outbox.try_reserve() else { continue };
        let reason = match &shown.reason {
            _ if run.counts.running > 0 => None,
            Some((reason, since)) if since.elapsed() < TIME_BETWEEN_REASONS => Some(reason.clone()),
            _ => why_nothing_runs(client, id).await.ok().flatten().map(wait_line),
        };
        permit.send(shown.count(run.counts).and(&shown.wait(reason)));
    }
}

/// What the client shows of the run as a whole.
#[derive(Default)]
struct ProgressView {
    is_counting: bool,
    reason: Option<(String, Instant)>,
}

impl ProgressView {
    const COUNT: Activity = activity(-1);
    const WAIT: Activity = activity(-2);

    /// A client that sends its builds one by one counts them itself.
    fn count(&mut self, counts: JobCounts) -> Message {
        if counts.total() <= 1 {
            return Message::default();
        }
        let was_counting = std::mem::replace(&mut self.is_counting, true);
        let start = if was_counting { Message::default() } else { Self::COUNT.start_count() };
        let JobCounts { succeeded, running, failed, .. } = counts;
        start.and(&Self::COUNT.count(succeeded, counts.total(), running, failed))
    }

    fn wait(&mut self, reason: Option<String>) -> Message {
        let mut message = Message::default();
        if self.reason.as_ref().map(|(shown, _)| shown) == reason.as_ref() {
            return message;
        }
        if self.reason.take().is_some() {
            message = Self::WAIT.stop();
        }
        if let Some(reason) = reason {
            message = message.and(&Self::WAIT.start(&printable(&reason)));
            self.reason = Some((reason, Instant::now()));
        }
        message
    }

    fn finish(mut self, counts: JobCounts) -> Message {
        let message = self.count(counts).and(&self.wait(None));
        if self.is_counting { message.and(&Self::COUNT.stop()) } else { message }
    }
}

/// Why a job waits, without the final dot, since Nix adds its own.
fn wait_line(Explanation { name, summary, .. }: Explanation) -> String {
    let reason = summary.strip_prefix("Waiting: ").unwrap_or(&summary);
    format!("{name} waits on the farm: {}", reason.trim_end_matches('.'))
}

fn attempt_message(start: &Start, event: LogEvent) -> Message {
    let (activity, worker) = (activity(start.id.0), printable(&start.worker));
    let built = start.derivation.as_ref().filter(|_| start.kind == JobKind::Build);
    match (event, built) {
        (LogEvent::Started, Some(derivation)) => activity.start_build(derivation, &worker),
        (LogEvent::Started, None) => {
            activity.start(&format!("substituting {} on the farm's worker '{worker}'", start.name))
        }
        (LogEvent::Lines(text), Some(_)) => {
            let lines = text.strip_suffix(b"\n").unwrap_or(&text).split(|byte| *byte == b'\n');
            lines.fold(Message::default(), |message, line| message.and(&activity.log(line)))
        }
        (LogEvent::Lines(_), None) => Message::default(),
        (LogEvent::Ended, _) => activity.stop(),
    }
}

/// No process id reaches the top bit, so these never meet the client's own.
const fn activity(number: i64) -> Activity {
    Activity(number.cast_unsigned() | 1 << 63)
}
