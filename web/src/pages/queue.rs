//! The jobs in one state, searched and filtered: each with its shares, or its reason to wait.

use askama::Template;
use axum::routing::get;
use tally_protocol::JobState;
use tally_protocol::api::{ErrorCode, Queue, QueueFilter, QueuedJob};
use tally_protocol::explain::HoldKind;

use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Actions, Badge, PAGE_ITEMS, Pager, Place, ShareBar};
use crate::problem::Problem;
use crate::show;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/queue", get(show))
}

#[derive(Template)]
#[template(path = "pages/queue.html")]
struct QueuePage {
    frame: Frame,
    state: JobState,
    search: String,
    choices: [Choice; 4],
    is_filtered: bool,
    rows: Vec<Row>,
    pager: Pager,
    /// Whether some jobs were not searched, or lie beyond the last page.
    is_cut: bool,
}

/// One of the lists in the form.
struct Choice {
    name: &'static str,
    label: &'static str,
    /// Each one's value and text, and whether it is chosen.
    options: Vec<(String, String, bool)>,
}

struct Row {
    job: QueuedJob,
    time: String,
    shares: Option<ShareBar>,
    actions: Actions,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let filter = filter(place)?;
    let state = filter.state.unwrap_or(JobState::Queued);
    let choices = choices(&visitor, &filter).await?;
    let Queue { jobs, more, partial, .. } = service.queue(caller, filter.clone()).await?;
    let frame = Frame::new(&visitor)?;

    let next = filter.skip.unwrap_or(0) + PAGE_ITEMS as u32;
    let row = |job: QueuedJob| Row {
        time: show::elapsed(job.since, frame.now),
        shares: job.total.map(|_| ShareBar::new(&frame.policy, &job.shares)),
        actions: Actions::job(&visitor, job.id, job.state, job.prioritized),
        job,
    };
    let QueueFilter { project, system, hold, search, .. } = filter;
    render(&QueuePage {
        state,
        choices,
        is_filtered: project.is_some() || system.is_some() || hold.is_some() || search.is_some(),
        search: search.unwrap_or_default(),
        rows: jobs.into_iter().map(row).collect(),
        pager: Pager::new(place, "skip", (more && next <= QueueFilter::MAX_SKIP).then_some(next)),
        is_cut: partial || (more && next > QueueFilter::MAX_SKIP),
        frame,
    })
}

/// A form sends its empty fields too, and those filter nothing.
fn filter(place: &Place) -> Result<QueueFilter, Problem> {
    let field = |name| place.get(name).filter(|value| !value.trim().is_empty());
    let wrong = |cause| Problem::new(ErrorCode::Invalid, format!("the address is wrong: {cause}"));
    Ok(QueueFilter {
        state: field("state").map(|word| word.parse()).transpose().map_err(wrong)?,
        project: field("project"),
        system: field("system"),
        hold: field("hold").map(|word| word.parse()).transpose().map_err(wrong)?,
        search: field("search"),
        skip: place.number("skip"),
        limit: Some(PAGE_ITEMS as u32),
    })
}

/// The lists offer what there is to find.
async fn choices(visitor: &Visitor, filter: &QueueFilter) -> Result<[Choice; 4], Problem> {
    let Visitor { service, caller, .. } = visitor;
    let overview = service.overview(caller).await?;
    let mut projects = Vec::from_iter(service.visible_projects(caller).await?.into_values());
    let mut systems =
        Vec::from_iter(overview.demand.into_iter().filter_map(|demand| demand.system));
    for names in [&mut projects, &mut systems] {
        names.sort_unstable();
        names.dedup();
    }
    let plain = |name: String| (name.clone(), name);
    let states = JobState::ALL.iter().map(|state| plain(state.to_string()));
    let holds = overview.holds.iter().map(|count| {
        (count.hold.to_string(), format!("{} ({})", count.hold.label(), show::count(count.jobs)))
    });
    let hold =
        filter.hold.map(|hold: HoldKind| (hold.to_string(), format!("{} (0)", hold.label())));
    let state = filter.state.unwrap_or(JobState::Queued).to_string();
    Ok([
        Choice::new("state", "State", states, Some(plain(state))),
        Choice::new(
            "project",
            "Project",
            projects.into_iter().map(plain),
            filter.project.clone().map(plain),
        )
        .or_any(),
        Choice::new(
            "system",
            "System",
            systems.into_iter().map(plain),
            filter.system.clone().map(plain),
        )
        .or_any(),
        Choice::new("hold", "Hold", holds, hold).or_any(),
    ])
}

impl Choice {
    /// What is chosen stays in the list even if nothing has it any more.
    fn new(
        name: &'static str,
        label: &'static str,
        offered: impl Iterator<Item = (String, String)>,
        mut chosen: Option<(String, String)>,
    ) -> Self {
        let mut options = Vec::from_iter(offered.map(|(value, text)| {
            let is_chosen = chosen.take_if(|(chosen, _)| *chosen == value).is_some();
            (value, text, is_chosen)
        }));
        options.extend(chosen.map(|(value, text)| (value, text, true)));
        Self { name, label, options }
    }

    fn or_any(mut self) -> Self {
        self.options.insert(0, (String::new(), "any".into(), false));
        self
    }
}
