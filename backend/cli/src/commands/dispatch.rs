//! `tally dispatch`.

use tally_model::JobId;
use tally_model::failure::Result;
use tally_protocol::api::Dispatch;

use crate::commands::name;
use crate::connection::Connection;
use crate::output::Format;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The job's id
    job: JobId,
    /// The worker's name
    #[arg(value_parser = name)]
    worker: String,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(Args { job, worker, format, connection }: Args) -> Result {
    let to = Dispatch { worker };
    let dispatched = connection.client()?.dispatch_job(job, &to).await?;
    format.print(&dispatched, |_| vec![format!("Dispatched job {job} to {}.", to.worker)])
}
