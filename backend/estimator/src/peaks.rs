//! How much memory a build will need: a high percentile of recent peaks, and more after a kill.

use serde::{Deserialize, Serialize};

use crate::Ending;
use crate::observation::MAX_BYTES;
use crate::recent::Recent;

/// The fewest of which the percentile is not the highest, so that it leaves out one outlier.
const PEAKS: usize = 20;
const PERCENTILE: usize = 95;
const HEADROOM_PERCENT: u64 = 10;
const RAISE_AFTER_KILL_PERCENT: u64 = 50;
/// The highest of a few peaks is too low a guess. Against a system's own builds, the whole
/// package's peak counts as this many.
const PACKAGE_WEIGHT: f64 = 3.0;

/// What some builds' peaks come to.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Need {
    percentile_bytes: Option<u64>,
    median_bytes: Option<u64>,
    /// The least to predict until a build succeeds, after a kill.
    raised_bytes: Option<u64>,
    /// How many builds ran to the end with a reading.
    successes: u32,
}

impl Need {
    /// Lets the whole package raise one system's need, by less as that system has more builds.
    pub(crate) fn towards(self, package: Self) -> Self {
        match (self.percentile_bytes, package.percentile_bytes) {
            (None, _) => {
                Self { raised_bytes: self.raised_bytes.max(package.raised_bytes), ..package }
            }
            (Some(own), Some(all)) if all > own => {
                let pull = PACKAGE_WEIGHT / (PACKAGE_WEIGHT + f64::from(self.successes));
                let bytes = own as f64 * (all as f64 / own as f64).powf(pull);
                Self { percentile_bytes: Some(bytes.round() as u64), ..self }
            }
            _ => self,
        }
    }

    pub(crate) fn at_its_worst(self) -> Self {
        Self { median_bytes: self.percentile_bytes, ..self }
    }

    pub(crate) fn at_least(self, floor: Self) -> Self {
        Self {
            percentile_bytes: self.percentile_bytes.max(floor.percentile_bytes),
            median_bytes: self.median_bytes.max(floor.median_bytes),
            raised_bytes: self.raised_bytes.max(floor.raised_bytes),
            ..self
        }
    }

    pub(crate) fn likely_bytes(self) -> Option<u64> {
        self.median_bytes.map(|bytes| plus(bytes, HEADROOM_PERCENT)).max(self.raised_bytes)
    }

    pub(crate) fn predicted_bytes(self) -> Option<u64> {
        self.percentile_bytes.map(|bytes| plus(bytes, HEADROOM_PERCENT)).max(self.raised_bytes)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Peaks {
    readings: Recent<u64, PEAKS>,
    /// Worked out as builds end, because it is read for every queued job.
    need: Need,
}

impl Peaks {
    pub(crate) fn need(&self) -> Need {
        self.need
    }

    /// Learns from a build that was `expected` to need so much.
    pub(crate) fn observe(&mut self, ending: Ending, reading: Option<u64>, expected: Need) {
        // A build that was cut short may not have reached its peak, so a low reading says nothing.
        if let Some(bytes) = reading
            && (ending == Ending::Succeeded || reading > expected.percentile_bytes)
        {
            self.readings.push(bytes);
            let mut readings = self.readings.to_vec();
            let rank = (readings.len() * PERCENTILE).div_ceil(100) - 1;
            self.need.percentile_bytes = Some(*readings.select_nth_unstable(rank).1);
            let middle = readings.len() / 2;
            self.need.median_bytes = Some(*readings.select_nth_unstable(middle).1);
        }
        self.need.raised_bytes = match ending {
            Ending::Succeeded => {
                self.need.successes = self.need.successes.saturating_add(reading.is_some().into());
                None
            }
            Ending::OutOfMemory => {
                let too_little = reading.or(expected.predicted_bytes());
                let raised = too_little.map(|bytes| plus(bytes, RAISE_AFTER_KILL_PERCENT));
                expected.raised_bytes.max(raised)
            }
            Ending::Failed | Ending::Lost => expected.raised_bytes,
        };
    }
}

fn plus(bytes: u64, percent: u64) -> u64 {
    (bytes * (100 + percent)).div_ceil(100).min(MAX_BYTES)
}
