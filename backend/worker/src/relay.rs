//! A worker that drives the Nix daemon of another machine, which needs nothing of Tally.
//!
//! It is online only while it has a connection to that machine. When that is lost, it reports its
//! attempts lost and leaves, and it starts again once the machine answers.

mod link;
mod vitals;

use std::convert::Infallible;
use std::future;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tally_client::Client;
use tally_nix::machines::Machine;
use tokio::sync::watch;
use tokio::time::sleep;

pub(crate) use link::{Link, Obedience};
pub(crate) use vitals::Vitals;

use crate::{Config, Stop, WorkerError, nix};

const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_delay(Duration::from_secs(15))
    .without_max_times();

pub(crate) async fn run(
    config: &Config,
    machine: &Machine,
    shared: &Client,
    mut stop: watch::Receiver<Stop>,
) -> Result<(), WorkerError> {
    config.offer()?;
    loop {
        let link = tokio::select! {
            link = connect(config, machine) => Arc::new(link?),
            Ok(_) = stop.wait_for(|stop| *stop != Stop::No) => return Ok(()),
        };
        let own_stop = watch::Sender::new(Stop::No);
        let working = crate::work(config.clone(), Some(link.clone()), shared, own_stop.subscribe());
        let ended = tokio::select! {
            ended = working => ended,
            never = pass_on(stop.clone(), &link, &own_stop) => match never {},
        };
        // A start that fails may be the first to notice the loss.
        let is_lost = link.is_lost() || (ended.is_err() && link.turns_out_lost().await);
        if !is_lost {
            return ended;
        }
    }
}

/// Tries until the machine answers, and logs each new reason why it does not.
async fn connect(config: &Config, machine: &Machine) -> Result<Link, WorkerError> {
    let (directory, mut last_reason) = (nix::state_dir(config)?, None);
    let mut backoff = BACKOFF.build();
    loop {
        match Link::open(&machine.address, &directory).await {
            Err(WorkerError::Unreachable(why)) => {
                if last_reason.replace(why.clone()) != last_reason {
                    tracing::warn!("{why}; this worker keeps trying");
                }
            }
            opened => return opened,
        }
        sleep(backoff.next().unwrap_or_default()).await;
    }
}

/// Tells the worker what it is told from outside, and stops it at once if the link is lost.
async fn pass_on(
    mut outside: watch::Receiver<Stop>,
    link: &Link,
    worker: &watch::Sender<Stop>,
) -> Infallible {
    outside.mark_changed();
    loop {
        tokio::select! {
            Ok(()) = outside.changed() => worker.send_replace(*outside.borrow()),
            () = link.lost() => break,
        };
    }
    tracing::warn!("{}; this worker is offline until that is back", link.loss());
    worker.send_replace(Stop::Now);
    future::pending().await
}
