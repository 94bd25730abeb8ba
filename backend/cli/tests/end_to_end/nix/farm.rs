//! A farm whose client and workers each have a Nix store.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::process::Command;

use serde_json::Value;
use tally_model::nix::StorePath;
use tally_nix::testing::{Nix, Store, build_function, each_nix};
use tally_protocol::nix::Paths;

use crate::farm::{Farm, block_on};
use crate::process::{Ended, Process, eventually};

/// The farm as a store. For this host Nix runs the program itself, without SSH.
pub(super) const ADDRESS: &str =
    concat!("ssh-ng://localhost?remote-program=", env!("CARGO_BIN_EXE_tally"));

/// A value for `--builders`.
pub(super) fn builder(address: &str, jobs: usize) -> String {
    format!("{address} {}-linux - {jobs}", std::env::consts::ARCH)
}

pub(super) fn oldest_nix() -> Nix {
    each_nix().remove(0)
}

pub(super) struct NixFarm {
    farm: Farm,
    pub(super) nix: Nix,
    /// The client's.
    pub(super) store: Store,
}

pub(super) struct NixWorker {
    pub(super) process: Process,
    pub(super) store: Store,
}

impl Deref for NixFarm {
    type Target = Farm;

    fn deref(&self) -> &Farm {
        &self.farm
    }
}

impl DerefMut for NixFarm {
    fn deref_mut(&mut self) -> &mut Farm {
        &mut self.farm
    }
}

impl NixFarm {
    pub(super) fn new(nix: Nix, farm: Farm) -> Self {
        let store = nix.fresh_store();
        // Nix fails if two of its processes create one store's database at once.
        block_on(store.run("nix-store", &["--dump-db"]));
        Self { store, nix, farm }
    }

    pub(super) fn start(nix: Nix) -> Self {
        Self::new(nix, Farm::start())
    }

    /// Its builds can leave a trace and wait at gates.
    pub(super) fn nix_worker(&self, name: &str, flags: &[&str]) -> NixWorker {
        let shared = format!("extra-sandbox-paths = {}", self.path("shared").display());
        let store = self.nix.fresh_store().with_settings(&shared);
        let mut command =
            self.worker_command(name, &[&["--nix-store", &store.uri()], flags].concat());
        let process = self.start_worker(name, command.envs(store.environment()));
        NixWorker { process, store }
    }

    /// A worker that reaches the service at another address, such as a link's.
    pub(super) fn nix_worker_at(&self, url: &str, name: &str, flags: &[&str]) -> NixWorker {
        let token = self.path("data/worker.token").display().to_string();
        self.nix_worker(name, &[&["--url", url, "--token-file", &token], flags].concat())
    }

    /// Writes `default.nix`, in which `build` makes a derivation.
    pub(super) fn define(&self, expression: &str) {
        self.write("default.nix", with_build(expression));
    }

    /// A command that finds the client's Nix and store.
    pub(super) fn client(&self, args: &[&str]) -> Command {
        let mut command = self.command(args);
        command.envs(self.store.environment());
        command
    }

    pub(super) fn start_build(&self, args: &[&str]) -> Process {
        Process::start(self.client(&["build", "--file", "default.nix"]).args(args))
    }

    pub(super) fn build(&self, args: &[&str]) -> Ended {
        self.start_build(args).end()
    }

    /// One of Nix's own programs, for which `tally` finds this farm.
    pub(super) fn stock(&self, program: &str, args: &[&str]) -> Command {
        self.stock_on(&self.store, program, args)
    }

    /// One of Nix's own programs, for a client that has this store.
    pub(super) fn stock_on(&self, store: &Store, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.path("")).env_clear().envs(store.environment());
        command.env("TALLY_DATA_DIR", self.path("data"));
        command
    }

    pub(super) fn member_token(&self, flags: &[&str]) -> String {
        self.run(&[&["token", "create", "--role", "member"], flags].concat()).ok()
    }

    /// The `.drv` file of an attribute of `default.nix`, in the client's store.
    pub(super) fn instantiate(&self, attribute: &str) -> StorePath {
        let file = self.path("default.nix");
        block_on(self.store.instantiate(&format!("(import {}).{attribute}", file.display())))
    }

    /// What a file in the client's store holds, given a line that names it.
    pub(super) fn content(&self, path: &str) -> String {
        fs::read_to_string(self.store.real_path(&path.trim().parse().unwrap())).unwrap()
    }

    /// What a link to the client's store leads to.
    pub(super) fn linked(&self, link: &str) -> String {
        self.content(fs::read_link(self.path(link)).unwrap().to_str().unwrap())
    }

    pub(super) fn is_cached(&self, path: &StorePath) -> bool {
        let paths = Paths { paths: vec![path.clone()] };
        block_on(self.api().find_missing_paths(&paths)).unwrap().paths.is_empty()
    }

    /// The job of a run that has this name, or null.
    pub(super) fn job(&self, run: &str, name: &str) -> Value {
        let status = self.status(run);
        let job = status["jobs"].as_array().unwrap().iter().find(|job| job["name"] == name);
        job.cloned().unwrap_or_default()
    }

    /// A run's targets, each as "attribute state".
    pub(super) fn targets(&self, run: &str) -> Vec<String> {
        let describe = |target: &Value| format!("{} {}", target["attribute"], target["state"]);
        let status = self.status(run);
        let targets = status["targets"].as_array().unwrap().iter().map(describe);
        let mut targets: Vec<_> = targets.map(|target| target.replace('"', "")).collect();
        targets.sort();
        targets
    }

    pub(super) fn await_state(&self, run: &str, state: &str) {
        eventually(&format!("run {run} is {state}"), || self.status(run)["state"] == state);
    }
}

pub(super) fn with_build(expression: &str) -> String {
    format!("let build = {}; in {expression}", build_function())
}
