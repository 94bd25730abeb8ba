//! Real workers that get their next jobs ahead, and enclose what is small.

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
    assert!(!farm.run(&["explain", &next]).ok().contains("gave up its slot"));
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
