//! What distance costs: Nix builds on a worker behind a slow link.
//!
//! Run it with `./check bench --bench distant`. Everything is on loopback, in private stores.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/link.rs"]
mod link;
#[path = "../tests/end_to_end/nix/farm.rs"]
mod nix_farm;
#[path = "../tests/end_to_end/process.rs"]
mod process;

use std::io::Read;
use std::time::{Duration, Instant};

use tally_nix::testing::newest_nix;

use crate::link::Link;
use crate::nix_farm::{NixFarm, NixWorker};

const ROUND_TRIP: Duration = Duration::from_millis(50);

struct Setup {
    _worker: NixWorker,
    link: Link,
    farm: NixFarm,
}

impl Setup {
    fn new(slots: &str) -> Self {
        let farm = NixFarm::start(newest_nix());
        let link = Link::to(&farm.read("data/url"));
        Self { _worker: farm.nix_worker_at(&link.url, "w", &["--slots", slots]), link, farm }
    }

    /// The seconds from when the run is accepted until it has ended.
    fn time(&self, expression: &str, round_trip: Duration) -> f64 {
        self.link.with(|link| link.round_trip = round_trip);
        self.farm.define(expression);
        let submitted = self.farm.build(&["--detach", "--json"]).ok();
        let run = serde_json::from_str::<serde_json::Value>(&submitted).unwrap()["run"].to_string();
        let began = Instant::now();
        self.farm.run(&["wait", &run]).ok();
        began.elapsed().as_secs_f64()
    }
}

fn main() {
    chain();
    side_by_side();
    large_transfers();
}

fn chain() {
    const HOPS: u32 = 40;
    let setup = Setup::new("2");
    let hops = |name: &str| {
        format!(
            r#"builtins.foldl' (last: n: build "{name}${{toString n}}" "echo built; echo ${{last}} > $out" {{ }})
              "" (builtins.genList (n: n) {HOPS})"#
        )
    };
    let (near, far) =
        (setup.time(&hops("near"), Duration::ZERO), setup.time(&hops("far"), 4 * ROUND_TRIP));
    let trips = (far - near) / f64::from(HOPS) / (4 * ROUND_TRIP).as_secs_f64();
    println!("a hop in a chain of small builds: {trips:.2} round trips");
}

/// Each derivation is a package of its own, so none has a history.
fn side_by_side() {
    let all =
        r#"builtins.genList (n: build "trivial${toString n}" "echo ${toString n} > $out" { }) 500"#;
    let [near, far] = [Duration::ZERO, ROUND_TRIP].map(|away| Setup::new("2").time(all, away));
    println!(
        "500 trivial builds: {near:.2} s near, {far:.2} s from 50 ms away, ratio {:.2}",
        far / near
    );
}

/// The link carries the transfers of one slot, but not of two.
fn large_transfers() {
    const BYTES: u64 = 20_000_000;
    const SECS: u32 = 2;
    let setup = Setup::new("1");
    setup.link.with(|link| link.bytes_per_sec = Some(100e6 / 8.0));
    let time = |name: &str, count: u32| {
        for number in 0..count {
            let mut noise = Vec::new();
            std::fs::File::open("/dev/urandom")
                .unwrap()
                .take(BYTES)
                .read_to_end(&mut noise)
                .unwrap();
            setup.farm.write(&format!("{name}{number}"), noise);
        }
        let script = format!(
            "head -c {BYTES} /dev/urandom > $out & cat ${{./. + \"/{name}${{toString n}}\"}} > /dev/null & sleep {SECS}; wait"
        );
        let all = format!(
            r#"builtins.genList (n: build "large-1.${{toString n}}" ''{script}'' {{ }}) {count}"#
        );
        f64::from(count * SECS) / setup.time(&all, ROUND_TRIP)
    };
    let (new, known) = (time("first", 5), time("later", 30));
    println!(
        "builds of 2 s with 20 MB in and out at 100 Mbit/s: the slot builds for {:.0}% of the time \
         in the first 5, and {:.0}% in 30 more",
        100.0 * new,
        100.0 * known
    );
}
