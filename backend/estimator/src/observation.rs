//! What the estimator is told, and which of it to believe.

use serde::{Deserialize, Serialize};

const MAX_SECS: f64 = 30.0 * 86_400.0;
pub(crate) const MAX_BYTES: u64 = 64 << 40;
const MAX_BPS: f64 = 100e9;
const MAX_PATHS: u32 = 1_000_000;
const MAX_NEIGHBOURS: f64 = 65_536.0;
/// A smaller transfer measures latency, and would make any link look slow.
const MIN_RATED_BYTES: u64 = 1 << 20;

pub(crate) fn plausible_secs(secs: f64) -> Option<f64> {
    (0.0..=MAX_SECS).contains(&secs).then_some(secs)
}

pub(crate) fn plausible_bytes(bytes: u64) -> Option<u64> {
    (bytes <= MAX_BYTES).then_some(bytes)
}

pub(crate) fn plausible_paths(paths: u32) -> Option<u32> {
    (paths <= MAX_PATHS).then_some(paths)
}

/// Bytes that were moved, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transfer {
    pub started_at: f64,
    /// How long it took.
    pub secs: f64,
    pub bytes: u64,
    /// In how many files or store paths.
    pub paths: u32,
}

impl Transfer {
    pub(crate) fn is_plausible(&self) -> bool {
        self.started_at.is_finite()
            && plausible_secs(self.secs).is_some()
            && plausible_bytes(self.bytes).is_some()
            && plausible_paths(self.paths).is_some()
            && (self.bytes < MIN_RATED_BYTES || self.bytes as f64 <= MAX_BPS * self.secs)
    }

    /// Its rate, if that says something about the link.
    pub(crate) fn rate_bps(&self) -> Option<f64> {
        (self.is_plausible() && self.bytes >= MIN_RATED_BYTES)
            .then(|| self.bytes as f64 / self.secs)
    }

    pub(crate) fn ended_at(&self) -> f64 {
        self.started_at + self.secs
    }

    pub(crate) fn megabytes(&self) -> f64 {
        self.bytes as f64 / 1e6
    }
}

/// How a build ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It ran to the end, so all its figures count.
    Succeeded,
    /// It stopped by itself, perhaps early. Its time does not count, and its peak can only raise.
    Failed,
    /// It was killed for memory.
    OutOfMemory,
    /// It was lost, stalled, cancelled or timed out. Only its peak counts, and that can only raise.
    Lost,
}

/// A build that has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Build<'a> {
    /// The [`history_key`](crate::history_key) of its package.
    pub history: &'a str,
    /// The project that it was for.
    pub project: i64,
    pub ending: Ending,
    /// Its build stage by the clock.
    pub secs: Option<f64>,
    /// Its worker's CPU score.
    pub cpu_score: Option<f64>,
    /// How many other builds ran on its worker, on average over its time.
    pub neighbours: f64,
    /// Its peak memory, or its highest reading.
    pub peak_bytes: Option<u64>,
    /// The size of its outputs.
    pub output_bytes: u64,
}

impl Build<'_> {
    /// How long it would have taken alone on its worker, if it succeeded.
    pub(crate) fn solo_secs(&self, slowdown_per_neighbour: f64) -> Option<f64> {
        let secs = plausible_secs(self.secs?).filter(|_| self.ending == Ending::Succeeded)?;
        let believed = (0.0..=MAX_NEIGHBOURS).contains(&self.neighbours);
        Some(if believed { secs / (1.0 + slowdown_per_neighbour * self.neighbours) } else { secs })
    }

    /// Its peak. No process runs in 0 bytes, so that means that nothing was read.
    pub(crate) fn reading(&self) -> Option<u64> {
        plausible_bytes(self.peak_bytes?).filter(|bytes| *bytes > 0)
    }

    pub(crate) fn plausible_cpu_score(&self) -> Option<f64> {
        self.cpu_score.filter(|score| (1e-9..=1e12).contains(score))
    }
}
