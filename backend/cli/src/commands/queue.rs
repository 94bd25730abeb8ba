//! `tally queue`.

use tally_protocol::api::{Paging, Queue};

use crate::connection::Connection;
use crate::failure::Result;
use crate::output::{self, Format};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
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
    let queue = args.connection.client()?.get("/queue", &[("limit", args.limit)]).await?;
    args.format.print(&queue, |Queue { counts, jobs }| {
        let mut table = Table::new(&[">JOB", ">RUN", "NAME", ">WAITED", "WHY"]);
        for job in jobs {
            table.row([
                job.id.to_string(),
                job.run.to_string(),
                format!("{}{}", job.name, if job.prioritized { " (prioritized)" } else { "" }),
                output::elapsed(job.ready_at, None).to_string(),
                job.summary.clone(),
            ]);
        }
        let mut lines = table.lines_or("No job is queued.");
        if counts.total() > 0 {
            lines.push(format!("In running runs: {}.", output::by_state(*counts)));
        }
        lines
    })
}
