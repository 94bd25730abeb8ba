//! How soon a farm under load goes on without its leader, and that it loses nothing.
//!
//! Run it with `./check bench --bench failover`.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/cluster.rs"]
mod cluster;
#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/load.rs"]
mod load;
#[path = "../tests/end_to_end/process.rs"]
mod process;

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::cluster::Cluster;
use crate::load::Load;

fn main() {
    let mut cluster = Cluster::start();
    let farm = &cluster.farm;
    let _workers = ["one", "two"].map(|name| farm.worker(name, &["--slots", "4"]));
    let script = format!("{}; {}", farm.trace("started"), farm.gate("go"));
    let long = farm.submit(json!([{"name": "long", "command": script}]));
    farm.await_traced(1);
    let load = Load::start(farm, Duration::from_millis(40));
    for (name, signal, times) in [("kill -9", Signal::KILL, 20), ("SIGSTOP", Signal::STOP, 5)] {
        let mut gaps = Vec::from_iter((0..times).map(|_| {
            Load::await_progress(&cluster.farm);
            cluster.strike_leader(signal)
        }));
        gaps.sort_unstable();
        let (median, longest) = (gaps[times / 2], gaps[times - 1]);
        println!(
            "{times} times {name}: a new job ran after {median:.2?}, and at most {longest:.2?}"
        );
    }
    let farm = &cluster.farm;
    farm.open("go");
    farm.run(&["wait", &long]).ok();
    assert_eq!((farm.traced().len(), farm.each(&long, "attempts")), (1, vec![json!(1)]));
    println!(
        "All {} acknowledged runs succeeded, and no job had a second attempt.",
        load.verify(farm)
    );
}
