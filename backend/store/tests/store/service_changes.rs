//! Targets, the runs of tasks, and notifications.

use tally_model::record::Changes;
use tally_model::{JobId, JobState, ProjectId, RunId};
use tally_store::{Channel, Cursor, NewTarget, Notification, ServiceChanges};

use crate::fixture::{AWKWARD, Fixture, attempt, path, saved, time};

on_both_databases!(
    targets_keep_their_order_and_their_first_meaning,
    rows_fail_with_the_changes_that_they_come_with,
    only_a_triggered_run_is_the_last_of_its_task,
    notifications_wait_on_their_channel_by_time,
);

async fn commit(fixture: &Fixture, service_changes: ServiceChanges) {
    fixture.store.commit(&Changes::default(), &service_changes).await.unwrap();
}

fn target(run: i64, attribute: &str, job: Option<i64>) -> NewTarget {
    NewTarget {
        run: RunId(run),
        attribute: attribute.into(),
        derivation: job.is_none().then(|| path(1, "a.drv")),
        outputs: [("out".into(), path(2, "a"))].into(),
        job: job.map(JobId),
        left_out: None,
    }
}

async fn targets_keep_their_order_and_their_first_meaning(fixture: &Fixture) {
    let store = &fixture.store;
    fixture.add_run(1, "p", 1..=1).await;
    for targets in [
        vec![target(1, "z", Some(1)), target(1, AWKWARD, None), target(2, "other", None)],
        vec![target(1, "z", None), target(1, "a", None)],
        vec![NewTarget { left_out: Some("why".into()), ..target(1, "mac", None) }],
    ] {
        commit(fixture, ServiceChanges { targets, ..ServiceChanges::default() }).await;
    }
    let first = store.targets(RunId(1), Cursor { after: None, limit: 2 }).await.unwrap();
    let rest = store.targets(RunId(1), Cursor { after: first.next, limit: 100 }).await.unwrap();
    let all: Vec<_> = first.items.iter().chain(&rest.items).collect();
    let found: Vec<_> = all.iter().map(|it| (it.attribute.as_str(), it.state)).collect();
    let done = JobState::Succeeded;
    assert_eq!(
        found,
        [("z", JobState::Blocked), (AWKWARD, done), ("a", done), ("mac", JobState::Skipped)]
    );
    assert_eq!((all[2].left_out.as_deref(), all[3].left_out.as_deref()), (None, Some("why")));
    assert_eq!((&all[0].derivation, &all[1].derivation), (&None, &Some(path(1, "a.drv"))));
    assert_eq!((&all[1].outputs["out"], rest.next), (&path(2, "a"), None));
    let known = store.known_targets(RunId(1), &["other", AWKWARD, "b"]).await.unwrap();
    assert_eq!(known, [AWKWARD]);
}

async fn rows_fail_with_the_changes_that_they_come_with(fixture: &Fixture) {
    let new_attempts = vec![attempt(1, 1, 1), attempt(1, 2, 1)];
    let service_changes =
        ServiceChanges { targets: vec![target(1, "a", None)], ..ServiceChanges::default() };
    let clashing = Changes { new_attempts, ..Changes::default() };
    assert!(fixture.store.commit(&clashing, &service_changes).await.is_err());
    saved(&fixture.store).await;
    assert_eq!(fixture.store.targets(RunId(1), Cursor::first(100)).await.unwrap().items, []);
}

async fn only_a_triggered_run_is_the_last_of_its_task(fixture: &Fixture) {
    let store = &fixture.store;
    for run in 1..=3 {
        fixture.add_run(run, "p", run..=run).await;
    }
    commit(
        fixture,
        ServiceChanges {
            triggered: [1, 2].map(|id| (RunId(id), Default::default())).into(),
            ..ServiceChanges::default()
        },
    )
    .await;
    let last = async |name: &str| {
        store
            .last_turn(&tally_store::TaskKey { project: ProjectId(1), name: name.into() })
            .await
            .unwrap()
    };
    assert_eq!(last(AWKWARD).await.map(|run| run.id), Some(RunId(2)));
    assert_eq!(last("another").await, None);
    assert_eq!(store.triggered_run(RunId(2)).await.unwrap(), last(AWKWARD).await);
    assert_eq!(store.triggered_run(RunId(3)).await.unwrap(), None);
}

async fn notifications_wait_on_their_channel_by_time(fixture: &Fixture) {
    let waiting = async |channel| fixture.store.notifications(channel, 9).await.unwrap();
    let new_notifications = [(1, Channel::Webhook), (2, Channel::Webhook), (3, Channel::Program)]
        .map(|(run, channel)| (RunId(run), channel, time(run)));
    commit(
        fixture,
        ServiceChanges { new_notifications: new_notifications.into(), ..ServiceChanges::default() },
    )
    .await;
    let [first, second] = waiting(Channel::Webhook).await.try_into().unwrap();
    assert_eq!((first.run, first.failures, first.due_at), (RunId(1), 0, time(1)));

    let later = Notification { failures: 1, due_at: time(9), ..first };
    let service_changes = ServiceChanges {
        postponed_notifications: vec![later],
        finished_notifications: vec![waiting(Channel::Program).await[0].id],
        ..ServiceChanges::default()
    };
    commit(fixture, service_changes).await;
    assert_eq!(waiting(Channel::Webhook).await, [second, later]);
    assert_eq!(waiting(Channel::Program).await, []);
}
