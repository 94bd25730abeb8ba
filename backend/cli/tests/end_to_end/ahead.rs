//! Real workers that get their next jobs ahead, and enclose what is small.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::farm::Farm;
use crate::link::Link;
use crate::process::{Ended, assert_has, eventually};

/// Teaches the farm that jobs of one package take no time.
fn quick(name: impl ToString, command: &str) -> Value {
    json!({"name": name.to_string(), "package": "quick", "command": command})
}

#[test]
fn short_jobs_go_ahead_and_never_share_a_slot() {
    let farm = Farm::start();
    let _worker = farm.worker("w", &["--slots", "1"]);
    let script = format!("{}; {}", farm.trace("in"), farm.trace("out"));
    let run = farm.submit(Value::from_iter((0..60).map(|name| quick(name, &script))));
    farm.run(&["wait", &run]).ok();
    assert_eq!(farm.traced(), ["in", "out"].repeat(60));
    let mut reasons = (1..=60).map(|job| farm.run(&["explain", &job.to_string()]).ok());
    assert!(reasons.any(|text| text.contains("it was sent ahead")));
}

#[test]
fn a_job_that_waits_behind_an_overrun_is_handed_back_at_no_cost() {
    let farm = Farm::start();
    let _worker = farm.worker("w", &["--slots", "1"]);
    farm.run(&["wait", &farm.submit(json!([quick("taught", "true")]))]).ok();
    let run =
        farm.submit(json!([quick("slow", &farm.gate("go")), quick("next", &farm.trace("next"))]));
    let [_, next] = farm.job_ids(&run);
    eventually("it is queued again", || {
        farm.each(&run, "attempts") == [1, 1] && farm.each(&run, "state") == ["running", "queued"]
    });
    farm.open("go");
    farm.run(&["wait", &run]).ok();
    assert_eq!(farm.traced(), ["next"]);
    assert_has(
        &farm.page(&format!("/jobs/{next}")),
        &["taken back, as no slot became free in time"],
    );
    let explained = farm.run(&["explain", &next]).ok();
    assert!(explained.contains("counts as no failure") && !explained.contains("gave up its slot"));
}

#[test]
fn a_killed_worker_comes_back_and_hands_back_what_was_waiting() {
    let farm = Farm::start();
    let link = Link::to(&farm.read("data/url"));
    // From far away, jobs may wait for longer.
    link.with(|link| link.round_trip = Duration::from_millis(400));
    let token = farm.path("data/worker.token").display().to_string();
    let flags = ["--url", &link.url, "--token-file", &token, "--slots", "1"];
    let worker = farm.worker("w", &flags);
    farm.run(&["wait", &farm.submit(json!([quick("taught", "true")]))]).ok();
    let run = farm.submit(json!([quick("slow", &farm.gate("go")), quick("next", "true")]));
    eventually("the worker has both", || {
        let journal = farm.read("data/workers/w/attempts.jsonl");
        journal.contains(r#"{"waiting""#) && journal.matches(r#"{"started""#).count() == 2
    });
    worker.signal(Signal::KILL);
    worker.end();
    let _worker = farm.worker("w", &flags);
    farm.open("go");
    farm.run(&["wait", &run]).ok();
    let [slow, next] = farm.job_ids(&run).map(|job| farm.page(&format!("/jobs/{job}")));
    assert!(slow.contains("its worker restarted") && next.contains("taken back"), "{next}");
}

#[test]
fn with_s3_a_bucket_that_hangs_holds_up_only_the_results_that_need_it() {
    let bucket = Link::to(&std::env::var("TALLY_TEST_S3").unwrap());
    let config = format!(
        "storage = {{ url = 's3://tally', endpoint = '{}', access_key_id = 'tally', secret_key_file = 's3.key' }}",
        bucket.url
    );
    let mut farm = Farm::without_service(&config, &[]);
    farm.write("s3.key", "only-for-tests\n");
    farm.start_service();
    let _worker = farm.worker("w", &["--slots", "2"]);
    bucket.with(|link| link.is_stopped = true);
    let script = format!("echo said; echo made > out; {}", farm.trace("first"));
    let first = farm.submit(json!([{"name": "a", "command": script, "outputs": ["out"]}]));
    farm.await_traced(1);
    farm.submit(json!([{"name": "b", "command": farm.trace("second")}]));
    farm.await_traced(2);
    assert_eq!(farm.each(&first, "state"), ["running"]);
    bucket.with(|link| link.is_stopped = false);
    farm.run(&["wait", &first]).ok();
    assert_eq!((farm.each(&first, "attempts"), farm.traced().len()), (vec![json!(1)], 2));
    assert_eq!(farm.run(&["logs", "1"]).ok(), "said\n");
}

#[test]
fn small_inputs_outputs_and_logs_take_no_requests_of_their_own() {
    let farm = Farm::start();
    let link = Link::to(&farm.read("data/url"));
    let token = farm.path("data/worker.token").display().to_string();
    let _worker = farm.worker("w", &["--url", &link.url, "--token-file", &token]);
    farm.write("in", "small\n");
    let member = farm.run(&["token", "create", "--role", "member", "--project", "p"]).ok();
    let as_member =
        |args: &[&str]| Ended::of(farm.command(args).env("TALLY_TOKEN", member.trim())).ok();
    let jobs = json!([
        {"name": "a", "command": "cat in in > mid; echo made", "inputs": ["in"], "outputs": ["mid"]},
        {"name": "b", "command": "cat mid > out", "needs": ["a"], "outputs": ["out"]},
    ]);
    farm.write("jobs.json", json!({"jobs": jobs}).to_string());
    as_member(&["submit", "jobs.json", "--wait"]);
    as_member(&["download", "2"]);
    assert_eq!([farm.read("out"), as_member(&["logs", "1"])], ["small\nsmall\n", "made\n"]);
    let requests = link.with(|link| link.requests.clone());
    assert!(requests.iter().all(|line| !line.contains("/blobs")), "{requests:?}");
}
