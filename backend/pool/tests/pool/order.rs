//! Which job goes first, and where.

use tally_model::explain::{Hold, HoldKind};
use tally_model::{JobState, ProjectId, RunState};
use tally_pool::{Settings, Target};
use tally_protocol::api::HoldCount;
use tally_rules::{Policy, Snapshot, rules};

use crate::farm::{Farm, GIB, derivation, job, under_every_policy, under_policies_with, worker};

#[test]
fn a_vetoed_job_does_not_hide_the_next() {
    under_policies_with("RescoreWaitRule", |farm| {
        farm.submit([job("top").input("data", 1), job("second")]);
        farm.prioritize(farm.target("top"), true).unwrap();
        farm.add(worker("w", 2).that(|worker| worker.ignores_questions = true));
        assert_eq!(farm.running(), ["second"]);
        assert!(matches!(farm.hold("top"), Hold::Vetoed { rule, .. } if rule == "RescoreWaitRule"));
    });
}

#[test]
fn the_faster_of_two_idle_workers_gets_a_long_job() {
    under_every_policy(|farm| {
        farm.add(worker("slow", 1));
        farm.add(worker("fast", 1).speed(2.0));
        for history in ["without", "with"] {
            farm.teach(job("long").secs(1800.0));
            assert_eq!(farm.decision("long").worker, "fast", "{history} history");
        }
        assert_eq!(farm.decision("long").estimate.secs.round(), 900.0);
    });
}

#[test]
fn on_a_tie_the_worker_with_more_free_memory_gets_it() {
    under_every_policy(|farm| {
        farm.add(worker("small", 1).memory(8 * GIB));
        farm.add(worker("large", 1).memory(16 * GIB));
        farm.submit([job("a")]);
        assert_eq!(farm.decision("a").worker, "large");
    });
}

#[test]
fn a_chain_of_empty_jobs_waits_for_no_timer() {
    under_every_policy(|farm| {
        farm.add(worker("a", 1));
        farm.add(worker("b", 1));
        let link = |index: u32| job(index).secs(0.0).output(&format!("file{index}"), 1);
        let run = farm.submit(
            [link(0)].into_iter().chain((1..200).map(|index| link(index).needs(index - 1))),
        );
        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert_eq!(farm.secs(), 0.0);
    });
}

#[test]
fn short_jobs_go_first_once_their_times_are_known() {
    for policy in ["simple", "resource-aware"] {
        let mut farm =
            Farm::with(Settings { policy: Policy::named(policy).unwrap(), ..Settings::default() });
        farm.add(worker("w", 1));
        let jobs = || [job("long").secs(100.0), job("short").secs(5.0)];
        let first = farm.submit(jobs());
        assert_eq!(farm.running(), ["long"]);
        assert!(farm.decision("long").estimate.fallbacks.contains(&"build_secs".into()));
        farm.finish(first);

        farm.submit(jobs());
        assert_eq!(farm.running(), ["short"]);
        assert_eq!(farm.decision("short").estimate.parts["build"], 5.0);
    }
}

#[test]
fn what_is_learned_reaches_jobs_that_are_queued_already() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.teach(job("medium").secs(50.0));
    let slow = |name| job(name).package("slow").secs(500.0);
    farm.submit([slow("first"), slow("second"), job("medium").secs(50.0)]);
    farm.advance(501.0);
    assert_eq!(farm.running(), ["medium"]);
}

#[test]
fn history_is_kept_per_project() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.teach(job("build"));
    farm.submit_to(ProjectId(2), [job("build")]);
    assert!(farm.decision("build").estimate.fallbacks.contains(&"build_secs".into()));
}

#[test]
fn a_long_job_is_not_starved_by_short_ones() {
    under_every_policy(|farm| {
        farm.add(worker("w", 1));
        farm.teach(job("long").secs(600.0));
        farm.teach(job("short"));
        farm.submit([job("short"), job("long").secs(600.0)]);
        for _ in 0..100 {
            farm.submit([job("short")]);
            farm.advance(10.0);
        }
        assert_ne!(farm.state("long"), JobState::Queued);
    });
}

#[test]
fn jobs_go_only_where_system_features_and_slots_fit() {
    under_every_policy(|farm| {
        farm.add(worker("plain", 2).speed(2.0));
        farm.add(worker("kvm", 1).feature("kvm"));
        farm.add(worker("wide", 4));
        farm.add(
            worker("arm", 1).that(|worker| worker.info.systems = vec!["aarch64-linux".into()]),
        );
        farm.submit([
            job("vm").feature("kvm"),
            job("big").cores(3),
            job("cross").system("aarch64-linux"),
        ]);
        assert_eq!(
            ["vm", "big", "cross"].map(|job| &farm.decision(job).worker),
            ["kvm", "wide", "arm"]
        );
    });
}

#[test]
fn slots_are_kept_for_a_job_of_several_cores() {
    under_policies_with("QosRule", |farm| {
        farm.add(worker("w", 4));
        let narrow = |index: u32| job(index).package("narrow").secs(f64::from(20 + index % 7));
        farm.submit((0..4).map(narrow).chain([job("wide").cores(4)]).chain((4..60).map(narrow)));
        farm.advance(130.0);
        assert!(farm.decision("wide").kept);
        assert!(farm.started_secs("wide") >= 60.0, "until then narrow jobs fill each gap");
    });
}

#[test]
fn a_counted_resource_is_never_exceeded_even_across_a_restart() {
    let mut farm =
        Farm::with(Settings { resources: [("licence".into(), 2)].into(), ..Settings::default() });
    farm.add(worker("one", 4));
    farm.add(worker("two", 4));
    let licensed = |name, count| {
        let mut job = job(name);
        job.definition.requirements.resources.insert("licence".into(), count);
        job
    };
    farm.submit([
        licensed("a", 1),
        licensed("b", 1),
        licensed("c", 1),
        licensed("greedy", 3),
        job("plain"),
    ]);
    assert_eq!(
        farm.warnings,
        [r#"job "greedy" will wait: it takes 3 of the resource licence, and the farm has 2"#]
    );
    farm.restart_service();
    assert_eq!(farm.running(), ["a", "b", "plain"]);
    assert_eq!(
        farm.hold("c"),
        Hold::ResourceBusy {
            resource: "licence".into(),
            wanted: 1,
            free: 0,
            unconfirmed: 0,
            of_farm: true
        }
    );
    farm.advance(10.0);
    assert_eq!(farm.running(), ["c"]);
}

#[test]
fn fair_share_when_switched_on_favours_the_project_with_less_running() {
    let policy = Policy::default().with(&rules::FAIR_SHARE);
    let mut farm = Farm::with(Settings { policy, ..Settings::default() });
    farm.add(worker("w", 2));
    farm.teach(job("history"));
    farm.submit([job("hog").secs(100.0), job("brief").secs(1.0), job("more")]);
    farm.submit_to(ProjectId(2), [job("other")]);
    farm.advance(2.0);
    assert_eq!(farm.running(), ["hog", "other"]);
}

#[test]
fn a_decision_s_snapshot_scores_as_the_decision_did() {
    let policy = Policy::define(
        "mine",
        None,
        [("EstimatedTimeRule", 0.5), ("ResourceSaturationRule", 1.0)],
        &[],
    )
    .unwrap();
    let mut farm = Farm::with(Settings { policy, ..Settings::default() });
    farm.add(worker("w", 1).memory(8 * GIB));
    farm.teach(job("a").secs(30.0).peak(GIB).output("out", 5 << 20));
    farm.submit([job("b").secs(70.0), job("a"), job("c"), job("d"), job("e")]);
    let decision = farm.decision("b");
    let answer =
        serde_json::from_str::<Snapshot>(decision.snapshot.get()).unwrap().answer().unwrap();
    assert_eq!(answer.winner, Some(farm.id("b").0));
    assert_eq!((answer.jobs[0].total, &answer.jobs[0].shares), (decision.total, &decision.shares));
    assert_eq!(decision.runners_up.len(), 3);
    for (scored, runner_up) in answer.jobs[1..].iter().zip(&decision.runners_up) {
        assert_eq!((scored.id, scored.total), (runner_up.job.0, runner_up.total));
    }
}

#[test]
fn a_huge_run_enters_in_slices() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit((0..10_000).map(job));
    assert_eq!(farm.running(), ["0"]);
    let holds = farm.pool.overview(|_| true, farm.now).holds;
    assert_eq!(holds, [HoldCount { hold: HoldKind::SlotsBusy, jobs: 9999 }]);
}

#[test]
fn a_huge_run_is_cancelled_in_slices_that_spare_what_another_run_joins_meanwhile() {
    let mut farm = Farm::new();
    let names = Vec::from_iter((0..3000).map(|number| format!("d{number}")));
    farm.define(
        [derivation("lib")]
            .into_iter()
            .chain(names.iter().map(|name| derivation(name).needs("lib"))),
    );
    let run = farm.build(&Vec::from_iter(names.iter().map(String::as_str)));
    assert_eq!(farm.pool.cancel(Target::Run(run), |_| true, farm.now), Ok(3001));
    assert!(farm.pool.is_in_slices(run));
    let other = farm.build(&["d0", "d2999"]);
    farm.add(worker("w", 1));
    assert_eq!(
        [run, other].map(|run| farm.finish(run)),
        [RunState::Cancelled, RunState::Succeeded]
    );
    assert_eq!(farm.starts(), ["lib", "d0", "d2999"]);
}
