use std::iter::repeat_n;

use tally_estimator::Ending::{Failed, Lost, OutOfMemory, Succeeded};
use tally_estimator::{Build, Prediction};

use crate::{BUILD, MB, START, assert_close, estimator, peaking, taking, transfer};

fn after(builds: impl IntoIterator<Item = Build<'static>>) -> Prediction {
    let mut estimator = estimator();
    builds.into_iter().for_each(|build| estimator.observe_build(START, &build));
    estimator.package("zlib")
}

/// The predicted peak after forty builds of 100 MB and then these.
fn peak_after(builds: impl IntoIterator<Item = Build<'static>>) -> u64 {
    after(repeat_n(peaking(100, Succeeded), 40).chain(builds)).peak_bytes.unwrap() / MB
}

#[test]
fn nothing_is_predicted_from_another_package() {
    assert_eq!(after([Build { history: "llvm", ..taking(9.0) }]), Prediction::default());
}

#[test]
fn the_spread_of_times_is_that_of_the_builds_since_the_last_change() {
    let spread_after = |times: &[f64]| {
        let mut estimator = estimator();
        times.iter().for_each(|secs| estimator.observe_build(START, &taking(*secs)));
        estimator.time_spread("zlib")
    };
    assert_eq!(spread_after(&[]), [0.0; 0]);
    assert_eq!(spread_after(&[8.0, 4.0, 16.0, 8.0, 8.0]), [1.0, 1.0, 2.0, 0.5, 1.0]);
    assert_eq!(spread_after(&[8.0, 8.0, 8.0, 8.0, 32.0, 32.0, 32.0]), [1.0; 3]);
}

#[test]
fn one_build_predicts_itself_with_a_little_more_memory() {
    let build =
        Build { cpu_score: Some(731.0), peak_bytes: Some(1000), output_bytes: 7, ..taking(12.3) };
    let expected = Prediction {
        build_secs: Some(12.3),
        built_cpu_score: Some(731.0),
        peak_bytes: Some(1100),
        likely_peak_bytes: Some(1100),
        output_bytes: Some(7),
        kill_rate: 0.0,
    };
    assert_eq!(after([build]), expected);
}

#[test]
fn the_slowdown_from_neighbours_is_taken_out() {
    assert_close(after([Build { neighbours: 5.0, ..taking(120.0) }]).build_secs, 100.0);
}

#[test]
fn builds_on_unlike_workers_are_brought_to_one_score() {
    let on = |score, secs| Build { cpu_score: Some(score), ..taking(secs) };
    let prediction = after([on(1000.0, 400.0), on(4000.0, 100.0)]);
    assert_close(prediction.built_cpu_score, 2000.0);
    assert_close(prediction.build_secs, 200.0);
}

#[test]
fn two_outliers_are_ignored_and_a_third_is_a_change() {
    for new_secs in [1.0, 5000.0] {
        let history = |count| repeat_n(100.0, 30).chain(repeat_n(new_secs, count)).map(taking);
        assert_eq!(after(history(2)).build_secs, Some(100.0));
        for count in 3..20 {
            assert_eq!(after(history(count)).build_secs, Some(new_secs));
        }
    }
}

#[test]
fn a_steady_drift_is_followed_two_builds_behind() {
    assert_eq!(after((1..=100).map(|secs| taking(secs.into()))).build_secs, Some(98.0));
}

#[test]
fn only_successes_say_how_long_a_build_takes_and_what_it_leaves() {
    let cut_short = [Failed, OutOfMemory, Lost].map(|ending| Build { ending, ..taking(1.0) });
    let prediction =
        after([Build { output_bytes: 5, ..taking(50.0) }].into_iter().chain(cut_short));
    assert_eq!((prediction.build_secs, prediction.output_bytes), (Some(50.0), Some(5)));
}

#[test]
fn the_peak_covers_a_large_minority_but_not_one_outlier() {
    assert_eq!(peak_after([peaking(9000, Succeeded)]), 110);
    assert_eq!(peak_after([peaking(300, Succeeded); 2]), 330);
}

#[test]
fn the_peak_falls_once_the_package_has_long_needed_less() {
    assert_eq!(peak_after([peaking(10, Succeeded); 19]), 11);
}

#[test]
fn a_build_that_was_cut_short_can_raise_the_peak_but_not_lower_it() {
    for ending in [Lost, Failed] {
        assert_eq!(peak_after([peaking(1, ending); 200]), 110);
        let raised = after([peaking(100, Succeeded), peaking(200, ending)]);
        assert_eq!(raised.peak_bytes, Some(220 * MB));
    }
}

#[test]
fn a_kill_raises_the_peak_by_half_until_a_build_succeeds() {
    assert_eq!(peak_after([peaking(200, OutOfMemory)]), 300);
    assert_eq!(peak_after([peaking(200, OutOfMemory), peaking(5, Lost)]), 300);
    assert_eq!(peak_after([peaking(200, OutOfMemory), peaking(100, Succeeded)]), 110);
}

#[test]
fn a_kill_without_a_reading_raises_what_was_predicted() {
    assert_eq!(peak_after([Build { ending: OutOfMemory, ..BUILD }]), 165);
}

#[test]
fn the_kill_rate_is_over_recent_builds_that_were_not_lost() {
    let endings = [OutOfMemory, Lost, Failed, Succeeded, Succeeded];
    let builds = endings.map(|ending| Build { ending, ..BUILD });
    assert_eq!(after(builds).kill_rate, 0.25);
    assert_eq!(after(builds.into_iter().chain([BUILD; 20])).kill_rate, 0.0);
}

#[test]
fn a_substitution_gives_the_size_of_the_outputs_and_no_build_time() {
    let mut estimator = estimator();
    estimator.observe_substitution(1, "zlib", &transfer(0.0, 1.0, 3, 1));
    let expected = Prediction { output_bytes: Some(3 * MB), ..Prediction::default() };
    assert_eq!(estimator.package("zlib"), expected);
}

#[test]
fn past_the_bound_the_package_built_least_recently_is_forgotten() {
    let mut estimator = estimator();
    for history in ["zlib", "stale", "zlib"] {
        estimator.observe_build(START, &Build { history, ..taking(1.0) });
    }
    for index in 0..199_999 {
        estimator.observe_build(START, &Build { history: &index.to_string(), ..BUILD });
    }
    assert_eq!(estimator.package("zlib").build_secs, Some(1.0));
    assert_eq!(estimator.package("stale").build_secs, None);
}
