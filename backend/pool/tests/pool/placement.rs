//! Jobs that say where they go, dispatch by hand, modifying, and borrowed machines.

use tally_model::explain::Hold;
use tally_model::record::Terms;
use tally_model::{JobState, RunState};
use tally_pool::{Refusal, Settings};
use tally_rules::{Policy, Snapshot};

use crate::farm::{Farm, GIB, job, under_every_policy, worker};

#[test]
fn a_job_goes_only_to_its_workers_never_to_one_it_avoids_and_rather_to_one_it_prefers() {
    under_every_policy(|farm| {
        ["a", "b", "c"].into_iter().for_each(|name| farm.add(worker(name, 8)));
        farm.submit([
            job("listed").placed(|it| &mut it.workers, "b"),
            job("avoiding").placed(|it| &mut it.avoid, "a").placed(|it| &mut it.avoid, "c"),
            job("preferring").placed(|it| &mut it.prefer, "b"),
            job("hopeful").placed(|it| &mut it.prefer, "absent"),
            job("stuck").placed(|it| &mut it.workers, "absent"),
        ]);
        let went = ["listed", "avoiding", "preferring"].map(|name| &*farm.decision(name).worker);
        assert_eq!((went, farm.state("hopeful")), (["b"; 3], JobState::Running));
        assert_eq!(farm.warnings, [r#"job "stuck" will wait: there is no worker among absent"#]);
        assert_eq!(farm.hold("stuck"), Hold::NotListed);

        let decision = farm.decision("preferring");
        let snapshot: Snapshot = serde_json::from_str(decision.snapshot.get()).unwrap();
        assert_eq!(snapshot.answer().unwrap().jobs[0].shares, decision.shares);
        assert!(decision.shares["PreferredWorkerRule"] > 0.0);
        assert!(!farm.decision("hopeful").shares.contains_key("PreferredWorkerRule"));
    });
}

#[test]
fn workers_are_asked_about_a_jobs_programs() {
    let mut farm = Farm::new();
    farm.add(worker("bare", 1).speed(2.0));
    farm.add(worker("equipped", 1).that(|worker| worker.programs = vec!["gcc"]));
    farm.submit(["gcc", "ghc"].map(|name| job(name).placed(|it| &mut it.programs, name)));
    assert_eq!(farm.decision("gcc").worker, "equipped");
    assert_eq!(farm.explain("ghc").summary, "Waiting: there is no worker with the program ghc.");
    farm.change("bare", |worker| _ = worker.info.programs.insert("ghc".into(), true));
    assert_eq!(farm.decision("ghc").worker, "bare");
}

#[test]
fn a_worker_where_it_failed_is_passed_over_only_while_another_could_take_it() {
    under_every_policy(|farm| {
        farm.add(worker("first", 1));
        let run = farm.submit([job("flaky").fails(1).retries(2), job("long").secs(50.0)]);
        farm.add(worker("second", 1));
        farm.advance(15.0);
        farm.restart_service();
        let holds = Vec::from_iter(farm.explain("flaky").holds.into_iter().map(|it| it.hold));
        assert!(holds.contains(&Hold::FailedHere { other: "second".into() }));
        assert_eq!(farm.finish(run), RunState::Succeeded);
        let workers = Vec::from_iter(farm.attempts("flaky").iter().map(|attempt| attempt.worker));
        assert!(workers.len() == 3 && workers[0] != workers[1], "{workers:?}");
    });
}

#[test]
fn a_worker_that_would_not_take_it_does_not_keep_a_job_from_where_it_failed() {
    let mut farm = Farm::new();
    farm.add(worker("large", 1).memory(64 * GIB));
    farm.add(worker("small", 1).memory(4 * GIB));
    farm.add(worker("overloaded", 1).that(|worker| worker.outside_cpu_percent = 95.0));
    farm.teach(job("flaky").memory(8 * GIB).fails(1).retries(1));
    assert_eq!(farm.secs(), 20.0);
}

#[test]
fn the_headroom_rule_spreads_what_would_otherwise_fill_the_faster_worker() {
    let on_fast = |rules: &[&str]| {
        let policy =
            Policy::define("mine", None, rules.iter().map(|rule| (*rule, 1.0)), &[]).unwrap();
        let mut farm = Farm::with(Settings { policy, ..Settings::default() });
        farm.add(worker("fast", 4).speed(1.1));
        farm.add(worker("slow", 4));
        farm.submit((0..4).map(job));
        farm.machines[0].started.len()
    };
    assert_eq!([on_fast(&["QosRule"]), on_fast(&["QosRule", "HeadroomRule"])], [4, 2]);
}

#[test]
fn dispatch_by_hand_skips_the_rules_but_no_filter() {
    let mut farm = Farm::new();
    farm.add(worker("loaded", 1).that(|worker| worker.outside_cpu_percent = 95.0));
    farm.submit([job("vm").feature("kvm"), job("a"), job("b"), job("after").needs("a")]);
    let mut by_hand = |name, worker| {
        let id = farm.id(name);
        farm.command(|pool, now| pool.dispatch_by_hand(id, worker, "ann".into(), now))
            .map_err(|it| it.to_string())
    };
    assert_eq!(
        by_hand("vm", "loaded").unwrap_err(),
        "job 1 cannot start there: loaded lacks the feature kvm"
    );
    assert!(by_hand("after", "loaded").unwrap_err().contains("only a queued job"));
    assert!(by_hand("a", "absent").unwrap_err().contains("no worker named"));
    by_hand("b", "loaded").unwrap();
    assert!(by_hand("a", "loaded").unwrap_err().contains("is full"));
    let decision = farm.decision("b");
    assert!(decision.by_hand.as_deref() == Some("ann") && decision.total < 0.0);
}

#[test]
fn a_waiting_job_is_modified_whole_or_not_at_all() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2));
    let run = farm.submit([job("running"), job("vm").feature("kvm")]);
    let waiting = farm.pool.modifiable(run).unwrap();
    assert_eq!(waiting.len(), 1);
    let plain = |farm: &Farm, name| (farm.id(name), job(name).definition);
    let both = vec![plain(&farm, "vm"), plain(&farm, "running")];
    let refused = farm.command(|pool, _| pool.modify(run, Terms::default(), both));
    assert!(matches!(refused, Err(Refusal::Conflict(_))) && farm.state("vm") == JobState::Queued);
    let one = vec![plain(&farm, "vm")];
    assert_eq!(farm.command(|pool, _| pool.modify(run, Terms::default(), one)), Ok(1));
    assert_eq!(farm.running(), ["running", "vm"]);
    assert!(farm.store.jobs[&farm.id("vm")].definition.requirements.features.is_empty());
}

#[test]
fn a_borrowed_worker_is_used_last() {
    under_every_policy(|farm| {
        farm.add(worker("desk", 1).speed(2.0).owned());
        farm.add(worker("rack", 1));
        farm.submit([job("a")]);
        farm.submit([job("b")]);
        assert_eq!(["a", "b"].map(|name| &*farm.decision(name).worker), ["rack", "desk"]);
        assert!(farm.decision("b").shares["BorrowedWorkerRule"] < 0.0);
    });
}

#[test]
fn while_its_owner_uses_it_it_gets_only_short_jobs_that_no_other_could_run_one_at_a_time() {
    under_every_policy(|farm| {
        farm.add(worker("desk", 4).feature("mac").owned());
        farm.add(worker("rack", 1));
        farm.teach(job("known").feature("mac").secs(20.0));
        farm.change("desk", |worker| worker.owner_busy = true);
        farm.submit([job("filler").secs(999.0)]);
        let mac = |name| job(name).feature("mac");
        farm.submit([
            job("any").exactly(5.0),
            mac("long").exactly(600.0),
            mac("unknown"),
            mac("limited").exactly(30.0),
            mac("known").secs(20.0),
        ]);
        assert_eq!(farm.running().len(), 2);
        farm.advance(100.0);
        let started = Vec::from_iter(
            farm.machines[0].started.iter().map(|id| &*farm.store.jobs[id].definition.name),
        );
        assert!(started.len() == 3 && started.contains(&"limited"), "{started:?}");
        assert!(
            farm.explain("any")
                .summary
                .contains("desk is in use by its owner, and leaves it to another")
        );
        for name in ["long", "unknown"] {
            assert!(matches!(farm.hold(name), Hold::ShortJobsOnly { .. }), "{name}");
        }
        farm.change("desk", |worker| worker.owner_busy = false);
        farm.advance(200.0);
        assert_eq!(farm.machines[0].started.len(), 6);
    });
}
