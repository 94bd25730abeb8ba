//! The estimator through its public interface.

mod absurd;
mod packages;
mod systems;
mod transfers;
mod windows;

use tally_estimator::{Build, Ending, Estimator, Transfer};

const START: f64 = 1_700_000_000.0;
const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
const MB: u64 = 1_000_000;

/// A build of the package `zlib` that succeeded, and of which nothing is known.
const BUILD: Build = Build {
    project: 1,
    history: "zlib",
    ending: Ending::Succeeded,
    secs: None,
    cpu_score: None,
    neighbours: 0.0,
    peak_bytes: None,
    output_bytes: 0,
};

fn estimator() -> Estimator {
    Estimator::new(0.04)
}

fn taking(secs: f64) -> Build<'static> {
    Build { secs: Some(secs), ..BUILD }
}

fn peaking(megabytes: u64, ending: Ending) -> Build<'static> {
    Build { peak_bytes: Some(megabytes * MB), ending, ..BUILD }
}

fn transfer(offset_secs: f64, secs: f64, megabytes: u64, paths: u32) -> Transfer {
    Transfer { started_at: START + offset_secs, secs, bytes: megabytes * MB, paths }
}

#[track_caller]
fn assert_close(actual: Option<f64>, expected: f64) {
    let close = actual.is_some_and(|actual| (actual - expected).abs() <= 1e-6 * expected.max(1.0));
    assert!(close, "{actual:?} is not {expected}");
}
