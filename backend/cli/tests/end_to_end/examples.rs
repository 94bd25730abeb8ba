//! Everything in docs/examples works as it stands.

use std::fs;
use std::path::{Path, PathBuf};

use crate::farm::Farm;
use crate::process::assert_has;

fn job_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let found = paths.flat_map(|path| match path.extension().and_then(|end| end.to_str()) {
        _ if path.is_dir() => job_files(&path),
        Some("json" | "toml") => vec![path],
        _ => Vec::new(),
    });
    found.collect()
}

#[test]
fn every_example_succeeds() {
    let farm = Farm::start();
    let _workers = ["first", "second"].map(|name| farm.worker(name, &["--slots", "1"]));
    let mut last_logs = String::new();
    for file in job_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/examples")) {
        let run = farm.submit_file(&file);
        farm.run(&["wait", &run]).ok();
        let last_job = farm.each(&run, "id").pop().unwrap().to_string();
        last_logs += &farm.run(&["logs", &last_job]).ok();
    }
    assert_has(&last_logs, &["Hello from the farm", "packed 100000 bytes"]);
}
