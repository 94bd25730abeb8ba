//! `tally cache`.

use std::time::Duration;

use axum::http::Uri;
use serde::Serialize;
use tally_model::failure::{Failure, Result};
use tally_protocol::nix::{CacheInfo, Verification, VerificationQuery};

use crate::connection::Connection;
use crate::output::Format;

/// The service reads at least one whole NAR before it answers.
const BATCH_TIMEOUT: Duration = Duration::from_hours(1);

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
    /// Read every NAR, and drop the paths that are lost or damaged, so that they are made again
    Verify {
        #[command(flatten)]
        format: Format,
        #[command(flatten)]
        connection: Connection,
    },
}

#[derive(Serialize)]
struct Substituter {
    url: String,
    #[serde(flatten)]
    info: CacheInfo,
}

pub(crate) async fn run(args: Args) -> Result {
    if let Some(Command::Verify { format, connection }) = args.command {
        return verify(format, connection).await;
    }
    let client = args.connection.client()?;
    let info = client.describe_cache().await?;
    let address: Uri = client.url().parse().map_err(Failure::bad_input)?;
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    let substituter = Substituter { url: client.substituter_url(), info };
    args.format.print(&substituter, |Substituter { url, info }| {
        let keys = [std::slice::from_ref(&info.public_key), &info.extra_public_keys].concat();
        let mut lines = vec![
            "Add to /etc/nix/nix.conf, and restart the Nix daemon:".into(),
            format!("  extra-substituters = {url}"),
            format!("  extra-trusted-public-keys = {}", keys.join(" ")),
        ];
        if !info.public {
            lines.extend([
                String::new(),
                "The cache is private. Add to /etc/nix/netrc, which only root should read:".into(),
                format!("  machine {host} login tally password TOKEN"),
                "`tally token create --role viewer --project NAME` makes a TOKEN for a project's paths.".into(),
            ]);
        }
        lines
    })
}

async fn verify(format: Format, connection: Connection) -> Result {
    let (client, mut all) = (connection.client()?, Verification::default());
    loop {
        let query = VerificationQuery { after: all.next.take() };
        let batch = client.verify_paths(&query).timeout(BATCH_TIMEOUT).await?;
        all.checked += batch.checked;
        all.dropped.extend(batch.dropped);
        all.next = batch.next;
        if all.next.is_none() {
            break;
        }
    }
    all.dropped.sort_unstable();
    format.print(&all, |Verification { checked, dropped, .. }| match dropped.as_slice() {
        [] => vec![format!("Of {checked} NARs, none is lost or damaged.")],
        paths => paths.iter().map(ToString::to_string).collect(),
    })?;
    let dropped = match all.dropped.len() {
        0 => return Ok(()),
        1 => "1 path".into(),
        count => format!("{count} paths"),
    };
    Err(Failure::failed(format!(
        "dropped {dropped} from the cache; each is built or uploaded again when it is next wanted"
    )))
}
