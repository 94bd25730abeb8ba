//! The figures that are kept over a window of time.

use serde::{Deserialize, Serialize};

use crate::Transfer;
use crate::fit::{NormalEquations, non_negative};
use crate::median::Histogram;
use crate::overlap::Traffic;
use crate::recent::Recent;
use crate::window::{DAY, HOUR, Mean, WEEK, Window};

const LEAST_PREFETCHES: u64 = 100;
const LEAST_SUBSTITUTIONS: u64 = 20;
/// How many of the latest samples of a fit are kept to be shown.
const SHOWN: usize = 200;

/// What is known of the farm as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Farm {
    /// Of the builds that succeeded in the last 24 h, each as if it had run alone.
    pub median_build_secs: Option<f64>,
    /// Of the builds of the last 24 h.
    pub mean_peak_bytes: Option<u64>,
    /// Of all tasks, over 7 days.
    pub mean_fetch_secs: Option<f64>,
    /// Of all tasks, over 7 days.
    pub mean_eval_secs: Option<f64>,
    /// Of the assignments of the last hour.
    pub mean_wait_secs: Option<f64>,
    /// How many bytes workers lacked, over the last hour's assignments that had a report.
    pub mean_missing_bytes: Option<f64>,
    /// How many paths workers lacked, over the last hour's assignments that had a report.
    pub mean_missing_paths: Option<f64>,
    /// The highest combined rate of overlapping downloads in the last hour.
    pub storage_read_bps: Option<f64>,
    /// The highest combined rate of overlapping uploads in the last hour.
    pub storage_write_bps: Option<f64>,
    /// What one more path adds to a prefetch, fitted over 24 h.
    pub path_secs: Option<f64>,
    /// What a substitution takes, fitted over 24 h.
    pub substitution_fit: Option<SubstitutionFit>,
}

/// The time of a substitution, as a sum of two terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubstitutionFit {
    /// The seconds that each output adds.
    pub secs_per_output: f64,
    /// For each 10^6 bytes.
    pub secs_per_mb: f64,
}

/// A fit, with what it rests on.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// How many transfers are in its window.
    pub samples: u64,
    /// How many it needs.
    pub least_samples: u64,
    /// The seconds for any transfer, for each 10^6 bytes and for each path, if it is used.
    pub line: Option<[f64; 3]>,
    /// The latest of the transfers.
    pub latest: Vec<Transfer>,
}

/// A task's means over 7 days.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TaskTimes {
    /// How long the task takes to get its source.
    pub fetch_secs: Option<f64>,
    /// How long the task takes to evaluate.
    pub eval_secs: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TaskHistory {
    pub(crate) fetch_secs: Window<Mean, WEEK>,
    pub(crate) eval_secs: Window<Mean, WEEK>,
}

impl TaskHistory {
    pub(crate) fn times(&self, now: f64) -> TaskTimes {
        TaskTimes {
            fetch_secs: self.fetch_secs.sum(now).value(),
            eval_secs: self.eval_secs.sum(now).value(),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FarmHistory {
    pub(crate) build_secs: Window<Histogram, DAY>,
    pub(crate) peak_bytes: Window<Mean, DAY>,
    pub(crate) tasks: TaskHistory,
    pub(crate) wait_secs: Window<Mean, HOUR>,
    pub(crate) missing_bytes: Window<Mean, HOUR>,
    pub(crate) missing_paths: Window<Mean, HOUR>,
    pub(crate) writes: Traffic,
    reads: Traffic,
    prefetches: Window<NormalEquations<3>, DAY>,
    substitutions: Window<NormalEquations<2>, DAY>,
    latest_prefetches: Recent<Transfer, SHOWN>,
    latest_substitutions: Recent<Transfer, SHOWN>,
}

impl FarmHistory {
    pub(crate) fn observe_prefetch(&mut self, transfer: &Transfer) {
        let features = [1.0, transfer.megabytes(), transfer.paths.into()];
        self.prefetches.add(transfer.ended_at(), |sums| sums.add(features, transfer.secs));
        self.latest_prefetches.push(*transfer);
        self.reads.observe(transfer);
    }

    pub(crate) fn observe_substitution(&mut self, transfer: &Transfer) {
        let features = [transfer.paths.into(), transfer.megabytes()];
        self.substitutions.add(transfer.ended_at(), |sums| sums.add(features, transfer.secs));
        self.latest_substitutions.push(*transfer);
        self.reads.observe(transfer);
    }

    pub(crate) fn figures(&mut self, now: f64) -> Farm {
        Farm {
            median_build_secs: self.build_secs.advance(now).median(),
            mean_peak_bytes: self.peak_bytes.advance(now).value().map(|mean| mean.round() as u64),
            mean_fetch_secs: self.tasks.fetch_secs.advance(now).value(),
            mean_eval_secs: self.tasks.eval_secs.advance(now).value(),
            mean_wait_secs: self.wait_secs.advance(now).value(),
            mean_missing_bytes: self.missing_bytes.advance(now).value(),
            mean_missing_paths: self.missing_paths.advance(now).value(),
            storage_read_bps: self.reads.highest_bps(now),
            storage_write_bps: self.writes.highest_bps(now),
            path_secs: prefetch_line(self.prefetches.advance(now)).map(|[.., per_path]| per_path),
            substitution_fit: substitution_line(self.substitutions.advance(now)).map(
                |[_, secs_per_mb, secs_per_output]| SubstitutionFit {
                    secs_per_output,
                    secs_per_mb,
                },
            ),
        }
    }

    pub(crate) fn fits(&self, now: f64) -> (Fit, Fit) {
        let fit = |samples, least_samples, line, latest: &[Transfer]| {
            let latest = latest.iter().filter(|it| it.ended_at() > now - f64::from(DAY));
            Fit { samples, least_samples, line, latest: latest.copied().collect() }
        };
        let (prefetches, substitutions) = (self.prefetches.sum(now), self.substitutions.sum(now));
        (
            fit(
                prefetches.samples,
                LEAST_PREFETCHES,
                prefetch_line(&prefetches),
                &self.latest_prefetches,
            ),
            fit(
                substitutions.samples,
                LEAST_SUBSTITUTIONS,
                substitution_line(&substitutions),
                &self.latest_substitutions,
            ),
        )
    }
}

fn prefetch_line(sums: &NormalEquations<3>) -> Option<[f64; 3]> {
    // No estimate uses the constant. It is near zero, and noise alone often takes it below.
    let [constant, per_mb, per_path] = sums.solve(LEAST_PREFETCHES)?;
    Some([constant, non_negative(per_mb)?, non_negative(per_path)?])
}

fn substitution_line(sums: &NormalEquations<2>) -> Option<[f64; 3]> {
    let [per_output, per_mb] = sums.solve(LEAST_SUBSTITUTIONS)?;
    Some([0.0, non_negative(per_mb)?, non_negative(per_output)?])
}
