//! `tally worker --machines`: a worker for each of Nix's remote builders, all in one process.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;
use tally_client::Client;
use tally_model::failure::{Failure, Result};
use tally_nix::machines::{self, Machine};
use tally_worker::{Config, Stop, WorkerError};
use tokio::sync::watch;
use tokio::time::timeout;
use tracing::Instrument;

/// How long a machine whose Nix cannot be used is left alone, while the others go on.
const PAUSE: Duration = Duration::from_secs(30);

/// The machines of a file, each named after its host. A host's further lines get a number.
pub(super) fn named(file: &Path, prefix: Option<&str>) -> Result<Vec<(String, Machine)>> {
    let machines = machines::read(file).map_err(Failure::bad_input)?;
    if machines.is_empty() {
        return Err(Failure::bad_input(format!(
            "{} lists no machine that takes builds",
            file.display()
        )));
    }
    let mut lines = HashMap::<String, u32>::new();
    let name = |machine: Machine| {
        let host = match prefix {
            Some(prefix) => format!("{prefix}-{}", machine.address),
            None => machine.address.to_string(),
        };
        match *lines.entry(host.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => (host, machine),
            number => (format!("{host}+{number}"), machine),
        }
    };
    Ok(machines.into_iter().map(name).collect())
}

/// Returns once all have ended. That is an error if one ended with an error other than its removal,
/// or if all were removed.
pub(super) async fn run(
    configs: Vec<Config>,
    client: &Client,
    stop: &watch::Receiver<Stop>,
) -> std::result::Result<(), WorkerError> {
    let run = |config: Config| {
        let span = tracing::error_span!("worker", name = config.name);
        keep_running(config, client, stop.clone()).instrument(span)
    };
    let ends = join_all(configs.into_iter().map(run)).await.into_iter();
    let rank = |end: &std::result::Result<(), WorkerError>| match end {
        Err(WorkerError::Removed(_)) => 0,
        Ok(()) => 1,
        Err(_) => 2,
    };
    ends.max_by_key(rank).unwrap_or(Ok(()))
}

async fn keep_running(
    config: Config,
    client: &Client,
    mut stop: watch::Receiver<Stop>,
) -> std::result::Result<(), WorkerError> {
    let mut last_reason = None;
    loop {
        match tally_worker::run(config.clone(), client.clone(), stop.clone()).await {
            Err(WorkerError::Nix(why)) => {
                if last_reason.replace(why.clone()) != last_reason {
                    tracing::error!("{why}; this worker keeps trying");
                }
            }
            // A superuser has drained it. It comes back paused, so that they can resume it.
            Ok(()) if *stop.borrow() == Stop::No => continue,
            ended => return ended.inspect_err(|error| tracing::error!("{error}")),
        }
        if timeout(PAUSE, stop.wait_for(|stop| *stop != Stop::No)).await.is_ok() {
            return Ok(());
        }
    }
}
