//! From approval to removal, and the credential that goes with it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::farm::Farm;
use crate::process::{Ended, Process, assert_has, eventually, is_alive};

const APPROVAL: &str = "[workers]\nrequire_approval = true";
const IDENTITY: &str = "data/workers/w/identity.json";

fn start_as(farm: &Farm, state: &str) -> Process {
    let worker = Process::start(&mut farm.worker_command("w", &[]));
    farm.await_state("w", state);
    worker
}

fn stop(worker: Process) {
    worker.signal(Signal::TERM);
    worker.end().ok();
}

#[test]
fn a_worker_awaits_approval_once_for_each_ledger() {
    let farm = Farm::start_with(APPROVAL, &[]);
    let worker = start_as(&farm, "unapproved");
    let run = farm.submit_one(json!({}));
    farm.await_held(&run, "approv");
    assert_has(&farm.run(&["workers"]).ok(), &["awaits approval", "tally workers approve NAME"]);
    farm.run(&["workers", "resume", "w"]).refuses(1, &["w has yet to be approved"]);
    assert_eq!(farm.run(&["workers", "approve", "w"]).ok(), "Worker w is approved.\n");
    assert_eq!(farm.ran_on(&run), "w");

    stop(worker);
    stop(start_as(&farm, "idle"));
    fs::remove_dir_all(farm.path("data/workers/w")).unwrap();
    start_as(&farm, "unapproved");
}

#[test]
fn a_paused_worker_finishes_what_it_has_and_gets_more_once_resumed() {
    let farm = Farm::start();
    let _worker = farm.worker("builder", &["--slots", "2"]);
    let first = farm.submit_one(json!({"command": farm.gated()}));
    farm.await_traced(1);
    farm.run(&["workers", "pause", "builder", "bilder"]).refuses(1, &["did you mean \"builder\""]);
    assert_eq!(farm.about("builder")["admission"], "active");
    let paused = farm.run(&["workers", "pause", "builder", "--note", "new fan", "--json"]).json();
    assert_eq!(paused, json!([{"name": "builder", "admission": "paused"}]));
    let second = farm.submit_one(json!({}));
    farm.open("go");
    farm.ran_on(&first);
    farm.await_held(&second, "new fan");
    assert_has(&farm.run(&["workers"]).ok(), &["\n  paused: new fan"]);
    farm.run(&["workers", "resume", "builder"]).ok();
    farm.ran_on(&second);
}

#[test]
fn a_drained_worker_finishes_exits_and_returns_paused() {
    let farm = Farm::start();
    let mut worker = farm.worker("w", &[]);
    let run = farm.submit_one(json!({"command": farm.gated()}));
    farm.await_traced(1);
    farm.run(&["workers", "drain", "w"]).ok();
    worker.expect("draining: waiting for 1");
    farm.open("go");
    worker.end().ok();
    assert_eq!(farm.each(&run, "state"), ["succeeded"]);
    start_as(&farm, "paused");
}

#[test]
fn a_worker_removed_in_mid_job_stops_it_and_returns_only_with_a_new_ledger() {
    let farm = Farm::start_with("[scheduler]\nmax_attempts = 1", &[]);
    let worker = farm.worker("w", &[]);
    let run = farm.submit_one(json!({"command": farm.gated()}));
    farm.await_traced(1);
    farm.run(&["workers", "remove", "w"]).ok();
    let advice = ["has been removed from the farm", IDENTITY];
    worker.end().fails(3, &advice);
    assert!(!is_alive(&farm.traced()[0]));
    assert_eq!(farm.each(&run, "state"), ["queued"]);
    Ended::of(&mut farm.worker_command("w", &[])).fails(3, &advice);
    assert_eq!(farm.worker_state("w"), None);

    fs::remove_file(farm.path(IDENTITY)).unwrap();
    let _again = farm.worker("w", &[]);
    farm.open("go");
    assert_eq!(farm.ran_on(&run), "w");
}

#[test]
fn the_credential_is_private_and_outlives_the_shared_token_but_not_the_database() {
    let mut farm = Farm::start();
    let issued = farm.run(&["token", "create", "--role", "worker", "--json"]).json();
    farm.write("once.token", issued["secret"].as_str().unwrap());
    let flags = ["--token-file", "once.token"];
    stop(farm.worker("w", &flags));
    assert_eq!(fs::metadata(farm.path(IDENTITY)).unwrap().permissions().mode() & 0o777, 0o600);

    farm.run(&["token", "revoke", &issued["id"].to_string()]).ok();
    let worker = farm.worker("w", &flags);
    farm.ran_on(&farm.submit_one(json!({"command": "echo a > a", "outputs": ["a"]})));
    Ended::of(&mut farm.worker_command("new", &flags)).fails(1, &["wrong or has been revoked"]);
    stop(worker);

    farm.stop_service(Signal::TERM).ok();
    fs::remove_dir_all(farm.path("data/database")).unwrap();
    farm.start_service();
    let _worker = farm.worker("w", &[]);
    assert_eq!(farm.ran_on(&farm.submit_one(json!({}))), "w");
}

#[test]
fn a_limited_worker_leaves_other_projects_work_until_the_limit_is_lifted() {
    let farm = Farm::start();
    let _worker = farm.worker("w", &[]);
    farm.run(&["workers", "limit", "w"]).fails(2, &["--project"]);
    farm.run(&["workers", "limit", "w", "--project", "web"])
        .refuses(1, &["no project", "project create"]);
    farm.run(&["project", "create", "web"]).ok();
    farm.run(&["workers", "limit", "w", "--project", "web"]).ok();
    let other = farm.submit_one(json!({}));
    let own = json!({"project": "web", "jobs": [{"name": "job", "command": "true"}]});
    farm.write("own.json", own.to_string());
    farm.run(&["submit", "own.json", "--wait"]).ok();
    farm.await_held(&other, "project");
    assert_has(&farm.run(&["workers"]).ok(), &["works only for web"]);
    farm.run(&["workers", "unlimit", "w"]).ok();
    farm.ran_on(&other);
}

/// The farm's one licence was with the worker `w` when that was killed. Another worker is idle.
fn unconfirmed_licence() -> (Farm, String, Process) {
    let mut farm = Farm::start_with("[scheduler]\nlease = '3s'\n[resources]\nlicence = 1", &[]);
    let doomed = farm.worker("w", &[]);
    let run = farm.submit_one(json!({"command": farm.gated(), "resources": {"licence": 1}}));
    farm.await_traced(1);
    doomed.signal(Signal::KILL);
    eventually("its fate is unknown", || farm.about("w")["doubts"] != json!([]));
    farm.stop_service(Signal::KILL);
    farm.start_service();
    farm.open("go");
    let spare = farm.worker("spare", &[]);
    farm.await_held(&run, "licence");
    assert_has(&farm.run(&["workers"]).ok(), &["1 attempt of unknown fate"]);
    (farm, run, spare)
}

#[test]
fn an_unknown_fate_holds_a_licence_across_a_restart_until_it_is_abandoned() {
    let (farm, run, _spare) = unconfirmed_licence();
    let abandoned = farm.run(&["workers", "abandon", "spare", "w"]);
    assert_has(&abandoned.fails(1, &["spare has no attempt whose fate"]).stdout, &["Worker w"]);
    assert_eq!(farm.ran_on(&run), "spare");
}

#[test]
fn an_unknown_fate_holds_a_licence_until_its_worker_returns() {
    let (farm, run, _spare) = unconfirmed_licence();
    let _returned = farm.worker("w", &[]);
    farm.ran_on(&run);
    assert_eq!(farm.about("w")["doubts"], json!([]));
}

#[test]
fn the_list_fits_80_columns_and_show_has_the_rest() {
    let farm = Farm::start();
    let feature = "long".repeat(20);
    let _worker = farm.worker("w", &["--feature", &feature, "--resource", "gpu=2"]);
    farm.run(&["workers", "pause", "w", "--note", &feature]).ok();
    let list = farm.run(&["workers"]).ok();
    assert_eq!(list.lines().map(|line| line.chars().count()).max(), Some(80), "{list}");
    assert_has(&list, &["commands,gpu=2,long"]);
    assert_has(&farm.run(&["workers", "show", "w"]).ok(), &[&format!("features   {feature}")]);
}
