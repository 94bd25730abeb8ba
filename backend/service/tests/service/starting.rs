//! The data directory, the token files and the policy.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tally_model::JobId;
use tally_protocol::api::{ErrorCode, LogAppend, LogQuery, Role};
use tally_service::{Config, Service};
use tally_store::testing;

use crate::farm::{Farm, chain, code};
use crate::worker::Worker;

#[tokio::test]
async fn other_users_can_read_nothing_but_the_public_key() {
    let farm = Farm::on_sqlite().await;
    for name in ["admin.token", "database", "cache"] {
        let opened = fs::Permissions::from_mode(0o755);
        fs::set_permissions(farm.config.data_dir.join(name), opened).unwrap();
    }
    let farm = farm.restarted().await;
    let entries = fs::read_dir(&farm.config.data_dir).unwrap().map(Result::unwrap);
    let mut modes: Vec<_> = entries
        .map(|entry| {
            let mode = entry.metadata().unwrap().permissions().mode() & 0o777;
            format!("{} {mode:o}", entry.file_name().display())
        })
        .collect();
    modes.sort();
    let expected = "admin.token 600, cache 700, cache.pub 644, cache.secret 600, database 700, \
        service.lock 600, worker.token 600";
    assert_eq!(modes.join(", "), expected);
}

#[tokio::test]
async fn a_token_file_is_kept_while_it_is_valid_and_replaced_otherwise() {
    let farm = Farm::on_sqlite().await;
    let (admin, worker) = (farm.read("admin.token"), farm.read("worker.token"));
    let farm = farm.restarted().await;
    assert_eq!((&farm.read("admin.token"), &farm.read("worker.token")), (&admin, &worker));

    farm.issue(Role::Superuser, &[]).await.unwrap();
    farm.service.revoke_token(&farm.admin, farm.service.me(&farm.admin).unwrap().id).await.unwrap();
    fs::remove_file(farm.config.data_dir.join("worker.token")).unwrap();
    let farm = farm.restarted().await;
    assert_eq!(code(farm.service.authenticate(&admin)), Some(ErrorCode::Unauthenticated));
    assert_eq!(farm.admin.role(), Role::Superuser);
    for token in [worker, farm.read("worker.token")] {
        assert_eq!(farm.service.authenticate(&token).unwrap().role(), Role::Worker);
    }
}

#[tokio::test]
async fn another_database_inherits_neither_tokens_nor_logs() {
    let mut farm = Farm::on_sqlite().await;
    let mut seen = Vec::new();
    for text in ["on sqlite", "on postgres"] {
        farm.submit(chain(1)).await;
        let mut worker = Worker::new(&farm, "w");
        let (attempt, start) = (worker.take().await, LogAppend { offset: 0, last: false });
        farm.service.append_log(&worker.caller, attempt, start, text.into()).await.unwrap();
        let log = farm.service.log(&farm.admin, JobId(1), LogQuery::default()).await.unwrap();
        assert_eq!(log.bytes, text.as_bytes());
        seen.push(farm.read("admin.token"));
        farm.config.database_url = Some(testing::postgres_url().await.parse().unwrap());
        farm = farm.restarted().await;
    }
    assert_ne!(seen[0], seen[1]);
}

#[tokio::test]
async fn a_data_directory_in_use_is_refused() {
    let farm = Farm::on_sqlite().await;
    let error = Service::start(farm.config.clone()).await.err().unwrap().to_string();
    let dir = farm.config.data_dir.display();
    assert!(error.starts_with(&format!("the data directory {dir} is in use")), "{error}");
}

#[tokio::test]
async fn a_postgres_database_in_use_is_refused() {
    let farm = Farm::on_postgres().await;
    let second = Config { data_dir: farm.config.data_dir.join("second"), ..farm.config.clone() };
    let error = Service::start(second).await.err().unwrap().to_string();
    assert!(error.contains("is in use by another Tally service"), "{error}");
    farm.submit(chain(1)).await;
}

#[tokio::test]
async fn an_unknown_policy_selects_the_default_and_says_so() {
    for (configured, in_force, fallback_for) in [
        (None, "resource-aware", None),
        (Some("simple"), "simple", None),
        (Some("fastest"), "resource-aware", Some("fastest")),
    ] {
        let farm = Farm::configured(|config| config.live.policy = configured.map(Into::into)).await;
        let policy = farm.service.policy(&farm.admin).unwrap();
        assert_eq!((&*policy.name, policy.fallback_for.as_deref()), (in_force, fallback_for));

        farm.submit(chain(1)).await;
        Worker::new(&farm, "w").take().await;
        let decision = farm.service.explanation(&farm.admin, JobId(1)).await.unwrap().decision;
        let enabled = policy.rules.iter().filter(|rule| rule.enabled).map(|rule| &rule.name);
        // The last three have a share only where they give points.
        let usual = enabled.clone().count() - 3;
        assert!(enabled.take(usual).eq(decision.unwrap().shares.keys()));
    }
}
