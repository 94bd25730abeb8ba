//! `tally backtest`.

use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;

use tally_model::failure::{Failure, Result};
use tally_simulator::backtest::{Accuracy, BASELINE_BUILDS, Backtest, History, Report};

use crate::input::{Input, is_same_file};
use crate::output::{self, Format, count, or_dash};
use crate::table::Table;

const FIGURES: [&str; 3] = [">Time error", ">Over memory", ">Predicted/used"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Builds as CSV, oldest first: package,system,secs,peak_bytes; `-` reads standard input
    history: PathBuf,
    /// Write the prediction for each build to this file, as CSV
    #[arg(long, value_name = "OUT")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn run(args: &Args) -> Result {
    if args.predictions.as_ref().is_some_and(|path| is_same_file(path, &args.history)) {
        return Err(Failure::bad_input(
            "--predictions would overwrite the history; name another file",
        ));
    }
    let Input { name, text } = Input::read(&args.history)?;
    let history =
        History::parse(&text).map_err(|error| Failure::bad_input(format!("{name}, {error}")))?;
    history.warnings.iter().for_each(|warning| output::warn(format!("{name}: {warning}")));
    let backtest = Backtest::of(&history.rows);
    if let Some(path) = &args.predictions {
        let written =
            File::create(path).and_then(|file| backtest.write_predictions(BufWriter::new(file)));
        written.map_err(|error| {
            Failure::failed(format!("cannot write it: {error}")).at(path.display())
        })?;
    }
    args.format.print(&backtest.report, describe)
}

fn describe(report: &Report) -> Vec<String> {
    let (builds, packages) =
        (count(report.builds as u64, "build"), count(report.packages as u64, "package"));
    let mut lines = vec![format!("{builds} of {packages}, each predicted from those before it:")];
    let mut methods = Table::new(&[&["Method"][..], &FIGURES].concat());
    let baseline = format!("Mean and 95th percentile of the last {BASELINE_BUILDS}");
    for (method, accuracy) in [("Tally".into(), &report.estimator), (baseline, &report.baseline)] {
        methods.row([method].into_iter().chain(figures(accuracy)));
    }
    lines.extend(methods.lines("  "));

    for (what, worst) in [("times", &report.worst_times), ("memory", &report.worst_peaks)] {
        let mut table = Table::new(&[&["Package", ">Builds"][..], &FIGURES].concat());
        for package in worst {
            let start = [package.package.clone(), package.builds.to_string()];
            table.row(start.into_iter().chain(figures(&package.accuracy)));
        }
        if !worst.is_empty() {
            lines.extend([String::new(), format!("Worst predicted {what}:")]);
            lines.extend(table.lines("  "));
        }
    }
    let legend = [
        "",
        "Time error is the median of |predicted - actual| / actual. Over memory is the part of builds",
        "that used more than predicted. Predicted/used compares the totals of memory.",
    ];
    lines.extend(legend.map(String::from));
    lines
}

fn figures(accuracy: &Accuracy) -> [String; 3] {
    [
        accuracy.median_time_error.map(|error| format!("{error:.3}")),
        accuracy.over_memory_rate.map(|rate| format!("{:.1}%", 100.0 * rate)),
        accuracy.memory_ratio.map(|ratio| format!("{ratio:.2}")),
    ]
    .map(or_dash)
}
