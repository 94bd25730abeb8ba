//! `tally queue`.

use tally_model::explain::HoldKind;
use tally_model::failure::Result;
use tally_protocol::api::{Paging, Queue, QueueFilter};

use crate::connection::Connection;
use crate::output::{self, Format};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the jobs of this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only the jobs that need this system
    #[arg(long, value_name = "NAME")]
    system: Option<String>,
    /// Only the jobs with this kind of hold, such as short_of_memory
    #[arg(long, value_name = "KIND")]
    hold: Option<HoldKind>,
    /// Only the jobs with this in their name
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// The most jobs to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Paging::MAX_LIMIT)))]
    limit: u32,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let Args { project, system, hold, search, limit, format, connection } = args;
    let filter =
        QueueFilter { project, system, hold, search, limit: Some(limit), ..QueueFilter::default() };
    let queue = connection.client()?.get_queue(&filter).await?;
    format.print(&queue, |Queue { counts, jobs, partial, .. }| {
        let mut table = Table::new(&[">JOB", ">RUN", "NAME", ">WAITED", "WHY"]);
        for job in jobs {
            table.row([
                job.id.to_string(),
                job.run.to_string(),
                format!("{}{}", job.name, if job.prioritized { " (prioritized)" } else { "" }),
                output::or_dash(job.since.map(|since| output::elapsed(since, None))),
                job.summary.clone(),
            ]);
        }
        let mut lines = table.lines_or("No job is queued.");
        if *partial {
            lines.push("The queue is too long to search whole; name a project or system.".into());
        }
        if counts.total() > 0 {
            lines.push(format!("In running runs: {}.", output::by_state(*counts)));
        }
        lines
    })
}
