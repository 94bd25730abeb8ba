//! The Tally worker, which polls for jobs, runs and measures them.
//!
//! | Module | Holds |
//! |---|---|
//! | `polling` | The one call to the service: what goes into it, and when |
//! | `ledger` | The identity, attempts and results that outlive a restart |
//! | `enrol`, `credentials` | Getting the credential with which all other calls are made; where it may go |
//! | `owner`, `programs` | Whether a borrowed machine is in use; which programs commands would find |
//! | `attempt`, `log`, `metrics` | What every kind of work reports |
//! | `executor` | The interface between the poll loop and each kind of work |
//! | `command` | The executor of commands: prefetch, build, upload |
//! | `user` | Who runs commands: a user for each project, where the worker is root |
//! | `nix` | The store and what Nix work shares; the executors of builds and substitutions |
//! | `relay` | The SSH connection of a worker whose Nix is on another machine |
//! | `flake` | The executor of fetches and evaluations |
//! | `disk` | The floor of free space, and collecting garbage below it |
//! | `blobs`, `transfer` | The local cache, and the way to the service's |
//! | `supervisor`, `cgroup`, `processes` | Starting, measuring and ending processes |
//! | `doctor` | Looking a host over, without working on it |

// Elsewhere a worker is a relay, and what only a supervisor calls goes unused.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod attempt;
mod blobs;
mod cgroup;
mod command;
mod config;
mod credentials;
mod disk;
mod doctor;
mod enrol;
mod error;
mod executor;
mod flake;
mod host;
mod ledger;
mod log;
mod metrics;
mod nix;
mod owner;
mod polling;
mod processes;
mod programs;
mod relay;
mod retry;
mod room;
mod supervisor;
mod sys;
mod transfer;
mod tree;
mod user;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tally_client::Client;
use tally_model::finding::{Findings, Verdict};
use tokio::sync::watch;

pub use config::{BusyCommand, Config, NixChoice, Owner};
pub use doctor::examine;
pub use error::WorkerError;
pub use host::host_name;
pub use supervisor::supervise;

use executor::Executors;
use ledger::Ledger;
use metrics::Meter;
use nix::Installation;
use owner::OwnerWatch;
use polling::PollLoop;
use relay::Link;

/// Whether the worker should end, and how soon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stop {
    #[default]
    No,
    /// Finish what has been assigned, send the results, and leave.
    Drain,
    /// End every attempt, report it lost, and leave.
    Now,
}

/// Works for the service until it or `stop` says otherwise. The token of `shared` serves to enrol.
///
/// # Errors
///
/// If the worker cannot start, or the service refuses its token or has removed it. It outlasts any
/// other trouble.
pub async fn run(
    config: Config,
    shared: Client,
    stop: watch::Receiver<Stop>,
) -> Result<(), WorkerError> {
    match config.machine() {
        Some(machine) => relay::run(&config, machine, &shared, stop).await,
        None => work(config, None, &shared, stop).await,
    }
}

/// Works on this machine, or on the one that `link` leads to.
async fn work(
    config: Config,
    link: Option<Arc<Link>>,
    shared: &Client,
    mut stop: watch::Receiver<Stop>,
) -> Result<(), WorkerError> {
    let (config, mut ledger, mut info, users, mut findings) = blocking(move || {
        let (mut info, mut findings) = (config.offer()?, Findings::default());
        let ledger = Ledger::open(&config.state_dir)?;
        info.ledger = ledger.identity().into();
        let users = config.job_users(&mut info, &mut findings)?;
        Ok::<_, WorkerError>((config, ledger, info, users, findings))
    })
    .await?;
    let mut nix = Installation::find(&config, link.as_ref(), None, &mut findings).await?;
    if let Some(nix) = &mut nix {
        nix.add_to(&mut info, &config, &mut findings).await?;
    }
    let shortcomings = findings.0.iter().filter(|finding| finding.verdict != Verdict::Ok);
    shortcomings.for_each(|finding| tracing::warn!("{}", finding.text));
    let own = tokio::select! {
        own = credentials::choose(shared, &ledger, &config.state_dir) => own?,
        Ok(_) = stop.wait_for(|stop| *stop != Stop::No) => return Ok(()),
    };
    let client = own.client.clone();
    let executors = Arc::new(Executors::start(&config, &info, users, nix, &ledger, &client).await?);
    ledger.give_up_unfinished();
    let ended = async {
        let renewal = tokio::select! {
            enrolled = enrol::enrol(&own, &info.name, &ledger) => enrolled?,
            Ok(_) = stop.wait_for(|stop| *stop != Stop::No) => return Ok(()),
        };
        let meter = match &link {
            Some(link) => Meter::far(link.vitals.clone(), config.memory_bytes),
            None => Meter::new(config.memory_bytes, info.slots),
        };
        let owner = OwnerWatch::start(config.owner.as_ref(), &executors);
        let room = room::Room::new(info.slots, config.memory_bytes);
        let polling =
            PollLoop::new((client, renewal), info, ledger, meter, room, owner, executors.clone());
        polling.run(stop, config.idle_exit).await
    };
    let ended = ended.await;
    executors.shut_down().await;
    ended
}

/// Runs file or processor work where it holds up no other task.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this task next.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Locks even after a panic, which should cost one attempt and not the worker.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
