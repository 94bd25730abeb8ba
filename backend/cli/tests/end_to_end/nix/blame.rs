//! A derivation that does harm fails, and its workers go on working.

use std::process::Command;

use tally_nix::testing::each_nix;

use super::farm::NixFarm;
use crate::farm::Farm;

const PACKAGES: &str = r#"{
  fifo = build "fifo" "mkdir $out; mkfifo $out/pipe" { };
  big = build "big" "cat /dev/zero > $out" { };
}"#;

fn assert_nobody_is_benched(farm: &NixFarm) {
    for name in ["a", "b"] {
        assert_ne!(farm.worker_state(name).unwrap(), "benched");
    }
}

#[test]
fn a_derivations_mistake_fails_it_at_once() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let _workers = ["a", "b"].map(|name| farm.nix_worker(name, &[]));
        farm.define(PACKAGES);
        farm.build(&["fifo"]).fails(1, &["pipe"]);
        assert_eq!(farm.job("1", "fifo")["attempts"], 1);
        assert_nobody_is_benched(&farm);
    }
}

#[test]
fn a_build_that_fills_every_disk_ends_within_its_attempts() {
    for nix in each_nix() {
        let farm = NixFarm::new(nix, Farm::start_with("[scheduler]\nmax_attempts = 2", &[]));
        let _workers = ["a", "b"].map(|name| {
            let store = farm.nix.fresh_store();
            let worker = farm.worker_command(name, &["--nix-store", &store.uri()]);
            let mut command = on_small_disk(&worker, &store.uri());
            (farm.start_worker(name, command.envs(store.environment())), store)
        });
        farm.define(PACKAGES);
        farm.build(&["big"]).fails(1, &["the disk is full", "the last of 2 attempts"]);
        assert_nobody_is_benched(&farm);
    }
}

/// A copy of a command, to which alone this directory is a disk of 64 MiB.
fn on_small_disk(original: &Command, directory: &str) -> Command {
    let mut command = Command::new("unshare");
    command.arg(if rustix::process::geteuid().is_root() { "-m" } else { "-rm" });
    let script = r#"mount -t tmpfs -o size=64m,mode=755 disk "$0" && exec "$@""#;
    command.args(["sh", "-c", script, directory]);
    command.arg(original.get_program()).args(original.get_args());
    command.env_clear().envs(original.get_envs().filter_map(|(name, it)| Some((name, it?))));
    command.current_dir(original.get_current_dir().unwrap());
    command
}
