//! A leader that is killed, frozen and stopped, under load.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::cluster::Cluster;
use crate::farm::Farm;
use crate::load::Load;
use crate::process::{Ended, Process, eventually};

#[test]
fn whatever_ends_a_leader_nothing_is_lost_and_no_attempt_restarts() {
    let mut cluster = Cluster::start();
    let _worker = cluster.farm.worker("w", &["--slots", "3"]);
    let farm = &cluster.farm;
    let script = format!("echo before; {}; {}; echo after", farm.trace("started"), farm.gate("go"));
    let long = farm.submit(json!([{"name": "long", "command": script}]));
    let waiting = farm.spawn(&["wait", &long]);
    farm.await_traced(1);
    let load = Load::start(farm, Duration::from_millis(150));
    for signal in [Signal::KILL, Signal::STOP, Signal::TERM] {
        Load::await_progress(&cluster.farm);
        cluster.strike_leader(signal);
    }

    let farm = &cluster.farm;
    farm.open("go");
    waiting.end().ok();
    load.verify(farm);
    assert_eq!((farm.traced().len(), farm.each(&long, "attempts")), (1, vec![json!(1)]));
    assert_eq!(farm.run(&["logs", &farm.job_ids::<1>(&long)[0]]).ok(), "before\nafter\n");
}

#[test]
fn a_standby_passes_calls_on_to_the_leader() {
    let cluster = Cluster::start();
    let (farm, standby) = (&cluster.farm, &cluster.urls[1]);
    let _worker = Process::start(farm.worker_command("w", &[]).env("TALLY_URL", standby));
    eventually("the worker calls", || farm.worker_state("w").is_some());
    let run =
        farm.submit(json!([{"name": "a", "command": "echo hello > out", "outputs": ["out"]}]));
    farm.run(&["wait", &run, "--url", standby]).ok();
    farm.run(&["download", "1", "--url", standby]).ok();
    assert_eq!(farm.read("out"), "hello\n");
}

#[test]
fn failover_says_what_it_lacks() {
    for (config, lack) in [
        ("", "failover needs PostgreSQL"),
        ("database.url = 'postgres://localhost/none'", "set `storage.url`"),
        ("storage.url = 's3://bucket'", "needs `storage.access_key_id`"),
    ] {
        let farm = Farm::without_service(&format!("failover.enabled = true\n{config}"), &[]);
        Ended::of(&mut farm.serve_command()).refuses(2, &[lack]);
    }
}
