//! From a push to its green status on a real Gitea, beside `nix flake check` of the same commit.
//!
//! Run it with `./check bench --bench push -- [FLAGS]`. Everything is on loopback, in private stores
//! that have built the commit before. Each commit changes one check.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/nix/farm.rs"]
mod nix_farm;
#[path = "../tests/end_to_end/process.rs"]
mod process;

use std::time::{Duration, Instant};

use clap::Parser;
use tally_forge::testing::Gitea;
use tally_model::Timestamp;
use tally_nix::testing::{Nix, each_nix};
use tally_protocol::api::RunFilter;

use crate::farm::{Farm, block_on};
use crate::nix_farm::{NixFarm, with_build};
use crate::process::Ended;

#[derive(Parser)]
struct Args {
    /// How many checks the flake has
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..=5000))]
    checks: u16,
    /// How many commits to measure, with each Nix
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u8).range(1..=50))]
    rounds: u8,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let (args, gitea) = (Args::parse(), block_on(Gitea::start()));
    for (number, nix) in each_nix().into_iter().enumerate() {
        compare(&args, &gitea, nix, &format!("site{number}"));
    }
}

fn compare(args: &Args, gitea: &Gitea, nix: Nix, name: &str) {
    let (tree, repository) = (block_on(gitea.add_repository(name, false)), format!("team/{name}"));
    let config = format!(
        "[forges.git]\nkind = 'gitea'\nurl = '{}'\ntoken_file = 'token'\nhook_secret_file = 'token'\npoll = '1h'\n\
         [[tasks]]\nproject = 'web'\nname = 'ci'\nforge = 'git'\nrepository = '{repository}'\nattributes = ['checks.*.*']",
        gitea.url
    );
    let mut farm = Farm::without_service(&config, &[]);
    farm.write("token", &gitea.token);
    farm.start_service();
    let (local, farm) = (nix.fresh_store(), NixFarm::new(nix, farm));
    let _worker = farm.nix_worker("one", &["--slots", "2"]);
    block_on(gitea.add_hook(
        &repository,
        &format!("{}/hooks/git", farm.read("data/url").trim()),
        &gitea.token,
    ));

    let round = |round: u8| {
        let check = |n| {
            format!(
                r#"c{n} = build "c{n}" "echo {} > $out" {{ }};"#,
                if n == 0 { round } else { 0 }
            )
        };
        let checks = format!(
            "{{ checks.{}-linux = {{ {} }}; }}",
            std::env::consts::ARCH,
            String::from_iter((0..args.checks).map(check))
        );
        let commit =
            tree.commit("flake.nix", &format!("{{ outputs = _: {}; }}", with_build(&checks)));
        let began = Instant::now();
        Ended::of(farm.stock_on(&local, "nix", &["flake", "check"]).arg(&tree.path)).ok();
        let (local_secs, began) = (began.elapsed().as_secs_f64(), Timestamp::now());
        tree.push("HEAD:refs/heads/main");
        let pushed = Timestamp::now();
        while block_on(gitea.statuses(&repository, &commit))
            .last()
            .is_none_or(|it| it["status"] != "success")
        {
            assert!(
                Timestamp::now().since(pushed) < Duration::from_secs(600),
                "it never went green"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        let green = Timestamp::now();
        let run = block_on(farm.api().list_runs(&RunFilter::default()).first(1)).unwrap().remove(0);
        let [push, whole, own] =
            [pushed.since(began), green.since(pushed), green.since(run.created_at)];
        [local_secs, push.as_secs_f64(), whole.as_secs_f64(), own.as_secs_f64()]
    };
    round(0);
    let rounds = Vec::from_iter((1..=args.rounds).map(round));
    let [local_secs, push_secs, farm_secs, run_secs] = std::array::from_fn(|figure| {
        let mut all = Vec::from_iter(rounds.iter().map(|round| round[figure]));
        all.sort_by(f64::total_cmp);
        all[all.len() / 2]
    });
    println!(
        "Nix {}: nix flake check {local_secs:.2} s; git push {push_secs:.2} s, and from there to green \
         {farm_secs:.2} s ({:+.2} s), of which {run_secs:.2} s came after the run began",
        block_on(local.tools().version()).unwrap(),
        farm_secs - local_secs,
    );
}
