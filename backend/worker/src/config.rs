//! A worker's settings, and what it offers the farm because of them.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use tally_model::Labels;
use tally_model::finding::Findings;
use tally_model::record::Ability;
use tally_model::worker::WorkerInfo;
use tally_nix::machines::Machine;
use tally_protocol::poll::Poll;

use crate::command::resource_variable;
use crate::user::JobUsers;
use crate::{WorkerError, host};

/// Whether a worker does Nix work, and in which store.
#[derive(Clone, Debug, PartialEq)]
pub enum NixChoice {
    /// The worker does no Nix work.
    Off,
    /// The worker does Nix work if `nix` is on its `PATH`, and the default store or daemon exists
    /// and trusts it.
    IfPresent,
    /// The worker must do Nix work, in the store with this URI. `auto` is the system's.
    Store(String),
    /// The worker builds with the Nix daemon of this machine, and does nothing else.
    Relay(Box<Machine>),
}

/// Whose machine a worker borrows, and how it tells that they are using it. Either sign will do.
#[derive(Clone, Debug)]
pub struct Owner {
    pub name: String,
    /// The processor load, other than that of attempts, above which the machine counts as in use.
    pub busy_cores: Option<f64>,
    /// A command that says whether the machine is in use.
    pub busy_command: Option<BusyCommand>,
}

/// A script for `sh -c` that exits with 0 while a machine is in use, and with 1 while it is not.
#[derive(Clone, Debug)]
pub struct BusyCommand {
    pub script: String,
    /// The pause between two runs.
    pub interval: Duration,
    /// After this long the script is killed, and the machine counts as in use.
    pub timeout: Duration,
}

/// A worker's settings.
#[derive(Clone, Debug)]
pub struct Config {
    /// Where the worker keeps its ledger, cache and attempts. No two workers share one.
    pub state_dir: PathBuf,
    /// The worker's name, which is unique in the farm.
    pub name: String,
    /// How many cores' worth of jobs it runs at once. Defaults to the cores that it may use.
    pub slots: Option<u32>,
    /// A budget for all its attempts together, which makes it a slice of its host.
    pub memory_bytes: Option<u64>,
    /// The systems that it builds for. If empty, those of its Nix, or else the host's.
    pub systems: Vec<String>,
    /// The features that it has, besides those of its Nix.
    pub features: Vec<String>,
    /// The features that a build must require to come here. They count among `features` too.
    pub mandatory_features: Vec<String>,
    /// How many it has of each counted resource of its own.
    pub resources: BTreeMap<String, u32>,
    /// What the policy's rules may read about it.
    pub labels: Labels,
    /// The `NIX_BUILD_CORES` of every build, if that is not to follow the load.
    pub build_cores: Option<u32>,
    /// Whose machine it is, if the farm only borrows it.
    pub owner: Option<Owner>,
    pub nix: NixChoice,
    /// Whether it runs commands.
    pub runs_commands: bool,
    /// Whether it may fetch flakes, if it does Nix work.
    pub can_fetch: bool,
    /// The free disk space below which it takes no work and collects garbage. Defaults to 1 GiB,
    /// or a tenth of a smaller disk.
    pub min_free_bytes: Option<u64>,
    /// The free disk space at which it stops collecting. Defaults to twice `min_free_bytes`.
    pub max_free_bytes: Option<u64>,
    /// The speed of one core. Defaults to the result of a short benchmark.
    pub cpu_score: Option<f64>,
    /// The size above which it evicts files from its cache.
    pub cache_bytes: u64,
    /// The name or number of one user who runs all commands. Under root, the default is one for
    /// each project.
    pub job_user: Option<String>,
    /// The number that a project's id is added to, for the id of its user.
    pub job_uid_base: Option<u32>,
    /// Whether it runs members' commands and builds even where they could read its own files.
    pub trusts_submitters: bool,
    /// Whether nobody else uses its Nix store, where it cannot tell by itself.
    pub owns_store: bool,
    /// Whether to measure and limit attempts through cgroups, where those are writable.
    pub cgroups: bool,
    /// How long it may be without work before it leaves by itself.
    pub idle_exit: Option<Duration>,
    /// The program and arguments that call [`supervise`](crate::supervise).
    pub supervisor: Vec<OsString>,
}

impl Config {
    /// The machine that it drives, if it is a relay.
    pub(crate) fn machine(&self) -> Option<&Machine> {
        if let NixChoice::Relay(machine) = &self.nix { Some(machine) } else { None }
    }

    /// Checks the settings and fills in their defaults. The ledger's identity is the caller's to set.
    pub(crate) fn offer(&self) -> Result<WorkerInfo, WorkerError> {
        if self.cpu_score.is_some_and(|score| !(score.is_finite() && score > 0.0)) {
            return Err(WorkerError::Config("a worker's CPU score must be above 0".into()));
        }
        if self.memory_bytes == Some(0) {
            return Err(WorkerError::Config("a worker's memory must be above 0".into()));
        }
        if self.nix == NixChoice::Off && !self.runs_commands {
            return Err(WorkerError::Config(
                "a worker must run commands, do Nix work, or both".into(),
            ));
        }
        let machine = self.machine();
        if machine.is_some() && (self.runs_commands || self.owner.is_some()) {
            return Err(WorkerError::Config("a relay runs no commands, and has no owner".into()));
        }
        if machine.is_none() && !cfg!(target_os = "linux") {
            return Err(WorkerError::Config(
                "only Linux can run commands; here a worker needs Nix".into(),
            ));
        }
        if self.min_free_bytes.zip(self.max_free_bytes).is_some_and(|(min, max)| max < min) {
            return Err(WorkerError::Config(
                "a worker's --max-free must be at least its --min-free".into(),
            ));
        }
        let mut variables = HashSet::new();
        let mut names = self.resources.keys().map(|name| resource_variable(name));
        if let Some(variable) = names.find(|variable| !variables.insert(variable.clone())) {
            return Err(WorkerError::Config(format!(
                "two of this worker's resources would both be passed as {variable}; rename one"
            )));
        }
        let listed = machine.iter().flat_map(|machine| &machine.mandatory_features);
        let mandatory_features = distinct(self.mandatory_features.iter().chain(listed));
        let speed_factor = machine.map_or(Some(1.0), |machine| machine.speed_factor);
        let score = |factor| factor * self.cpu_score.unwrap_or_else(host::cpu_score);
        check(WorkerInfo {
            name: self.name.clone(),
            ledger: "unopened".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            slots: self.slots.or(machine.and_then(|it| it.slots)).unwrap_or_else(host::cores),
            systems: if self.systems.is_empty() {
                vec![host::system()]
            } else {
                self.systems.clone()
            },
            features: distinct(self.features.iter().chain(&mandatory_features)),
            mandatory_features,
            runs_commands: self.runs_commands,
            nix: None,
            can_fetch: false,
            is_relay: machine.is_some(),
            superusers_only: Default::default(),
            cpu_score: speed_factor.map(score).or(self.cpu_score),
            owner: self.owner.as_ref().map(|owner| owner.name.clone()),
            programs: BTreeMap::new(),
            resources: self.resources.clone(),
            labels: self.labels.clone(),
        })
    }

    /// Who runs its commands. If that is its own user, it offers them only to superusers.
    pub(crate) fn job_users(
        &self,
        offer: &mut WorkerInfo,
        findings: &mut Findings,
    ) -> Result<JobUsers, WorkerError> {
        if !self.runs_commands {
            return Ok(JobUsers::Own);
        }
        let users = JobUsers::choose(self)?;
        if users == JobUsers::Own && !self.trusts_submitters {
            findings.warning(
                "commands",
                "commands run as this worker's own user, so it takes only superusers'; for \
                 members', start it as root, or with --trust-submitters",
            );
            offer.superusers_only.insert(Ability::Commands);
        }
        Ok(users)
    }
}

pub(crate) fn distinct<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.into_iter().filter(|name| seen.insert(*name)).cloned().collect()
}

/// The service's own check, so that a mistake shows even while the service is away.
pub(crate) fn check(worker: WorkerInfo) -> Result<WorkerInfo, WorkerError> {
    let poll = Poll::first(worker);
    poll.check().map_err(WorkerError::Config)?;
    Ok(poll.worker)
}
