//! Workers that die, drain and find their service.

use rustix::process::Signal;
use serde_json::json;

use crate::farm::Farm;
use crate::process::{Process, assert_has, eventually, is_alive};

/// A run of one job that traces its process id and waits at the gate `go`, and one that follows.
fn submit_gated(farm: &Farm) -> String {
    let run = farm.submit(json!([
        {"name": "gated", "command": format!("{}; {}", farm.trace("$$"), farm.gate("go"))},
        {"name": "next", "command": "true", "needs": ["gated"]},
    ]));
    farm.await_traced(1);
    run
}

#[test]
fn a_killed_workers_job_runs_again_elsewhere() {
    let farm = Farm::start_with("[scheduler]\nlease = '3s'", &[]);
    let doomed = farm.worker("doomed", &[]);
    let run = submit_gated(&farm);
    doomed.signal(Signal::KILL);
    eventually("its job has died with it", || !is_alive(&farm.traced()[0]));
    let _survivor = farm.worker("survivor", &[]);
    farm.open("go");
    farm.run(&["wait", &run]).ok();
    assert_eq!(farm.each(&run, "worker"), ["survivor", "survivor"]);
    assert_eq!(farm.each(&run, "attempts")[0], 2);
    assert_has(&farm.run(&["workers"]).ok(), &["doomed", "offline", "last seen"]);
}

#[test]
fn a_worker_drains_on_sigterm() {
    let farm = Farm::start();
    let worker = farm.worker("leaving", &[]);
    let run = submit_gated(&farm);
    worker.signal(Signal::TERM);
    eventually("it drains", || farm.worker_state("leaving").unwrap() == "draining");
    farm.open("go");
    worker.end().ok();
    assert_eq!(farm.each(&run, "state"), ["succeeded", "queued"]);
    assert_eq!(farm.each(&run, "attempts"), [1, 0]);
}

#[test]
fn resuming_stops_a_drain_that_a_superuser_ordered() {
    let farm = Farm::start();
    let mut worker = farm.worker("w", &[]);
    let run = submit_gated(&farm);
    farm.run(&["workers", "drain", "w"]).ok();
    worker.expect("draining");
    farm.run(&["workers", "resume", "w"]).ok();
    eventually("it works again", || farm.worker_state("w").unwrap() == "busy");
    farm.open("go");
    farm.run(&["wait", &run]).ok();
    farm.run(&["wait", &farm.submit(json!([{"name": "later", "command": "true"}]))]).ok();
}

#[test]
fn a_second_signal_ends_its_jobs_and_gives_them_back() {
    let farm = Farm::start();
    let worker = farm.worker("leaving", &[]);
    let run = submit_gated(&farm);
    worker.signal(Signal::INT);
    eventually("it drains", || farm.worker_state("leaving").unwrap() == "draining");
    worker.signal(Signal::INT);
    worker.end().ok();
    assert!(!is_alive(&farm.traced()[0]));
    eventually("the job is queued again", || farm.each(&run, "state")[0] == "queued");
}

#[test]
fn a_worker_with_its_own_data_directory_finds_the_service() {
    let farm = Farm::start();
    let _beside = farm.worker("beside", &["--data-dir", "beside"]);
    assert!(farm.path("beside/workers/beside").is_dir());

    let mut remote = farm.worker_command("remote", &["--data-dir", "remote"]);
    remote.env_remove("TALLY_DATA_DIR").env("TALLY_URL", farm.read("data/url"));
    let _remote = Process::start(remote.env("TALLY_TOKEN", farm.read("data/worker.token")));
    eventually("it calls", || farm.worker_state("remote").is_some());

    let run = farm.submit(json!([{"name": "env", "command": "env"}]));
    farm.run(&["wait", &run]).ok();
    let [job] = farm.job_ids(&run);
    let environment = farm.run(&["logs", &job]).ok();
    assert_has(&environment, &["PATH="]);
    assert!(!environment.contains("TALLY_TOKEN") && !environment.contains("TALLY_DATA_DIR"));
}

#[test]
fn a_worker_with_idle_exit_finishes_its_work_and_then_leaves() {
    let farm = Farm::start();
    let run = farm.submit(json!([{"name": "longer than its patience", "command": "sleep 3"}]));
    Process::start(&mut farm.worker_command("brief", &["--idle-exit", "2s"])).end().ok();
    assert_eq!(farm.each(&run, "state"), ["succeeded"]);
    assert_eq!(farm.worker_state("brief").unwrap(), "offline");
}

#[test]
fn a_copy_of_a_running_worker_is_refused_and_its_job_runs_once() {
    let farm = Farm::start();
    let _original = farm.worker("a", &[]);
    let run = submit_gated(&farm);
    farm.write("copy/workers/a/identity.json", farm.read("data/workers/a/identity.json"));
    let mut command = farm.worker_command("a", &[]);
    command.env("TALLY_DATA_DIR", farm.path("copy")).env("TALLY_URL", farm.api().url());
    let mut copy =
        Process::start(command.env("TALLY_TOKEN", farm.read("data/worker.token").trim()));
    copy.expect("if this is a copy");
    farm.open("go");
    farm.run(&["wait", &run]).ok();
    assert_eq!(farm.traced().len(), 1);
}
