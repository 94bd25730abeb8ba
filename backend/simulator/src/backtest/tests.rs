use super::*;

const HEADER: &str = "package,system,secs,peak_bytes\n";

fn rows(text: &str) -> Vec<Row> {
    History::parse(text).unwrap().rows
}

fn backtest(body: &str) -> Backtest {
    Backtest::of(&rows(&format!("{HEADER}{body}")))
}

/// Ten packages on two unlike systems. One build in fifty is an outlier, and each package changes
/// for good every hundred builds or so.
fn restless_history(seed: u64) -> Vec<Row> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut sizes = [1.0; 10];
    let build = |_| {
        let (package, system) = (random.usize(..sizes.len()), random.u8(1..=2));
        if random.u8(..100) == 0 {
            sizes[package] = 1.0 + 3.0 * random.f64();
        }
        let outlier = if random.u8(..50) == 0 { 20.0 } else { 1.0 };
        let size = sizes[package] * f64::from(system);
        Row {
            package: package.to_string(),
            system: Some(system.to_string()),
            secs: Some(100.0 * size * outlier * (0.8 + 0.4 * random.f64())),
            peak_bytes: Some((1e9 * size * (0.8 + 0.4 * random.f64())) as u64),
        }
    };
    (0..3000).map(build).collect()
}

#[test]
fn no_prediction_depends_on_its_own_row_or_a_later_one() {
    let mut history = restless_history(1);
    let whole = Backtest::of(&history).predictions;
    for last in [500, 40, 3, 0] {
        history.truncate(last + 1);
        (history[last].secs, history[last].peak_bytes) = (Some(1e5), Some(1 << 40));
        assert_eq!(Backtest::of(&history).predictions, whole[..=last]);
    }
}

#[test]
fn the_estimator_beats_the_baseline_on_a_restless_history() {
    for seed in 0..3 {
        let Report { estimator, baseline, .. } = Backtest::of(&restless_history(seed)).report;
        // Knowing each package's true size would give an error of 0.1.
        assert!(estimator.median_time_error.unwrap() < 0.14, "{estimator:?}");
        assert!(baseline.median_time_error.unwrap() > 0.3, "{baseline:?}");
        assert!(estimator.over_memory_rate.unwrap() < 0.05, "{estimator:?}");
        assert!(estimator.memory_ratio < baseline.memory_ratio, "{estimator:?} {baseline:?}");
    }
}

#[test]
fn the_figures_leave_out_what_a_row_does_not_say() {
    // The first row is predicted as 0 s and 0 B, the third as 1100 B, and the last as 5 s.
    let report = backtest("a,,10,1000\na,,,0\na,,,1100\na,,0,\nb,,40,\n").report;
    let expected = Accuracy {
        median_time_error: Some((1.0 + 35.0 / 40.0) / 2.0),
        over_memory_rate: Some(0.5),
        memory_ratio: Some(1100.0 / 2100.0),
    };
    assert_eq!((report.builds, report.packages, report.estimator), (5, 2, expected));
    let none = Accuracy { median_time_error: None, over_memory_rate: None, memory_ratio: None };
    assert_eq!(backtest("a,,,\n").report.estimator, none);
}

#[test]
fn the_baseline_is_the_mean_and_95th_percentile_of_the_last_200() {
    let body: String = (1..=301).map(|number| format!("a,s{number},{number},{number}\n")).collect();
    let (_, plain) = replay(&rows(&format!("{HEADER}{body}")));
    assert_eq!(plain[300], Predicted { secs: 200.5, peak_bytes: 290 });
}

#[test]
fn the_worst_packages_are_those_with_enough_builds_and_the_highest_errors() {
    let build = |power| {
        let (doubled, tripled) = (2_u32.pow(power), 3_u32.pow(power));
        format!("steady,,5,9\nslower,,{doubled},9\nslowest,,{tripled},9\nlarger,,5,{tripled}00\n")
    };
    let report = backtest(&((0..6).map(build).collect::<String>() + "rare,,9000,9000000")).report;
    let names =
        |worst: Vec<PackageAccuracy>| Vec::from_iter(worst.into_iter().map(|it| it.package));
    assert_eq!(names(report.worst_times), ["slowest", "slower"]);
    assert_eq!(names(report.worst_peaks), ["larger", "steady"]);
}

#[test]
fn a_history_reads_the_same_however_it_was_saved() {
    let expected = rows("package,system,secs,peak_bytes\nzlib,arm,1.234,2000\nllvm,,0.5,\n");
    let zlib = Row {
        package: "zlib".into(),
        system: Some("arm".into()),
        secs: Some(1.234),
        peak_bytes: Some(2000),
    };
    assert_eq!(expected[0], zlib);
    for text in [
        "package,system,secs,peak_bytes\r\n\r\nzlib,arm,1.234,2000\r\n,,,\r\n \r\nllvm,,0.5,",
        "package,system,secs,peak_bytes\rzlib,arm,1.234,2000.0\rllvm,,.5,0\r",
        "Builds\npackage\n\npackage;system;secs;peak_bytes\nzlib;arm;1,234;2E+03\nllvm;;0,5;\n",
        "package\tsystem\tsecs\tpeak_bytes\nzlib\tarm\t1.234\t2000\nllvm\t\t0.5\t\n",
        "Peak Bytes, SECS ,Note,System,\"Package\"\n2000, 1.234,\"a,\nb\",arm,zlib\n,0.5,5\",,llvm",
    ] {
        assert_eq!(rows(text), expected, "{text:?}");
    }
}

#[test]
fn what_may_have_been_meant_otherwise_gets_a_warning() {
    let warnings = |text| History::parse(text).unwrap().warnings;
    assert_eq!(
        warnings("March\n\npackage,system,secs,peak_mb\na,b,1,2"),
        [
            "all above the header in line 3 is ignored",
            "no column is named peak_bytes, and these are ignored: \"peak_mb\""
        ]
    );
    assert!(warnings("id,package,system,secs,peak_bytes\n1,a,b,1,2").is_empty());
    assert!(warnings("package,secs\na,1").is_empty());
    assert!(warnings("package,secs\na,1\nTotal,1")[0].contains("\"Total\", counts as a build"));
}

#[test]
fn a_bad_row_is_named_by_its_line_and_cause() {
    for (row, problem) in [
        ("a,b,12s,1", "secs \"12s\" is not a plain number"),
        ("a,b,NaN,1", "secs \"NaN\" is not a plain number"),
        ("a,b,\"1,234\",1", "secs \"1,234\" is not a plain number"),
        ("a,b,-1,1", "secs \"-1\" is negative"),
        ("a,b,1,1e30", "peak_bytes \"1e30\" is too large"),
        ("a,b,1,1.5", "peak_bytes \"1.5\" is not a whole number"),
        ("a,b,1,512.000", "peak_bytes \"512.000\" is not a whole number"),
        ("a,b,1,5,", "the header has 4 cells and this row 5"),
        ("a,1,5", "the header has 4 cells and this row 3"),
        (",b,1,1", "the package is empty"),
        ("a\tb,,1,1", "package \"a\\tb\" must not contain control characters"),
        ("a,b,1,\"1", "a quote is never closed"),
    ] {
        let error =
            History::parse(&format!("{HEADER}a,b,1,1\r\n\r\n{row}\na,b,1,1\n")).unwrap_err();
        assert!(error.to_string().starts_with(&format!("line 4: {problem}")), "{error}");
    }
}

#[test]
fn a_bad_file_is_named_by_its_line_and_cause() {
    for (text, problem) in [
        ("a,b,1,1\n", "line 1: no column is named package"),
        ("March\nname;secs\na;1", "line 2: no column is named package"),
        ("March\npackage,minutes\na,1", "line 2: no column is named secs or peak_bytes"),
        ("package,secs,Secs\na,1,2", "line 1: two columns are named secs"),
        ("\npackage,secs\n,\n", "line 2: no build follows"),
        ("p\0a\0c\0", "line 1: it is not UTF-8"),
        ("\n", "line 1: all cells are empty"),
        ("package;secs\na;7\na;1.234", "line 3: secs \"1.234\" may have decimals or thousands"),
        ("package;secs\na;1.234\na;0,5", "line 2: secs \"1.234\" has a point"),
        ("package;secs\na;1,234\na;0.5", "line 2: secs \"1,234\" is not a plain number"),
    ] {
        let error = History::parse(text).unwrap_err();
        assert!(error.to_string().starts_with(problem), "{error}");
    }
}

#[test]
fn no_text_makes_it_panic() {
    let pieces = ["a", "é", "\u{feff}", "1", "0", ".", "e9", ",", ",", ";", "\"", "\n", "\r", " "];
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..2000 {
        let mut noise = |most| {
            String::from_iter((0..random.usize(..most)).map(|_| *random.choice(&pieces).unwrap()))
        };
        let text = format!("{}\npackage,secs\na,1\n{}", noise(3), noise(10));
        if let Ok(history) = History::parse(&text) {
            assert_eq!(Backtest::of(&history.rows).predictions.len(), history.rows.len());
            accepted += 1;
        }
    }
    assert!((100..1900).contains(&accepted), "{accepted}");
}
