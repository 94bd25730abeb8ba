//! Users, their passwords and their sessions.

use std::net::IpAddr;

use tally_protocol::api::ErrorCode::{Conflict, Forbidden, Invalid, Throttled, Unauthenticated};
use tally_protocol::api::Role::{self, Member, Superuser, Viewer, Worker};
use tally_protocol::api::{NewUser, Paging, Password, User, UserChange};
use tally_service::{Action, Browser, Result, Session};

use crate::farm::{Farm, code, one_job_in};

pub(crate) const BROWSER: Browser = Browser { address: None, mark: None };
pub(crate) const PASSWORD: &str = "correct horse battery";
const OTHER: &str = "a different password";

pub(crate) fn password(text: &str) -> Password {
    Password(text.into())
}

fn new_user(name: &str, role: Role, projects: &[&str]) -> NewUser {
    let projects = projects.iter().map(ToString::to_string).collect();
    NewUser { name: name.into(), role, projects, password: password(PASSWORD) }
}

fn at(host: u8) -> Browser {
    Browser { address: Some(IpAddr::from([192, 0, 2, host])), mark: None }
}

impl Farm {
    pub(crate) async fn add_user(&self, name: &str, role: Role, projects: &[&str]) -> User {
        self.service.create_user(&self.admin, new_user(name, role, projects)).await.unwrap()
    }

    pub(crate) async fn log_in(&self, name: &str, text: &str) -> Result<Session> {
        self.service.log_in(name, password(text), &BROWSER).await
    }
}

#[tokio::test]
async fn a_user_logs_in_after_a_restart_and_a_wrong_name_looks_like_a_wrong_password() {
    for farm in Farm::on_each_database().await {
        farm.add_user("Ann", Member, &["a"]).await;
        let farm = farm.restarted().await;
        let caller = farm.log_in(" aNN ", PASSWORD).await.unwrap().caller;
        assert_eq!((caller.name(), caller.role()), ("Ann", Member));
        let wrong = farm.log_in("ann", OTHER).await.err().unwrap();
        assert_eq!(wrong.code, Unauthenticated);
        for (name, text) in [("bob", PASSWORD), ("\0", ""), ("ann", &"x".repeat(2000))] {
            assert_eq!(farm.log_in(name, text).await.err().as_ref(), Some(&wrong));
        }
        let hashed = "SELECT id FROM users WHERE password LIKE '$argon2id$v=19$m=19456,t=2,p=1$%'";
        assert_eq!(farm.sql(hashed).await, 1);
    }
}

#[tokio::test]
async fn a_user_who_makes_no_sense_is_refused_and_leaves_nothing() {
    let farm = Farm::on_sqlite().await;
    let ann = farm.add_user("ann", Viewer, &[]).await;
    let with = |text: &str| NewUser { password: password(text), ..new_user("bob", Member, &["a"]) };
    for (new, expected) in [
        (new_user("ANN", Member, &["a"]), Conflict),
        (new_user(" ", Viewer, &[]), Invalid),
        (new_user("bob", Worker, &[]), Invalid),
        (new_user("bob", Member, &[]), Invalid),
        (new_user("bob", Superuser, &["a"]), Invalid),
        (with("too short"), Invalid),
        (with("two\nlines of password"), Invalid),
        (with(&"x".repeat(1025)), Invalid),
    ] {
        assert_eq!(code(farm.service.create_user(&farm.admin, new).await), Some(expected));
    }
    let change = UserChange { role: Some(Member), password: Some(password(OTHER)), projects: None };
    assert_eq!(code(farm.service.change_user(&farm.admin, ann.id, change).await), Some(Invalid));
    assert_eq!(code(farm.log_in("ann", PASSWORD).await), None);
    assert_eq!(farm.service.users(&farm.admin, Paging::default()).unwrap().items, [ann]);
    assert_eq!(farm.sql("SELECT id FROM projects").await, 0);
}

#[tokio::test]
async fn a_change_reaches_sessions_at_once() {
    for farm in Farm::on_each_database().await {
        let (service, ann) = (&farm.service, farm.add_user("ann", Member, &["a"]).await);
        let run = farm.submit(one_job_in("a")).await;
        let session = farm.log_in("ann", PASSWORD).await.unwrap();
        assert_eq!(code(service.run(&session.caller, run, Default::default()).await), None);
        let change = async |change| service.change_user(&farm.admin, ann.id, change).await.unwrap();

        change(UserChange { role: Some(Viewer), projects: Some(vec!["b".into()]), password: None })
            .await;
        assert_eq!(code(service.authorise(&session.caller, Action::Read)), Some(Unauthenticated));
        let now = service.session(&session.secret).await.unwrap().caller;
        assert_eq!(now.identity(), session.caller.identity());
        assert_eq!(code(service.authorise(&now, Action::Submit)), Some(Forbidden));
        assert!(service.run(&now, run, Default::default()).await.is_err());

        change(UserChange { password: Some(password(OTHER)), ..UserChange::default() }).await;
        assert_eq!(code(service.authorise(&now, Action::Read)), Some(Unauthenticated));
        assert_eq!(code(service.session(&session.secret).await), Some(Unauthenticated));

        let session = farm.log_in("ann", OTHER).await.unwrap();
        service.remove_user(&farm.admin, ann.id).await.unwrap();
        farm.add_user("ann", Superuser, &[]).await;
        assert_eq!(code(service.session(&session.secret).await), Some(Unauthenticated));
    }
}

#[tokio::test]
async fn changing_ones_own_password_takes_the_old_one_and_ends_the_other_sessions() {
    let farm = Farm::on_sqlite().await;
    farm.add_user("ann", Viewer, &[]).await;
    let (service, old) = (&farm.service, farm.log_in("ann", PASSWORD).await.unwrap());
    let change = |caller, current, new| {
        service.change_password(caller, password(current), password(new), &BROWSER)
    };
    assert_eq!(code(change(&old.caller, OTHER, OTHER).await), Some(Forbidden));
    assert_eq!(code(change(&old.caller, PASSWORD, "short").await), Some(Invalid));
    assert_eq!(code(change(&farm.admin, PASSWORD, OTHER).await), Some(Forbidden));
    let new = change(&old.caller, PASSWORD, OTHER).await.unwrap();
    assert_eq!(code(service.session(&old.secret).await), Some(Unauthenticated));
    assert_eq!(code(service.session(&new.secret).await), None);
    assert_ne!(new.mark, old.mark);
    assert_eq!(code(farm.log_in("ann", PASSWORD).await), Some(Unauthenticated));
    assert_eq!(code(farm.log_in("ann", OTHER).await), None);
}

#[tokio::test]
async fn wrong_passwords_hold_up_their_address_but_not_another_or_a_familiar_browser() {
    let farm = Farm::on_sqlite().await;
    farm.add_user("ann", Viewer, &[]).await;
    let log_in =
        async |name, text, browser| farm.service.log_in(name, password(text), &browser).await;
    let mark = log_in("ann", PASSWORD, at(1)).await.unwrap().mark;
    for name in ["ann", "nobody"] {
        let tries =
            futures_util::future::join_all((0..8).map(|_| log_in(name, OTHER, at(1)))).await;
        assert_eq!(tries.into_iter().map(code).filter(|code| *code == Some(Throttled)).count(), 3);
    }
    let refused = log_in("ANN", PASSWORD, Browser { mark: Some("made up".into()), ..at(1) }).await;
    let refused = refused.err().unwrap();
    assert!(refused.code == Throttled && refused.message.contains("try again in"), "{refused}");
    assert_eq!(code(log_in("ann", PASSWORD, at(2)).await), None);
    assert_eq!(code(log_in("ann", PASSWORD, Browser { mark, ..at(1) }).await), None);
}

#[tokio::test]
async fn the_last_superuser_stays_whether_token_or_user() {
    let farm = Farm::on_sqlite().await;
    let (service, token) = (&farm.service, farm.service.me(&farm.admin).unwrap().id);
    assert_eq!(code(service.revoke_token(&farm.admin, token).await), Some(Conflict));
    let (ann, bob) =
        (farm.add_user("ann", Superuser, &[]).await, farm.add_user("bob", Superuser, &[]).await);
    service.revoke_token(&farm.admin, token).await.unwrap();

    let caller = farm.log_in("ann", PASSWORD).await.unwrap().caller;
    let both =
        tokio::join!(service.remove_user(&caller, bob.id), service.remove_user(&caller, ann.id));
    assert_eq!((code(both.0), code(both.1)), (None, Some(Conflict)));
    let demotion = UserChange { role: Some(Viewer), ..UserChange::default() };
    assert_eq!(code(service.change_user(&caller, ann.id, demotion).await), Some(Conflict));
}

#[tokio::test]
async fn an_anonymous_visitor_may_read_a_public_board_and_nothing_else() {
    assert!(Farm::on_sqlite().await.service.anonymous().is_none());
    let farm = Farm::configured(|config| config.live.public_board = true).await;
    let (service, run) = (&farm.service, farm.submit(one_job_in("a")).await);
    let visitor = service.anonymous().unwrap();
    assert_eq!(code(service.run(&visitor, run, Default::default()).await), None);
    assert_eq!(code(service.login_link(&visitor).await), Some(Unauthenticated));
    assert_eq!(code(service.me(&visitor)), Some(Unauthenticated));
    for action in [Action::Download, Action::Submit, Action::ManageTokens, Action::ReadAudit] {
        assert_eq!(code(service.authorise(&visitor, action)), Some(Unauthenticated));
    }
}
