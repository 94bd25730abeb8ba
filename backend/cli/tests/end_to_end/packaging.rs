//! What a package ships beside the binary, and the benchmarks in it.

use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;

use crate::farm::Farm;
use crate::process::{Ended, assert_has};

#[test]
fn bash_completes_a_command_and_each_has_a_manual_page() {
    let farm = Farm::without_service("", &[]);
    farm.write("tally.bash", farm.run(&["completions", "bash"]).ok());
    let script = ". ./tally.bash; COMP_WORDS=(tally expl) COMP_CWORD=1; _tally tally expl tally; echo $COMPREPLY";
    assert_eq!(
        Ended::of(Command::new("bash").args(["-c", script]).current_dir(farm.path(""))).ok(),
        "explain\n"
    );
    assert_has(&farm.run(&["man"]).ok(), &[".TH tally 1", "tally\\-serve"]);
    farm.run(&["man", "--dir", "man1"]).ok();
    assert_has(&farm.read("man1/tally-token-create.1"), &["expires\\-in"]);
}

#[test]
fn each_line_of_a_json_log_is_an_object() {
    let mut farm = Farm::start_with("", &["--log-format", "json"]);
    let log = farm.stop_service(Signal::TERM).stderr;
    let lines =
        Vec::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let last = lines.last().unwrap();
    assert_eq!((&last["level"], &last["message"]), (&"INFO".into(), &"shutting down".into()));
}

#[test]
fn every_benchmark_runs_to_its_end_at_a_small_scale() {
    let farm = Farm::without_service("", &[]);
    let table = farm.run(&["bench", "--scale", "0.002"]).ok();
    assert_has(&table, &["resource-aware", "sqlite", "SKIP LOCKED", "hop", "backlog", "idle"]);
}

#[test]
fn a_reload_by_signal_says_how_it_went() {
    let farm = Farm::start();
    let reload = ["config", "reload", "--pid", &farm.service().id().to_string()];
    farm.write("tally.toml", "scheduler.scoring_policy = 'fastest'");
    farm.run(&reload).refuses(2, &["fastest", "nothing has changed"]);
    farm.write("tally.toml", "max_connections = 99");
    assert_has(&farm.run(&reload).ok(), &["max_connections waits for a restart"]);
}
