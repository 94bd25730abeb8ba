//! The cache on a real directory.

mod blobs;
mod logs;
mod with_s3;

use tally_cache::{Cache, Limits};
use tempfile::TempDir;

const LIMITS: Limits = Limits { max_blob_bytes: 1 << 20, max_log_bytes: 16 };

fn open() -> (TempDir, Cache) {
    let directory = TempDir::new().unwrap();
    let cache = Cache::open(directory.path(), LIMITS).unwrap();
    (directory, cache)
}
