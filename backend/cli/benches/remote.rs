//! The farm behind an `ssh-ng://` address: in time against `nix-daemon` behind the same, and in
//! memory for one large path.
//!
//! Run it with `./check bench --bench remote -- [FLAGS]`. It uses private stores, and no SSH.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/nix/farm.rs"]
mod nix_farm;
#[path = "../tests/end_to_end/process.rs"]
mod process;

use std::fs;
use std::time::Instant;

use clap::Parser;
use tally_model::units::Size;
use tally_nix::testing::{Nix, each_nix};

use crate::farm::block_on;
use crate::nix_farm::{ADDRESS, NixFarm, builder};
use crate::process::{Ended, Process, eventually};

/// The builds at once, on either side.
const JOBS: usize = 2;
/// What the manual has clients send at once. The farm queues those that it has no slot for.
const SENT_TO_FARM: usize = 100;

#[derive(Parser)]
struct Args {
    /// How many trivial derivations to build
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..=1000))]
    derivations: u16,
    /// How often to build them, with each Nix
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=20))]
    rounds: u8,
    /// The size of the large path
    #[arg(long, default_value = "1GiB")]
    size: Size,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    for nix in each_nix() {
        println!("Nix {}", block_on(nix.fresh_store().tools().version()).unwrap());
        let round = |_| small_builds(nix.clone(), args.derivations.into());
        let mut ratios: Vec<_> = (0..args.rounds).map(round).collect();
        ratios.sort_by(f64::total_cmp);
        println!("  median ratio {:.2}", ratios[ratios.len() / 2]);
        for size in [Size(args.size.0 / 16), args.size] {
            large_path(nix.clone(), size);
        }
    }
}

/// Each client starts with an empty store, evaluates, and ends up with all outputs.
fn small_builds(nix: Nix, count: usize) -> f64 {
    let (remote, farm) = (nix.fresh_store(), NixFarm::start(nix));
    let _worker = farm.nix_worker("one", &["--slots", &JOBS.to_string()]);
    farm.define(&format!(
        r#"builtins.genList (n: derivation {{
          name = "trivial-${{toString n}}";
          system = builtins.currentSystem;
          builder = "/bin/sh";
          args = [ "-c" "echo ${{toString n}} > $out" ];
        }}) {count}"#
    ));
    let secs = |address: &str, jobs| {
        let (client, builders) = (farm.nix.fresh_store(), builder(address, jobs));
        let flags = ["--no-out-link", "--max-jobs", "0", "--builders", &builders];
        let start = Instant::now();
        assert_eq!(
            Ended::of(&mut farm.stock_on(&client, "nix-build", &flags)).ok().lines().count(),
            count
        );
        start.elapsed().as_secs_f64()
    };
    // Nix fails if two daemons set a new store up at once.
    block_on(remote.run("nix-store", &["--init"]));
    let daemon_secs = secs(&format!("ssh-ng://localhost?remote-store={}", remote.uri()), JOBS);
    let farm_secs = secs(ADDRESS, SENT_TO_FARM);
    assert_eq!(farm.status(&count.to_string())["state"], "succeeded");
    let ratio = farm_secs / daemon_secs;
    println!(
        "  {count} derivations: nix-daemon {daemon_secs:.2} s, Tally {farm_secs:.2} s, ratio {ratio:.2}"
    );
    ratio
}

fn large_path(nix: Nix, size: Size) {
    let farm = NixFarm::start(nix);
    let noise = format!(r#"build "noise" "head -c {} /dev/urandom > $out" {{ }}"#, size.0);
    let path = block_on(async { farm.store.realise(&farm.store.instantiate(&noise).await).await });
    farm.write("gateway", format!("echo $$ > pid; exec {} nix-stdio", env!("CARGO_BIN_EXE_tally")));
    let address = "ssh-ng://localhost?remote-program=sh%20gateway";
    let other = farm.nix.fresh_store();
    for (direction, store) in [("--to", &farm.store), ("--from", &other)] {
        let flags = ["copy", "--no-check-sigs", direction, address, path[0].as_str()];
        let (start, mut peak_bytes) = (Instant::now(), 0);
        let mut copying = Process::start(&mut farm.stock_on(store, "nix", &flags));
        eventually("it is copied", || {
            peak_bytes = process::peak_bytes(&farm.read("pid")).unwrap_or(peak_bytes);
            copying.has_ended()
        });
        copying.end().ok();
        let (secs, service) = (start.elapsed().as_secs_f64(), Size(farm.service().peak_bytes()));
        println!(
            "  nix copy {direction}, {size}: {secs:.1} s; peak memory of nix-stdio {}, of the service {service}",
            Size(peak_bytes)
        );
    }
    assert_eq!(fs::metadata(other.real_path(&path[0])).unwrap().len(), size.0);
}
