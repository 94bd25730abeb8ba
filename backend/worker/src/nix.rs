//! What all kinds of Nix work share: the store, connections to it, and a way to run Nix's programs.

mod abilities;
mod build;
mod build_users;
mod copies;
mod cores;
mod earlier_outputs;
mod inventory;
mod own_paths;
mod own_store;
mod peer;
mod sandbox;
mod session;
mod setup;
mod substitute;
mod transfer;
mod watch;

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tally_client::Client;
use tally_model::units::{Size, Span};
use tally_model::worker::WorkerInfo;
use tally_nix::copy::Puller;
use tally_nix::tools::Tools;
use tally_protocol::nix::Uploader;

pub(crate) use build::quiet_settings;
pub(crate) use session::Session;
pub(crate) use setup::{Installation, one_line, state_dir, store_dir};

use crate::attempt::Attempt;
use crate::disk::Place;
use crate::error::Failure;
use crate::relay::Link;
use crate::supervisor::{Exit, Program, Stream, Supervisors};
use crate::{Config, host};
use copies::KeptCopies;
use cores::Cores;
use inventory::Inventory;
use own_paths::OwnPaths;
use session::Sessions;
use watch::Budget;

/// The worker's Nix.
pub(crate) struct Nix {
    /// Makes the command lines for [`Nix::program`].
    pub(crate) tools: Tools,
    pub(crate) client: Client,
    /// The disk with the store's paths, as far as the worker can tell.
    pub(crate) store_place: Place,
    /// A directory of the worker's own, in which Nix keeps its caches.
    pub(crate) state_dir: PathBuf,
    /// The copies of store paths that the worker needs to replace and may not.
    pub(crate) kept_copies: KeptCopies,
    /// Whether it may replace a copy that it did not put in the store.
    is_private: bool,
    ledger: String,
    supervisors: Arc<Supervisors>,
    sessions: Arc<Sessions>,
    inventory: Inventory,
    puller: Puller,
    own_paths: OwnPaths,
    /// Whether nobody else uses the store.
    owns_store: bool,
    budget: Budget,
    cores: Cores,
    /// Whether the other load of this host counts against a build's cores.
    heeds_host: bool,
    generation: AtomicU64,
}

impl Nix {
    pub(crate) fn new(
        installation: Installation,
        config: &Config,
        info: &WorkerInfo,
        client: Client,
        supervisors: Arc<Supervisors>,
    ) -> Self {
        let cgroup = supervisors.cgroup().cloned();
        let sessions = Arc::new(Sessions::new(&installation, info, cgroup, config.cgroups));
        let far = installation.link().map(|link| link.vitals.read());
        let cores = far.map_or_else(host::cores, |far| far.cores.unwrap_or(info.slots));
        let clock_ahead_secs = far.and_then(|far| far.clock_ahead_secs);
        let Installation { tools, store_place, state_dir, owns_store, is_private, .. } =
            installation;
        Self {
            puller: Puller::new(client.clone(), state_dir.join("downloads"), config.can_fetch),
            own_paths: OwnPaths::open(state_dir.join("own-paths"), clock_ahead_secs),
            tools,
            client,
            store_place,
            owns_store,
            state_dir,
            kept_copies: KeptCopies::default(),
            is_private,
            ledger: info.ledger.clone(),
            supervisors,
            sessions,
            inventory: Inventory::default(),
            budget: Budget::new(config.memory_bytes),
            cores: Cores::new(cores, info.slots, config.build_cores),
            heeds_host: config.memory_bytes.is_none() && far.is_none(),
            generation: AtomicU64::new(0),
        }
    }

    /// The same Nix with a new store in a directory, for fetching and evaluating only.
    pub(crate) fn with_new_store(&self, directory: &Path, can_fetch: bool) -> Self {
        let tools = self.tools.clone().with_store(directory.join("store").to_string_lossy());
        Self {
            puller: Puller::new(self.client.clone(), directory.join("downloads"), can_fetch),
            own_paths: OwnPaths::open(directory.join("own-paths"), None),
            sessions: Arc::new(self.sessions.for_store(tools.clone())),
            tools,
            client: self.client.clone(),
            store_place: Place::Here(directory.into()),
            owns_store: true,
            state_dir: self.state_dir.clone(),
            kept_copies: KeptCopies::default(),
            is_private: true,
            ledger: self.ledger.clone(),
            supervisors: self.supervisors.clone(),
            inventory: Inventory::default(),
            budget: Budget::new(None),
            cores: Cores::new(1, 1, None),
            heeds_host: false,
            generation: AtomicU64::new(0),
        }
    }

    /// The connection to its machine, if the worker is a relay.
    pub(crate) fn link(&self) -> Option<&Arc<Link>> {
        self.sessions.access.link()
    }

    /// A connection for one attempt. What [`Nix::pull`] gets through it, and what is added to its
    /// temporary roots, is safe from the garbage collector until it is dropped.
    pub(crate) async fn session(&self) -> Result<Session, Failure> {
        self.sessions.take().await.map_err(Failure::cannot_at_all("open its Nix store"))
    }

    /// How to run one of [`Nix::tools`]' command lines: as the worker's user, in its environment
    /// less its secrets, and with the standard output apart from the log.
    pub(crate) fn program(&self, argv: impl IntoIterator<Item = impl Into<OsString>>) -> Program {
        Program {
            argv: argv.into_iter().map(|word| word.into().to_string_lossy().into()).collect(),
            env: environment(&self.tools),
            directory: self.state_dir.clone(),
            user: None,
            separation: None,
            splits_output: true,
        }
    }

    /// Runs a program under a supervisor, until it ends, `limit` passes or the attempt is halted.
    ///
    /// `listen` gets what it writes; nothing goes to the attempt's log by itself. The caller
    /// enters the stage, and [`Exit::check`] tells how the program ended.
    pub(crate) async fn run(
        &self,
        program: Program,
        limit: Option<Span>,
        attempt: &Attempt,
        listen: impl FnMut(Stream, &[u8]),
    ) -> Result<Exit, Failure> {
        let exit = self.supervisors.run(program, limit, attempt, listen).await;
        self.note_change();
        exit
    }

    /// Names the attempt to the service, which lets it add what only that attempt may.
    pub(crate) fn uploader(&self, attempt: &Attempt) -> Uploader {
        Uploader {
            attempt: Some(attempt.id),
            ledger: Some(self.ledger.clone()),
            ..Uploader::default()
        }
    }

    /// A number that changes whenever the worker may have changed the store.
    pub(crate) fn generation(&self) -> u64 {
        self.generation.load(Ordering::Relaxed)
    }

    fn note_change(&self) {
        self.generation.fetch_add(1, Ordering::Relaxed);
    }

    /// Removes about this much of what nothing keeps. In a shared store, that is only what the
    /// worker has added.
    pub(crate) async fn collect_garbage(&self, max_bytes: u64) -> Result<(), String> {
        self.sessions.close_idle().await;
        let mut daemon = self.sessions.open_unmeasured().await?;
        let collected = match self.owns_store {
            true => daemon.connection.collect_garbage(max_bytes).await,
            false => self.own_paths.collect(&mut daemon.connection, max_bytes).await,
        };
        self.note_change();
        daemon.close().await;
        let collected = collected.map_err(|error| error.to_string())?;
        if collected.paths > 0 {
            let (paths, size) = (collected.paths, Size(collected.bytes));
            tracing::info!("removed {paths} unused paths ({size}) from the Nix store");
        }
        Ok(())
    }

    pub(crate) async fn shut_down(&self) {
        tokio::join!(self.sessions.close_idle(), self.inventory.close());
    }
}

/// A fixed-output derivation can ask for any variable of Nix's, so those stay out that may hold a
/// secret of the worker's, or of a service that was started beside it.
pub(crate) fn environment(tools: &Tools) -> BTreeMap<String, String> {
    const SECRETS: [&str; 4] =
        ["CREDENTIALS_DIRECTORY", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "PGPASSWORD"];
    let variables = env::vars_os().chain(tools.environment().iter().cloned());
    variables
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .filter(|(name, _)| !name.starts_with("TALLY_") && !SECRETS.contains(&name.as_str()))
        .collect()
}
