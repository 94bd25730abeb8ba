//! The alert rules and the dashboard that Tally ships, checked by Prometheus's own tool.

use std::process::Command;

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::process::{Ended, Process, eventually};

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/monitoring");
const ALERTS: &str = include_str!("../../../../docs/monitoring/alerts.yml");
const DASHBOARD: &str = include_str!("../../../../docs/monitoring/dashboard.json");

fn promtool(arguments: &[&str]) -> Process {
    Process::start(Command::new("promtool").args(arguments).current_dir(DIRECTORY))
}

#[test]
fn each_alert_fires_when_it_should() {
    promtool(&["test", "rules", "alerts.test.yml"]).end().ok();
}

#[test]
fn each_query_of_the_dashboard_is_valid() {
    let dashboard: Value = serde_json::from_str(DASHBOARD).unwrap();
    let targets = dashboard["panels"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["targets"].as_array().unwrap());
    let rule = |target: &Value| json!({"record": "panel", "expr": target["expr"].as_str().unwrap().replace("$__rate_interval", "5m")});
    let (home, rules) = (Farm::without_service("", &[]), Vec::from_iter(targets.map(rule)));
    home.write("rules.json", json!({"groups": [{"name": "panels", "rules": rules}]}).to_string());
    let mut command = Command::new("promtool");
    let checked =
        Ended::of(command.args(["check", "rules", "--lint=none"]).arg(home.path("rules.json")))
            .ok();
    assert!(checked.contains(&format!("{} rules found", rules.len())), "{checked}");
}

#[test]
fn a_small_farm_has_each_metric_that_they_use() {
    let config = "retention.interval = '1s'
        [[upstreams]]\nurl = 'http://127.0.0.1:1'\npublic_keys = ['a:6NCHdD59X431o0gWypbMrAURkbJ16ZPMQFGspcDShjY=']
        [forges.git]\nkind = 'gitea'\nurl = 'http://127.0.0.1:1'\ntoken_file = 'tally.toml'
        [[tasks]]\nproject = 'web'\nname = 'ci'\nforge = 'git'\nrepository = 'a/b'\nattributes = ['a']";
    let farm = Farm::start_with(config, &[]);
    let _worker = farm.worker("w", &[]);
    farm.run(&["wait", &farm.submit(json!([{"name": "a", "command": "echo hello"}]))]).ok();
    eventually("a sweep has counted the log", || {
        farm.page("/metrics").contains("tally_cache_bytes{kind=\"logs\"} 6\n")
    });
    let page = farm.page("/metrics");
    promtool(&["check", "metrics"]).feed(page.as_bytes()).ok();
    let words = [ALERTS, DASHBOARD]
        .into_iter()
        .flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let has = |name: &&str| page.lines().any(|line| line.split(['{', ' ']).next() == Some(name));
    // A branch has a series once it has a run.
    let missing =
        Vec::from_iter(words.filter(|word| word.starts_with("tally_")).filter(|it| !has(it)));
    assert_eq!(missing, ["tally_branch_failing"]);
}
