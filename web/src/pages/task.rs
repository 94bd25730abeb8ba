//! One task: its refs and its attributes' history, and the addresses that other sites link to.

use askama::Template;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use serde::Deserialize;
use tally_model::nix::GitRef;
use tally_model::text::path_segment;
use tally_model::{JobState, RunState};
use tally_protocol::api::{AttributeHistory, Paging, ReleaseQuery, TaskRef};
use tally_protocol::nix::{Target, Task};
use tally_service::Action;

use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Ago, Badge, PAGE_ITEMS, Pager};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Path, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/tasks/{project}/{name}", get(show))
        .route("/tasks/{project}/{name}/badge.svg", get(badge))
        .route("/tasks/{project}/{name}/latest/{attribute}", get(latest))
}

pub(crate) fn address(project: &str, name: &str) -> String {
    format!("/tasks/{}/{}", path_segment(project), path_segment(name))
}

#[derive(Template)]
#[template(path = "pages/task.html")]
struct TaskPage {
    frame: Frame,
    task: Task,
    may_start: bool,
    refs: Vec<TaskRef>,
    ref_pager: Pager,
    /// The ref whose history is shown, unless that is the default branch.
    chosen: Option<GitRef>,
    history: AttributeHistory,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "pages/task/badge.svg")]
struct BadgeImage<'a> {
    name: &'a str,
    word: &'static str,
    colour: &'static str,
    name_width: usize,
}

#[derive(Deserialize)]
struct Choice {
    #[serde(rename = "ref")]
    git_ref: Option<GitRef>,
    refs: Option<i64>,
}

async fn show(visitor: Visitor, Path((project, name)): Path<(String, String)>) -> Rendered {
    let (queries, caller, place) = (&visitor.service.queries, &visitor.caller, &visitor.place);
    let (Choice { git_ref: chosen, refs }, task) =
        (visitor.query()?, queries.task(caller, &project, &name).await?);
    let (refs, history) = tokio::try_join!(
        queries.refs(
            caller,
            &project,
            &name,
            Paging { after: refs, limit: Some(PAGE_ITEMS as u32) }
        ),
        queries.attribute_history(caller, &task, chosen.clone(), place.paging()),
    )?;
    render(&TaskPage {
        frame: Frame::new(&visitor)?,
        may_start: caller.may(Action::Submit),
        ref_pager: Pager::new(place, "refs", refs.next),
        refs: refs.items,
        pager: Pager::new(place, "after", history.next),
        task,
        chosen,
        history,
    })
}

impl TaskPage {
    /// The address of this page with a ref's history.
    fn history_of(&self, row: &TaskRef) -> String {
        let name = row.origin.git_ref.as_ref().filter(|_| !row.origin.on_default);
        let query = name.map(|name| format!("?ref={}", path_segment(&name.to_string())));
        format!(
            "{}{}#history",
            address(&self.task.project, &self.task.name),
            query.unwrap_or_default()
        )
    }
}

/// A sign for a target's state that does not rely on colour.
fn sign(target: &Target) -> char {
    match target.state {
        _ if target.left_out.is_some() => '–',
        JobState::Succeeded => '✓',
        JobState::Failed | JobState::Skipped => '×',
        JobState::Cancelled => '–',
        JobState::Blocked | JobState::Queued | JobState::Running => '…',
    }
}

async fn badge(
    visitor: Visitor,
    Path((project, name)): Path<(String, String)>,
) -> Result<impl IntoResponse, Problem> {
    let of = visitor.query::<Choice>()?.git_ref;
    let (word, colour) =
        match visitor.service.queries.ref_state(&visitor.caller, &project, &name, of).await? {
            Some(RunState::Succeeded) => ("passing", "#1a7f37"),
            Some(_) => ("failing", "#cf222e"),
            None => ("unknown", "#6e7781"),
        };
    let image = BadgeImage { name: &name, word, colour, name_width: 7 * name.chars().count() + 14 };
    Ok(([(CONTENT_TYPE, "image/svg+xml")], image.render()?))
}

async fn latest(
    visitor: Visitor,
    Path((project, name, attribute)): Path<(String, String, String)>,
) -> Result<String, Problem> {
    let wanted = ReleaseQuery { attribute, git_ref: visitor.query::<Choice>()?.git_ref };
    Ok(format!(
        "{}\n",
        visitor.service.queries.release(&visitor.caller, &project, &name, wanted).await?.path
    ))
}
