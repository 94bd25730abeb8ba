//! Derivations that runs share, runs that grow, and runs that depend on their client.

use tally_model::JobState::{Blocked, Cancelled, Failed, Running, Skipped, Succeeded};
use tally_model::explain::Hold;
use tally_model::record::{Ability, RunOptions, Work};
use tally_model::{JobKind, Outcome, RunState};
use tally_pool::{Addition, Refusal, Target};

use crate::farm::{
    Farm, Upstream, derivation, evaluation, job, under_every_policy, under_policies_with, worker,
};

fn request() -> RunOptions {
    RunOptions { build_request: true, attached: true, fail_fast: true, ..RunOptions::default() }
}

fn library_and_two_apps(farm: &mut Farm) {
    farm.define([derivation("lib"), derivation("a").needs("lib"), derivation("b").needs("lib")]);
}

#[test]
fn two_runs_build_a_derivation_once_even_if_one_is_cancelled() {
    under_every_policy(|farm| {
        farm.add(worker("w", 2));
        library_and_two_apps(farm);
        let (first, second) = (farm.build(&["a"]), farm.build(&["b"]));
        assert!(matches!(farm.cancel(farm.target("lib")), Err(Refusal::Conflict(_))));
        assert_eq!(farm.cancel(Target::Run(first)), Ok(1));
        assert_eq!(
            (farm.finish(first), farm.state("a"), farm.state("lib")),
            (RunState::Cancelled, Cancelled, Running)
        );

        farm.restart_service();
        assert_eq!(farm.finish(second), RunState::Succeeded);
        assert_eq!(farm.outcomes("lib"), [Outcome::Succeeded]);
        assert_eq!(farm.store.jobs.len(), 3);
    });
}

#[test]
fn another_run_s_cancellation_or_failure_is_not_inherited() {
    let mut farm = Farm::new();
    library_and_two_apps(&mut farm);
    farm.define([derivation("slow").feature("kvm")]);
    farm.build(&["a", "slow"]);
    farm.cancel(farm.target("lib")).unwrap();
    let second = farm.build(&["a"]);
    farm.add(worker("w", 1));
    assert_eq!(farm.finish(second), RunState::Succeeded);
}

#[test]
fn a_shared_failure_fails_every_run_that_needs_it() {
    let mut farm = Farm::new();
    library_and_two_apps(&mut farm);
    farm.define([derivation("lib").fails(1)]);
    let runs = [farm.build(&["a"]), farm.build(&["b"])];
    assert_eq!(farm.pool.overview(|_| true, farm.now).counts.total(), 3);
    farm.add(worker("w", 1));
    assert_eq!(runs.map(|run| farm.finish(run)), [RunState::Failed; 2]);
    farm.retry(Target::Run(runs[1])).unwrap();
    assert_eq!(farm.finish(runs[1]), RunState::Succeeded);
}

#[test]
fn a_plan_that_is_overtaken_by_a_success_does_not_build_again() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    library_and_two_apps(&mut farm);
    let stale = farm.plan(&["lib", "b"]);
    let first = farm.build(&["lib"]);
    farm.finish(first);
    let second = farm.begin(RunOptions::default());
    assert_eq!(farm.extend(second, stale).roots, [None, Some(farm.id("b"))]);
    assert_eq!(farm.running(), ["b"]);
}

#[test]
fn a_shared_job_has_the_bonuses_of_its_runs_for_as_long_as_they_want_it() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.submit([job("busy").secs(1000.0)]);
    library_and_two_apps(&mut farm);
    farm.build(&["a"]);
    let bonus = |farm: &Farm| farm.explain("lib").holds[0].shares["QosRule"];
    let waiting = farm.build_with(request(), &["b"]);
    farm.prioritize(Target::Run(waiting), true).unwrap();
    assert_eq!(bonus(&farm), 6000.0);
    farm.cancel(Target::Run(waiting)).unwrap();
    assert_eq!(bonus(&farm), 0.0);
}

#[test]
fn a_waiting_client_s_interest_lapses_and_a_detached_run_goes_on() {
    under_every_policy(|farm| {
        library_and_two_apps(farm);
        let (attached, detached) = (farm.build_with(request(), &["a"]), farm.build(&["b"]));
        farm.advance(50.0);
        farm.pool.attend(attached, farm.now);
        farm.advance(50.0);
        farm.restart_service();
        farm.advance(59.0);
        assert_eq!(farm.state("a"), Blocked);
        assert_eq!((farm.finish(attached), farm.secs()), (RunState::Cancelled, 160.0));
        farm.add(worker("w", 1));
        assert_eq!(farm.finish(detached), RunState::Succeeded);
    });
}

#[test]
fn a_run_that_fails_fast_stops_its_other_jobs_but_not_after_a_retry() {
    let mut farm = Farm::new();
    farm.add(worker("w", 2));
    farm.define([derivation("broken").fails(9), derivation("slow").secs(100.0)]);
    let run = farm.build_with(request(), &["broken", "slow"]);
    assert_eq!((farm.finish(run), farm.secs()), (RunState::Failed, 10.0));
    assert_eq!(farm.outcomes("slow"), [Outcome::Cancelled]);

    farm.retry(Target::Run(run)).unwrap();
    farm.restart_service();
    assert_eq!((farm.finish(run), farm.state("slow")), (RunState::Failed, Succeeded));
}

#[test]
fn a_run_builds_while_its_targets_still_arrive_and_an_error_fails_alone() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    library_and_two_apps(&mut farm);
    let run = farm.begin(RunOptions::default());
    farm.extend(run, farm.plan(&["a"]));
    farm.advance(30.0);
    assert_eq!(
        (farm.state("a"), farm.store.runs[&run].status.state),
        (Succeeded, RunState::Running)
    );

    let invalid =
        job("typo").doing(Ability::Nix, Work::Invalid { error: "undefined variable".into() });
    farm.extend(
        run,
        Addition {
            jobs: vec![(invalid.definition, Vec::new())],
            roots: vec![0],
            planned_at: farm.now,
            ..Addition::default()
        },
    );
    farm.extend(run, farm.plan(&["b"]));
    farm.pool.seal(run).unwrap();
    assert_eq!(
        (farm.finish(run), farm.state("typo"), farm.state("b")),
        (RunState::Failed, Failed, Succeeded)
    );
    assert_eq!(farm.status("typo").progress.message.as_deref(), Some("undefined variable"));
    assert!(matches!(farm.retry(farm.target("typo")), Err(Refusal::Conflict(_))));
}

#[test]
fn a_later_target_is_skipped_if_what_it_needs_has_failed_in_its_run() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    library_and_two_apps(&mut farm);
    farm.define([derivation("lib").fails(1)]);
    let run = farm.begin(RunOptions::default());
    farm.extend(run, farm.plan(&["a"]));
    farm.advance(30.0);
    farm.extend(run, farm.plan(&["b"]));
    assert_eq!((farm.state("b"), farm.outcomes("lib")), (Skipped, vec![Outcome::Failed]));
}

#[test]
fn a_run_whose_targets_break_off_finishes_what_it_has_and_fails() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.define([derivation("a").secs(100.0)]);
    let run = farm.begin(RunOptions::default());
    farm.extend(run, farm.plan(&["a"]));
    assert_eq!((farm.finish(run), farm.state("a")), (RunState::Failed, Succeeded));
}

#[test]
fn a_substitution_stands_in_for_a_build_and_its_dependencies() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.define([derivation("lib"), derivation("app").needs("lib").upstream(true)]);
    let run = farm.build(&["app"]);
    assert_eq!(farm.decision("app").estimate.parts["download"], 2.0);
    assert_eq!((farm.finish(run), farm.store.jobs.len()), (RunState::Succeeded, 1));
}

#[test]
fn a_failed_substitution_is_built_for_all_its_runs_even_across_a_restart() {
    let mut farm = Farm::new();
    farm.define([
        derivation("lib"),
        derivation("app").needs("lib").upstream(false),
        derivation("test").needs("app"),
    ]);
    let runs = [farm.build(&["app"]), farm.build(&["test"])];
    farm.planning = false;
    farm.add(worker("w", 1));
    farm.advance(5.0);
    assert_eq!(farm.explain("test").summary, "Blocked while the service works out what app needs.");
    farm.planning = true;
    farm.restart_service();

    farm.cancel(Target::Run(runs[0])).unwrap();
    assert_eq!(farm.finish(runs[1]), RunState::Succeeded);
    let kinds: Vec<_> = farm.attempts("app").iter().map(|attempt| attempt.context.kind).collect();
    assert_eq!(kinds, [JobKind::Substitution, JobKind::Build]);
}

/// `test` needs `app`, which the upstream has, and only a build of that needs `lib`.
fn with_failing_upstream(health: Upstream) -> Farm {
    let mut farm = Farm::new();
    let app = derivation("app").needs("lib").upstream(true);
    farm.define([derivation("lib"), app, derivation("test").needs("app")]);
    farm.upstream_is(health);
    farm
}

#[test]
fn an_input_waits_for_its_upstream_without_a_slot_and_then_needs_no_attempt() {
    let mut farm = with_failing_upstream(Upstream::Failing);
    farm.add(worker("w", 1));
    let run = farm.build(&["test"]);
    farm.advance(60.0);
    let why = "the upstream upstream is failing (it answered 503); it is built instead in 9 min";
    assert_eq!(farm.explain("app").summary, format!("Waiting: {why}."));
    farm.upstream_is(Upstream::Well);
    assert_eq!((farm.finish(run), farm.attempts("app").len()), (RunState::Succeeded, 0));
}

#[test]
fn when_an_upstream_is_back_only_what_nobody_else_wants_is_spared() {
    for (is_a_target, state) in [(false, Skipped), (true, Succeeded)] {
        let mut farm = with_failing_upstream(Upstream::GivenUp);
        let run = farm.build(&["test"]);
        if is_a_target {
            farm.build(&["lib"]);
        }
        farm.restart_service();
        farm.upstream_is(Upstream::Well);
        farm.add(worker("w", 1));
        assert_eq!((farm.finish(run), farm.state("lib")), (RunState::Succeeded, state));
        assert!(farm.attempts("app").is_empty());
    }
}

#[test]
fn a_running_build_that_nothing_needs_any_more_is_stopped() {
    let mut farm = with_failing_upstream(Upstream::GivenUp);
    farm.add(worker("w", 1));
    let run = farm.build(&["test"]);
    farm.advance(0.1);
    assert_eq!(farm.state("lib"), Running);
    farm.upstream_is(Upstream::Well);
    assert_eq!((farm.finish(run), farm.state("lib")), (RunState::Succeeded, Skipped));
}

#[test]
fn a_success_counts_for_a_plan_only_if_it_came_after_the_plan_began() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.define([derivation("lib")]);
    let early = farm.plan(&["lib"]);
    let first = farm.build(&["lib"]);
    farm.finish(first);
    farm.advance(1.0);
    let (run, late) =
        (farm.begin(RunOptions::default()), Addition { planned_at: farm.now, ..early.clone() });
    assert_eq!(farm.extend(run, early).roots, [None]);
    assert!(farm.extend(run, late).roots[0].is_some());
}

#[test]
fn an_import_is_built_first_on_a_farm_of_one_slot() {
    under_policies_with("QosRule", |farm| {
        farm.add(worker("w", 1));
        library_and_two_apps(farm);
        let run = farm.submit([evaluation("eval").imports("a")]);
        farm.submit((0..5).map(job));
        assert_eq!(farm.finish(run), RunState::Succeeded);
        assert!(farm.started_secs("lib") < farm.started_secs("1"));
        assert_eq!(farm.outcomes("eval"), [Outcome::Deferred, Outcome::Succeeded]);
        assert_eq!(["lib", "a"].map(|job| farm.decision(job).shares["QosRule"]), [1000.0; 2]);
    });
}

#[test]
fn a_task_s_evaluations_teach_its_next() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1));
    farm.teach(evaluation("eval").secs(40.0));
    farm.teach(evaluation("eval").secs(40.0));
    assert_eq!(farm.decision("eval").estimate.parts["evaluation"], 40.0);
}

#[test]
fn work_goes_only_to_workers_that_do_its_kind() {
    let mut farm = Farm::new();
    farm.add(
        worker("w", 4)
            .that(|worker| (worker.info.runs_commands, worker.info.can_fetch) = (false, false)),
    );
    farm.submit([job("command"), evaluation("eval")]);
    assert_eq!(
        farm.warnings,
        [
            r#"job "eval" will wait: there is no worker that may fetch sources"#,
            r#"job "command" will wait: there is no worker that may run commands"#,
        ]
    );
}

#[test]
fn a_mandatory_feature_keeps_other_builds_away() {
    let mut farm = Farm::new();
    farm.add(
        worker("w", 4)
            .feature("benchmark")
            .that(|worker| worker.info.mandatory_features = vec!["benchmark".into()]),
    );
    farm.define([derivation("plain"), derivation("timing").feature("benchmark")]);
    farm.build(&["plain", "timing"]);
    assert_eq!(farm.running(), ["timing"]);
    assert_eq!(farm.hold("plain"), Hold::MandatoryFeature { feature: "benchmark".into() });
}

#[test]
fn a_worker_below_its_disk_floor_takes_nothing() {
    let mut farm = Farm::new();
    farm.add(worker("w", 1).that(|worker| worker.disk_free_bytes = 1 << 20));
    farm.submit([job("a")]);
    assert_eq!(
        farm.explain("a").holds[0].reason,
        "has 1 MiB of disk free, which is below its floor of 1 GiB"
    );
    farm.change("w", |worker| worker.disk_free_bytes = u64::MAX);
    assert_eq!(farm.running(), ["a"]);
}
