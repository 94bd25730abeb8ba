//! `tally simulate`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Ended, Process, assert_has, tally};

const WORKLOAD: &str = include_str!("../../../simulator/examples/workload.json");
const FLEET: &str = include_str!("../../../simulator/examples/fleet.json");

/// A directory that holds the manual's `workload.json` and `fleet.json`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("workload.json", WORKLOAD);
        desk.write("fleet.json", FLEET);
        desk
    }

    fn write(&self, name: &str, content: &str) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn start(&self, words: &str) -> Process {
        Process::start(tally(self.0.path(), &["simulate"]).args(words.split_whitespace()))
    }

    fn simulate(&self, flags: &str) -> Ended {
        self.start(&format!("workload.json --fleet fleet.json {flags}")).end()
    }
}

#[test]
fn the_manuals_example_prints_what_the_manual_shows() {
    let desk = Desk::new();
    let table = desk.simulate("--html report.html").ok();
    assert_has(include_str!("../../../../docs/guides/simulator.md"), &[&table]);
    assert_has(
        &desk.read("report.html"),
        &["<h2>simple ", "<h2>critical-path ", "<title>link (run 0)"],
    );
}

#[test]
fn the_schedule_has_a_line_for_each_attempt_and_ends_with_the_makespan() {
    let desk = Desk::new();
    let summary = desk.simulate("--policy critical-path --schedule out.jsonl --json").json();
    let schedule = desk.read("out.jsonl");
    let lines: Vec<Value> = schedule.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let result = &summary["policies"][0];
    assert_eq!(
        (&result["policy"], &result["attempts"]),
        (&json!("critical-path"), &json!(lines.len()))
    );
    let last = lines.iter().find(|line| line["job"] == "link").unwrap();
    let expected = json!({"run": 0, "job": "link", "worker": "fast", "outcome": "succeeded",
        "start_secs": last["start_secs"], "end_secs": result["makespan_secs"]});
    assert_eq!(*last, expected);
}

#[test]
fn a_policy_of_the_operators_is_read_without_the_secrets_beside_it() {
    let desk = Desk::new();
    let config =
        "[database]\nurl_file = \"absent\"\n[policies.oldest]\nrules = { WaitTimeRule = 1 }";
    desk.write("tally.toml", config);
    let summary =
        desk.simulate("--config tally.toml --policy oldest --policy simple --json").json();
    assert_eq!([0, 1].map(|index| &summary["policies"][index]["policy"]), ["oldest", "simple"]);
    desk.write("tally.toml", &config.replace("WaitTime", "Luck"));
    desk.simulate("--config tally.toml").refuses(2, &["tally.toml", "LuckRule"]);
}

#[test]
fn a_log_on_standard_input_runs_on_its_own_machine_and_unusable_rows_are_reported() {
    let row = |secs| format!("1 0 -1 {secs} 4 -1 -1 4 60 -1 1 7 2 3 -1 -1 -1 -1\n");
    let log = [row(100), row(-1)].concat();
    let ended = Desk::new().start("- --policy simple --swf-timeouts --json").feed(log.as_bytes());
    assert_has(&ended.stderr, &["1 row could not be used: its run time is unknown"]);
    let summary = ended.json();
    assert_eq!(summary["skipped_rows"], json!({"its run time is unknown": 1}));
    assert_eq!(summary["policies"][0]["makespan_secs"], 60.0);
}

#[test]
fn bad_usage_is_refused_before_anything_is_written() {
    let desk = Desk::new();
    let cases = [
        ("--policy fastest --schedule out", "unknown policy \"fastest\" (choose from simple, "),
        ("--schedule out", "--schedule needs exactly one --policy"),
        ("--policy simple --schedule out --html out", "name the same file"),
        ("--html ./fleet.json", "./fleet.json: it is an input"),
    ];
    for (flags, phrase) in cases {
        desk.simulate(flags).refuses(2, &[phrase]);
    }
    desk.start("workload.json").end().refuses(2, &["name one with --fleet"]);
    assert_eq!(desk.read("fleet.json"), FLEET);
    assert_eq!(fs::read_dir(desk.0.path()).unwrap().count(), 2);
}

#[test]
fn a_bad_fleet_is_told_from_one_that_is_too_small() {
    let desk = Desk::new();
    desk.write(
        "fleet.json",
        "{\"workers\": [\n{\"name\": \"w\", \"slots\": 1, \"speed\": \"2\"}]}",
    );
    desk.simulate("").refuses(2, &["fleet.json: line 2", "workers[0].speed", "expected a number"]);
    desk.write(
        "fleet.json",
        r#"{"workers": [{"name": "w", "slots": 1, "memory_bytes": 1, "sped": 2}]}"#,
    );
    desk.simulate("").fails(1, &["unknown field \"sped\"", "can never finish on this fleet"]);
}
