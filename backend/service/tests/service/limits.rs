//! Runs at and past the limits, and tokens past their time.

use serde_json::json;
use tally_model::units::Span;
use tally_model::{JobId, RunState};
use tally_protocol::api::{ErrorCode, NewToken, Paging, Role};
use tally_service::Target;

use crate::farm::{Farm, chain, code, eventually, file};
use crate::worker::Worker;

#[tokio::test]
async fn a_graph_100_000_deep_overflows_no_stack() {
    const DEPTH: usize = 100_000;
    let farm = Farm::configured(|config| config.live.policy = Some("critical-path".into())).await;
    let run = farm.submit(chain(DEPTH)).await;
    let farm = farm.restarted().await;
    let (service, admin, last) = (&farm.service, &farm.admin, JobId(1));
    service.prioritize(admin, Target::Job(last), true).await.unwrap();
    let mut worker = Worker::new(&farm, "w");
    worker.take().await;
    assert!(service.explanation(admin, last).await.unwrap().root.is_some());
    worker.fail().await;
    let ended = farm.run(run).await;
    assert_eq!((ended.state, ended.counts.skipped), (RunState::Failed, DEPTH as u64 - 1));
    assert_eq!(service.retry(admin, Target::Run(run)).await.unwrap().jobs, DEPTH as u64);
}

#[tokio::test]
async fn a_run_past_a_limit_is_refused_and_leaves_nothing() {
    let farm = Farm::on_sqlite().await;
    let files = Vec::from_iter((0..4000).map(|index| file(&format!("d/{index}"), "")));
    let job = |name: usize| json!({"name": name.to_string(), "command": "true", "inputs": ["d"]});
    let inputs = json!({"jobs": Vec::from_iter((0..2501).map(job)), "files": files}).to_string();
    let jobs = vec![r#"{"name":"a","command":""}"#; 1_000_001].join(",");
    for (json, refusal) in [
        (format!(r#"{{"jobs":[{jobs}]}}"#), "at most 1000000 jobs"),
        (format!("[{}]", "0,".repeat(20_000_001)), "at most 20000000 values"),
        (inputs, "at most 10000000 input files"),
        (format!(r#"{{"jobs":[{{"name":"a","command":{}"#, "[".repeat(100_000)), "invalid type"),
    ] {
        let error = farm.service.submit(&farm.admin, json.into()).await.unwrap_err();
        assert!(error.message.contains(refusal), "{error}");
    }
    assert_eq!(farm.sql("SELECT 1 FROM runs").await, 0);
}

#[tokio::test]
async fn a_token_expires_with_its_sessions_and_its_runs_go_on() {
    let farm = Farm::on_sqlite().await;
    let (role, expires_in) = (Role::Superuser, Some(Span::from_secs(3.0)));
    let new = NewToken { name: None, role, projects: Vec::new(), trusted: false, expires_in };
    let issued = farm.service.create_token(&farm.admin, new).await.unwrap();
    let caller = farm.service.authenticate(&issued.secret).unwrap();
    farm.service.submit(&caller, crate::farm::body(chain(1))).await.unwrap();
    let session =
        farm.service.log_in_with_token(&issued.secret, &crate::users::BROWSER).await.unwrap();
    // It is no substitute for the one superuser that lasts.
    let own = farm.service.me(&farm.admin).unwrap().id;
    assert_eq!(code(farm.service.revoke_token(&farm.admin, own).await), Some(ErrorCode::Conflict));

    eventually(async || farm.service.authenticate(&issued.secret).is_err()).await;
    let farm = farm.restarted().await;
    assert!(farm.service.authenticate(&issued.secret).unwrap_err().message.contains("expired"));
    assert_eq!(
        code(farm.service.tokens(&caller, Paging::default())),
        Some(ErrorCode::Unauthenticated)
    );
    assert!(farm.service.session(&session.secret).await.is_err());
    Worker::new(&farm, "w").take().await;
}
