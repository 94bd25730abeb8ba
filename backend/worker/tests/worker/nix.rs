//! Workers with a real Nix: one store where derivations are made, and another for the worker.

mod builds;
pub(crate) mod cache;
mod flakes;
mod memory;
mod offers;
mod questions;
mod substitutions;

use std::fs;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};

use tally_client::Client;
use tally_model::nix::{DerivationWork, StorePath};
use tally_model::record::Work;
use tally_model::{AttemptId, Outcome};
use tally_nix::daemon::Connection;
use tally_nix::derivation::Derivation;
use tally_nix::testing::{Nix, Store, each_nix};
use tally_protocol::poll::AttemptResult;

use crate::mock::Mock;
use crate::process::{Machine, Worker, eventually};

/// The fields are dropped in this order, so that each process goes before its files.
pub(crate) struct Bench {
    daemon: Option<SystemDaemon>,
    pub(crate) mock: Mock,
    pub(crate) machine: Machine,
    /// Where derivations are made.
    origin: Store,
    pub(crate) store: Store,
}

struct SystemDaemon(Child);

impl Drop for SystemDaemon {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// Each Nix with a private store, and each again behind a daemon.
pub(crate) fn each_bench() -> impl Iterator<Item = Bench> {
    let both = each_nix().into_iter().flat_map(|nix| [(nix.clone(), false), (nix, true)]);
    both.map(|(nix, has_daemon)| match has_daemon {
        true => Bench::new(&nix, "").behind_daemon("*"),
        false => Bench::new(&nix, ""),
    })
}

/// Those, and each Nix behind a relay.
pub(crate) fn each_bench_or_relay() -> impl Iterator<Item = Bench> {
    each_bench().chain(each_nix().into_iter().map(|nix| Bench::new(&nix, "").behind_relay()))
}

impl Bench {
    pub(crate) fn new(nix: &Nix, settings: &str) -> Self {
        let (mock, store) = (Mock::start(), nix.fresh_store().with_settings(settings));
        let mut machine = Machine::new(&mock.url);
        (machine.environment, machine.setup.nix_store) = (store.environment(), Some(store.uri()));
        Self { daemon: None, mock, machine, origin: nix.fresh_store(), store }
    }

    /// Serves the worker's store from a `nix-daemon` on a socket, as a system does.
    fn behind_daemon(mut self, trusted_users: &str) -> Self {
        eprintln!("behind a daemon");
        let socket = self.store.dir().join("socket");
        let argv = self.store.tools().argv("nix-daemon");
        let daemon = Command::new(&argv[0])
            .args(&argv[1..])
            .args(["--option", "trusted-users", trusted_users])
            .envs(self.store.environment())
            .env("NIX_DAEMON_SOCKET_PATH", &socket)
            .stderr(Stdio::null())
            .spawn();
        self.daemon = Some(SystemDaemon(daemon.unwrap()));
        eventually("the daemon listens", || UnixStream::connect(&socket).ok());
        self.machine.setup.nix_store =
            Some(format!("unix://{}?root={}", socket.display(), self.store.uri()));
        self
    }

    /// Has the worker reach such a daemon as it would another machine's, though without SSH.
    fn behind_relay(self) -> Self {
        eprintln!("behind a relay");
        let mut bench = self.behind_daemon("*");
        let store = bench.machine.setup.nix_store.take().unwrap();
        bench.machine.setup.nix_store = Some(format!("ssh-ng://localhost?remote-store={store}"));
        bench
    }

    /// Starts the worker, and waits for its first call.
    pub(crate) fn start(&self) -> Worker {
        let calls = self.mock.with(|farm| farm.polls.len());
        let worker = self.machine.start();
        self.mock.wait("the first call", |farm| farm.polls.get(calls).map(drop));
        worker
    }

    pub(crate) fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.mock.runtime.block_on(work)
    }

    /// The work for each of a list of derivations, whose `.drv` files the farm then has.
    pub(crate) fn plan<const N: usize>(&self, expression: &str) -> [DerivationWork; N] {
        let paths = self.wait(self.origin.instantiate_all(expression));
        self.wait(async {
            let mut origin = Connection::open(&self.origin.tools()).await.unwrap();
            let farm = Client::new(&self.mock.url, "token").unwrap();
            tally_nix::copy::push(&mut origin, &farm, &paths, None, |_| {}).await.unwrap();
            origin.close().await;
        });
        let works: Vec<_> = paths.into_iter().map(|path| self.work_for(path)).collect();
        works.try_into().unwrap()
    }

    /// The work for a derivation that runs this script.
    pub(crate) fn script(&self, script: &str) -> DerivationWork {
        let [work] = self.plan(&format!("build \"script\" ''{script}'' {{ }}"));
        work
    }

    fn work_for(&self, path: StorePath) -> DerivationWork {
        let read = |path: &StorePath| {
            Derivation::parse(path, &fs::read(self.origin.real_path(path)).unwrap()).unwrap()
        };
        let derivation = read(&path);
        let mut inputs = Vec::from_iter(derivation.sources);
        for (input, names) in derivation.inputs {
            let outputs = read(&input).outputs;
            inputs.extend(names.iter().filter_map(|name| outputs[name].path.clone()));
        }
        let outputs = derivation.outputs.into_iter().map(|(name, it)| (name, it.path.unwrap()));
        let outputs = outputs.collect();
        DerivationWork {
            derivation: path,
            outputs,
            inputs,
            resolved: None,
            builtin: false,
            max_silence: None,
            failed_in: None,
            own_limits: Default::default(),
            outage: None,
            wanted: Default::default(),
        }
    }

    pub(crate) fn assign(&self, work: &DerivationWork) -> AttemptId {
        self.mock.assign_work(Work::Derivation(work.clone()), None)
    }

    #[track_caller]
    pub(crate) fn expect(&self, work: &DerivationWork, outcome: Outcome) -> AttemptResult {
        self.mock.expect(self.assign(work), outcome)
    }

    /// The size of a path's NAR in the farm's cache.
    fn nar_bytes(&self, path: &StorePath) -> u64 {
        self.mock.with(|farm| farm.cache.find(path).unwrap().0.nar_bytes)
    }

    /// The content of a file in the farm's cache.
    fn text(&self, path: &StorePath) -> String {
        let nar = self.mock.with(|farm| farm.cache.find(path).unwrap().1.clone());
        String::from_utf8_lossy(tally_nix::nar::to_file(&nar).unwrap()).into()
    }

    pub(crate) fn has(&self, path: &StorePath) -> bool {
        self.wait(self.store.has(path))
    }

    fn collect_garbage(&self) {
        self.wait(self.store.run("nix-store", &["--gc"]));
    }

    /// Waits until the worker lets go of a path, and removes it with all else that nothing keeps.
    fn remove(&self, path: &StorePath) {
        eventually("the path is garbage", || {
            self.collect_garbage();
            (!self.has(path)).then_some(())
        });
    }
}

pub(crate) fn out(work: &DerivationWork) -> &StorePath {
    &work.outputs["out"]
}
