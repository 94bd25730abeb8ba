//! One run: its progress, its failures, its timeline and its jobs.

mod layout;
mod path;
mod timeline;

use askama::Template;
use axum::routing::get;
use futures_util::TryFutureExt;
use serde::Deserialize;
use tally_model::explain::Explanation;
use tally_model::{JobId, JobState, RunId, RunState};
use tally_protocol::api::{Job, JobFilter, Page, Paging, Run, RunChanges, RunWait};
use tally_protocol::nix::Target;

use super::{Rendered, Routes, render, task, worker};
use crate::export::Csv;
use crate::frame::Frame;
use crate::parts::{Actions, Ago, Badge, Bar, PAGE_ITEMS, Pager, StateFilter};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Path, Visitor};
use path::CriticalPath;
use timeline::Drawing;

const FAILURES_SHOWN: u32 = 5;
/// A page does not wait for a slow forecast. It is told when that is there.
pub(super) const AT_ONCE: RunWait = RunWait { wait_secs: Some(0.0), finished: None, attend: false };

pub(super) fn routes() -> Routes {
    Routes::new().route("/runs/{id}", get(show)).route("/runs/{id}/jobs.csv", get(export))
}

#[derive(Template)]
#[template(path = "pages/run.html")]
struct RunPage {
    frame: Frame,
    run: Run,
    /// When the run ended or should end, in a sentence.
    outlook: String,
    /// The run's first queued job with the reason why it waits, while none of its jobs runs.
    obstacle: Option<Explanation>,
    actions: Actions,
    bar: Bar,
    failures: Vec<(Job, Actions)>,
    /// The attributes that those jobs build.
    attributes: Vec<(JobId, String)>,
    changes: RunChanges,
    drawing: Option<Drawing>,
    is_sample: bool,
    path: Option<CriticalPath>,
    state: Option<JobState>,
    filter: StateFilter,
    jobs: Vec<(Job, Actions)>,
    pager: Pager,
    targets: Vec<Target>,
    target_pager: Pager,
}

#[derive(Deserialize)]
struct Choice {
    state: Option<JobState>,
    targets: Option<i64>,
}

async fn show(visitor: Visitor, Path(id): Path<RunId>) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let Choice { state, targets } = visitor.query()?;
    let queries = &service.queries;
    let (first, paging) = (
        Paging { after: None, limit: Some(FAILURES_SHOWN) },
        Paging { after: targets, limit: Some(PAGE_ITEMS as u32) },
    );
    let run_with_failures = async {
        let run = queries.run(caller, id, AT_ONCE).await?;
        let failures = match run.counts.failed {
            0 => Vec::new(),
            _ => jobs(&visitor, id, Some(JobState::Failed), first).await?.items,
        };
        let attributes = queries
            .attributes_of(caller, id, &Vec::from_iter(failures.iter().map(|job| job.id)))
            .await?;
        Ok::<_, Problem>((obstacle(&visitor, &run).await?, run, failures, attributes))
    };
    let ((obstacle, run, failures, attributes), page, targets, timeline, changes) = tokio::try_join!(
        run_with_failures,
        jobs(&visitor, id, state, place.paging()),
        queries.targets_failed_first(caller, id, paging).err_into(),
        queries.timeline(caller, id).err_into(),
        queries.changes(caller, id).err_into(),
    )?;
    let frame = Frame::new(&visitor)?;
    let counts = JobState::ALL.iter().map(|state| (*state, run.counts.get(*state)));
    let offered = counts.filter(|(offered, count)| *count > 0 || state == Some(*offered));
    let with_actions = |job: Job| {
        let actions = Actions::job(&visitor, job.id, job.possible);
        (job, actions)
    };
    render(&RunPage {
        attributes,
        changes,
        outlook: outlook(&run, &frame),
        obstacle,
        actions: Actions::run(&visitor, &run).spread(),
        bar: Bar::progress(run.counts).with_class("tall"),
        failures: failures.into_iter().map(with_actions).collect(),
        drawing: Drawing::new(&run, &timeline, frame.now),
        is_sample: timeline.is_sample,
        path: CriticalPath::new(&timeline),
        state,
        filter: StateFilter::new(
            place,
            offered.map(|(state, count)| (state.as_str(), Some(count))),
        ),
        jobs: page.items.into_iter().map(with_actions).collect(),
        pager: Pager::new(place, "after", page.next),
        target_pager: Pager::new(place, "targets", targets.next),
        targets: targets.items,
        run,
        frame,
    })
}

async fn obstacle(visitor: &Visitor, run: &Run) -> Result<Option<Explanation>, Problem> {
    if run.counts.running > 0 || run.counts.queued == 0 {
        return Ok(None);
    }
    let first = Paging { after: None, limit: Some(1) };
    let Some(job) = jobs(visitor, run.id, Some(JobState::Queued), first).await?.items.pop() else {
        return Ok(None);
    };
    Ok(Some(visitor.service.queries.explanation(&visitor.caller, job.id).await?))
}

fn outlook(run: &Run, frame: &Frame) -> String {
    let took = show::elapsed(run.created_at, run.ended_at.unwrap_or(frame.now));
    match run.state {
        RunState::Running => {
            format!("Running for {took}. {}", run.outlook(frame.now).unwrap_or_default())
        }
        RunState::Succeeded => format!("Succeeded in {took}."),
        RunState::Failed => format!("Failed after {took}."),
        RunState::Cancelled if run.unchanged => {
            "Its commit had been built before, so it had nothing to do.".into()
        }
        RunState::Cancelled => format!("Cancelled after {took}."),
    }
}

impl RunPage {
    /// The lists of changes that are not empty, each with its heading and how many it leaves out.
    fn changed(&self) -> Vec<(&'static str, &[Target], usize)> {
        let RunChanges { newly_failing, fixed, still_failing, .. } = &self.changes;
        let lists = [
            ("Newly failing", newly_failing),
            ("Fixed", fixed),
            ("Failing already", still_failing),
        ];
        let lists = lists.into_iter().filter(|(_, targets)| !targets.is_empty()).map(
            |(heading, targets)| {
                let (shown, more) = targets.split_at(targets.len().min(PAGE_ITEMS));
                (heading, shown, more.len())
            },
        );
        lists.collect()
    }

    /// The attributes that a job builds, unless that is its very name.
    fn attributes_of(&self, job: &Job) -> Option<String> {
        let own = self
            .attributes
            .iter()
            .filter(|(id, attribute)| *id == job.id && *attribute != job.name);
        let names = Vec::from_iter(own.map(|(_, attribute)| attribute.as_str()));
        (!names.is_empty()).then(|| show::clipped(&names.join(", "), 200))
    }
}

async fn jobs(
    visitor: &Visitor,
    run: RunId,
    state: Option<JobState>,
    paging: Paging,
) -> Result<Page<Job>, Problem> {
    let filter = JobFilter { run: Some(run), project: None, state };
    Ok(visitor.service.queries.jobs(&visitor.caller, &filter, paging).await?)
}

async fn export(visitor: Visitor, Path(id): Path<RunId>) -> Result<Csv<10>, Problem> {
    let Choice { state, .. } = visitor.query()?;
    visitor.service.queries.run(&visitor.caller, id, AT_ONCE).await?;
    let headings = [
        "job",
        "name",
        "kind",
        "state",
        "worker",
        "attempts",
        "ready_at",
        "started_at",
        "ended_at",
        "message",
    ];
    let mut csv = Csv::new(&format!("run-{id}-jobs"), headings);
    let mut paging = Paging { after: None, limit: Some(Paging::MAX_LIMIT) };
    loop {
        let page = jobs(&visitor, id, state, paging).await?;
        for job in page.items {
            csv.row([
                job.id.0.into(),
                job.name.into(),
                job.kind.as_str().into(),
                job.state.as_str().into(),
                job.worker.into(),
                u64::from(job.attempts).into(),
                job.ready_at.into(),
                job.started_at.into(),
                job.ended_at.into(),
                job.message.into(),
            ]);
        }
        paging.after = page.next;
        if paging.after.is_none() || csv.is_full() {
            return Ok(csv);
        }
    }
}
