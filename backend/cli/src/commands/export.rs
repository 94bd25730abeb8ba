//! `tally export`.

use tally_model::failure::{Failure, Result};
use tally_protocol::api::{ExportedWorkload, WorkloadQuery};

use crate::connection::Connection;
use crate::output::{self, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many of the latest runs to replay
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// How many runs before those to give the estimator as history
    #[arg(long, value_name = "N", default_value_t = 100)]
    history: u32,
    /// Export only the runs of this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let query =
        WorkloadQuery { runs: Some(args.runs), history: Some(args.history), project: args.project };
    let ExportedWorkload { workload, runs, jobs, history, left_out } =
        args.connection.client()?.export_workload(&query).await?;
    if runs == 0 {
        return Err(Failure::failed(
            "there is nothing to export until a run with a successful job has ended",
        ));
    }
    output::note(format!(
        "Exported {} with {}, and {} of history. Left out: {} that did not succeed.",
        count(runs, "run"),
        count(jobs, "job"),
        count(history, "build"),
        count(left_out, "job"),
    ));
    output::json(&workload)
}
