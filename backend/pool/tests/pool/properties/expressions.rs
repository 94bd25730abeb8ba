//! Random expressions and labels, whose bounds must hold for every job.

use std::sync::Arc;

use fastrand::Rng;
use tally_model::Labels;
use tally_rules::{ExpressionRule, Group, Instance, Job, Names, Policy, RuleText, Worker};

use super::{for_each_seed, random_command, random_job};
use crate::farm::{Farm, GIB, JobBuilder, worker};

const NUMBERS: [&str; 18] = [
    "job.waited_secs",
    "job.rounds",
    "job.build_secs",
    "job.estimate_secs",
    "job.chain_secs",
    "job.id",
    "job.run_left_secs",
    "job.later_runs",
    "job.peak_bytes / 1e9",
    "job.missing_paths",
    "job.labels.a",
    "job.labels.b",
    "job.labels.c",
    "job.labels.?b.orValue(2)",
    "worker.labels.a",
    "worker.cpu_score",
    "worker.running_builds",
    "instance.idle_workers",
];
const TRUTHS: [&str; 9] = [
    "has(job.labels.a)",
    "has(worker.labels.b)",
    "has(job.build_secs)",
    "job.name.endsWith('1')",
    "job.labels.c == worker.labels.c",
    "job.labels.a == 'x'",
    "job.project == 'one'",
    "job.prioritized",
    "job.backfills",
];

fn number(rng: &mut Rng, depth: u32) -> String {
    let choice = rng.u32(if depth == 0 { 0..3 } else { 0..11 });
    let (pick, constant) = (rng.usize(..), rng.i32(-20..60));
    let mut inner = || number(rng, depth - 1);
    match choice {
        0 => constant.to_string(),
        1 | 2 => NUMBERS[pick % NUMBERS.len()].into(),
        3..=7 => format!("({} {} {})", inner(), ["+", "-", "*", "/", "%"][pick % 5], inner()),
        8 => format!("{}({})", ["abs", "floor", "sqrt", "-"][pick % 4], inner()),
        9 => format!("{}({}, {})", ["min", "max"][pick % 2], inner(), inner()),
        _ => format!("({2} ? {0} : {1})", inner(), inner(), truth(rng, depth - 1)),
    }
}

fn truth(rng: &mut Rng, depth: u32) -> String {
    let (pick, less) = (rng.usize(..), depth.saturating_sub(1));
    match rng.u32(if depth == 0 { 0..4 } else { 0..8 }) {
        0 => TRUTHS[pick % TRUTHS.len()].into(),
        1..=3 => {
            let sign = ["<", "<=", ">", ">=", "==", "!="][pick % 6];
            format!("{} {sign} {}", number(rng, less), number(rng, less))
        }
        4 => format!("!({})", truth(rng, less)),
        5 => format!("({} ? 'x' : 'y') == {}", truth(rng, less), ["'x'", "job.labels.a"][pick % 2]),
        _ => format!("({} {} {})", truth(rng, less), ["&&", "||"][pick % 2], truth(rng, less)),
    }
}

fn random_rule(rng: &mut Rng, name: usize) -> Arc<ExpressionRule> {
    let (points, veto) = (Some(number(rng, 3)), rng.bool().then(|| truth(rng, 2)));
    let text = RuleText { points, veto, ..RuleText::default() };
    println!("{text:?}");
    ExpressionRule::compile(&format!("Rule{name}"), text).unwrap()
}

fn random_policy(rng: &mut Rng) -> Policy {
    let base = rng.choice(Policy::built_in()).unwrap();
    (0..rng.usize(1..4)).fold(base, |policy, name| policy.with(random_rule(rng, name)))
}

fn random_labels(rng: &mut Rng) -> Labels {
    let values =
        [None, None, Some("x"), Some("0"), Some("1"), Some("-2.5"), Some("7"), Some("300")];
    ["a", "b", "c"].into_iter().filter_map(|name| Some((name, rng.choice(values)??))).collect()
}

#[test]
fn the_bounds_of_a_group_hold_for_each_job_in_it() {
    for_each_seed(1500, |rng| {
        let policy = Policy::new("mine").with(random_rule(rng, 0));
        let (labels, instance) = (random_labels(rng), Instance::default());
        let worker = Worker { labels: &labels, cpu_score: Some(9.0), ..Worker::default() };
        let (traits, figures) =
            policy.traits(&Names { labels: random_labels(rng), ..Names::default() });
        let mut ranges = [(); 5].map(|()| [rng.u8(..8), rng.u8(..30)].map(f64::from));
        ranges.iter_mut().for_each(|range| range.sort_by(f64::total_cmp));
        let job = |id, [waited, secs, chain, first, second]: [f64; 5]| Job {
            id,
            waited_secs: 30.0 - waited,
            build_secs: Some(secs),
            chain_secs: 30.0 - chain,
            figures: [figures[0] + first, figures[1] - 9.0 + second],
            traits: &traits,
            ..Job::default()
        };
        let (best, worst) = (job(0, ranges.map(|it| it[0])), job(0, ranges.map(|it| it[1])));
        let floor =
            policy.floor(Group { best: &best, worst: &worst, lowest_id: 3 }, &worker, &instance);
        let ceiling = policy.ceiling(Default::default(), (&best, || worst, 3), &worker, &instance);
        for id in 3..40 {
            let within = ranges.map(|[least, most]| f64::from(rng.u8(least as u8..=most as u8)));
            let total = policy.total(&job(id, within), &worker, &instance);
            assert!(floor.points <= total.points && total.points <= ceiling.points);
            assert!(ceiling.vetoed <= total.vetoed && total.vetoed <= floor.vetoed);
        }
    });
}

/// Such jobs have far more sets of requirements than get buckets of their own.
fn demanding_job(rng: &mut Rng, name: usize) -> JobBuilder {
    let mut job = random_job(rng, name, 0).labelled(random_labels(rng));
    for feature in ["f0", "f1", "f2", "f3", "f4"].into_iter().filter(|_| rng.u32(..4) == 0) {
        job = job.feature(feature);
    }
    let worker = rng.u32(..4).to_string();
    match rng.u32(..12) {
        0 => job.placed(|it| &mut it.avoid, &worker),
        1 => job.placed(|it| &mut it.prefer, &worker),
        2 => job.placed(|it| &mut it.programs, &worker),
        3 => job.takes(&format!("licence{worker}"), rng.u32(1..3)),
        4 => job.system(&worker),
        _ => job,
    }
}

#[test]
fn the_search_equals_the_scan_under_random_expressions_labels_and_requirements() {
    for_each_seed(24, |rng| {
        let mut farm = super::random_farm(rng);
        farm.set_policy(random_policy(rng));
        for round in 0..5 {
            let project = tally_model::ProjectId(rng.i64(1..3));
            farm.submit_to(project, Vec::from_iter((0..70).map(|name| demanding_job(rng, name))));
            upset_offers(&mut farm, rng, round);
            (0..4).for_each(|_| random_command(&mut farm, rng));
            if rng.bool() {
                farm.set_policy(random_policy(rng));
            }
            farm.pool.check_invariants(farm.now).unwrap();
            for id in farm.store.workers.keys() {
                assert_eq!(
                    farm.pool.best_job(*id, farm.now),
                    farm.pool.best_job_by_scan(*id, farm.now)
                );
            }
        }
    });
}

/// Changes which requirements and labels the fleet has.
fn upset_offers(farm: &mut Farm, rng: &mut Rng, round: u32) {
    let (feature, labels) = (format!("f{}", rng.u32(..5)), random_labels(rng));
    match rng.u32(..4) {
        0 => farm.add(worker(format!("new{round}"), 2).memory(64 * GIB).feature(&feature)),
        1 => farm.configure(|it| _ = it.resources.insert(format!("licence{}", rng.u32(..4)), 2)),
        _ => farm.change("able", |it| {
            it.info.features.push(feature);
            it.info.labels = labels;
        }),
    }
}
