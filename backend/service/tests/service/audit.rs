//! The log of who did what.

use tally_model::{Identity, JobId, RunState};
use tally_protocol::api::AuditAction::{self, FailedLogin};
use tally_protocol::api::Role::{Member, Viewer};
use tally_protocol::api::{AuditEvent, AuditFilter, ErrorCode, Paging, UserChange};
use tally_protocol::nix::Trigger;
use tally_service::{Target, TaskConfig};

use crate::farm::{Farm, body, chain, code, eventually};
use crate::users::{BROWSER, PASSWORD, password};

/// Oldest first.
async fn events(farm: &Farm, action: Option<AuditAction>) -> Vec<AuditEvent> {
    let filter = AuditFilter { action, ..AuditFilter::default() };
    let page = farm
        .service
        .audit_log(&farm.admin, &filter, Paging { after: None, limit: Some(1000) })
        .await;
    page.unwrap().items.into_iter().rev().map(|entry| entry.event).collect()
}

fn line(event: &AuditEvent) -> String {
    format!("{} {} {}: {}", event.actor, event.action, event.subject, event.detail)
}

#[tokio::test]
async fn each_action_leaves_one_entry_without_a_secret_and_a_refusal_leaves_none() {
    for farm in Farm::on_each_database().await {
        let (service, admin) = (&farm.service, &farm.admin);
        let user = farm.add_user("ann", Member, &["a"]).await;
        let ann = farm.log_in("ann", PASSWORD).await.unwrap().caller;
        assert!(farm.log_in("ann", "not her password").await.is_err());
        assert!(farm.log_in(PASSWORD, "").await.is_err());
        let run = Target::Run(service.submit(&ann, body(chain(1))).await.unwrap().run);
        assert!(service.prioritize(&ann, run, true).await.is_err());

        service.prioritize(admin, run, true).await.unwrap();
        service.prioritize(admin, run, false).await.unwrap();
        service.cancel(&ann, Target::Job(JobId(1))).await.unwrap();
        assert!(service.cancel(&ann, Target::Job(JobId(1))).await.is_err());
        service.retry(&ann, run).await.unwrap();
        let issued = farm.issue(Viewer, &[]).await.unwrap();
        service.revoke_token(admin, issued.token.id).await.unwrap();
        assert!(service.log_in_with_token(&issued.secret, &BROWSER).await.is_err());
        service.login_link(admin).await.unwrap();
        let change =
            UserChange { role: Some(Viewer), projects: None, password: Some(password(PASSWORD)) };
        service.change_user(admin, user.id, change).await.unwrap();
        service.remove_user(admin, user.id).await.unwrap();
        service.request_reload(admin).await.unwrap();
        service.reload_policy().await.unwrap();

        let events = events(&farm.restarted().await, None).await;
        let expected = [
            "tally create_token token 1: admin: superuser",
            "tally create_token token 2: worker: worker",
            "admin create_user user ann: member of a",
            "ann login board: password",
            "anonymous failed_login user ann: password",
            "anonymous failed_login unknown user: password",
            "ann submit run 1: in a",
            "admin prioritize run 1: ",
            "admin unprioritize run 1: ",
            "ann cancel job 1: ",
            "ann retry run 1: ",
            "admin create_token token 3: viewer: viewer",
            "admin revoke_token token 3: viewer",
            "anonymous failed_login board: token",
            "admin create_login_link board: ",
            "admin change_user user ann: from member of a to viewer of a; new password",
            "admin remove_user user ann: ",
            "admin reload_config policy resource-aware: ",
            "tally reload_config policy resource-aware: ",
        ];
        assert_eq!(events.iter().map(line).collect::<Vec<_>>(), expected);
        assert_eq!(events[6].identity, Some(Identity::User(user.id)));
    }
}

#[tokio::test]
async fn starting_a_task_or_a_build_is_recorded() {
    let task = TaskConfig {
        project: "a".into(),
        name: "ci".into(),
        flake: "git+https://example.invalid/repo".into(),
        patterns: vec!["checks.*.*".into()],
        ..TaskConfig::default()
    };
    let farm = Farm::configured(|config| config.live.tasks.push(task)).await;
    farm.service.trigger(&farm.admin, "a", "ci", Trigger::default()).await.unwrap();
    let build = serde_json::from_str(r#"{"more": true}"#).unwrap();
    farm.service.build(&farm.admin, build).await.unwrap();
    let lines: Vec<_> = events(&farm, None).await[2..].iter().map(line).collect();
    assert_eq!(lines, ["admin start_task run 1: a/ci", "admin submit run 2: in default"]);
}

#[tokio::test]
async fn an_action_whose_entry_cannot_be_stored_does_not_happen() {
    for farm in Farm::on_each_database().await {
        let run = farm.submit(chain(1)).await;
        farm.sql("ALTER TABLE audit RENAME TO elsewhere").await;
        let refused = farm.service.cancel(&farm.admin, Target::Run(run)).await;
        assert_eq!(code(refused), Some(ErrorCode::Unavailable));
        eventually(async || farm.service.health().is_ok()).await;
        assert_eq!(farm.run(run).await.state, RunState::Running);
    }
}

#[tokio::test]
async fn many_failed_logins_leave_few_entries() {
    let farm = Farm::on_sqlite().await;
    for _ in 0..500 {
        assert!(farm.service.log_in_with_token("wrong", &BROWSER).await.is_err());
    }
    assert!((60..100).contains(&events(&farm, Some(FailedLogin)).await.len()));
}

#[tokio::test]
async fn a_filter_that_no_database_could_hold_is_refused() {
    let farm = Farm::on_postgres().await;
    let filter = AuditFilter { actor: Some("\0".into()), ..AuditFilter::default() };
    let listed = farm.service.audit_log(&farm.admin, &filter, Paging::default()).await;
    assert_eq!(code(listed), Some(ErrorCode::Invalid));
}
