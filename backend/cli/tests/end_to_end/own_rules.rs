//! The manual's examples of an operator's own rules, and the farm's advice.

use std::time::Duration;

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::process::assert_has;

const GUIDE: &str = include_str!("../../../../docs/guides/own-rules.md");

/// The config under a heading of the guide.
pub(crate) fn example(heading: &str) -> &'static str {
    let (_, section) = GUIDE.split_once(&format!("\n## {heading}\n")).unwrap();
    let config = section.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0;
    assert!(config.lines().count() < 20);
    config
}

#[test]
fn work_goes_where_it_is_cheapest_and_follows_a_change_of_price() {
    let farm = Farm::start_with(example("Routing by cost"), &[]);
    let _workers = [("spot", "price=0.5", "1000"), ("dear", "price=4000", "2000")].map(
        |(name, price, score)| {
            farm.worker(name, &["--slots", "1", "--label", price, "--cpu-score", score])
        },
    );
    let worker_of_a_job = || {
        let run = farm.submit(json!([{"name": "a", "command": "sleep 0.2"}]));
        farm.run(&["wait", &run]).ok();
        farm.each(&run, "worker").remove(0)
    };
    worker_of_a_job();
    assert_eq!(worker_of_a_job(), "spot");
    farm.run(&["workers", "label", "spot", "price=9000"]).ok();
    assert_eq!(worker_of_a_job(), "dear");
    assert_has(&farm.run(&["workers", "show", "spot"]).ok(), &["price=9000"]);
    assert_has(&farm.run(&["rules"]).ok(), &["CostRule", "points: -100 * worker.labels.price"]);
    assert_has(&farm.run(&["audit"]).ok(), &["label_worker", "price=9000"]);

    farm.run(&["workers", "label", "spot", "dear", "--remove", "price"]).ok();
    worker_of_a_job();
    let gap = "CostRule gives no points, as worker.labels.price is absent.";
    assert_has(&farm.run(&["explain", "4"]).ok(), &[gap]);
    assert_has(&farm.page("/jobs/4"), &[gap]);
    farm.write("snapshot.json", farm.run(&["explain", "4", "--snapshot"]).ok());
    assert_has(&farm.run(&["score", "snapshot.json"]).ok(), &["under frugal", gap]);
    assert_has(&farm.page("/metrics"), &[r#"tally_rule_mean_share_points{rule="CostRule"}"#]);
}

#[test]
fn ready_jobs_start_in_the_order_of_the_config_whatever_their_submitter_says() {
    let farm = Farm::start_with(example("A fixed build order"), &[]);
    let job =
        |name: &str| json!({"name": name, "command": farm.trace(name), "labels": {"rank": 1}});
    let other = json!({"name": "other", "command": farm.trace("other")});
    let run = farm.submit(json!([other, job("app"), job("libssl"), job("gcc")]));
    let _worker = farm.worker("w", &["--slots", "1"]);
    farm.run(&["wait", &run]).ok();
    assert_eq!(farm.traced(), ["gcc", "libssl", "app", "other"]);
}

#[test]
fn a_decision_keeps_its_rules_and_a_bad_reload_keeps_the_policy() {
    let config = |weight, points| {
        format!(
            "scheduler.scoring_policy = 'mine'\n[policies.mine]\nextends = 'simple'\nrules = {{ Mine = {weight} }}\n\
             [rules.Mine]\npoints = \"{points}\""
        )
    };
    let farm = Farm::start_with(&config(3, "7"), &[]);
    let _worker = farm.worker("w", &[]);
    farm.run(&["wait", &farm.submit(json!([{"name": "a", "command": "true"}]))]).ok();
    farm.write("tally.toml", config(5, r#"job.name == \"a\" ? job.wated_secs : 0"#));
    let mistake = ["tally.toml, line 6, column 31", "did you mean `job.waited_secs`?"];
    farm.run(&["config", "check", "--config", "tally.toml"]).refuses(2, &mistake);
    farm.run(&["config", "reload"])
        .fails(2, &mistake)
        .fails(2, &["the policy mine stays in force"]);

    farm.write("tally.toml", config(5, "job.waited_secs"));
    farm.run(&["config", "reload"]).ok();
    assert_has(&farm.page("/jobs/1"), &["Gives 7. Weighted by 3."]);
    assert_has(&farm.page("/policy"), &["× 5", "<code>job.waited_secs</code>"]);
}

#[test]
fn no_submitter_can_modify_a_licence_away() {
    let farm = Farm::start_with(
        "[[jobs]]\nfeature = 'matlab'\nresources = { matlab = 1 }\nretries = 2",
        &[],
    );
    let run = farm.submit(json!([{"name": "a", "command": "true"}]));
    farm.run(&["modify", &run, "--feature", "matlab", "--label", "x=1"]).ok();
    assert_eq!(farm.run(&["modify", &run, "--clear", "resources"]).ok(), "Modified run 1.\n");
    assert_has(&farm.page("/jobs/1"), &["1 matlab", "x=1"]);
}

/// Short jobs first is the worst order for a chain that waits behind them.
#[test]
fn advice_names_the_policy_that_would_have_been_sooner() {
    let farm = Farm::start();
    let _worker = farm.worker("w", &["--slots", "2"]);
    assert_has(&farm.run(&["advise"]).ok(), &["too little history"]);
    let sleep = |time: Duration| format!("sleep {}", time.as_secs_f64());
    let short = (0..10)
        .map(|n| json!({"name": format!("s{n}"), "command": sleep(Duration::from_millis(150))}));
    let long = json!({"name": "long", "command": sleep(Duration::from_millis(1500))});
    let jobs = Value::from_iter(short.chain([long]));
    for _ in 0..2 {
        farm.run(&["wait", &farm.submit(jobs.clone())]).ok();
    }
    let advice = farm.run(&["advise", "--json"]).json();
    assert_eq!(
        (&advice["policies"][0]["name"], &advice["basis"]["jobs"]),
        (&json!("critical-path"), &json!(11)),
        "{advice}"
    );
    let said = farm.run(&["advise"]).ok();
    assert_has(
        &said,
        &["critical-path would have ended the last run", "One more worker like w (2 slots)"],
    );
    assert_has(
        &said,
        &["A run really took", "tally config set scheduler.scoring_policy critical-path"],
    );
}
