//! Roles, projects, tokens and sessions.

use std::time::Duration;

use tally_model::{AttemptId, JobId, JobState, RunId, TokenId};
use tally_protocol::api::ErrorCode::{self, Forbidden, Invalid, NotFound, Unauthenticated};
use tally_protocol::api::Role::{self, Member, Superuser, Viewer};
use tally_protocol::api::{
    Digests, JobFilter, LogAppend, LogQuery, NewToken, Paging, RunFilter, RunWait,
};
use tally_service::{Caller, Target};

use crate::farm::{Farm, body, chain, code, file, one_job_in, soon, waiting};
use crate::users::BROWSER;
use crate::worker::Worker;

/// Makes every call on things that do not exist, and gives each one's error and who may make it.
async fn call_everything(farm: &Farm, who: &Caller) -> Vec<(Option<ErrorCode>, &'static [Role])> {
    let readers = &[Viewer, Member, Superuser][..];
    let (submitters, uploaders) = (&readers[1..], &[Member, Superuser, Role::Worker][..]);
    let (service, paging, job) = (&farm.service, Paging::default(), JobId(99));
    let (target, digest) = (Target::Job(job), file("f", "").digest);
    let token = NewToken {
        name: None,
        role: Member,
        projects: Vec::new(),
        trusted: false,
        expires_in: None,
    };
    let mut worker = Worker { caller: who.clone(), ..Worker::new(farm, "w") };
    let log =
        service.append_log(who, AttemptId(99), LogAppend { offset: 0, last: false }, "".into());
    vec![
        (code(service.runs(who, &RunFilter::default(), paging).await), readers),
        (code(service.run(who, RunId(99), RunWait::default()).await), readers),
        (code(service.jobs(who, &JobFilter::default(), paging).await), readers),
        (code(service.job(who, job).await), readers),
        (code(service.explanation(who, job).await), readers),
        (code(service.log(who, job, LogQuery::default()).await), readers),
        (code(service.queue(who, Default::default()).await), readers),
        (code(service.workers(who, paging).await), readers),
        (code(service.policy(who)), readers),
        (code(service.login_link(who).await), readers),
        (code(service.submit(who, "{}".into()).await), submitters),
        (code(service.cancel(who, target).await), submitters),
        (code(service.retry(who, target).await), submitters),
        (code(service.prioritize(who, target, true).await), &[Superuser]),
        (code(service.create_token(who, token).await), &[Superuser]),
        (code(service.tokens(who, paging)), &[Superuser]),
        (code(service.revoke_token(who, TokenId(99)).await), &[Superuser]),
        (code(worker.call(0.0).await), &[Role::Worker]),
        (code(log.await), &[Role::Worker]),
        (code(service.missing_blobs(who, Digests { digests: vec![digest] }).await), uploaders),
        (code(service.put_blob(who, digest, futures_util::stream::empty()).await), uploaders),
        (code(service.blob(who, digest).await), Role::ALL),
        (code(service.me(who)), Role::ALL),
    ]
}

#[tokio::test]
async fn each_role_may_do_what_it_is_for_until_its_token_is_revoked() {
    let farm = Farm::on_sqlite().await;
    for &role in Role::ALL {
        let caller = farm.caller(role, if role == Member { &["a"] } else { &[] }).await;
        for (row, (code, allowed)) in call_everything(&farm, &caller).await.iter().enumerate() {
            assert_eq!(*code != Some(Forbidden), allowed.contains(&role), "{role} in row {row}");
        }
        farm.service.revoke_token(&farm.admin, farm.service.me(&caller).unwrap().id).await.unwrap();
        for (row, (code, _)) in call_everything(&farm, &caller).await.iter().enumerate() {
            assert_eq!(*code, Some(Unauthenticated), "{role} in row {row}");
        }
    }
}

#[tokio::test]
async fn the_work_of_other_projects_does_not_exist() {
    let farm = Farm::on_sqlite().await;
    let (service, paging, job) = (&farm.service, Paging::default(), JobId(1));
    let (theirs, ours) = (farm.submit(one_job_in("b")).await, farm.submit(one_job_in("a")).await);
    let member = &farm.caller(Member, &["a"]).await;
    let codes = [
        code(service.run(member, theirs, RunWait::default()).await),
        code(service.job(member, job).await),
        code(service.explanation(member, job).await),
        code(service.log(member, job, LogQuery::default()).await),
        code(service.cancel(member, Target::Run(theirs)).await),
        code(service.cancel(member, Target::Job(job)).await),
        code(service.retry(member, Target::Job(job)).await),
    ];
    assert_eq!(codes, [Some(NotFound); 7]);
    assert_eq!(farm.job(1).await.state, JobState::Queued);

    let (limited, unlimited) = (farm.caller(Viewer, &["a"]).await, farm.caller(Viewer, &[]).await);
    for (caller, project, expected) in [
        (member, None, vec![ours]),
        (member, Some("b"), vec![]),
        (&limited, None, vec![ours]),
        (&unlimited, None, vec![ours, theirs]),
        (&unlimited, Some("b"), vec![theirs]),
        (&unlimited, Some("\0"), vec![]),
    ] {
        let filter = RunFilter { task: None, project: project.map(Into::into), state: None };
        let runs = service.runs(caller, &filter, paging).await.unwrap().items;
        assert_eq!(runs.iter().map(|run| run.id).collect::<Vec<_>>(), expected);
        let filter = JobFilter { project: filter.project, ..JobFilter::default() };
        assert_eq!(service.jobs(caller, &filter, paging).await.unwrap().items.len(), runs.len());
    }
    let queue = service.queue(member, Default::default()).await.unwrap();
    assert_eq!(queue.jobs.iter().map(|job| job.run).collect::<Vec<_>>(), [ours]);
    Worker::new(&farm, "w").take().await;
    for (caller, attempts) in [(member, 0), (&unlimited, 1)] {
        assert_eq!(
            service.workers(caller, paging).await.unwrap().items[0].attempts.len(),
            attempts
        );
    }
}

#[tokio::test]
async fn a_run_goes_to_a_project_of_its_submitter() {
    let farm = Farm::on_sqlite().await;
    let (one, two) = (farm.caller(Member, &["a"]).await, farm.caller(Member, &["a", "b"]).await);
    for (caller, spec, expected) in [
        (&farm.admin, chain(1), Ok("default")),
        (&farm.admin, one_job_in("new"), Ok("new")),
        (&one, chain(1), Ok("a")),
        (&one, one_job_in("b"), Err(Forbidden)),
        (&two, one_job_in("b"), Ok("b")),
        (&two, chain(1), Err(Invalid)),
    ] {
        let project = match farm.service.submit(caller, body(spec)).await {
            Ok(submitted) => Ok(farm.run(submitted.run).await.project),
            Err(error) => Err(error.code),
        };
        assert_eq!(project, expected.map(String::from));
    }
}

#[tokio::test]
async fn a_token_that_makes_no_sense_is_refused_and_the_rest_are_paged() {
    let farm = Farm::on_sqlite().await;
    for (role, projects) in [(Member, &[][..]), (Member, &["a", "\n"]), (Superuser, &["a"])] {
        assert_eq!(code(farm.issue(role, projects).await), Some(Invalid));
    }
    assert_eq!(farm.sql("SELECT id FROM projects").await, 0);

    let issued = farm.issue(Member, &["b", "a", "b"]).await.unwrap().token;
    assert_eq!(issued.projects, ["a", "b"]);
    let page = |after| farm.service.tokens(&farm.admin, Paging { after, limit: Some(2) }).unwrap();
    let last = page(page(None).next);
    assert_eq!((last.items, last.next), (vec![issued], None));
}

#[tokio::test]
async fn a_poll_is_authenticated_without_the_database() {
    let farm = Farm::on_sqlite().await;
    farm.sql("DROP TABLE tokens").await;
    assert_eq!(code(Worker::new(&farm, "w").call(0.0).await), None);
}

#[tokio::test]
async fn a_long_poll_gets_no_work_once_its_token_is_revoked() {
    let farm = Farm::on_sqlite().await;
    let mut worker = Worker::new(&farm, "w");
    let call = waiting(worker.call(10.0)).await;
    farm.service
        .revoke_token(&farm.admin, farm.service.me(&worker.caller).unwrap().id)
        .await
        .unwrap();
    farm.submit(chain(1)).await;
    assert_eq!(code(soon(call).await), Some(Unauthenticated));
}

#[tokio::test]
async fn a_session_survives_a_restart_and_ends_with_logout_or_its_token() {
    for farm in Farm::on_each_database().await {
        let issued = farm.issue(Viewer, &[]).await.unwrap();
        let first = farm.service.log_in_with_token(&issued.secret, &BROWSER).await.unwrap();
        let second = farm.service.log_in_with_token(&issued.secret, &BROWSER).await.unwrap();
        let farm = farm.restarted().await;
        let service = &farm.service;
        let resumed = service.session(&first.secret).await.unwrap();
        assert_eq!(service.me(&resumed.caller).unwrap(), issued.token);
        assert_eq!(code(resumed.check_csrf(&first.csrf)), None);
        assert_eq!(code(resumed.check_csrf(&second.csrf)), Some(Forbidden));

        service.log_out(&first.secret).await.unwrap();
        assert_eq!(code(service.session(&first.secret).await), Some(Unauthenticated));
        assert_eq!(code(service.session(&second.secret).await), None);
        service.revoke_token(&farm.admin, issued.token.id).await.unwrap();
        assert_eq!(code(service.session(&second.secret).await), Some(Unauthenticated));
    }
}

#[tokio::test]
async fn a_session_expires() {
    let farm = Farm::configured(|config| config.session_lifetime = Duration::ZERO).await;
    let session =
        farm.service.log_in_with_token(&farm.read("admin.token"), &BROWSER).await.unwrap();
    assert_eq!(code(farm.service.session(&session.secret).await), Some(Unauthenticated));
}

#[tokio::test]
async fn a_login_link_works_once_and_no_secret_passes_for_another_kind() {
    let farm = Farm::on_sqlite().await;
    let service = &farm.service;
    let path = service.login_link(&farm.admin).await.unwrap().path;
    let secret = path.strip_prefix("/login?code=").unwrap();
    assert_eq!(code(service.session(secret).await), Some(Unauthenticated));
    assert_eq!(code(service.authenticate(secret)), Some(Unauthenticated));
    assert_eq!(
        code(service.log_in_with_token(&farm.read("worker.token"), &BROWSER).await),
        Some(Forbidden)
    );

    let (one, other) = tokio::join!(
        service.log_in_with_code(secret, &BROWSER),
        service.log_in_with_code(secret, &BROWSER)
    );
    assert_ne!(one.is_ok(), other.is_ok());
    let session = one.or(other).unwrap();
    assert_eq!(session.caller.identity(), farm.admin.identity());
    assert_eq!(
        code(service.log_in_with_code(&session.secret, &BROWSER).await),
        Some(Unauthenticated)
    );
}

#[tokio::test]
async fn the_database_holds_no_secret() {
    let farm = Farm::on_sqlite().await;
    let token = farm.read("admin.token");
    let session = farm.service.log_in_with_token(&token, &BROWSER).await.unwrap();
    farm.service.shutdown().await;
    let stored = std::fs::read(farm.config.data_dir.join("database/tally.db")).unwrap();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("adminsuperuser"), "the tokens are not in this file");
    for secret in [token.trim(), &session.secret] {
        assert!(!stored.contains(secret.trim_start_matches("tally_")));
    }
}
