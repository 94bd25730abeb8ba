//! The stream in which store paths travel between the service, workers and clients.
//!
//! | Part | Is |
//! |---|---|
//! | bundle | [`MAGIC`], records, an empty piece |
//! | record | a piece with a `PathInfo` as JSON, pieces that make up one zstd frame of its NAR, an empty piece |
//! | piece | a length in four bytes, least significant first, and that many bytes |
//!
//! Both ends use constant memory, buffer for themselves, and let other tasks run between steps.
//! After an error neither is of further use.

mod read;
mod verify;
mod write;

use std::io;

pub use read::{Reader, Record};
use tally_model::Digest;
use tally_model::nix::{PathInfo, StorePath};
use tally_model::text::printable;
pub use verify::Verified;
pub use write::{Writer, of_nar};

use crate::hash::format_sha256;

/// The bytes that every bundle starts with.
pub const MAGIC: &[u8; 8] = b"tallynb1";
/// Enough for 50,000 references.
const MAX_INFO_BYTES: usize = 4 << 20;
/// The most that is compressed, decompressed or hashed before other tasks get their turn.
const STEP_BYTES: usize = 128 << 10;

/// Why a bundle could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The stream is not a bundle, or ends between records without its end mark.
    #[error("the stream of store paths is malformed: {}", printable(.0))]
    Malformed(String),
    /// A path is cut short, corrupt, or not what it is said to be.
    #[error("{path} is refused: {why}")]
    Refused { path: StorePath, why: String },
    /// The source failed.
    #[error("cannot read {}: {cause}", subject(path))]
    Read {
        /// The path that was being transferred, if any.
        path: Option<StorePath>,
        cause: io::Error,
    },
    /// The sink failed.
    #[error("cannot write {}: {cause}", subject(path))]
    Write {
        /// The path that was being transferred, if any.
        path: Option<StorePath>,
        cause: io::Error,
    },
}

fn subject(path: &Option<StorePath>) -> &str {
    path.as_ref().map_or("the stream of store paths", StorePath::as_str)
}

impl Error {
    fn refused(path: &StorePath, why: impl Into<String>) -> Self {
        Self::Refused { path: path.clone(), why: why.into() }
    }

    fn reading(path: Option<&StorePath>) -> impl Fn(io::Error) -> Self {
        move |cause| match (cause.kind(), path) {
            (io::ErrorKind::UnexpectedEof, Some(path)) => {
                Self::refused(path, "its NAR is truncated")
            }
            (io::ErrorKind::UnexpectedEof, None) => Self::Malformed("it is truncated".into()),
            _ => Self::Read { path: path.cloned(), cause },
        }
    }

    fn writing(path: Option<&StorePath>) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.cloned(), cause }
    }
}

fn check_hash(info: &PathInfo, actual: Digest) -> Result<(), Error> {
    if actual == info.nar_hash {
        return Ok(());
    }
    let (actual, declared) = (format_sha256(&actual), format_sha256(&info.nar_hash));
    Err(Error::refused(&info.path, format!("its NAR has the hash {actual}, not {declared}")))
}

/// Counts work, to let other tasks run after each step of it. Tokio's own budget counts reads and
/// writes, of which well compressed data needs next to none.
#[derive(Default)]
struct YieldBudget {
    bytes: usize,
}

impl YieldBudget {
    async fn spend(&mut self, bytes: usize) {
        self.bytes += bytes;
        if self.bytes >= STEP_BYTES {
            self.bytes = 0;
            tokio::task::yield_now().await;
        }
    }
}
