//! `tally backtest`.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::process::{Ended, assert_has, tally};

const HISTORY: &str = "\
package,system,secs,peak_bytes
zlib,x86,10,1000
llvm,x86,30.5,3000
zlib,arm,40,
zlib,arm,40,1000
zlib,x86,10,1000
zlib,x86,,2000
";

/// A directory that holds `history.csv`.
struct Folder(TempDir);

impl Folder {
    fn with(history: impl AsRef<[u8]>) -> Self {
        let home = TempDir::new().unwrap();
        fs::write(home.path().join("history.csv"), history).unwrap();
        Self(home)
    }

    fn backtest(&self, flags: &[&str]) -> Ended {
        Ended::of(tally(self.0.path(), &["backtest", "history.csv"]).args(flags))
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(name)).ok()
    }
}

#[test]
fn each_row_is_predicted_from_its_system_or_its_package_or_the_farm() {
    let folder = Folder::with(HISTORY);
    let report = folder.backtest(&["--predictions", "out.csv", "--json"]).json();
    let predictions = "secs,peak_bytes\n0,0\n10,1000\n10,1100\n40,1100\n10,1100\n10,1100\n";
    assert_eq!(folder.read("out.csv").unwrap(), predictions);
    let figures =
        json!({"median_time_error": 20.5 / 30.5, "over_memory_rate": 0.6, "memory_ratio": 0.5375});
    assert_eq!((&report["builds"], &report["estimator"]), (&json!(6), &figures));
}

#[test]
fn the_figures_are_shown_beside_the_baseline_with_the_worst_packages() {
    let text = Folder::with(HISTORY).backtest(&[]).ok();
    let phrases = ["6 builds of 2 packages", "0.672", "60.0%", "the last 200", "times:", "zlib"];
    assert_has(&text, &phrases);
}

#[test]
fn a_spreadsheets_export_gives_the_same_figures() {
    let export = HISTORY.replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    let export = format!("\u{feff}Our builds;;;\r\n;;;\r\n{export}");
    let utf16 = Vec::from_iter(export.encode_utf16().flat_map(u16::to_le_bytes));
    let ended = Folder::with(utf16).backtest(&["--json"]);
    assert_has(&ended.stderr, &["warning: history.csv: all above the header in line 3"]);
    assert_eq!(ended.json(), Folder::with(HISTORY).backtest(&["--json"]).json());
}

#[test]
fn a_bad_row_is_named_and_nothing_is_written() {
    let folder = Folder::with(HISTORY.replace("30.5", "30.5 s"));
    let ended = folder.backtest(&["--predictions", "out.csv"]);
    ended.refuses(2, &["history.csv, line 3: secs \"30.5 s\""]);
    assert_eq!(folder.read("out.csv"), None);
}

#[test]
fn predictions_go_neither_over_the_history_nor_astray() {
    let folder = Folder::with(HISTORY);
    folder.backtest(&["--predictions", "./history.csv"]).refuses(2, &["overwrite the history"]);
    assert_eq!(folder.read("history.csv").unwrap(), HISTORY);
    folder.backtest(&["--predictions", "absent/out.csv"]).refuses(1, &["absent/out.csv: cannot"]);
}
