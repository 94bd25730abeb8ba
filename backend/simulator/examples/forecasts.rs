//! Measures how well a run's end is forecast when a tenth of its jobs have finished.
//!
//! ```sh
//! cargo run --release -p tally-simulator --example forecasts -- DIRECTORY
//! ```
//!
//! It runs each `*.json.gz` of the directory on `fleet-even.json` and `fleet-mixed.json`: as they are,
//! with at most 6 jobs running, and with 2 licences of which every third job takes one.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::{self, File};
use std::path::PathBuf;

use tally_rules::Policy;
use tally_simulator::{Fleet, JudgedForecast, ReadOptions, Scenario, Workload};

type Limit = fn(&mut Workload, &mut Fleet);

const LIMITS: [(&str, Limit); 3] = [
    ("no limit", |_, _| {}),
    ("max_running", |_, fleet| fleet.max_running = Some(6)),
    ("licences", |workload, fleet| {
        fleet.resources.insert("licence".into(), 2);
        let jobs = workload.runs.iter_mut().flat_map(|run| &mut run.jobs);
        jobs.step_by(3).for_each(|job| _ = job.resources.insert("licence".into(), 1));
    }),
];

fn main() -> Result<(), Box<dyn Error>> {
    let directory = PathBuf::from(std::env::args().nth(1).ok_or("usage: forecasts DIRECTORY")?);
    let mut groups = BTreeMap::<_, Vec<JudgedForecast>>::new();
    for entry in fs::read_dir(&directory)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let Some(stem) = name.strip_suffix(".json.gz") else { continue };
        let workload =
            Workload::read(File::open(directory.join(&name))?, ReadOptions::default())?.content;
        for (fleet, (limit_name, limit)) in
            ["even", "mixed"].into_iter().flat_map(|it| LIMITS.map(|limit| (it, limit)))
        {
            let mut fleet =
                Fleet::read(File::open(directory.join(format!("fleet-{fleet}.json")))?)?.content;
            let mut workload = workload.clone();
            limit(&mut workload, &mut fleet);
            let scenario = Scenario::new(workload, Some(fleet))?;
            for policy in ["resource-aware", "critical-path"].into_iter().filter_map(Policy::named)
            {
                let judged = scenario.judge_forecasts(&policy)?;
                let family = stem.split('-').next().unwrap_or(stem);
                for group in [family, limit_name, policy.name(), "all"] {
                    groups.entry(group.to_owned()).or_default().extend(&judged);
                }
            }
        }
    }
    println!("{:<16}{:>10}{:>10}{:>14}{:>10}", "", "runs", "unknown", "median error", "in range");
    for (group, judged) in groups {
        let mut errors = Vec::from_iter(judged.iter().filter_map(JudgedForecast::error));
        errors.sort_unstable_by(f64::total_cmp);
        let median = 100.0 * errors.get(errors.len() / 2).unwrap_or(&f64::NAN);
        let held = 100.0 * judged.iter().filter(|it| it.is_in_range()).count() as f64
            / errors.len() as f64;
        let (runs, unknown) = (judged.len(), judged.len() - errors.len());
        println!("{group:<16}{runs:>10}{unknown:>10}{median:>13.1}%{held:>9.0}%");
    }
    Ok(())
}
