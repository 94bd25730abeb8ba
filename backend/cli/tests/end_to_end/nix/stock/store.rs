//! The farm as a store, for other commands than `nix build`.

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use tally_nix::testing::{each_nix, newest_nix};

use super::{Mode, outputs};
use crate::farm::block_on;
use crate::nix::farm::{ADDRESS, NixFarm};
use crate::process::{Ended, Process, assert_has, eventually};

const PAIR: &str = r#"rec {
  inner = build "inner" "echo building inner; cat ${./source} > $out" { };
  outer = build "outer" "echo building outer; echo ${inner} > $out" { };
}"#;

fn define_pair(farm: &NixFarm) {
    farm.write("source", "source\n");
    farm.define(PAIR);
}

#[test]
fn ping_copy_path_info_and_log_work() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let pinged = farm.nix(&["store", "ping", "--store", ADDRESS]);
        assert_has(&pinged.stderr, &["Version: Tally"]);
        pinged.ok();

        let _worker = farm.nix_worker("one", &[]);
        define_pair(&farm);
        let outer = outputs(farm.start_nix_build(Mode::Store, &["outer"]).end()).remove(0);
        let listed =
            farm.nix(&["path-info", "--store", ADDRESS, "-r", "--sigs", outer.as_str()]).ok();
        assert_eq!(listed.lines().filter(|line| line.contains("tally-")).count(), 2, "{listed}");
        let absent = outer.as_str().replace("-outer", "-other");
        farm.nix(&["path-info", "--store", ADDRESS, &absent]).fails(1, &[&absent]);

        let derivation = farm.instantiate("outer");
        // This asks for the derivations that make a path.
        let shown = farm.nix(&["path-info", "--store", ADDRESS, "--derivation", outer.as_str()]);
        assert_eq!(shown.ok().trim(), derivation.as_str());

        let copy = ["copy", "--from", ADDRESS, outer.as_str()];
        farm.nix(&copy).fails(1, &["signature"]);
        let key = farm.read("data/cache.pub");
        farm.nix(&[&copy[..], &["--trusted-public-keys", key.trim()]].concat()).ok();
        assert_eq!(farm.content(&farm.content(outer.as_str())), "source\n");

        let local = block_on(async {
            let expression =
                format!(r#"build "local" "echo ${{builtins.storePath {outer}}} > $out" {{ }}"#);
            farm.store.realise(&farm.store.instantiate(&expression).await).await.remove(0)
        });
        farm.nix(&["copy", "--to", ADDRESS, local.as_str()]).ok();
        let closure = farm.nix(&["path-info", "--store", ADDRESS, "-r", local.as_str()]).ok();
        assert_eq!(closure.lines().count(), 3);

        // The protocol has no operation for reading a log, so Nix must ask the binary cache.
        farm.nix(&["log", "--store", ADDRESS, derivation.as_str()]).fails(1, &["not supported"]);
        farm.write(
            "netrc",
            format!("default login tally password {}", farm.read("data/admin.token")),
        );
        let (cache, netrc) =
            (format!("{}/cache", farm.read("data/url").trim()), farm.path("netrc"));
        let settings = ["--substituters", &cache, "--netrc-file", netrc.to_str().unwrap()];
        let log = farm.nix(&[&["log", "--file", "default.nix", "outer"], &settings[..]].concat());
        assert_eq!(log.ok(), "building outer\n");
    }
}

#[test]
fn a_current_nix_finds_a_path_by_its_hash_part_and_by_its_derivation() {
    let farm = NixFarm::start(newest_nix());
    let _worker = farm.nix_worker("one", &[]);
    define_pair(&farm);
    let inner = outputs(farm.start_nix_build(Mode::Store, &["inner"]).end()).remove(0);
    let found = farm.nix(&["store", "path-from-hash-part", "--store", ADDRESS, inner.hash_part()]);
    assert_eq!(found.ok().trim(), inner.as_str());
    let query = ["--store", ADDRESS, "--query", "--valid-derivers", inner.as_str()];
    let derivers = Ended::of(&mut farm.stock("nix-store", &query)).ok();
    assert_eq!(derivers.trim(), farm.instantiate("inner").as_str());
}

#[test]
fn a_remote_builds_log_is_the_clients_own_afterwards() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let _worker = farm.nix_worker("one", &[]);
        define_pair(&farm);
        farm.start_nix_build(Mode::Builders, &["inner"]).end().ok();
        assert_eq!(farm.nix(&["log", "--file", "default.nix", "inner"]).ok(), "building inner\n");
    }
}

#[test]
fn nix_build_evaluates_into_the_farm_and_says_what_it_will_build() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let (_worker, member) = (farm.nix_worker("one", &[]), farm.member_token(&[]));
        define_pair(&farm);
        let mut build =
            farm.stock("nix-build", &["--store", ADDRESS, "--no-out-link", "-A", "outer"]);
        let built = Ended::of(build.env("TALLY_TOKEN", member));
        assert_has(&built.stderr, &["2 derivations will be built", "building inner\n"]);
        assert!(farm.is_cached(&built.ok().trim().parse().unwrap()));
        assert!(!Ended::of(&mut build).stderr.contains("will be built"));
    }
}

#[test]
fn what_is_not_supported_is_named() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        define_pair(&farm);
        farm.nix(&["path-info", "--store", ADDRESS, "--all"])
            .fails(1, &["Tally does not support the operation QueryAllValidPaths (23)"]);
        farm.start_nix_build(Mode::Store, &["inner", "--repair"]).end().fails(1, &["--repair"]);
        let mut ping = farm.stock("nix", &["store", "ping", "--store", ADDRESS]);
        Ended::of(ping.env("TALLY_TOKEN", "wrong")).fails(1, &["cannot open", "token is wrong"]);
    }
}

#[test]
fn a_large_path_goes_both_ways_in_little_memory_though_the_service_is_killed() {
    const BYTES: usize = 96 << 20;
    let mut farm = NixFarm::start(newest_nix());
    let mut noise = vec![0; BYTES];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    farm.write("noise", &noise);
    let path = farm.nix(&["store", "add-file", "noise"]).ok();
    farm.write(
        "watched",
        format!("echo $$ > {}; exec {} nix-stdio", farm.shared("pid"), env!("CARGO_BIN_EXE_tally")),
    );
    let address =
        format!("ssh-ng://localhost?remote-program=sh%20{}", farm.path("watched").display());

    let other = farm.nix.fresh_store();
    let directions = [
        ("--to", farm.stock("nix", &[]), farm.path("data/cache")),
        ("--from", farm.stock_on(&other, "nix", &[]), other.dir().join("root/nix/store")),
    ];
    for (direction, mut nix, arriving_in) in directions {
        let mut copying = Process::start(nix.args(["copy", direction, &address, path.trim()]));
        eventually("the path is on its way", || has_large_file(&arriving_in));
        farm.stop_service(Signal::KILL);
        farm.start_service();
        let mut peak = 0;
        eventually("the path has arrived", || {
            peak = peak.max(crate::process::peak_bytes(&farm.read("shared/pid")).unwrap_or(0));
            copying.has_ended()
        });
        copying.end().ok();
        assert!((1..BYTES as u64).contains(&peak), "it held {peak} bytes");
    }
    assert!(fs::read(other.real_path(&path.trim().parse().unwrap())).unwrap() == noise);
}

fn has_large_file(path: &Path) -> bool {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| has_large_file(&entry.path())),
        Err(_) => fs::metadata(path).is_ok_and(|file| file.len() > 1 << 20),
    }
}
