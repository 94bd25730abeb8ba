//! What operators decide: reservations, standings, terms and settings.

use std::collections::BTreeMap;

use tally_model::record::{
    AdminState, Admission, Changes, ReservationRecord, RunStatus, Terms, UnconfirmedRecord,
    WorkerRecord,
};
use tally_model::{AttemptId, Identity, JobId, ProjectId, ReservationId, RunId, UserId, WorkerId};
use tally_store::{Scope, ServiceChanges};

use crate::fixture::{AWKWARD, Fixture, saved, staged, time, worker};

on_both_databases!(
    a_reservation_comes_back_until_it_ends_and_keeps_its_id,
    a_standing_comes_back_as_it_was_last_stored,
    terms_come_back_as_they_were_last_stored,
    a_setting_is_replaced_and_forgotten_with_its_commit,
);

async fn a_reservation_comes_back_until_it_ends_and_keeps_its_id(fixture: &Fixture) {
    let reservation = |id, worker: Option<i64>, count: Option<u32>| ReservationRecord {
        id: ReservationId(id),
        project: ProjectId(1),
        project_name: AWKWARD.into(),
        worker: worker.map(WorkerId),
        resource: count.map(|count| (AWKWARD.into(), count)),
        until: time(id),
        ended: false,
    };
    let all = vec![reservation(1, Some(1), None), reservation(2, None, Some(u32::MAX))];
    fixture.commit(Changes { reservations: all.clone(), ..Changes::default() }).await;
    assert_eq!(saved(&fixture.store).await.reservations, all);

    let reservations = vec![ReservationRecord { ended: true, ..all[1].clone() }];
    fixture.commit(Changes { reservations, ..Changes::default() }).await;
    let saved = saved(&fixture.reopen().await).await;
    assert_eq!((&saved.reservations[..], saved.last_ids.reservation), (&all[..1], 2));
}

async fn a_standing_comes_back_as_it_was_last_stored(fixture: &Fixture) {
    let unconfirmed = UnconfirmedRecord {
        attempt: AttemptId(3),
        job: JobId(4),
        project: ProjectId(5),
        cores: 2,
        declared_bytes: 9,
        resources: [("gpu".into(), 2)].into(),
        indices: [("gpu".into(), vec![0, 3])].into(),
        since: time(6),
    };
    let paused = AdminState {
        labels: Default::default(),
        admission: Admission::Paused,
        note: Some(AWKWARD.into()),
        projects: [(ProjectId(5), AWKWARD.into())].into(),
        resources: [("gpu".into(), 4)].into(),
        unconfirmed: vec![unconfirmed],
        last_grant: (2, 7),
        process: Some((2, u32::MAX)),
    };
    for admin_state in [AdminState::default(), paused, AdminState::default()] {
        let workers = vec![WorkerRecord { admin_state, ..worker(1, "w") }];
        fixture.commit(Changes { workers: workers.clone(), ..Changes::default() }).await;
        assert_eq!(saved(&fixture.store).await.workers, workers);
    }
}

async fn terms_come_back_as_they_were_last_stored(fixture: &Fixture) {
    let store = &fixture.store;
    fixture.commit(staged(1, store.add_project("p", None).await.unwrap(), 1..=1)).await;
    let sponsor = Some(Identity::User(UserId(7)));
    for terms in
        [Terms { priority: -100, cohort: true, sponsor, by_superuser: true }, Terms::default()]
    {
        let runs = vec![(RunId(1), RunStatus { terms, ..RunStatus::default() })];
        fixture.commit(Changes { runs, ..Changes::default() }).await;
        assert_eq!(saved(store).await.runs[0].status.terms, terms);
        let shown = store.run(&Scope::All, RunId(1)).await.unwrap().unwrap();
        assert_eq!((shown.terms.priority, shown.terms.cohort), (terms.priority, terms.cohort));
    }
}

async fn a_setting_is_replaced_and_forgotten_with_its_commit(fixture: &Fixture) {
    let commit = async |changes: Changes, settings: &[(&str, Option<&str>)]| {
        let settings = settings.iter().map(|&(key, value)| (key.into(), value.map(Into::into)));
        let service_changes =
            ServiceChanges { settings: settings.collect(), ..ServiceChanges::default() };
        fixture.store.commit(&changes, &service_changes).await
    };
    let first = [("a", Some("1")), (AWKWARD, Some("2"))];
    commit(staged(1, ProjectId(1), 1..=1), &first).await.unwrap();
    let second = [("a", None), (AWKWARD, Some(AWKWARD)), ("absent", None)];
    commit(Changes::default(), &second).await.unwrap();
    // That run is there already.
    commit(staged(1, ProjectId(1), 1..=1), &[("b", Some("3"))]).await.unwrap_err();
    let expected = BTreeMap::from([(AWKWARD.into(), AWKWARD.into())]);
    assert_eq!(fixture.reopen().await.settings().await.unwrap(), expected);
}
