//! Projects, tokens, users, passes and the audit log.

use tally_model::{Digest, Identity, TokenId};
use tally_protocol::api::{AuditAction, AuditEvent, AuditFilter, Paging, Role, Token, User};
use tally_store::{Extras, Pass, PassKind, testing};

use crate::fixture::{AWKWARD, Fixture, time};

on_both_databases!(
    a_project_keeps_its_id,
    a_token_lasts_until_removed_and_its_id_is_not_reused,
    a_pass_is_good_for_its_kind_until_it_expires,
    a_pass_is_removed_once_or_with_its_token,
    a_user_is_kept_as_changed_and_their_id_is_not_reused,
    only_a_new_password_or_removal_ends_a_users_passes,
    the_audit_log_is_filtered_and_paged_newest_first,
    a_bounded_action_displaces_only_its_own_entries,
);

fn event(at: i64) -> AuditEvent {
    AuditEvent {
        at: time(at),
        actor: AWKWARD.into(),
        identity: Some(Identity::Token(TokenId(1))),
        action: AuditAction::Login,
        subject: AWKWARD.into(),
        detail: AWKWARD.into(),
    }
}

async fn add_user(fixture: &Fixture, name: &str) -> User {
    fixture.store.add_user(name, Role::Member, &[AWKWARD.into()], "old", event(1)).await.unwrap()
}

async fn logged(fixture: &Fixture, filter: AuditFilter) -> Vec<AuditEvent> {
    let page = fixture.store.audit_log(&filter, Paging::default()).await.unwrap();
    page.items.into_iter().map(|entry| entry.event).collect()
}

async fn add_token(fixture: &Fixture, byte: u8) -> (Digest, Token) {
    let (hash, token) = (
        Digest([byte; 32]),
        Token {
            id: TokenId(0),
            name: AWKWARD.into(),
            role: Role::Member,
            projects: vec![AWKWARD.into()],
            trusted: byte == 1,
            created_at: time(0),
            expires_at: (byte == 1).then(|| time(5)),
        },
    );
    (hash, fixture.store.add_token(hash, token, |_| event(1)).await.unwrap())
}

fn session(byte: u8, token: TokenId, expires_at: i64) -> Pass {
    let holder = Identity::Token(token);
    Pass { hash: Digest([byte; 32]), kind: PassKind::Session, holder, expires_at: time(expires_at) }
}

async fn a_project_keeps_its_id(fixture: &Fixture) {
    let project = async |name| fixture.store.ensure_project(name).await.unwrap();
    let (first, other, again) =
        (project(AWKWARD).await, project("b").await, project(AWKWARD).await);
    assert_eq!(first, again);
    assert_ne!(first, other);
    let projects = fixture.reopen().await.projects().await.unwrap();
    assert_eq!(projects, [(AWKWARD.into(), first), ("b".into(), other)].into());
}

async fn a_token_lasts_until_removed_and_its_id_is_not_reused(fixture: &Fixture) {
    let (kept, (_, removed)) = (add_token(fixture, 1).await, add_token(fixture, 2).await);
    fixture.store.remove_token(removed.id, event(2)).await.unwrap();
    let later = add_token(fixture, 3).await;
    assert!(later.1.id > removed.id);
    assert_eq!(fixture.reopen().await.tokens().await.unwrap(), [kept, later]);
}

async fn a_pass_is_good_for_its_kind_until_it_expires(fixture: &Fixture) {
    let (store, pass) = (&fixture.store, session(1, TokenId(1), 10));
    store.add_pass(pass, event(0)).await.unwrap();
    let find = async |kind, now| store.pass(kind, pass.hash, time(now)).await.unwrap();
    assert_eq!(find(PassKind::Session, 9).await, Some(pass));
    assert_eq!(find(PassKind::LoginCode, 9).await, None);
    assert_eq!(find(PassKind::Session, 10).await, None);

    store.add_pass(session(2, TokenId(1), 20), event(10)).await.unwrap();
    assert_eq!(testing::execute(&fixture.database, "SELECT hash FROM passes").await, 1);
}

async fn a_pass_is_removed_once_or_with_its_token(fixture: &Fixture) {
    let (store, (_, token)) = (&fixture.store, add_token(fixture, 9).await);
    let passes = [session(1, token.id, 10), session(2, token.id, 10)];
    for pass in passes {
        store.add_pass(pass, event(0)).await.unwrap();
    }
    assert!(store.remove_pass(passes[0].hash).await.unwrap());
    assert!(!store.remove_pass(passes[0].hash).await.unwrap());
    store.remove_token(token.id, event(2)).await.unwrap();
    assert_eq!(store.pass(PassKind::Session, passes[1].hash, time(0)).await.unwrap(), None);
}

async fn a_user_is_kept_as_changed_and_their_id_is_not_reused(fixture: &Fixture) {
    let (kept, removed) = (add_user(fixture, AWKWARD).await, add_user(fixture, "b").await);
    fixture.store.remove_user(removed.id, event(2)).await.unwrap();
    let later = add_user(fixture, "b").await;
    assert!(later.id > removed.id);
    let kept = User { role: Role::Viewer, projects: Vec::new(), changed_at: time(3), ..kept };
    fixture.store.change_user(&kept, None, event(3)).await.unwrap();
    fixture.store.change_user(&later, Some("new"), event(4)).await.unwrap();
    assert_eq!(logged(fixture, AuditFilter::default()).await.len(), 6);
    let users = fixture.reopen().await.users().await.unwrap();
    assert_eq!(users, [(kept, "old".into()), (later, "new".into())]);
}

async fn only_a_new_password_or_removal_ends_a_users_passes(fixture: &Fixture) {
    let (store, user) = (&fixture.store, add_user(fixture, "a").await);
    let of_token = session(1, TokenId(user.id.0), 10);
    let of_user = Pass { holder: Identity::User(user.id), ..session(2, TokenId(0), 10) };
    let holds =
        async |pass: Pass| store.pass(pass.kind, pass.hash, time(0)).await.unwrap() == Some(pass);
    for pass in [of_token, of_user] {
        store.add_pass(pass, event(0)).await.unwrap();
    }
    store.change_user(&user, None, event(0)).await.unwrap();
    assert!(holds(of_user).await);
    store.change_user(&user, Some("new"), event(0)).await.unwrap();
    assert!(!holds(of_user).await);
    store.add_pass(of_user, event(0)).await.unwrap();
    store.remove_user(user.id, event(0)).await.unwrap();
    assert!(!holds(of_user).await && holds(of_token).await);
}

async fn the_audit_log_is_filtered_and_paged_newest_first(fixture: &Fixture) {
    let events = [
        AuditEvent { actor: "ann".into(), identity: None, ..event(1) },
        AuditEvent { action: AuditAction::Cancel, ..event(2) },
        AuditEvent { subject: "run 7".into(), ..event(3) },
    ];
    let extras = Extras { audit: events.to_vec(), ..Extras::default() };
    fixture.store.commit(&Default::default(), &extras).await.unwrap();
    let all = AuditFilter::default;
    let filters = [
        AuditFilter { actor: Some("ann".into()), ..all() },
        AuditFilter { action: Some(AuditAction::Cancel), actor: Some(AWKWARD.into()), ..all() },
        AuditFilter { subject: Some("run 7".into()), ..all() },
    ];
    for (filter, event) in filters.into_iter().zip(events.clone()) {
        assert_eq!(logged(fixture, filter).await, [event]);
    }
    let page = async |after| {
        fixture.store.audit_log(&all(), Paging { after, limit: Some(2) }).await.unwrap()
    };
    let first = page(None).await;
    let last = page(first.next).await;
    assert!(
        first.items.iter().chain(&last.items).map(|entry| &entry.event).eq(events.iter().rev())
    );
    assert_eq!(last.next, None);
}

async fn a_bounded_action_displaces_only_its_own_entries(fixture: &Fixture) {
    add_user(fixture, "a").await;
    let failure = |at| AuditEvent { action: AuditAction::FailedLogin, ..event(at) };
    for at in 2..7 {
        fixture.store.audit_bounded(failure(at), 2).await.unwrap();
    }
    assert_eq!(logged(fixture, AuditFilter::default()).await, [failure(6), failure(5), event(1)]);
}
