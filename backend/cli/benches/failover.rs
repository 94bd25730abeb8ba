//! How soon a farm under load goes on without its leader, and that it loses nothing.
//!
//! Run it with `./check bench --bench failover`. With `-- --apart`, which takes root, each part is
//! on a host of its own, with delay and loss between them and PgBouncer before the database.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/cluster.rs"]
mod cluster;
#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/load.rs"]
mod load;
#[path = "failover/network.rs"]
mod network;
#[path = "../tests/end_to_end/pgbouncer.rs"]
mod pgbouncer;
#[path = "../tests/end_to_end/process.rs"]
mod process;

use std::rc::Rc;
use std::time::Duration;

use clap::Parser;
use rustix::process::Signal;
use serde_json::json;

use crate::cluster::{Cluster, Sites};
use crate::farm::Farm;
use crate::load::Load;
use crate::network::{Host, Network};

#[derive(Parser)]
struct Args {
    #[arg(long, default_value_t = 20)]
    kills: usize,
    #[arg(long, default_value_t = 5)]
    freezes: usize,
    /// Give each part a network namespace
    #[arg(long)]
    apart: bool,
    /// The time that a packet then takes one way
    #[arg(long, default_value_t = 1.0)]
    delay_ms: f64,
    /// And how many are lost
    #[arg(long, default_value_t = 1.0)]
    loss_percent: f64,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let (args, home) = (Args::parse(), Farm::without_service("", &[]));
    let network = args.apart.then(|| Rc::new(Network::start(args.delay_ms, args.loss_percent)));
    let enter = |host| network.iter().for_each(|network| network.enter(host));
    let (mut cluster, _pgbouncer) = match network.clone() {
        None => (Cluster::start(), None),
        Some(network) => {
            let s3 = network.offer_on_storage_host(&std::env::var("TALLY_TEST_S3").unwrap());
            let (pgbouncer, database) =
                pgbouncer::start(&home, (&Host::Storage.address(), 6432), "session");
            let hosts = [0, 1].map(|index| Host::Service(index).address());
            let enter = Box::new(move |index: Option<_>| {
                network.enter(index.map_or(Host::Client, Host::Service))
            });
            (Cluster::start_at(Sites { database, s3, hosts, enter }), Some(pgbouncer))
        }
    };
    let farm = &cluster.farm;
    let _workers = [0, 1].map(|index| {
        enter(Host::Worker(index));
        farm.worker(&format!("w{index}"), &["--slots", "4"])
    });
    enter(Host::Client);
    let script = format!("{}; {}", farm.trace("started"), farm.gate("go"));
    let long = farm.submit(json!([{"name": "long", "command": script}]));
    farm.await_traced(1);
    let stores = [(); 2].map(|()| tally_nix::testing::newest_nix().fresh_store());
    let [client, builder] = stores.map(|it| {
        it.with_settings(&format!("extra-sandbox-paths = {}", farm.path("shared").display()))
    });
    let mut command = farm.worker_command("w2", &["--slots", "4", "--nix-store", &builder.uri()]);
    enter(Host::Worker(2));
    let _builder = farm.start_worker("w2", command.envs(builder.environment()));
    enter(Host::Client);
    let function = tally_nix::testing::build_function();
    farm.write("default.nix", format!(r#"{function} "long" "{script}; touch $out" {{ }}"#));
    let mut build = farm.command(&["build", "--file", "default.nix", "--detach", "--json"]);
    let build = process::Ended::of(build.envs(client.environment())).json()["run"].to_string();
    farm.await_traced(2);
    let load = Load::start(farm, Duration::from_millis(40));
    for (name, signal, times) in
        [("kill -9", Signal::KILL, args.kills), ("SIGSTOP", Signal::STOP, args.freezes)]
    {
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
    for run in [&long, &build] {
        farm.run(&["wait", run]).ok();
        assert_eq!((farm.traced().len(), farm.each(run, "attempts")), (2, vec![json!(1)]));
    }
    println!(
        "All {} acknowledged runs succeeded, and no job had a second attempt.",
        load.verify(farm)
    );
}
