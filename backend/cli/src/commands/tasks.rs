//! `tally tasks`, `tally run`, `tally latest` and `tally pin`.

use tally_model::RunId;
use tally_model::failure::Result;
use tally_model::nix::GitRef;
use tally_protocol::api::{ReleaseQuery, Run, TaskRef};
use tally_protocol::nix::{Task, Trigger};

use crate::commands::{RunFlags, name, wait};
use crate::connection::Connection;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// List this task's branches, tags and pull requests
    #[arg(value_name = "PROJECT/TASK", value_parser = project_and_task)]
    task: Option<(String, String)>,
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
    /// Build this branch, or tags/NAME or pull/NUMBER [default: the task's default branch]
    #[arg(long = "ref", value_name = "REF")]
    git_ref: Option<GitRef>,
    /// Build this commit of the ref. With the --ref of a fork's pull request, that approves it
    /// [default: the ref's head]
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

#[derive(clap::Args)]
pub(crate) struct LatestArgs {
    /// The task, as `tally tasks` lists it
    #[arg(value_name = "PROJECT/TASK", value_parser = project_and_task)]
    task: (String, String),
    /// The attribute's whole path, such as packages.x86_64-linux.default
    attribute: String,
    /// Of this branch, or tags/NAME or pull/NUMBER [default: the task's default branch]
    #[arg(long = "ref", value_name = "REF")]
    git_ref: Option<GitRef>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub(crate) struct PinArgs {
    /// The run's id
    run: RunId,
    /// Let it expire again
    #[arg(long)]
    undo: bool,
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
    let client = args.connection.client()?;
    if let Some((project, name)) = &args.task {
        let refs = client.list_refs(project, name).all().await?;
        return args.format.print(&refs, |refs| describe_refs(refs, &format!("{project}/{name}")));
    }
    let tasks = client.list_tasks().all().await?;
    args.format.print(&tasks, |tasks| {
        let mut table = Table::new(&["TASK", "FLAKE", "ATTRIBUTES", ">INTERVAL", ">LAST RUN"]);
        for Task { project, name, flake, patterns, systems, interval, last_run, .. } in tasks {
            let only = (!systems.is_empty()).then(|| format!(" for {}", systems.join(", ")));
            table.row([
                format!("{project}/{name}"),
                flake.clone(),
                patterns.join(" ") + &only.unwrap_or_default(),
                or_dash(*interval),
                or_dash(*last_run),
            ]);
        }
        let problems = tasks.iter().flat_map(|task| {
            let late =
                task.late_statuses.as_ref().map(|why| format!("its statuses are late: {why}"));
            let named = |problem| format!("{}/{}: {problem}", task.project, task.name);
            task.problem.clone().into_iter().chain(late).map(named)
        });
        let none = "There are no tasks. `[[tasks]]` in the service's configuration adds one.";
        table.lines_or(none).into_iter().chain(problems).collect()
    })
}

fn describe_refs(refs: &[TaskRef], task: &str) -> Vec<String> {
    let (mut table, mut approvals) =
        (Table::new(&["REF", ">LAST RUN", "STATE", "COMMIT", "TITLE"]), Vec::new());
    for TaskRef { origin, awaiting_approval, closed, last_run } in refs {
        let name = origin.git_ref.as_ref().map_or("(default)".into(), ToString::to_string);
        let (state, commit) = match (awaiting_approval, last_run) {
            (Some(commit), _) => {
                approvals.push(format!(
                    "To approve {name}: tally run {task} --ref {name} --revision {commit}"
                ));
                (Some("needs approval"), Some(format!("{commit:.10}")))
            }
            (None, run) => (
                run.as_ref().map(|it| it.state.as_str()),
                run.as_ref().and_then(Run::short_revision),
            ),
        };
        let (run, title) =
            (last_run.as_ref().map(|run| run.id), origin.title.clone().unwrap_or_default());
        let name = if *closed { format!("{name} (closed)") } else { name };
        table.row([name, or_dash(run), or_dash(state), or_dash(commit), title]);
    }
    [table.lines_or("No branch, tag or pull request has a run."), approvals].concat()
}

pub(crate) async fn latest(
    LatestArgs { task, attribute, git_ref, format, connection }: LatestArgs,
) -> Result {
    let release = connection
        .client()?
        .get_release(&task.0, &task.1, &ReleaseQuery { attribute, git_ref })
        .await?;
    format.print(&release, |release| vec![release.path.to_string()])
}

pub(crate) async fn pin(PinArgs { run, undo, format, connection }: PinArgs) -> Result {
    let client = connection.client()?;
    let (call, fate) = match undo {
        true => (client.unpin_run(run), "may expire"),
        false => (client.pin_run(run), "and its targets will not expire"),
    };
    format.print(&call.await?, |_| vec![format!("Run {run} {fate}.")])
}

pub(crate) async fn start(args: RunArgs) -> Result {
    let client = args.connection.client()?;
    let (project, task) = &args.task;
    let RunFlags { priority, cohort } = args.run_flags;
    let trigger = Trigger { git_ref: args.git_ref, revision: args.revision, priority, cohort };
    let submitted = client.start_task(project, task, &trigger).idempotent().await?;
    output::submitted(&submitted, &format!("{project}/{task}"), args.format)?;
    if args.wait { wait::to_the_end(&client, submitted.run, args.format).await } else { Ok(()) }
}
