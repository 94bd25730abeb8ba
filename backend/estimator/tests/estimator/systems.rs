//! A package's history on one system, and how that on the others helps it.

use tally_estimator::Ending::{Failed, Lost, OutOfMemory, Succeeded};
use tally_estimator::{Build, Estimator, Prediction, history_key};

use crate::{BUILD, MB, START, assert_close, estimator, peaking, taking, transfer};

struct Zlib(Estimator);

impl Zlib {
    /// After thirty builds on `x86` that were all like this one.
    fn usually(build: Build) -> Self {
        let mut zlib = Self(estimator());
        zlib.build("x86", 30, build);
        zlib
    }

    fn build(&mut self, system: &str, count: usize, build: Build) -> Prediction {
        let history = &history_key("zlib", Some(system));
        (0..count).for_each(|_| self.0.observe_build(START, &Build { history, ..build }));
        self.on(system)
    }

    fn on(&self, system: &str) -> Prediction {
        self.0.package(&history_key("zlib", Some(system)))
    }
}

fn megabytes(prediction: Prediction) -> u64 {
    prediction.peak_bytes.unwrap() / MB
}

#[test]
fn a_system_without_builds_gets_the_prediction_of_its_package() {
    let usual = Build { secs: Some(9.0), output_bytes: 7, ..peaking(100, Succeeded) };
    let mut zlib = Zlib::usually(usual);
    let known = zlib.build("x86", 1, peaking(200, OutOfMemory));
    assert_eq!((known.build_secs, megabytes(known), known.kill_rate), (Some(9.0), 300, 0.05));
    assert_eq!(zlib.on("arm"), known);
    assert_eq!(zlib.0.package(&history_key("zlib", None)), known);
    assert_eq!(zlib.0.package(&history_key("llvm", Some("x86"))), Prediction::default());
}

#[test]
fn one_build_gives_a_system_its_own_time() {
    let mut zlib = Zlib::usually(taking(100.0));
    assert_eq!(zlib.build("arm", 1, taking(700.0)).build_secs, Some(700.0));
    zlib.build("arm", 30, taking(700.0));
    assert_eq!(zlib.on("x86").build_secs, Some(100.0));
}

#[test]
fn a_build_for_any_system_teaches_the_package_and_no_system() {
    let mut zlib = Zlib::usually(taking(100.0));
    (0..3).for_each(|_| zlib.0.observe_build(START, &taking(700.0)));
    assert_eq!(["x86", "arm"].map(|system| zlib.on(system).build_secs), [100.0, 700.0].map(Some));
}

#[test]
fn the_package_decides_where_a_systems_own_times_leave_doubt() {
    let mut zlib = Zlib(estimator());
    zlib.build("arm", 1, Build { cpu_score: Some(1000.0), ..taking(80.0) });
    zlib.build("arm", 1, Build { cpu_score: Some(1000.0), ..taking(120.0) });
    for (secs, expected) in [(50.0, 100.0), (5.0, 80.0), (500.0, 120.0)] {
        zlib.build("x86", 20, Build { cpu_score: Some(2000.0), ..taking(secs) });
        assert_close(zlib.on("arm").build_secs, expected);
        assert_eq!(zlib.on("arm").built_cpu_score, Some(1000.0));
    }
}

#[test]
fn two_outliers_are_ignored_even_if_they_look_like_another_system() {
    let mut zlib = Zlib::usually(taking(100.0));
    zlib.build("arm", 30, taking(700.0));
    assert_eq!(zlib.build("x86", 2, taking(700.0)).build_secs, Some(100.0));
    assert_eq!(zlib.build("x86", 1, taking(700.0)).build_secs, Some(700.0));
}

#[test]
fn a_system_earns_a_lower_peak_than_its_packages_by_building() {
    let mut zlib = Zlib::usually(peaking(400, Succeeded));
    assert_eq!(megabytes(zlib.build("arm", 3, peaking(100, Succeeded))), 220);
    for _ in 0..100 {
        zlib.build("arm", 1, peaking(100, Succeeded));
        zlib.build("x86", 1, peaking(400, Succeeded));
    }
    assert_eq!([zlib.on("arm"), zlib.on("x86")].map(megabytes), [114, 440]);
}

#[test]
fn a_system_that_needs_more_gets_it_at_once() {
    let mut zlib = Zlib::usually(peaking(100, Succeeded));
    assert_eq!(megabytes(zlib.build("arm", 1, peaking(900, Succeeded))), 990);
    assert_eq!(megabytes(zlib.on("x86")), 110);
}

#[test]
fn a_first_build_that_is_cut_short_takes_nothing_from_what_the_package_knows() {
    for ending in [Failed, Lost, OutOfMemory] {
        let mut zlib = Zlib::usually(Build { secs: Some(9.0), ..peaking(100, Succeeded) });
        let prediction = zlib.build("arm", 5, peaking(1, ending));
        assert_eq!((prediction.build_secs, megabytes(prediction)), (Some(9.0), 110));
    }
}

#[test]
fn a_kill_raises_its_systems_peak_whatever_succeeds_elsewhere() {
    let without_reading = Build { ending: OutOfMemory, ..BUILD };
    for (kill, raised) in [(peaking(200, OutOfMemory), 300), (without_reading, 165)] {
        let mut zlib = Zlib::usually(peaking(100, Succeeded));
        zlib.build("arm", 1, kill);
        assert_eq!((megabytes(zlib.on("x86")), zlib.on("x86").kill_rate), (110, 0.0));
        zlib.build("x86", 1, peaking(100, Succeeded));
        assert_eq!((megabytes(zlib.on("arm")), zlib.on("arm").kill_rate), (raised, 1.0));
    }
}

#[test]
fn a_substitution_sizes_the_outputs_of_its_system_and_of_unknown_ones() {
    let mut zlib = Zlib::usually(Build { output_bytes: MB, ..BUILD });
    zlib.0.observe_substitution(1, &history_key("zlib", Some("arm")), &transfer(0.0, 1.0, 3, 1));
    let sizes = ["x86", "arm", "riscv"].map(|system| zlib.on(system).output_bytes);
    assert_eq!(sizes, [MB, 3 * MB, 3 * MB].map(Some));
}

#[test]
fn past_the_bound_a_forgotten_system_falls_back_to_its_package() {
    let mut zlib = Zlib::usually(taking(100.0));
    zlib.build("arm", 30, taking(700.0));
    for index in 0..199_999 {
        let history = &history_key("llvm", Some(&index.to_string()));
        zlib.0.observe_build(START, &Build { history, ..BUILD });
    }
    assert_eq!(zlib.on("x86").build_secs, Some(700.0));
}
