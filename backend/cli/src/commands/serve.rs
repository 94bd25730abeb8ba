//! `tally serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use tally_service::{Config, Overrides};
use tokio::signal::unix::SignalKind;

use crate::daemon::{Logging, StopSignals, allow_many_connections, catch};
use crate::failure::{Failure, Result};
use crate::output;
use crate::server::Server;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to keep state, files and tokens [default: TALLY_DATA_DIR, else ~/.local/share/tally]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The address to listen on; port 0 picks a free one [default: 127.0.0.1:7878]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Keep state in PostgreSQL; pass a URL with a password as TALLY_DATABASE_URL instead
    /// [default: SQLite in the data directory]
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
    /// Read settings from this TOML file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The scoring policy [default: resource-aware]
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    #[command(flatten)]
    logging: Logging,
}

pub(crate) async fn run(args: Args) -> Result {
    let Args { data_dir, listen, database_url, config, policy, logging } = args;
    logging.start();
    allow_many_connections();
    let overrides = Overrides { data_dir, listen, database_url, policy };
    let config = Config::load(config.as_deref(), overrides).map_err(Failure::bad_input)?;
    let data_dir = config.data_dir.clone();
    let mut signals = StopSignals::catch()?;
    let mut hangup = catch(SignalKind::hangup())?;
    let server = tokio::select! {
        server = Server::start(config) => server?,
        () = signals.next() => return Ok(()),
    };
    output::line(format!("Tally is serving {} from {}", server.url, data_dir.display()))?;
    loop {
        tokio::select! {
            () = signals.next() => break,
            // The service logs what comes of it.
            _ = hangup.recv() => drop(server.service.reload_policy().await),
        }
    }
    tracing::info!("shutting down");
    server.stop().await;
    Ok(())
}
