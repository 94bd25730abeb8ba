//! Projects, tokens, users, tickets and the audit log.

use tally_model::{Digest, Identity, TokenId};
use tally_store::{
    AuditQuery, AuditRow, Cursor, ServiceChanges, Ticket, TicketKind, TokenRow, UserRow, testing,
};

use crate::fixture::{AWKWARD, Fixture, time};

on_both_databases!(
    a_project_keeps_its_id,
    a_token_lasts_until_removed_and_its_id_is_not_reused,
    a_ticket_is_good_for_its_kind_until_it_expires,
    a_ticket_is_removed_once_or_with_its_token,
    a_user_is_kept_as_changed_and_their_id_is_not_reused,
    only_a_new_password_or_removal_ends_a_users_tickets,
    the_audit_log_is_filtered_and_paged_newest_first,
    a_bounded_action_displaces_only_its_own_entries,
);

fn event(at: i64) -> AuditRow {
    AuditRow {
        at: time(at),
        actor: AWKWARD.into(),
        identity: Some(Identity::Token(TokenId(1))),
        action: "login".into(),
        subject: AWKWARD.into(),
        detail: AWKWARD.into(),
    }
}

async fn add_user(fixture: &Fixture, name: &str) -> UserRow {
    fixture.store.add_user(name, "member", &[AWKWARD.into()], "old", None, event(1)).await.unwrap()
}

async fn logged(fixture: &Fixture, filter: AuditQuery<'_>) -> Vec<AuditRow> {
    let page = fixture.store.audit_log(filter, Cursor::first(100)).await.unwrap();
    page.items.into_iter().map(|(_, event)| event).collect()
}

async fn add_token(fixture: &Fixture, byte: u8) -> (Digest, TokenRow) {
    let (hash, token) = (
        Digest([byte; 32]),
        TokenRow {
            id: TokenId(0),
            name: AWKWARD.into(),
            role: "member".into(),
            projects: vec![AWKWARD.into()],
            trusted: byte == 1,
            created_at: time(0),
            expires_at: (byte == 1).then(|| time(5)),
        },
    );
    (hash, fixture.store.add_token(hash, token, event(1)).await.unwrap())
}

fn session(byte: u8, token: TokenId, expires_at: i64) -> Ticket {
    let holder = Identity::Token(token);
    Ticket {
        hash: Digest([byte; 32]),
        kind: TicketKind::Session,
        holder,
        expires_at: time(expires_at),
    }
}

async fn a_project_keeps_its_id(fixture: &Fixture) {
    let project = async |name| fixture.store.add_project(name, None).await.unwrap();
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

async fn a_ticket_is_good_for_its_kind_until_it_expires(fixture: &Fixture) {
    let (store, ticket) = (&fixture.store, session(1, TokenId(1), 10));
    store.add_ticket(ticket, event(0)).await.unwrap();
    let find = async |kind, now| store.ticket(kind, ticket.hash, time(now)).await.unwrap();
    assert_eq!(find(TicketKind::Session, 9).await, Some(ticket));
    assert_eq!(find(TicketKind::LoginCode, 9).await, None);
    assert_eq!(find(TicketKind::Session, 10).await, None);

    store.add_ticket(session(2, TokenId(1), 20), event(10)).await.unwrap();
    assert_eq!(testing::execute(&fixture.database, "SELECT hash FROM passes").await, 1);
}

async fn a_ticket_is_removed_once_or_with_its_token(fixture: &Fixture) {
    let (store, (_, token)) = (&fixture.store, add_token(fixture, 9).await);
    let tickets = [session(1, token.id, 10), session(2, token.id, 10)];
    for ticket in tickets {
        store.add_ticket(ticket, event(0)).await.unwrap();
    }
    assert!(store.remove_ticket(tickets[0].hash).await.unwrap());
    assert!(!store.remove_ticket(tickets[0].hash).await.unwrap());
    store.remove_token(token.id, event(2)).await.unwrap();
    assert_eq!(store.ticket(TicketKind::Session, tickets[1].hash, time(0)).await.unwrap(), None);
}

async fn a_user_is_kept_as_changed_and_their_id_is_not_reused(fixture: &Fixture) {
    let (kept, removed) = (add_user(fixture, AWKWARD).await, add_user(fixture, "b").await);
    fixture.store.remove_user(removed.id, event(2)).await.unwrap();
    let later = add_user(fixture, "b").await;
    assert!(later.id > removed.id);
    let kept = UserRow { role: "viewer".into(), projects: Vec::new(), changed_at: time(3), ..kept };
    fixture.store.change_user(&kept, None, event(3)).await.unwrap();
    fixture.store.change_user(&later, Some("new"), event(4)).await.unwrap();
    assert_eq!(logged(fixture, AuditQuery::default()).await.len(), 6);
    let users = fixture.reopen().await.users().await.unwrap();
    assert_eq!(users, [(kept, "old".into()), (later, "new".into())]);
}

async fn only_a_new_password_or_removal_ends_a_users_tickets(fixture: &Fixture) {
    let (store, user) = (&fixture.store, add_user(fixture, "a").await);
    let of_token = session(1, TokenId(user.id.0), 10);
    let of_user = Ticket { holder: Identity::User(user.id), ..session(2, TokenId(0), 10) };
    let holds = async |ticket: Ticket| {
        store.ticket(ticket.kind, ticket.hash, time(0)).await.unwrap() == Some(ticket)
    };
    for ticket in [of_token, of_user] {
        store.add_ticket(ticket, event(0)).await.unwrap();
    }
    store.change_user(&user, None, event(0)).await.unwrap();
    assert!(holds(of_user).await);
    store.change_user(&user, Some("new"), event(0)).await.unwrap();
    assert!(!holds(of_user).await);
    store.add_ticket(of_user, event(0)).await.unwrap();
    store.remove_user(user.id, event(0)).await.unwrap();
    assert!(!holds(of_user).await && holds(of_token).await);
}

async fn the_audit_log_is_filtered_and_paged_newest_first(fixture: &Fixture) {
    let events = [
        AuditRow { actor: "ann".into(), identity: None, ..event(1) },
        AuditRow { action: "cancel".into(), ..event(2) },
        AuditRow { subject: "run 7".into(), ..event(3) },
    ];
    let service_changes = ServiceChanges { audit: events.to_vec(), ..ServiceChanges::default() };
    fixture.store.commit(&Default::default(), &service_changes).await.unwrap();
    let all = AuditQuery::default;
    let filters = [
        AuditQuery { actor: Some("ann"), ..all() },
        AuditQuery { action: Some("cancel"), actor: Some(AWKWARD), ..all() },
        AuditQuery { subject: Some("run 7"), ..all() },
    ];
    for (filter, event) in filters.into_iter().zip(events.clone()) {
        assert_eq!(logged(fixture, filter).await, [event]);
    }
    let page =
        async |after| fixture.store.audit_log(all(), Cursor { after, limit: 2 }).await.unwrap();
    let first = page(None).await;
    let last = page(first.next).await;
    assert!(first.items.iter().chain(&last.items).map(|(_, event)| event).eq(events.iter().rev()));
    assert_eq!(last.next, None);
}

async fn a_bounded_action_displaces_only_its_own_entries(fixture: &Fixture) {
    add_user(fixture, "a").await;
    let failure = |at| AuditRow { action: "failed_login".into(), ..event(at) };
    for at in 2..7 {
        fixture.store.audit_bounded(failure(at), 2).await.unwrap();
    }
    assert_eq!(logged(fixture, AuditQuery::default()).await, [failure(6), failure(5), event(1)]);
}
