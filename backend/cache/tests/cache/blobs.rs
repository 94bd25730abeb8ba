use std::path::Path;
use std::{fs, io};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, future, stream};
use sha2::{Digest as _, Sha256};
use tally_cache::{Cache, CacheError};
use tally_model::{Blob, Digest};
use tokio::sync::oneshot;

use crate::{LIMITS, open};

fn digest(content: &[u8]) -> Digest {
    Digest(Sha256::digest(content).into())
}

fn pieces(content: &[u8]) -> impl Stream<Item = io::Result<Bytes>> {
    stream::iter(content.chunks(1000).map(Bytes::copy_from_slice).map(Ok))
}

async fn read(cache: &Cache, digest: Digest) -> Option<Vec<u8>> {
    let (bytes, content) = cache.get(digest).await.unwrap()?;
    let content = content.try_collect::<Vec<_>>().await.unwrap().concat();
    assert_eq!(content.len() as u64, bytes);
    Some(content)
}

fn count_files(path: &Path) -> usize {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| count_files(&entry.unwrap().path())).sum(),
        Err(_) => 1,
    }
}

/// Runs an upload that stalls after its first piece, and returns it unfinished.
async fn stalled_upload(cache: &Cache) -> impl Future {
    let (stalled, has_stalled) = oneshot::channel();
    let stall = stream::once(async {
        stalled.send(()).unwrap();
        future::pending().await
    });
    let mut upload = Box::pin(cache.put(digest(b"whole"), pieces(b"who").chain(stall)));
    tokio::select! {
        result = &mut upload => panic!("the upload ended: {result:?}"),
        _ = has_stalled => upload,
    }
}

#[tokio::test]
async fn content_from_empty_to_the_limit_survives_reopening() {
    let (directory, cache) = open();
    for bytes in [0, 1, LIMITS.max_blob_bytes] {
        let content: Vec<_> = (0..bytes).map(|index| (index % 251) as u8).collect();
        let digest = digest(&content);
        assert_eq!(cache.put(digest, pieces(&content)).await.unwrap(), Blob { digest, bytes });
        let reopened = Cache::open(directory.path(), LIMITS).unwrap();
        assert_eq!(read(&reopened, digest).await, Some(content));
    }
}

#[tokio::test]
async fn sizes_come_in_the_order_asked() {
    let (_directory, cache) = open();
    cache.put(digest(b"here"), pieces(b"here")).await.unwrap();
    let sizes = cache.sizes(vec![digest(b"absent"), digest(b"here")]).await.unwrap();
    assert_eq!(sizes, [None, Some(4)]);
    assert_eq!(read(&cache, digest(b"absent")).await, None);
}

#[tokio::test]
async fn a_mismatching_upload_leaves_nothing_and_harms_nothing() {
    let (directory, cache) = open();
    cache.put(digest(b"right"), pieces(b"right")).await.unwrap();
    let error = cache.put(digest(b"right"), pieces(b"wrong")).await.unwrap_err();
    assert!(matches!(error, CacheError::Mismatch { actual, .. } if actual == digest(b"wrong")));
    assert_eq!(read(&cache, digest(b"right")).await.unwrap(), b"right");
    assert_eq!(count_files(directory.path()), 1);
}

#[tokio::test]
async fn an_endless_upload_is_refused_at_the_limit_and_leaves_nothing() {
    let (directory, cache) = open();
    let endless = stream::repeat(Bytes::from(vec![0; 4096])).map(Ok);
    let error = cache.put(digest(b""), endless).await.unwrap_err();
    assert!(error.to_string().contains("at most 1 MiB"), "{error}");
    assert_eq!(count_files(directory.path()), 0);
}

#[tokio::test]
async fn a_broken_upload_leaves_nothing() {
    let (directory, cache) = open();
    let broken = pieces(b"all").chain(stream::iter([Err(io::ErrorKind::ConnectionReset.into())]));
    let error = cache.put(digest(b"all"), broken).await.unwrap_err();
    assert!(matches!(error, CacheError::Interrupted(_)));
    assert_eq!(count_files(directory.path()), 0);
}

#[tokio::test]
async fn an_upload_is_invisible_until_it_ends_and_gone_once_dropped() {
    let (directory, cache) = open();
    let upload = stalled_upload(&cache).await;
    assert_eq!(count_files(directory.path()), 1);
    assert_eq!(read(&cache, digest(b"whole")).await, None);
    drop(upload);
    assert_eq!(count_files(directory.path()), 0);
}

#[tokio::test]
async fn opening_removes_what_a_crash_left() {
    let (directory, cache) = open();
    std::mem::forget(stalled_upload(&cache).await);
    assert_eq!(count_files(directory.path()), 1);
    Cache::open(directory.path(), LIMITS).unwrap();
    assert_eq!(count_files(directory.path()), 0);
}

#[tokio::test]
async fn simultaneous_uploads_of_one_blob_all_succeed() {
    let (directory, cache) = open();
    let content = vec![7; 50_000];
    let uploads = (0..8).map(|_| cache.put(digest(&content), pieces(&content)));
    future::try_join_all(uploads).await.unwrap();
    assert_eq!(read(&cache, digest(&content)).await, Some(content));
    assert_eq!(count_files(directory.path()), 1);
}
