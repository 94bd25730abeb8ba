//! A machine behind a real sshd, as a relay's and as a plain remote builder of Nix's.
//!
//! Run it with `./check bench --bench relay`.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/nix/relay/far.rs"]
mod far;
#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/link.rs"]
mod link;
#[path = "../tests/end_to_end/nix/farm.rs"]
mod nix_farm;
#[path = "../tests/end_to_end/process.rs"]
mod process;
#[path = "../tests/end_to_end/ssh_key.rs"]
mod ssh_key;

use std::time::{Duration, Instant};

use tally_nix::testing::newest_nix;

use crate::far::{Far, SSH_FLAGS, Setup};
use crate::nix_farm::NixFarm;
use crate::process::Ended;

const SLOTS: &str = "4";
const WORK: [(&str, &str); 3] = [
    ("40 trivial builds", r#"builtins.genList (n: build "b${toString n}" "echo > $out" { }) 40"#),
    (
        "a chain of 10",
        r#"builtins.foldl' (last: n: build "b${toString n}" "echo ${last} > $out" { }) "" (builtins.genList (n: n) 10)"#,
    ),
    (
        "4 outputs of 100 MB",
        r#"builtins.genList (n: build "b${toString n}" "head -c 100000000 /dev/urandom > $out" { }) 4"#,
    ),
];

fn main() {
    for (name, expression) in WORK {
        for round_trip in [0, 20].map(Duration::from_millis) {
            let [nix_secs, tally_secs] =
                [false, true].map(|has_relay| secs(expression, round_trip, has_relay));
            let ratio = tally_secs / nix_secs;
            println!(
                "{name}, {round_trip:?} away: Nix {nix_secs:.2} s, Tally {tally_secs:.2} s, ratio {ratio:.2}"
            );
        }
    }
}

/// Both stores start empty. The client evaluates, and ends up with all outputs.
fn secs(expression: &str, round_trip: Duration, has_relay: bool) -> f64 {
    let farm = NixFarm::start(newest_nix());
    let far = Far::start(&farm, Setup::Daemon);
    far.link.with(|link| link.round_trip = round_trip);
    farm.define(expression);
    let _relay =
        has_relay.then(|| far.relay(&farm, "far", &["--nix-store", &far.uri(), "--slots", SLOTS]));
    let mut build = farm.client(&["build", "--file", "default.nix", "--no-link"]);
    if !has_relay {
        // Before 2.31, Nix takes no port in a URI.
        let (place, system) = (far.place(), std::env::consts::ARCH);
        let (host, port) = place.split_once(':').unwrap();
        let line = format!(
            "ssh-ng://{host} {system}-linux {} {SLOTS} 1 - - {}",
            farm.path("key").display(),
            far.host_key(&farm)
        );
        build = farm.stock("nix-build", &["--no-out-link", "--max-jobs", "0", "--builders", &line]);
        build.env("NIX_SSHOPTS", format!("{SSH_FLAGS} -p {port} -oHostKeyAlias={host}"));
    }
    let start = Instant::now();
    Ended::of(&mut build).ok();
    start.elapsed().as_secs_f64()
}
