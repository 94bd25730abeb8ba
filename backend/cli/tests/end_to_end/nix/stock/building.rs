//! Builds, with each Nix and in both modes.

use rustix::process::Signal;
use sha2::{Digest, Sha256};

use super::{Mode, in_each_way};
use crate::nix::farm::NixFarm;
use crate::process::{Ended, Process, assert_has, eventually};

/// `slow` says something, leaves a trace, and waits at the gate `go`.
fn define_slow(farm: &NixFarm) {
    let (trace, gate) = (farm.trace("started"), farm.gate("go"));
    farm.define(&format!(
        r#"{{ slow = build "slow" "echo early; {trace}; {gate}; echo late; echo slow > $out" {{ }}; }}"#
    ));
}

#[test]
fn a_graph_with_sources_several_outputs_and_a_fixed_one_is_built() {
    in_each_way("", |farm, mode| {
        let _worker = farm.nix_worker("one", &[]);
        farm.write("source", "source\n");
        farm.define(&format!(
            r#"rec {{
              fixed = build "fixed" "echo fixed > $out" {{ outputHashAlgo = "sha256"; outputHash = "{:x}"; }};
              split = build "split" "cat ${{./source}} > $out; echo headers > $dev" {{ outputs = [ "out" "dev" ]; }};
              top = build "top" "cat ${{fixed}} ${{split}} ${{split.dev}} > $out" {{ }};
            }}"#,
            Sha256::digest("fixed\n")
        ));
        let built = farm.start_nix_build(mode, &["top", "split", "split.dev"]).end();

        assert_eq!(
            farm.results(mode, built),
            ["source\n", "headers\n", "fixed\nsource\nheaders\n"]
        );

        let runs = farm.run(&["status", "--json"]).json();
        let jobs_in_first = farm.each("1", "id");
        let expected = if mode == Mode::Store { (1, 3) } else { (3, 1) };
        assert_eq!((runs.as_array().unwrap().len(), jobs_in_first.len()), expected);
        let why = farm.run(&["explain", &jobs_in_first[0].to_string(), "--json"]).json();
        assert_eq!(why["decision"]["shares"]["QosRule"], 1000.0);
    });
}

#[test]
fn a_failure_is_a_nix_failure_with_the_end_of_the_log() {
    in_each_way("", |farm, mode| {
        let _worker = farm.nix_worker("one", &[]);
        farm.define(
            r#"rec {
              broken = build "broken" "seq 1000; echo no such header >&2; exit 3" { };
              above = build "above" "cat ${broken} > $out" { };
            }"#,
        );
        // A member's builds take another way than a trusted token's, where Nix has one.
        let (admin, member) = (farm.read("data/admin.token"), farm.member_token(&[]));
        for (token, wanted) in [(admin, ["above", "broken"].as_slice()), (member, &["above"])] {
            let mut build = farm.nix_build(mode, wanted);
            let failed = Ended::of(build.env("TALLY_TOKEN", token));
            if failed.stderr.contains("without its .drv closure") {
                assert_eq!(mode, Mode::Builders);
                continue;
            }
            let failed = failed.fails(1, &["broken> 900\n"]);
            let (_, error) = failed.stderr.split_once("broken, failed on one").unwrap();
            assert_has(error, &["exit code 3", "> 1000\n", "> no such header\n"]);
            assert!(!error.contains("> 900\n"), "{error}");
        }
    });
}

#[test]
fn a_client_sees_why_it_waits_then_the_log_as_it_grows_and_rides_out_a_killed_service() {
    in_each_way("", |mut farm, mode| {
        define_slow(&farm);
        let mut building = farm.start_nix_build(mode, &["slow", "--log-format", "raw-with-logs"]);
        building.expect("slow waits on the farm: there is no worker with the system");
        let _worker = farm.nix_worker("one", &[]);
        building.expect("on the farm's worker 'one'");
        building.expect("early\n");

        farm.stop_service(Signal::KILL);
        farm.open("go");
        farm.start_service();
        let built = building.end();
        assert_eq!(["early\n", "late\n"].map(|line| built.stderr.matches(line).count()), [1, 1]);
        assert_eq!(farm.results(mode, built), ["slow\n"]);
        assert_eq!(farm.traced(), ["started"]);
    });
}

#[test]
fn twelve_builds_run_at_once() {
    in_each_way("", |farm, mode| {
        let _worker = farm.nix_worker("one", &["--slots", "12", "--memory", "64GiB"]);
        farm.define(&format!(
            r#"let part = n: build "part-${{toString n}}" "{}; {}; echo 1 > $out" {{ }};
            in build "sum" "cat ${{toString (builtins.genList part 12)}} | wc -l > $out" {{ }}"#,
            farm.trace("started"),
            farm.gate("go")
        ));
        let building = farm.start_nix_build(mode, &[]);
        farm.await_traced(12);
        farm.open("go");
        assert_eq!(farm.results(mode, building.end()), ["12\n"]);
    });
}

#[test]
fn two_clients_share_a_build_which_outlives_the_one_that_leaves() {
    in_each_way("[scheduler]\ngrace = '4s'", |farm, mode| {
        let _worker = farm.nix_worker("one", &["--slots", "2"]);
        define_slow(&farm);
        let (other_store, other_mode) = (
            farm.nix.fresh_store(),
            if mode == Mode::Store { Mode::Builders } else { Mode::Store },
        );
        let first = Process::start(&mut farm.nix_build_on(&other_store, other_mode, &["slow"]));
        farm.await_traced(1);
        let mut second = farm.start_nix_build(mode, &["slow"]);
        second.expect("early\n");
        assert_eq!(farm.each("1", "id"), farm.each("2", "id"));

        first.signal(Signal::KILL);
        farm.await_state("1", "cancelled");
        farm.open("go");
        assert_eq!(farm.results(mode, second.end()), ["slow\n"]);
        assert_eq!(farm.traced(), ["started"]);
    });
}

#[test]
fn an_interrupt_stops_work_that_nobody_else_needs() {
    in_each_way("[scheduler]\ngrace = '2s'", |farm, mode| {
        let _worker = farm.nix_worker("one", &[]);
        define_slow(&farm);
        let mut building = farm.start_nix_build(mode, &["slow"]);
        building.expect("early\n");
        building.signal(Signal::INT);
        building.end().fails(1, &["interrupted"]);
        farm.await_state("1", "cancelled");
        assert_has(&farm.run(&["status", "1"]).ok(), &["client had been gone"]);
        eventually("the build has stopped", || farm.worker_state("one").unwrap() == "idle");
    });
}

#[test]
fn a_run_that_is_cancelled_on_the_farm_fails_its_client() {
    in_each_way("", |farm, mode| {
        define_slow(&farm);
        let mut building = farm.start_nix_build(mode, &["slow"]);
        building.expect("warning: ");
        farm.run(&["cancel", "--run", "1"]).ok();
        building.end().fails(1, &["run 1 on the farm was cancelled"]);
    });
}
