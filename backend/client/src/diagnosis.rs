//! Why a run waits and what has failed in it, for those who follow it.

use tally_model::explain::Explanation;
use tally_model::{JobState, RunId};
use tally_protocol::api::{Job, JobFilter, LogQuery};

use crate::{Client, ClientError};

pub const FAILED_JOBS_SHOWN: u32 = 3;
const LOG_LINES_SHOWN: usize = 50;
const LOG_BYTES_SHOWN: u64 = 16 << 10;

/// A job that has failed, with the end of its log.
pub struct FailedJob {
    pub job: Job,
    pub message: String,
    pub last_lines: Vec<u8>,
    /// Whether its log has more than `last_lines`.
    pub is_cut: bool,
}

/// The reason why a run's first queued job waits, if it has one.
pub async fn why_nothing_runs(
    client: &Client,
    run: RunId,
) -> Result<Option<Explanation>, ClientError> {
    let Some(job) = jobs(client, run, JobState::Queued, 1).await?.pop() else { return Ok(None) };
    client.explain_job(job.id).await.map(Some)
}

/// The first few of a run's jobs that have failed.
pub async fn failures(client: &Client, run: RunId) -> Result<Vec<FailedJob>, ClientError> {
    let mut failures = Vec::new();
    for job in jobs(client, run, JobState::Failed, FAILED_JOBS_SHOWN).await? {
        let message = job.message.clone().unwrap_or_else(|| "-".into());
        let query = LogQuery { tail: Some(LOG_BYTES_SHOWN), ..LogQuery::default() };
        let log = client.read_log(job.id, &query).await?;
        // The worker ends some logs with the message.
        let repeated = format!("tally: {message}\n");
        let text = log.bytes.strip_suffix(repeated.as_bytes()).unwrap_or(&log.bytes);
        let lines = text.split_inclusive(|byte| *byte == b'\n');
        let shown_bytes: usize = lines.rev().take(LOG_LINES_SHOWN).map(<[u8]>::len).sum();
        let is_cut = shown_bytes < text.len() || log.next_offset > log.bytes.len() as u64;
        let last_lines = text[text.len() - shown_bytes..].into();
        failures.push(FailedJob { job, message, last_lines, is_cut });
    }
    Ok(failures)
}

/// The first `most` of a run's jobs in a state.
pub async fn jobs(
    client: &Client,
    run: RunId,
    state: JobState,
    most: u32,
) -> Result<Vec<Job>, ClientError> {
    let filter = JobFilter { run: Some(run), project: None, state: Some(state) };
    client.list_jobs(&filter).first(most).await
}

impl FailedJob {
    /// Names the job and its worker, such as "Job 7, hello, failed on w1".
    pub fn heading(&self) -> String {
        let Job { id, name, worker, .. } = &self.job;
        let place = worker.as_ref().map(|worker| format!(" on {worker}")).unwrap_or_default();
        format!("Job {id}, {name}, failed{place}")
    }
}
