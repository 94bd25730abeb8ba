//! `tally workers`, and what superusers do to workers.

mod describe;

use tally_client::{Call, Client};
use tally_model::text::closest;
use tally_model::{Label, WorkerId};
use tally_protocol::api::{
    Worker, WorkerAction, WorkerChanged, WorkerLabels, WorkerNote, WorkerProjects,
};

pub(crate) use describe::describe;

use crate::commands::{labels, name};
use crate::connection::Connection;
use crate::output::{self, Format};
use tally_model::failure::{Failure, Result};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show all that is known of these workers
    Show(Chosen),
    /// Let new workers take work
    Approve(Noted),
    /// Give workers no more work; their running attempts go on
    Pause(Noted),
    /// Give paused workers work again
    Resume(Noted),
    /// Have workers finish their attempts and exit; should they return, they are paused
    Drain(Noted),
    /// Revoke workers' credentials and requeue their attempts; they exit, and are refused from now on
    Remove(Noted),
    /// Stop counting workers' attempts of unknown fate against limits and resources
    Abandon(Noted),
    /// Have workers work only for some projects
    Limit {
        /// A project to work for; may be repeated
        #[arg(long = "project", value_name = "NAME", required = true, value_parser = name)]
        projects: Vec<String>,
        #[command(flatten)]
        chosen: Chosen,
    },
    /// Have workers work for all projects again
    Unlimit(Chosen),
    /// Set or remove workers' labels; this wins over their own flags until --reset
    #[command(mut_arg("names", |names| names.help("The workers' names, and labels as NAME=VALUE")))]
    Label {
        /// A label to take away; may be repeated
        #[arg(long, value_name = "NAME", value_parser = name)]
        remove: Vec<String>,
        /// First go back to the labels that the workers report
        #[arg(long)]
        reset: bool,
        #[command(flatten)]
        chosen: Chosen,
    },
}

#[derive(clap::Args)]
struct Chosen {
    /// The workers' names
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
struct Noted {
    /// The reason, which goes into the audit log, and shows while a worker is paused or draining
    #[arg(long, value_name = "TEXT", value_parser = name)]
    note: Option<String>,
    #[command(flatten)]
    chosen: Chosen,
}

pub(crate) async fn run(args: Args) -> Result {
    let Some(command) = args.command else {
        let workers = args.connection.client()?.list_workers().all().await?;
        return args.format.print(&workers, |workers| describe(workers));
    };
    match command {
        Command::Show(chosen) => {
            let workers = chosen.find(&chosen.connection.client()?).await?;
            chosen.format.print(&workers, |workers| describe::in_full(workers))
        }
        Command::Approve(noted) => noted.act(WorkerAction::Approve, "is approved").await,
        Command::Pause(noted) => noted.act(WorkerAction::Pause, "is paused").await,
        Command::Resume(noted) => noted.act(WorkerAction::Resume, "is resumed").await,
        Command::Drain(noted) => noted.act(WorkerAction::Drain, "is told to drain").await,
        Command::Remove(noted) => noted.act(WorkerAction::Remove, "is removed").await,
        Command::Abandon(noted) => {
            noted.act(WorkerAction::Abandon, "has no attempts of unknown fate any more").await
        }
        Command::Limit { projects, chosen } => {
            let done = format!("works only for {}", projects.join(", "));
            chosen.limit(projects, &done).await
        }
        Command::Unlimit(chosen) => chosen.limit(Vec::new(), "works for all projects").await,
        Command::Label { remove, reset, chosen } => chosen.label(remove, reset).await,
    }
}

impl Noted {
    async fn act(self, action: WorkerAction, done: &str) -> Result {
        let note = WorkerNote { note: self.note };
        self.chosen.change(&|client, id| client.act_on_worker(id, action, &note), done).await
    }
}

impl Chosen {
    /// Each of them once. One wrong name is refused before anything is done to the others.
    async fn find(&self, client: &Client) -> Result<Vec<Worker>> {
        let mut workers = client.list_workers().all().await?;
        let known = || workers.iter().map(|worker| &*worker.info.name);
        if let Some(name) = self.names.iter().find(|name| !known().any(|known| known == *name)) {
            let hint = closest(name, known()).map(|known| format!("; did you mean {known:?}?"));
            let hint = hint.unwrap_or_default();
            return Err(Failure::failed(format!("there is no worker named {name:?}{hint}")));
        }
        workers.retain(|worker| self.names.contains(&worker.info.name));
        Ok(workers)
    }

    async fn limit(&self, projects: Vec<String>, done: &str) -> Result {
        let projects = WorkerProjects { projects };
        self.change(&|client, id| client.limit_worker(id, &projects), done).await
    }

    async fn label(mut self, remove: Vec<String>, reset: bool) -> Result {
        let pairs = self.names.extract_if(1.., |word| word.contains('='));
        let pairs = pairs.map(|pair| Label::parse_pair(&pair).map_err(Failure::bad_input));
        let change = WorkerLabels { reset, remove, set: labels(pairs.collect::<Result<_>>()?)? };
        if change == WorkerLabels::default() {
            let example = "`tally workers label NAME price=0.5`";
            return Err(Failure::bad_input(format!(
                "name a label with its value, as in {example}"
            )));
        }
        let set = change.set.0.iter().map(|(name, value)| match value {
            Label::Number(_) => format!("; {name} is the number {value}"),
            Label::Text(text) => format!("; {name} is the text {text:?}"),
        });
        let done = format!("has its new labels{}", String::from_iter(set));
        self.change(&|client, id| client.label_worker(id, &change), &done).await
    }

    /// A worker whose state does not allow the change does not keep it from the others.
    async fn change(
        &self,
        call: &dyn Fn(&Client, WorkerId) -> Call<WorkerChanged>,
        done: &str,
    ) -> Result {
        let client = self.connection.client()?;
        let (mut changed, mut refusals) = (Vec::new(), Vec::new());
        for worker in self.find(&client).await? {
            match call(&client, worker.id).await {
                Ok(worker) => changed.push(worker),
                Err(error) => refusals.push(error),
            }
        }
        if !changed.is_empty() {
            self.format.print(&changed, |changed| {
                changed.iter().map(|worker| format!("Worker {} {done}.", worker.name)).collect()
            })?;
        }
        refusals.dedup_by_key(|error| error.to_string());
        let last = refusals.pop();
        refusals.iter().for_each(|error| output::note(format!("error: {error}")));
        last.map_or(Ok(()), |error| Err(error.into()))
    }
}
