//! Upstreams that want credentials, which only the service may have.

use std::fs;
use std::path::Path;

use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::response::IntoResponse;

use super::{NixFarm, Origin, PROGRAM};
use crate::process::{Ended, eventually};

/// Builds `program`, and checks that no secret has got into anything that the farm stored or said.
fn build_without_a_leak(farm: &NixFarm, secrets: &[&str]) {
    let worker = farm.nix_worker("one", &[]);
    let built = farm.start_as_member("program").end();
    let said = [built.stderr.clone(), worker.process.stderr(), farm.service().stderr()].concat();
    assert_eq!(farm.content(&built.ok()), PROGRAM);
    assert_eq!(farm.built("1"), ["program"]);
    for secret in secrets {
        assert!(!said.contains(secret) && !holds(&farm.path("data"), secret), "{secret}");
    }
}

fn holds(path: &Path, text: &str) -> bool {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| holds(&entry.path(), text)),
        Err(_) => fs::read(path).is_ok_and(|it| String::from_utf8_lossy(&it).contains(text)),
    }
}

#[test]
fn a_netrc_file_opens_an_upstream_and_can_be_mended_while_work_waits() {
    // `:s3cret-token`, as Attic's entries have no login.
    const ENCODED: &str = "OnMzY3JldC10b2tlbg==";
    let origin = Origin::new();
    let upstream = origin.upstream("up");
    upstream.behave(|request| {
        let given = request.headers().get(AUTHORIZATION);
        let is_stranger = given.is_none_or(|it| it != format!("Basic {ENCODED}").as_str());
        is_stranger.then(|| StatusCode::UNAUTHORIZED.into_response())
    });
    let netrc = origin.store.dir().join("netrc");
    fs::write(&netrc, "machine 127.0.0.1\npassword expired\n").unwrap();
    let farm = origin.farm(&format!("{}netrc_file = '{}'", upstream.config(), netrc.display()));
    farm.build(&["--detach", "program"]).ok();
    eventually("it is refused", || farm.run(&["explain", "1"]).ok().contains("netrc_file"));
    fs::write(&netrc, "machine 127.0.0.1\npassword s3cret-token\n").unwrap();
    build_without_a_leak(&farm, &["s3cret-token", ENCODED]);
}

#[test]
fn a_private_bucket_is_an_upstream_with_s3() {
    let (origin, endpoint) = (Origin::new(), std::env::var("TALLY_TEST_S3").unwrap());
    let upstream = origin.upstream("up");
    let folder = origin.store.dir().file_name().unwrap().to_str().unwrap();
    for path in [&origin.library, &origin.runtime] {
        for file in [upstream.narinfo_file(path), upstream.nar_file(path)] {
            let key = file.strip_prefix(&upstream.directory).unwrap().display();
            let mut put = std::process::Command::new("curl");
            put.args(["--silent", "--fail", "--noproxy", "*", "--user", "tally:only-for-tests"]);
            put.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--upload-file"]).arg(&file);
            put.args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
            Ended::of(put.arg(format!("{endpoint}/tally/{folder}/{key}"))).ok();
        }
    }
    let secret = origin.store.dir().join("secret-key");
    let host = endpoint.trim_start_matches("http://");
    let config = format!(
        "[[upstreams]]\nurl = 's3://tally/{folder}?endpoint={host}&scheme=http'\n\
         public_keys = ['{}']\naccess_key_id = 'tally'\nsecret_key_file = '{}'",
        upstream.public_key,
        secret.display()
    );

    fs::write(&secret, "a-wrong-key").unwrap();
    let farm = origin.farm(&config);
    farm.build(&["--detach", "program"]).ok();
    eventually("it is refused", || farm.run(&["explain", "1"]).ok().contains("the access key"));

    fs::write(&secret, "only-for-tests").unwrap();
    let farm = origin.farm(&config);
    build_without_a_leak(&farm, &["only-for-tests", "X-Amz-Signature"]);
    // The worker went to the bucket itself.
    assert!(!farm.is_cached(&origin.library));
}
