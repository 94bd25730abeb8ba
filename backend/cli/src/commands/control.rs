//! `tally cancel`, `tally retry` and `tally prioritize`.

use tally_client::Method;
use tally_model::{JobId, RunId};
use tally_protocol::api::Affected;

use crate::connection::Connection;
use crate::failure::{Failure, Result};
use crate::output::{self, Format};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true))]
pub(crate) struct Args {
    /// The job's id
    #[arg(group = "target")]
    job: Option<JobId>,
    /// A whole run instead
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

pub(crate) async fn prioritize(args: PrioritizeArgs) -> Result {
    run(args.target, if args.undo { Action::UndoPriority } else { Action::Prioritize }).await
}

pub(crate) async fn run(args: Args, action: Action) -> Result {
    let target = match (args.job, args.run) {
        (Some(job), None) => format!("jobs/{job}"),
        (None, Some(run)) => format!("runs/{run}"),
        _ => return Err(Failure::bad_input("name either a job or --run RUN")),
    };
    let (method, route, done) = match action {
        Action::Cancel => (Method::POST, "cancel", "Cancelled"),
        Action::Retry => (Method::POST, "retry", "Retrying"),
        Action::Prioritize => (Method::PUT, "priority", "Prioritized"),
        Action::UndoPriority => (Method::DELETE, "priority", "Took the priority from"),
    };
    let client = args.connection.client()?;
    let request = client.request(method, &format!("/{target}/{route}"));
    args.format.print(&client.call(request).await?, |Affected { jobs }| match jobs {
        0 => vec!["No job changed.".into()],
        _ => vec![format!("{done} {}.", output::count(*jobs, "job"))],
    })
}
