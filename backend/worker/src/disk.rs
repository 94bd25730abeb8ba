//! The free space where the worker works, and making more when it falls below the floor.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tally_model::units::Size;
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::blobs::Blobs;
use crate::error::Failure;
use crate::nix::Nix;
use crate::relay::Vitals;
use crate::{Config, blocking};

/// The default floor of free space, unless a tenth of the disk is less.
const FLOOR_BYTES: u64 = 1 << 30;
/// With less room than this, a disk counts as full.
pub(crate) const FULL_BELOW_BYTES: u64 = 1 << 20;
const LOOKING_INTERVAL: Duration = Duration::from_millis(500);
/// The least pause between collections. After a slow one it is ten times as long as that took.
const COLLECTING_PAUSE: Duration = Duration::from_secs(10);

pub(crate) struct Disk {
    places: Vec<Place>,
    pub(crate) floor_bytes: u64,
    /// The free space at which collecting stops.
    goal_bytes: u64,
    /// Whether the service was last told of less space than the floor.
    reported_low: AtomicBool,
    /// Wakes the poll loop, as the service should hear of a change soon.
    pub(crate) news: Notify,
}

impl Disk {
    /// Watches the file systems of these directories, of which the fullest counts.
    pub(crate) fn new(places: Vec<Place>, config: &Config) -> Self {
        let tenths = places.iter().filter_map(|place| Some(place.space()?.total_bytes / 10));
        let usual = tenths.chain(config.max_free_bytes).fold(FLOOR_BYTES, u64::min);
        let floor_bytes = config.min_free_bytes.unwrap_or(usual);
        let goal_bytes = config.max_free_bytes.unwrap_or(floor_bytes.saturating_mul(2));
        let (reported_low, news) = Default::default();
        Self { places, floor_bytes, goal_bytes, reported_low, news }
    }

    /// The free space, for a call to the service.
    pub(crate) fn report(&self) -> Option<u64> {
        let free_bytes = self.free_bytes();
        let (is_low, floor) = (self.is_low(free_bytes), Size(self.floor_bytes));
        match (self.reported_low.swap(is_low, Ordering::Relaxed), is_low) {
            (false, true) => tracing::warn!(
                "less than {floor} of disk is free, so this worker takes no work until there is more"
            ),
            (true, false) => tracing::info!("more than {floor} of disk is free again"),
            _ => {}
        }
        free_bytes
    }

    /// Hands back an assignment that was made while there was still room.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        if !self.is_low(self.free_bytes()) {
            return Ok(());
        }
        let floor = Size(self.floor_bytes);
        let message = format!("its worker handed it back, having less than {floor} of disk free");
        Err(Failure::of_worker(message))
    }

    pub(crate) fn free_bytes(&self) -> Option<u64> {
        self.places.iter().filter_map(|place| Some(place.space()?.free_bytes)).min()
    }

    fn is_low(&self, free_bytes: Option<u64>) -> bool {
        free_bytes.is_some_and(|bytes| bytes < self.floor_bytes)
    }

    /// How much to remove from a place that is below the floor.
    fn excess_bytes(&self, place: &Place) -> Option<u64> {
        let free_bytes = place.space()?.free_bytes;
        self.is_low(Some(free_bytes)).then(|| self.goal_bytes.saturating_sub(free_bytes))
    }

    /// Wakes the poll loop as soon as the floor is crossed, either way, and collects garbage below
    /// it.
    pub(crate) async fn monitor(&self, blobs: &Arc<Blobs>, nix: Option<&Nix>) -> Infallible {
        let watching = async {
            loop {
                sleep(LOOKING_INTERVAL).await;
                if self.is_low(self.free_bytes()) != self.reported_low.load(Ordering::Relaxed) {
                    self.news.notify_one();
                }
            }
        };
        let collecting = async {
            loop {
                if self.is_low(self.free_bytes()) {
                    let began = Instant::now();
                    self.collect(blobs, nix).await;
                    self.news.notify_one();
                    sleep(COLLECTING_PAUSE.max(10 * began.elapsed())).await;
                }
                sleep(LOOKING_INTERVAL).await;
            }
        };
        tokio::select! {
            never = watching => never,
            never = collecting => never,
        }
    }

    async fn collect(&self, blobs: &Arc<Blobs>, nix: Option<&Nix>) {
        if let Some(nix) = nix
            && let Some(bytes) = self.excess_bytes(&nix.store_place)
            && let Err(error) = nix.collect_garbage(bytes).await
        {
            tracing::warn!("cannot collect garbage in the Nix store: {error}");
        }
        if let Some(bytes) = self.excess_bytes(&Place::Here(blobs.directory().into())) {
            let blobs = blobs.clone();
            blocking(move || blobs.shrink_by(bytes)).await;
        }
    }
}

/// A disk on which the worker works.
#[derive(Clone)]
pub(crate) enum Place {
    /// That of this directory.
    Here(PathBuf),
    /// That of the store on a relay's machine.
    Far(Arc<Vitals>),
}

impl Place {
    pub(crate) fn space(&self) -> Option<Space> {
        match self {
            Self::Here(directory) => space(directory),
            Self::Far(vitals) => vitals.read().disk,
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.space().is_some_and(|space| space.free_bytes < FULL_BELOW_BYTES)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Space {
    pub(crate) total_bytes: u64,
    /// Free space is of no use without a free inode.
    pub(crate) free_bytes: u64,
}

/// The space on a path's file system, unless that keeps no count.
fn space(place: &Path) -> Option<Space> {
    let disk = rustix::fs::statvfs(place).ok().filter(|disk| disk.f_blocks > 0)?;
    let free_blocks = if disk.f_files > 0 && disk.f_favail == 0 { 0 } else { disk.f_bavail };
    Some(Space {
        total_bytes: disk.f_blocks.saturating_mul(disk.f_frsize),
        free_bytes: free_blocks.saturating_mul(disk.f_frsize),
    })
}

pub(crate) fn is_full(place: &Path) -> bool {
    Place::Here(place.into()).is_full()
}
