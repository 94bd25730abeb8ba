//! Predictions held against what happened.

use serde::Serialize;

use super::{Predicted, Row};

/// Each figure is over the builds that have a time or a peak, and absent if none does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Accuracy {
    /// The median of |predicted − actual| / actual. A time of 0 has no such error.
    pub median_time_error: Option<f64>,
    /// The part of the builds that used more memory than predicted.
    pub over_memory_rate: Option<f64>,
    /// All predicted memory divided by all that was used.
    pub memory_ratio: Option<f64>,
}

impl Accuracy {
    pub(super) fn of<'a>(builds: impl Iterator<Item = (&'a Row, &'a Predicted)>) -> Self {
        let mut errors = Vec::new();
        let (mut peaks, mut exceeded, mut predicted_bytes, mut used_bytes) = (0.0, 0.0, 0.0, 0.0);
        for (row, predicted) in builds {
            if let Some(secs) = row.secs.filter(|secs| *secs > 0.0) {
                errors.push((predicted.secs - secs).abs() / secs);
            }
            if let Some(bytes) = row.peak_bytes {
                peaks += 1.0;
                exceeded += f64::from(bytes > predicted.peak_bytes);
                predicted_bytes += predicted.peak_bytes as f64;
                used_bytes += bytes as f64;
            }
        }
        Self {
            median_time_error: median(errors),
            over_memory_rate: (peaks > 0.0).then(|| exceeded / peaks),
            memory_ratio: (used_bytes > 0.0).then(|| predicted_bytes / used_bytes),
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    Some(values[values.len().checked_sub(1)? / 2].midpoint(values[values.len() / 2]))
}
