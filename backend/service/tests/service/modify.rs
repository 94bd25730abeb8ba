//! Modifying a run that is under way.

use serde_json::{Value, from_value, json};
use tally_model::explain::Hold;
use tally_model::record::JobDefinition;
use tally_model::{JobId, RunId};
use tally_protocol::api::{AuditAction, ErrorCode, Role};
use tally_service::{Result, Target};

use crate::farm::{Farm, chain, code};
use crate::nix::Recipes;
use crate::worker::Worker;

async fn modify(farm: &Farm, change: Value) -> Result<u64> {
    Ok(farm.service.modify(&farm.admin, RunId(1), from_value(change).unwrap()).await?.jobs)
}

async fn definition(farm: &Farm, job: i64) -> JobDefinition {
    farm.service.job(&farm.admin, JobId(job)).await.unwrap().definition
}

#[tokio::test]
async fn a_job_that_fits_nowhere_starts_once_it_is_modified() {
    let farm = Farm::on_sqlite().await;
    farm.submit(json!({"jobs": [{"name": "a", "command": "true", "cores": 8, "avoid": ["w"]}]}))
        .await;
    let mut worker = Worker::new(&farm, "w");
    assert_eq!(modify(&farm, json!({"cores": 1})).await, Ok(1));
    assert_eq!(farm.hold_on(&mut worker, 1).await, Hold::Avoided);
    worker.is_woken_by(1, modify(&farm, json!({"clear": ["avoid"]}))).await;
    assert_eq!(farm.audited(AuditAction::Modify).await[0], r#"run 1: {"cores":1}"#);
}

#[tokio::test]
async fn only_jobs_that_wait_change_and_they_keep_their_needs_through_a_restart() {
    for farm in Farm::on_each_database().await {
        farm.submit(chain(3)).await;
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        assert_eq!(modify(&farm, json!({"timeout": 60})).await, Ok(2));
        assert_eq!(modify(&farm, json!({"jobs": ["j0"], "timeout": 5})).await, Ok(1));
        assert_eq!(modify(&farm, json!({"jobs": ["j0"], "timeout": 5})).await, Ok(0));

        let farm = farm.restarted().await;
        assert_eq!(definition(&farm, 3).await.timeout, None);
        worker.service = farm.service.clone();
        for (job, secs) in [(2, 60), (1, 5)] {
            worker.succeed().await;
            worker.take().await;
            let assignment = worker.assignment();
            assert_eq!(
                (assignment.job, assignment.timeout.unwrap().0.as_secs()),
                (JobId(job), secs)
            );
        }
    }
}

#[tokio::test]
async fn a_mistake_anywhere_changes_nothing() {
    let farm = Farm::on_sqlite().await;
    let mut spec = chain(3);
    spec["jobs"][1]["avoid"] = json!(["slow"]);
    farm.submit(spec).await;
    Worker::new(&farm, "w").take().await;
    let before = definition(&farm, 1).await;
    for (mut change, why) in [
        (json!({"cores": 0}), r#"field "cores": must be at least 1"#),
        (json!({"prefer": ["slow"]}), r#"job "j1", field "prefer": names "slow", which it also"#),
        (json!({"features": [""]}), "must not be empty"),
        (json!({"jobs": ["j0", "j2"], "cores": 2}), r#"none of those is named "j2""#),
        (json!({"jobs": ["J0"], "cores": 2}), r#"did you mean "j0"?"#),
        (json!({"jobs": ["j0"]}), "say what to change about them"),
    ] {
        change["priority"] = json!(5);
        let error = modify(&farm, change).await.unwrap_err();
        assert!(error.message.contains(why), "{error}");
        assert_eq!(definition(&farm, 1).await, before);
        assert_eq!(farm.run(RunId(1)).await.priority, 0);
    }
    farm.service.cancel(&farm.admin, Target::Run(RunId(1))).await.unwrap();
    assert_eq!(code(modify(&farm, json!({"priority": 1})).await), Some(ErrorCode::Conflict));
    assert!(farm.audited(AuditAction::Modify).await.is_empty());
}

#[tokio::test]
async fn a_member_may_modify_a_run_that_a_superuser_raised() {
    let farm = Farm::on_sqlite().await;
    farm.submit(json!({"priority": 50, "cohort": true, "jobs": chain(1)["jobs"]})).await;
    let member = farm.caller(Role::Member, &["default"]).await;
    let change = from_value(json!({"memory": "1GiB"})).unwrap();
    farm.service.modify(&member, RunId(1), change).await.unwrap();
    let run = farm.run(RunId(1)).await;
    assert_eq!((run.priority, run.cohort), (50, true));
    assert_eq!(definition(&farm, 1).await.memory_bytes, 1 << 30);
}

#[tokio::test]
async fn only_a_superuser_modifies_a_derivation_and_only_until_it_is_shared() {
    let farm = Farm::on_sqlite().await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    farm.build(recipes.spec(0)).await;
    let error = modify(&farm, json!({"system": "riscv64-linux"})).await.unwrap_err();
    assert!(error.message.contains("Nix decides this"), "{error}");
    let member = farm.caller(Role::Member, &["default"]).await;
    let pin = from_value(json!({"workers": ["absent"]})).unwrap();
    assert_eq!(code(farm.service.modify(&member, RunId(1), pin).await), Some(ErrorCode::Forbidden));
    assert!(modify(&farm, json!({"memory": 1024})).await.unwrap() > 0);

    farm.build(recipes.spec(0)).await;
    assert_eq!(code(modify(&farm, json!({"memory": 1})).await), Some(ErrorCode::Conflict));
    assert_eq!(definition(&farm, 1).await.memory_bytes, 1024);
}
