//! The rules of the world: time, memory, and what the scheduler may know.

use serde_json::json;
use tally_rules::Policy;
use tally_simulator::{Error, Metrics};

use crate::fixture::*;

#[test]
fn an_attempt_takes_its_recorded_time_over_the_speed() {
    let fleet = json!({"workers": [
        {"name": "slow", "slots": 1, "speed": 0.5}, {"name": "fast", "slots": 1, "speed": 2}]});
    let jobs = [job("c", 1.0, &["a", "b"]), job("a", 24.6, &[]), job("b", 3.0, &[])];
    let expected = ["a fast 0-12.3", "b slow 0-6", "c fast 12.3-12.8"];
    assert_eq!(attempts("simple", &scenario(one_run(jobs), fleet)), expected);
}

#[test]
fn runs_keep_their_index_in_whatever_order_they_arrive() {
    let run = |at_secs| json!({"at_secs": at_secs, "jobs": [job("a", 1.0, &[])]});
    let scenario = scenario(json!({"runs": [run(9), {"jobs": []}, run(4)]}), one_worker(1));
    let mut written = Vec::new();
    try_under("simple", &scenario).unwrap().write_lines(&mut written).unwrap();
    let expected = r#"{"run":2,"job":"a","worker":"only","start_secs":4.0,"end_secs":5.0,"outcome":"succeeded"}
{"run":0,"job":"a","worker":"only","start_secs":9.0,"end_secs":10.0,"outcome":"succeeded"}
"#;
    assert_eq!(String::from_utf8(written).unwrap(), expected);
}

#[test]
fn the_scheduler_knows_history_and_not_the_truth() {
    let mut workload = one_run([job("long", 50.0, &[]), job("short", 1.0, &[])]);
    let first = |workload| attempts("simple", &scenario(workload, one_worker(1))).remove(0);
    assert_eq!(first(workload.clone()), "long only 0-50");
    workload["history"] = json!([{"package": "long", "secs": 50}, {"package": "short", "secs": 1}]);
    assert_eq!(first(workload), "short only 0-1");
}

#[test]
fn what_one_project_builds_teaches_the_others() {
    let jobs = [job("long", 50.0, &[]), job("short", 1.0, &[])];
    let workload = json!({"runs": [
        {"project": "first", "jobs": jobs}, {"project": "second", "at_secs": 100, "jobs": jobs}]});
    let attempts = attempts("simple", &scenario(workload, one_worker(1)));
    assert_eq!(attempts[2..], ["short only 100-101", "long only 101-151"]);
}

#[test]
fn the_scheduler_hears_all_of_an_instant_before_it_decides() {
    let fleet = json!({"workers": [
        {"name": "slow", "slots": 1}, {"name": "fast", "slots": 1, "speed": 2}]});
    let jobs = [job("a", 0.6, &[]), job("b", 0.3, &[]), job("c", 2.0, &["b"])];
    assert_eq!(attempts("simple", &scenario(one_run(jobs), fleet))[2], "c fast 0.3-1.3");
}

#[test]
fn a_prioritized_run_goes_first() {
    let workload = json!({"runs": [
        {"jobs": [job("plain", 1.0, &[])]}, {"prioritized": true, "jobs": [job("urgent", 1.0, &[])]}]});
    assert_eq!(attempts("simple", &scenario(workload, one_worker(1)))[0], "urgent only 0-1");
}

#[test]
fn jobs_that_take_no_time_end_at_once_and_need_no_room() {
    let fleet = json!({"workers": [{"name": "only", "slots": 2, "memory_bytes": 4 * GIB}]});
    let jobs = [hungry("big", 5.0, 4), hungry("a", 0.0, 1), job("b", 0.0, &["a"])];
    let expected = ["big only 0-5", "a only 0-0", "b only 0-0"];
    assert_eq!(attempts("simple", &scenario(one_run(jobs), fleet)), expected);

    let instant = metrics("critical-path", &scenario(one_run([job("a", 0.0, &[])]), one_worker(1)));
    assert_eq!((instant.makespan_secs, instant.utilisation), (0.0, 0.0));
}

#[test]
fn an_attempt_that_does_not_fit_is_killed_halfway_holding_no_memory_and_retried() {
    let fleet = json!({"workers": [{"name": "only", "slots": 3, "memory_bytes": 8 * GIB}]});
    let jobs = [hungry("a", 14.0, 5), hungry("b", 4.0, 4), hungry("c", 1.0, 3)];
    let attempts = attempts("simple", &scenario(one_run(jobs), fleet));
    assert_eq!(attempts[..3], ["a only 0-14", "b only 0-2 out_of_memory", "c only 0-1"]);
    assert_eq!(attempts[8..], ["b only 12-14 out_of_memory", "b only 14-18"]);
}

#[test]
fn a_policy_that_looks_at_memory_waits_for_room() {
    let fleet = json!({"workers": [{"name": "only", "slots": 2, "memory_bytes": 8 * GIB}]});
    let mut workload = one_run([hungry("a", 4.0, 5), hungry("b", 4.0, 5)]);
    workload["history"] =
        ["a", "b"].map(|name| json!({"package": name, "secs": 4, "peak_bytes": 5 * GIB})).into();
    let scenario = scenario(workload, fleet);
    assert_eq!(attempts("resource-aware", &scenario), ["a only 0-4", "b only 4-8"]);
    assert_eq!(metrics("simple", &scenario).kills, 2);
}

#[test]
fn jobs_go_only_where_their_system_and_features_are() {
    let fleet = json!({"workers": [
        {"name": "x86", "slots": 4, "speed": 4, "systems": ["x86"]},
        {"name": "kvm", "slots": 4, "speed": 2, "features": ["kvm"], "mandatory_features": ["kvm"]},
        {"name": "any", "slots": 4}]});
    let jobs = [
        json!({"name": "arm", "system": "arm", "recorded": {"secs": 4}}),
        json!({"name": "vm", "features": ["kvm"], "recorded": {"secs": 4}}),
    ];
    let mut attempts = attempts("simple", &scenario(one_run(jobs), fleet));
    attempts.sort();
    assert_eq!(attempts, ["arm any 0-4", "vm kvm 0-2"]);
}

#[test]
fn a_job_past_its_timeout_fails_and_takes_its_dependents_along() {
    let limited = |name, secs| json!({"name": name, "timeout": "1m", "recorded": {"secs": secs}});
    let jobs = [limited("late", 90), limited("just", 60), job("after", 500.0, &["late"])];
    let scenario = scenario(one_run(jobs), one_worker(2));
    assert_eq!(attempts("simple", &scenario), ["late only 0-60 timed_out", "just only 0-60"]);
    let Metrics { timed_out, lower_bound_secs, .. } = metrics("simple", &scenario);
    assert_eq!((timed_out, lower_bound_secs), (1, 60.0));
}

#[test]
fn a_job_that_fits_nowhere_is_explained() {
    let fleet = json!({"workers": [
        {"name": "a", "slots": 1}, {"name": "b", "slots": 1},
        {"name": "c", "slots": 2, "memory_bytes": GIB}]});
    let mut job = hungry("huge", 1.0, 2);
    job["cores"] = 2.into();
    let why = "job \"huge\" of run 0 can never finish on this fleet: \
               2 workers have fewer than 2 slots, and 1 worker has less than 2 GiB of memory";
    assert_eq!(try_scenario(one_run([job]), fleet).unwrap_err(), Error::Stuck(why.into()));
}

#[test]
fn a_job_that_is_always_sent_where_it_is_killed_ends_the_simulation() {
    let fleet = json!({"workers": [
        {"name": "small", "slots": 1, "speed": 2, "memory_bytes": GIB},
        {"name": "large", "slots": 1, "memory_bytes": 8 * GIB}]});
    let scenario = scenario(one_run([hungry("big", 1.0, 4)]), fleet);
    let blind = Policy::define("blind", None, [("QosRule", 1.0)], &[]).unwrap();
    let error = scenario.simulate(&blind, |_| {}).unwrap_err().to_string();
    assert!(error.contains("\"big\" of run 0 does not finish"), "{error}");
    assert!(error.contains("on \"small\", where it is killed"), "{error}");
    assert!(attempts("resource-aware", &scenario).pop().unwrap().starts_with("big large"));
}

#[test]
fn the_figures_follow_from_the_schedule() {
    let workload = json!({"runs": [
        {"at_secs": 10, "jobs": [job("a", 4.0, &[]), job("b", 4.0, &["a"])]},
        {"at_secs": 11, "jobs": [{"name": "wide", "cores": 2, "recorded": {"secs": 2}}]}]});
    let scenario = scenario(workload, one_worker(2));
    let mut progress = Vec::new();
    let schedule = scenario.simulate(&Policy::default(), |jobs| progress.push(jobs)).unwrap();
    let expected = Metrics {
        policy: "resource-aware".into(),
        makespan_secs: 10.0,
        lower_bound_secs: 8.0,
        mean_run_secs: 7.5,
        p95_run_secs: 10.0,
        mean_wait_secs: 5.0 / 3.0,
        longest_wait_secs: 3.0,
        utilisation: 0.6,
        attempts: 3,
        kills: 0,
        lost: 0,
        timed_out: 0,
        bytes_moved: 0,
    };
    assert_eq!(schedule.metrics(), expected);
    progress.dedup();
    assert_eq!(progress, [0, 1, 2, 3]);
}
