//! `tally score`, `tally rules` and `tally config check`.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::farm::Farm;
use crate::process::{Ended, Process, assert_has, tally};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../rules/tests/data");
const SNAPSHOT: &str = r#"{"jobs": [{"id": 7, "kind": "fetch", "fetch_secs": 100}]}"#;

fn offline(args: &[&str], input: &str) -> Ended {
    let home = TempDir::new().unwrap();
    Process::start(&mut tally(home.path(), args)).feed(input.as_bytes())
}

fn is_close(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => {
            (left.as_f64().unwrap() - right.as_f64().unwrap()).abs() <= 0.01
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| is_close(a, b))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.keys().eq(right.keys()) && left.iter().all(|(key, a)| is_close(a, &right[key]))
        }
        _ => left == right,
    }
}

#[test]
fn every_reference_snapshot_gets_its_answer() {
    let answers = offline(&["score", &format!("{DATA}/snapshots.jsonl"), "--json"], "").ok();
    let expected = fs::read_to_string(format!("{DATA}/expected.jsonl")).unwrap();
    assert_eq!((answers.lines().count(), expected.lines().count()), (200, 200));
    for (answer, expected) in answers.lines().zip(expected.lines()) {
        let [left, right] = [answer, expected].map(|line| serde_json::from_str(line).unwrap());
        assert!(is_close(&left, &right), "{answer}\n{expected}");
    }
}

#[test]
fn snapshots_may_be_spread_over_lines_or_listed() {
    let answer = offline(&["score", "-", "--json"], SNAPSHOT).ok();
    let spread = SNAPSHOT.replace(' ', "\r\n").replace('7', "7.0");
    for two in [format!("\u{feff}{spread}\n\n{SNAPSHOT}"), format!("[{SNAPSHOT},\n{spread}]")] {
        assert_eq!(offline(&["score", "-", "--json"], &two).ok(), answer.repeat(2));
    }
    assert_has(&offline(&["score", "-"], SNAPSHOT).ok(), &["job 7 wins", "3500.000"]);
}

#[test]
fn a_bad_snapshot_is_named_by_its_line() {
    let cases = [
        (r#"{"jobs": [{"id": 1"#, "not valid JSON"),
        (r#"{"jobs": [{"id": 1, "kind": "biuld"}]}"#, "jobs[0].kind"),
        (r#"{"jobs": [{"id": 1, "kind": "build", "build_secs": -1}]}"#, "build_secs"),
        (r#"{"jobs": [{"id": 1.5, "kind": "build"}]}"#, "expected a whole number"),
        ("17", "a snapshot is an object"),
    ];
    for (bad, problem) in cases {
        let input = format!("{SNAPSHOT}\n\n{bad}\n{SNAPSHOT}\n");
        offline(&["score", "-", "--json"], &input).refuses(2, &["input, line 3: ", problem]);
    }
}

#[test]
fn an_unknown_policy_falls_back_with_a_warning() {
    let ended = offline(&["score", "-", "--json"], r#"{"policy": "best", "jobs": []}"#);
    assert_has(&ended.stderr, &["warning", "\"best\""]);
    assert_eq!(ended.json()["policy"], "resource-aware");

    let ended = Farm::start_with("", &["--policy", "best"]).run(&["rules"]);
    assert_has(&ended.stderr, &["warning", "\"best\""]);
    assert_has(&ended.ok(), &["Policy: resource-aware", "FairShareRule (switched off)"]);
    offline(&["rules", "--policy", "best"], "").refuses(2, &["simple", "resource-aware"]);
}

#[test]
fn a_built_in_policy_reads_the_same_with_or_without_a_service() {
    let farm = Farm::start_with("[scheduler]\nscoring_policy = 'simple'", &[]);
    let built_in = offline(&["rules", "--policy", "simple", "--json"], "").json();
    assert_eq!(built_in["rules"].as_array().unwrap().len(), 9);
    let in_force = farm.run(&["rules", "--json"]).json();
    assert_eq!([&in_force["name"], &in_force["rules"]], [&built_in["name"], &built_in["rules"]]);
}

#[test]
fn the_built_in_policies_are_listed_one_a_line() {
    let names = offline(&["rules", "--list-policies"], "").ok();
    assert!(names.starts_with("simple\nresource-aware\n"), "{names}");
    for name in names.lines() {
        assert_eq!(offline(&["rules", "--policy", name, "--json"], "").json()["name"], name);
    }
}

#[test]
fn an_operators_policy_shows_its_weights() {
    let config =
        "[scheduler]\nscoring_policy = 'mine'\n[policies.mine.rules]\nWaitTimeRule = 2.5\n";
    let rules = Farm::start_with(config, &[]).run(&["rules"]).ok();
    assert_has(&rules, &["Policy: mine", "WaitTimeRule (weight 2.5)"]);
}

#[test]
fn a_configuration_is_checked_without_its_secrets_and_leaves_nothing() {
    let home = TempDir::new().unwrap();
    let check = |config: &str| {
        fs::write(home.path().join("tally.toml"), config).unwrap();
        Ended::of(&mut tally(home.path(), &["config", "check", "--config", "tally.toml"]))
    };
    check("sso.issuer = 'https://id.example.org'").refuses(2, &["needs `sso.client_id`"]);
    assert_has(&check("[nix]\nsigning_key_file = '/absent/key'").ok(), &["tally.toml is valid"]);
    check("[scheduler]\nscoring_policy = 'best'").refuses(2, &["\"best\"", "resource-aware"]);
    check("[nix]\npublic_cahce = true").refuses(2, &["tally.toml", "public_cache"]);
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 1);
}
