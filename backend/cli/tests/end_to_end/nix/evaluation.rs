//! What a task finds in a flake, and how its attributes fail alone.

use std::fs;

use tally_nix::testing::{Nix, each_nix, newest_nix};
use tempfile::TempDir;

use super::farm::{NixFarm, NixWorker, with_build};
use crate::farm::Farm;
use crate::process::{Ended, assert_has, eventually};

/// A farm with one worker, and the task `app/ci` for a flake in which `make` makes a derivation.
struct Task {
    farm: NixFarm,
    token: String,
    _worker: NixWorker,
    _flake: TempDir,
}

impl Task {
    fn new(nix: Nix, outputs: &str, [of_nix, of_task]: [&str; 2], flags: &[&str]) -> Self {
        let flake = TempDir::new().unwrap();
        let outputs =
            with_build(&format!(r#"let make = name: build name "touch $out"; in {outputs}"#));
        fs::write(flake.path().join("flake.nix"), format!("{{ outputs = _: {outputs}; }}"))
            .unwrap();
        let config = format!(
            "[nix]\nallowed_paths = ['{0}']\n{of_nix}\n[[tasks]]\nproject = 'app'\nname = 'ci'\n\
             flake = 'path:{0}'\n{of_task}",
            flake.path().display()
        );
        let farm = NixFarm::new(nix, Farm::start_with(&config, &[]));
        let token = farm.member_token(&["--project", "app"]).trim().into();
        Self { _worker: farm.nix_worker("one", flags), farm, token, _flake: flake }
    }

    fn start(&self, flags: &[&str]) -> Ended {
        Ended::of(self.farm.command(&["run", "app/ci"]).args(flags).env("TALLY_TOKEN", &self.token))
    }
}

const JOBS: [&str; 2] = ["", "attributes = ['jobs.*']"];

#[test]
fn a_failing_test_deep_in_hydra_jobs_fails_the_run() {
    let outputs = r#"{ hydraJobs = { docs = make "docs" { }; unit.linux = build "unit" "echo red; false" { }; }; }"#;
    let task = Task::new(newest_nix(), outputs, ["", "attributes = ['hydraJobs.*']"], &[]);
    task.start(&["--wait"]).fails(1, &["red"]);
    assert_eq!(task.farm.targets("1"), ["hydraJobs.docs succeeded", "hydraJobs.unit.linux failed"]);
}

#[test]
fn other_systems_are_left_out_unless_the_task_names_them() {
    let outputs = r#"{ jobs = { here = make "here" { }; mac = make "mac" { system = "aarch64-darwin"; }; }; }"#;
    let task = Task::new(newest_nix(), outputs, JOBS, &[]);
    task.start(&["--wait"]).ok();
    assert_eq!(task.farm.targets("1"), ["jobs.here succeeded", "jobs.mac skipped"]);
    assert_has(&task.farm.run(&["status", "1"]).ok(), &["left out", "it is for aarch64-darwin"]);

    let config =
        ["unsupported_timeout = '1s'", "attributes = ['jobs.*']\nsystems = ['aarch64-darwin']"];
    let task = Task::new(newest_nix(), outputs, config, &[]);
    task.start(&["--wait"]).fails(1, &["no worker with the system aarch64-darwin"]);
    assert_eq!(task.farm.targets("1"), ["jobs.here skipped", "jobs.mac failed"]);
}

#[test]
fn an_attribute_that_takes_all_memory_fails_alone() {
    let outputs = r#"{ jobs = {
      a = make "a" { };
      hungry = make "hungry" { n = builtins.foldl' builtins.add 0 (builtins.genList (n: n) 40000000); };
      z = make "z" { };
    }; }"#;
    for nix in each_nix() {
        let task = Task::new(nix, outputs, JOBS, &["--memory", "250MiB"]);
        task.start(&["--wait"]).fails(1, &["jobs.hungry", "ran out of memory"]);
        assert_eq!(
            task.farm.targets("1"),
            ["jobs.a succeeded", "jobs.hungry failed", "jobs.z succeeded"]
        );
    }
}

#[test]
fn failing_attributes_share_one_evaluation_of_what_they_have_in_common() {
    let outputs = r#"let common = builtins.trace "common" (make "common" { }); in {
      jobs = builtins.listToAttrs (builtins.genList (n: {
        name = toString n; value = builtins.seq common (if n < 50 then throw "broken" else common);
      }) 600);
    }"#;
    let task = Task::new(newest_nix(), outputs, JOBS, &[]);
    task.start(&["--wait"]).fails(1, &["50 failed"]);
    assert_eq!(task.farm.targets("1").len(), 600);
    let log = task.farm.run(&["logs", &task.farm.job("1", "evaluate")["id"].to_string()]).ok();
    assert_eq!(log.matches("trace: common").count(), 1);
}

#[test]
fn imports_that_fail_or_wait_hold_up_no_other_attribute() {
    let outputs = r#"let word = name: build name "echo '\"${name}-user\"' > $out"; in { jobs = {
      broken = make (import (build "bad" "false" { })) { };
      nested = make (import (word (import (word "good" { })) { })) { };
      stuck = make (import (word "never" { requiredSystemFeatures = [ "absent" ]; })) { };
    }; }"#;
    let task = Task::new(newest_nix(), outputs, JOBS, &[]);
    task.start(&[]).ok();
    let expected = ["jobs.broken failed", "jobs.nested succeeded"];
    eventually("the others have ended", || task.farm.targets("1") == expected);
    assert_has(
        &task.farm.job("1", "jobs.broken").to_string(),
        &["bad.drv, which could not be built"],
    );

    task.farm.run(&["cancel", &task.farm.job("1", "never")["id"].to_string()]).ok();
    task.farm.await_state("1", "failed");
    assert_eq!(task.farm.targets("1")[2], "jobs.stuck failed");
    assert_eq!(task.farm.job("1", "evaluate")["state"], "succeeded");
}
