//! What a fleet can add: bandwidth, contention, latency and failures.

use serde_json::{Value, json};

use crate::fixture::*;

const MB: u64 = 1_000_000;

fn maker(name: &str, feature: &str, megabytes: u64) -> Value {
    json!({"name": name, "features": [feature], "recorded": {"secs": 1, "output_bytes": megabytes * MB}})
}

fn two_workers(bandwidth_bps: Option<u64>) -> Value {
    let workers =
        ["left", "right"].map(|name| json!({"name": name, "slots": 2, "features": [name]}));
    json!({"workers": workers, "bandwidth_bps": bandwidth_bps})
}

#[test]
fn a_worker_downloads_what_it_lacks_once() {
    let user = |name, needs: &[&str]| json!({"name": name, "needs": needs, "features": ["right"], "recorded": {"secs": 1}});
    let workload = one_run([maker("a", "left", 30), user("b", &["a"]), user("c", &["a", "b"])]);
    let slow = scenario(workload.clone(), two_workers(Some(10 * MB)));
    assert_eq!(attempts("simple", &slow), ["a left 0-4", "b right 4-8", "c right 8-9"]);
    let free = scenario(workload, two_workers(None));
    assert_eq!(attempts("simple", &free), ["a left 0-1", "b right 1-2", "c right 2-3"]);
    assert_eq!([slow, free].map(|scenario| metrics("simple", &scenario).bytes_moved), [30 * MB; 2]);
}

#[test]
fn transfers_share_a_workers_bandwidth() {
    let workload = one_run([maker("a", "left", 10), maker("b", "left", 30)]);
    let attempts = attempts("simple", &scenario(workload, two_workers(Some(10 * MB))));
    assert_eq!(attempts, ["a left 0-3", "b left 0-5"]);
}

#[test]
fn the_scheduler_asks_who_has_the_inputs() {
    let workload = one_run([maker("a", "right", 1000), job("b", 1.0, &["a"])]);
    let scenario = scenario(workload, two_workers(Some(100 * MB)));
    assert_eq!(attempts("resource-aware", &scenario), ["a right 0-11", "b right 11-12"]);
}

#[test]
fn builds_slow_each_other_only_while_they_overlap() {
    let mut fleet = one_worker(2);
    fleet["contention"] = 0.5.into();
    let workload = one_run([job("a", 2.0, &[]), job("b", 10.0, &[])]);
    assert_eq!(attempts("simple", &scenario(workload, fleet)), ["a only 0-3", "b only 0-11"]);
}

#[test]
fn latency_is_paid_for_each_attempt() {
    let mut fleet = one_worker(1);
    fleet["latency_secs"] = 0.25.into();
    let workload = one_run([job("a", 1.0, &[]), job("b", 1.0, &["a"])]);
    assert_eq!(
        attempts("simple", &scenario(workload, fleet)),
        ["a only 0-1.25", "b only 1.25-2.5"]
    );
}

fn with_outage(outage: Value) -> Vec<String> {
    let fleet = json!({"workers": [
        {"name": "fragile", "slots": 1, "speed": 2, "outages": [outage]}, {"name": "sound", "slots": 1}]});
    attempts("simple", &scenario(one_run([job("a", 100.0, &[])]), fleet))
}

#[test]
fn a_worker_that_is_soon_back_reports_what_it_lost() {
    let attempts = with_outage(json!({"at_secs": 10, "down_secs": 5}));
    assert_eq!(attempts, ["a fragile 0-10 lost", "a fragile 15-65"]);
}

#[test]
fn the_job_of_a_silent_worker_moves_when_the_lease_ends() {
    assert_eq!(with_outage(json!({"at_secs": 10})), ["a fragile 0-10 lost", "a sound 70-170"]);
}

#[test]
fn a_worker_that_is_down_from_the_start_gets_nothing() {
    assert_eq!(with_outage(json!({"at_secs": 0, "down_secs": 1000})), ["a sound 0-100"]);
}

#[test]
fn a_job_whose_only_worker_is_gone_gets_the_schedulers_explanation() {
    let fleet = json!({"workers": [{"name": "only", "slots": 1, "outages": [{"at_secs": 1}]}]});
    let scenario = scenario(one_run([job("a", 5.0, &[])]), fleet);
    let error = try_under("simple", &scenario).unwrap_err().to_string();
    assert!(error.starts_with("job \"a\" of run 0 never starts. Waiting: "), "{error}");
}

#[test]
fn random_crashes_follow_the_seed() {
    let crashing = |seed| {
        let mut fleet = one_worker(1);
        fleet["failures"] = json!({"mean_up_secs": 20, "down_secs": 3, "seed": seed});
        scenario(one_run((0..20).map(|index| job(&format!("j{index}"), 10.0, &[]))), fleet)
    };
    assert_eq!(attempts("simple", &crashing(1)), attempts("simple", &crashing(1)));
    assert_ne!(attempts("simple", &crashing(1)), attempts("simple", &crashing(2)));
    let metrics = metrics("simple", &crashing(1));
    assert!(metrics.lost > 0 && metrics.attempts == 20 + metrics.lost, "{metrics:?}");
}

#[test]
fn small_inputs_and_a_little_latency_cost_the_critical_path_under_a_hundredth() {
    let chain = (0..20).map(|step| {
        let needs = Vec::from_iter((step > 0).then(|| format!("step{}", step - 1)));
        let recorded = json!({"secs": 10, "output_bytes": 1000});
        json!({"name": format!("step{step}"), "needs": needs, "recorded": recorded})
    });
    let workload =
        one_run(chain.chain((0..18).map(|index| job(&format!("side{index}"), 10.0, &[]))));
    let mut real = one_worker(2);
    real["bandwidth_bps"] = (100 * MB).into();
    real["latency_secs"] = 0.005.into();
    let [bare, real] = [one_worker(2), real]
        .map(|fleet| metrics("critical-path", &scenario(workload.clone(), fleet)).makespan_secs);
    assert!(real < 1.01 * bare, "{real} s against {bare} s");
}
