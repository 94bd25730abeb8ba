//! A list of runs, and the links that narrow a list to one state.

use askama::Template;
use tally_model::Timestamp;
use tally_protocol::api::Run;

use super::{Actions, Ago, Badge, Bar, Place};
use crate::show;
use crate::visitor::Visitor;

#[derive(Template)]
#[template(path = "parts/run_table.html")]
pub(crate) struct RunTable {
    rows: Vec<Row>,
}

struct Row {
    run: Run,
    state: Badge,
    bar: Bar,
    progress: String,
    submitted: Ago,
    took: String,
    actions: Option<Actions>,
}

impl RunTable {
    pub(crate) fn new(runs: Vec<Run>, now: Timestamp) -> Self {
        let rows = runs.into_iter().map(|run| Row {
            state: Badge(run.state.as_str()),
            bar: Bar::progress(run.counts),
            progress: show::progress(run.counts),
            submitted: Ago::new(run.created_at, now),
            took: show::elapsed(run.created_at, run.ended_at.unwrap_or(now)),
            run,
            actions: None,
        });
        Self { rows: rows.collect() }
    }

    /// Adds a menu of actions to each row.
    pub(crate) fn with_actions(mut self, visitor: &Visitor) -> Self {
        for row in &mut self.rows {
            row.actions = Some(Actions::run(visitor, &row.run));
        }
        self
    }
}

#[derive(Template)]
#[template(path = "parts/state_filter.html")]
pub(crate) struct StateFilter {
    choices: Vec<Choice>,
}

struct Choice {
    address: String,
    word: &'static str,
    count: Option<String>,
    is_chosen: bool,
}

impl StateFilter {
    /// Offers all states together, and then each of these, with its count if that is known.
    pub(crate) fn new(
        place: &Place,
        states: impl IntoIterator<Item = (&'static str, Option<u64>)>,
    ) -> Self {
        let (first_page, chosen) = (place.first_page(), place.get("state"));
        let choice = |state: Option<&'static str>, count: Option<u64>| Choice {
            address: first_page.with("state", state),
            word: state.unwrap_or("all"),
            count: count.map(show::count),
            is_chosen: state == chosen.as_deref(),
        };
        let states = states.into_iter().map(|(state, count)| choice(Some(state), count));
        Self { choices: [choice(None, None)].into_iter().chain(states).collect() }
    }
}
