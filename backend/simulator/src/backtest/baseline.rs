//! The plain methods that the estimator has to beat.

use super::Row;

/// How many of a package's builds, on any system, the baseline looks back.
pub const BASELINE_BUILDS: usize = 200;
const PERCENTILE: usize = 95;

/// The builds of one package.
#[derive(Default)]
pub(super) struct Baseline {
    times: Vec<f64>,
    peaks: Vec<u64>,
}

impl Baseline {
    pub(super) fn observe(&mut self, row: &Row) {
        self.times.extend(row.secs);
        self.peaks.extend(row.peak_bytes);
    }

    pub(super) fn secs(&self) -> Option<f64> {
        let times = latest(&self.times);
        (!times.is_empty()).then(|| times.iter().sum::<f64>() / times.len() as f64)
    }

    pub(super) fn peak_bytes(&self) -> Option<u64> {
        let mut peaks = latest(&self.peaks).to_vec();
        let rank = (peaks.len() * PERCENTILE).div_ceil(100).checked_sub(1)?;
        Some(*peaks.select_nth_unstable(rank).1)
    }
}

fn latest<T>(values: &[T]) -> &[T] {
    &values[values.len().saturating_sub(BASELINE_BUILDS)..]
}
