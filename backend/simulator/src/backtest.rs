//! Predicts each build of a history from those before it, and says how well that went.

mod accuracy;
mod baseline;
mod history;
mod number;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use tally_estimator::{Build, Ending, Estimator, history_key};
use tally_rules::weights::SLOWDOWN_PER_BUILD;

pub use accuracy::Accuracy;
pub use baseline::BASELINE_BUILDS;
pub use history::{History, HistoryError, Row};

use baseline::Baseline;

/// A history has no dates, so all its builds end at one time and none leaves the farm's windows.
const NOW: f64 = 0.0;
const WORST_PACKAGES: usize = 5;
/// The figures of a package with fewer builds say more about the fallback than about the package.
const LEAST_BUILDS_TO_RANK: usize = 5;

/// What the scheduler would have assumed of a build.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Predicted {
    pub secs: f64,
    /// The memory to reserve for it.
    pub peak_bytes: u64,
}

/// How well a history was predicted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// How many rows the history has.
    pub builds: usize,
    /// The packages among them.
    pub packages: usize,
    /// The service's own estimator.
    pub estimator: Accuracy,
    /// The mean time and 95th-percentile peak of each package's last [`BASELINE_BUILDS`].
    pub baseline: Accuracy,
    /// The packages with the highest median time error, worst first.
    pub worst_times: Vec<PackageAccuracy>,
    /// The packages that most often exceeded their predicted memory, worst first.
    pub worst_peaks: Vec<PackageAccuracy>,
}

/// How well the estimator predicted one package.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PackageAccuracy {
    pub package: String,
    /// How many rows are of this package.
    pub builds: usize,
    #[serde(flatten)]
    pub accuracy: Accuracy,
}

/// The outcome of replaying a history through the estimator.
#[derive(Clone, Debug, PartialEq)]
pub struct Backtest {
    /// The estimator's prediction for each row.
    pub predictions: Vec<Predicted>,
    pub report: Report,
}

impl Backtest {
    /// Replays these builds in order, as successes alone on workers of one speed.
    pub fn of(rows: &[Row]) -> Self {
        let (predictions, plain_predictions) = replay(rows);
        let mut by_package = BTreeMap::<_, Vec<_>>::new();
        for (row, predicted) in rows.iter().zip(&predictions) {
            by_package.entry(row.package.as_str()).or_default().push((row, predicted));
        }
        let ranked = by_package.iter().filter(|(_, builds)| builds.len() >= LEAST_BUILDS_TO_RANK);
        let ranked = Vec::from_iter(ranked.map(|(package, builds)| PackageAccuracy {
            package: package.to_string(),
            builds: builds.len(),
            accuracy: Accuracy::of(builds.iter().copied()),
        }));
        let report = Report {
            builds: rows.len(),
            packages: by_package.len(),
            estimator: Accuracy::of(rows.iter().zip(&predictions)),
            baseline: Accuracy::of(rows.iter().zip(&plain_predictions)),
            worst_times: worst(&ranked, |accuracy| accuracy.median_time_error),
            worst_peaks: worst(&ranked, |accuracy| accuracy.over_memory_rate),
        };
        Self { predictions, report }
    }

    /// Writes the predictions as CSV.
    pub fn write_predictions(&self, mut writer: impl Write) -> io::Result<()> {
        writeln!(writer, "secs,peak_bytes")?;
        for Predicted { secs, peak_bytes } in &self.predictions {
            writeln!(writer, "{secs},{peak_bytes}")?;
        }
        writer.flush()
    }
}

/// The estimator's predictions, and the baseline's.
fn replay(rows: &[Row]) -> (Vec<Predicted>, Vec<Predicted>) {
    let mut estimator = Estimator::new(SLOWDOWN_PER_BUILD);
    let mut baselines = BTreeMap::<_, Baseline>::new();
    let predict_then_learn = rows.iter().map(|row| {
        let history = &history_key(&row.package, row.system.as_deref());
        let (own, farm) = (estimator.package(history), estimator.farm(NOW));
        let baseline = baselines.entry(row.package.as_str()).or_default();
        // These are the fallbacks of the rules.
        let or_farm = |secs: Option<f64>, peak_bytes: Option<u64>| Predicted {
            secs: secs.or(farm.median_build_secs).unwrap_or(0.0),
            peak_bytes: peak_bytes.or(farm.mean_peak_bytes).unwrap_or(0),
        };
        let predicted = or_farm(own.build_secs, own.peak_bytes);
        let plain = or_farm(baseline.secs(), baseline.peak_bytes());

        baseline.observe(row);
        let build = Build {
            history,
            project: 0,
            ending: Ending::Succeeded,
            secs: row.secs,
            cpu_score: None,
            neighbours: 0.0,
            peak_bytes: row.peak_bytes,
            output_bytes: 0,
        };
        estimator.observe_build(NOW, &build);
        (predicted, plain)
    });
    predict_then_learn.unzip()
}

fn worst(
    packages: &[PackageAccuracy],
    error: fn(&Accuracy) -> Option<f64>,
) -> Vec<PackageAccuracy> {
    let error = |package: &PackageAccuracy| error(&package.accuracy).unwrap_or(0.0);
    let mut wrong = Vec::from_iter(packages.iter().filter(|package| error(package) > 0.0));
    wrong.sort_by(|left, right| error(right).total_cmp(&error(left)));
    wrong.into_iter().take(WORST_PACKAGES).cloned().collect()
}

#[cfg(test)]
mod tests;
