//! `tally resources`.

use tally_model::failure::Result;
use tally_protocol::api::{NewCount, Resource, ResourceHolder};

use crate::commands::name;
use crate::connection::Connection;
use crate::output::Format;
use crate::table::Table;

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
    /// Set how many there are of a resource, until it is unset
    Set {
        #[command(flatten)]
        which: Which,
        /// How many of the resource there are
        count: u32,
    },
    /// Go back to the count in the config, or to the one that the worker reports
    Unset(Which),
}

#[derive(clap::Args)]
struct Which {
    /// The resource's name
    #[arg(value_parser = name)]
    name: String,
    /// Change this worker's count [default: the farm's]
    #[arg(long, value_name = "NAME", value_parser = name)]
    worker: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    match args.command {
        Some(Command::Set { which, count }) => set(which, Some(count)).await,
        Some(Command::Unset(which)) => set(which, None).await,
        None => {
            let resources = args.connection.client()?.list_resources().await?;
            args.format.print(&resources, |resources| describe(resources))
        }
    }
}

async fn set(Which { name, worker, format, connection }: Which, count: Option<u32>) -> Result {
    let (client, holder) = (connection.client()?, ResourceHolder { worker });
    let resources = match count {
        Some(count) => client.set_resource(&name, &holder, &NewCount { count }).await?,
        None => client.unset_resource(&name, &holder).await?,
    };
    format.print(&resources, |resources| describe(resources))
}

fn describe(resources: &[Resource]) -> Vec<String> {
    let mut table = Table::new(&["RESOURCE", "OF", ">TOTAL", ">IN USE", ">RESERVED", "NOTE"]);
    for Resource { name, worker, total, in_use, unconfirmed, reserved } in resources {
        let note = (*unconfirmed > 0)
            .then(|| format!("{unconfirmed} held by attempts whose fate is unknown"));
        table.row([
            name.clone(),
            worker.clone().unwrap_or_else(|| "the farm".into()),
            total.to_string(),
            in_use.to_string(),
            reserved.to_string(),
            note.unwrap_or_default(),
        ]);
    }
    table.lines_or("There are no counted resources. `tally resources set NAME COUNT` adds one.")
}
