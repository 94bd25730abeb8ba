//! The jobs in one state, searched and filtered: each with its shares, or its reason to wait.

mod form;

use askama::Template;
use axum::routing::get;
use tally_model::JobState;
use tally_protocol::api::{Job, JobSearch, Paging, QueueFilter, QueuedJob, Rule};

use self::form::Choice;
use super::{Rendered, Routes, render};
use crate::export::{Cell, Csv};
use crate::frame::Frame;
use crate::parts::{Actions, Badge, PAGE_ITEMS, Pager, ShareBar, rule_tone};
use crate::problem::Problem;
use crate::show;
use crate::visitor::Visitor;

/// The job's own page has all of a longer message.
const MAX_SUMMARY_CHARS: usize = 400;

pub(super) fn routes() -> Routes {
    Routes::new().route("/queue", get(show)).route("/queue.csv", get(export))
}

#[derive(Template)]
#[template(path = "pages/queue.html")]
struct QueuePage {
    frame: Frame,
    state: JobState,
    search: String,
    choices: [Choice; 4],
    is_filtered: bool,
    /// The rules that show in the rows' bars, each after its tone.
    legend: Vec<(String, String)>,
    rows: Vec<Row>,
    pager: Pager,
    is_cut: bool,
    goes_on: bool,
    csv: String,
    /// The newest jobs in other states that the search finds.
    elsewhere: Vec<Job>,
}

struct Row {
    job: QueuedJob,
    summary: String,
    time: String,
    shares: Option<ShareBar>,
    actions: Actions,
}

/// One page of jobs, from the pool or from the store.
struct Found {
    jobs: Vec<QueuedJob>,
    /// The parameter that pages through them, and its value for the next page.
    next: (&'static str, Option<i64>),
    /// Whether some jobs were not searched, or lie beyond the last page.
    is_cut: bool,
}

async fn show(visitor: Visitor) -> Rendered {
    let place = &visitor.place;
    let filter = form::filter(place)?;
    let choices = form::choices(&visitor, &filter).await?;
    let Found { jobs, next: (position, next), is_cut } = find(&visitor, filter.clone()).await?;
    let frame = Frame::new(&visitor)?;

    let row = |job: QueuedJob| Row {
        summary: show::clipped(&job.summary, MAX_SUMMARY_CHARS),
        time: show::elapsed(job.since, frame.now),
        shares: job.total.map(|_| ShareBar::new(&frame.policy, &job.shares)),
        actions: Actions::job(&visitor, job.id, job.possible),
        job,
    };
    let shows = |rule: &&Rule| {
        jobs.iter().any(|job| job.shares.get(&rule.name).is_some_and(|it| *it != 0.0))
    };
    let legend = frame
        .policy
        .rules
        .iter()
        .filter(shows)
        .map(|rule| (rule_tone(&frame.policy, &rule.name), rule.name.clone()));
    let QueueFilter { state, project, system, hold, search, .. } = filter;
    let (state, mut elsewhere) = (state.unwrap_or(JobState::Queued), Vec::new());
    if let Some(search) = &search {
        elsewhere = visitor.service.queries.search_latest_jobs(&visitor.caller, search).await?;
        elsewhere.retain(|job| {
            job.state != state && project.as_ref().is_none_or(|it| *it == job.project)
        });
    }
    render(&QueuePage {
        state,
        elsewhere,
        choices,
        is_filtered: project.is_some() || system.is_some() || hold.is_some() || search.is_some(),
        search: search.unwrap_or_default(),
        legend: legend.collect(),
        rows: jobs.into_iter().map(row).collect(),
        pager: Pager::new(place, position, next),
        is_cut,
        goes_on: next.is_some(),
        csv: place.address().replacen("/queue", "/queue.csv", 1),
        frame,
    })
}

async fn export(visitor: Visitor) -> Result<Csv<10>, Problem> {
    let filter = QueueFilter { limit: Some(Paging::MAX_LIMIT), ..form::filter(&visitor.place)? };
    let headings =
        ["job", "name", "project", "run", "state", "system", "since", "hold", "total", "summary"];
    let mut csv = Csv::new("queue", headings);
    for job in find(&visitor, filter).await?.jobs {
        csv.row([
            job.id.0.into(),
            job.name.into(),
            job.project.into(),
            job.run.0.into(),
            Cell::text(job.state),
            job.system.into(),
            job.since.into(),
            job.hold.map(|hold| hold.as_str()).into(),
            job.total.into(),
            job.summary.into(),
        ]);
    }
    Ok(csv)
}

async fn find(visitor: &Visitor, filter: QueueFilter) -> Result<Found, Problem> {
    let Visitor { service, caller, place, .. } = visitor;
    if filter.state.is_some_and(JobState::is_finished) {
        if filter.hold.is_some() {
            return Ok(Found { jobs: Vec::new(), next: ("after", None), is_cut: false });
        }
        let QueueFilter { state, project, system, search: name, limit, .. } = filter;
        let (search, paging) =
            (JobSearch { project, state, system, name }, Paging { limit, ..place.paging() });
        let page = service.queries.finished_jobs(caller, &search, paging).await?;
        let jobs = page.items.into_iter().map(finished).collect();
        return Ok(Found { jobs, next: ("after", page.next), is_cut: false });
    }
    let next = filter.skip.unwrap_or(0).saturating_add(PAGE_ITEMS as u32);
    let queue = service.queries.queue(caller, filter).await?;
    let has_next = queue.more && next <= QueueFilter::MAX_SKIP;
    let is_cut = queue.partial || (queue.more && !has_next);
    Ok(Found { jobs: queue.jobs, next: ("skip", has_next.then_some(next.into())), is_cut })
}

fn finished(job: Job) -> QueuedJob {
    let Job {
        id, run, project, name, state, worker, started_at, ended_at, message, possible, ..
    } = job;
    let ran = worker
        .zip(ended_at.filter(|_| started_at.is_some()))
        .map(|(worker, end)| format!("ran {} on {worker}", show::elapsed(started_at, end)));
    let summary = Vec::from_iter(ran.into_iter().chain(message)).join(": ");
    let (system, prioritized, hold, total, shares) = Default::default();
    QueuedJob {
        id,
        run,
        project,
        name,
        state,
        system,
        prioritized,
        possible,
        since: ended_at,
        hold,
        total,
        shares,
        summary,
    }
}

impl QueuePage {
    /// The headings of the columns on what a job is doing, and for how long.
    fn headings(&self) -> [&'static str; 2] {
        match self.state {
            JobState::Queued => ["Why it waits", "Waited"],
            JobState::Blocked => ["Why it waits", ""],
            JobState::Running => ["Where it runs", "Time"],
            _ => ["How it ended", "Since then"],
        }
    }
}
