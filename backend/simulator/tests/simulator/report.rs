//! The table of figures, and the HTML report.

use serde_json::json;
use tally_simulator::{Metrics, Scenario, compare, html_report};

use crate::fixture::*;

fn report(title: &str, scenario: &Scenario) -> String {
    html_report(title, &[title.into()], scenario, &[try_under("simple", scenario).unwrap()])
}

#[test]
fn the_best_of_each_row_is_marked_and_mishaps_appear_once_there_are_any() {
    let calm = metrics("simple", &scenario(one_run([job("a", 90.0, &[])]), one_worker(1)));
    let rough = Metrics { makespan_secs: 180.0, lost: 2, utilisation: 0.5, ..calm.clone() };
    let rows = compare(&[calm, rough]).into_iter().filter(|row| row.cells[0].is_best);
    let rows: Vec<_> = rows
        .map(|row| format!("{}: {}, {}", row.label, row.cells[0].text, row.cells[1].text))
        .collect();
    let expected = [
        "Makespan: 1 min 30 s, 3 min",
        "Against the lower bound: 1.000, 2.000",
        "Lost attempts: 0, 2",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn names_stay_text() {
    let name = "\"><script>alert(1)</script>";
    let fleet = json!({"workers": [{"name": name, "slots": 1}]});
    let page = report(name, &scenario(one_run([job(name, 90.0, &[])]), fleet));
    assert!(!page.contains("<script"), "{page}");
    assert!(page.contains("alert(1)&#60;/script&#62; (run 0): 1 min 30 s from 0 ms"), "{page}");
}

#[test]
fn many_attempts_on_many_workers_make_no_larger_a_page() {
    let run = |index| json!({"at_secs": index, "jobs": [job("a", f64::from(index % 37), &[])]});
    let workers = (0..30).map(|index| json!({"name": format!("w{index}"), "slots": 1}));
    let workload = json!({"runs": Vec::from_iter((0..2500).map(run))});
    let page = report("many", &scenario(workload, json!({"workers": Vec::from_iter(workers)})));
    assert!(page.contains("2500 attempts") && page.contains("w28 and 1 more"), "{page}");
    assert!(page.len() < 100_000, "{} bytes", page.len());
}
