//! A build on a closure that an upstream has, beside stock Nix with the same upstream.
//!
//! Run it with `./check bench --bench upstream -- [FLAGS]`. Everything is on loopback, in private
//! stores, and the upstream waits before each answer.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/nix/farm.rs"]
mod nix_farm;
#[path = "../tests/end_to_end/process.rs"]
mod process;
#[path = "../tests/end_to_end/nix/upstream.rs"]
mod upstream;

use std::process::Command;
use std::time::{Duration, Instant};

use clap::Parser;
use tally_nix::testing::{Nix, each_nix};

use crate::farm::{Farm, block_on};
use crate::nix_farm::NixFarm;
use crate::process::Ended;
use crate::upstream::Upstream;

#[derive(Parser)]
struct Args {
    /// How many paths the closure has
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u16).range(15..=5000))]
    paths: u16,
    /// The size of each, in KiB
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    kib: u32,
    /// How often to measure, with each Nix
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=20))]
    rounds: u8,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// What one build took: seconds, requests for narinfos, and requests for NARs.
type Cost = [f64; 3];

fn main() {
    let args = Args::parse();
    let packages = packages(&args);
    for nix in each_nix() {
        let origin = nix.fresh_store();
        println!("Nix {}", block_on(origin.tools().version()).unwrap());
        let direct = block_on(origin.instantiate_all(&format!("({packages}).direct")));
        let direct = Vec::from_iter(direct.iter().flat_map(|it| block_on(origin.realise(it))));
        let upstream = Upstream::start("up", &origin, &direct);
        for (case, millis, has_seen) in [("A new farm", 20, false), ("A new worker", 100, true)] {
            upstream.delay(Duration::from_millis(millis));
            let round = |_| compare(&nix, &upstream, &packages, has_seen);
            let mut rounds: Vec<_> = (0..args.rounds).map(round).collect();
            let ratio = |(stock, farm): &(Cost, Cost)| farm[0] / stock[0];
            rounds.sort_by(|left, right| ratio(left).total_cmp(&ratio(right)));
            let (least, most) = (ratio(&rounds[0]), ratio(&rounds[rounds.len() - 1]));
            let (stock, farm) = rounds[rounds.len() / 2];
            println!(
                "  {case}, {millis} ms away: time ratios {least:.2} to {most:.2}; the median:"
            );
            for ((unit, stock), farm) in ["s", "narinfos", "NARs"].iter().zip(stock).zip(farm) {
                println!("    {farm:.2} {unit} against {stock:.2}: {:.2}", farm / stock);
            }
        }
    }
}

/// Each library holds a part of busybox, which compresses as programs do, and refers to three
/// earlier ones. The programs use the last 15, and keep no reference to them.
fn packages(Args { paths, kib, .. }: &Args) -> String {
    format!(
        r#"rec {{
          libraries = builtins.genList (n: build "library${{toString n}}-1.0" ''
            mkdir $out
            while cat /bin/busybox; do :; done | tail -c +${{toString (n * 5000 + 1)}} | head -c {kib}k > $out/library.so
            echo ${{toString (if n < 15 then [ ] else map (builtins.elemAt libraries) [ (n - 15) (n / 2) (n / 3) ])}} > $out/references
          '' {{ }}) {paths};
          direct = builtins.genList (n: builtins.elemAt libraries ({paths} - 1 - n)) 15;
          first = build "first" "ls ${{toString direct}} | wc -l > $out" {{ }};
          program = build "program" "ls ${{toString direct}} | wc -c > $out" {{ }};
        }}"#
    )
}

/// Both sides start with empty stores, and evaluate. The farm's client uploads its derivations too.
fn compare(nix: &Nix, upstream: &Upstream, packages: &str, has_seen: bool) -> (Cost, Cost) {
    let cost = |command: &mut Command| {
        let counts = || [".narinfo", "nar/"].map(|text| upstream.requests(text).len() as f64);
        let (before, start) = (counts(), Instant::now());
        Ended::of(command).ok();
        let (secs, after) = (start.elapsed().as_secs_f64(), counts());
        [secs, after[0] - before[0], after[1] - before[1]]
    };
    let farm = NixFarm::new(nix.clone(), Farm::start_with(&upstream.config(), &[]));
    farm.define(packages);
    let build = |attribute| {
        let (store, mut command) = (nix.fresh_store(), farm.command(&["build", "--no-download"]));
        cost(command.args(["--file", "default.nix", attribute]).envs(store.environment()))
    };
    if has_seen {
        let _worker = farm.nix_worker("old", &[]);
        build("first");
        farm.run(&["workers", "pause", "old"]).ok();
    }
    let _worker = farm.nix_worker("new", &[]);
    let store = nix.fresh_store().with_settings(&Upstream::nix_settings(&[upstream]));
    let arguments = ["--no-out-link", "--max-jobs", "16", "-A", "program"];
    (cost(&mut farm.stock_on(&store, "nix-build", &arguments)), build("program"))
}
