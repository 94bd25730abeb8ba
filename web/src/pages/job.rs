//! One job: why it waits or why it went where it did, and how that turned out.

mod assigned;
mod attempts;
mod outlook;
mod waiting;

use askama::Template;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::routing::get;
use tally_model::explain::{Defeat, Explanation, Root};
use tally_model::{JobId, JobState, RunId};
use tally_protocol::api::{DecisionQuery, Job, JobDetail};

use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Actions, Ago, Badge, Definition, Paged};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Path, Visitor};
use assigned::Assigned;
use attempts::{AttemptRow, LogEnd};
use outlook::Outlook;
use waiting::Waiting;

pub(super) fn routes() -> Routes {
    Routes::new().route("/jobs/{id}", get(show)).route("/jobs/{id}/snapshot", get(snapshot))
}

#[derive(Template)]
#[template(path = "pages/job.html")]
struct JobPage {
    frame: Frame,
    job: Job,
    actions: Actions,
    summary: String,
    root: Option<Root>,
    outlook: Outlook,
    /// The attempt that the address asks for, in place of how the job stands now.
    chosen: Option<u32>,
    waiting: Option<Waiting>,
    assigned: Option<Assigned>,
    attempts: Paged<AttemptRow>,
    log: Option<LogEnd>,
    definition: Definition,
    other_runs: Vec<RunId>,
    needs: Paged<Need>,
    outputs: Paged<(String, u64)>,
}

async fn show(visitor: Visitor, Path(id): Path<JobId>) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let which: DecisionQuery = visitor.query()?;
    // The decision comes first, so that the attempt it speaks of is in the history.
    let Explanation { state, summary, mut decision, root, holds, expected_start, .. } =
        service.queries.explanation(caller, id).await?;
    if which.attempt.is_some() {
        decision = Some(service.queries.decision(caller, id, which).await?);
    }
    let JobDetail { job, definition, needs, mut runs, outputs, produced, history, .. } =
        service.queries.job(caller, id).await?;
    let frame = Frame::new(&visitor)?.following(id);

    // The run that submitted a shared job may be another project's.
    let run = if runs.is_empty() { job.run } else { runs.remove(0) };
    let job = Job { state, run, ..job };
    let made = decision.and_then(|it| Some((history.iter().find(|at| at.id == it.attempt)?, it)));
    let assigned = match made {
        Some((attempt, decision)) => {
            Some(Assigned::new(&visitor, &frame, id, decision, attempt).await?)
        }
        None => None,
    };
    let has_verdicts = which.attempt.is_none() && (state == JobState::Queued || !holds.is_empty());
    let outlook = Outlook::new(&visitor, &job, history.last(), expected_start, frame.now).await;
    let attempts = history.into_iter().rev().map(|attempt| AttemptRow::new(attempt, frame.now));
    let files = outputs.into_iter().map(|file| (file.path.to_string(), file.bytes));
    let paths = produced.into_iter().flat_map(|produced| produced.outputs);
    let outputs = Vec::from_iter(files.chain(paths.map(|(path, bytes)| (path.to_string(), bytes))));
    let needs = Need::page(&visitor, needs).await;
    let log = LogEnd::read(&visitor, id, which.attempt).await?;
    render(&JobPage {
        actions: Actions::job(&visitor, id, job.possible).spread(),
        summary,
        root,
        outlook,
        chosen: which.attempt,
        waiting: has_verdicts.then(|| Waiting::new(place, &frame.policy, holds)),
        assigned,
        attempts: Paged::new(place, "attempts", attempts),
        log,
        definition: Definition::new(definition),
        other_runs: runs,
        needs,
        outputs: Paged::new(place, "outputs", outputs),
        job,
        frame,
    })
}

/// A job that must succeed first.
struct Need {
    id: JobId,
    job: Option<Job>,
}

impl Need {
    /// How many needed jobs are shown by name. Each takes a look-up, so the others go by their ids.
    const NAMED: usize = 8;

    async fn page(visitor: &Visitor, ids: Vec<JobId>) -> Paged<Self> {
        let mut page =
            Paged::new(&visitor.place, "needs", ids.into_iter().map(|id| Self { id, job: None }));
        for need in page.items.iter_mut().take(Self::NAMED) {
            need.job =
                visitor.service.queries.job(&visitor.caller, need.id).await.ok().map(|it| it.job);
        }
        page
    }
}

/// What the rules saw, as a file for `tally score`.
async fn snapshot(visitor: Visitor, Path(id): Path<JobId>) -> Result<impl IntoResponse, Problem> {
    let decision = visitor.service.queries.decision(&visitor.caller, id, visitor.query()?).await?;
    let disposition = format!("attachment; filename=\"job-{id}-snapshot.json\"");
    let headers = [(CONTENT_TYPE, "application/json".into()), (CONTENT_DISPOSITION, disposition)];
    Ok((headers, format!("{}\n", decision.snapshot)))
}
