//! A job's attempts, and the end of one's log.

use tally_model::{JobId, JobState, Stage, Timestamp};
use tally_protocol::api::{Attempt, LogQuery};

use crate::parts::{Badge, LogText, stage_secs};
use crate::problem::Problem;
use crate::show;
use crate::visitor::Visitor;

const LOG_END_BYTES: usize = 16 * 1024;
const LOG_END_HTML_BYTES: usize = 64 * 1024;

pub(super) struct AttemptRow {
    pub(super) attempt: Attempt,
    pub(super) outcome: Badge,
    pub(super) message: String,
    pub(super) stages: Vec<(Stage, String)>,
    pub(super) time: String,
    pub(super) peak: String,
}

impl AttemptRow {
    pub(super) fn new(attempt: Attempt, now: Timestamp) -> Self {
        let end = attempt.end.as_ref();
        let measured = end.map(|end| end.measured).unwrap_or_default();
        let stages =
            Stage::ALL.iter().map(|&stage| (stage, show::secs(stage_secs(measured, stage))));
        Self {
            outcome: Badge(end.map_or(JobState::Running.as_str(), |end| end.outcome.as_str())),
            message: end.map(|end| show::clipped(&end.message, 300)).unwrap_or_default(),
            stages: stages.collect(),
            time: show::elapsed(attempt.started_at, end.map_or(now, |end| end.at)),
            peak: show::bytes(measured.peak_bytes),
            attempt,
        }
    }
}

pub(super) struct LogEnd {
    pub(super) attempt: u32,
    pub(super) is_cut: bool,
    pub(super) is_growing: bool,
    pub(super) text: LogText,
}

impl LogEnd {
    /// The end of the log of the chosen attempt, or else of the latest, if there has been one.
    pub(super) async fn read(
        visitor: &Visitor,
        job: JobId,
        attempt: Option<u32>,
    ) -> Result<Option<Self>, Problem> {
        let query = LogQuery { attempt, tail: Some(LOG_END_BYTES as u64), ..LogQuery::default() };
        let chunk = visitor.service.logs.log(&visitor.caller, job, query).await?;
        let is_cut = chunk.next_offset > chunk.bytes.len() as u64;
        let text = LogText::tail(&chunk.bytes, is_cut, LOG_END_HTML_BYTES);
        Ok(chunk.attempt.map(|attempt| Self { attempt, is_cut, is_growing: !chunk.complete, text }))
    }
}
