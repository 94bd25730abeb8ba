//! The cache in a bucket of a real S3 server, which `./check` starts.

use std::io;

use bytes::Bytes;
use futures_util::{TryStreamExt, stream};
use sha2::{Digest as _, Sha256};
use tally_cache::{Bucket, BucketConfig, Cache, CacheError, Item, Limits};
use tally_model::{AttemptId, Digest};
use tempfile::TempDir;

const ATTEMPT: AttemptId = AttemptId(1234);

fn config() -> BucketConfig {
    BucketConfig {
        virtual_host: false,
        session_token: None,
        url: Some("s3://tally/some/folder".into()),
        endpoint: Some(std::env::var("TALLY_TEST_S3").expect("run this through ./check")),
        region: None,
        access_key_id: "tally".into(),
        secret_key: Some("only-for-tests".into()),
    }
}

/// Two services' caches, on one new folder.
async fn pair() -> [(TempDir, Cache); 2] {
    let directories = [(); 2].map(|()| TempDir::new().unwrap());
    let farm = directories[0].path().file_name().unwrap().to_str().unwrap();
    let bucket = Bucket::open(&config(), farm).await.unwrap();
    let limits = Limits { max_blob_bytes: 1 << 30, max_log_bytes: 1 << 20 };
    directories.map(|directory| {
        let cache = Cache::open(directory.path(), limits).unwrap().in_bucket(bucket.clone());
        (directory, cache)
    })
}

async fn listed(cache: &Cache) -> Vec<(Item, u64)> {
    cache.list().map_ok(|(item, bytes, _)| (item, bytes)).try_collect().await.unwrap()
}

#[tokio::test]
async fn what_one_service_stores_the_other_reads_lists_and_deletes() {
    let [(directory, one), (_other_directory, other)] = pair().await;
    // The last takes several parts.
    for bytes in [0, 5, 20_000_000] {
        let content = Bytes::from_iter((0..bytes).map(|at: u64| (at % 251) as u8));
        let digest = Digest(Sha256::digest(&content).into());
        one.put(digest, stream::iter([io::Result::Ok(content.clone())])).await.unwrap();
        assert_eq!(other.sizes(vec![Digest([0; 32]), digest]).await.unwrap(), [None, Some(bytes)]);
        let (_, pieces) = other.get(digest).await.unwrap().unwrap();
        assert!(pieces.map_ok(Vec::from).try_concat().await.unwrap() == content);
        if bytes > 0 {
            let (_, part) = other.get_part(digest, Some(1..bytes - 1)).await.unwrap().unwrap();
            let part = part.map_ok(Vec::from).try_concat().await.unwrap();
            assert!(part == content[1..content.len() - 1]);
        }
        assert_eq!(listed(&other).await, [(Item::Blob(digest), bytes)]);
        other.delete(vec![Item::Blob(digest), Item::Log(ATTEMPT)]).await.unwrap();
        assert!(one.get(digest).await.unwrap().is_none());
    }
    assert_eq!(directory.path().join("incoming").read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_successor_goes_on_from_the_last_copy_of_a_log_and_the_deposed_cannot_shorten_it() {
    let [(_old_directory, old), (_new_directory, new)] = pair().await;
    old.append_log(ATTEMPT, 0, "one ".into()).await.unwrap();
    old.flush_logs().await.unwrap();
    old.append_log(ATTEMPT, 4, "two ".into()).await.unwrap();
    assert_eq!(new.read_log(ATTEMPT, 1, 99).await.unwrap(), b"ne ");
    assert_eq!(new.append_log(ATTEMPT, 8, "three".into()).await.unwrap().bytes, 4);
    new.append_log(ATTEMPT, 4, "two three".into()).await.unwrap();
    new.save_log(ATTEMPT).await.unwrap();
    old.save_log(ATTEMPT).await.unwrap();
    assert_eq!(listed(&new).await, [(Item::Log(ATTEMPT), 13)]);
}

#[tokio::test]
async fn a_wrong_key_is_found_at_the_start_and_not_shown() {
    let wrong = BucketConfig { secret_key: Some("hunter2".into()), ..config() };
    let error = Bucket::open(&wrong, "farm").await.unwrap_err();
    assert!(matches!(error, CacheError::Bucket(_)) && !error.to_string().contains("hunter2"));
}
