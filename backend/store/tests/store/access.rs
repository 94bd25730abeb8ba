//! Projects, tokens and passes.

use tally_protocol::api::{Role, Token};
use tally_protocol::{Digest, TokenId};
use tally_store::{Pass, PassKind, testing};

use crate::fixture::{AWKWARD, Fixture, time};

on_both_databases!(
    a_project_keeps_its_id,
    a_token_lasts_until_removed_and_its_id_is_not_reused,
    a_pass_is_good_for_its_kind_until_it_expires,
    a_pass_is_removed_once_or_with_its_token,
);

async fn add_token(fixture: &Fixture, byte: u8) -> (Digest, Token) {
    let (hash, projects) = (Digest([byte; 32]), [AWKWARD.to_string()]);
    (hash, fixture.store.add_token(hash, AWKWARD, Role::Member, &projects, time(1)).await.unwrap())
}

fn session(byte: u8, token: TokenId, expires_at: i64) -> Pass {
    Pass { hash: Digest([byte; 32]), kind: PassKind::Session, token, expires_at: time(expires_at) }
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
    fixture.store.remove_token(removed.id).await.unwrap();
    let later = add_token(fixture, 3).await;
    assert!(later.1.id > removed.id);
    assert_eq!(fixture.reopen().await.tokens().await.unwrap(), [kept, later]);
}

async fn a_pass_is_good_for_its_kind_until_it_expires(fixture: &Fixture) {
    let (store, pass) = (&fixture.store, session(1, TokenId(1), 10));
    store.add_pass(pass, time(0)).await.unwrap();
    let find = async |kind, now| store.pass(kind, pass.hash, time(now)).await.unwrap();
    assert_eq!(find(PassKind::Session, 9).await, Some(pass));
    assert_eq!(find(PassKind::LoginCode, 9).await, None);
    assert_eq!(find(PassKind::Session, 10).await, None);

    store.add_pass(session(2, TokenId(1), 20), time(10)).await.unwrap();
    assert_eq!(testing::execute(&fixture.database, "SELECT hash FROM passes").await, 1);
}

async fn a_pass_is_removed_once_or_with_its_token(fixture: &Fixture) {
    let (store, (_, token)) = (&fixture.store, add_token(fixture, 9).await);
    let passes = [session(1, token.id, 10), session(2, token.id, 10)];
    for pass in passes {
        store.add_pass(pass, time(0)).await.unwrap();
    }
    assert!(store.remove_pass(passes[0].hash).await.unwrap());
    assert!(!store.remove_pass(passes[0].hash).await.unwrap());
    store.remove_token(token.id).await.unwrap();
    assert_eq!(store.pass(PassKind::Session, passes[1].hash, time(0)).await.unwrap(), None);
}
