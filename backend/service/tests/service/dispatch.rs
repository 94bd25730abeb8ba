//! Dispatch by hand.

use serde_json::json;
use tally_model::explain::Hold;
use tally_model::{JobId, JobState, RunId};
use tally_protocol::api::{AuditAction, Dispatch, Dispatched};
use tally_service::{Result, Target};

use crate::farm::{Farm, chain, eventually};

use crate::worker::Worker;

async fn dispatch(farm: &Farm, job: i64, worker: &str) -> Result<Dispatched> {
    farm.service.dispatch(&farm.admin, JobId(job), Dispatch { worker: worker.into() }).await
}

async fn online(farm: &Farm) -> Worker {
    let mut worker = Worker::new(farm, "w");
    worker.call(0.0).await.unwrap();
    worker
}

#[tokio::test]
async fn a_job_that_a_rule_holds_starts_and_the_records_say_who_sent_it() {
    let farm = Farm::on_sqlite().await;
    farm.submit(json!({"jobs": [{"name": "a", "command": "true", "memory": "2GiB"}]})).await;
    let mut worker = Worker::new(&farm, "w");
    worker.state.metrics.memory_total_bytes = Some(4 << 30);
    worker.state.metrics.memory_free_bytes = Some(1 << 30);
    let hold = farm.hold_on(&mut worker, 1).await;
    assert!(matches!(hold, Hold::ShortOfMemory { .. } | Hold::NeverEnoughMemory { .. }), "{hold}");

    let Dispatched { attempt } = dispatch(&farm, 1, "w").await.unwrap();
    assert_eq!(worker.call(0.0).await.unwrap().assignments[0].attempt, attempt);
    let farm = farm.restarted().await;
    let decision = farm.service.explanation(&farm.admin, JobId(1)).await.unwrap().decision;
    assert_eq!(decision.unwrap().by_hand.as_deref(), Some("admin"));
    assert_eq!(farm.audited(AuditAction::Dispatch).await, ["job 1: to w"]);
}

#[tokio::test]
async fn a_refusal_names_the_hold() {
    let farm = Farm::from_file("scheduler.max_running = 0").await;
    online(&farm).await;
    farm.submit(json!({"jobs": [
        {"name": "plain", "command": "true"},
        {"name": "picky", "command": "true", "features": ["kvm"]},
        {"name": "later", "command": "true", "needs": ["plain"]},
    ]}))
    .await;
    for (job, worker, why) in [
        (1, "w", "the farm is at its limit of 0"),
        (2, "w", "kvm"),
        (3, "w", "job 3 is blocked"),
        (4, "w", "there is no job 4"),
        (1, "absent", "no worker named \"absent\""),
    ] {
        let error = dispatch(&farm, job, worker).await.unwrap_err();
        assert!(error.message.contains(why), "{error}");
    }
    farm.service.cancel(&farm.admin, Target::Run(RunId(1))).await.unwrap();
    assert!(dispatch(&farm, 1, "w").await.unwrap_err().message.contains("is cancelled"));
    assert!(farm.audited(AuditAction::Dispatch).await.is_empty());
}

#[tokio::test]
async fn the_activation_filter_is_asked_afresh_each_time() {
    let farm = Farm::configured(|config| {
        let script = r#"test -e "$0" || { echo closed for now; exit 1; }"#;
        let gate = config.data_dir.join("open").into();
        config.live.programs.activation.command =
            vec!["sh".into(), "-c".into(), script.into(), gate];
    })
    .await;
    online(&farm).await;
    farm.submit(chain(1)).await;
    eventually(async || {
        let holds = farm.service.explanation(&farm.admin, JobId(1)).await.unwrap().holds;
        holds.iter().any(|it| matches!(it.hold, Hold::NotActivated { .. }))
    })
    .await;
    let error = dispatch(&farm, 1, "w").await.unwrap_err();
    assert!(error.message.contains("the activation filter said: closed for now"), "{error}");

    std::fs::write(farm.config.data_dir.join("open"), "").unwrap();
    dispatch(&farm, 1, "w").await.unwrap();
    assert_eq!(farm.job(1).await.state, JobState::Running);
}
