//! Store paths, and the builds of derivations.

use std::sync::Arc;

use serde_json::{from_value, json};
use tally_model::nix::{Origin, PathInfo};
use tally_model::record::{Changes, JobDefinition, JobStatus};
use tally_model::{Blob, Digest, JobId, ProjectId, RunId};
use tally_store::{Nar, NewPath, Scope, StoredPath};

use crate::fixture::{Fixture, attempt, path};

on_both_databases!(
    any_number_of_paths_is_found_again,
    the_first_copy_of_a_path_stays,
    an_offer_gives_way_to_a_nar_and_never_replaces_one,
    the_last_build_of_a_derivation_depends_on_the_scope,
);

/// Odd ones are inline, and every third is a derivation.
fn new_path(number: u32) -> NewPath<u32> {
    let info = PathInfo {
        path: path(number, "a"),
        nar_hash: Digest([1; 32]),
        nar_bytes: 8,
        references: vec![path(0, "b")],
        deriver: None,
        ca: None,
        signatures: Vec::new(),
    };
    NewPath {
        info,
        file: Blob { digest: Digest([2; 32]), bytes: 5 << 32 },
        content: (!number.is_multiple_of(2)).then(|| vec![0, 0xFF, number as u8]),
        summary: number.is_multiple_of(3).then_some(number),
    }
}

fn stored(new: &NewPath<u32>) -> StoredPath {
    let nar = if new.content.is_some() { Nar::Inline(new.file) } else { Nar::Blob(new.file) };
    StoredPath { info: new.info.clone(), nar }
}

async fn any_number_of_paths_is_found_again(fixture: &Fixture) {
    let new: Vec<_> = (0..700).map(new_path).collect();
    fixture.store.add_paths(&new, &[]).await.unwrap();
    let store = fixture.reopen().await;
    let asked: Vec<_> = (0..703).map(|number| path(number, "a")).collect();

    let hashes: Vec<_> = asked.iter().map(|path| path.hash_part()).collect();
    let mut found = store.paths(&hashes).await.unwrap();
    found.sort_by_key(|found| found.info.path.clone());
    assert_eq!(found, new.iter().map(stored).collect::<Vec<_>>());
    assert_eq!(store.summaries::<u32>(&asked[1..5]).await.unwrap(), [3]);
    let files = store.inline_files(&asked[..3]).await.unwrap();
    assert_eq!(files, [(hashes[1].into(), vec![0, 0xFF, 1])]);
}

async fn the_first_copy_of_a_path_stays(fixture: &Fixture) {
    let (first, second) = (new_path(1), NewPath { content: None, ..new_path(1) });
    fixture.store.add_paths(&[first.clone(), second.clone()], &[]).await.unwrap();
    fixture.store.add_paths(&[second], &[]).await.unwrap();
    let found = fixture.store.paths(&[first.info.path.hash_part()]).await.unwrap();
    assert_eq!(found, [stored(&first)]);
}

async fn an_offer_gives_way_to_a_nar_and_never_replaces_one(fixture: &Fixture) {
    let (store, new) = (&fixture.store, [1, 2, 3].map(new_path));
    let [held, mirrored, lost] = new.each_ref().map(|new| new.info.path.clone());
    let hashes = [&held, &mirrored, &lost].map(|path| path.hash_part());
    let origin = Origin { upstream: "up".into(), file: "nar/a".into(), compression: "xz".into() };
    store.add_paths(&new[..1], &[]).await.unwrap();
    store.add_offers(&new.each_ref().map(|new| (&new.info, &origin))).await.unwrap();
    assert_eq!(store.paths(&hashes[1..2]).await.unwrap()[0].nar, Nar::Upstream(origin));

    store.add_paths::<u32>(&[], &[held.clone(), mirrored.clone(), lost.clone()]).await.unwrap();
    assert_eq!(store.wanted_paths("", 9).await.unwrap(), hashes[1..]);
    assert_eq!(store.wanted_paths(hashes[1], 9).await.unwrap(), hashes[2..]);
    store.add_paths(&new[1..2], &[]).await.unwrap();
    for path in [&held, &mirrored, &lost] {
        store.delete_offer(path).await.unwrap();
    }
    let mut found = store.paths(&hashes).await.unwrap();
    found.sort_by_key(|found| found.info.path.clone());
    assert_eq!(found, [stored(&new[0]), stored(&new[1])]);
    assert!(store.wanted_paths("", 9).await.unwrap().is_empty());
}

async fn the_last_build_of_a_derivation_depends_on_the_scope(fixture: &Fixture) {
    for (run, project) in (1..).zip(["a", "b", "c", "d"]) {
        fixture.add_run(run, project, run..=run).await;
    }
    let derivation = path(1, "a.drv");
    let build = json!({
        "name": "a", "package": "a", "requirements": {"ability": "builds", "cores": 1},
        "work": {"derivation": {"derivation": derivation, "outputs": {}}},
    });
    let build: Arc<JobDefinition> = Arc::new(from_value(build).unwrap());
    let tried = JobStatus { attempts: 1, ..JobStatus::default() };
    let changes = Changes {
        replanned_jobs: [1, 2, 4].map(|job| (JobId(job), build.clone(), Vec::new())).into(),
        shared_jobs: vec![(RunId(3), JobId(1))],
        jobs: vec![(JobId(1), tried.clone()), (JobId(2), tried)],
        new_attempts: vec![attempt(7, 1, 1), attempt(8, 2, 1)],
        ..Changes::default()
    };
    fixture.commit(changes).await;
    let only = |project| Scope::Only([ProjectId(project)].into());
    for (scope, last) in
        [(Scope::All, Some(2)), (only(1), Some(1)), (only(3), Some(1)), (only(4), None)]
    {
        let found = fixture.store.last_build(&scope, &derivation).await.unwrap();
        assert_eq!(found, last.map(|job| (JobId(job), 1)), "{scope:?}");
    }
}
