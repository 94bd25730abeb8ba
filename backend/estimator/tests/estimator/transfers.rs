use tally_estimator::{Farm, Speeds, Transfer};

use crate::{HOUR, START, assert_close, estimator, transfer};

/// The farm after as many prefetches and substitutions, each of the seconds, MB and paths given.
fn fitted(count: u32, sample: impl Fn(f64, f64) -> (f64, f64, f64)) -> Farm {
    let mut estimator = estimator();
    for index in 0..count {
        let (secs, megabytes, paths) = sample((index * 37 % 500).into(), (1 + index % 9).into());
        let transfer = transfer(-500.0 * f64::from(index), secs, megabytes as u64, paths as u32);
        estimator.observe_prefetch(1, &transfer);
        estimator.observe_substitution(1, "zlib", &transfer);
    }
    estimator.farm(START + 100.0)
}

fn write_bps(uploads: &[Transfer], now: f64) -> Option<f64> {
    let mut estimator = estimator();
    uploads.iter().for_each(|upload| estimator.observe_upload(1, upload));
    estimator.farm(now).storage_write_bps
}

#[test]
fn the_time_per_path_is_fitted_from_100_prefetches_on() {
    let sample = |megabytes, paths| (0.5 + 0.01 * megabytes + 0.25 * paths, megabytes, paths);
    assert_eq!(fitted(99, sample).path_secs, None);
    assert_close(fitted(100, sample).path_secs, 0.25);
}

#[test]
fn substitutions_are_fitted_from_20_on() {
    let sample = |megabytes, outputs| (0.02 * megabytes + 0.7 * outputs, megabytes, outputs);
    assert_eq!(fitted(19, sample).substitution_fit, None);
    let fit = fitted(20, sample).substitution_fit;
    assert_close(fit.map(|fit| fit.secs_per_output), 0.7);
    assert_close(fit.map(|fit| fit.secs_per_mb), 0.02);
}

#[test]
fn a_slope_of_zero_is_not_taken_for_a_negative_one() {
    let farm = fitted(150, |megabytes, paths| (0.03 * megabytes, megabytes, paths));
    assert_close(farm.path_secs, 0.0);
    assert_close(farm.substitution_fit.map(|fit| fit.secs_per_output), 0.0);
}

#[test]
fn singular_and_negative_fits_are_not_used() {
    let unusable = [
        ("all alike", fitted(150, |_, _| (1.0, 5.0, 2.0))),
        ("all empty", fitted(150, |_, _| (1.0, 0.0, 0.0))),
        ("in proportion", fitted(150, |_, paths| (paths, 3.0 * paths, paths))),
        ("paths save time", fitted(150, |mb, paths| (20.0 + mb - paths, 20.0 + mb, paths))),
        ("bytes save time", fitted(150, |mb, paths| (9.0 * paths - 0.01 * mb, mb, paths))),
    ];
    for (name, farm) in unusable {
        assert_eq!((farm.path_secs, farm.substitution_fit), (None, None), "{name}");
    }
}

#[test]
fn transfers_that_only_touch_do_not_add_up() {
    let uploads = [(0.0, 1.0, 10), (1.0, 1.0, 30), (0.0, 2.0, 2)];
    let uploads = uploads.map(|(offset, secs, megabytes)| transfer(offset, secs, megabytes, 1));
    assert_close(write_bps(&uploads, START + 2.0), 31e6);
}

#[test]
fn the_storage_rate_equals_the_busiest_instant_in_any_order() {
    for seed in 0..50 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut upload =
            || transfer(random.u8(..60).into(), random.u8(1..15).into(), random.u64(2..99), 1);
        let uploads: Vec<_> = (0..30).map(|_| upload()).collect();
        let combined_bps = |at: f64| {
            let is_active = |it: &&Transfer| (0.0..it.secs).contains(&(at - it.started_at));
            uploads.iter().filter(is_active).map(|it| it.bytes as f64 / it.secs).sum::<f64>()
        };
        let busiest = uploads.iter().map(|it| combined_bps(it.started_at)).fold(0.0, f64::max);
        assert_close(write_bps(&uploads, START + 100.0), busiest);
    }
}

#[test]
fn a_long_transfer_still_counts_after_its_busiest_moment_has_expired() {
    let uploads = [transfer(0.0, 1.0, 50, 1), transfer(0.0, 2.0 * HOUR, 7200, 1)];
    assert_close(write_bps(&uploads, START + 2.0 * HOUR), 1e6);
}

#[test]
fn a_workers_speeds_are_its_own_moving_averages() {
    let mut estimator = estimator();
    estimator.observe_prefetch(1, &transfer(0.0, 1.0, 100, 1));
    estimator.observe_substitution(1, "zlib", &transfer(1.0, 1.0, 20, 1));
    estimator.observe_upload(1, &transfer(2.0, 2.0, 20, 1));
    estimator.observe_disk(2, &transfer(0.0, 0.5, 200, 1));
    let first = Speeds { download_bps: Some(80e6), upload_bps: Some(10e6), disk_bps: None };
    assert_eq!(estimator.worker(1), first);
    assert_eq!(estimator.worker(2), Speeds { disk_bps: Some(400e6), ..Speeds::default() });
    let farm = estimator.farm(START + 4.0);
    assert_eq!((farm.storage_read_bps, farm.storage_write_bps), (Some(100e6), Some(10e6)));
}

#[test]
fn a_transfer_under_one_mebibyte_gives_no_rate() {
    for (bytes, bps) in [((1 << 20) - 1, None), (1 << 20, Some(1_048_576.0))] {
        let mut estimator = estimator();
        estimator.observe_upload(1, &Transfer { bytes, ..transfer(0.0, 1.0, 0, 1) });
        assert_eq!(estimator.worker(1).upload_bps, bps);
        assert_eq!(estimator.farm(START + 1.0).storage_write_bps, bps);
    }
}
