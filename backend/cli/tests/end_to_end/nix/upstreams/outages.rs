//! Upstreams that fail, which is not to say that they lack a path.

use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::IntoResponse;
use rustix::process::Signal;
use serde_json::json;

use super::super::server::Server;
use super::{NixFarm, Origin, PROGRAM, Upstream};
use crate::farm::block_on;
use crate::process::{assert_has, eventually};

impl NixFarm {
    fn await_hold(&self) {
        let held = "tally_held_jobs{hold=\"awaiting_upstream\"} 1";
        eventually("a job waits for the upstream", || self.page("/metrics").contains(held));
    }
}

#[test]
fn work_waits_under_a_named_hold_while_an_upstream_fails() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    for (files, status) in [
        (".narinfo", StatusCode::SERVICE_UNAVAILABLE),
        (".narinfo", StatusCode::UNAUTHORIZED),
        ("nar/", StatusCode::TOO_MANY_REQUESTS),
    ] {
        upstream.refuse(files, status);
        let farm = origin.farm(&upstream.config());
        let _worker = farm.nix_worker("one", &[]);
        let building = farm.start_as_member("program");
        farm.await_hold();
        let why = farm.run(&["explain", &farm.job("1", "program")["id"].to_string()]).ok();
        assert_has(&why, &[&upstream.url, status.as_str(), "it is built instead in"]);
        assert_has(&farm.run(&["status", "1"]).ok(), &[&format!("{} is failing", upstream.url)]);
        assert_has(&farm.page("/metrics"), &[&format!("upstream=\"{}\"}} 0", upstream.url)]);
        upstream.recover();
        assert_eq!(farm.content(&building.end().ok()), PROGRAM);
        assert_eq!(farm.built("1"), ["program"]);
    }
}

#[test]
fn the_client_says_what_it_waits_for_and_the_wait_outlasts_a_restart() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    upstream.refuse("", StatusCode::BAD_GATEWAY);
    let mut farm = origin.farm(&upstream.config());
    farm.build(&["--detach", "program"]).ok();
    farm.stop_service(Signal::KILL);
    farm.start_service();
    let _worker = farm.nix_worker("one", &[]);
    let waiting = farm.spawn(&["wait", "1"]);
    eventually("the client says why", || waiting.stderr().contains("502 Bad Gateway"));
    upstream.recover();
    waiting.end().ok();
    assert_eq!(farm.built("1"), ["program"]);
}

#[test]
fn nothing_is_asked_before_the_time_that_the_upstream_names() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    let first = std::sync::OnceLock::new();
    upstream.behave(move |_| {
        let is_early = first.get_or_init(Instant::now).elapsed() < Duration::from_secs(2);
        is_early.then(|| (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "2")]).into_response())
    });
    assert_eq!(origin.build_program(&upstream.config()), ["program build 1"]);
    // The one for `program` was refused once.
    assert_eq!(upstream.requests(".narinfo").len(), 4);
}

#[test]
fn after_a_long_outage_the_farm_builds_and_says_so() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    for files in [".narinfo", "nar/"] {
        upstream.refuse(files, StatusCode::INTERNAL_SERVER_ERROR);
        let farm = origin.farm(&(upstream.config() + "max_outage = '1s'"));
        let _worker = farm.nix_worker("one", &[]);
        assert_eq!(farm.content(&farm.start_as_member("program").end().ok()), PROGRAM);
        assert_eq!(farm.built("1"), ["compiler", "library", "program", "runtime"]);
        let library = farm.job("1", "library")["id"].to_string();
        for command in ["explain", "logs"] {
            assert_has(&farm.run(&[command, &library]).ok(), &[&upstream.url, "failed for over 1"]);
        }
    }
}

#[test]
fn builds_that_have_not_started_are_planned_again_when_the_upstream_is_back() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    upstream.refuse("", StatusCode::SERVICE_UNAVAILABLE);
    let farm = origin.farm(&(upstream.config() + "max_outage = '1s'"));
    let building = farm.start_as_member("program");
    let has_run = || farm.run(&["status", "1", "--json"]).stdout.contains("compiler");
    eventually("the farm has given up", has_run);
    upstream.recover();
    eventually("it is planned again", || farm.job("1", "compiler")["state"] == "skipped");
    let _worker = farm.nix_worker("one", &[]);
    assert_eq!(farm.content(&building.end().ok()), PROGRAM);
    assert_eq!(farm.built("1"), ["program"]);
    farm.run(&["retry", "--run", "1"]).fails(1, &["nothing to retry"]);
}

#[test]
fn a_retry_takes_from_an_upstream_that_is_back_what_could_not_be_built() {
    let (origin, source) = (Origin::new(), source("printf x > $out"));
    let output =
        block_on(async { origin.store.realise(&origin.store.instantiate(&source).await).await });
    let upstream = Upstream::start("up", &origin.store, &output);
    upstream.refuse("", StatusCode::SERVICE_UNAVAILABLE);
    let farm = origin.farm(&(upstream.config() + "max_outage = '1s'"));
    farm.define(&format!("{{ it = {}; }}", self::source("echo dead link; false")));
    let _worker = farm.nix_worker("one", &[]);
    farm.start_as_member("it").end().fails(1, &["dead link"]);
    upstream.recover();
    eventually("the failure is old", || {
        farm.page("/metrics").contains(&format!("{}\"}} 1", upstream.url))
    });
    farm.run(&["retry", "--run", "1"]).ok();
    farm.run(&["wait", "1"]).ok();
}

/// A derivation whose output is the same whatever this script is.
fn source(script: &str) -> String {
    format!(
        r#"build "source" "{script}" {{ outputHashAlgo = "sha256"; outputHash = builtins.hashString "sha256" "x"; }}"#
    )
}

#[test]
fn an_upstream_that_never_answers_holds_up_nothing_that_another_has() {
    let origin = Origin::new();
    let (sound, dead) = (origin.upstream("up"), Server::start(|_, _| None));
    let farm = origin.farm(&(sound.config().replace(&sound.url, &dead.url) + &sound.config()));
    let _worker = farm.nix_worker("one", &[]);
    let building = farm.start_as_member("library^out");
    eventually("the dead one is asked", || !dead.requests().is_empty());
    let command = farm.submit(json!([{"name": "meanwhile", "command": "true"}]));
    farm.run(&["wait", &command]).ok();
    building.end().ok();

    // It may have what the other lacks, though.
    let _building = farm.start_as_member("program");
    farm.await_hold();
}
