//! What a package's earlier builds say about its next one.

use std::collections::VecDeque;

use crate::observation::{MAX_BYTES, plausible_bytes};
use crate::{Build, Ending};

const TIMES: usize = 15;
/// This many builds in a row, all off the median the same way by `CHANGE_FACTOR`, are a change in
/// the package and no longer outliers.
const CHANGE_BUILDS: usize = 3;
const CHANGE_FACTOR: f64 = 1.5;
/// The rules scale a time by at most this for a worker's speed, so samples are scaled no further.
const MAX_SPEED_RATIO: f64 = 2.0;

const PEAKS: usize = 64;
const PEAK_PERCENTILE: usize = 95;
const HEADROOM_PERCENT: u64 = 10;
const RAISE_AFTER_KILL_PERCENT: u64 = 50;
const ENDINGS: usize = 20;

/// What the next build of a package will take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prediction {
    /// Its time alone on a worker of `built_cpu_score`.
    pub build_secs: Option<f64>,
    /// The CPU score to which its earlier builds were brought.
    pub built_cpu_score: Option<f64>,
    /// The memory to reserve for it.
    pub peak_bytes: Option<u64>,
    /// The size of its outputs.
    pub output_bytes: Option<u64>,
    /// The part of its recent builds that were killed for memory.
    pub kill_rate: f64,
}

/// The last `N` values, oldest first. It takes memory only for those it has.
#[derive(Clone, Debug, Default)]
struct Recent<T, const N: usize>(VecDeque<T>);

impl<T, const N: usize> Recent<T, N> {
    fn push(&mut self, value: T) {
        if self.0.len() == N {
            self.0.pop_front();
        }
        self.0.push_back(value);
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Time {
    solo_secs: f64,
    cpu_score: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PackageHistory {
    times: Recent<Time, TIMES>,
    peaks: Recent<u64, PEAKS>,
    was_killed: Recent<bool, ENDINGS>,
    /// The least to predict until a build succeeds, after a kill.
    raised_peak_bytes: Option<u64>,
    /// Worked out as builds end, because it is read for every queued job.
    prediction: Prediction,
}

impl PackageHistory {
    pub(crate) fn prediction(&self) -> Prediction {
        self.prediction
    }

    pub(crate) fn observe_output(&mut self, bytes: u64) {
        self.prediction.output_bytes = plausible_bytes(bytes).or(self.prediction.output_bytes);
    }

    pub(crate) fn observe_build(&mut self, build: &Build, solo_secs: Option<f64>) {
        if let Some(solo_secs) = solo_secs {
            self.observe_time(Time { solo_secs, cpu_score: build.plausible_cpu_score() });
        }
        self.observe_peak(build.ending, build.reading());
        if build.ending == Ending::Succeeded {
            self.observe_output(build.output_bytes);
        }
        if build.ending != Ending::Lost {
            self.was_killed.push(build.ending == Ending::OutOfMemory);
            let kills = self.was_killed.0.iter().filter(|killed| **killed).count();
            self.prediction.kill_rate = kills as f64 / self.was_killed.0.len() as f64;
        }
    }

    fn observe_time(&mut self, time: Time) {
        self.times.push(time);
        let common_score = self.common_score();
        let at_common_score = |time: &Time| {
            let ratio = time.cpu_score.zip(common_score).map_or(1.0, |(own, common)| own / common);
            time.solo_secs * ratio.clamp(1.0 / MAX_SPEED_RATIO, MAX_SPEED_RATIO)
        };
        let secs: Vec<_> = self.times.0.iter().map(at_common_score).collect();
        let (usual, latest) = (median(&secs), &secs[secs.len().saturating_sub(CHANGE_BUILDS)..]);
        let changed = latest.iter().all(|secs| *secs > usual * CHANGE_FACTOR)
            || latest.iter().all(|secs| *secs < usual / CHANGE_FACTOR);
        self.prediction.build_secs = Some(if changed { median(latest) } else { usual });
        self.prediction.built_cpu_score = common_score;
    }

    /// The middle of the samples' scores, so that the rules' limited scaling reaches both ways.
    fn common_score(&self) -> Option<f64> {
        let scores: Vec<_> = self.times.0.iter().filter_map(|time| time.cpu_score).collect();
        (!scores.is_empty()).then(|| middle(&scores, |lower, upper| lower * (upper / lower).sqrt()))
    }

    fn observe_peak(&mut self, ending: Ending, reading: Option<u64>) {
        // A build that was cut short may not have reached its peak, so a low reading says nothing.
        if let Some(bytes) = reading
            && (ending == Ending::Succeeded || reading > self.high_peak())
        {
            self.peaks.push(bytes);
        }
        match ending {
            Ending::Succeeded => self.raised_peak_bytes = None,
            Ending::OutOfMemory => {
                let too_little = reading.or(self.prediction.peak_bytes);
                let raised = too_little.map(|bytes| plus(bytes, RAISE_AFTER_KILL_PERCENT));
                self.raised_peak_bytes = self.raised_peak_bytes.max(raised);
            }
            Ending::Failed | Ending::Lost => {}
        }
        let usual = self.high_peak().map(|bytes| plus(bytes, HEADROOM_PERCENT));
        self.prediction.peak_bytes = usual.max(self.raised_peak_bytes);
    }

    fn high_peak(&self) -> Option<u64> {
        let mut peaks = Vec::from(self.peaks.0.clone());
        let rank = (peaks.len() * PEAK_PERCENTILE).div_ceil(100).checked_sub(1)?;
        Some(*peaks.select_nth_unstable(rank).1)
    }
}

fn plus(bytes: u64, percent: u64) -> u64 {
    (bytes * (100 + percent)).div_ceil(100).min(MAX_BYTES)
}

fn median(values: &[f64]) -> f64 {
    middle(values, f64::midpoint)
}

/// What lies `between` the two middle values, which are one and the same in an odd number.
fn middle(values: &[f64], between: fn(f64, f64) -> f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    between(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}
