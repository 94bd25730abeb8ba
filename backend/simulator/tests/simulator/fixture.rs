//! Scenarios written as JSON, as a user would write them.

use serde_json::{Value, json};
use tally_model::Outcome;
use tally_rules::Policy;
use tally_simulator::{Error, Fleet, Loaded, Metrics, ReadOptions, Scenario, Schedule, Workload};

pub(crate) const GIB: u64 = 1 << 30;

pub(crate) fn read(text: impl AsRef<[u8]>) -> Result<Loaded<Workload>, Error> {
    Workload::read(text.as_ref(), ReadOptions::default())
}

pub(crate) fn try_scenario(workload: Value, fleet: Value) -> Result<Scenario, Error> {
    let fleet = Fleet::read(fleet.to_string().as_bytes())?.content;
    Scenario::new(read(workload.to_string())?.content, Some(fleet))
}

pub(crate) fn scenario(workload: Value, fleet: Value) -> Scenario {
    try_scenario(workload, fleet).unwrap()
}

/// A workload of one run that arrives at once.
pub(crate) fn one_run(jobs: impl IntoIterator<Item = Value>) -> Value {
    json!({"runs": [{"jobs": Vec::from_iter(jobs)}]})
}

pub(crate) fn job(name: &str, secs: f64, needs: &[&str]) -> Value {
    json!({"name": name, "needs": needs, "recorded": {"secs": secs}})
}

pub(crate) fn hungry(name: &str, secs: f64, gib: u64) -> Value {
    json!({"name": name, "recorded": {"secs": secs, "peak_bytes": gib * GIB}})
}

pub(crate) fn one_worker(slots: u32) -> Value {
    json!({"workers": [{"name": "only", "slots": slots}]})
}

pub(crate) fn try_under<'a>(policy: &str, scenario: &'a Scenario) -> Result<Schedule<'a>, Error> {
    scenario.simulate(&Policy::named(policy).unwrap(), |_| {})
}

/// Each attempt as "JOB WORKER START-END", with its outcome unless it succeeded.
pub(crate) fn attempts(policy: &str, scenario: &Scenario) -> Vec<String> {
    let schedule = try_under(policy, scenario).unwrap();
    let lines = schedule.lines().map(|line| {
        let attempt = format!("{} {} {}-{}", line.job, line.worker, line.start_secs, line.end_secs);
        match line.outcome {
            Outcome::Succeeded => attempt,
            outcome => format!("{attempt} {outcome}"),
        }
    });
    lines.collect()
}

pub(crate) fn metrics(policy: &str, scenario: &Scenario) -> Metrics {
    try_under(policy, scenario).unwrap().metrics()
}
