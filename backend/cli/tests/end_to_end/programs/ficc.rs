//! The adapter for providers written for FICC, with entry points that are really installed.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use super::{TALLY, example, order_of_two_projects, provider};
use crate::farm::Farm;
use crate::process::{Ended, Process, assert_has, tally};

const UNRULY: &str = include_str!("unruly.py");

/// Lays a package out in `site` as pip would.
fn install(site: &Path, package: &str, entry_point: &str, source: &str) {
    let info = site.join(format!("{package}-1.0.dist-info"));
    fs::create_dir_all(&info).unwrap();
    let metadata = format!("Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n");
    fs::write(info.join("METADATA"), metadata).unwrap();
    let entry_points = format!("[ficc.scheduler]\n{entry_point} = {package}\n");
    fs::write(info.join("entry_points.txt"), entry_points).unwrap();
    fs::write(site.join(format!("{package}.py")), source).unwrap();
}

fn home_with_unruly() -> TempDir {
    let home = TempDir::new().unwrap();
    install(&home.path().join("site"), "unruly", "unruly", UNRULY);
    fs::write(home.path().join("unruly.json"), r#"{"closed": "closed"}"#).unwrap();
    home
}

/// Runs the adapter on one request for each list of pending jobs.
fn host(home: &TempDir, args: &[&str], requests: &[&[i64]]) -> Ended {
    let line = |ids: &&[i64]| {
        let job = |id| json!({"id": id, "project_id": 1, "created_at": 1.5});
        let active = json!([{"id": 1, "job_id": 1, "project_id": 1}]);
        let pending = Vec::from_iter(ids.iter().map(job));
        format!("{}\n", json!({"version": 1, "pending": pending, "active": active}))
    };
    let mut command = tally(home.path(), &[&["provider", "ficc"], args].concat());
    let input: String = requests.iter().map(line).collect();
    Process::start(command.env("PYTHONPATH", home.path().join("site"))).feed(input.as_bytes())
}

#[test]
fn nothing_that_a_provider_prints_or_reads_disturbs_the_protocol() {
    let home = home_with_unruly();
    let ended = host(&home, &["unruly", "--configuration", "unruly.json"], &[&[9, 10, 2], &[5]]);
    assert_has(&ended.stderr, &["[1] on import", "[2] from print", "[3] from the", "[4] from a"]);
    assert_eq!(ended.ok(), "[10, 9, 2]\n[5]\n");
    assert!(home.path().join("closed").exists());
}

#[test]
fn a_provider_that_raises_is_closed_and_its_error_comes_last() {
    let home = home_with_unruly();
    let ended = host(&home, &["unruly", "--configuration", "unruly.json"], &[&[]]).fails(1, &[]);
    assert!(ended.stderr.ends_with("LookupError: nothing to choose from\n"), "{}", ended.stderr);
    assert!(home.path().join("closed").exists());
}

#[test]
fn each_mistake_in_setting_it_up_is_named() {
    let home = home_with_unruly();
    let site = home.path().join("site");
    install(&site, "future", "future", "API_VERSION = 2");
    install(&site, "twin_a", "twin", "");
    install(&site, "twin_b", "twin", "");
    fs::write(home.path().join("list.json"), "[]").unwrap();
    for (args, phrase) in [
        (&["absent"][..], "no provider 'absent' in ficc.scheduler; it has: future, twin, unruly"),
        (&["future"], "has API_VERSION 2, not 1"),
        (&["twin"], "2 packages offer a provider 'twin'"),
        (&["unruly", "--configuration", "list.json"], "list.json must hold a JSON object"),
        (&["unruly", "--configuration", "absent.json"], "cannot read absent.json"),
        (&["unruly", "--python", "./absent"], "name a Python with --python"),
    ] {
        host(&home, args, &[]).refuses(1, &[phrase]);
    }
}

#[test]
fn the_manual_s_provider_orders_a_farm() {
    let site = TempDir::new().unwrap();
    install(site.path(), "ficc_newest", "newest", example("ficc_newest.py"));
    let path = format!("PYTHONPATH={}", site.path().display());
    let command = ["env", &path, TALLY, "provider", "ficc", "newest"];
    let farm = Farm::start_with(&provider(&command), &[]);
    assert_eq!(order_of_two_projects(&farm), ["b2", "b1", "a3", "a2", "a1"]);
}
