//! Trying a policy on a farm's own history, and switching to it.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::farm::{Farm, block_on};
use crate::process::{assert_has, eventually};

fn policy(farm: &Farm) -> Value {
    farm.run(&["rules", "--json"]).json()
}

#[test]
fn a_reload_switches_the_policy_of_queued_jobs_and_a_mistake_keeps_the_old_one() {
    let farm = Farm::start_with("", &[]);
    let run = farm.submit(json!([{"name": "a", "command": "true"}]));
    let mine = "[scheduler]\nscoring_policy = 'mine'\n[policies.mine]\nrules = { EstimatedTimeRule = 0.5 }";
    farm.write("tally.toml", format!("max_connections = 99\n{mine}"));
    let said = farm.run(&["config", "reload"]).ok();
    assert_has(&said, &["The policy mine is in force", "max_connections waits for a restart"]);

    farm.write("tally.toml", mine.replace("0.5", "-1"));
    farm.run(&["config", "reload"]).fails(2, &["must be from 0", "the policy mine stays in force"]);
    assert_has(policy(&farm)["reload_error"].as_str().unwrap(), &["must be from 0"]);
    let _worker = farm.worker("w", &[]);
    farm.run(&["wait", &run]).ok();
    let [job] = farm.job_ids(&run);
    let shares = &farm.run(&["explain", &job, "--json"]).json()["decision"]["shares"];
    assert_eq!(shares, &json!({"EstimatedTimeRule": 1800.0}));

    farm.write("tally.toml", "[scheduler]\nscoring_policy = 'critical-path'");
    farm.service().signal(Signal::HUP);
    eventually("the switch", || policy(&farm)["name"] == "critical-path");
    assert_eq!(policy(&farm)["reload_error"], Value::Null);
}

#[test]
fn a_farm_s_own_runs_are_exported_and_simulated() {
    let farm = Farm::start();
    farm.run(&["export"]).fails(1, &["nothing to export"]);
    let _worker = farm.worker("w", &[]);
    let jobs = json!([
        {"name": "compile", "command": "sleep 0.2; echo > a.o", "outputs": ["a.o"]},
        {"name": "link", "command": "cat a.o", "needs": ["compile"]},
    ]);
    for _ in 0..2 {
        farm.run(&["wait", &farm.submit(jobs.clone())]).ok();
    }
    let workload = farm.run(&["export", "--runs", "1"]).json();
    assert_eq!(workload["history"][0]["package"], "compile");
    assert_eq!(workload["runs"][0]["jobs"][1]["needs"], json!(["compile"]));
    assert_eq!(workload["fleet"]["workers"][0]["name"], "w");

    farm.write("farm.json", workload.to_string());
    farm.run(&["simulate", "farm.json", "--policy", "critical-path", "--schedule", "schedule"])
        .ok();
    let first: Value = serde_json::from_str(farm.read("schedule").lines().next().unwrap()).unwrap();
    assert_eq!(first["job"], "compile");
    assert!(first["end_secs"].as_f64().unwrap() >= 0.19, "{first}");
}

#[test]
fn a_run_has_an_expected_end_once_its_jobs_have_a_history() {
    let farm = Farm::start();
    let _worker = farm.worker("w", &["--slots", "1"]);
    let jobs =
        |gate| json!(["a", "b"].map(|name| json!({"name": name, "command": farm.gate(gate)})));
    let run = farm.submit(jobs("first"));
    assert_has(&farm.run(&["status", &run]).ok(), &["Its end is unknown"]);
    assert_eq!(farm.status(&run)["expected_end"], Value::Null);
    farm.open("first");
    farm.run(&["wait", &run]).ok();

    let run = farm.submit(jobs("second"));
    eventually("it has an end", || farm.status(&run)["expected_end"].is_string());
    assert_has(&farm.run(&["status", &run]).ok(), &["It should end"]);
    assert_has(&farm.page(&format!("/runs/{run}")), &["It should end"]);
    farm.open("second");
    farm.run(&["wait", &run]).ok();
}

#[test]
fn the_status_of_a_large_run_is_a_summary_and_its_failures() {
    let farm = Farm::start();
    let needing =
        (0..150).map(|n| json!({"name": format!("j{n}"), "command": "true", "needs": ["base"]}));
    let run = farm.submit(needing.chain([json!({"name": "base", "command": "exit 3"})]).collect());
    let _worker = farm.worker("w", &[]);
    farm.run(&["wait", &run]).fails(1, &[]);
    let summary = farm.run(&["status", &run]).ok();
    assert_has(&summary, &["1 failed", "150 skipped", "base", "status 3", "--all"]);
    assert!(summary.lines().count() < 10, "{summary}");
    assert!(farm.run(&["status", &run, "--all"]).ok().lines().count() > 150);
}

#[test]
fn a_counted_resource_from_the_config_makes_jobs_take_turns() {
    let farm = Farm::start_with("[resources]\nsimulator = 1", &[]);
    let _worker = farm.worker("w", &["--slots", "2"]);
    let job =
        |name| json!({"name": name, "command": farm.gate("go"), "resources": {"simulator": 1}});
    let run = farm.submit(json!([job("first"), job("second")]));
    let [_, second] = farm.job_ids(&run);
    assert_has(&farm.run(&["explain", &second]).ok(), &["waits for 1 of the resource simulator"]);
    farm.open("go");
    farm.run(&["wait", &run]).ok();
}

#[test]
fn a_job_that_was_passed_over_for_a_veto_is_shown_among_the_runners_up() {
    let farm = Farm::start_with("scheduler.round = '3s'", &[]);
    farm.write("data.txt", "data");
    farm.submit(json!([
        {"name": "lesser", "command": "true"},
        {"name": "urgent", "command": "true", "inputs": ["data.txt"]},
    ]));
    farm.run(&["prioritize", "2"]).ok();
    // This worker never says which inputs it has.
    let worker = json!({"name": "w", "ledger": "l", "version": "0", "slots": 1,
        "systems": ["x86_64-linux"], "runs_commands": true});
    let api = farm.api().with_token(&farm.read("data/worker.token")).unwrap();
    let poll = json!({"worker": worker, "boot": 1, "sequence": 1, "intent": "working"});
    block_on(api.post::<Value>("/poll", &poll)).unwrap();
    eventually("the slot has waited", || farm.each("1", "state") == ["running", "queued"]);
    assert_has(&farm.run(&["explain", "1"]).ok(), &["urgent", "vetoed by RescoreWaitRule"]);
    assert_has(&farm.page("/jobs/1"), &["Vetoed by RescoreWaitRule"]);
}
