//! What `tally build` takes, prints and leaves behind.

use std::fs;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};
use tally_nix::testing::{each_nix, newest_nix};

use super::farm::{NixFarm, oldest_nix, with_build};
use crate::farm::block_on;
use crate::process::{Ended, Process, assert_has, eventually};

const PACKAGES: &str = r#"rec {
  plain = build "plain" "echo plain > $out" { };
  split = build "split" "echo out > $out; echo dev $out > $dev; echo doc > $doc"
    { outputs = [ "out" "dev" "doc" ]; } // { meta.outputsToInstall = [ "out" ]; };
  default = plain;
}"#;

#[test]
fn every_kind_of_installable_is_built_and_linked_as_nix_would() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let _worker = farm.nix_worker("one", &[]);
        let outputs = format!("{{ packages.{}-linux = {PACKAGES}; }}", std::env::consts::ARCH);
        farm.write("flake/flake.nix", format!("{{ outputs = _: {}; }}", with_build(&outputs)));
        let build = |args: &[&str]| {
            let mut command = farm.client(&["build"]);
            // The user need not have turned flakes on.
            let settings = command.get_envs().find(|(name, _)| *name == "NIX_CONFIG").unwrap().1;
            let settings = format!("{}experimental-features =", settings.unwrap().display());
            command.env("NIX_CONFIG", settings).current_dir(farm.path("flake"));
            Ended::of(command.args(args)).ok()
        };
        assert_eq!(farm.content(&build(&["--no-link"])), "plain\n");
        assert!(!farm.path("flake/result").is_symlink());

        let printed = build(&[".#split", ".#plain", ".#split^dev", "--out-link", "../linked"]);
        let printed: Vec<_> = printed.lines().collect();
        assert_eq!([farm.linked("linked"), farm.linked("linked-1")], ["out\n", "plain\n"]);
        assert_eq!(farm.linked("linked-2-dev"), format!("dev {}\n", printed[0]));
        assert_eq!(printed.len(), 3);

        // The links are roots, and an output that nobody asked for stays on the farm.
        farm.define(PACKAGES);
        let split = farm.instantiate("split");
        let doc =
            block_on(farm.store.run("nix-store", &["-q", "--binding", "doc", split.as_str()]));
        assert!(!block_on(farm.store.has(&doc.parse().unwrap())));
        assert_eq!(build(&[split.as_str(), "--no-link"]).lines().count(), 3);
        block_on(farm.store.run("nix-store", &["--gc"]));
        assert!(!block_on(farm.store.has(&doc.parse().unwrap())));
        assert_eq!(farm.linked("linked-1"), "plain\n");

        farm.define(&format!(
            r#"{{ word, count }}: with {PACKAGES}; {{
              list = [ plain (build "said" "echo ${{word}} ${{toString count}} > $out" {{ }}) ];
            }}"#
        ));
        farm.build(&["list", "--argstr", "word", "-a", "--arg", "count", "1 + 2"]).ok();
        assert_eq!([farm.linked("result"), farm.linked("result-1")], ["plain\n", "-a 3\n"]);
    }
}

#[test]
fn logs_are_shown_while_they_grow_and_json_is_alone_on_standard_output() {
    let farm = NixFarm::start(oldest_nix());
    let _worker = farm.nix_worker("one", &[]);
    farm.define(&format!(
        r#"rec {{
          quick = build "quick" "echo brief; touch $out" {{ }};
          slow = build "slow" "echo before; {}; printf after; echo ${{quick}} > $out" {{ }};
        }}"#,
        farm.gate("go")
    ));
    let mut building = farm.start_build(&["slow", "-L", "--json"]);
    building.expect("slow> before\n");
    farm.open("go");
    let built = building.end();
    assert_has(&built.stderr, &["quick> brief\n", "slow> after\n"]);
    assert!(!built.stderr.contains("will be built"), "{built:#?}");
    let out = fs::read_link(farm.path("result")).unwrap();
    let derivation = farm.instantiate("slow");
    assert_eq!(built.json(), json!([{"drvPath": derivation, "outputs": {"out": out}}]));

    let job = farm.job("1", "slow")["id"].to_string();
    assert_has(&farm.run(&["explain", &job]).ok(), &[derivation.as_str(), "Assigned to one"]);
    let shares = &farm.run(&["explain", &job, "--json"]).json()["decision"]["shares"];
    assert_eq!(shares["QosRule"], 1000.0);
    assert_has(&farm.run(&["workers"]).ok(), &["commands,nix-2."]);
}

#[test]
fn a_detached_build_needs_no_client_and_is_downloaded_later() {
    let farm = NixFarm::start(newest_nix());
    farm.define(PACKAGES);
    let submitted: Value = farm.build(&["split", "--detach", "--json"]).json();
    assert_eq!(submitted["run"], 1);
    let _worker = farm.nix_worker("late", &[]);
    farm.run(&["wait", "1"]).ok();
    assert!(!farm.path("result").is_symlink());

    let [job] = farm.job_ids("1");
    let printed = Ended::of(&mut farm.client(&["download", &job, "--to", "saved"])).ok();
    assert_eq!(printed.lines().count(), 3);
    assert_eq!([farm.linked("saved/result"), farm.linked("saved/result-doc")], ["out\n", "doc\n"]);
}

#[test]
fn the_manuals_first_build_works_as_it_stands() {
    let farm = NixFarm::start(oldest_nix());
    let _worker = farm.nix_worker("one", &[]);
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/examples/hello.nix");
    let printed = Ended::of(&mut farm.client(&["build", "--no-download", "--file", example])).ok();
    assert!(!block_on(farm.store.has(&printed.trim().parse().unwrap())));
    assert_eq!(Ended::of(&mut farm.client(&["build", "-L", "--file", example])).ok(), printed);
    assert_eq!(farm.linked("result"), "Hello from the farm\n");
}

#[test]
fn a_user_whom_the_daemon_does_not_trust_is_told_the_line_that_helps() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let _worker = farm.nix_worker("one", &[]);
        farm.define(PACKAGES);
        let build_through_daemon = |name: &str, setting: &str| {
            let store =
                farm.nix.fresh_store().with_settings("trusted-users =").with_settings(setting);
            let socket = farm.path(name);
            let mut daemon = store.tools().command("nix-daemon");
            let _daemon =
                Process::start(daemon.env("NIX_DAEMON_SOCKET_PATH", &socket).as_std_mut());
            eventually("the daemon listens", || UnixStream::connect(&socket).is_ok());
            farm.build(&["plain", "--store", &format!("unix://{}", socket.display())])
        };
        let refused = build_through_daemon("without", "").fails(1, &["nix.conf"]);
        assert!(!farm.path("result").is_symlink());
        build_through_daemon("with", refused.stderr.rsplit('`').nth(1).unwrap()).ok();
        assert!(farm.path("result").is_symlink());
    }
}
