//! Build requests that share work, are interrupted, lose their client or lose the service.

use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tally_nix::testing::newest_nix;

use super::farm::{NixFarm, oldest_nix};
use crate::farm::Farm;
use crate::process::{assert_has, eventually};

/// `left` and `right` both need `common`, which leaves a trace and waits at the gate `go`.
fn define_gated(farm: &NixFarm) {
    farm.define(&format!(
        r#"rec {{
          common = build "common" "{}; {}; echo common > $out" {{ }};
          left = build "left" "cat ${{common}} > $out" {{ }};
          right = build "right" "cat ${{common}} ${{common}} > $out" {{ }};
        }}"#,
        farm.trace("started"),
        farm.gate("go")
    ));
}

#[test]
fn a_shared_derivation_outlives_the_run_that_is_interrupted() {
    let farm = NixFarm::start(oldest_nix());
    let _worker = farm.nix_worker("one", &["--slots", "2"]);
    define_gated(&farm);
    let mut first = farm.start_build(&["left"]);
    first.expect("run 1");
    farm.await_traced(1);
    let mut second = farm.start_build(&["right", "--project", "other"]);
    second.expect("run 2");
    assert_eq!(farm.job("1", "common")["id"], farm.job("2", "common")["id"]);

    first.signal(Signal::INT);
    first.end().fails(1, &["interrupted", "run 1 is cancelled"]);
    assert_eq!(farm.status("1")["state"], "cancelled");
    assert_eq!(farm.job("1", "left")["state"], "cancelled");
    farm.open("go");
    assert_eq!(farm.content(&second.end().ok()), "common\ncommon\n");
    assert_eq!(farm.traced(), ["started"]);
}

#[test]
fn a_killed_clients_run_lapses_while_an_attended_one_goes_on() {
    let farm = NixFarm::new(newest_nix(), Farm::start_with("[scheduler]\ngrace = '3s'", &[]));
    define_gated(&farm);
    let mut attended = farm.start_build(&["left"]);
    attended.expect("run 1");
    let mut killed = farm.start_build(&["right"]);
    killed.expect("run 2");
    killed.signal(Signal::KILL);
    farm.await_state("2", "cancelled");
    assert_has(&farm.run(&["status", "2"]).ok(), &["client had been gone"]);

    farm.open("go");
    let _worker = farm.nix_worker("one", &[]);
    assert_eq!(farm.content(&attended.end().ok()), "common\n");
}

#[test]
fn a_build_rides_out_a_killed_service() {
    let mut farm = NixFarm::start(newest_nix());
    let _worker = farm.nix_worker("one", &[]);
    define_gated(&farm);
    let mut building = farm.start_build(&["left", "right", "-L"]);
    building.expect("run 1");
    farm.await_traced(1);
    farm.stop_service(Signal::KILL);
    building.expect("the service is away");
    farm.open("go");
    farm.start_service();
    eventually("the build ends", || building.has_ended());
    building.end().ok();
    assert_eq!(farm.linked("result-1"), "common\ncommon\n");
    assert_eq!(farm.each("1", "attempts"), [1; 3]);
}

#[test]
fn a_shared_build_runs_once_under_the_most_generous_limit_and_passes_to_who_still_wants_it() {
    let farm = NixFarm::start(newest_nix());
    let _worker = farm.nix_worker("one", &[]);
    define_gated(&farm);
    let hasty = farm.start_build(&["left", "--project", "a", "--timeout", "8s"]);
    farm.await_traced(1);
    let began = Instant::now();
    let mut patient = farm.start_build(&["right", "--project", "b"]);
    patient.expect("run 2");
    hasty.signal(Signal::INT);
    hasty.end().fails(1, &["run 1 is cancelled"]);
    thread::sleep(Duration::from_secs(9).saturating_sub(began.elapsed()));
    farm.open("go");
    patient.end().ok();
    assert_eq!(farm.traced(), ["started"]);
    assert_eq!(farm.job("1", "common")["id"], farm.job("2", "common")["id"]);
    let usage = farm.run(&["usage", "--json"]).ok();
    assert!(usage.contains("\"b\"") && !usage.contains("\"a\""), "{usage}");
}
