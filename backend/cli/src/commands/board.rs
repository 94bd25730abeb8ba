//! `tally board`.

use serde::Serialize;
use tally_client::Client;
use tally_model::failure::Result;

use crate::connection::Connection;
use crate::output::Format;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Serialize)]
struct Link {
    url: String,
}

pub(crate) async fn run(args: Args) -> Result {
    let url = login_link(&args.connection.client()?).await?;
    args.format.print(&Link { url }, |link| vec![link.url.clone()])
}

pub(crate) async fn login_link(client: &Client) -> Result<String> {
    let link = client.create_login_link().await?;
    Ok(format!("{}{}", client.url(), link.path))
}
