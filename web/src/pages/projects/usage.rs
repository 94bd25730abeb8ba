//! Usage as pages show it: over a chosen period, in a table or as CSV.

use std::time::Duration;

use askama::Template;
use askama::filters::HtmlSafe;
use tally_model::{Outcome, Timestamp};
use tally_protocol::api::{ErrorCode, Usage, UsageBy, UsageQuery, UsageReport, UsageRow};

use crate::export::Csv;
use crate::parts::{Bar, Paged, Place};
use crate::problem::Problem;
use crate::show;

const PERIODS: [(&str, u32); 3] = [("day", 1), ("week", 7), ("month", 30)];

/// How far back usage goes, shown as the links that choose another period.
#[derive(Template)]
#[template(path = "pages/projects/period.html")]
pub(crate) struct Period {
    pub(crate) name: &'static str,
    days: u32,
    place: Place,
}

impl HtmlSafe for Period {}

impl Period {
    pub(crate) fn chosen(place: &Place) -> Result<Self, Problem> {
        let asked = place.get("period").unwrap_or_else(|| "week".into());
        let unknown = || Problem::new(ErrorCode::Invalid, "the period must be day, week or month");
        let (name, days) = PERIODS.into_iter().find(|it| it.0 == asked).ok_or_else(unknown)?;
        Ok(Self { name, days, place: place.clone() })
    }

    /// It is of whole days, as those are all that usage by worker and by task is kept in.
    pub(crate) fn query(&self, by: UsageBy) -> UsageQuery {
        const DAY: Duration = Duration::from_hours(24);
        let now = Timestamp::now().micros();
        let today = Timestamp::from_micros(now - now.rem_euclid(DAY.as_micros() as i64));
        let (from, to) = (today - DAY * self.days, today + DAY);
        UsageQuery { from: Some(from), to: Some(to), by: Some(by), ..UsageQuery::default() }
    }

    fn choices(&self) -> [(&'static str, String, bool); 3] {
        PERIODS.map(|(name, _)| (name, self.place.with("period", Some(name)), name == self.name))
    }
}

/// A row for each project.
#[derive(Template)]
#[template(path = "pages/projects/usage.html")]
pub(crate) struct UsageTable {
    from: Timestamp,
    rows: Paged<UsageRow>,
    pub(crate) total: Usage,
    other_attempts: u64,
}

impl HtmlSafe for UsageTable {}

impl UsageTable {
    pub(crate) fn new(place: &Place, report: UsageReport) -> Self {
        let mut total = Usage::default();
        report.rows.iter().for_each(|row| total += &row.usage);
        let rows = Paged::new(place, "projects", report.rows);
        Self { from: report.from, rows, total, other_attempts: report.other_attempts }
    }

    pub(crate) fn since(&self) -> String {
        format!("{:.16} UTC", self.from.to_string().replace('T', " "))
    }

    fn share(&self, usage: &Usage) -> (Bar, String) {
        let (part, whole) = (usage.slot_secs, self.total.slot_secs);
        (Bar::new(whole, [("used", part)]), format!("{:.0}%", show::percent(part, whole)))
    }
}

/// Each outcome that occurred, with its count.
pub(crate) fn outcomes(usage: &Usage) -> String {
    let counted = usage.outcomes.iter().map(|(outcome, count)| {
        format!("{} {}", show::count(*count), show::word(outcome.as_str()))
    });
    show::list(&Vec::from_iter(counted))
}

/// Memory-time, such as `3 GiB·h`.
pub(crate) fn memory_time(usage: &Usage) -> String {
    format!("{}·h", show::bytes((usage.memory_byte_secs / 3600.0) as u64))
}

pub(crate) fn csv(name: &str, report: UsageReport) -> Csv<18> {
    let fixed = [
        "from",
        "to",
        "project",
        "worker",
        "task",
        "attempts",
        "slot_secs",
        "cpu_secs",
        "memory_byte_secs",
    ];
    let outcome = |column: usize| Outcome::ALL[column - fixed.len()];
    let heading = |column| fixed.get(column).copied().unwrap_or_else(|| outcome(column).as_str());
    let mut csv = Csv::new(name, std::array::from_fn(heading));
    for UsageRow { project, worker, task, usage } in report.rows {
        let mut cells = [
            report.from.into(),
            report.to.into(),
            project.into(),
            worker.into(),
            task.into(),
            usage.attempts.into(),
            usage.slot_secs.into(),
            usage.cpu_secs.into(),
            usage.memory_byte_secs.into(),
        ]
        .into_iter();
        csv.row(std::array::from_fn(|column| {
            cells.next().unwrap_or_else(|| usage.count(outcome(column)).into())
        }));
    }
    csv
}
