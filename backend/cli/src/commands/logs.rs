//! `tally logs`.

use tally_client::Client;
use tally_model::JobId;
use tally_model::failure::{Failure, Result};
use tally_protocol::api::{JobDetail, LogQuery};

use crate::connection::Connection;
use crate::output;

const WAIT_SECS: f64 = 30.0;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The job's id
    job: JobId,
    /// Keep printing until the job has finished, from before it starts and through its retries
    #[arg(short, long)]
    follow: bool,
    /// Which attempt's log, from 1 [default: the latest]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    attempt: Option<u32>,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let JobDetail { job, .. } = client.get_job(args.job).await?;
    if args.attempt > Some(job.attempts) {
        let attempts = output::count(job.attempts.into(), "attempt");
        return Err(Failure::failed(format!("job {} has had {attempts}", job.id)));
    }
    if job.attempts == 0 {
        match &job.message {
            Some(why) => {
                output::note(format!("Job {} never started, and is {}:", job.id, job.state));
                output::prefixed("  ", why.as_bytes());
            }
            None => output::note(format!("Job {} has not started: it is {}.", job.id, job.state)),
        }
        if !args.follow || job.state.is_finished() {
            return Ok(());
        }
    }
    let mut number = args.attempt.unwrap_or(job.attempts.max(1));
    while print_attempt(&client, job.id, number, args.follow).await? && args.follow {
        let detail = client.get_job(job.id).retrying().await?;
        if detail.job.state.is_finished() && detail.job.attempts <= number {
            break;
        }
        let attempt = detail.history.iter().find(|attempt| attempt.number == number);
        if let Some(end) = attempt.and_then(|attempt| attempt.end.as_ref()) {
            let why = if end.message.is_empty() { end.outcome.as_str() } else { &end.message };
            output::note(format!("Attempt {number} ended ({why}); following the next."));
            number += 1;
        }
    }
    Ok(())
}

/// Prints what there is of one attempt's log, or follows it to its end. Says whether anyone still
/// reads.
async fn print_attempt(client: &Client, job: JobId, number: u32, follow: bool) -> Result<bool> {
    let wait_secs = follow.then_some(WAIT_SECS);
    let mut query = LogQuery { attempt: Some(number), offset: Some(0), tail: None, wait_secs };
    loop {
        let read = client.read_log(job, &query);
        let chunk = if follow { read.retrying() } else { read }.await?;
        let is_read = output::log(&chunk.bytes)?;
        if !is_read || chunk.complete || (chunk.bytes.is_empty() && !follow) {
            return Ok(is_read);
        }
        query.offset = Some(chunk.next_offset);
    }
}
