//! One job: why it waits or why it went where it did, and how that turned out.

use super::Routes;
use askama::Template;
use axum::routing::get;
use tally_protocol::api::{Attempt, Job, JobDetail, LogChunk, LogQuery, Policy};
use tally_protocol::explain::{Decision, Explanation, Root, Verdict};

use tally_protocol::{JobId, JobState, RunId, Timestamp};

use super::{Rendered, render};
use crate::frame::Frame;
use crate::parts::{
    Actions, Ago, Badge, Definition, EstimateTable, Paged, Place, ShareBar, ShareChart, ShareChips,
    log_text,
};
use crate::show;
use crate::visitor::{Path, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new().route("/jobs/{id}", get(show))
}

const LOG_END_BYTES: u64 = 16 * 1024;

#[derive(Template)]
#[template(path = "pages/job.html")]
struct JobPage {
    frame: Frame,
    job: Job,
    actions: Actions,
    summary: String,
    root: Option<Root>,
    waiting: Option<Waiting>,
    assigned: Option<Assigned>,
    attempts: Paged<AttemptRow>,
    log: Option<LogEnd>,
    definition: Definition,
    other_runs: Vec<RunId>,
    needs: Paged<JobId>,
    outputs: Paged<(String, u64)>,
}

async fn show(visitor: Visitor, Path(id): Path<JobId>) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    // The explanation comes first, so that the attempt it speaks of is in the history.
    let Explanation { state, summary, decision, root, holds, .. } =
        service.explanation(caller, id).await?;
    let JobDetail { job, definition, needs, mut runs, outputs, produced, history } =
        service.job(caller, id).await?;
    let end = LogQuery { tail: Some(LOG_END_BYTES), ..LogQuery::default() };
    let log = LogEnd::new(service.log(caller, id, end).await?);
    let frame = Frame::new(&visitor)?;

    let assigned = match decision {
        Some(decision) => Some(Assigned::new(&visitor, &frame.policy, decision, &history).await),
        None => None,
    };
    let has_verdicts = state == JobState::Queued || !holds.is_empty();
    let attempts = history.into_iter().rev().map(|attempt| AttemptRow::new(attempt, frame.now));
    // The run that submitted a shared job may be another project's.
    let run = if runs.is_empty() { job.run } else { runs.remove(0) };
    let files = outputs.into_iter().map(|file| (file.path.to_string(), file.bytes));
    let paths = produced.into_iter().flat_map(|produced| produced.outputs);
    let outputs = Vec::from_iter(files.chain(paths.map(|(path, bytes)| (path.to_string(), bytes))));
    render(&JobPage {
        actions: Actions::job(&visitor, id, state, job.prioritized).spread(),
        summary,
        root,
        waiting: has_verdicts.then(|| Waiting::new(place, &frame.policy, holds)),
        assigned,
        attempts: Paged::new(place, "attempts", attempts),
        log,
        definition: Definition::new(definition),
        other_runs: runs,
        needs: Paged::new(place, "needs", needs),
        outputs: Paged::new(place, "outputs", outputs),
        job: Job { state, run, ..job },
        frame,
    })
}

struct Waiting {
    verdicts: Paged<(Verdict, ShareChips, ShareBar)>,
    /// The worker that is nearest to taking the job, and the score there.
    best: Option<(String, ShareChart)>,
}

impl Waiting {
    fn new(place: &Place, policy: &Policy, holds: Vec<Verdict>) -> Self {
        let best = holds.iter().find(|verdict| verdict.total.is_some()).map(|verdict| {
            (verdict.worker.clone(), ShareChart::new(policy, &verdict.shares, verdict.total))
        });
        let verdicts = holds.into_iter().map(|verdict| {
            let shares = ShareChips::new(policy, &verdict.shares);
            let bar = ShareBar::new(policy, &verdict.shares);
            (verdict, shares, bar)
        });
        Self { verdicts: Paged::new(place, "verdicts", verdicts), best }
    }
}

struct Assigned {
    decision: Decision,
    chart: ShareChart,
    estimate: EstimateTable,
    runners_up: Vec<Rival>,
}

struct Rival {
    job: JobId,
    name: String,
    shares: ShareChips,
    total: String,
    difference: String,
}

impl Assigned {
    async fn new(
        visitor: &Visitor,
        policy: &Policy,
        decision: Decision,
        history: &[Attempt],
    ) -> Self {
        let mut runners_up = Vec::new();
        for rival in &decision.runners_up {
            let detail = visitor.service.job(&visitor.caller, rival.job).await;
            runners_up.push(Rival {
                job: rival.job,
                // The visitor may not see a job of another project.
                name: detail.map_or_else(|_| format!("Job {}", rival.job), |it| it.job.name),
                shares: ShareChips::new(policy, &rival.shares),
                total: show::points(rival.total),
                difference: show::points(rival.total - decision.total),
            });
        }
        let attempt = history.iter().find(|attempt| attempt.id == decision.attempt);
        let end = attempt.and_then(|attempt| attempt.end.as_ref());
        let measured = end.map(|end| end.measured).unwrap_or_default();
        let total_secs = end.map(|end| end.at.since(decision.at).as_secs_f64());
        Self {
            chart: ShareChart::new(policy, &decision.shares, Some(decision.total)),
            estimate: EstimateTable::new(&decision.estimate, measured, total_secs),
            runners_up,
            decision,
        }
    }
}

struct AttemptRow {
    attempt: Attempt,
    outcome: Badge,
    message: String,
    time: String,
    peak: String,
}

impl AttemptRow {
    fn new(attempt: Attempt, now: Timestamp) -> Self {
        let end = attempt.end.as_ref();
        Self {
            outcome: Badge(end.map_or(JobState::Running.as_str(), |end| end.outcome.as_str())),
            message: end.map(|end| end.message.clone()).unwrap_or_default(),
            time: show::elapsed(attempt.started_at, end.map_or(now, |end| end.at)),
            peak: show::bytes(end.and_then(|end| end.measured.peak_bytes)),
            attempt,
        }
    }
}

struct LogEnd {
    attempt: u32,
    is_cut: bool,
    text: String,
}

impl LogEnd {
    fn new(chunk: LogChunk) -> Option<Self> {
        let is_cut = chunk.next_offset > chunk.bytes.len() as u64;
        let text = log_text(&chunk.bytes);
        // A cut seldom falls between two lines.
        let whole_lines = text.split_once('\n').filter(|_| is_cut).map_or(&*text, |(_, rest)| rest);
        Some(Self { attempt: chunk.attempt?, is_cut, text: whole_lines.into() })
    }
}
