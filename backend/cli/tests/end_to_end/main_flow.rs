//! A graph of jobs from submit to result, on both databases, with and without a crash.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::farm::{Farm, new_postgres_url};
use crate::process::{assert_has, eventually};

fn on_postgres(test: fn(Farm)) {
    test(Farm::start_with("", &["--database-url", &new_postgres_url()]));
}

#[test]
fn a_graph_runs_and_is_explained_on_sqlite() {
    a_graph_runs_and_is_explained(Farm::start());
}

#[test]
fn a_graph_runs_and_is_explained_on_postgres() {
    on_postgres(a_graph_runs_and_is_explained);
}

#[test]
fn a_killed_service_loses_and_repeats_nothing_on_sqlite() {
    a_killed_service_loses_and_repeats_nothing(Farm::start());
}

#[test]
fn a_killed_service_loses_and_repeats_nothing_on_postgres() {
    on_postgres(a_killed_service_loses_and_repeats_nothing);
}

fn a_graph_runs_and_is_explained(mut farm: Farm) {
    let _first = farm.worker("first", &["--feature", "compiler"]);
    let _second = farm.worker("second", &["--feature", "linker"]);
    let jobs = json!([
        {"name": "compile", "command": ["sh", "-c", "seq 500000 > a.o"], "outputs": ["a.o"],
         "features": ["compiler"]},
        {"name": "link", "command": "echo $WORD $(wc -l < a.o)", "needs": ["compile"],
         "features": ["linker"], "memory": "64MiB", "env": {"WORD": "lines"}, "timeout": "10m"},
    ]);
    let run = farm.submit(jobs.clone());
    assert_has(&farm.run(&["wait", &run]).ok(), &["succeeded"]);
    assert_eq!(farm.status(&run)["state"], "succeeded");
    assert_eq!(farm.each(&run, "name"), ["compile", "link"]);
    assert_eq!(farm.each(&run, "worker"), ["first", "second"]);
    assert_eq!(farm.each(&run, "attempts"), [1, 1]);
    assert_has(&farm.run(&["status", &run]).ok(), &["2 succeeded", "link", "second"]);
    let [_, link] = farm.job_ids(&run);
    assert_eq!(farm.run(&["logs", &link]).ok(), "lines 500000\n");

    let explanation = farm.run(&["explain", &link, "--json"]).json();
    let decision = &explanation["decision"];
    assert_eq!((&decision["worker"], &explanation["holds"]), (&json!("second"), &json!([])));
    let shares = decision["shares"].as_object().unwrap().values();
    let sum: f64 = shares.map(|share| share.as_f64().unwrap()).sum();
    assert!((sum - decision["total"].as_f64().unwrap()).abs() < 1e-6, "{decision}");
    let text = farm.run(&["explain", &link]).ok();
    assert_has(
        &text,
        &["Assigned to second", "EstimatedTimeRule", "█", "at its peak", "build_secs"],
    );

    let snapshot = farm.run(&["explain", &link, "--snapshot"]).ok();
    let answer = farm.spawn(&["score", "-", "--json"]).feed(snapshot.as_bytes()).json();
    assert_eq!(answer["winner"].to_string(), link);
    assert_eq!(answer["jobs"][0]["shares"], decision["shares"]);

    // What the first run taught is rebuilt from the database.
    farm.stop_service(Signal::TERM).ok();
    farm.start_service();
    let again = farm.submit(jobs);
    farm.run(&["wait", &again]).ok();
    let [_, link] = farm.job_ids(&again);
    let estimate = &farm.run(&["explain", &link, "--json"]).json()["decision"]["estimate"];
    assert!(!estimate["fallbacks"].as_array().unwrap().contains(&json!("build_secs")));
    assert_eq!(farm.run(&["status", "--json"]).json()[0]["id"].to_string(), again);
    assert_has(&farm.run(&["status"]).ok(), &["default", "2 succeeded"]);
}

fn a_killed_service_loses_and_repeats_nothing(mut farm: Farm) {
    let _workers = ["first", "second"].map(|name| farm.worker(name, &["--slots", "1"]));
    let job = |name: &str, gate: &str, needs: &[&str]| {
        let steps = [&farm.trace(name), "echo before", &farm.gate(gate), "echo after"];
        let command = format!("{}; echo {name} > {name}; {}", steps.join("; "), farm.trace("end"));
        json!({"name": name, "command": command, "needs": needs, "outputs": [name]})
    };
    let mut jobs = vec![job("early", "outage", &[]), job("late", "recovery", &[])];
    let later: Vec<_> = (0..10).map(|number| format!("later-{number}")).collect();
    jobs.extend(later.iter().map(|name| job(name, "recovery", &["early"])));
    jobs.push(json!({"name": "all", "command": "cat early late", "needs": ["early", "late"]}));
    farm.write("jobs.json", json!({ "jobs": jobs }).to_string());

    let mut waiting = farm.spawn(&["submit", "jobs.json", "--wait", "--json"]);
    waiting.expect("\n");
    let run = serde_json::from_str::<Value>(&waiting.stdout()).unwrap()["run"].to_string();
    let ids: [_; 13] = farm.job_ids(&run);
    let mut following = farm.spawn(&["logs", "-f", &ids[1]]);
    following.expect("before");
    farm.await_traced(2);
    let queued = farm.submit(json!([{"name": "queued", "command": farm.trace("queued")}]));

    // One attempt ends while the service is away, and the other outlasts the outage.
    farm.stop_service(Signal::KILL);
    farm.open("outage");
    farm.await_traced(3);
    farm.start_service();
    eventually("the early result is in", || farm.each(&run, "state")[0] == "succeeded");
    assert_eq!(farm.each(&run, "state")[1], "running");
    farm.open("recovery");

    assert_eq!(waiting.end().json()["run"].to_string(), run);
    assert_eq!(following.end().ok(), "before\nafter\n");
    farm.run(&["wait", &queued]).ok();
    assert_eq!(farm.each(&run, "attempts"), [1; 13]);
    assert_eq!(farm.run(&["logs", &ids[0]]).ok(), "before\nafter\n");
    assert_eq!(farm.run(&["logs", &ids[12]]).ok(), "early\nlate\n");
    let mut started = farm.traced();
    started.retain(|line| line != "end");
    started.sort();
    assert_eq!(started, [&["early".into(), "late".into()], &*later, &["queued".into()]].concat());
}
