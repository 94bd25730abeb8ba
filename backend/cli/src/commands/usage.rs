//! `tally usage`.

use std::collections::BTreeMap;

use tally_model::Timestamp;
use tally_model::failure::Result;
use tally_model::units::{Size, Span};
use tally_protocol::api::{Usage, UsageBy, UsageQuery, UsageReport, UsageRow};

use crate::commands::{name, time};
use crate::connection::Connection;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Split each project's usage by worker or task, in whole days of UTC; `project` does not
    /// split it, and is exact to the minute
    #[arg(long, value_name = "WHAT", default_value = "worker")]
    by: UsageBy,
    /// Go back this far from the end, such as 7d [default: 30d]
    #[arg(long, value_name = "DURATION", conflicts_with = "from")]
    last: Option<Span>,
    /// The start of the period, such as 2030-01-01 or 2030-01-01T18:00, in UTC unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Timestamp>,
    /// The end of the period [default: now]
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Timestamp>,
    /// Report only this project's usage
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    /// Report only the usage on this worker
    #[arg(long, value_name = "NAME", value_parser = name)]
    worker: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let Args { by, last, from, to, project, worker, format, connection } = args;
    let from = from.or(last.map(|span| to.unwrap_or_else(Timestamp::now) - span.0));
    let query = UsageQuery { from, to, by: Some(by), project, worker };
    format.print(&connection.client()?.get_usage(&query).await?, |report| describe(report, by))
}

fn describe(
    UsageReport { from, to, rows, other_attempts }: &UsageReport,
    by: UsageBy,
) -> Vec<String> {
    let range = format!("from {} to {} UTC", output::time(*from), output::time(*to));
    // Runs without a task are in no row of those.
    let which = if by == UsageBy::Task { " of a task" } else { "" };
    let mut parts = Vec::new();
    if rows.is_empty() {
        parts.push(vec![format!("No attempt{which} that you asked about ended {range}.")]);
    } else {
        parts.push(vec![format!("Attempts{which} that ended {range}:")]);
        parts.push(sums(rows, "PROJECT", |row| row.project.clone()));
        parts.extend(match by {
            UsageBy::Project => None,
            UsageBy::Worker => Some(sums(rows, "WORKER", |row| or_dash(row.worker.as_ref()))),
            UsageBy::Task => Some(sums(rows, "TASK", |row| {
                format!("{}/{}", row.project, or_dash(row.task.as_ref()))
            })),
        });
    }
    if *other_attempts > 0 {
        let others = output::count(*other_attempts, "attempt");
        parts.push(vec![format!("Not shown: {others} of other projects.")]);
    }
    parts.join(&String::new())
}

/// A table with the sum for each key, the most slot time first.
fn sums(rows: &[UsageRow], heading: &str, key: fn(&UsageRow) -> String) -> Vec<String> {
    let mut sums = BTreeMap::<_, Usage>::new();
    rows.iter().for_each(|row| *sums.entry(key(row)).or_default() += &row.usage);
    let mut sums = Vec::from_iter(sums);
    sums.sort_by(|(_, one), (_, other)| other.slot_secs.total_cmp(&one.slot_secs));
    let mut table =
        Table::new(&[heading, ">ATTEMPTS", ">SLOT TIME", ">CPU TIME", ">MEMORY × TIME"]);
    for (key, Usage { attempts, slot_secs, cpu_secs, memory_byte_secs, .. }) in sums {
        table.row([
            key,
            attempts.to_string(),
            Span::from_secs(slot_secs).to_string(),
            Span::from_secs(cpu_secs).to_string(),
            format!("{}·h", Size((memory_byte_secs / 3600.0) as u64)),
        ]);
    }
    table.lines("")
}
