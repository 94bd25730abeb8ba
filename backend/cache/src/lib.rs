//! Keeps artifacts by the hash of their content, and each attempt's log, in a directory or in S3.
//!
//! | Path | Holds |
//! |---|---|
//! | `blobs/ab/abcd…` | Content that matched its hash and is stored for good |
//! | `logs/12/12345.log` | The log of attempt 12345 |
//! | `incoming/` | Uploads in progress; always on disk, and emptied by [`Cache::open`] |
//! | `incoming/logs/` | With a bucket, copies of the logs that are growing |

mod blobs;
mod bucket;
mod disk_space;
mod inventory;
mod logs;
mod overflow;
mod spool;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use bytes::Bytes;
use futures_util::stream::BoxStream;
use tally_model::Digest;
use tally_model::units::Size;

pub use blobs::Draft;
pub use bucket::{Bucket, BucketConfig};
pub use disk_space::free_and_reserved_bytes;
pub use inventory::Item;

/// Content as it is read.
pub type Pieces = BoxStream<'static, io::Result<Bytes>>;

/// The most that the cache keeps of one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// A larger upload is refused.
    pub max_blob_bytes: u64,
    /// A longer log loses its middle, and has a note in that place.
    pub max_log_bytes: u64,
}

/// Why the cache did not do as asked.
#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    /// An upload is not what its name says.
    #[error(
        "the upload was named {expected} but its SHA-256 is {actual}; if the file changed meanwhile, send it again"
    )]
    Mismatch {
        /// The hash that the sender gave.
        expected: Digest,
        /// The hash of what arrived.
        actual: Digest,
    },
    /// An upload is past the limit.
    #[error(
        "a file may have at most {}; split it, or raise the service's limit",
        Size(*max_bytes)
    )]
    TooLarge { max_bytes: u64 },
    /// The sender's stream broke.
    #[error("the upload broke off ({0}); send it again")]
    Interrupted(io::Error),
    /// The cache's own disk failed.
    #[error("the cache cannot use its directory: {0}")]
    Io(#[from] io::Error),
    /// Its bucket cannot be reached, or refuses.
    #[error("the cache cannot use its bucket: {0}")]
    Bucket(#[from] object_store::Error),
}

/// A cache. Clones share it.
#[derive(Clone, Debug)]
pub struct Cache {
    directories: Arc<Directories>,
    limits: Limits,
    bucket: Option<Bucket>,
    spool: Arc<spool::Spool>,
    overflows: Arc<overflow::Overflows>,
}

#[derive(Debug)]
struct Directories {
    blobs: PathBuf,
    incoming: PathBuf,
    logs: PathBuf,
}

impl Cache {
    /// Opens or creates a cache, and removes the uploads that a crash left unfinished.
    ///
    /// The caller sees to it that no other process uses the directory.
    pub fn open(directory: impl AsRef<Path>, limits: Limits) -> io::Result<Self> {
        let root = directory.as_ref();
        let [blobs, incoming, logs] = ["blobs", "incoming", "logs"].map(|name| root.join(name));
        if_found(fs::remove_dir_all(&incoming))?;
        fs::create_dir_all(&incoming)?;
        blobs::create_shards(&blobs)?;
        sync_directory(root)?;
        let directories = Arc::new(Directories { blobs, incoming, logs });
        Ok(Self {
            directories,
            limits,
            bucket: None,
            spool: Arc::default(),
            overflows: Arc::default(),
        })
    }

    /// Keeps everything in a bucket, and only what is on its way there in the directory.
    #[must_use]
    pub fn in_bucket(self, bucket: Bucket) -> Self {
        let Directories { blobs, incoming, .. } = &*self.directories;
        let (blobs, logs, incoming) = (blobs.clone(), incoming.join("logs"), incoming.clone());
        let directories = Arc::new(Directories { blobs, incoming, logs });
        Self { directories, bucket: Some(bucket), ..self }
    }

    /// Whether each question about a blob is a request.
    pub fn is_in_bucket(&self) -> bool {
        self.bucket.is_some()
    }
}

/// Makes the names in a directory survive a power cut.
fn sync_directory(directory: &Path) -> io::Result<()> {
    fs::File::open(directory)?.sync_all()
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Does several file operations in one trip off the async threads.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, CacheError> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(io::Error::other)??)
}
