//! Copying closures between a local store and the farm's cache, in constant memory.
//!
//! A copy adds temporary roots to its connection for the paths that it moves. A failure
//! of the farm or the network leaves that connection open, so the call can simply be repeated.

mod direct;
mod fingerprint;
mod pull;
mod puller;
mod push;
mod spool;
mod verified;
mod walk;

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tally_client::{ClientError, Transient};
use tally_model::nix::{PathInfo, StorePath};
use tokio::io::{AsyncRead, ReadBuf};

pub use self::fingerprint::Fingerprints;
pub use self::pull::{derivation_text, pull, pull_signed, resume_nar, text_in};
pub use self::puller::Puller;
pub use self::push::{push, small_bundle};
pub use self::spool::{Sealed, Spool, addressed};
use crate::daemon::DaemonError;

/// The bounds of one request, and so of what a broken one wastes. A larger path goes alone.
const BUNDLE: Amount = Amount { paths: 1000, bytes: 256 << 20 };
const PIPE_BYTES: usize = 256 << 10;

/// Why a copy failed. The paths that had arrived by then stay.
#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    /// The farm refused, or could not be reached.
    #[error(transparent)]
    Farm(#[from] ClientError),
    /// The local store refused, or could not be reached.
    #[error(transparent)]
    Store(#[from] DaemonError),
    /// A path to push is in neither the local store nor the farm's cache.
    #[error("{0} is neither in the local store nor in the farm's cache")]
    NotInStore(StorePath),
    /// A path to pull is in neither the farm's cache nor the local store.
    #[error("{0} is not in the farm's cache")]
    NotInCache(StorePath),
    /// The store has other content than the farm under these paths. There is at least one.
    #[error("the local copy of {} is not the one that the farm serves", .0[0].path)]
    Differs(Vec<PathInfo>),
    /// A download was cut short or is not what was asked for.
    #[error("the download of {path} failed: {cause}")]
    Download { path: StorePath, cause: String },
}

impl Transient for CopyError {
    fn is_transient(&self) -> bool {
        CopyError::is_transient(self)
    }
}

impl CopyError {
    /// Whether the same call may succeed later, on the same connection.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Farm(error) => error.is_transient(),
            Self::Download { .. } => true,
            Self::Store(_) | Self::NotInStore(_) | Self::NotInCache(_) | Self::Differs(_) => false,
        }
    }
}

/// A number of store paths, with their total size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    pub paths: u64,
    /// The length of their NARs, before compression.
    pub bytes: u64,
}

impl Amount {
    fn of<'a>(infos: impl IntoIterator<Item = &'a PathInfo>) -> Self {
        infos.into_iter().fold(Self::default(), Self::and)
    }

    fn and(self, info: &PathInfo) -> Self {
        Self { paths: self.paths + 1, bytes: self.bytes.saturating_add(info.nar_bytes) }
    }
}

/// How far a copy has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// What has been moved.
    pub done: Amount,
    /// What will have been moved in the end.
    pub total: Amount,
}

/// Splits paths into requests, keeping their order.
fn bundles(infos: &[PathInfo]) -> impl Iterator<Item = &[PathInfo]> {
    let mut held = Amount::default();
    infos.chunk_by(move |previous, next| {
        held = held.and(previous);
        let with_next = held.and(next);
        let fits = with_next.paths <= BUNDLE.paths && with_next.bytes <= BUNDLE.bytes;
        if !fits {
            held = Amount::default();
        }
        fits
    })
}

/// Counts paths and bytes for a caller's progress function.
struct Meter<F> {
    progress: Progress,
    report: F,
}

impl<F: FnMut(Progress)> Meter<F> {
    fn start<'a>(infos: impl IntoIterator<Item = &'a PathInfo>, mut report: F) -> Self {
        let progress = Progress { done: Amount::default(), total: Amount::of(infos) };
        report(progress);
        Self { progress, report }
    }

    fn add(&mut self, paths: u64, bytes: u64) {
        self.progress.done.paths += paths;
        self.progress.done.bytes += bytes;
        (self.report)(self.progress);
    }

    /// A NAR that is counted as it is read.
    fn watch<R>(&mut self, nar: R) -> Metered<'_, R, F> {
        Metered { nar, meter: self }
    }
}

struct Metered<'a, R, F> {
    nar: R,
    meter: &'a mut Meter<F>,
}

impl<R: AsyncRead + Unpin, F: FnMut(Progress)> AsyncRead for Metered<'_, R, F> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.nar).poll_read(context, buffer))?;
        self.meter.add(0, (buffer.filled().len() - before) as u64);
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use tally_model::Digest;

    use super::*;

    fn lengths_of_bundles(sizes: impl IntoIterator<Item = u64>) -> Vec<usize> {
        let info = |nar_bytes| PathInfo {
            path: StorePath::from_base_name(&format!("{}-a", "0".repeat(32))).unwrap(),
            nar_hash: Digest([0; 32]),
            nar_bytes,
            references: Vec::new(),
            deriver: None,
            ca: None,
            signatures: Vec::new(),
        };
        bundles(&sizes.into_iter().map(info).collect::<Vec<_>>()).map(<[_]>::len).collect()
    }

    #[test]
    fn bundles_are_bounded_in_paths_and_bytes() {
        assert_eq!(lengths_of_bundles([1; 2001]), [1000, 1000, 1]);
        let half = BUNDLE.bytes / 2;
        assert_eq!(lengths_of_bundles([half, half, 1, u64::MAX, 1, 1]), [2, 1, 1, 2]);
    }
}
