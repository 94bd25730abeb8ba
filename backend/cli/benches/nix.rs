//! What the farm adds to Nix: in time for many small builds, and in memory for one large output.
//!
//! Run it with `./check bench --bench nix -- [FLAGS]`. Everything is on loopback, in private stores.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/nix/farm.rs"]
mod nix_farm;
#[path = "../tests/end_to_end/process.rs"]
mod process;

use std::process::Command;
use std::time::Instant;

use clap::Parser;
use tally_model::units::Size;
use tally_nix::testing::{Nix, each_nix};

use crate::farm::block_on;
use crate::nix_farm::NixFarm;
use crate::process::Ended;

#[derive(Parser)]
struct Args {
    /// How many trivial derivations to build
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u16).range(1..=5000))]
    derivations: u16,
    /// How often to build them, with each Nix
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=20))]
    rounds: u8,
    /// Have no store sync its database. The farm's service still syncs its own
    #[arg(long)]
    no_sync: bool,
    /// The size of the large output
    #[arg(long, default_value = "1GiB")]
    output: Size,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    for nix in each_nix() {
        let nix = Nix { syncs: !args.no_sync, ..nix };
        println!("Nix {}", block_on(nix.fresh_store().tools().version()).unwrap());
        let round = |_| small_builds(nix.clone(), args.derivations.into());
        let mut ratios: Vec<_> = (0..args.rounds).map(round).collect();
        ratios.sort_by(f64::total_cmp);
        println!("  median ratio {:.2}", ratios[ratios.len() / 2]);
        large_output(nix, args.output);
    }
}

/// Both sides start with empty stores and evaluate. The farm's also uploads and downloads.
fn small_builds(nix: Nix, count: usize) -> f64 {
    let (local, farm) = (nix.fresh_store(), NixFarm::start(nix));
    let _worker = farm.nix_worker("one", &["--slots", "2"]);
    farm.define(&format!(
        r#"builtins.genList (n: derivation {{
          name = "trivial-${{toString n}}";
          system = builtins.currentSystem;
          builder = "/bin/sh";
          args = [ "-c" "echo ${{toString n}} > $out" ];
        }}) {count}"#
    ));
    let secs = |command: &mut Command| {
        let start = Instant::now();
        assert_eq!(Ended::of(command).ok().lines().count(), count);
        start.elapsed().as_secs_f64()
    };
    let mut nix_build = Command::new("nix-build");
    nix_build
        .envs(local.environment())
        .args(["-j2", "--no-out-link"])
        .arg(farm.path("default.nix"));
    let local_secs = secs(&mut nix_build);
    let farm_secs = secs(&mut farm.client(&["build", "--file", "default.nix", "--no-link"]));
    assert_eq!(farm.each("1", "attempts"), vec![1; count]);
    let ratio = farm_secs / local_secs;
    println!(
        "  {count} derivations: nix-build -j2 {local_secs:.2} s, tally build {farm_secs:.2} s, ratio {ratio:.2}"
    );
    ratio
}

/// The output goes from one worker to the cache, and from there to the client and to a second
/// worker, which needs it as an input.
fn large_output(nix: Nix, Size(bytes): Size) {
    let farm = NixFarm::start(nix);
    let workers = ["writer", "reader"].map(|name| farm.nix_worker(name, &["--feature", name]));
    farm.define(&format!(
        r#"rec {{
          noise = build "noise" "head -c {bytes} /dev/urandom > $out" {{ requiredSystemFeatures = [ "writer" ]; }};
          size = build "size" "stat -c %s ${{noise}} > $out" {{ requiredSystemFeatures = [ "reader" ]; }};
        }}"#
    ));
    let start = Instant::now();
    let noise = farm.build(&["noise"]).ok().trim().parse().unwrap();
    let secs = start.elapsed().as_secs_f64();
    assert_eq!(farm.store.real_path(&noise).metadata().unwrap().len(), bytes);
    assert_eq!(farm.content(&farm.build(&["size"]).ok()), format!("{bytes}\n"));
    let [writer, reader] = workers.each_ref().map(|worker| Size(worker.process.peak_bytes()));
    println!("  {} of random bytes: built, uploaded and downloaded in {secs:.1} s", Size(bytes));
    println!(
        "  peak memory: service {}, uploading worker {writer}, downloading worker {reader}",
        Size(farm.service().peak_bytes())
    );
}
