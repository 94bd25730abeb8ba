//! `tally serve`.

use std::mem::replace;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use tally_service::{Config, Leader, Overrides, Standby};
use tokio::signal::unix::{Signal, SignalKind};
use tokio::time::sleep;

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
    let mut signals = StopSignals::catch()?;
    let hangup = catch(SignalKind::hangup())?;
    let mut server = Server::bind(config)?;
    let ended = tokio::select! {
        ended = take_turns(&mut server, hangup) => ended,
        () = signals.next() => {
            tracing::info!("shutting down");
            Ok(())
        }
    };
    server.stop().await;
    ended
}

/// Leads, or with failover stands by whenever another service does. It ends only with an error.
async fn take_turns(server: &mut Server, mut hangup: Signal) -> Result {
    let mut standby = Standby::new(&server.config).map_err(Failure::bad_input)?;
    let mut has_served = false;
    loop {
        if let Some(standby) = &mut standby {
            has_served |= stand_by(standby, server).await;
        }
        let service = match server.lead().await {
            Ok(service) => service,
            Err(error) if standby.is_some() && error.is_beaten() => continue,
            // What cannot be reached now was fine at the start, or for another service.
            Err(error) if has_served && error.may_pass() => {
                tracing::error!("cannot take over: {error}");
                sleep(Duration::from_secs(1)).await;
                continue;
            }
            Err(error) => return Err(Failure::failed(error)),
        };
        has_served = true;
        let data_dir = server.config.data_dir.display();
        output::line(format!("Tally is serving {} from {data_dir}", server.url))?;
        loop {
            tokio::select! {
                () = service.deposed() => break,
                // The service logs what comes of it.
                _ = hangup.recv() => drop(service.reload_policy().await),
            }
        }
        tracing::warn!("another service has taken over");
        server.step_down().await;
    }
}

/// Follows the leader until there is none, and says whether there was one.
async fn stand_by(standby: &mut Standby, server: &mut Server) -> bool {
    let (mut followed, mut has_followed) = (None, false);
    let follow = |leader: Option<Leader>| {
        if leader != followed {
            followed.clone_from(&leader);
            server.follow(leader);
        }
        if followed.is_some() && !replace(&mut has_followed, true) {
            drop(output::line(format!("Tally is standing by at {}", server.url)));
        }
    };
    standby.vacancy(follow).await;
    has_followed
}
