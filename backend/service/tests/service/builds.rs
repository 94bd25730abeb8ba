//! Runs of derivations.

use std::time::Duration;

use axum::Router;
use axum::routing::get;
use tally_model::nix::{Produced, StorePath};
use tally_model::record::{RunOptions, Work};
use tally_model::units::Span;
use tally_model::{JobId, JobKind, JobState, Outcome, RunState};
use tally_nix::narinfo::NarInfo;
use tally_nix::signing::SecretKey;
use tally_nix::upstream::Upstream;
use tally_protocol::api::{ErrorCode, Role, RunWait};
use tally_protocol::nix::{BuildSpec, MoreTargets, TargetSpec};
use tally_service::Target;

use crate::farm::{Farm, code, eventually, soon};
use crate::nix::{Recipes, path, plain, target};
use crate::server::serve;
use crate::worker::Worker;

fn unevaluable(attribute: &str, error: &str) -> TargetSpec {
    TargetSpec { attribute: attribute.into(), error: Some(error.into()), ..TargetSpec::default() }
}

/// An upstream that offers one path.
pub(crate) async fn upstream_with(path: &StorePath) -> Upstream {
    let key = SecretKey::generate("upstream").unwrap();
    let mut info = plain(path, "built").0;
    info.signatures.push(key.sign(&info));
    let (url, compression) = ("nar/it".into(), "none".into());
    let narinfo = NarInfo { info, url, compression, file_hash: None, file_bytes: None }.to_string();
    let route = format!("/{}.narinfo", path.hash_part());
    let url = serve(Router::new().route(&route, get(async || narinfo))).await;
    Upstream { url, public_keys: vec![key.public_key().clone()], ..Upstream::default() }
}

#[tokio::test]
async fn a_graph_is_built_once_and_a_second_request_builds_nothing() {
    for farm in Farm::on_each_database().await {
        let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
        let run = farm.build(recipes.spec(0)).await;
        let farm = farm.restarted().await;
        let mut worker = Worker::new(&farm, "w");
        for name in ["lib", "app"] {
            worker.take().await;
            assert_eq!(worker.assignment().name, name);
            worker.realise().await;
        }
        let again = farm.build(recipes.spec(0)).await;
        for (run, job, jobs) in [(run, Some(JobId(2)), 2), (again, None, 0)] {
            let [target] = farm.targets(run).await.try_into().unwrap();
            assert_eq!((target.job, target.state), (job, JobState::Succeeded));
            assert_eq!(target.outputs["out"], recipes.output(0));
            let run = farm.run(run).await;
            assert_eq!((run.state, run.counts.total()), (RunState::Succeeded, jobs));
        }
        let detail = farm.service.job(&farm.admin, JobId(2)).await.unwrap();
        assert!(detail.produced.unwrap().outputs.contains_key(&recipes.output(0)));
    }
}

#[tokio::test]
async fn a_limit_comes_from_the_target_or_else_the_run_or_else_the_farm() {
    let farm = Farm::on_sqlite().await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    let secs = |secs| Some(Span::from_secs(secs));
    let mut spec = recipes.spec(0);
    (spec.targets[0].timeout, spec.options.timeout) = (secs(5.0), secs(7.0));
    spec.options.max_silence = secs(0.0);
    farm.build(spec).await;
    for (job, timeout) in [(1, 7.0), (2, 5.0)] {
        let definition = farm.service.job(&farm.admin, JobId(job)).await.unwrap().definition;
        let Work::Derivation(work) = definition.work else { panic!("it is no build") };
        assert_eq!((definition.timeout, work.max_silence), (secs(timeout), secs(7200.0)));
    }
}

#[tokio::test]
async fn what_cannot_be_built_refuses_a_whole_request_but_only_its_attribute_in_a_stream() {
    let farm = Farm::on_sqlite().await;
    let recipes = Recipes::of(
        r#"[ (job "fine" []) (build "floating" "" {
            __contentAddressed = true; outputHashMode = "recursive"; outputHashAlgo = "sha256";
        }) ]"#,
    );
    let recipes = recipes.await.uploaded_to(&farm).await;
    let (fine, floating) = (target("fine", &recipes.roots[0]), target("ca", &recipes.roots[1]));
    let spec = |targets| BuildSpec { project: Some("new".into()), targets, ..BuildSpec::default() };
    for (wrong, expected) in [
        (floating.clone(), "target \"ca\": Tally does not support content-addressed"),
        (target("absent", &path(1)), "is not a derivation in the farm's cache"),
        (target("fine", &path(1)), "two derivations have this attribute"),
        (TargetSpec::default(), "give either a derivation or an error"),
        (unevaluable(&"a".repeat(2000), "no"), "at most 1024 bytes"),
    ] {
        let error = farm.service.build(&farm.admin, spec(vec![fine.clone(), wrong])).await;
        let error = error.unwrap_err();
        assert!(error.code == ErrorCode::Invalid && error.message.contains(expected), "{error}");
    }
    assert_eq!(
        code(farm.service.build(&farm.admin, spec(Vec::new())).await),
        Some(ErrorCode::Invalid)
    );
    assert_eq!(farm.sql("SELECT id FROM projects UNION ALL SELECT id FROM runs").await, 0);

    let targets = vec![floating, fine, target("absent", &path(1))];
    let run = farm.build(BuildSpec { more: true, ..spec(targets) }).await;
    let targets = farm.targets(run).await;
    let states: Vec<_> = targets.iter().map(|target| target.state).collect();
    assert_eq!(states, [JobState::Failed, JobState::Queued, JobState::Failed]);
    let message = farm.job(targets[0].job.unwrap().0).await.message.unwrap();
    assert!(message.contains(recipes.roots[1].as_str()), "{message}");
}

#[tokio::test]
async fn targets_may_be_sent_again_until_the_run_has_them_all() {
    for farm in Farm::on_each_database().await {
        let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
        let run = farm.build(BuildSpec { more: true, ..BuildSpec::default() }).await;
        let send = |targets: &[TargetSpec], more| {
            farm.service.add_targets(
                &farm.admin,
                run,
                MoreTargets { targets: targets.into(), more },
            )
        };
        let first =
            [unevaluable("a\0", "\x1b[31merror:\x1b[0m no"), target("lib", &recipes.roots[1])];
        tokio::try_join!(send(&first, true), send(&first, true)).unwrap();
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        worker.realise().await;
        assert_eq!(farm.run(run).await.state, RunState::Running);

        let last = [target("lib", &recipes.roots[0]), unevaluable("", "no")];
        for _ in 0..2 {
            send(&last, false).await.unwrap();
        }
        let late = send(&[target("app", &recipes.roots[0])], false).await;
        assert_eq!(code(late), Some(ErrorCode::Conflict));
        let (ended, targets) = (farm.run(run).await, farm.targets(run).await);
        assert_eq!((ended.state, ended.counts.total(), targets.len()), (RunState::Failed, 3, 3));
        let explained = farm.service.explanation(&farm.admin, targets[0].job.unwrap()).await;
        assert_eq!(explained.unwrap().summary, "Failed without going to a worker: error: no.");
    }
}

#[tokio::test]
async fn a_shared_job_outlives_the_run_that_submitted_it_and_is_then_not_that_projects_to_cancel() {
    for farm in Farm::on_each_database().await {
        let recipes = Recipes::app_and_lib().await;
        let [ann, bob] =
            [farm.caller(Role::Member, &["a"]).await, farm.caller(Role::Member, &["b"]).await];
        let first = farm.build_as(&ann, &recipes, 1).await;
        let second = farm.build_as(&bob, &recipes, 0).await;
        let more = farm.service.add_targets(&bob, first, MoreTargets::default()).await;
        assert_eq!(code(more), Some(ErrorCode::NotFound));
        farm.service.cancel(&ann, Target::Run(first)).await.unwrap();

        let farm = farm.restarted().await;
        let lib = farm.service.job(&bob, JobId(1)).await.unwrap();
        assert_eq!((&*lib.job.project, lib.runs), ("b", vec![second]));
        let cancelled = farm.service.cancel(&ann, Target::Job(JobId(1))).await;
        assert_eq!(code(cancelled), Some(ErrorCode::Conflict));
        let mut worker = Worker::new(&farm, "w");
        for _ in 0..2 {
            worker.take().await;
            worker.realise().await;
        }
        assert_eq!(farm.run(second).await.state, RunState::Succeeded);
    }
}

#[tokio::test]
async fn a_success_whose_outputs_are_not_in_the_cache_is_lost() {
    let farm = Farm::on_sqlite().await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    farm.build(recipes.spec(1)).await;
    let mut worker = Worker::new(&farm, "w");
    worker.take().await;
    let outputs = [(recipes.output(1), 120)].into();
    worker.produce(Outcome::Succeeded, Produced { outputs, ..Produced::default() }).await;
    let detail = farm.service.job(&farm.admin, JobId(1)).await.unwrap();
    let end = detail.history[0].end.as_ref().unwrap();
    assert_eq!((end.outcome, detail.job.state.is_finished()), (Outcome::Lost, false));
    assert!(end.message.contains(recipes.output(1).as_str()), "{}", end.message);
}

#[tokio::test]
async fn a_substitution_replaces_a_subgraph_and_becomes_a_build_if_it_fails() {
    let recipes = Recipes::app_and_lib().await;
    let upstream = upstream_with(&recipes.output(0)).await;
    for succeeds in [true, false] {
        let farm = Farm::configured(|config| config.upstreams = vec![upstream.clone()]).await;
        farm.import(&Vec::from_iter(&recipes.objects())).await.unwrap();
        let run = farm.build(recipes.spec(0)).await;
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        assert_eq!(worker.work().kind(), JobKind::Substitution);
        if !succeeds {
            worker.fail().await;
            worker.take().await;
            worker.realise().await;
            worker.take().await;
        }
        worker.realise().await;

        let (run, job) = (farm.run(run).await, farm.job(1).await);
        let summary = farm.service.explanation(&farm.admin, job.id).await.unwrap().summary;
        let (jobs, kind, phrase) = match succeeds {
            true => (1, JobKind::Substitution, format!("Substituted from {} on w", upstream.url)),
            false => (2, JobKind::Build, "substitution failed: exited with status 2.".into()),
        };
        assert_eq!((run.state, run.counts.total(), job.kind), (RunState::Succeeded, jobs, kind));
        assert!(summary.contains(&phrase), "{summary}");
    }
}

#[tokio::test]
async fn an_attached_run_lasts_while_it_is_attended() {
    let grace = Duration::from_secs(3);
    let farm = Farm::configured(|config| config.scheduler.grace = grace).await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    let viewer = farm.caller(Role::Viewer, &[]).await;
    let options = RunOptions { attached: true, ..RunOptions::default() };
    let attended = farm.build(BuildSpec { options, ..recipes.spec(0) }).await;
    let left = farm.build(BuildSpec { options, ..recipes.spec(0) }).await;

    let wait = RunWait { wait_secs: Some(60.0), finished: None, attend: true };
    assert_eq!(code(farm.service.run(&viewer, left, wait).await), Some(ErrorCode::Forbidden));
    eventually(async || {
        let run = soon(farm.service.run(&farm.admin, attended, wait)).await.unwrap();
        assert_eq!(run.state, RunState::Running);
        farm.run(left).await.state == RunState::Cancelled
    })
    .await;
    assert_eq!(farm.run(attended).await.state, RunState::Running);
}
