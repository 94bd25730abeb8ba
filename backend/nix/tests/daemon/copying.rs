//! Closures on their way between real stores and the farm.

use std::slice::from_ref;

use tally_model::AttemptId;
use tally_model::nix::StorePath;
use tally_nix::copy::{Amount, CopyError, Progress, derivation_text, pull, pull_signed, push};
use tally_nix::signing::SecretKey;
use tally_nix::testing::{Store, each_nix, newest_nix};
use tally_protocol::nix::Uploader;

use crate::farm::{Farm, Fault};
use crate::{built, connect, unknown_path};

/// Too much for every buffer on the way, even when compressed.
const NOISE: &str = r#"build "noise" "head -c 12000000 /dev/urandom > $out" { }"#;

/// An expression for `link-LENGTH`, whose output refers to itself and to the link below.
fn chain(length: u32) -> String {
    format!(
        r#"let link = n: build "link-${{toString n}}"
             "echo $out ${{if n == 1 then "" else link (n - 1)}} > $out" {{ }};
           in link {length}"#
    )
}

async fn push_one(store: &Store, farm: &Farm, path: &StorePath) -> Result<Amount, CopyError> {
    push(&mut connect(store).await, &farm.client, from_ref(path), None, |_| {}).await
}

#[tokio::test]
async fn only_what_the_other_side_lacks_is_moved() {
    for nix in each_nix() {
        let (from, to, farm) = (nix.fresh_store(), nix.fresh_store(), Farm::start().await);
        let (middle, top) = (built(&from, &chain(2)).await, built(&from, &chain(4)).await);
        let lower = push_one(&from, &farm, &middle).await.unwrap();
        let upper = push_one(&from, &farm, &top).await.unwrap();
        assert_eq!((lower.paths, upper.paths), (2, 2));
        assert_eq!(farm.names(), ["link-1", "link-2", "link-3", "link-4"]);
        farm.requests();
        assert_eq!(push_one(&from, &farm, &top).await.unwrap(), Amount::default());
        assert_eq!(farm.requests(), ["missing"]);

        let mut store = connect(&to).await;
        for (root, amount) in [(&middle, lower), (&top, upper), (&top, Amount::default())] {
            farm.requests();
            let moved = pull(&mut store, &farm.client, from_ref(root), |_| {}).await.unwrap();
            assert_eq!(moved, amount);
            assert_eq!(farm.requests().len(), if amount.paths == 0 { 0 } else { 2 });
        }
        to.run("nix-store", &["--verify", "--check-contents"]).await;
        assert_eq!(connect(&to).await.collect_garbage(u64::MAX).await.unwrap().paths, 0);
        store.close().await;
        assert_eq!(connect(&to).await.collect_garbage(u64::MAX).await.unwrap().paths, 4);
    }
}

#[tokio::test]
async fn a_path_without_the_signature_that_is_asked_for_is_not_pulled() {
    let (from, to) = (newest_nix().fresh_store(), newest_nix().fresh_store());
    let (farm, path) = (Farm::start().await, built(&from, &chain(1)).await);
    push_one(&from, &farm, &path).await.unwrap();
    let keys = [SecretKey::generate("farm-1").unwrap().public_key().clone()];
    let mut store = connect(&to).await;
    let pulled = pull_signed(&mut store, &farm.client, from_ref(&path), &keys, |_| {}).await;
    assert!(pulled.unwrap_err().to_string().contains(path.as_str()));
    assert!(!to.has(&path).await);
}

#[tokio::test]
async fn a_deep_graph_takes_few_questions_and_each_drv_can_be_read_alone() {
    for nix in each_nix() {
        let (store, farm) = (nix.fresh_store(), Farm::start().await);
        let top = store.instantiate(&chain(100)).await;
        assert_eq!(push_one(&store, &farm, &top).await.unwrap().paths, 100);
        assert_eq!(farm.requests(), [&["missing"; 7][..], &["paths"]].concat());
        let text = derivation_text(&farm.client, &top).await.unwrap();
        assert_eq!(text, std::fs::read(store.real_path(&top)).unwrap());
    }
}

#[tokio::test]
async fn an_attempts_small_outputs_cost_one_request_if_the_farm_has_the_rest() {
    let (store, farm) = (newest_nix().fresh_store(), Farm::start().await);
    let uploader =
        Uploader { attempt: Some(AttemptId(7)), ledger: Some("l".into()), ..Uploader::default() };
    let mut connection = connect(&store).await;
    let upload = "paths?attempt=7&ledger=l";
    for (length, requests) in [(2, &[upload, "missing", "missing", upload][..]), (3, &[upload])] {
        let outputs = [built(&store, &chain(length)).await];
        push(&mut connection, &farm.client, &outputs, Some(&uploader), |_| {}).await.unwrap();
        assert_eq!(farm.requests(), requests);
    }
    assert_eq!(farm.names(), ["link-1", "link-2", "link-3"]);
}

#[tokio::test]
async fn progress_runs_from_nothing_to_all_in_steps() {
    let (nix, farm) = (newest_nix(), Farm::start().await);
    let (from, to) = (nix.fresh_store(), nix.fresh_store());
    let roots = [built(&from, NOISE).await];
    let (mut source, mut target) = (connect(&from).await, connect(&to).await);
    // As a task, since callers need these futures to be Send.
    let copy = tokio::spawn(async move {
        let (mut up, mut down) = (Vec::new(), Vec::new());
        push(&mut source, &farm.client, &roots, None, |step| up.push(step)).await.unwrap();
        pull(&mut target, &farm.client, &roots, |step| down.push(step)).await.unwrap();
        [up, down]
    });
    let total = Amount { paths: 1, bytes: 12_000_112 };
    for steps in copy.await.unwrap() {
        assert_eq!(steps[0], Progress { done: Amount::default(), total });
        assert_eq!(steps.last(), Some(&Progress { done: total, total }));
        assert!(steps.len() > 40 && steps.is_sorted_by_key(|step| step.done.bytes));
    }
}

#[tokio::test]
async fn a_copy_that_the_farm_spoils_can_be_repeated_on_the_same_connection() {
    for nix in each_nix() {
        let (from, to, farm) = (nix.fresh_store(), nix.fresh_store(), Farm::start().await);
        let roots = [built(&from, NOISE).await];
        let mut store = connect(&from).await;
        farm.set_fault(Some(Fault::NoUploads));
        let error = push(&mut store, &farm.client, &roots, None, |_| {}).await.unwrap_err();
        assert!(error.is_transient(), "{error}");
        farm.set_fault(None);
        push(&mut store, &farm.client, &roots, None, |_| {}).await.unwrap();

        let mut store = connect(&to).await;
        for (fault, words) in [
            (Fault::Unavailable, "not now"),
            (Fault::Truncated, "-noise is refused: its NAR is truncated"),
            (Fault::Corrupt, "-noise is refused: its NAR has the hash"),
        ] {
            farm.set_fault(Some(fault));
            let error = pull(&mut store, &farm.client, &roots, |_| {}).await.unwrap_err();
            assert!(error.is_transient() && error.to_string().contains(words), "{error}");
            assert!(!to.has(&roots[0]).await);
        }
        farm.set_fault(None);
        pull(&mut store, &farm.client, &roots, |_| {}).await.unwrap();
        assert!(to.has(&roots[0]).await);
    }
}

#[tokio::test]
async fn a_path_that_nobody_has_is_named() {
    let (store, farm) = (newest_nix().fresh_store(), Farm::start().await);
    let error = push_one(&store, &farm, &unknown_path()).await.unwrap_err();
    assert!(matches!(error, CopyError::NotInStore(path) if path == unknown_path()));
    let error = pull(&mut connect(&store).await, &farm.client, &[unknown_path()], |_| {}).await;
    assert!(matches!(error, Err(CopyError::NotInCache(path)) if path == unknown_path()));
}
