//! Nix's own commands, with the farm behind an `ssh-ng://` address.

mod building;
mod local_inputs;
mod projects;
pub(super) mod ssh;
mod store;
mod trust;
mod wire;

use std::process::Command;

use tally_model::nix::StorePath;
use tally_nix::testing::{Store, each_nix};

use super::farm::{ADDRESS, NixFarm, builder};
use crate::farm::{Farm, block_on};
use crate::process::{Ended, Process};

/// The ways in which Nix hands builds to another machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Builders,
    Store,
}

impl Mode {
    /// The client's store is named, since `--eval-store auto` would be the host's.
    fn flags(self, address: &str, own: &Store) -> Vec<String> {
        let (builders, own) = (builder(address, 12), own.uri());
        let flags = match self {
            Self::Builders => ["--builders", &builders, "--max-jobs", "0"],
            Self::Store => ["--store", address, "--eval-store", &own],
        };
        flags.map(String::from).into()
    }
}

/// Runs a test with each Nix in each mode, on a new farm with this config.
fn in_each_way(config: &str, test: impl Fn(NixFarm, Mode)) {
    for nix in each_nix() {
        for mode in [Mode::Builders, Mode::Store] {
            eprintln!("in the mode {mode:?}");
            test(NixFarm::new(nix.clone(), Farm::start_with(config, &[])), mode);
        }
    }
}

impl NixFarm {
    fn nix_build_on(&self, store: &Store, mode: Mode, args: &[&str]) -> Command {
        let build = ["build", "--file", "default.nix", "--no-link", "--json", "-L"];
        let mut command = self.stock_on(store, "nix", &build);
        command.args(mode.flags(ADDRESS, store)).args(args);
        command
    }

    fn nix_build(&self, mode: Mode, args: &[&str]) -> Command {
        self.nix_build_on(&self.store, mode, args)
    }

    fn start_nix_build(&self, mode: Mode, args: &[&str]) -> Process {
        Process::start(&mut self.nix_build(mode, args))
    }

    fn nix(&self, args: &[&str]) -> Ended {
        Ended::of(&mut self.stock("nix", args))
    }

    /// What the outputs of a `nix build` hold, in the order of their names.
    fn results(&self, mode: Mode, built: Ended) -> Vec<String> {
        let content = |path: &StorePath| match mode {
            Mode::Builders => self.content(path.as_str()),
            Mode::Store => {
                assert!(!block_on(self.store.has(path)), "{path} was copied back");
                self.nix(&["store", "cat", "--store", ADDRESS, path.as_str()]).ok()
            }
        };
        outputs(built).iter().map(content).collect()
    }
}

fn outputs(built: Ended) -> Vec<StorePath> {
    let built = built.json();
    let named = built.as_array().unwrap().iter().flat_map(|it| it["outputs"].as_object().unwrap());
    let mut paths: Vec<StorePath> =
        named.map(|(_, path)| path.as_str().unwrap().parse().unwrap()).collect();
    paths.sort_by(|left, right| left.name().cmp(right.name()));
    paths.dedup();
    paths
}
