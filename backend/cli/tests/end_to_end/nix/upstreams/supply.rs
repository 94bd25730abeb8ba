//! Where each path comes from, and how often.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::http::StatusCode;
use axum::http::header::{CONTENT_ENCODING, USER_AGENT};
use axum::response::IntoResponse;
use rustix::process::Signal;
use tally_nix::testing::each_nix;

use super::super::farm::{ADDRESS, with_build};
use super::{Origin, PACKAGES, PROGRAM, Upstream};
use crate::farm::block_on;
use crate::process::{Ended, assert_has, eventually};

#[test]
fn an_input_needs_no_job_and_only_the_output_that_is_used() {
    for origin in each_nix().into_iter().map(Origin::of) {
        let upstream = origin.upstream("up");
        assert_eq!(origin.build_program(&upstream.config()), ["program build 1"]);
        assert_eq!(upstream.requests("nar/").len(), 2);
    }
}

#[test]
fn a_target_that_is_upstream_is_substituted_into_the_cache() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    let farm = origin.farm(&upstream.config());
    let _worker = farm.nix_worker("one", &[]);
    farm.start_as_member("library^out").end().ok();
    assert_eq!(farm.outline("1"), ["library substitution 1"]);
    assert!(farm.is_cached(&origin.library) && farm.is_cached(&origin.runtime));
    assert_eq!(upstream.requests("nar/").len(), 2);

    // Its other output is nowhere, and the finished substitution does not stand for that.
    assert_eq!(farm.content(&farm.start_as_member("library^debug").end().ok()), "symbols\n");
    assert_eq!(farm.built("2"), ["compiler", "library"]);
}

#[test]
fn stock_nix_wants_only_some_outputs_too_and_copies_what_is_still_upstream() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    let farm = origin.farm(&upstream.config());
    let _worker = farm.nix_worker("one", &[]);
    let nix = |arguments: &[&str]| Ended::of(&mut farm.stock("nix", arguments));
    let own = farm.store.uri();
    let build = ["build", "--no-link", "--store", ADDRESS, "--eval-store", &own, "-f", "."];
    farm.build(&["--detach", "other"]).ok();
    farm.run(&["wait", "1"]).ok();
    nix(&["copy", "--no-check-sigs", "--from", ADDRESS, origin.library.as_str()]).ok();
    nix(&[&build[..], &["library^out"]].concat()).ok();
    assert!(farm.outline("2").is_empty());
}

#[test]
fn a_closure_may_be_split_over_upstreams() {
    let origin = Origin::new();
    let (team, distribution) = (origin.upstream("team"), origin.upstream("distribution"));
    team.leave_out(&origin.runtime);
    distribution.leave_out(&origin.library);
    assert_eq!(
        origin.build_program(&(team.config() + &distribution.config())),
        ["program build 1"]
    );
}

#[test]
fn a_hole_in_a_closure_is_built_and_what_refers_to_it_is_not() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    upstream.leave_out(&origin.runtime);
    let expected =
        ["compiler build 1", "library substitution 0", "program build 1", "runtime build 1"];
    assert_eq!(origin.build_program(&upstream.config()), expected);
}

#[test]
fn the_lowest_priority_goes_first_and_one_in_the_url_overrides_it() {
    let origin = Origin::new();
    let (far, near) = (origin.upstream("far"), origin.upstream("near"));
    far.set_priority(40);
    near.set_priority(30);
    origin.build_program(&(far.config() + &near.config()));
    assert_eq!((far.requests("nar/").len(), near.requests("nar/").len()), (0, 2));
    let preferred = far.config().replace(&far.url, &format!("{}?priority=10", far.url));
    origin.build_program(&(near.config() + &preferred));
    assert_eq!((far.requests("nar/").len(), near.requests("nar/").len()), (2, 2));
}

#[test]
fn a_nar_that_is_missing_or_bad_comes_from_the_next_upstream() {
    let origin = Origin::new();
    let (first, second) = (origin.upstream("first"), origin.upstream("second"));
    fs::remove_file(first.nar_file(&origin.runtime)).unwrap();
    fs::copy(second.nar_file(&origin.runtime), first.nar_file(&origin.library)).unwrap();
    assert_eq!(origin.build_program(&(first.config() + &second.config())), ["program build 1"]);
}

#[test]
fn a_path_whose_only_nar_is_truncated_is_built() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    let nar = fs::File::options().write(true).open(upstream.nar_file(&origin.library)).unwrap();
    nar.set_len(nar.metadata().unwrap().len() / 2).unwrap();
    let expected = ["compiler build 1", "library build 1", "program build 2"];
    assert_eq!(origin.build_program(&upstream.config()), expected);

    let farm = origin.farm(&upstream.config());
    let _worker = farm.nix_worker("one", &[]);
    farm.start_as_member("library^out").end().ok();
    assert_eq!(farm.outline("1"), ["compiler build 1", "library build 2"]);
}

#[test]
fn a_narinfo_that_is_malformed_or_not_what_was_signed_is_passed_over() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    let file = upstream.narinfo_file(&origin.library);
    let narinfo = fs::read_to_string(&file).unwrap();
    for wrong in ["NarSize: 1", "NarSize? "] {
        fs::write(&file, narinfo.replace("NarSize: ", wrong)).unwrap();
        assert_has(&origin.build_program(&upstream.config()).join("\n"), &["library build 1"]);
    }
}

#[test]
fn requests_name_their_sender_and_answers_may_be_encoded() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    let directory = upstream.directory.clone();
    upstream.behave(move |request| {
        if !request.headers().get(USER_AGENT).is_some_and(|it| it.as_bytes().starts_with(b"Tally/"))
        {
            return Some(StatusCode::FORBIDDEN.into_response());
        }
        let file = fs::File::open(directory.join(&request.uri().path()[1..])).ok()?;
        let zipped = std::process::Command::new("gzip").stdin(file).output().unwrap().stdout;
        Some(([(CONTENT_ENCODING, "gzip")], zipped).into_response())
    });
    assert_eq!(origin.build_program(&upstream.config()), ["program build 1"]);
}

#[test]
fn each_narinfo_is_asked_for_once_and_builds_share_each_download() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    upstream.delay(std::time::Duration::from_millis(200));
    let mut farm = origin.farm(&upstream.config());
    farm.build(&["--detach", "program"]).ok();
    // The next service knows them too.
    farm.stop_service(Signal::TERM).ok();
    farm.start_service();
    farm.define(&format!(
        r#"with {}; build "second" "cat ${{library}} > /dev/null; echo > $out" {{ }}"#,
        super::PACKAGES
    ));
    farm.build(&["--detach"]).ok();
    let _worker = farm.nix_worker("one", &["--slots", "2"]);
    ["1", "2"].iter().for_each(|run| _ = farm.run(&["wait", run]).ok());
    // Those of `program` and `second` were asked for too.
    assert_eq!(upstream.requests(".narinfo").len(), 4);
    assert_eq!(upstream.requests("nar/").len(), 2);
}

#[test]
fn a_worker_that_cannot_or_may_not_reach_an_upstream_goes_through_the_farm() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    let farm = origin.farm(&upstream.config());
    let _worker = farm.nix_worker("one", &["--no-fetch"]);
    assert_eq!(farm.content(&farm.start_as_member("program").end().ok()), PROGRAM);
    assert!(farm.is_cached(&origin.library) && farm.is_cached(&origin.runtime));
    assert_eq!(upstream.requests("nar/").len(), 2);

    // The first request for a NAR is a worker's.
    let is_first = AtomicBool::new(true);
    upstream.behave(move |request| {
        let is_refused = request.uri().path().contains("nar/") && is_first.swap(false, Relaxed);
        is_refused.then(|| StatusCode::PROXY_AUTHENTICATION_REQUIRED.into_response())
    });
    assert_eq!(origin.build_program(&upstream.config()), ["program build 1"]);
}

#[test]
fn stock_nix_gets_whole_closures_from_the_farm_and_outputs_outlive_the_upstream() {
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    let farm = origin.farm(&format!("[nix]\npublic_cache = true\n{}", upstream.config()));
    let copy = |path: &str| {
        let store = origin.nix.fresh_store();
        let key = farm.run(&["cache", "--json"]).json()["public_key"].as_str().unwrap().to_owned();
        let from = format!("{}/cache", farm.read("data/url").trim());
        let arguments = ["copy", "--from", &from, "--trusted-public-keys", &key, path];
        Ended::of(&mut farm.stock_on(&store, "nix", &arguments)).ok();
        assert!(block_on(store.has(&origin.runtime)));
    };
    farm.build(&["--detach", "other"]).ok();
    assert!(!farm.is_cached(&origin.runtime));
    copy(origin.runtime.as_str());

    let _worker = farm.nix_worker("one", &[]);
    let wrapper = farm.build(&["--no-download", "wrapper"]).ok();
    eventually("what it refers to is mirrored", || farm.is_cached(&origin.library));
    drop::<Upstream>(upstream);
    copy(wrapper.trim());
}

#[test]
fn an_import_wants_only_the_output_that_it_reads() {
    for origin in each_nix().into_iter().map(Origin::of) {
        let (upstream, flake) = (origin.upstream("up"), tempfile::TempDir::new().unwrap());
        let outputs = with_build(&format!(
            r#"{{ it = build "it-${{toString (builtins.pathExists ({PACKAGES}).library)}}" "touch $out" {{ }}; }}"#
        ));
        let path = flake.path().display();
        fs::write(format!("{path}/flake.nix"), format!("{{ outputs = _: {outputs}; }}")).unwrap();
        let farm = origin.farm(&format!(
            "[nix]\nallowed_paths = ['{path}']\n{}\n[[tasks]]\nproject = 'p'\nname = 'ci'\n\
             flake = 'path:{path}'\nattributes = ['it']",
            upstream.config()
        ));
        let _worker = farm.nix_worker("one", &[]);
        farm.run(&["run", "p/ci", "--wait"]).ok();
        assert_eq!(farm.built("1"), ["it-1"]);
    }
}
