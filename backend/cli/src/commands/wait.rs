//! `tally wait`, and the waiting of the commands that start a run.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tally_client::diagnosis::{self, FAILED_JOBS_SHOWN, FailedJob, why_nothing_runs};
use tally_client::live_logs::{self, LogEvent};
use tally_client::{Client, ClientError};
use tally_model::failure::{Failure, Result};
use tally_model::text::printable;
use tally_model::{RunId, RunState};
use tally_protocol::api::{Run, RunWait, Start};

use crate::commands::status;
use crate::connection::Connection;
use crate::output::{self, Format};

/// The time between updates of the bar, and between lines where there is no terminal for a bar.
const BAR_SECS: f64 = 0.5;
const LINE_SECS: f64 = 5.0;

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
    let mut run = client.get_run(args.run, RunWait::default()).await?;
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
    let print = async |start: &Start, event| {
        if let LogEvent::Lines(lines) = event {
            bar.suspend(|| output::prefixed(&format!("{}> ", start.name), &lines));
        }
    };
    Ok(if watch.logs {
        live_logs::follow_during(progress, client, id, print).await?
    } else {
        progress.await?
    })
}

async fn show_progress(
    client: &Client,
    id: RunId,
    attend: bool,
    bar: &ProgressBar,
) -> std::result::Result<Run, ClientError> {
    let wait_secs = Some(if bar.is_hidden() { LINE_SECS } else { BAR_SECS });
    let mut watch = client.watch_run(id, RunWait { wait_secs, finished: None, attend });
    let mut last_counts = None;
    loop {
        let run = watch.next().await?;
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
            progress = format!("{progress}; {}: {}", why.name, why.summary);
        }
        if bar.is_hidden() {
            output::note(format!("Run {id}: {progress}"));
        }
        bar.set_length(run.counts.total());
        bar.set_position(run.counts.total() - run.counts.unfinished());
        bar.set_message(printable(&progress).into_owned());
    }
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
    for failed in diagnosis::failures(client, run.id).await? {
        let (heading, FailedJob { job, message, last_lines, is_cut }) = (failed.heading(), failed);
        if message.contains('\n') {
            output::note(format!("{heading}:"));
            output::prefixed("  ", message.as_bytes());
        } else {
            output::note(format!("{heading}: {message}"));
        }
        if is_cut {
            output::note(format!("  | … (`tally logs {}` prints all of it)", job.id));
        }
        output::quote(&last_lines);
    }
    if run.counts.failed > FAILED_JOBS_SHOWN.into() {
        output::note(format!("More jobs failed: see `tally status {} --state failed`.", run.id));
    }
    Ok(())
}
