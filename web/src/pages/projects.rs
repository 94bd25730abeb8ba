//! The projects, and what each has used.

pub(super) mod usage;

use askama::Template;
use axum::response::IntoResponse;
use axum::routing::get;
use serde::Deserialize;
use tally_protocol::api::{Usage, UsageBy, UsageRow};

pub(super) use usage::{Period, UsageTable};

use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::problem::Problem;
use crate::show;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/projects", get(show)).route("/usage.csv", get(export))
}

#[derive(Template)]
#[template(path = "pages/projects.html")]
struct ProjectsPage {
    frame: Frame,
    period: Period,
    table: UsageTable,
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
    render(&ProjectsPage { frame: Frame::new(&visitor)?, period, table })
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
