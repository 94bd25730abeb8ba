//! Ten minutes of steady work on each database at once, with everything expiring after 20 s.
//!
//! Run it with `./check bench --bench soak`.

#![allow(dead_code, reason = "the end-to-end tests use more of their farm than this does")]

#[path = "../tests/end_to_end/farm.rs"]
mod farm;
#[path = "../tests/end_to_end/load.rs"]
mod load;
#[path = "../tests/end_to_end/process.rs"]
mod process;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use procfs_core::FromRead;
use procfs_core::process::StatM;
use tally_model::units::Size;

use crate::farm::{Farm, new_postgres_url};
use crate::load::Load;
use crate::process::{Ended, Process};

const CONFIG: &str = "[retention]
    runs = '20s'
    decisions = '20s'
    logs = '20s'
    artifacts = '20s'
    audit = '20s'
    grace = '10s'
    interval = '5s'";

fn main() {
    let url = new_postgres_url();
    let farms =
        [Farm::start_with(CONFIG, &[]), Farm::start_with(CONFIG, &["--database-url", &url])];
    let workers =
        farms.each_ref().map(|it| it.worker("w", &["--slots", "2", "--cache-size", "1KiB"]));
    let loads = farms.each_ref().map(|farm| Load::start(farm, Duration::from_millis(50)));
    println!("database\tminute\truns\tservice\tfiles\tworker\tfiles\tdatabase\tcache");
    for minute in 1..=10 {
        sleep(Duration::from_secs(60));
        let databases = [
            ("SQLite", bytes_below(&farms[0].path("data/database"))),
            ("PostgreSQL", postgres_bytes(&url)),
        ];
        for ((farm, worker), (name, bytes)) in farms.iter().zip(&workers).zip(databases) {
            let runs = farm.read("shared/load").lines().count();
            let (service, worker) = (footprint(farm.service()), footprint(worker));
            let (database, cache) = (Size(bytes), Size(bytes_below(&farm.path("data/cache"))));
            println!("{name}\t{minute}\t{runs}\t{service}\t{worker}\t{database}\t{cache}");
        }
    }
    drop(loads.map(Load::stop));
    for farm in &farms {
        let log = farm.service().stderr();
        assert!(!log.contains("WARN") && !log.contains("ERROR"), "{log}");
    }
}

/// Its resident memory and open files.
fn footprint(process: &Process) -> String {
    let pages = StatM::from_file(format!("/proc/{}/statm", process.id())).unwrap().resident;
    let files = fs::read_dir(format!("/proc/{}/fd", process.id())).unwrap().count();
    format!("{}\t{files}", Size(pages * rustix::param::page_size() as u64))
}

fn bytes_below(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| bytes_below(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

fn postgres_bytes(url: &str) -> u64 {
    let query = "SELECT pg_database_size(current_database())";
    Ended::of(Command::new("psql").args([url, "-Atc", query])).ok().trim().parse().unwrap()
}
