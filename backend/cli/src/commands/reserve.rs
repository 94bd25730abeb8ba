//! `tally reserve`.

use tally_model::failure::{Failure, Result};
use tally_model::units::Span;
use tally_model::{ReservationId, Timestamp};
use tally_protocol::api::{NewReservation, Reservation};

use crate::commands::{name, name_and_count, time};
use crate::connection::Connection;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
#[command(group = clap::ArgGroup::new("end").required(true))]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The project that it is reserved for
    #[arg(long, required = true, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    /// The worker to set aside, or with --resource, the worker that has the resource
    #[arg(long, group = "what", value_name = "NAME", value_parser = name)]
    worker: Option<String>,
    /// The counted resource to set aside: all of it, or this many
    #[arg(long, group = "what", value_name = "NAME[=N]", value_parser = name_and_count)]
    resource: Option<(String, Option<u32>)>,
    /// How long the reservation lasts, such as 2h
    #[arg(long = "for", group = "end", value_name = "DURATION")]
    span: Option<Span>,
    /// When the reservation ends, such as 2030-01-31T18:00, in UTC unless it has an offset
    #[arg(long, group = "end", value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the reservations that have not ended
    List(Common),
    /// End a reservation now
    Release {
        /// The reservation to end, by the id that `tally reserve list` shows
        id: ReservationId,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    match args.command {
        None => reserve(args).await,
        Some(Command::List(Common { format, connection })) => {
            let all = connection.client()?.list_reservations().await?;
            format.print(&all, |all| describe(all))
        }
        Some(Command::Release { id, common: Common { format, connection } }) => {
            let ended = connection.client()?.release(id).await?;
            format.print(&ended, |ended| vec![format!("Released reservation {id}: {ended}.")])
        }
    }
}

async fn reserve(Args { project, worker, resource, span, until, common, .. }: Args) -> Result {
    let until = until.or(span.map(|span| Timestamp::now() + span.0));
    let (project, until) =
        project.zip(until).ok_or_else(|| Failure::bad_input("name a project, and an end"))?;
    let (resource, count) = resource.unzip();
    let new = NewReservation { project, worker, resource, count: count.flatten(), until };
    let made = common.connection.client()?.reserve(&new).await?;
    common.format.print(&made, |made| {
        vec![format!("Reservation {}: {made}, until {} UTC.", made.id, output::time(made.until))]
    })
}

fn describe(reservations: &[Reservation]) -> Vec<String> {
    let mut table =
        Table::new(&[">ID", "PROJECT", "WORKER", "RESOURCE", ">COUNT", "UNTIL (UTC)", ">LEFT"]);
    for Reservation { id, project, worker, resource, count, until } in reservations {
        table.row([
            id.to_string(),
            project.clone().unwrap_or_else(|| "(another)".into()),
            or_dash(worker.as_ref()),
            or_dash(resource.as_ref()),
            or_dash(*count),
            output::time(*until),
            Span(until.since(Timestamp::now())).to_string(),
        ]);
    }
    table.lines_or("There are no reservations.")
}
