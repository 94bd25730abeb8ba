//! Flakes that the farm fetches and evaluates itself.

use std::fs;
use std::path::Path;
use std::process::Command;

use axum::http::StatusCode;
use serde_json::Value;
use tally_nix::testing::{Nix, each_nix, newest_nix};
use tempfile::TempDir;

use super::farm::{NixFarm, oldest_nix, with_build};
use super::losses::only_blob;
use super::server::Server;
use crate::farm::{Farm, block_on};
use crate::process::{Ended, assert_has, eventually};

/// Commits a flake with these checks, and returns the revision.
pub(super) fn commit(repository: &Path, checks: &str) -> String {
    let outputs = with_build(&format!("{{ checks.{}-linux = {checks}; }}", std::env::consts::ARCH));
    fs::write(repository.join("flake.nix"), format!("{{ outputs = _: {outputs}; }}")).unwrap();
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(repository);
        Ended::of(git.args(["-c", "user.name=t", "-c", "user.email=t@example.org"]).args(args)).ok()
    };
    git(&["init", "--initial-branch=main"]);
    git(&["add", "flake.nix"]);
    git(&["commit", "--message=change"]);
    git(&["rev-parse", "HEAD"]).trim().into()
}

pub(super) fn farm_with_task(nix: Nix, repository: &Path, more: &str) -> NixFarm {
    let config = format!(
        "[nix]\nallowed_paths = ['{0}']\n[[tasks]]\nproject = 'app'\nname = 'ci'\n\
         flake = 'git+file://{0}?ref=main'\nattributes = ['checks.*.*']\n{more}",
        repository.display()
    );
    NixFarm::new(nix, Farm::start_with(&config, &[]))
}

#[test]
fn a_task_builds_a_flakes_revision_and_its_webhook_hears_the_result() {
    let repository = TempDir::new().unwrap();
    let good = r#"good = build "good" "touch $out" { };"#;
    let first = commit(repository.path(), &format!("{{ {good} }}"));
    commit(repository.path(), &format!(r#"{{ {good} bad = throw "not today"; }}"#));
    let webhook = Server::start(|_, earlier| {
        Some((if earlier == 0 { StatusCode::BAD_GATEWAY } else { StatusCode::OK }, Vec::new()))
    });
    let farm =
        farm_with_task(newest_nix(), repository.path(), &format!("webhook = '{}'", webhook.url));
    let _worker = farm.nix_worker("one", &[]);
    let checks = format!("checks.{}-linux", std::env::consts::ARCH);

    farm.run(&["run", "app/ci", "--revision", &first, "--wait"]).ok();
    assert_eq!(farm.targets("1"), [format!("{checks}.good succeeded")]);
    eventually("the webhook is tried again", || webhook.requests().len() == 2);
    assert_has(&webhook.requests()[1], &["succeeded", &first, "\"ci\""]);

    let failed = farm.run(&["run", "app/ci", "--wait", "--json"]).fails(1, &["not today"]);
    assert_eq!(serde_json::from_str::<Value>(&failed.stdout).unwrap()["run"], 2);
    assert_eq!(
        farm.targets("2"),
        [format!("{checks}.bad failed"), format!("{checks}.good succeeded")]
    );
    eventually("the webhook hears of it", || webhook.requests().len() == 3);
    assert_has(&webhook.requests()[2], &["\"failed\""]);

    assert_has(&farm.run(&["tasks"]).ok(), &["app/ci", "git+file://", "checks.*.*"]);
    assert_eq!(farm.run(&["tasks", "--json"]).json()[0]["last_run"], 2);
    farm.run(&["run", "app/nightly"]).refuses(1, &["nightly"]);
    farm.run(&["run", "ci"]).fails(2, &["PROJECT/TASK"]);
}

#[test]
fn a_broken_flakes_run_has_its_commit_and_keeps_to_it_on_a_retry() {
    let repository = TempDir::new().unwrap();
    let broken = commit(repository.path(), "{ syntax error");
    let farm = farm_with_task(newest_nix(), repository.path(), "");
    let _worker = farm.nix_worker("one", &[]);
    farm.run(&["run", "app/ci", "--wait"]).fails(1, &["syntax error"]);
    assert_has(&farm.run(&["status", "1"]).ok(), &[&broken]);
    assert_has(&farm.run(&["status"]).ok(), &[&broken[..7]]);
    assert_has(&farm.page("/tasks"), &[&broken[..7]]);

    let mended = commit(repository.path(), r#"{ good = build "good" "touch $out" { }; }"#);
    farm.run(&["retry", "--run", "1"]).ok();
    farm.run(&["wait", "1"]).fails(1, &["syntax error"]);
    assert_eq!(farm.status("1")["revision"], *broken);
    farm.run(&["run", "app/ci", "--wait"]).ok();
    assert_eq!(farm.status("2")["revision"], *mended);
}

#[test]
fn an_import_from_a_derivation_is_built_first_even_on_a_farm_of_one_slot() {
    let repository = TempDir::new().unwrap();
    let checks = r#"
      let word = build "word" "echo imported > $out" { };
          expression = build "expression" "echo \\\"$(cat ${word})\\\" > $out" { };
      in { uses = build "uses" "echo ${import expression}; touch $out" { }; }"#;
    commit(repository.path(), checks);
    let farm = farm_with_task(oldest_nix(), repository.path(), "");
    let _worker = farm.nix_worker("only", &["--slots", "1"]);
    farm.run(&["run", "app/ci", "--wait"]).ok();

    let id = |name| farm.job("1", name)["id"].to_string();
    assert_eq!(farm.run(&["logs", &id("uses")]).ok(), "imported\n");
    let bonus = |name| {
        farm.run(&["explain", &id(name), "--json"]).json()["decision"]["shares"]["QosRule"].clone()
    };
    assert_eq!(["word", "expression", "uses"].map(bonus), [1000.0, 1000.0, 0.0]);
}

#[test]
fn an_evaluation_imports_the_farms_copy_whatever_its_worker_has() {
    for nix in each_nix() {
        let repository = TempDir::new().unwrap();
        let word = format!(
            r#"build "word" "head -c8 /proc/sys/kernel/random/uuid > $out # {}" {{ }}"#,
            repository.path().display()
        );
        let checks = format!(
            r#"let word = builtins.readFile ({word}); in {{
              one = build "one" "echo ${{word}}; touch $out" {{ }};
              two = build "two" "echo ${{word}}; touch $out" {{ }};
            }}"#
        );
        commit(repository.path(), &checks);
        let farm = farm_with_task(nix, repository.path(), "");
        farm.define(&format!("{{ word = {word}; }}"));
        let _first = farm.nix_worker("first", &[]);
        let served = farm.content(&farm.build(&["word"]).ok());
        farm.run(&["workers", "pause", "first"]).ok();
        let second = farm.nix_worker("second", &[]);
        block_on(second.store.realise(&block_on(second.store.instantiate(&word))));

        farm.run(&["run", "app/ci", "--wait"]).ok();
        for name in ["one", "two"] {
            let id = farm.job("2", name)["id"].to_string();
            assert_eq!(farm.run(&["logs", &id]).ok().trim(), served);
        }
    }
}

#[test]
fn an_import_that_is_lost_between_two_attempts_is_built_again() {
    let repository = TempDir::new().unwrap();
    let farm = farm_with_task(newest_nix(), repository.path(), "");
    let large = r#"build "large" "seq 600000 > $out" { }"#;
    let (trace, gate) = (farm.trace("started"), farm.gate("go"));
    let checks = format!(
        r#"let length = toString (builtins.stringLength (builtins.readFile ({large})));
          later = build "later" "{trace}; {gate}; echo ${{length}} > $out" {{ }};
        in {{ uses = build "uses" "echo ${{toString (import later)}}; touch $out" {{ }}; }}"#
    );
    commit(repository.path(), &checks);
    farm.define(&format!("{{ large = {large}; }}"));
    let _first = farm.nix_worker("first", &[]);
    farm.build(&["--no-download", "large"]).ok();
    farm.run(&["workers", "pause", "first"]).ok();
    let _second = farm.nix_worker("second", &[]);

    let run = farm.spawn(&["run", "app/ci", "--wait"]);
    farm.await_traced(1);
    fs::remove_file(only_blob(&farm)).unwrap();
    Ended::of(&mut farm.command(&["cache", "verify"])).fails(1, &["1 path"]);
    farm.open("go");
    run.end().ok();
    assert_eq!(farm.job("2", "large")["state"], "succeeded");
}
