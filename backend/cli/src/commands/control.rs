//! `tally cancel`, `tally retry` and `tally prioritize`.

use tally_client::{Call, Client};
use tally_model::failure::{Failure, Result};
use tally_model::{JobId, RunId};
use tally_protocol::api::Affected;

use crate::connection::Connection;
use crate::output::{self, Format};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true))]
pub(crate) struct Args {
    /// The job's id
    #[arg(group = "target")]
    job: Option<JobId>,
    /// Act on all jobs of this run, in place of one job
    #[arg(long, group = "target")]
    run: Option<RunId>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub(crate) struct PrioritizeArgs {
    /// Take the priority away again
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    target: Args,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Cancel,
    Retry,
    Prioritize,
    UndoPriority,
}

type Route<Id> = fn(&Client, Id) -> Call<Affected>;

pub(crate) async fn prioritize(args: PrioritizeArgs) -> Result {
    run(args.target, if args.undo { Action::UndoPriority } else { Action::Prioritize }).await
}

pub(crate) async fn run(args: Args, action: Action) -> Result {
    let client = args.connection.client()?;
    let (done, on_job, on_run): (_, Route<JobId>, Route<RunId>) = match action {
        Action::Cancel => ("Cancelled", Client::cancel_job, Client::cancel_run),
        Action::Retry => ("Retrying", Client::retry_job, Client::retry_run),
        Action::Prioritize => ("Prioritized", Client::prioritize_job, Client::prioritize_run),
        Action::UndoPriority => {
            ("Took the priority from", Client::deprioritize_job, Client::deprioritize_run)
        }
    };
    let call = match (args.job, args.run) {
        (Some(job), None) => on_job(&client, job),
        (None, Some(run)) => on_run(&client, run),
        _ => return Err(Failure::bad_input("name either a job or --run RUN")),
    };
    args.format.print(&call.await?, |Affected { jobs }| match jobs {
        0 => vec!["No job changed.".into()],
        _ => vec![format!("{done} {}.", output::count(*jobs, "job"))],
    })
}
