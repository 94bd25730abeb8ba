//! Machines that their owners may be using.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::farm::Farm;
use crate::process::{Process, assert_has, eventually, is_alive};

fn borrowed(farm: &Farm, script: &str, timeout: &str) -> Process {
    let timing = ["--busy-interval", "50ms", "--busy-timeout", timeout];
    let flags =
        [&["--owner", "ann", "--slots", "2", "--busy-command", script], &timing[..]].concat();
    let mut command = farm.worker_command("desk", &flags);
    farm.start_worker("desk", command.env("TALLY_TOKEN", farm.read("data/worker.token")))
}

fn await_busy(farm: &Farm, is_busy: bool) {
    eventually("it says whether it is in use", || {
        (farm.about("desk")["owner_busy"] == true) == is_busy
    });
}

#[test]
fn a_machine_in_use_gets_only_short_jobs_and_only_those_that_no_other_could_run() {
    let farm = Farm::start();
    let script = format!(
        "env > {0}.new; mv {0}.new {0}; test -e {1}",
        farm.shared("env"),
        farm.shared("in-use")
    );
    let _desk = borrowed(&farm, &script, "1m");
    await_busy(&farm, false);
    let environment = farm.read("shared/env");
    assert!(environment.contains("PATH=") && !environment.contains("tally_"), "{environment}");

    farm.open("in-use");
    await_busy(&farm, true);
    assert_has(&farm.run(&["workers"]).ok(), &["borrowed from ann, who is using it"]);
    assert_eq!(farm.ran_on(&farm.submit_one(json!({"timeout": "1m"}))), "desk");

    let _server = farm.worker("server", &["--slots", "1"]);
    farm.submit_one(json!({"command": farm.gated(), "package": "long", "workers": ["server"]}));
    farm.await_traced(1);
    let run = farm.submit_one(json!({"timeout": "1m"}));
    farm.await_held(&run, "ann");
    fs::remove_file(farm.path("shared/in-use")).unwrap();
    assert_eq!(farm.ran_on(&run), "desk");
}

#[test]
fn a_command_that_fails_counts_as_busy_and_is_logged_once() {
    let farm = Farm::start();
    let script = format!(
        "test -e {} && exit 1; {}; echo no display; exit 7",
        farm.shared("mended"),
        farm.trace("x")
    );
    let mut desk = borrowed(&farm, &script, "1m");
    farm.await_traced(4);
    assert_eq!(farm.about("desk")["owner_busy"], true);
    farm.open("mended");
    desk.expect("the busy command works again");
    await_busy(&farm, false);
    assert_eq!(desk.stderr().matches("failed (exited with status 7: no display)").count(), 1);
}

#[test]
fn a_command_that_hangs_counts_as_busy_and_is_killed_with_its_children() {
    let farm = Farm::start();
    let hang = format!("sleep 300 & {}; wait", farm.trace("$!"));
    let mut desk =
        borrowed(&farm, &format!("test -e {} || exit 1; {hang}", farm.shared("hang")), "500ms");
    await_busy(&farm, false);
    farm.open("hang");
    await_busy(&farm, true);
    desk.expect("the busy command failed (timed out after 500 ms)");
    farm.await_traced(2);
    assert!(!is_alive(&farm.traced()[0]));
    drop(desk);
    eventually("no child is left", || !farm.traced().iter().any(|pid| is_alive(pid)));
}

#[test]
fn outside_load_makes_even_a_slice_busy() {
    let farm = Farm::start();
    let mut desk =
        farm.worker("desk", &["--owner", "ann", "--busy-cores", "0.1", "--memory", "1GiB"]);
    let _load = Process::start(Command::new("sh").args(["-c", "while :; do :; done"]));
    desk.expect("ann is using this machine");
    await_busy(&farm, true);
}
