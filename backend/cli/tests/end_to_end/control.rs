//! Failing, cancelling, timing out, retrying and prioritizing.

use serde_json::json;

use crate::farm::Farm;
use crate::process::{assert_has, eventually, is_alive};

/// A script that leaves a process in a session of its own, whose id it traces, and then waits.
fn detaching(farm: &Farm) -> String {
    farm.write("shared/detached.sh", format!("{}; {}", farm.trace("$$"), farm.gate("never")));
    format!("(setsid sh {} &); {}", farm.shared("detached.sh"), farm.gate("never"))
}

#[test]
fn a_failed_run_shows_its_log_and_skips_what_follows() {
    let farm = Farm::start();
    let _worker = farm.worker("only", &[]);
    let jobs = json!({"jobs": [
        {"name": "broken", "command": "seq 99; printf 'no such header\\033[2J\\n' >&2; exit 3"},
        {"name": "next", "command": "true", "needs": ["broken"]},
        {"name": "absent", "command": ["/no/such/program"]},
    ]});
    let submit = farm.spawn(&["submit", "-", "--wait", "--json"]);
    let phrases = ["broken, failed on only", "| no such header\\u{1b}[2J", "/no/such/program"];
    let ended = submit.feed(jobs.to_string().as_bytes()).fails(1, &phrases);
    assert_has(&ended.stderr, &["prints all of it)\n  | 51\n"]);
    assert_eq!(ended.stdout, "{\"run\":1}\n");
    assert_eq!(farm.each("1", "state"), ["failed", "skipped", "failed"]);
    let [_, _, absent] = farm.job_ids("1");
    assert_has(&farm.run(&["logs", &absent]).ok(), &["/no/such/program", "No such file"]);
    let skipped = farm.run(&["status", "1", "--state", "skipped", "--json"]).json();
    assert_eq!(skipped["jobs"].as_array().unwrap().len(), 1);
}

#[test]
fn cancelling_a_job_ends_its_detached_processes() {
    let farm = Farm::start();
    let _worker = farm.worker("only", &[]);
    let run = farm.submit(json!([{"name": "daemon", "command": detaching(&farm)}]));
    farm.await_traced(1);
    let detached = &farm.traced()[0];
    assert!(is_alive(detached));
    let [job] = farm.job_ids(&run);
    assert_eq!(farm.run(&["cancel", &job]).ok(), "Cancelled 1 job.\n");
    farm.run(&["wait", &run]).fails(1, &["cancelled"]);
    eventually("the detached process is gone", || !is_alive(detached));
}

#[test]
fn a_cancelled_run_can_be_retried() {
    let farm = Farm::start();
    let jobs = [("a", vec![]), ("b", vec!["a"])];
    let jobs = jobs.map(|(name, needs)| json!({"name": name, "command": "true", "needs": needs}));
    let run = farm.submit(json!(jobs));
    assert_eq!(farm.run(&["cancel", "--run", &run, "--json"]).json(), json!({"jobs": 2}));
    assert_eq!(farm.status(&run)["state"], "cancelled");
    let _worker = farm.worker("only", &[]);
    farm.run(&["retry", "--run", &run]).ok();
    farm.run(&["wait", &run]).ok();
    assert_eq!(farm.each(&run, "attempts"), [1, 1]);
}

#[test]
fn a_job_that_outlasts_its_timeout_fails() {
    let farm = Farm::start();
    let _worker = farm.worker("only", &[]);
    let run = farm.submit(json!([{"name": "slow", "command": farm.gate("never"), "timeout": 0.2}]));
    farm.run(&["wait", &run]).fails(1, &["slow, failed on only", "200 ms"]);
}

#[test]
fn a_retried_job_brings_back_what_was_skipped() {
    let farm = Farm::start();
    let _worker = farm.worker("only", &[]);
    let run = farm.submit(json!([
        {"name": "good", "command": "echo kept > file", "outputs": ["file"]},
        {"name": "flaky", "command": format!("test -e {}", farm.shared("fixed"))},
        {"name": "last", "command": "grep kept file", "needs": ["good", "flaky"]},
    ]));
    farm.run(&["wait", &run]).fails(1, &["1 succeeded, 1 failed, 1 skipped"]);
    farm.open("fixed");
    let [_, flaky, _] = farm.job_ids(&run);
    farm.run(&["retry", &flaky]).ok();
    assert_eq!(farm.run(&["wait", &run, "--json"]).json()["state"], "succeeded");
    assert_eq!(farm.each(&run, "attempts"), [1, 2, 1]);
}

#[test]
fn a_prioritized_job_and_what_it_needs_go_first() {
    let farm = Farm::start();
    let job =
        |name, needs: &[_]| json!({"name": name, "command": farm.trace(name), "needs": needs});
    let jobs = [job("plain", &[]), job("undone", &[]), job("base", &[]), job("urgent", &["base"])];
    let run = farm.submit(json!(jobs));
    let [_, undone, base, urgent] = farm.job_ids(&run);
    farm.run(&["prioritize", &undone]).ok();
    farm.run(&["prioritize", &undone, "--undo"]).ok();
    farm.run(&["prioritize", &urgent]).ok();
    assert_eq!(farm.each(&run, "prioritized"), [false, false, true, true]);
    assert_eq!(farm.run(&["queue", "--json"]).json()["jobs"][0]["name"], "base");

    let _worker = farm.worker("only", &["--slots", "1"]);
    farm.run(&["wait", &run]).ok();
    assert_eq!(farm.traced()[..2], ["base", "urgent"]);
    let explanation = farm.run(&["explain", &base]).ok();
    assert_has(&explanation, &["Runners-up", "plain", "5000 less from QosRule"]);
}

#[test]
fn a_waiting_job_says_what_it_waits_for() {
    let farm = Farm::start();
    let _worker = farm.worker("plain", &[]);
    let jobs = json!({"jobs": [
        {"name": "train", "command": "true", "features": ["gpu"]},
        {"name": "report", "command": "true", "needs": ["train"]},
    ]});
    let mut waiting = farm.spawn(&["submit", "-", "--wait"]);
    waiting.close_input(jobs.to_string().as_bytes());
    waiting.expect("warning:");
    assert_has(&waiting.stderr(), &["gpu"]);
    let [train, report] = farm.job_ids("1");
    let explanation = farm.run(&["explain", &train, "--json"]).json();
    assert!(explanation["decision"].is_null());
    assert_eq!(explanation["holds"][0]["worker"], "plain");
    assert_eq!(explanation["holds"][0]["reason"], "lacks the feature gpu");
    assert_has(&farm.run(&["explain", &report]).ok(), &["train", "lacks the feature gpu"]);
    assert_has(&farm.run(&["queue"]).ok(), &["train", "gpu", "1 blocked, 1 queued"]);
    farm.run(&["explain", &train, "--snapshot"]).refuses(1, &["no decision"]);
    waiting.expect("1 blocked, 1 queued; train");

    let _capable = farm.worker("capable", &["--feature", "gpu"]);
    waiting.end().ok();
}
