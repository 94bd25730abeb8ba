//! The submission filter sees every way in, not only job files.

use serde_json::json;
use tally_model::record::Work;
use tally_model::spec::Modification;
use tally_model::{JobId, RunId};
use tally_protocol::api::{ErrorCode, Role};
use tally_protocol::nix::{BuildSpec, MoreTargets, Trigger};

use super::submission::{SCRIPTED, assert_no_run, farm_with, reply};
use super::{Desk, jobs};
use crate::farm::{Farm, code, eventually};
use crate::nix::Recipes;
use crate::tasks::{REVISION, nightly};
use crate::worker::Worker;

const FORBIDDEN: Option<ErrorCode> = Some(ErrorCode::Forbidden);

#[tokio::test]
async fn a_build_and_the_targets_that_follow_it_are_both_filtered() {
    let desk = Desk::new();
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    let spec = Recipes::app_and_lib().await.uploaded_to(&farm).await.spec(0);
    reply(&desk, json!({"verdict": "reject"}));
    assert_eq!(code(farm.service.build(&farm.admin, spec.clone()).await), FORBIDDEN);
    assert_no_run(&farm).await;

    let empty = BuildSpec { more: true, ..BuildSpec::default() };
    let moved = BuildSpec { project: Some("moved".into()), ..empty.clone() };
    reply(&desk, json!({"verdict": "rewrite", "run": moved}));
    let run = farm.build(empty).await;
    assert_eq!(farm.run(run).await.project, "moved");

    reply(&desk, json!({"verdict": "reject"}));
    let more = MoreTargets { targets: spec.targets.clone(), more: false };
    assert_eq!(code(farm.service.add_targets(&farm.admin, run, more.clone()).await), FORBIDDEN);
    assert_eq!(farm.targets(run).await, []);
    let requests = desk.requests();
    assert_eq!([&requests[0]["kind"], &requests[0]["run"]], [&json!("build"), &json!(spec)]);
    assert_eq!([&requests[2]["kind"], &requests[2]["run"]], [&json!("targets"), &json!(more)]);
    assert_eq!([&requests[2]["project"], &requests[2]["run_id"]], [&json!("moved"), &json!(run)]);
}

#[tokio::test]
async fn a_task_may_get_another_revision_but_no_other_flake() {
    let desk = Desk::new();
    let farm = Farm::configured(|config| {
        config.live.programs.submission = desk.sh(SCRIPTED);
        config.live.tasks = vec![nightly()];
    })
    .await;
    let start = || farm.service.trigger(&farm.admin, "site", "nightly", Trigger::default());
    reply(&desk, json!({"verdict": "reject"}));
    assert_eq!(code(start().await), FORBIDDEN);
    let request = &desk.requests()[0];
    assert_eq!([&request["kind"], &request["run"]["task"]], ["task", "nightly"]);

    let rewrite = |field: &str, value: &str| {
        let mut run = request["run"].clone();
        run[field] = json!(value);
        reply(&desk, json!({"verdict": "rewrite", "run": run}));
    };
    rewrite("flake", "git+https://example.invalid/other");
    assert_eq!(code(start().await), Some(ErrorCode::Invalid));
    assert_no_run(&farm).await;
    rewrite("revision", REVISION);
    start().await.unwrap();
    let mut worker = Worker::fetcher(&farm).await;
    worker.take().await;
    assert!(matches!(worker.work(), Work::Fetch(it) if it.revision.as_deref() == Some(REVISION)));
}

#[tokio::test]
async fn a_task_that_starts_by_itself_has_no_submitter() {
    let desk = Desk::new();
    reply(&desk, json!({"verdict": "accept"}));
    let farm = Farm::configured(|config| {
        config.live.programs.submission = desk.sh(SCRIPTED);
        config.live.tasks = vec![nightly()];
        config.live.tasks[0].interval = "1h".parse().ok();
    })
    .await;
    eventually(async || farm.service.job(&farm.admin, JobId(1)).await.is_ok()).await;
    assert_eq!(desk.requests()[0]["submitter"], json!(null));
    assert_eq!(farm.run(RunId(1)).await.submitter, "interval");
}

#[tokio::test]
async fn a_modification_is_rejected_or_rewritten_within_the_caller_s_rights() {
    let desk = Desk::new();
    reply(&desk, json!({"verdict": "accept"}));
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    let run = farm.submit(jobs(&["a"])).await;
    let member = farm.caller(Role::Member, &["default"]).await;
    let wider = serde_json::from_value::<Modification>(json!({"cores": 64})).unwrap();
    for (answer, error, cores) in [
        (json!({"verdict": "reject"}), FORBIDDEN, 1),
        (json!({"verdict": "rewrite", "run": {"cores": 2, "cohort": true}}), FORBIDDEN, 1),
        (json!({"verdict": "rewrite", "run": {"cores": 0}}), Some(ErrorCode::Invalid), 1),
        (json!("nonsense"), Some(ErrorCode::Internal), 1),
        (json!({"verdict": "rewrite", "run": {"cores": 8}}), None, 8),
    ] {
        reply(&desk, answer);
        assert_eq!(code(farm.service.modify(&member, run, wider.clone()).await), error);
        let job = farm.service.job(&member, JobId(1)).await.unwrap();
        assert_eq!(job.definition.requirements.cores, cores);
    }
    let request = &desk.requests()[1];
    assert_eq!([&request["kind"], &request["run_id"]], [&json!("modify"), &json!(run)]);
    assert_eq!(request["run"], json!({"cores": 64}));
}
