//! The median of any number of durations, from a histogram.

use serde::{Deserialize, Serialize};

use crate::window::{Mean, Summary};

const BINS: usize = 256;
const BINS_PER_DOUBLING: f64 = 8.0;
/// With 32 doublings above it, the last bin lies past the longest plausible build.
const SHORTEST_SECS: f64 = 0.001;

/// Each bin stands for the mean of its samples, so a sample alone in its bin comes back exactly.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Histogram {
    count: u64,
    bins: Box<[Mean]>,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { count: 0, bins: Box::new([Mean::default(); BINS]) }
    }
}

impl Summary for Histogram {
    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.bins.iter_mut().zip(other.bins.iter()).for_each(|(bin, other)| bin.merge(other));
    }
}

impl Histogram {
    pub(crate) fn add(&mut self, secs: f64) {
        let bin = ((secs / SHORTEST_SECS).log2() * BINS_PER_DOUBLING) as usize;
        self.bins[bin.min(BINS - 1)].add(secs);
        self.count += 1;
    }

    pub(crate) fn median(&self) -> Option<f64> {
        let lower = self.ranked(self.count.checked_sub(1)? / 2)?;
        Some(lower.midpoint(self.ranked(self.count / 2)?))
    }

    /// The sample that has this many below it.
    fn ranked(&self, rank: u64) -> Option<f64> {
        let mut seen = 0;
        let bin = self.bins.iter().find(|bin| {
            seen += bin.count;
            seen > rank
        });
        bin?.value()
    }
}
