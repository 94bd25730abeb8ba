//! A derivation that several runs want: its limits, owner, bill and retries.

use tally_model::JobState::{Cancelled, Failed, Queued, Running, Skipped, Succeeded};
use tally_model::nix::Limits;
use tally_model::record::{RunOptions, Work};
use tally_model::units::Span;
use tally_model::{Outcome, ProjectId, RunId, RunState};
use tally_pool::{Addition, ProjectSettings, Settings, Target};

use crate::farm::{Farm, GIB, derivation, projects, under_every_policy, worker};

const A: ProjectId = ProjectId(1);
const B: ProjectId = ProjectId(2);
const OF_FARM: f64 = 36_000.0;

fn timeout(secs: Option<f64>) -> Limits {
    Limits::new(secs.map(Span::from_secs), None)
}

/// Its one derivation, `lib`, takes 500 s.
fn farm() -> Farm {
    let mut farm =
        Farm::with(Settings { build_limits: timeout(Some(OF_FARM)), ..Settings::default() });
    farm.define([derivation("lib").secs(500.0)]);
    farm
}

/// A project, its run's time limit, and the `meta.timeout` that it reports of `lib`.
type Want = (ProjectId, Option<f64>, Option<f64>);

fn want(farm: &mut Farm, (project, of_run, meta): Want) -> RunId {
    let options = RunOptions { timeout: timeout(of_run).timeout, ..RunOptions::default() };
    let run = farm.begin_in(project, options);
    let plan = farm.plan(&["lib"]);
    let limits = Vec::from_iter(meta.map(|_| (plan.roots[0], timeout(meta))));
    farm.extend(run, Addition { limits, ..plan });
    farm.command(|pool, _| pool.seal(run)).unwrap();
    run
}

fn limit_secs(farm: &Farm) -> Option<f64> {
    farm.store.jobs[&farm.id("lib")].definition.timeout.map(|limit| limit.0.as_secs_f64())
}

fn build_in(farm: &mut Farm, project: ProjectId, names: &[&str]) -> RunId {
    farm.build_in(project, RunOptions::default(), names)
}

#[test]
fn the_most_generous_limit_wins_in_either_order_and_meta_comes_first_in_its_project() {
    let cases: [(Want, Want, f64); 6] = [
        ((A, Some(3.0), None), (B, None, None), OF_FARM),
        ((A, Some(3.0), None), (B, Some(9.0), None), 9.0),
        ((A, Some(3.0), None), (B, Some(2.0), Some(7.0)), 7.0),
        ((A, None, None), (A, None, Some(7.0)), 7.0),
        ((A, None, Some(7.0)), (A, None, Some(8.0)), 8.0),
        ((A, None, Some(7.0)), (B, None, None), OF_FARM),
    ];
    for (one, other, expected) in cases {
        for (first, second) in [(one, other), (other, one)] {
            let mut farm = farm();
            want(&mut farm, first);
            let alone = limit_secs(&farm);
            let joined = want(&mut farm, second);
            assert_eq!(limit_secs(&farm), Some(expected), "{first:?}, then {second:?}");
            farm.restart_service();
            assert_eq!(limit_secs(&farm), Some(expected));
            farm.cancel(Target::Run(joined)).unwrap();
            assert_eq!(limit_secs(&farm), alone);
        }
    }
}

#[test]
fn a_derivation_s_own_limits_come_between_meta_and_the_run_s() {
    let mut farm = farm();
    let mut lib = derivation("lib");
    let Work::Derivation(work) = &mut lib.definition.work else { unreachable!() };
    work.own_limits = timeout(Some(20.0));
    farm.define([lib]);
    want(&mut farm, (A, Some(30.0), None));
    assert_eq!(limit_secs(&farm), Some(20.0));
    want(&mut farm, (A, None, Some(10.0)));
    assert_eq!(limit_secs(&farm), Some(10.0));
}

#[test]
fn meta_is_for_the_build_that_follows_a_failed_substitution_and_not_for_the_download() {
    let mut farm = farm();
    farm.define([derivation("lib").secs(5.0).upstream(false)]);
    let run = want(&mut farm, (A, None, Some(7.0)));
    assert_eq!(limit_secs(&farm), Some(OF_FARM));
    farm.add(worker("w", 1));
    assert_eq!((farm.finish(run), limit_secs(&farm)), (RunState::Succeeded, Some(7.0)));
}

#[test]
fn a_run_that_joins_a_running_build_is_not_failed_by_the_limit_that_it_began_with() {
    use Outcome::{Succeeded, TimedOut};
    for (takes_timeouts, outcomes) in [(true, &[Succeeded][..]), (false, &[TimedOut, Succeeded])] {
        let mut farm = farm();
        farm.add(worker("w", 1).that(|worker| worker.takes_timeouts = takes_timeouts));
        want(&mut farm, (A, Some(3.0), None));
        farm.advance(2.0);
        let run = want(&mut farm, (B, None, None));
        farm.restart_service();
        assert_eq!((farm.finish(run), &*farm.outcomes("lib")), (RunState::Succeeded, outcomes));
    }
}

#[test]
fn a_build_passes_to_the_project_that_still_wants_it_with_its_bill() {
    for is_running in [false, true] {
        let mut farm = farm();
        farm.add(worker("w", 1).that(|worker| worker.connected = is_running));
        let runs = [A, B].map(|project| want(&mut farm, (project, None, None)));
        farm.cancel(Target::Run(runs[0])).unwrap();
        let job = &farm.store.jobs[&farm.id("lib")];
        assert_eq!((job.run, job.project), (runs[1], B));
        let running = farm.pool.shares(&projects(&[1, 2]), farm.now);
        assert_eq!([running[0].running, running[1].running], [0, u32::from(is_running)]);
        assert_eq!(running[1].project, "project 2");

        farm.change("w", |worker| worker.connected = true);
        farm.restart_service();
        assert_eq!(farm.finish(runs[1]), RunState::Succeeded);
        assert_eq!(Vec::from_iter(farm.store.charges.iter().map(|it| it.project)), [B]);
    }
}

#[test]
fn a_build_starts_if_any_project_that_wants_it_may_start_it_and_counts_for_that() {
    let at_its_limit = |farm: &mut Farm| {
        let none = ProjectSettings { weight: 1.0, max_running: Some(0) };
        farm.configure(|settings| settings.projects = [(A, none)].into());
    };
    let reserved = |farm: &mut Farm| _ = farm.reserve(2, Some("w"), None, 3600).unwrap();
    let limited = |farm: &mut Farm| {
        farm.command(|pool, _| pool.limit_worker("w", projects(&[2]))).unwrap();
    };
    let holds: [&dyn Fn(&mut Farm); 3] = [&at_its_limit, &reserved, &limited];
    for (hold_a, order) in holds.into_iter().flat_map(|it| [(it, [A, B]), (it, [B, A])]) {
        under_every_policy(|farm| {
            farm.define([derivation("lib")]);
            farm.add(worker("w", 1));
            hold_a(farm);
            farm.change("w", |worker| worker.disk_free_bytes = 0);
            let runs = order.map(|project| build_in(farm, project, &["lib"]));
            farm.change("w", |worker| worker.disk_free_bytes = u64::MAX);
            assert_eq!(farm.state("lib"), Running);
            assert_eq!(runs.map(|run| farm.finish(run)), [RunState::Succeeded; 2]);
            assert_eq!(farm.store.charges[0].project, B);
        });
    }
}

/// `lib` has failed for both runs. A's goes on with a job that no worker can take yet.
fn after_a_shared_failure() -> (Farm, [RunId; 2]) {
    let mut farm = Farm::new();
    let deploy = derivation("deploy").needs("lib");
    farm.define([derivation("lib").fails(1), deploy, derivation("other").feature("kvm")]);
    let runs = [build_in(&mut farm, A, &["deploy", "other"]), build_in(&mut farm, B, &["lib"])];
    farm.add(worker("w", 1));
    assert_eq!(farm.finish(runs[1]), RunState::Failed);
    assert_eq!(["lib", "deploy", "other"].map(|it| farm.state(it)), [Failed, Skipped, Queued]);
    (farm, runs)
}

#[test]
fn a_retry_starts_nothing_in_another_run_and_leaves_it_its_failure() {
    for (of_job, restarts) in [(true, false), (true, true), (false, false), (false, true)] {
        let (mut farm, [a, b]) = after_a_shared_failure();
        let counts = farm.store.runs[&a].status.counts;
        let target = if of_job { farm.target("lib") } else { Target::Run(b) };
        assert_eq!(farm.retry_in(b, target), Ok(1));
        if restarts {
            farm.restart_service();
        }
        let lib = farm.target("lib");
        assert!(farm.command(|pool, now| pool.cancel(lib, |project| project == A, now)).is_err());
        assert_eq!(farm.finish(b), RunState::Succeeded);
        assert_eq!((farm.state("deploy"), farm.store.runs[&a].status.counts), (Skipped, counts));
        assert_eq!(farm.store.charges.last().unwrap().project, B);
        farm.add(worker("able", 1).feature("kvm"));
        assert_eq!(farm.finish(a), RunState::Failed);
    }
}

#[test]
fn a_run_that_was_left_behind_takes_the_job_as_it_is_when_it_is_retried_itself() {
    for meanwhile in [Running, Succeeded, Cancelled] {
        let (mut farm, [a, b]) = after_a_shared_failure();
        farm.retry_in(b, Target::Run(b)).unwrap();
        match meanwhile {
            Succeeded => _ = farm.finish(b),
            Cancelled => _ = farm.cancel(Target::Run(b)).unwrap(),
            _ => {}
        }
        assert_eq!(farm.state("lib"), meanwhile);
        assert_eq!(farm.retry_in(a, farm.target("lib")), Ok(2));
        farm.add(worker("able", 1).feature("kvm").that(|it| it.started.push(farm.id("lib"))));
        assert_eq!(farm.finish(a), RunState::Succeeded);
        let built = farm.attempts("lib").last().unwrap().end.as_ref().unwrap().at;
        assert!(farm.attempts("deploy")[0].started_at >= built);
    }
}

#[test]
fn a_retry_builds_nothing_that_a_later_run_is_building_or_has_built() {
    for (has_built, restarts) in [(false, false), (false, true), (true, false)] {
        let mut farm = farm();
        farm.define([derivation("app").needs("lib")]);
        let a = build_in(&mut farm, A, &["app"]);
        farm.cancel(Target::Run(a)).unwrap();
        farm.add(worker("w", 2));
        let b = build_in(&mut farm, B, &["lib"]);
        if has_built {
            farm.finish(b);
        }
        assert_eq!(farm.retry_in(a, Target::Run(a)), Ok(2));
        if restarts {
            farm.restart_service();
        }
        assert_eq!([a, b].map(|run| farm.finish(run)), [RunState::Succeeded; 2]);
        assert_eq!(farm.starts(), ["lib", "app"]);
    }
}

#[test]
fn a_cancelled_run_whose_shared_build_went_on_joins_it_again_when_it_is_retried() {
    for has_built in [false, true] {
        let mut farm = farm();
        farm.add(worker("w", 1));
        let [a, b] = [A, B].map(|project| build_in(&mut farm, project, &["lib"]));
        farm.cancel(Target::Run(a)).unwrap();
        if has_built {
            farm.finish(b);
        }
        assert_eq!(farm.retry_in(a, Target::Run(a)), Ok(1));
        assert_eq!(farm.finish(a), RunState::Succeeded);
        assert_eq!(farm.starts(), ["lib"]);
        assert!(farm.retry_in(a, Target::Run(a)).is_err());
    }
}

#[test]
fn another_project_s_small_builds_of_the_same_name_lower_no_reservation() {
    under_every_policy(|farm| {
        farm.add(worker("w", 1).memory(64 * GIB));
        let mut reserved = |project, name: &str, peak| {
            farm.define([derivation(name).package("llvm").peak(peak)]);
            let run = build_in(farm, project, &[name]);
            farm.finish(run);
            farm.decision(name).reserved_bytes
        };
        reserved(A, "first", 20 * GIB);
        let before = reserved(A, "second", 20 * GIB);
        (0..30).for_each(|index| _ = reserved(B, &format!("small{index}"), 1 << 20));
        assert!(before >= 20 * GIB && reserved(B, "small", 1 << 20) < GIB);
        assert_eq!(reserved(A, "third", 20 * GIB), before);
        assert_eq!(reserved(ProjectId(3), "newcomer", 20 * GIB), before);
    });
}
