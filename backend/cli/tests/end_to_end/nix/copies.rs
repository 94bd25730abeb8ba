//! Derivations whose builds all differ, and stores that have other copies than the farm.

use std::fs;

use tally_model::nix::StorePath;
use tally_nix::testing::{Nix, Store, each_nix, newest_nix};

use super::farm::{NixFarm, NixWorker};
use super::losses::only_blob;
use super::upstream::Upstream;
use crate::farm::block_on;
use crate::process::{Process, assert_has, eventually};

/// Each output begins with the mark of the build of `library` or `pair` that it comes from. Only
/// `library` and `pair.dev` are too large for the database.
///
/// Nix keeps a path that any process names, so `SALT` keeps tests that run at once apart.
const PACKAGES: &str = r#"let mark = ": SALT; mark=$(cat /proc/sys/kernel/random/uuid)"; in rec {
  library = build "library" "${mark}; echo $mark > $out; seq 600000 >> $out" { };
  wrapper = build "wrapper" "echo ${library} > $out" { };
  linked = build "linked" "head -1 ${library} > $out; echo ${library} >> $out" { };
  app = build "app" "head -1 $(cat ${wrapper}) > $out" { };
  tool = build "tool" "head -1 $(cat ${wrapper}) > $out" { };
  slow = build "slow" "head -1 ${library} > $out; TRACE; GATE" { };
  pair = build "pair" "${mark}; echo $mark | tee $out > $dev; seq 600000 >> $dev" {
    outputs = [ "out" "dev" ];
  };
  runs = build "runs" "cat ${pair} > $out; echo ${pair} >> $out" { };
  compiles = build "compiles" "head -1 ${pair.dev} > $out" { };
}"#;

/// Its client is a member.
fn farm(nix: Nix) -> NixFarm {
    let farm = NixFarm::start(nix);
    let packages = PACKAGES.replace("SALT", &farm.shared(""));
    farm.define(&packages.replace("TRACE", &farm.trace("read")).replace("GATE", &farm.gate("go")));
    farm.write("member.token", farm.member_token(&["--project", "p"]));
    farm
}

impl NixFarm {
    fn start_build_in(&self, store: &Store, args: &[&str]) -> Process {
        let mut command = self.command(&["build", "--no-link", "--file", "default.nix"]);
        command.env("TALLY_TOKEN_FILE", self.path("member.token"));
        Process::start(command.envs(store.environment()).args(args))
    }

    /// The mark of what the farm gives a client that has nothing yet.
    fn served(&self, attribute: &str) -> String {
        let store = self.nix.fresh_store();
        let printed = self.start_build_in(&store, &[attribute]).end().ok();
        mark(&store, &printed.lines().next().unwrap().parse().unwrap())
    }

    /// Has a store build it by itself.
    fn realise_in(&self, store: &Store, attribute: &str) -> Vec<StorePath> {
        let expression = format!("(import {}).{attribute}", self.path("default.nix").display());
        block_on(store.realise(&block_on(store.instantiate(&expression))))
    }

    /// Asks for a build, and gives its explanation once its first attempt has led to a hold.
    fn await_other_copy(&self, name: &str) -> String {
        let run = self.start_build_in(&self.store, &["--detach", "--json", name]).end().json();
        let job = || self.job(&run["run"].to_string(), name);
        let id = job()["id"].to_string();
        let explain = |flags: &[&str]| self.run(&[&["explain", &id], flags].concat()).ok();
        eventually("it is held", || explain(&["--json"]).contains("other_copy"));
        assert_eq!(job()["attempts"], 1);
        explain(&[])
    }

    /// A new worker, which takes over from this one.
    fn worker_after(&self, former: &str, name: &str) -> NixWorker {
        self.run(&["workers", "pause", former]).ok();
        self.nix_worker(name, &[])
    }
}

fn mark(store: &Store, path: &StorePath) -> String {
    fs::read_to_string(store.real_path(path)).unwrap().lines().next().unwrap().into()
}

#[test]
fn a_copy_below_an_input_is_replaced_and_again_once_the_farm_has_remade_it() {
    for nix in each_nix() {
        let farm = farm(nix);
        let _first = farm.nix_worker("first", &[]);
        farm.served("wrapper");
        let original = farm.served("linked");
        let second = farm.worker_after("first", "second");
        farm.realise_in(&second.store, "wrapper");
        assert_eq!(farm.served("app"), original);

        let _third = farm.worker_after("second", "third");
        fs::remove_file(only_blob(&farm)).unwrap();
        let remade = farm.served("linked");
        assert_ne!(remade, original);
        assert_eq!(farm.served("library"), remade);
        farm.served("wrapper");
        farm.run(&["workers", "pause", "third"]).ok();
        farm.run(&["workers", "resume", "second"]).ok();
        assert_eq!(farm.served("tool"), remade);
    }
}

#[test]
fn a_copy_that_is_in_use_holds_the_job_until_it_is_free_or_another_worker_comes() {
    for nix in each_nix() {
        let farm = farm(nix);
        let _first = farm.nix_worker("first", &[]);
        farm.served("wrapper");
        let served = farm.served("library");
        let shared = farm.worker_after("first", "shared");
        let library = farm.realise_in(&shared.store, "library").remove(0);
        let (own, root) = (mark(&shared.store, &library), farm.path("root"));
        let rooting = ["--realise", library.as_str(), "--add-root", root.to_str().unwrap()];
        block_on(shared.store.run("nix-store", &rooting));

        let held = |name| {
            assert_has(&farm.await_other_copy(name), &[&format!("nix-store --delete {library}")]);
        };
        held("app");
        farm.run(&["workers", "resume", "first"]).ok();
        assert_eq!(farm.served("app"), served);
        assert_eq!(mark(&shared.store, &library), own);

        farm.run(&["workers", "pause", "first"]).ok();
        held("tool");
        fs::remove_file(root).unwrap();
        assert_eq!(farm.served("tool"), served);
    }
}

#[test]
fn outputs_that_were_built_on_another_copy_are_not_uploaded() {
    for nix in each_nix() {
        let farm = farm(nix);
        let _first = farm.nix_worker("first", &[]);
        farm.served("wrapper");
        let second = farm.worker_after("first", "second");
        for name in ["app", "tool"] {
            farm.realise_in(&second.store, name);
        }
        // By the time of the second, the store has the farm's inputs.
        assert_eq!(
            ["app", "tool"].map(|name| farm.served(name)),
            ["library"; 2].map(|name| farm.served(name))
        );
    }
}

#[test]
fn a_build_whose_input_is_remade_meanwhile_keeps_its_copy_and_runs_again() {
    let farm = farm(newest_nix());
    let _first = farm.nix_worker("first", &["--slots", "2"]);
    let original = farm.served("library");
    farm.start_build_in(&farm.store, &["--detach", "slow"]).end().ok();
    farm.await_traced(1);
    let _second = farm.worker_after("first", "second");
    fs::remove_file(only_blob(&farm)).unwrap();
    let remade = farm.served("library");
    assert_ne!(remade, original);
    farm.run(&["workers", "pause", "second"]).ok();
    farm.run(&["workers", "resume", "first"]).ok();
    farm.await_other_copy("linked");
    farm.open("go");
    assert_eq!(["slow", "linked"].map(|name| farm.served(name)), [remade.as_str(); 2]);
    assert_eq!(farm.traced().len(), 2);
}

#[test]
fn a_lost_output_takes_its_sibling_and_what_refers_to_that_along() {
    for nix in each_nix() {
        let farm = farm(nix);
        let _first = farm.nix_worker("first", &[]);
        let original = farm.served("pair");
        // This leaves the worker with one output, which Nix would keep.
        let _second = farm.worker_after("first", "second");
        assert_eq!(farm.served("runs"), original);
        fs::remove_file(only_blob(&farm)).unwrap();
        let remade = farm.served("compiles");
        assert_ne!(remade, original);
        assert_eq!(["pair", "runs"].map(|name| farm.served(name)), [remade.as_str(); 2]);
    }
}

#[test]
fn an_upstreams_copy_is_used_until_an_output_that_it_lacks_is_built() {
    for nix in each_nix() {
        let mut farm = farm(nix);
        let origin = farm.nix.fresh_store();
        let out =
            farm.realise_in(&origin, "pair").into_iter().find(|it| it.name() == "pair").unwrap();
        let upstream = Upstream::start("upstream", &origin, std::slice::from_ref(&out));
        farm.stop_service(rustix::process::Signal::TERM);
        farm.write("tally.toml", upstream.config());
        farm.start_service();
        let worker = farm.nix_worker("one", &[]);
        farm.realise_in(&worker.store, "pair");
        assert_eq!(farm.served("runs"), mark(&origin, &out));

        let built = farm.served("compiles");
        assert_ne!(built, mark(&origin, &out));
        assert_eq!(["pair", "runs"].map(|name| farm.served(name)), [built.as_str(); 2]);
    }
}
