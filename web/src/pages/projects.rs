//! The projects, and what each has used.

pub(super) mod usage;

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use tally_protocol::api::{Project, Usage, UsageBy, UsageRow};

pub(super) use usage::{Period, UsageTable};

use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Paged, Refusal};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Submission, Visitor};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/projects", get(show).post(create))
        .route("/projects/delete", post(delete))
        .route("/usage.csv", get(export))
}

#[derive(Template)]
#[template(path = "pages/projects.html")]
struct ProjectsPage {
    frame: Frame,
    period: Period,
    table: UsageTable,
    /// For a superuser: each project, and why it cannot be deleted.
    all: Option<Paged<(String, Option<&'static str>)>>,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let period = Period::chosen(place)?;
    let mut report = service.queries.usage(caller, &period.query(UsageBy::Project)).await?;
    for project in service.queries.visible_projects(caller).await?.into_values() {
        if !report.rows.iter().any(|row| row.project == project) {
            report.rows.push(UsageRow {
                project,
                worker: None,
                task: None,
                usage: Usage::default(),
            });
        }
    }
    let table = UsageTable::new(place, report);
    let mut all = None;
    if let Ok(superuser) = visitor.authorised() {
        let names = service.access.projects(caller).into_iter().map(|project| (project.name, None));
        for (name, why) in &mut all.insert(Paged::new(place, "all", names)).items {
            *why = service.access.use_of_project(&superuser, name).await?;
        }
    }
    render(&ProjectsPage { frame: Frame::new(&visitor)?, period, table, all })
}

async fn create(
    Submission(visitor, Project { name }): Submission<Project>,
) -> Result<Response, Problem> {
    match visitor.service.access.create_project(&visitor.authorised()?, &name).await {
        Ok(_) => Ok(Redirect::to("/projects#all").into_response()),
        Err(error) => Refusal::ask_again(&visitor, error, "The new project's name"),
    }
}

async fn delete(
    Submission(visitor, Project { name }): Submission<Project>,
) -> Result<Redirect, Problem> {
    visitor.service.access.delete_project(&visitor.authorised()?, &name).await?;
    Ok(Redirect::to("/projects#all"))
}

#[derive(Deserialize)]
struct Grouping {
    by: Option<UsageBy>,
}

async fn export(visitor: Visitor) -> Result<impl IntoResponse, Problem> {
    let by = visitor.query::<Grouping>()?.by.unwrap_or(UsageBy::Project);
    let query = Period::chosen(&visitor.place)?.query(by);
    let report = visitor.service.queries.usage(&visitor.caller, &query).await?;
    Ok(usage::csv(&format!("usage-by-{by}"), report))
}
