//! `tally worker`.

mod machines;
mod sharing;

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{io, thread};

use tally_client::Client;
use tally_model::Label;
use tally_model::failure::{Failure, Result};
use tally_model::units::{Size, Span};
use tally_nix::machines::{Address, Machine};
use tally_protocol::poll::MAX_SLOTS;
use tally_worker::{Config, NixChoice, Stop, WorkerError};
use tokio::sync::watch;

use crate::commands::{each_once, labels, name};
use crate::connection::Connection;
use crate::daemon::{Logging, StopSignals, allow_many_connections, own_program};
use crate::nix;

/// How long to wait for the files of a service that was started at the same moment.
const START_GRACE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The worker's name, unique in the farm. With --machines, what each name begins with
    /// [default: the name of the host that builds]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// How many cores' worth of jobs it runs at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SLOTS)))]
    slots: Option<u32>,
    /// Offer this much memory, such as 8GiB, and disregard the host's other load
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    memory: Option<Size>,
    /// A system that it builds for; may be repeated [default: those of its Nix, else the host's]
    #[arg(long = "system", value_name = "NAME", value_parser = name)]
    systems: Vec<String>,
    /// A feature that it has, besides those of its Nix; may be repeated
    #[arg(long = "feature", value_name = "NAME", value_parser = name)]
    features: Vec<String>,
    /// Take only builds that require this feature; may be repeated
    #[arg(long = "mandatory-feature", value_name = "NAME", value_parser = name)]
    mandatory_features: Vec<String>,
    /// Something of its own that jobs take turns with, such as gpu=4; may be repeated
    #[arg(long = "resource", value_name = "NAME=N", value_parser = sharing::resource)]
    resources: Vec<(String, u32)>,
    /// A number or text for the policy's rules to read, such as price=0.5; may be repeated
    #[arg(long = "label", value_name = "NAME=VALUE", value_parser = Label::parse_pair)]
    labels: Vec<(String, Label)>,
    /// The NIX_BUILD_CORES of every build [default: the cores that are idle when it starts]
    #[arg(long, value_name = "N", conflicts_with = "no_nix")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SLOTS)))]
    cores: Option<u32>,
    /// Do Nix work in this store: `auto` for the system's, a directory, or ssh-ng://HOST to be a
    /// relay for that machine [default: the system's, if it is usable]
    #[arg(long, value_name = "URI", value_parser = nix::store_uri)]
    nix_store: Option<String>,
    /// Be a relay for each machine in this list of Nix's, such as /etc/nix/machines
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["nix_store", "no_nix", "slots", "systems", "memory", "resources", "idle_exit"])]
    machines: Option<PathBuf>,
    /// Nobody else uses its Nix store, so it may remove all garbage there [default: if it created
    /// the store]
    #[arg(long, conflicts_with = "no_nix")]
    own_store: bool,
    /// Do no Nix work
    #[arg(long, conflicts_with_all = ["nix_store", "no_commands"])]
    no_nix: bool,
    /// Run no commands, only Nix work
    #[arg(long)]
    no_commands: bool,
    /// Fetch no flakes, and take what upstreams have through the farm's cache
    #[arg(long)]
    no_fetch: bool,
    /// With less free disk space than this, take no work and collect garbage [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    min_free: Option<Size>,
    /// Collect garbage until this much is free [default: twice --min-free]
    #[arg(long, value_name = "SIZE")]
    max_free: Option<Size>,
    /// Its speed on one core. With --machines, that of a speed factor of 1 [default: measured here
    /// at the start, but unknown for one relay]
    #[arg(long, value_name = "SCORE", value_parser = above_zero)]
    cpu_score: Option<f64>,
    /// How much of its jobs' inputs and outputs it keeps on disk
    #[arg(long, value_name = "SIZE", default_value = "10GiB")]
    cache_size: Size,
    /// Run the commands of all projects as this one user, which needs root [default: a user for
    /// each project when root, else its own user]
    #[arg(long, value_name = "USER")]
    job_user: Option<String>,
    /// Add a project's id to this number for the id of its user [default: 2100000000]
    #[arg(long, value_name = "UID", conflicts_with = "job_user")]
    #[arg(value_parser = clap::value_parser!(u32).range(1000..i64::from(u32::MAX)))]
    job_uid_base: Option<u32>,
    /// Run members' commands even as its own user, and their builds even without Nix's sandbox
    #[arg(long)]
    trust_submitters: bool,
    /// Use no control groups, even where it could
    #[arg(long)]
    no_cgroups: bool,
    /// Leave, with status 0, once it has had no work for this long
    #[arg(long, value_name = "TIME", value_parser = some_time)]
    idle_exit: Option<Span>,
    /// Stop at once when standard input closes, so as never to outlive the parent process
    #[arg(long, hide = true)]
    stop_with_stdin: bool,
    #[command(flatten)]
    logging: Logging,
    #[command(flatten)]
    borrowing: sharing::Borrowing,
    #[command(flatten)]
    pub(super) connection: Connection,
}

fn memory(text: &str) -> std::result::Result<Size, String> {
    match text.parse()? {
        Size(bytes) if bytes < 1 << 20 => Err("that is under 1 MiB; write it like 8GiB".into()),
        size => Ok(size),
    }
}

fn some_time(text: &str) -> std::result::Result<Span, String> {
    match text.parse()? {
        Span(time) if time.is_zero() => Err("expected a time above zero, such as 10s".into()),
        span => Ok(span),
    }
}

fn above_zero(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("expected a number above zero")
}

impl Args {
    /// The settings of each worker that these flags ask for.
    pub(super) fn configs(&self) -> Result<Vec<Config>> {
        if let Some(file) = &self.machines {
            let machines = machines::named(file, self.name.as_deref())?.into_iter();
            let config = |(name, machine)| self.config(name, NixChoice::Relay(Box::new(machine)));
            return machines.map(config).collect();
        }
        let address = self.nix_store.as_deref().map(Address::of_store).transpose();
        let address = address.map_err(Failure::bad_input)?.flatten();
        // Only Linux lets a worker watch over processes, so elsewhere it is its own machine's relay.
        let is_relay_here = !cfg!(target_os = "linux") && !self.no_nix;
        let address = address.or(is_relay_here.then(|| Address::here(self.nix_store.clone())));
        let far = address.as_ref().filter(|it| !it.is_here()).map(ToString::to_string);
        let name = self.name.clone().or(far).unwrap_or_else(tally_worker::host_name);
        let nix = match (address, &self.nix_store) {
            (Some(address), _) => NixChoice::Relay(Box::new(Machine::at(address))),
            (None, Some(uri)) => NixChoice::Store(uri.clone()),
            (None, None) if self.no_nix => NixChoice::Off,
            (None, None) => NixChoice::IfPresent,
        };
        Ok(vec![self.config(name, nix)?])
    }

    fn config(&self, name: String, nix: NixChoice) -> Result<Config> {
        Ok(Config {
            state_dir: self.connection.data_dir().join("workers").join(directory_name(&name)),
            name,
            slots: self.slots,
            memory_bytes: self.memory.map(|memory| memory.0),
            systems: self.systems.clone(),
            features: self.features.clone(),
            mandatory_features: self.mandatory_features.clone(),
            resources: each_once("the resource", self.resources.clone())?,
            labels: labels(self.labels.clone())?,
            build_cores: self.cores,
            owner: self.borrowing.owner(),
            runs_commands: !self.no_commands && !matches!(nix, NixChoice::Relay(_)),
            nix,
            can_fetch: !self.no_fetch,
            min_free_bytes: self.min_free.map(|size| size.0),
            max_free_bytes: self.max_free.map(|size| size.0),
            cpu_score: self.cpu_score,
            cache_bytes: self.cache_size.0,
            job_user: self.job_user.clone(),
            job_uid_base: self.job_uid_base,
            trusts_submitters: self.trust_submitters,
            owns_store: self.own_store,
            cgroups: !self.no_cgroups,
            idle_exit: self.idle_exit.map(|span| span.0),
            supervisor: vec![own_program()?.into(), "supervise".into()],
        })
    }
}

pub(crate) async fn run(args: Args) -> Result {
    args.logging.start();
    let client = find_service(&args.connection).await?;
    let mut configs = args.configs()?;
    let stop = watch::Sender::new(Stop::No);
    let stopped = stop.subscribe();
    if args.stop_with_stdin {
        let stop = stop.clone();
        // Tokio's standard input would keep the runtime from ending.
        thread::spawn(move || {
            drop(io::copy(&mut io::stdin(), &mut io::sink()));
            stop.send_replace(Stop::Now);
        });
    }
    tokio::spawn(obey(StopSignals::catch()?, stop));
    let ended = if args.machines.is_some() {
        allow_many_connections();
        machines::run(configs, &client, &stopped).await
    } else {
        tally_worker::run(configs.remove(0), client, stopped).await
    };
    ended.map_err(|error| match error {
        WorkerError::Removed(_) => Failure::removed(error),
        _ => Failure::failed(error),
    })
}

async fn find_service(connection: &Connection) -> Result<Client> {
    let start = Instant::now();
    while !connection.is_announced() && start.elapsed() < START_GRACE {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    connection.worker_client()
}

async fn obey(mut signals: StopSignals, stop: watch::Sender<Stop>) {
    signals.next().await;
    stop.send_modify(|stop| {
        if matches!(stop, Stop::No) {
            *stop = Stop::Drain;
        }
    });
    signals.next().await;
    stop.send_replace(Stop::Now);
}

/// One part of a path, and a different one for each name.
fn directory_name(worker: &str) -> String {
    let escaped = worker.replace('%', "%25").replace('/', "%2F");
    escaped.strip_prefix('.').map_or(escaped.clone(), |rest| format!("%2E{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_lead_out_of_the_data_directory() {
        let directories = ["a.example", "..", "/etc", "%2Fetc"].map(directory_name);
        assert_eq!(directories, ["a.example", "%2E.", "%2Fetc", "%252Fetc"]);
    }
}
