//! Figures come from workers, which may be broken.

use tally_estimator::{Build, Ending, Estimator, Transfer};

use crate::windows::seasoned;
use crate::{BUILD, DAY, MB, START, estimator, taking, transfer};

const ABSURD: [f64; 6] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -1.0, 1e15, f64::MAX];

fn all_figures(estimator: &mut Estimator) -> String {
    let (package, worker) = (estimator.package("zlib"), estimator.worker(1));
    let (task, farm) = (estimator.task("nightly", START), estimator.farm(START));
    format!("{package:?} {worker:?} {task:?} {farm:?}")
}

#[test]
fn absurd_figures_change_nothing() {
    let mut estimator = seasoned();
    let before = all_figures(&mut estimator);
    let usual = transfer(0.0, 1.0, 50, 1);
    for value in ABSURD {
        estimator.observe_assignment(START, value, Some(u64::MAX), Some(u32::MAX));
        estimator.observe_fetch(START, "nightly", value);
        estimator.observe_evaluation(START, "nightly", value);
        let build = Build { peak_bytes: Some(u64::MAX), output_bytes: u64::MAX, ..taking(value) };
        estimator.observe_build(START, &build);
        for transfer in [
            Transfer { secs: value, ..usual },
            Transfer { secs: 0.0, ..usual },
            Transfer { secs: 1e-9, ..usual },
            Transfer { started_at: f64::NAN, ..usual },
            Transfer { bytes: u64::MAX, ..usual },
            Transfer { paths: u32::MAX, ..usual },
        ] {
            estimator.observe_prefetch(1, &transfer);
            estimator.observe_substitution(1, "zlib", &transfer);
            estimator.observe_upload(1, &transfer);
            estimator.observe_disk(1, &transfer);
        }
    }
    assert_eq!(all_figures(&mut estimator), before);
}

#[test]
fn wild_dates_neither_count_nor_push_out_true_samples() {
    let mut estimator = seasoned();
    let before = estimator.farm(START);
    for started_at in (1..500).map(|days| START + f64::from(days) * DAY).chain(ABSURD) {
        estimator.observe_prefetch(2, &Transfer { started_at, ..transfer(0.0, 1.0, 9000, 1) });
        assert_eq!(estimator.farm(START), before);
    }
}

#[test]
fn a_time_is_kept_without_its_absurd_score_and_neighbours() {
    for value in ABSURD {
        let mut estimator = estimator();
        let build = Build { cpu_score: Some(value), neighbours: value, ..taking(8.0) };
        estimator.observe_build(START, &build);
        let prediction = estimator.package("zlib");
        assert_eq!((prediction.build_secs, prediction.built_cpu_score), (Some(8.0), None));
    }
}

#[test]
fn endless_kills_do_not_overflow_the_prediction() {
    let mut estimator = estimator();
    estimator.observe_build(START, &Build { peak_bytes: Some(MB), ..BUILD });
    for _ in 0..200 {
        estimator.observe_build(START, &Build { ending: Ending::OutOfMemory, ..BUILD });
    }
    assert_eq!(estimator.package("zlib").peak_bytes, Some(64 << 40));
}
