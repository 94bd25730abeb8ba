//! The commands that share out a farm: settings, resources, reservations, terms and usage.

use rustix::process::Signal;
use serde_json::json;

use crate::farm::Farm;
use crate::process::{Ended, assert_has};

fn run(farm: &Farm, line: &str) -> Ended {
    farm.run(&Vec::from_iter(line.split(' ')))
}

/// The output with one space between the columns of its tables.
fn text(farm: &Farm, line: &str) -> String {
    let output = run(farm, line).ok();
    let lines = output.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    Vec::from_iter(lines).join("\n")
}

#[test]
fn a_setting_outlasts_a_kill_and_wins_over_the_file_until_it_is_unset() {
    let mut farm = Farm::start_with("effort.budget = 0.5", &["--policy", "simple"]);
    assert_eq!(text(&farm, "config set effort.budget 0.1"), "effort.budget is 0.1 (set).");
    run(&farm, "config set projects.a/b.max_priority -5").ok();
    farm.stop_service(Signal::KILL);
    farm.start_service();
    farm.write("tally.toml", "effort.budget = 0.9\nresources.licence = 2");
    run(&farm, "config reload").ok();
    assert_has(
        &text(&farm, "config show"),
        &[
            "effort.budget 0.1 set",
            "effort.threshold 100ms default",
            "projects.a/b.max_priority -5 set",
            "resources.licence 2 file",
            "scheduler.scoring_policy simple flag",
        ],
    );
    let unset = run(&farm, "config unset effort.budget --json").json();
    assert_eq!(unset, json!({"key": "effort.budget", "value": "0.9", "source": "file"}));
    run(&farm, "config set efort.budget 1").refuses(2, &["did you mean `effort.budget`?"]);
    run(&farm, "config set provider.program true").refuses(2, &["in the config file"]);
}

#[test]
fn a_job_runs_once_its_resource_is_there_and_no_longer_reserved() {
    let farm = Farm::start();
    let _worker = farm.worker("w", &[]);
    assert_has(&text(&farm, "resources set licence 2"), &["licence the farm 2 0 0"]);
    assert_has(&text(&farm, "resources set gpu 1 --worker w"), &["gpu w 1 0 0"]);
    run(&farm, "reserve --project chips --worker w --for 1h").refuses(1, &["project create"]);
    run(&farm, "project create chips").ok();
    assert_has(&text(&farm, "project list"), &["chips"]);
    assert_has(
        &text(&farm, "reserve --project chips --resource licence=1 --until 2999-01-31T18:00"),
        &["Reservation 1: 1 of licence for chips, until 2999-01-31 18:00:00 UTC."],
    );
    farm.submit(json!([{"name": "a", "command": "true", "resources": {"licence": 2, "gpu": 1}}]));
    run(&farm, "dispatch 1 w").refuses(1, &["licence reserved for another project"]);
    assert_has(&text(&farm, "reserve list"), &["1 chips - licence 1 2999-01-31 18:00:00"]);

    assert_has(&text(&farm, "reserve release 1"), &["Released reservation 1"]);
    run(&farm, "wait 1").ok();
    assert_eq!(run(&farm, "reserve --project chips --worker w --for 1h --json").json()["id"], 2);
    run(&farm, "resources unset licence").ok();
    run(&farm, "resources unset gpu --worker w").ok();
    assert_eq!(run(&farm, "resources --json").json(), json!([]));
    for (line, why) in [
        ("reserve --project chips --worker w", "--for"),
        ("reserve --project chips --for 1h", "--worker"),
        ("reserve --worker w --for 1h", "--project"),
        ("reserve --project chips --resource gpu=x --for 1h", "NAME=N"),
        ("reserve --project chips --worker w --until soon", "write it like"),
    ] {
        run(&farm, line).fails(2, &[why]);
    }
}

#[test]
fn a_run_is_submitted_with_terms_and_modified_until_it_can_run() {
    let farm = Farm::start();
    let _worker = farm.worker("w", &["--slots", "2"]);
    let job =
        json!({"name": "a", "command": farm.trace("$TALLY_CORES"), "cores": 64, "avoid": ["w"]});
    farm.write("jobs.json", json!({"priority": 3, "jobs": [job]}).to_string());
    run(&farm, "submit jobs.json --priority -7 --cohort").ok();
    assert_has(&text(&farm, "status 1"), &["Project default, priority -7, cohort;"]);

    run(&farm, "modify 1 --priority 101").fails(2, &["from -100 to 100"]);
    run(&farm, "modify 1 --priority 9 --cores 0").refuses(2, &["must be at least 1"]);
    run(&farm, "modify 1 --no-cohort").ok();
    assert!(text(&farm, "status").ends_with("1 queued priority -7"));
    let modified = run(&farm, "modify 1 --job a --cores 2 --clear avoid --worker w --json").json();
    assert_eq!(modified, json!({"jobs": 1}));
    run(&farm, "wait 1").ok();
    assert_eq!(farm.traced(), ["2"]);
}

#[test]
fn a_job_that_the_rules_hold_back_runs_when_it_is_dispatched() {
    let farm = Farm::start();
    let _worker = farm.worker("w", &["--slots", "2"]);
    let command = format!("{}; {}", farm.trace("first"), farm.gate("end"));
    farm.submit(json!([{"name": "a", "command": command, "memory": "1200MiB"}]));
    farm.await_traced(1);
    farm.submit(json!([{"name": "b", "command": "true", "memory": "1200MiB"}]));
    assert_has(&text(&farm, "explain 2"), &["short of memory"]);

    assert_eq!(text(&farm, "dispatch 2 w"), "Dispatched job 2 to w.");
    run(&farm, "wait 2").ok();
    assert_eq!(run(&farm, "explain 2 --json").json()["decision"]["by_hand"], "admin");
    farm.open("end");
}

#[test]
fn usage_is_added_up_by_project_and_by_worker() {
    let farm = Farm::start();
    let _workers = [farm.worker("one", &[]), farm.worker("two", &[])];
    let job = |worker| json!({"name": worker, "command": "true", "workers": [worker]});
    for (project, jobs) in [("red", json!([job("one"), job("two")])), ("blue", json!([job("one")]))]
    {
        farm.write("jobs.json", json!({"project": project, "jobs": jobs}).to_string());
        run(&farm, "submit jobs.json --wait").ok();
    }
    assert_has(&text(&farm, "usage --last 1h"), &["\nred 2 ", "\nblue 1 ", "\none 2 ", "\ntwo 1 "]);
    let rows = run(&farm, "usage --project red --worker two --json").json()["rows"].take();
    assert_eq!((rows.as_array().unwrap().len(), &rows[0]["attempts"]), (1, &json!(1)));
    assert_has(&text(&farm, "usage --by project --to 2020-01-01"), &["No attempt"]);
    run(&farm, "usage --from 2021-01-01 --to 2020-01-01").refuses(2, &["must not be after"]);

    let token = run(&farm, "token create --role member --project blue").ok();
    let seen = Ended::of(farm.command(&["usage"]).env("TALLY_TOKEN", token)).ok();
    assert!(seen.contains("2 attempts of other projects") && !seen.contains("red"), "{seen}");
}
