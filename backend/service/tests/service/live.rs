//! Feeds for open boards, and what boards are told of the scheduler's faults.

use std::sync::atomic::{AtomicBool, Ordering};

use tally_protocol::api::{ErrorCode, Role};
use tally_rules::{Bound, Policy, Reads, Rule, Score};
use tally_service::MAX_FEEDS;

use crate::farm::{Farm, chain, code, eventually, soon, waiting};
use crate::worker::Worker;

#[tokio::test]
async fn feeds_are_bounded_and_a_closed_one_frees_its_place() {
    let farm = Farm::on_sqlite().await;
    let open = || farm.service.feed(&farm.admin, None, None);
    let mut feeds = Vec::new();
    for _ in 0..MAX_FEEDS {
        feeds.push(open().await.unwrap());
    }
    assert_eq!(code(open().await), Some(ErrorCode::Unavailable));
    feeds.pop();
    assert_eq!(code(open().await), None);
}

#[tokio::test]
async fn a_feed_waits_between_turns_and_ends_with_its_token() {
    let farm = Farm::on_sqlite().await;
    let issued = farm.issue(Role::Viewer, &["default"]).await.unwrap();
    let viewer = farm.service.authenticate(&issued.secret).unwrap();
    let mut feed = farm.service.feed(&viewer, None, None).await.unwrap();
    soon(feed.next()).await.unwrap();
    let turn = waiting(feed.next()).await;
    farm.service.revoke_token(&farm.admin, issued.token.id).await.unwrap();
    assert_eq!(code(soon(turn).await), Some(ErrorCode::Unauthenticated));
}

#[tokio::test]
async fn a_failed_commit_is_told_to_all_and_its_words_to_superusers() {
    let farm = Farm::on_sqlite().await;
    let member = farm.caller(Role::Member, &["default"]).await;
    let incident = |caller| farm.service.incident(caller).unwrap();
    assert_eq!(incident(&farm.admin), None);
    farm.submit(chain(1)).await;
    farm.sql("ALTER TABLE attempts RENAME TO mislaid").await;
    Worker::new(&farm, "w").call(10.0).await.unwrap_err();

    eventually(async || incident(&member).is_some()).await;
    let told = incident(&member).unwrap();
    assert_eq!((told.is_panic, told.ended_at, told.detail), (false, None, None));
    assert!(incident(&farm.admin).unwrap().detail.unwrap().contains("attempts"));
    farm.sql("ALTER TABLE mislaid RENAME TO attempts").await;
    eventually(async || incident(&member).unwrap().ended_at.is_some()).await;
}

#[tokio::test]
async fn a_panic_is_told_with_its_message_and_scheduling_goes_on() {
    static HAS_PANICKED: AtomicBool = AtomicBool::new(false);
    static BRITTLE: Rule = Rule {
        name: "BrittleRule",
        description: "Panics the first time.",
        bound: Bound::Monotone,
        reads: Reads::Basics,
        score: |_, _, _| {
            assert!(HAS_PANICKED.swap(true, Ordering::Relaxed), "it snapped");
            Score::ZERO
        },
    };
    let farm = Farm::configured(|config| {
        config.live.policies.push(Policy::new("brittle").with(&BRITTLE));
        config.live.policy = Some("brittle".into());
    })
    .await;
    farm.submit(chain(1)).await;
    let mut worker = Worker::new(&farm, "w");
    worker.call(10.0).await.unwrap_err();

    let incident = || farm.service.incident(&farm.admin).unwrap();
    eventually(async || incident().is_some() && farm.service.health().is_ok()).await;
    let told = incident().unwrap();
    assert!(told.is_panic && told.ended_at.is_some());
    assert_eq!(told.detail.unwrap(), "the scheduler panicked: it snapped");
    worker.take().await;
}
