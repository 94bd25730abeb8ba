//! The queue's filters: reading them from the address, and offering them in a form.

use tally_model::JobState;
use tally_protocol::api::{ErrorCode, QueueFilter};

use crate::parts::{PAGE_ITEMS, Place};
use crate::problem::Problem;
use crate::show;
use crate::visitor::Visitor;

/// One of the lists in the form.
pub(super) struct Choice {
    pub(super) name: &'static str,
    pub(super) label: &'static str,
    /// Each option's value and text, and whether it is chosen.
    pub(super) options: Vec<(String, String, bool)>,
}

/// A form sends its empty fields too, and those filter nothing.
pub(super) fn filter(place: &Place) -> Result<QueueFilter, Problem> {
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

/// The form's lists, which offer only values that there are to find.
pub(super) async fn choices(
    visitor: &Visitor,
    filter: &QueueFilter,
) -> Result<[Choice; 4], Problem> {
    let Visitor { service, caller, .. } = visitor;
    let overview = service.queries.overview(caller).await?;
    let mut projects =
        Vec::from_iter(service.queries.visible_projects(caller).await?.into_values());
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
    let hold = filter.hold.map(|hold| (hold.to_string(), format!("{} (0)", hold.label())));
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
