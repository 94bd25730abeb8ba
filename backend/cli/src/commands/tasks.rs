//! `tally tasks` and `tally run`.

use tally_model::failure::Result;
use tally_protocol::nix::{Task, Trigger};

use crate::commands::{RunFlags, name, wait};
use crate::connection::Connection;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// The task, as `tally tasks` lists it
    #[arg(value_name = "PROJECT/TASK", value_parser = project_and_task)]
    task: (String, String),
    /// Build this commit [default: the one that the task's flake leads to]
    #[arg(long, value_name = "COMMIT")]
    revision: Option<String>,
    #[command(flatten)]
    run_flags: RunFlags,
    /// Wait for the run to end, and exit with 0 only if it succeeded
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

fn project_and_task(text: &str) -> std::result::Result<(String, String), String> {
    let (project, task) =
        text.split_once('/').ok_or("expected PROJECT/TASK, as `tally tasks` lists them")?;
    Ok((name(project)?, name(task)?))
}

pub(crate) async fn list(args: Args) -> Result {
    let tasks = args.connection.client()?.list_tasks().all().await?;
    args.format.print(&tasks, |tasks| {
        let mut table = Table::new(&["TASK", "FLAKE", "ATTRIBUTES", ">INTERVAL", ">LAST RUN"]);
        for Task { project, name, flake, patterns, systems, interval, last_run } in tasks {
            let only = (!systems.is_empty()).then(|| format!(" for {}", systems.join(", ")));
            table.row([
                format!("{project}/{name}"),
                flake.clone(),
                patterns.join(" ") + &only.unwrap_or_default(),
                or_dash(*interval),
                or_dash(*last_run),
            ]);
        }
        table.lines_or("There are no tasks. `[[tasks]]` in the service's configuration adds one.")
    })
}

pub(crate) async fn start(args: RunArgs) -> Result {
    let client = args.connection.client()?;
    let (project, task) = &args.task;
    let RunFlags { priority, cohort } = args.run_flags;
    let trigger = Trigger { revision: args.revision, priority, cohort };
    let submitted = client.start_task(project, task, &trigger).idempotent().await?;
    output::submitted(&submitted, &format!("{project}/{task}"), args.format)?;
    if args.wait { wait::to_the_end(&client, submitted.run, args.format).await } else { Ok(()) }
}
