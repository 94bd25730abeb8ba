//! Settings that change while the service runs.

use tally_model::JobId;
use tally_model::explain::Hold;
use tally_protocol::api::{AuditAction, ErrorCode, Role, Setting};

use crate::farm::{Farm, code, eventually, one_job_in};
use crate::worker::Worker;

/// A setting's value and source.
async fn shown(farm: &Farm, key: &str) -> String {
    let all = farm.service.settings(&farm.admin).await.unwrap();
    let Setting { value, source, .. } = all.into_iter().find(|it| it.key == key).unwrap();
    format!("{} ({source})", value.unwrap())
}

#[tokio::test]
async fn a_limit_that_is_set_holds_through_a_restart_and_lifts_at_once() {
    for farm in Farm::on_each_database().await {
        farm.set_key("projects.a.b.max_running", "0").await.unwrap();
        farm.set_key("scheduler.max_running", "0").await.unwrap();
        farm.set_key("scheduler.max_running", "7").await.unwrap();
        farm.submit(one_job_in("a.b")).await;

        let farm = farm.restarted().await;
        assert_eq!(shown(&farm, "scheduler.max_running").await, "7 (set)");
        let mut worker = Worker::new(&farm, "w");
        assert_eq!(
            farm.hold_on(&mut worker, 1).await,
            Hold::ProjectLimit { limit: 0, unconfirmed: 0 }
        );
        let unset = farm.service.set_config(&farm.admin, "projects.a.b.max_running", None);
        worker.is_woken_by(1, unset).await;

        let farm = farm.restarted().await;
        let all = farm.service.settings(&farm.admin).await.unwrap();
        assert!(all.iter().all(|setting| !setting.key.starts_with("projects.")), "{all:?}");
        assert_eq!(
            farm.audited(AuditAction::SetConfig).await[2..],
            [
                "setting scheduler.max_running: set, from 0 to 7",
                "setting projects.a.b.max_running: unset, from 0 to unlimited"
            ]
        );
    }
}

#[tokio::test]
async fn what_is_set_wins_over_every_reload_until_it_is_unset() {
    let farm = Farm::from_file("effort.budget = 0.5").await;
    assert_eq!(shown(&farm, "effort.budget").await, "0.5 (file)");
    farm.set_key("effort.budget", "0.25").await.unwrap();
    farm.reload_from("effort.budget = 0.75\neffort.threshold = 2").await.unwrap();
    assert_eq!(shown(&farm, "effort.budget").await, "0.25 (set)");
    assert_eq!(shown(&farm, "effort.threshold").await, "2s (file)");

    farm.service.set_config(&farm.admin, "effort.budget", None).await.unwrap();
    assert_eq!(shown(&farm, "effort.budget").await, "0.75 (file)");
    farm.reload_from("").await.unwrap();
    assert_eq!(shown(&farm, "effort.budget").await, "0.2 (default)");
}

#[tokio::test]
async fn a_reload_reaches_the_pool_and_a_bad_file_changes_nothing() {
    let farm = Farm::from_file("projects.a.max_running = 0").await;
    farm.submit(one_job_in("a")).await;
    let mut worker = Worker::new(&farm, "w");
    let before = farm.service.settings(&farm.admin).await.unwrap();
    for (bad, why) in [
        ("effort.budget = 0", "line 2: `effort.budget`"),
        ("scheduler.scoring_policy = 'fastest'", "unknown policy"),
        ("provider.program = 'false'", "failed its trial"),
    ] {
        let error = farm.reload_from(&format!("resources.licence = 1\n{bad}")).await.unwrap_err();
        assert!(error.message.contains(why), "{error}");
        assert_eq!(farm.service.settings(&farm.admin).await.unwrap(), before);
        assert!(matches!(farm.hold_on(&mut worker, 1).await, Hold::ProjectLimit { .. }));
    }
    let viewer = farm.caller(Role::Viewer, &[]).await;
    let problem = |caller| farm.service.policy(caller).unwrap().reload_error;
    assert!(problem(&farm.admin).unwrap().contains("failed its trial"));
    assert_eq!(problem(&viewer).unwrap(), "a superuser can see why");

    worker.is_woken_by(1, farm.reload_from("resources.licence = 1")).await;
    assert_eq!(farm.service.resources(&viewer).await.unwrap()[0].total, 1);
    assert_eq!(problem(&farm.admin), None);
}

#[tokio::test]
async fn a_policy_that_is_set_must_stay_defined() {
    let farm = Farm::from_file("policies.mine.rules.QosRule = 1").await;
    farm.set_key("scheduler.scoring_policy", "mine").await.unwrap();
    let error = farm.reload_from("").await.unwrap_err();
    assert!(error.message.contains("as `tally config set` has it"), "{error}");

    farm.submit(one_job_in("a")).await;
    Worker::new(&farm, "w").take().await;
    let explanation = farm.service.explanation(&farm.admin, JobId(1)).await;
    assert_eq!(explanation.unwrap().decision.unwrap().policy, "mine");
}

#[tokio::test]
async fn a_mistake_is_explained_and_changes_nothing() {
    let farm = Farm::on_sqlite().await;
    let before = farm.service.settings(&farm.admin).await.unwrap();
    for (key, value, why) in [
        ("effort.buget", "1", "did you mean `effort.budget`?"),
        ("scheduler.budget", "1", "did you mean `effort.budget`?"),
        ("project.a.wieght", "1", "did you mean `projects.a.weight`?"),
        ("projects.weight", "1", "did you mean `projects.NAME.weight`?"),
        ("resource.gpu", "1", "did you mean `resources.gpu`?"),
        ("colour", "1", "`tally config show` lists"),
        ("effort.budget", "NaN", "not a number from 0.01 to 1"),
        ("effort.budget", "1\0", "control characters"),
        ("effort.max_assignments", "0", "from 1 to"),
        ("projects.a.weight", "0", "not a number from 0.001"),
        ("projects.a.max_priority", "101", "from -100 to 100"),
        ("projects..weight", "1", "a project's name must not be empty"),
        ("resources.gpu", "-1", "not a whole number"),
        ("scheduler.backfill", "yes", "it may also be \"auto\""),
        ("scheduler.scoring_policy", "fastest", "choose from simple"),
        ("scheduler.lease", "5", "only be changed in the config file"),
        ("filters.submission", "true", "only be changed in the config file"),
        ("filters.activation", "true", "only be changed in the config file"),
        ("provider.program", "true", "only be changed in the config file"),
        ("notify.program", "true", "only be changed in the config file"),
    ] {
        let error = farm.set_key(key, value).await.unwrap_err();
        assert!(error.code == ErrorCode::Invalid && error.message.contains(why), "{key}: {error}");
    }
    let unset = |key| farm.service.set_config(&farm.admin, key, None);
    assert_eq!(code(unset("effort.budget").await), Some(ErrorCode::Conflict));
    assert_eq!(code(unset("effort.buget").await), Some(ErrorCode::Invalid));
    assert_eq!(farm.service.settings(&farm.admin).await.unwrap(), before);
    assert_eq!(farm.sql("SELECT 1 FROM settings UNION ALL SELECT 1 FROM projects").await, 0);
}

#[tokio::test]
async fn a_setting_that_cannot_be_stored_is_not_in_force() {
    for farm in Farm::on_each_database().await {
        farm.sql("ALTER TABLE settings RENAME TO mislaid").await;
        let refused = farm.set_key("scheduler.max_running", "0").await;
        assert_eq!(code(refused), Some(ErrorCode::Unavailable));
        farm.sql("ALTER TABLE mislaid RENAME TO settings").await;
        eventually(async || farm.service.health().is_ok()).await;

        assert_eq!(shown(&farm, "scheduler.max_running").await, "unlimited (default)");
        assert!(farm.audited(AuditAction::SetConfig).await.is_empty());
        farm.submit(one_job_in("a")).await;
        Worker::new(&farm, "w").take().await;
    }
}

#[tokio::test]
async fn a_stored_setting_that_makes_no_sense_is_ignored_and_can_be_unset() {
    let farm = Farm::on_sqlite().await;
    farm.sql("INSERT INTO settings VALUES ('effort.budget', '7'), ('provider.program', 'false')")
        .await;
    let farm = farm.restarted().await;
    assert_eq!(shown(&farm, "effort.budget").await, "0.2 (default)");
    farm.submit(one_job_in("a")).await;
    Worker::new(&farm, "w").take().await;
    farm.service.set_config(&farm.admin, "effort.budget", None).await.unwrap();
}

#[tokio::test]
async fn a_reload_closes_a_public_board_and_cache_also_to_who_is_there() {
    const PUBLIC: &str = "board.public = true\nnix.public_cache = true";
    let farm = Farm::from_file(PUBLIC).await;
    let (service, visitor) = (&farm.service, farm.service.anonymous().unwrap());
    for (text, is_open) in [(PUBLIC, true), ("board.public = false", false), (PUBLIC, true)] {
        farm.reload_from(text).await.unwrap();
        assert_eq!(service.anonymous().is_some(), is_open);
        assert_eq!(
            code(service.policy(&visitor)),
            (!is_open).then_some(ErrorCode::Unauthenticated)
        );
        let refusal = if is_open { ErrorCode::NotFound } else { ErrorCode::Unauthenticated };
        assert_eq!(code(service.build_log(None, "absent").await), Some(refusal));
    }
}

#[tokio::test]
async fn a_reload_names_each_change_that_waits_for_a_restart() {
    let secrets = tempfile::TempDir::new().unwrap();
    let hook = secrets.path().join("hook");
    std::fs::write(&hook, "http://127.0.0.1:1/old").unwrap();
    let start = format!("notify.webhook_file = '{}'\nupload.concurrency = 3\n", hook.display());
    let farm = Farm::from_file(&start).await;
    let waiting = async |text: &str| {
        farm.reload_from(text).await.unwrap();
        farm.service.reload_policy().await.unwrap().awaiting_restart.join(" ")
    };
    let task = "[[tasks]]\nproject = 'p'\nname = 't'\nflake = 'github:a/b'\nattributes = ['x']";
    for (more, expected) in [
        ("", ""),
        ("effort.budget = 0.5\nboard.public = true\nfilters.submission_timeout = 3", ""),
        ("scheduler.lease = '1m'\ndata_dir = 'overridden'", ""),
        ("scheduler.lease = '2m'\nretention.logs = '1d'", "retention.logs scheduler.lease"),
        (task, ""),
        ("forges.hub = { kind = 'github', token_file = 'absent' }", "forges"),
        ("", ""),
    ] {
        assert_eq!(waiting(&format!("{start}{more}")).await, expected, "{more}");
    }
    assert_eq!(waiting("").await, "upload.concurrency notify.webhook_file");
    std::fs::write(&hook, "http://127.0.0.1:1/new").unwrap();
    assert_eq!(waiting(&start).await, "notify.webhook_file");
}
