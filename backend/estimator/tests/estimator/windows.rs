use tally_estimator::{Build, Ending, Estimator, Farm, TaskTimes};

use crate::{DAY, HOUR, MB, START, estimator, peaking, taking, transfer};

/// An estimator that has seen enough at `START` to know every figure of the farm.
pub(crate) fn seasoned() -> Estimator {
    let mut estimator = estimator();
    estimator.observe_assignment(START, 3.0, Some(MB), Some(2));
    estimator.observe_build(START, &Build { peak_bytes: Some(MB), ..taking(10.0) });
    estimator.observe_fetch(START, "nightly", 4.0);
    estimator.observe_evaluation(START, "nightly", 5.0);
    for index in 0..100_u32 {
        let (megabytes, paths) = (2 + index % 7, 1 + index % 3);
        let secs = 0.1 * f64::from(megabytes + paths);
        let transfer = transfer(0.0, secs, megabytes.into(), paths);
        estimator.observe_prefetch(1, &transfer);
        estimator.observe_substitution(1, "zlib", &transfer);
        estimator.observe_upload(1, &transfer);
        estimator.observe_disk(1, &transfer);
    }
    estimator
}

#[test]
fn a_new_farm_knows_nothing() {
    assert_eq!(estimator().farm(START), Farm::default());
}

#[test]
fn each_figure_lasts_for_its_window() {
    type IsKnown = fn(Farm) -> bool;
    let figures: [(&str, f64, IsKnown); 11] = [
        ("wait", HOUR, |farm| farm.mean_wait_secs.is_some()),
        ("missing bytes", HOUR, |farm| farm.mean_missing_bytes.is_some()),
        ("missing paths", HOUR, |farm| farm.mean_missing_paths.is_some()),
        ("read", HOUR, |farm| farm.storage_read_bps.is_some()),
        ("write", HOUR, |farm| farm.storage_write_bps.is_some()),
        ("build", DAY, |farm| farm.median_build_secs.is_some()),
        ("peak", DAY, |farm| farm.mean_peak_bytes.is_some()),
        ("path", DAY, |farm| farm.path_secs.is_some()),
        ("substitution", DAY, |farm| farm.substitution_fit.is_some()),
        ("fetch", 7.0 * DAY, |farm| farm.mean_fetch_secs.is_some()),
        ("evaluation", 7.0 * DAY, |farm| farm.mean_eval_secs.is_some()),
    ];
    for (name, span, is_known) in figures {
        let mut estimator = seasoned();
        assert!(is_known(estimator.farm(START + span)), "{name} went early");
        assert!(!is_known(estimator.farm(START + 1.03 * span)), "{name} stayed");
    }
}

#[test]
fn an_unreported_assignment_counts_only_for_the_wait() {
    let mut estimator = estimator();
    estimator.observe_assignment(START, 10.0, Some(100), Some(3));
    estimator.observe_assignment(START - 600.0, 20.0, Some(0), Some(0));
    estimator.observe_assignment(START, 60.0, None, None);
    let farm = estimator.farm(START);
    assert_eq!(farm.mean_wait_secs, Some(30.0));
    assert_eq!((farm.mean_missing_bytes, farm.mean_missing_paths), (Some(50.0), Some(1.5)));
}

#[test]
fn a_task_has_its_own_means_and_the_farm_those_of_all() {
    let mut estimator = estimator();
    estimator.observe_fetch(START, "nightly", 2.0);
    estimator.observe_fetch(START + DAY, "nightly", 4.0);
    estimator.observe_fetch(START, "weekly", 12.0);
    estimator.observe_evaluation(START, "weekly", 30.0);
    let nightly = TaskTimes { fetch_secs: Some(3.0), eval_secs: None };
    assert_eq!(estimator.task("nightly", START + DAY), nightly);
    assert_eq!(estimator.task("nightly", START + 7.5 * DAY).fetch_secs, Some(4.0));
    let farm = estimator.farm(START + DAY);
    assert_eq!((farm.mean_fetch_secs, farm.mean_eval_secs), (Some(6.0), Some(30.0)));
}

#[test]
fn the_median_of_a_few_builds_is_exact() {
    let mut estimator = estimator();
    for (secs, median) in [(7.0, 7.0), (1000.0, 503.5), (0.0, 7.0)] {
        estimator.observe_build(START, &taking(secs));
        assert_eq!(estimator.farm(START).median_build_secs, Some(median));
    }
}

#[test]
fn the_median_of_many_builds_is_within_nine_percent() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut estimator = estimator();
        let mut times: Vec<_> = (0..501).map(|_| 0.01 * 1e7_f64.powf(random.f64())).collect();
        for secs in &times {
            estimator.observe_build(START - random.f64() * DAY, &taking(*secs));
        }
        times.sort_by(f64::total_cmp);
        let ratio = estimator.farm(START).median_build_secs.unwrap() / times[250];
        assert!((0.91..=1.09).contains(&ratio), "seed {seed}: {ratio}");
    }
}

#[test]
fn the_mean_peak_leaves_out_lost_builds() {
    let mut estimator = estimator();
    estimator.observe_build(START, &peaking(100, Ending::Succeeded));
    estimator.observe_build(START, &peaking(300, Ending::OutOfMemory));
    estimator.observe_build(START, &peaking(1, Ending::Lost));
    assert_eq!(estimator.farm(START).mean_peak_bytes, Some(200 * MB));
}
