use futures_util::future;
use tally_cache::Cache;
use tally_model::AttemptId;

use crate::open;

const ATTEMPT: AttemptId = AttemptId(12_345);

async fn append(cache: &Cache, offset: u64, text: &'static str) -> (u64, bool) {
    let length = cache.append_log(ATTEMPT, offset, text.into()).await.unwrap();
    (length.bytes, length.full)
}

async fn read(cache: &Cache, offset: u64, max_bytes: usize) -> String {
    String::from_utf8(cache.read_log(ATTEMPT, offset, max_bytes).await.unwrap()).unwrap()
}

#[tokio::test]
async fn repeated_and_overlapping_pieces_are_kept_once() {
    let (_directory, cache) = open();
    future::join_all((0..16).map(|_| append(&cache, 0, "abc"))).await;
    assert_eq!(append(&cache, 2, "cdef").await, (6, false));
    assert_eq!(append(&cache, 0, "ab").await, (6, false));
    assert_eq!(read(&cache, 0, 100).await, "abcdef");
}

#[tokio::test]
async fn a_piece_after_a_gap_is_dropped_and_the_sender_told_where_to_resume() {
    let (_directory, cache) = open();
    append(&cache, 0, "abc").await;
    assert_eq!(append(&cache, 4, "e").await, (3, false));
    assert_eq!(append(&cache, u64::MAX, "z").await, (3, false));
    assert_eq!(read(&cache, 0, 100).await, "abc");
}

#[tokio::test]
async fn any_part_of_a_log_can_be_read() {
    let (_directory, cache) = open();
    assert_eq!(read(&cache, 0, 100).await, "");
    append(&cache, 0, "abcdef").await;
    assert_eq!(read(&cache, 2, 3).await, "cde");
    assert_eq!(read(&cache, u64::MAX, 3).await, "");
    assert_eq!(cache.log_bytes(ATTEMPT).await.unwrap(), 6);
    assert_eq!(cache.log_bytes(AttemptId(12_346)).await.unwrap(), 0);
}

#[tokio::test]
async fn a_log_past_its_limit_keeps_its_start_and_its_end_around_one_note() {
    let (_directory, cache) = open();
    assert_eq!(append(&cache, 0, "0123456789abcdefgh").await, (18, false));
    assert_eq!(read(&cache, 0, 1000).await, "01234567");
    for _ in 0..2 {
        assert_eq!(append(&cache, 18, "more").await, (22, false));
        cache.close_log(ATTEMPT).await.unwrap();
    }
    assert_eq!(
        read(&cache, 0, 1000).await,
        "01234567\n[tally: the log reached its limit of 16 B; 6 B is left out here]\nefghmore"
    );
    assert_eq!(cache.overflowing_logs(), [ATTEMPT]);
    cache.forget_overflow(ATTEMPT);
    assert_eq!(cache.overflowing_logs(), []);
}

#[tokio::test]
async fn an_end_that_finds_the_disk_full_is_kept_until_there_is_room() {
    let (directory, cache) = open();
    append(&cache, 0, "0123456789ab").await;
    let (log, aside) = (directory.path().join("logs/12/12345.log"), directory.path().join("aside"));
    std::fs::rename(&log, &aside).unwrap();
    std::os::unix::fs::symlink("/dev/full", &log).unwrap();
    cache.close_log(ATTEMPT).await.unwrap_err();
    std::fs::rename(&aside, &log).unwrap();
    cache.close_log(ATTEMPT).await.unwrap();
    assert_eq!(read(&cache, 0, 1000).await, "0123456789ab");
}

#[tokio::test]
async fn a_log_that_just_fits_is_whole() {
    let (_directory, cache) = open();
    assert_eq!(append(&cache, 0, "0123456789abcdef").await, (16, false));
    cache.close_log(ATTEMPT).await.unwrap();
    assert_eq!(read(&cache, 0, 1000).await, "0123456789abcdef");
}

#[tokio::test]
async fn after_a_restart_the_sender_is_asked_for_the_end_again() {
    let (directory, cache) = open();
    append(&cache, 0, "0123456789abcdefghij").await;
    let cache = Cache::open(directory.path(), crate::LIMITS).unwrap();
    assert_eq!(append(&cache, 20, "").await, (12, false));
    assert_eq!(append(&cache, 12, "cdefghij").await, (20, false));
    cache.close_log(ATTEMPT).await.unwrap();
    assert!(read(&cache, 0, 1000).await.ends_with("4 B is left out here]\ncdefghij"));
}

#[tokio::test]
async fn an_end_that_its_sender_does_not_get_to_repeat_is_marked() {
    let (directory, cache) = open();
    append(&cache, 0, "0123456789ab").await;
    let cache = Cache::open(directory.path(), crate::LIMITS).unwrap();
    assert_eq!(append(&cache, 12, "c").await, (8, false));
    cache.close_log(ATTEMPT).await.unwrap();
    assert!(read(&cache, 0, 1000).await.starts_with("01234567\n[tally: the log was cut here"));
}
