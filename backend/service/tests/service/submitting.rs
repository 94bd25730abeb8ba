//! A run is accepted whole or not at all.

use futures_util::FutureExt;
use serde_json::json;
use tally_model::{File, JobId, JobState, RunId, RunState};
use tally_protocol::api::{Digests, ErrorCode, RunWait};
use tally_protocol::nix::{BuildSpec, MoreTargets};
use tally_service::Target;

use crate::farm::{Farm, body, chain, code, eventually, file};
use crate::nix::{Recipes, target};

/// Three slices.
const LARGE: usize = 5000;

#[tokio::test]
async fn a_refused_run_stores_nothing_not_even_its_project() {
    let farm = Farm::on_sqlite().await;
    let (present, absent) = (file("in", "here"), file("in", "not here"));
    farm.upload(&present, "here").await;
    let asked = Digests { digests: vec![present.digest, absent.digest] };
    assert_eq!(
        farm.service.missing_blobs(&farm.admin, asked).await.unwrap().digests,
        [absent.digest]
    );

    let spec = |field: &str, value, file: &File| {
        let job = json!({"name": "a", "command": "true", field: [value]});
        body(json!({"project": "new", "jobs": [job], "files": [file]}))
    };
    for (spec, expected) in [
        (spec("needs", "a", &present), "job \"a\", field \"needs\": these jobs form a cycle"),
        (spec("neds", "a", &present), "did you mean `needs`?"),
        (spec("inputs", "in", &absent), "\"in\" is not in the cache; upload it first"),
        (
            spec("inputs", "in", &File { bytes: 1, ..present.clone() }),
            "4 bytes in the cache, not 1",
        ),
    ] {
        let error = farm.service.submit(&farm.admin, spec).await.unwrap_err();
        assert!(error.code == ErrorCode::Invalid && error.message.contains(expected), "{error}");
    }
    assert_eq!(farm.sql("SELECT id FROM projects UNION ALL SELECT id FROM runs").await, 0);
    farm.service.submit(&farm.admin, spec("inputs", "in", &present)).await.unwrap();
}

#[tokio::test]
async fn large_runs_enter_side_by_side_with_ids_in_the_order_of_their_files() {
    for farm in Farm::on_each_database().await {
        let (one, other) = tokio::join!(farm.submit(chain(LARGE)), farm.submit(chain(LARGE)));
        for (run, first) in [(one.min(other), 1), (one.max(other), LARGE as i64 + 1)] {
            let counts = farm.run(run).await.counts;
            assert_eq!((counts.queued, counts.blocked), (1, LARGE as u64 - 1));
            let head = farm.service.job(&farm.admin, JobId(first)).await.unwrap();
            assert_eq!((head.job.run, &*head.job.name), (run, "j0"));
            assert_eq!(head.needs, [JobId(first + 1)]);
            assert_eq!(farm.job(first + LARGE as i64 - 1).await.state, JobState::Queued);
        }
    }
}

#[tokio::test]
async fn a_client_that_hangs_up_midway_leaves_a_whole_run() {
    let farm = Farm::on_sqlite().await;
    let mut submit = Box::pin(farm.service.submit(&farm.admin, body(chain(4 * LARGE))));
    while farm.sql("SELECT id FROM runs").await == 0 {
        (&mut submit).now_or_never().map(Result::unwrap);
    }
    drop(submit);
    let run = || farm.service.run(&farm.admin, RunId(1), RunWait::default());
    eventually(async || run().await.is_ok()).await;
    assert_eq!(run().await.unwrap().counts.total(), 4 * LARGE as u64);
}

#[tokio::test]
async fn a_run_whose_last_slice_fails_leaves_no_trace() {
    for farm in Farm::on_each_database().await {
        farm.sql("CREATE UNIQUE INDEX trap ON jobs (run) WHERE id < 3").await;
        let refused = farm.service.submit(&farm.admin, body(chain(LARGE))).await;
        assert_eq!(code(refused), Some(ErrorCode::Unavailable));

        eventually(async || farm.service.health().is_ok()).await;
        assert_eq!(farm.sql("SELECT id FROM jobs UNION ALL SELECT id FROM runs").await, 0);
        assert_eq!(
            farm.service.queue(&farm.admin, Default::default()).await.unwrap().counts.total(),
            0
        );
        assert_eq!(farm.submit(chain(2)).await, RunId(2));
    }
}

/// `lib`, and `one` and `other`, which each need a layer of 1,500 derivations above `lib`.
async fn wide_builds() -> Recipes {
    let layer = r#"builtins.genList (at: job "part${toString at}" [lib]) 1500"#;
    let roots = r#"[ (job "one" layer) (job "other" (layer ++ [ (job "own" []) ])) lib ]"#;
    Recipes::of(&format!(r#"let lib = job "lib" []; layer = {layer}; in {roots}"#)).await
}

#[tokio::test]
async fn large_builds_that_enter_side_by_side_share_their_derivations() {
    let mut recipes = wide_builds().await;
    for farm in Farm::on_each_database().await {
        recipes = recipes.uploaded_to(&farm).await;
        let (one, other) = tokio::join!(farm.build(recipes.spec(0)), farm.build(recipes.spec(1)));
        assert_eq!(farm.sql("SELECT id FROM jobs").await, 1504);
        // A load follows each job's stored needs, which must all be there.
        let farm = farm.restarted().await;
        for (run, queued) in [(one, 1), (other, 2)] {
            let counts = farm.run(run).await.counts;
            assert_eq!((counts.queued, counts.blocked), (queued, 1501));
            let job = farm.targets(run).await[0].job.unwrap();
            let needs = farm.service.job(&farm.admin, job).await.unwrap().needs;
            assert_eq!(needs.len() as u64, 1499 + queued);
        }
    }
}

#[tokio::test]
async fn a_build_whose_last_slice_fails_leaves_no_trace() {
    let farm = Farm::on_sqlite().await;
    let recipes = wide_builds().await.uploaded_to(&farm).await;
    farm.sql("ALTER TABLE targets RENAME TO mislaid").await;
    let refused = farm.service.build(&farm.admin, recipes.spec(0)).await;
    assert_eq!(code(refused), Some(ErrorCode::Unavailable));

    eventually(async || farm.service.health().is_ok()).await;
    assert_eq!(farm.sql("SELECT id FROM jobs UNION ALL SELECT id FROM runs").await, 0);
    assert_eq!(farm.sql("SELECT 1 FROM farm WHERE last_job = 1024").await, 1);
}

#[tokio::test]
async fn many_targets_join_an_open_run_in_slices_and_come_to_the_same_graph() {
    let farm = Farm::on_sqlite().await;
    let recipes = wide_builds().await.uploaded_to(&farm).await;
    let run = farm.build(BuildSpec { more: true, ..BuildSpec::default() }).await;
    let aliases = (0..1100).map(|number| target(&format!("lib{number}"), &recipes.roots[2]));
    let targets = Vec::from_iter(aliases.chain([target("one", &recipes.roots[0])]));
    for _ in 0..2 {
        let all = MoreTargets { targets: targets.clone(), more: false };
        farm.service.add_targets(&farm.admin, run, all).await.unwrap();
    }
    let farm = farm.restarted().await;
    let counts = farm.run(run).await.counts;
    assert_eq!((counts.queued, counts.blocked), (1, 1501));
    assert_eq!(farm.sql("SELECT 1 FROM targets WHERE job = 1").await, 1100);
    assert_eq!(farm.service.job(&farm.admin, JobId(1502)).await.unwrap().needs.len(), 1500);
}

#[tokio::test]
async fn a_large_run_is_wholly_cancelled_or_retried_by_the_time_of_the_answer() {
    for farm in Farm::on_each_database().await {
        let (run, all) = (farm.submit(chain(LARGE)).await, LARGE as u64);
        assert_eq!(farm.service.cancel(&farm.admin, Target::Run(run)).await.unwrap().jobs, all);
        let cancelled = farm.run(run).await;
        assert_eq!((cancelled.state, cancelled.counts.cancelled), (RunState::Cancelled, all));
        assert_eq!(farm.service.retry(&farm.admin, Target::Run(run)).await.unwrap().jobs, all);
        let counts = farm.restarted().await.run(run).await.counts;
        assert_eq!((counts.queued, counts.blocked), (1, all - 1));
    }
}
