//! How much of something there is over time, as an area whose size does not grow with the workload.

use std::ops::Range;
use std::time::Duration;

use tally_model::axis::Axis;

use super::{Mark, WIDTH, x};

/// The height of an area's drawing, in its own units.
pub(super) const HEIGHT: u64 = 100;
/// How many units of width one column has.
const COLUMN: usize = 2;

/// The mean in each column.
pub(super) struct Load(Vec<f64>);

impl Load {
    /// The sum of some amounts, each present for some time.
    pub(super) fn of(axis: &Axis, spells: impl Iterator<Item = (Range<Duration>, u32)>) -> Self {
        let mut columns = vec![0.0; WIDTH / COLUMN];
        for (time, amount) in spells {
            let [left, right] = [time.start, time.end].map(|time| x(axis, time) / COLUMN as f64);
            let touched = columns.iter_mut().enumerate().take(right.ceil() as usize);
            for (column, mean) in touched.skip(left as usize) {
                let covered = right.min(column as f64 + 1.0) - left.max(column as f64);
                *mean += f64::from(amount) * covered;
            }
        }
        Self(columns)
    }

    pub(super) fn peak(&self) -> f64 {
        self.0.iter().copied().fold(0.0, f64::max)
    }

    /// `full` reaches the top.
    pub(super) fn area(&self, class: &str, full: f64) -> Mark {
        let top = |mean: &f64| (HEIGHT as f64 * (1.0 - mean / full)).max(0.0).round() as u64;
        let tops: Vec<_> = self.0.iter().map(top).collect();
        let levels = tops.chunk_by(|left, right| left == right);
        let steps: String = levels.map(|it| format!("V{}h{}", it[0], it.len() * COLUMN)).collect();
        Mark { class: class.into(), path: format!("M0 {HEIGHT}{steps}V{HEIGHT}z"), tooltip: None }
    }
}
