//! `tally cache`.

use axum::http::Uri;
use serde::Serialize;
use tally_protocol::nix::CacheInfo;

use crate::connection::Connection;
use crate::failure::{Failure, Result};
use crate::output::Format;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Serialize)]
struct Substituter {
    url: String,
    #[serde(flatten)]
    info: CacheInfo,
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let info = client.get("/nix/cache", &()).await?;
    let address: Uri = client.url().parse().map_err(Failure::bad_input)?;
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    let substituter = Substituter { url: format!("{}/cache", client.url()), info };
    args.format.print(&substituter, |Substituter { url, info }| {
        let mut lines = vec![
            "Add to /etc/nix/nix.conf, and restart the Nix daemon:".into(),
            format!("  extra-substituters = {url}"),
            format!("  extra-trusted-public-keys = {}", info.public_key),
        ];
        if !info.public {
            lines.extend([
                String::new(),
                "The cache is private. Add to /etc/nix/netrc, which only root should read:".into(),
                format!("  machine {host} login tally password TOKEN"),
                "`tally token create --role viewer` makes a TOKEN.".into(),
            ]);
        }
        lines
    })
}
