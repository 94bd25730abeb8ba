//! Reading and following logs.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::farm::Farm;
use crate::process::eventually;

#[test]
fn a_log_is_followed_from_before_the_start_through_each_retry() {
    let farm = Farm::start();
    let count = format!("$(wc -l < {})", farm.shared("trace"));
    let command = format!("{}; echo try {count}; test {count} = 3", farm.trace("started"));
    let run = farm.submit(json!([{"name": "flaky", "command": command, "retries": 2}]));
    let [job] = farm.job_ids(&run);
    assert_eq!(farm.run(&["logs", &job]).ok(), "");
    let mut following = farm.spawn(&["logs", "-f", &job]);
    following.expect("has not started");

    let _worker = farm.worker("only", &[]);
    assert_eq!(following.end().ok(), "try 1\ntry 2\ntry 3\n");
    assert_eq!(farm.run(&["logs", &job]).ok(), "try 3\n");
    assert_eq!(farm.run(&["logs", &job, "--attempt", "2"]).ok(), "try 2\n");
    farm.run(&["logs", &job, "--attempt", "4"]).refuses(1, &["has had 3 attempts"]);
}

#[test]
fn following_ends_when_the_job_is_cancelled_before_it_starts() {
    let farm = Farm::start();
    let [job] = farm.job_ids(&farm.submit(json!([{"name": "never", "command": "echo ran"}])));
    let mut following = farm.spawn(&["logs", "-f", &job]);
    following.expect("has not started");
    farm.run(&["cancel", &job]).ok();
    assert_eq!(following.end().ok(), "");
}

#[test]
fn a_long_log_arrives_whole_and_a_closed_pipe_is_no_error() {
    let farm = Farm::start();
    let _worker = farm.worker("only", &[]);
    let run = farm.submit(json!([{"name": "chatty", "command": "seq 400000"}]));
    farm.run(&["wait", &run]).ok();
    let [job] = farm.job_ids(&run);
    let expected: String = (1..=400_000).map(|number| format!("{number}\n")).collect();
    assert!(farm.run(&["logs", &job]).ok() == expected);

    let mut command = farm.command(&["logs", &job]);
    let mut logs = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(logs.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "1");
    eventually("it ends", || logs.try_wait().unwrap().is_some());
    let ended = logs.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), &*ended.stderr), (Some(0), &b""[..]));
}
