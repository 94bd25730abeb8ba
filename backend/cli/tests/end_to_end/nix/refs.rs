//! A task without a forge: its refs, its interval, its failures and its releases.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tally_nix::testing::{each_nix, newest_nix};
use tempfile::TempDir;

use super::farm::NixFarm;
use super::server::Server;
use super::stock::ssh::{KEYS, start_sshd};
use super::tasks::{commit, farm_with_task};
use crate::process::{Ended, assert_has, eventually};
use crate::ssh_key::new_key;

fn switch(repository: &Path, branch: &str) {
    Ended::of(Command::new("git").current_dir(repository).args(["checkout", "-B", branch])).ok();
}

fn check(name: &str) -> String {
    format!("checks.{}-linux.{name}", std::env::consts::ARCH)
}

fn app(version: u32) -> String {
    format!(r#"{{ app = build "app" "echo {version} > $out" {{ }}; }}"#)
}

fn runs(farm: &NixFarm) -> Vec<Value> {
    farm.run(&["status", "--json"]).json().as_array().unwrap().clone()
}

#[test]
fn a_branch_is_built_by_name_and_only_releases_and_pinned_runs_outlast_retention() {
    for nix in each_nix() {
        let repository = TempDir::new().unwrap();
        let first = commit(repository.path(), &app(1));
        let retention = "long_lived = ['release-*']\n[retention]\nruns = '1s'\nartifacts = '1s'\ngrace = '1s'\ninterval = '1s'";
        let mut farm = farm_with_task(nix, repository.path(), "");
        let _worker = farm.nix_worker("one", &[]);
        farm.run(&["run", "app/ci", "--wait"]).ok();
        for (version, branch) in [(2, "release-1"), (3, "topic"), (4, "wanted")] {
            switch(repository.path(), branch);
            let revision = commit(repository.path(), &app(version));
            farm.run(&["run", "app/ci", "--ref", branch, "--wait"]).ok();
            let run = farm.status(&version.to_string());
            assert_eq!([&run["ref"], &run["revision"]], [branch, &revision]);
        }
        farm.run(&["run", "app/ci", "--revision", &first, "--wait"]).ok();
        farm.run(&["run", "app/ci", "--ref", "no such"]).fails(2, &["is not a ref"]);
        farm.run(&["pin", "4"]).ok();
        let latest = |farm: &NixFarm, branch| {
            farm.run(&["latest", "app/ci", &check("app"), "--ref", branch, "--json"])
        };
        let releases =
            ["main", "release-1", "topic", "wanted"].map(|branch| latest(&farm, branch).json());
        assert_eq!(releases.each_ref().map(|it| &it["run"]), [1, 2, 3, 4]);
        let stable = farm.page(&format!("/tasks/app/ci/latest/{}", check("app")));
        assert_eq!(stable.trim(), releases[0]["path"]);
        farm.run(&["latest", "app/ci", "app"]).refuses(1, &["has not built app", &check("app")]);

        farm.stop_service(rustix::process::Signal::TERM);
        farm.write("tally.toml", farm.read("tally.toml") + retention);
        farm.start_service();
        let is_cached =
            |release: &Value| farm.is_cached(&release["path"].as_str().unwrap().parse().unwrap());
        eventually("the topic's output expires", || {
            // To ask for a path is to use it.
            std::thread::sleep(std::time::Duration::from_secs(4));
            !is_cached(&releases[2])
        });
        assert_eq!(releases.each_ref().map(is_cached), [true, true, false, true]);
        assert_eq!(Vec::from_iter(runs(&farm).iter().map(|run| &run["id"])), [5, 4, 2, 1]);
        latest(&farm, "topic").refuses(1, &["has succeeded on topic"]);
    }
}

#[test]
fn a_reload_adds_an_interval_which_builds_each_commit_once() {
    let repository = TempDir::new().unwrap();
    let first = commit(repository.path(), &app(1));
    let farm = farm_with_task(newest_nix(), repository.path(), "");
    let _worker = farm.nix_worker("one", &[]);
    let webhook = Server::start(|_, _| Some(Default::default()));
    farm.write("hook", &webhook.url);
    let config = farm.read("tally.toml");
    let task = config[config.find("[[tasks]]").unwrap()..].replace("'ci'", "'often'");
    farm.write("tally.toml", format!("{config}{task}interval = '1s'\nwebhook_file = 'hook'"));
    farm.run(&["config", "reload"]).ok();

    let unchanged_after = |id: &Value| {
        runs(&farm).iter().any(|run| run["unchanged"] == true && run["id"].as_u64() > id.as_u64())
    };
    let told = |index: usize| serde_json::from_str::<Value>(&webhook.requests()[index]).unwrap();
    eventually("a turn finds nothing new", || unchanged_after(&json!(1)));
    let second = commit(repository.path(), &app(2));
    eventually("the new commit is built", || webhook.requests().len() == 2);
    eventually("a turn finds nothing new again", || unchanged_after(&told(1)["run"]));
    assert_eq!(webhook.requests().len(), 2);
    for (report, revision) in [(told(0), first), (told(1), second)] {
        assert_eq!(
            [&report["state"], &report["ref"], &report["revision"]],
            ["succeeded", "main", &revision]
        );
    }

    farm.write("tally.toml", config);
    farm.run(&["config", "reload"]).ok();
    farm.run(&["run", "app/often"]).refuses(1, &["no task"]);
}

#[test]
fn a_failure_is_not_built_again_until_it_is_retried_but_a_download_is() {
    let repository = TempDir::new().unwrap();
    let farm = farm_with_task(newest_nix(), repository.path(), "");
    let _worker = farm.nix_worker("one", &[]);
    let (flag, zeros) = (farm.shared("mended"), "0".repeat(64));
    let checks = format!(
        r#"rec {{
          flaky = build "flaky" "{}; test -e {flag} && touch $out" {{ }};
          above = build "above" "cat ${{flaky}} > $out" {{ }};
          download = build "download" "{}; exit 1" {{ outputHash = "{zeros}"; outputHashAlgo = "sha256"; }};
        }}"#,
        farm.trace("flaky"),
        farm.trace("download"),
    );
    let built = |name| farm.traced().iter().filter(|it| *it == name).count();
    commit(repository.path(), &checks);
    for downloads in [1, 2, 3] {
        farm.run(&["run", "app/ci", "--wait"]).fails(1, &[]);
        assert_eq!([built("flaky"), built("download")], [1, downloads]);
    }
    let (original, remembered) = (farm.job("1", "flaky"), farm.job("3", "flaky"));
    assert_has(
        remembered["message"].as_str().unwrap(),
        &[&format!("it failed in job {}", original["id"])],
    );
    assert_has(&farm.run(&["status", "3"]).ok(), &["Failing already in run 2", &check("above")]);

    farm.open("mended");
    farm.run(&["retry", &remembered["id"].to_string()]).ok();
    farm.run(&["wait", "3"]).fails(1, &[]);
    assert_eq!((built("flaky"), &farm.job("3", "above")["state"]), (2, &json!("succeeded")));
}

#[test]
fn a_source_behind_ssh_takes_the_projects_key_and_never_the_workers() {
    for nix in each_nix() {
        let repository = TempDir::new().unwrap();
        commit(repository.path(), &app(1));
        let farm = NixFarm::start(nix);
        farm.write(KEYS, new_key(&farm, "deploy"));
        let _sshd = start_sshd(&farm);
        let known = farm.read("known_hosts");
        let port = known.split([':', ' ']).nth(1).unwrap();

        // The worker knows the host, and has a way to the key.
        let store = farm.nix.fresh_store();
        let mut command = farm.worker_command("one", &["--nix-store", &store.uri()]);
        let path = store.environment().into_iter().find(|(name, _)| *name == "PATH").unwrap().1;
        let [bin, hosts, key] =
            ["bin", "known_hosts", "deploy"].map(|it| farm.path(it).display().to_string());
        farm.write(
            "bin/ssh",
            format!("#!/bin/sh\nPATH=${{PATH#*:}} exec ssh -o UserKnownHostsFile={hosts} \"$@\""),
        );
        fs::set_permissions(farm.path("bin/ssh"), Permissions::from_mode(0o755)).unwrap();
        command.envs(store.environment()).env("GIT_SSH_COMMAND", format!("ssh -i {key}"));
        let _worker = farm.start_worker(
            "one",
            command.env("PATH", format!("{bin}:{}", Path::new(&path).display())),
        );

        let flake = format!("git+ssh://127.0.0.1:{port}{}?ref=main", repository.path().display());
        let task = |project| {
            format!(
                "[[tasks]]\nproject = '{project}'\nname = 'ci'\nflake = '{flake}'\nattributes = ['checks.*.*']\n"
            )
        };
        farm.write(
            "tally.toml",
            format!("projects.app.ssh_key_file = 'deploy'\n{}{}", task("app"), task("other")),
        );
        farm.run(&["config", "reload"]).ok();
        farm.run(&["run", "app/ci", "--wait"]).ok();
        let revision = farm.status("1")["revision"].as_str().unwrap().to_owned();
        farm.run(&["run", "other/ci", "--revision", &revision, "--wait"]).fails(1, &[]);
        assert_eq!(farm.targets("2"), [""; 0]);
    }
}
