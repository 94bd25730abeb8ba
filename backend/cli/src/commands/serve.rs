//! `tally serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use tally_api::{Role, Server};
use tally_model::failure::{Failure, Result};
use tally_service::{Config, Overrides};
use tokio::signal::unix::SignalKind;

use crate::daemon::{Logging, StopSignals, allow_many_connections, catch};
use crate::output;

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

impl Args {
    pub(super) fn config(&self) -> Result<Config> {
        let (data_dir, listen) = (self.data_dir.clone(), self.listen);
        let (database_url, policy) = (self.database_url.clone(), self.policy.clone());
        let overrides = Overrides { data_dir, listen, database_url, policy };
        Config::load(self.config.as_deref(), overrides).map_err(Failure::bad_input)
    }
}

pub(crate) async fn run(args: Args) -> Result {
    args.logging.start();
    allow_many_connections();
    let config = args.config()?;
    let mut signals = StopSignals::catch()?;
    let hangup = catch(SignalKind::hangup())?;
    let mut server = Server::bind(config, tally_web::router)?;
    let report = |role, server: &Server| {
        let (url, data_dir) = (server.url(), server.data_dir().display());
        drop(output::line(match role {
            Role::Leader => format!("Tally is serving {url} from {data_dir}"),
            Role::Standby => format!("Tally is standing by at {url}"),
        }));
    };
    let ended = tokio::select! {
        failure = server.run(hangup, report) => Err(failure),
        () = signals.next() => {
            tracing::info!("shutting down");
            Ok(())
        }
    };
    server.stop().await;
    ended
}
