//! Two services on one PostgreSQL database.

use std::time::Duration;

use tally_model::record::Changes;
use tally_store::{Database, Leader, LeaderWatch, Store, StoreError, testing};
use tokio::time::timeout;

use crate::fixture::{Fixture, saved, worker};

async fn write(store: &Store, name: &str) -> Result<(), StoreError> {
    let changes = Changes { workers: vec![worker(1, name)], ..Changes::default() };
    store.commit(&changes, &Default::default()).await
}

/// The leader's writer stays connected, and it has yet to notice.
async fn cut_lock(database: &Database) {
    let sql = "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    assert_eq!(testing::execute(database, sql).await, 1);
}

/// Makes each write of a worker take a while, and returns when one is under way.
async fn slow_write(fixture: &Fixture) -> impl Future<Output = Result<(), StoreError>> {
    let trigger = "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(2); RETURN NEW; END';
        CREATE TRIGGER dawdle BEFORE INSERT ON workers FOR EACH ROW EXECUTE FUNCTION dawdle()";
    testing::execute(&fixture.database, trigger).await;
    let mut writing = Box::pin(write(&fixture.store, "in flight"));
    let sleeping = "SELECT 1 FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event = 'PgSleep'";
    let under_way = async { while testing::execute(&fixture.database, sleeping).await == 0 {} };
    tokio::select! {
        written = &mut writing => panic!("it did not dawdle: {written:?}"),
        () = under_way => writing,
    }
}

#[tokio::test]
async fn a_leader_that_has_lost_only_its_lock_cannot_write_beside_its_successor() {
    let fixture = Fixture::postgres().await;
    cut_lock(&fixture.database).await;
    let successor = Store::open(fixture.database.clone()).await.unwrap();
    assert!(matches!(write(&fixture.store, "late").await, Err(StoreError::Deposed)));
    assert!(matches!(fixture.store.reconnect().await, Err(StoreError::InUse(_))));
    assert_eq!(saved(&successor).await.workers, []);

    // Whoever waits for the lock gets it as soon as it is free.
    let (reconnected, ()) = tokio::join!(fixture.store.reconnect(), successor.close());
    reconnected.unwrap();
    write(&fixture.store, "again").await.unwrap();
}

#[tokio::test]
async fn a_successor_sees_the_write_that_was_under_way() {
    let fixture = Fixture::postgres().await;
    let writing = slow_write(&fixture).await;
    cut_lock(&fixture.database).await;
    let taking_over = async { saved(&Store::open(fixture.database.clone()).await.unwrap()).await };
    let (written, seen) = tokio::join!(writing, taking_over);
    written.unwrap();
    assert_eq!(seen.workers.len(), 1);
}

#[tokio::test]
async fn a_leader_that_stops_within_a_transaction_is_cut_off() {
    let mut fixture = Fixture::postgres().await;
    fixture.store.close().await;
    fixture.store = Store::lead(fixture.database.clone(), Some("a:1".into())).await.unwrap();
    let stopped = slow_write(&fixture).await;
    cut_lock(&fixture.database).await;
    let opening = timeout(Duration::from_secs(60), Store::open(fixture.database.clone()));
    let successor = opening.await.expect("the fence was never let go").unwrap();
    assert!(stopped.await.is_err());
    assert_eq!(saved(&successor).await.workers, []);
}

#[tokio::test]
async fn a_leader_that_stops_within_a_statement_is_cut_off_too() {
    let fixture = Fixture::postgres().await;
    fixture.store.close().await;
    let _frozen = testing::hang_in_a_statement(&fixture.database).await;
    let leading = Store::lead(fixture.database.clone(), Some("b:1".into()));
    timeout(Duration::from_secs(60), leading).await.expect("the fence was never let go").unwrap();
}

#[tokio::test]
async fn a_leader_that_has_missed_a_whole_term_does_not_carry_on() {
    let mut fixture = Fixture::postgres().await;
    fixture.store.close().await;
    fixture.store = Store::lead(fixture.database.clone(), Some("a:1".into())).await.unwrap();
    cut_lock(&fixture.database).await;
    fixture.store.disconnected().await;
    fixture.store.reconnect().await.unwrap();

    cut_lock(&fixture.database).await;
    Store::open(fixture.database.clone()).await.unwrap().close().await;
    fixture.store.disconnected().await;
    assert!(matches!(fixture.store.reconnect().await, Err(StoreError::Deposed)));
}

#[tokio::test]
async fn an_idle_leader_notices_that_its_lock_is_gone_and_a_standby_sees_who_leads() {
    let fixture = Fixture::postgres().await;
    let mut watch = LeaderWatch::new(fixture.database.clone());
    assert_eq!(watch.leader().await.unwrap(), Some(Leader { epoch: 1, address: None }));
    cut_lock(&fixture.database).await;
    assert_eq!(watch.leader().await.unwrap(), None);
    timeout(Duration::from_secs(60), fixture.store.disconnected()).await.unwrap();
    assert!(!fixture.store.leads());
    let _successor = Store::lead(fixture.database.clone(), Some("b:1".into())).await.unwrap();
    let expected = Leader { epoch: 2, address: Some("b:1".into()) };
    assert_eq!(watch.leader().await.unwrap(), Some(expected));
}
