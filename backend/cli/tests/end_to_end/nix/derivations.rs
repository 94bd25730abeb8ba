//! What a derivation may ask for, and what happens when it fails.

use serde_json::Value;
use sha2::{Digest, Sha256};
use tally_nix::testing::newest_nix;

use super::farm::{NixFarm, oldest_nix};
use super::server::Server;
use crate::farm::{Farm, block_on, new_postgres_url};
use crate::process::{assert_has, eventually};

#[test]
fn sources_structured_attributes_fixed_outputs_and_builtins_are_honoured_on_postgres() {
    let farm = Farm::start_with("", &["--database-url", &new_postgres_url()]);
    let farm = NixFarm::new(newest_nix(), farm);
    let _worker = farm.nix_worker("one", &[]);
    farm.write("site/download", "downloaded\n");
    farm.write("source/file", "source\n");
    let site = Server::of_files(farm.path("site"));
    let hash =
        |text| format!(r#"outputHashAlgo = "sha256"; outputHash = "{:x}";"#, Sha256::digest(text));
    farm.define(&format!(
        r#"rec {{
          fixed = build "fixed" "echo fixed > $out" {{ {} }};
          wrong = build "wrong" "echo other > $out" {{ {} }};
          builtin = derivation {{
            name = "builtin"; system = "builtin"; builder = "builtin:fetchurl";
            url = "{}/download"; {}
          }};
          structured = build "structured"
            "out=$(sed 's/.*\"outputs\":{{\"out\":\"\\([^\"]*\\)\".*/\\1/' .attrs.json)
             grep -o '\"deep\":[[0-9,]*]' .attrs.json > $out"
            {{ __structuredAttrs = true; nested.deep = [ 1 2 ]; }};
          all = build "all" "cat ${{./source}}/file ${{fixed}} ${{builtin}} ${{structured}} > $out" {{ }};
        }}"#,
        hash("fixed\n"),
        hash("promised\n"),
        site.url,
        hash("downloaded\n"),
    ));
    let content = farm.content(&farm.build(&["all"]).ok());
    assert_eq!(content, "source\nfixed\ndownloaded\n\"deep\":[1,2]\n");
    farm.build(&["wrong"]).fails(1, &["hash mismatch", "got:"]);
}

#[test]
fn a_build_goes_only_where_its_system_and_features_are() {
    let farm = NixFarm::start(oldest_nix());
    let _plain = farm.nix_worker("plain", &[]);
    let _special =
        farm.nix_worker("special", &["--mandatory-feature", "gpu", "--cpu-score", "9000"]);
    farm.define(
        r#"{
          usual = build "usual" "touch $out" { };
          demanding = build "demanding" "touch $out" { requiredSystemFeatures = [ "gpu" ]; };
          foreign = build "foreign" "touch $out" { system = "riscv64-plan9"; };
        }"#,
    );
    farm.build(&["usual", "demanding"]).ok();
    assert_eq!(farm.job("1", "usual")["worker"], "plain");
    assert_eq!(farm.job("1", "demanding")["worker"], "special");
    assert_has(&farm.run(&["workers", "show", "special"]).ok(), &["gpu(mandatory)"]);

    let submitted = farm.build(&["foreign", "--detach"]);
    assert_has(&submitted.stderr, &["warning", "riscv64-plan9"]);
    let [job] = farm.job_ids("2");
    assert_has(&farm.run(&["explain", &job]).ok(), &["lacks the system riscv64-plan9"]);
}

#[test]
fn a_build_is_stopped_when_it_lasts_too_long_or_falls_silent() {
    let farm = NixFarm::start(oldest_nix());
    let _worker = farm.nix_worker("one", &["--slots", "2"]);
    farm.define(
        r#"{
          chatty = build "chatty" "while echo more; do sleep 0.1; done" { };
          silent = build "silent" "echo last words; sleep 1000" { };
        }"#,
    );
    let chatty = farm.start_build(&["chatty", "--timeout", "3"]);
    farm.build(&["silent", "--max-silent-time", "1s"]).fails(1, &["silen", "| last words"]);
    chatty.end().fails(1, &["time", "| more"]);
}

#[test]
fn a_failure_shows_its_log_and_skips_only_its_dependents() {
    let farm = NixFarm::start(newest_nix());
    let _worker = farm.nix_worker("one", &["--slots", "2"]);
    farm.define(&format!(
        r#"rec {{
          broken = build "broken" "seq 1000; echo no such header >&2; exit 3" {{ }};
          above = build "above" "cat ${{broken}} > $out" {{ }};
          beside = build "beside" "{}; echo fine > $out" {{ }};
        }}"#,
        farm.gate("go")
    ));
    let stopped = farm.build(&["above", "beside"]).fails(1, &["| 1000\n", "| no such header\n"]);
    assert!(!stopped.stderr.contains("| 900\n"), "{stopped:#?}");
    assert_eq!(farm.targets("1"), ["above skipped", "beside cancelled"]);

    let mut building = farm.start_build(&["above", "beside", "--keep-going"]);
    building.expect("run 2");
    eventually("it has failed again", || farm.job("2", "broken")["state"] == "failed");
    farm.open("go");
    building.end().fails(1, &["broken, failed on one", "| no such header\n"]);
    assert_eq!(farm.targets("2"), ["above skipped", "beside succeeded"]);
    assert!(!farm.path("result").is_symlink());
    assert!(farm.page("/runs/2").contains("for above"));
}

#[test]
fn a_build_killed_for_memory_runs_again_with_a_larger_reservation() {
    let farm = NixFarm::start(newest_nix());
    let _small = farm.nix_worker("small", &["--memory", "128MiB", "--cpu-score", "9000"]);
    let _large = farm.nix_worker("large", &[]);
    farm.define(
        r#"build "hungry" "set -o pipefail; dd if=/dev/zero bs=200M count=1 | (sleep 2; wc -c > $out)" { }"#,
    );
    assert_eq!(farm.content(&farm.build(&[]).ok()).trim(), (200 << 20).to_string());

    let [job] = farm.job_ids("1");
    let detail: Value = block_on(farm.api().get(&format!("/jobs/{job}"), &())).unwrap();
    let [killed, .., last] = &detail["history"].as_array().unwrap()[..] else { panic!("{detail}") };
    assert_eq!([&killed["worker"], &killed["end"]["outcome"]], ["small", "out_of_memory"]);
    assert_eq!(last["worker"], "large");
    assert!(last["predicted_bytes"].as_u64() > killed["predicted_bytes"].as_u64(), "{detail}");
    assert!(last["end"]["measured"]["peak_bytes"].as_u64() >= Some(200 << 20), "{detail}");
}
