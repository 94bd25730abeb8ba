//! Operators' own rules, labels, the config's `[[jobs]]`, and many sets of requirements.

use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::record::RunOptions;
use tally_model::spec::{Given, JobEntry};
use tally_model::units::Span;
use tally_model::{JobState, Labels, Outcome, ProjectId, RunState};
use tally_pool::Settings;
use tally_protocol::api::WorkerLabels;
use tally_rules::{Bound, ExpressionRule, Policy, Reads, Rule, RuleText, Score, Snapshot};

use crate::farm::{Farm, GIB, derivation, job, projects, worker};

fn farm_with(points: Option<&str>, veto: Option<&str>) -> Farm {
    let (points, veto) = (points.map(Into::into), veto.map(Into::into));
    let text = RuleText { points, veto, reason: Some("will not do".into()), description: None };
    let rules = [ExpressionRule::compile("Mine", text).unwrap()];
    let policy = Policy::define("mine", Some(&Policy::default()), [("Mine", 1.0)], &rules).unwrap();
    Farm::with(Settings { policy, ..Settings::default() })
}

fn label(name: &str, value: &str) -> Labels {
    Labels::from_iter([(name, value)])
}

#[test]
fn a_rule_that_holds_a_job_everywhere_is_named_until_a_label_lifts_it() {
    let mut farm = farm_with(None, Some("has(job.labels.signs) && !has(worker.labels.dongle)"));
    ["a", "b"].into_iter().for_each(|name| farm.add(worker(name, 1)));
    farm.submit([job("sign").labelled(label("signs", "true"))]);
    assert_eq!(farm.explain("sign").summary, "Waiting: both workers have it vetoed by Mine.");
    assert_eq!(farm.hold("sign"), Hold::Vetoed { rule: "Mine".into(), why: "will not do".into() });

    let change = WorkerLabels { set: label("dongle", "1"), ..WorkerLabels::default() };
    farm.command(|pool, _| pool.label_worker("b", change)).unwrap();
    let decision = farm.decision("sign");
    let snapshot: Snapshot = serde_json::from_str(decision.snapshot.get()).unwrap();
    assert_eq!(
        (&*decision.worker, snapshot.answer().unwrap().jobs[0].total),
        ("b", decision.total)
    );
}

#[test]
fn a_superusers_labels_outlast_restarts_and_hide_the_workers_own() {
    let mut farm = Farm::new();
    farm.add(
        worker("w", 1).that(|it| it.info.labels = Labels::from_iter([("a", "1"), ("b", "2")])),
    );
    let mut change = |change| {
        farm.command(|pool, _| pool.label_worker("w", change)).unwrap();
        farm.restart_service();
        farm.change("w", |it| it.reboot());
        farm.pool.workers(|_| true)[0].info.labels.pairs()
    };
    let (remove, set) = (vec!["a".into()], label("b", "x"));
    assert_eq!(change(WorkerLabels { reset: false, remove, set }), ["b=x"]);
    assert_eq!(change(WorkerLabels { reset: true, ..WorkerLabels::default() }), ["a=1", "b=2"]);
}

#[test]
fn a_rule_in_rust_reads_labels() {
    static PRODUCT: Rule = Rule {
        name: "ProductRule",
        description: "",
        bound: Bound::Monotone,
        reads: Reads::Labels,
        score: |job, worker, _| {
            Score::points(
                job.labels.number("n").unwrap_or(0.0) * worker.labels.number("n").unwrap_or(0.0),
            )
        },
    };
    let mut farm =
        Farm::with(Settings { policy: Policy::default().with(&PRODUCT), ..Settings::default() });
    farm.submit([job("plain"), job("three").labelled(label("n", "3"))]);
    farm.add(worker("w", 1).that(|it| it.info.labels = label("n", "5")));
    assert_eq!(farm.decision("three").shares["ProductRule"], 15.0);
}

#[test]
fn a_job_starts_at_the_moment_that_an_expression_lets_it() {
    let mut farm = farm_with(None, Some("job.waited_secs < 3 || job.waited_secs > 9"));
    farm.add(worker("w", 1));
    let run = farm.submit([job("a")]);
    assert_eq!((farm.finish(run), farm.started_secs("a")), (RunState::Succeeded, 3.0));
}

#[test]
fn no_job_is_left_to_a_worker_where_a_rule_vetoes_it() {
    let mut farm = farm_with(None, Some("worker.name == 'other' && job.labels.order == 1"));
    ["own", "other"].into_iter().for_each(|name| farm.add(worker(name, 1)));
    let run = farm.submit([job("a").labelled(label("order", "1")).fails(1).retries(1)]);
    assert_eq!(farm.finish(run), RunState::Succeeded);
}

#[test]
fn no_room_is_kept_where_a_rule_vetoes_the_job() {
    let mut farm = farm_with(None, Some("job.name == 'wide'"));
    farm.add(worker("w", 2));
    farm.submit([job("long").secs(1000.0), job("wide").cores(2)]);
    farm.advance(100.0);
    farm.submit([job("small")]);
    assert_eq!(farm.running(), ["long", "small"]);
}

#[test]
fn what_a_rule_lacks_shows_in_the_verdict_and_in_the_decision() {
    let mut farm = farm_with(Some("-worker.labels.price"), None);
    farm.add(worker("w", 1));
    farm.submit([job("first"), job("second")]);
    let gap = "no points, as worker.labels.price is absent";
    assert_eq!(
        [&farm.decision("first").gaps["Mine"], &farm.explain("second").holds[0].gaps["Mine"]],
        [gap; 2]
    );
}

#[test]
fn names_labels_and_requirements_that_nothing_tells_apart_make_few_buckets() {
    let mut farm = farm_with(Some("-job.labels.order + (job.name.endsWith('7') ? 0.25 : 0)"), None);
    farm.add(worker("w", 1));
    let odd = |name: u32| job(name).package("p").feature(&format!("f{name}"));
    farm.submit((0..200).map(|name| odd(name).labelled(label("order", &name.to_string()))));
    assert_eq!(farm.pool.effort(&projects(&[1]), farm.now).bucket_count, 16 + 1);
    assert_eq!(farm.hold("150"), Hold::MissingFeature { feature: "f150".into() });
    let demand = farm.pool.overview(|_| true, farm.now).demand;
    assert!(demand.len() == 200 && demand.iter().all(|it| it.jobs == 1));

    farm.add(worker("able", 3).feature("f150").feature("f99"));
    assert_eq!(farm.running(), ["99", "150"]);
}

fn entry(projects: &[&str], gives: Given) -> JobEntry {
    JobEntry {
        projects: projects.iter().map(|name| name.to_string()).collect(),
        gives,
        ..JobEntry::default()
    }
}

#[test]
fn a_shared_build_gets_what_the_entries_of_each_of_its_runs_give() {
    for order in [[1, 2], [2, 1]] {
        let timeout = |secs| Some(Span(Duration::from_secs(secs)));
        let jobs = vec![
            entry(&[], Given { cores: Some(8), timeout: timeout(50), ..Given::default() }),
            entry(&["one"], Given { cores: Some(2), timeout: timeout(1), ..Given::default() }),
            entry(
                &["two"],
                Given { cores: Some(3), labels: label("of", "two"), ..Given::default() },
            ),
        ];
        let mut farm = Farm::with(Settings { jobs, ..Settings::default() });
        farm.define(vec![derivation("shared")]);
        let runs = order.map(|id| farm.build_in(ProjectId(id), RunOptions::default(), &["shared"]));
        farm.add(worker("w", 4));
        let definition = &farm.store.jobs[&farm.id("shared")].definition;
        assert_eq!((definition.requirements.cores, definition.timeout), (3, timeout(50)));
        assert_eq!(definition.labels, label("of", "two"));
        assert_eq!(farm.finish(runs[0]), RunState::Succeeded);
    }
}

#[test]
fn a_build_that_outgrows_the_largest_worker_is_retried_with_half_the_cores() {
    let mut farm = Farm::new();
    farm.define(vec![derivation("huge").peak(100 * GIB)]);
    farm.add(worker("small", 1).memory(8 * GIB).speed(2.0));
    farm.add(worker("large", 1).memory(32 * GIB));
    let run = farm.build_in(ProjectId(1), RunOptions::default(), &["huge"]);
    farm.finish(run);
    let attempts = farm.attempts("huge");
    let cores = attempts
        .iter()
        .map(|it| (it.worker.0, it.end.as_ref().unwrap().measured.build_cores.unwrap()));
    assert_eq!(Vec::from_iter(cores), [(1, 8), (2, 8), (2, 4), (2, 2), (2, 1)]);
    assert_eq!(
        (farm.outcomes("huge")[4], farm.state("huge")),
        (Outcome::OutOfMemory, JobState::Failed)
    );
}
