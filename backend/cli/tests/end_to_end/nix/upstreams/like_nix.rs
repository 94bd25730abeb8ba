//! Random graphs, whose outputs are spread over upstreams at random, with real Nix as the oracle.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use tally_model::nix::StorePath;
use tally_nix::testing::{Nix, each_nix};

use super::{NixFarm, Upstream};
use crate::farm::{Farm, block_on};
use crate::process::{Ended, Process, eventually};

const DERIVATIONS: usize = 8;
const OUTPUTS: [&str; 3] = ["out", "lib", "dev"];
/// How Nix 2.8 and 2.26 fail when a second output is wanted of a derivation that is under way.
const NIX_BUGS: [&str; 2] = ["requires non-existent output", "Assertion `"];

/// One graph for each seed. Their names differ, so they can share stores, upstreams and a farm.
#[derive(Default)]
struct Graphs {
    /// The attributes of a Nix set.
    definitions: String,
    /// By seed, the attributes that are wanted, each one output.
    targets: BTreeMap<u64, Vec<String>>,
    /// By the name of each output, the numbers of the upstreams that have it.
    spread: BTreeMap<String, Vec<usize>>,
    /// The seeds whose upstreams together hold the closure of each path that they have.
    whole: Vec<u64>,
}

impl Graphs {
    fn add(&mut self, seed: u64) {
        let mut random = Rng::with_seed(seed);
        let (upstreams, part, is_whole) = (random.usize(1..=3), random.f64(), random.bool());
        // Each output's attribute and name.
        let mut outputs = Vec::<(String, String)>::new();
        for number in 0..DERIVATIONS {
            let name = format!("s{seed}d{number}");
            let used = Vec::from_iter(outputs.iter().filter(|_| random.u8(..4) == 0).cloned());
            let mut at_hand =
                Vec::from_iter(used.iter().map(|(it, name)| (format!("${{{it}}}"), name.clone())));
            let mut script = format!(": {};", joined(&at_hand));
            let own = &OUTPUTS[..random.usize(1..=3)];
            for output in own {
                let references = Vec::from_iter(at_hand.iter().filter(|_| random.bool()).cloned());
                write!(script, " echo {name} {} > ${output};", joined(&references)).unwrap();
                let path = if *output == "out" { name.clone() } else { format!("{name}-{output}") };
                let has_hole = references.iter().any(|(_, name)| self.spread[name].is_empty());
                let is_there = random.f64() < 0.4 + part / 2.0 && !(is_whole && has_hole);
                let holders = (0..random.usize(1..=2)).map(|_| random.usize(..upstreams));
                self.spread.insert(path.clone(), holders.filter(|_| is_there).collect());
                at_hand.push((format!("${output}"), path.clone()));
                outputs.push((format!("{name}.{output}"), path));
            }
            let own = own.join("\" \"");
            writeln!(self.definitions, r#"{name} = make "{name}" [ "{own}" ] "{script}";"#)
                .unwrap();
        }
        let top = &outputs[outputs.len() / 2..];
        self.targets.insert(seed, (0..3).map(|_| random.choice(top).unwrap().0.clone()).collect());
        self.whole.extend(is_whole.then_some(seed));
    }

    /// A build waits while its sandbox has the file `/gate/closed`.
    fn expression(&self) -> String {
        format!(
            r#"let make = name: outputs: script: derivation {{
              inherit name outputs; system = builtins.currentSystem; builder = "/bin/sh";
              args = [ "-ec" "while [ -e /gate/closed ]; do /bin/busybox sleep 0.2; done; ${{script}}" ];
            }}; in rec {{ {} }}"#,
            self.definitions
        )
    }
}

fn joined(paths: &[(String, String)]) -> String {
    Vec::from_iter(paths.iter().map(|(words, _)| words.as_str())).join(" ")
}

/// What Nix builds for each seed, unless it trips over a bug of its own. A build that ends early
/// can fill a hole before Nix has seen it, so none ends until every Nix has stopped asking.
fn built_by_nix(
    farm: &NixFarm,
    upstreams: &[Upstream],
    targets: &BTreeMap<u64, Vec<String>>,
) -> BTreeMap<u64, BTreeSet<String>> {
    farm.write("gate/closed", "");
    let gate = format!("extra-sandbox-paths = /gate={}", farm.path("gate").display());
    let settings = Upstream::nix_settings(&Vec::from_iter(upstreams));
    let start = |(seed, targets): (&u64, &Vec<String>)| {
        let store = farm.nix.fresh_store().with_settings(&settings).with_settings(&gate);
        let mut build = farm.stock_on(&store, "nix-build", &["--no-out-link", "--max-jobs", "50"]);
        (*seed, Process::start(build.args(targets.iter().flat_map(|it| ["-A", it]))), store)
    };
    let mut builds = Vec::from_iter(targets.iter().map(start));
    for (_, build, _) in &mut builds {
        eventually("Nix builds", || build.stderr().contains("building '") || build.has_ended());
    }
    eventually("Nix has stopped asking", || {
        let said = || Vec::from_iter(builds.iter().map(|(_, build, _)| build.stderr()));
        let before = (said(), upstreams[0].requests(""));
        sleep(Duration::from_secs(2));
        (said(), upstreams[0].requests("")) == before
    });
    fs::remove_file(farm.path("gate/closed")).unwrap();
    let name = |line: &str| {
        let path: StorePath = line.strip_prefix("building '")?.split('\'').next()?.parse().ok()?;
        Some(path.name().trim_end_matches(".drv").to_owned())
    };
    let built = |(seed, build, _store): (u64, Process, _)| {
        let ended = build.end();
        if NIX_BUGS.iter().any(|words| ended.stderr.contains(words)) {
            eprintln!("Nix fails on seed {seed}");
            return None;
        }
        let built = ended.stderr.lines().filter_map(name).collect();
        ended.ok();
        Some((seed, built))
    };
    builds.into_iter().filter_map(built).collect()
}

/// Says for how many of the seeds Nix gave an answer. The farm must build all of them.
fn compare(nix: Nix, seeds: std::ops::Range<u64>) -> usize {
    let (origin, mut graphs) = (nix.fresh_store(), Graphs::default());
    seeds.for_each(|seed| graphs.add(seed));
    let all = format!("builtins.attrValues ({})", graphs.expression());
    let derivations = block_on(origin.instantiate_all(&all));
    let mut realise = vec!["--realise", "--max-jobs", "4"];
    realise.extend(derivations.iter().map(StorePath::as_str));
    let paths = block_on(origin.run("nix-store", &realise));
    let paths = Vec::from_iter(paths.lines().map(|line| line.parse::<StorePath>().unwrap()));
    let upstreams = [0, 1, 2].map(|number| {
        let upstream = Upstream::start(&format!("up{number}"), &origin, &paths);
        let absent = paths.iter().filter(|path| !graphs.spread[path.name()].contains(&number));
        absent.for_each(|path| upstream.leave_out(path));
        upstream
    });

    let config: String = upstreams.iter().map(Upstream::config).collect();
    let farm = NixFarm::new(nix, Farm::start_with(&config, &[]));
    farm.write("default.nix", graphs.expression());
    let by_nix = built_by_nix(&farm, &upstreams, &graphs.targets);
    let _workers = ["one", "two"].map(|name| farm.nix_worker(name, &["--slots", "2"]));
    let mut build = farm.client(&["build", "--file", "default.nix", "--no-link"]);
    Ended::of(build.args(graphs.targets.values().flatten().map(|target| target.replace('.', "^"))))
        .ok();
    let by_farm = BTreeSet::from_iter(farm.built("1"));
    let compared = by_nix.len();
    assert!(!by_farm.is_empty() && by_farm.len() < derivations.len());

    // Newer versions do not try a substitution again once the hole in its closure is built.
    let version = block_on(origin.tools().version()).unwrap();
    let retries = version.split('.').nth(1).unwrap().parse::<u32>().unwrap() < 29;
    for (seed, by_nix) in by_nix {
        let of_seed = by_farm.iter().filter(|name| name.starts_with(&format!("s{seed}d")));
        let by_farm = BTreeSet::from_iter(of_seed.cloned());
        if retries || graphs.whole.contains(&seed) {
            assert_eq!(by_farm, by_nix, "seed {seed}, Nix {version}");
        } else {
            assert!(by_farm.is_subset(&by_nix), "seed {seed}: {by_farm:?} and {by_nix:?}");
        }
    }
    compared
}

/// `UPSTREAM_ROUNDS` repeats it with further seeds.
#[test]
fn the_farm_builds_what_nix_builds() {
    const SEEDS: u64 = 12;
    let rounds = std::env::var("UPSTREAM_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let nixes = each_nix().into_iter().cycle().take(rounds * each_nix().len());
    let round = |(round, nix)| compare(nix, round * SEEDS..(round + 1) * SEEDS);
    let compared = Vec::from_iter((0..).zip(nixes).map(round));
    eprintln!("seeds compared in each round: {compared:?}");
    assert!(3 * compared.iter().sum::<usize>() >= compared.len() * SEEDS as usize);
}
