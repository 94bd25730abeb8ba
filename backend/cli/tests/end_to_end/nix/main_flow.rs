//! A large graph from the client's store, through two workers' stores, to a fresh one.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use tally_nix::testing::{each_nix, newest_nix};

use super::farm::NixFarm;
use crate::farm::block_on;
use crate::process::{Process, assert_has};

/// Ten layers of twenty, each of which reads two of the layer below and refers to them.
const GRAPH: &str = r#"
  let
    inherit (builtins) elemAt foldl' genList;
    leaves = genList (n: build "leaf-${toString n}" "echo 1 > $out" { }) 20;
    node = below: depth: n:
      let left = elemAt below n; right = elemAt below (if n == 19 then 0 else n + 1);
      in build "node-${toString depth}-${toString n}"
        "echo $(($(head -1 ${left}) + $(head -1 ${right}))) > $out; echo ${left} ${right} >> $out" { };
    top = foldl' (below: depth: genList (node below depth) 20) leaves (genList (n: n + 1) 9);
  in build "sum" "head -qn1 ${toString top} | awk '{ s += $1 } END { print s }' > $out; echo ${toString top} >> $out" { }
"#;
const DERIVATIONS: usize = 201;

#[test]
fn a_graph_builds_across_workers_is_served_signed_and_is_not_built_again() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let _workers = ["first", "second"].map(|name| farm.nix_worker(name, &["--slots", "1"]));
        farm.define(GRAPH);
        let built = farm.build(&["--store", &farm.store.uri()]);
        assert_has(&built.stderr, &["Uploaded 201 paths"]);
        let printed = built.ok();
        assert_eq!(farm.content(&printed).lines().next(), Some("10240"));
        assert_eq!(farm.linked("result"), farm.content(&printed));
        assert_eq!(farm.each("1", "attempts"), [1; DERIVATIONS]);
        let workers = BTreeSet::from_iter(farm.each("1", "worker").iter().map(Value::to_string));
        assert_eq!(workers.len(), 2);

        a_fresh_store_fetches_only_with_the_key_and_a_token(&farm, printed.trim());

        let again = farm.build(&[]);
        assert!(!again.stderr.contains("Uploaded"), "{again:#?}");
        assert_eq!(again.ok(), printed);
        assert_eq!(farm.each("2", "id").len(), 0);
        assert_has(&farm.run(&["status", "2"]).ok(), &["succeeded", "cached", printed.trim()]);
    }
}

/// Does just what `tally cache` says.
fn a_fresh_store_fetches_only_with_the_key_and_a_token(farm: &NixFarm, path: &str) {
    let advice = farm.run(&["cache"]).ok();
    let line = |start| advice.lines().map(str::trim).find(|line| line.starts_with(start)).unwrap();
    let token = farm.run(&["token", "create", "--role", "viewer"]).ok();
    farm.write("netrc", line("machine").replace("TOKEN", &token));
    let netrc = format!("netrc-file = {}", farm.path("netrc").display());
    let fetch = |settings: [&str; 2]| {
        let store = farm.nix.fresh_store().with_settings("require-sigs = true");
        let store =
            store.with_settings(line("extra-substituters")).with_settings(&settings.join("\n"));
        block_on(store.tools().output("nix-store", ["--realise", path])).map(|_| store)
    };
    let key = line("extra-trusted-public-keys");
    assert!(fetch([key, ""]).is_err(), "the cache is private");
    assert_has(&fetch(["", &netrc]).unwrap_err().to_string(), &["sign"]);
    let store = fetch([key, &netrc]).unwrap();
    let closure = block_on(store.run("nix-store", &["--query", "--requisites", path]));
    assert_eq!(closure.lines().count(), DERIVATIONS);
    let content = fs::read_to_string(store.real_path(&path.parse().unwrap())).unwrap();
    assert_eq!(content, farm.content(path));
}

#[test]
fn an_output_passes_through_without_being_held_in_memory() {
    const BYTES: u64 = 128 << 20;
    let farm = NixFarm::start(newest_nix());
    let worker = farm.nix_worker("one", &[]);
    farm.define(&format!(r#"build "noise" "head -c {BYTES} /dev/urandom > $out" {{ }}"#));
    let path = farm.build(&[]).ok().trim().parse().unwrap();
    assert_eq!(farm.store.real_path(&path).metadata().unwrap().len(), BYTES);
    let peaks = [farm.service(), &worker.process].map(Process::peak_bytes);
    assert!(peaks.iter().all(|peak| *peak < BYTES), "{peaks:?}");
}
