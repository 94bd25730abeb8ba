//! `tally wait`, and the waiting of the commands that start a run.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tally_protocol::api::{Job, JobFilter, LogQuery, Run, RunWait};
use tally_protocol::client::{Client, ClientError};
use tally_protocol::explain::Explanation;
use tally_protocol::text::printable;
use tally_protocol::{JobState, RunId, RunState};

use crate::commands::status;
use crate::connection::{self, Connection, patiently};
use crate::failure::{Failure, Result};
use crate::live_logs;
use crate::output::{self, Format, or_dash};

/// The time between updates of the bar, and between lines where there is no terminal for a bar.
const BAR_SECS: f64 = 0.5;
const LINE_SECS: f64 = 5.0;
const FAILED_JOBS_SHOWN: u32 = 3;
const LOG_LINES_SHOWN: usize = 50;
const LOG_BYTES_SHOWN: u64 = 16 << 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id
    run: RunId,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let mut run: Run = client.get(&format!("/runs/{}", args.run), &()).await?;
    if run.state == RunState::Running {
        run = until_ended(&client, args.run, Watch::default()).await?;
    }
    if args.format.json {
        output::json(&run)?;
    }
    conclude(&client, &run, args.format).await
}

/// What to do while waiting, besides showing progress.
#[derive(Clone, Copy, Default)]
pub(crate) struct Watch {
    /// Keep an attached run from lapsing.
    pub(crate) attend: bool,
    /// Print the logs of its jobs as they grow.
    pub(crate) logs: bool,
}

/// Waits for a run that the caller has just started, and says how it ended.
pub(crate) async fn to_the_end(client: &Client, id: RunId, format: Format) -> Result {
    conclude(client, &until_ended(client, id, Watch::default()).await?, format).await
}

/// Shows progress on standard error until the run has ended.
pub(crate) async fn until_ended(client: &Client, id: RunId, watch: Watch) -> Result<Run> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed:>3}  {wide_msg}");
    let bar = ProgressBar::no_length()
        .with_style(style.map_err(Failure::failed)?)
        .with_finish(ProgressFinish::AndClear);
    let progress = show_progress(client, id, watch.attend, &bar);
    if watch.logs {
        live_logs::print_during(progress, client, id, &bar).await
    } else {
        progress.await
    }
}

async fn show_progress(client: &Client, id: RunId, attend: bool, bar: &ProgressBar) -> Result<Run> {
    let wait_secs = Some(if bar.is_hidden() { LINE_SECS } else { BAR_SECS });
    let (path, query) = (format!("/runs/{id}"), RunWait { wait_secs, finished: None, attend });
    let mut last_counts = None;
    loop {
        let run: Run = patiently(async || client.get(&path, &query).await).await?;
        if run.state != RunState::Running {
            return Ok(run);
        }
        let has_changed = last_counts.replace(run.counts) != Some(run.counts);
        if bar.is_hidden() && !has_changed {
            continue;
        }
        let mut progress = output::by_state(run.counts);
        if run.counts.running == 0
            && let Ok(Some(why)) = why_nothing_runs(client, id).await
        {
            progress = format!("{progress}; {why}");
        }
        if bar.is_hidden() {
            output::note(format!("Run {id}: {progress}"));
        }
        bar.set_length(run.counts.total());
        bar.set_position(run.counts.total() - run.counts.unfinished());
        bar.set_message(printable(&progress).into_owned());
    }
}

async fn why_nothing_runs(
    client: &Client,
    run: RunId,
) -> std::result::Result<Option<String>, ClientError> {
    let Some(job) = jobs(client, run, JobState::Queued, 1).await?.pop() else { return Ok(None) };
    let why: Explanation = client.get(&format!("/jobs/{}/explanation", job.id), &()).await?;
    Ok(Some(format!("{}: {}", why.name, why.summary)))
}

async fn jobs(
    client: &Client,
    run: RunId,
    state: JobState,
    most: u32,
) -> std::result::Result<Vec<Job>, ClientError> {
    let filter = JobFilter { run: Some(run), project: None, state: Some(state) };
    connection::list(client, "/jobs", &filter, Some(most)).await
}

/// Says how a run ended and shows the logs of what failed. Only success is `Ok`.
pub(crate) async fn conclude(client: &Client, run: &Run, format: Format) -> Result {
    if run.state != RunState::Succeeded {
        if let Err(error) = show_failures(client, run).await {
            output::warn(error);
        }
        return Err(Failure::failed(format!("run {}", status::outcome(run))));
    }
    if format.json { Ok(()) } else { output::line(format!("Run {}.", status::outcome(run))) }
}

async fn show_failures(client: &Client, run: &Run) -> std::result::Result<(), ClientError> {
    for job in jobs(client, run.id, JobState::Failed, FAILED_JOBS_SHOWN).await? {
        let Job { id, name, worker, message, .. } = job;
        let place = worker.map(|worker| format!(" on {worker}")).unwrap_or_default();
        let (heading, message) = (format!("Job {id}, {name}, failed{place}:"), or_dash(message));
        if message.contains('\n') {
            output::note(heading);
            output::prefixed("  ", message.as_bytes());
        } else {
            output::note(format!("{heading} {message}"));
        }
        let query = LogQuery { tail: Some(LOG_BYTES_SHOWN), ..LogQuery::default() };
        let mut log = client.read_log(id, &query).await?;
        // The worker ends some logs with the message that has just been shown.
        let repeated = format!("tally: {message}\n");
        if log.bytes.ends_with(repeated.as_bytes()) {
            log.bytes.truncate(log.bytes.len() - repeated.len());
            log.next_offset -= repeated.len() as u64;
        }
        let lines = log.bytes.split_inclusive(|byte| *byte == b'\n');
        let shown_bytes: usize = lines.rev().take(LOG_LINES_SHOWN).map(<[u8]>::len).sum();
        if log.next_offset > shown_bytes as u64 {
            output::note(format!("  | … (`tally logs {id}` prints all of it)"));
        }
        output::quote(&log.bytes[log.bytes.len() - shown_bytes..]);
    }
    if run.counts.failed > FAILED_JOBS_SHOWN.into() {
        output::note(format!("More jobs failed: see `tally status {} --state failed`.", run.id));
    }
    Ok(())
}
