//! Runs every row of a directory's `baselines.csv` under some policies, and compares.
//!
//! ```sh
//! cargo run --release -p tally-simulator --example baselines -- DIRECTORY [--bare] [POLICY]...
//! ```
//!
//! The directory holds the workloads that the rows name, and `fleet-NAME.json` for each fleet.
//! Jobs pass small files and workers take 5 ms to answer, as on a real farm, unless `--bare` is given.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;
use std::time::Instant;

use tally_rules::Policy;
use tally_simulator::{Fleet, Metrics, ReadOptions, Scenario, Workload};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BARE: &str = "--bare";
const DAY: &str = "farm-day.json.gz";

/// A row of `baselines.csv`, with what each policy made of it.
struct Row {
    workload: String,
    fleet: String,
    /// Absent for a workload of several runs.
    heft_secs: Option<f64>,
    fifo_secs: f64,
    results: Vec<Metrics>,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != BARE);
    let directory = arguments.next().ok_or("usage: baselines DIRECTORY [--bare] [POLICY]...")?;
    let directory = Path::new(&directory);
    let named = arguments.map(|name| Policy::named(&name).ok_or(format!("no policy {name:?}")));
    let mut policies = named.collect::<std::result::Result<Vec<_>, _>>()?;
    if policies.is_empty() {
        policies = Policy::built_in();
    }

    print_line("against FIFO, HEFT", policies.iter().map(|policy| policy.name().into()));
    let mut rows = Vec::new();
    for line in fs::read_to_string(directory.join("baselines.csv"))?.lines().skip(1) {
        let row = run_row(directory, line, &policies)?;
        let cells = row.results.iter().map(|result| {
            let against = |secs| format!("{:.3}", result.mean_run_secs / secs);
            format!("{}  {:>5}", against(row.fifo_secs), row.heft_secs.map_or("-".into(), against))
        });
        print_line(&format!("{} {}", row.workload.trim_end_matches(".json.gz"), row.fleet), cells);
        rows.push(row);
    }

    println!();
    let mixed = |prefix| {
        move |row: &Row| {
            (row.workload.starts_with(prefix) && row.fleet == "mixed").then_some(row.fifo_secs)
        }
    };
    print_means("nix-* on mixed, against FIFO", &rows, policies.len(), mixed("nix-"));
    print_means("farm-day on mixed, against FIFO", &rows, policies.len(), mixed("farm-day"));
    print_shifted_days(directory, &rows, &policies)?;
    print_means("single runs, against HEFT", &rows, policies.len(), |row| row.heft_secs);
    println!();
    print_tight_day(directory, &policies)
}

fn run_row(directory: &Path, line: &str, policies: &[Policy]) -> Result<Row> {
    let [workload, fleet, _, _, heft, fifo] = line.split(',').collect::<Vec<_>>()[..] else {
        return Err(format!("{line:?} does not have six columns").into());
    };
    let scenario = load(directory, workload, fleet)?;
    let results = policies.iter().map(|policy| measure(&scenario, policy));
    Ok(Row {
        workload: workload.into(),
        fleet: fleet.into(),
        heft_secs: heft.parse().ok(),
        fifo_secs: fifo.parse()?,
        results: results.collect::<Result<_>>()?,
    })
}

/// The geometric mean of each policy's ratios, over the rows that have this baseline.
fn print_means(label: &str, rows: &[Row], policies: usize, baseline: impl Fn(&Row) -> Option<f64>) {
    let mean = |policy: usize| {
        let ratios =
            rows.iter().filter_map(|row| Some(row.results[policy].mean_run_secs / baseline(row)?));
        let logarithms: Vec<_> = ratios.map(f64::ln).collect();
        format!("{:.3}", (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
    };
    print_line(label, (0..policies).map(mean));
}

/// The slightest change moves one day's figure by up to 2%, so this is the mean of many days whose
/// runs each arrive up to a minute later.
fn print_shifted_days(directory: &Path, rows: &[Row], policies: &[Policy]) -> Result<()> {
    const DAYS: u64 = 32;
    let day = rows.iter().find(|row| row.workload == DAY && row.fleet == "mixed");
    let fifo_secs = day.ok_or("no row has the farm day on the mixed fleet")?.fifo_secs;
    let mut sums = vec![0.0; policies.len()];
    for seed in 0..DAYS {
        let (mut workload, fleet) = read(directory, DAY, "mixed")?;
        let mut rng = fastrand::Rng::with_seed(seed);
        workload.runs.iter_mut().for_each(|run| run.at_secs += 60.0 * rng.f64());
        let scenario = Scenario::new(workload, Some(fleet))?;
        for (sum, policy) in sums.iter_mut().zip(policies) {
            *sum += measure(&scenario, policy)?.mean_run_secs;
        }
    }
    let means = sums.iter().map(|sum| format!("{:.3}", sum / DAYS as f64 / fifo_secs));
    print_line(&format!("  mean of {DAYS} days with shifted arrivals"), means);
    Ok(())
}

fn print_tight_day(directory: &Path, policies: &[Policy]) -> Result<()> {
    let scenario = load(directory, DAY, "tight")?;
    let simple = measure(&scenario, &Policy::named("simple").ok_or("no policy \"simple\"")?)?;
    let results = policies.iter().map(|policy| measure(&scenario, policy));
    let results = results.collect::<Result<Vec<_>>>()?;
    let kills = results.iter().map(|result| format!("{} of {}", result.kills, simple.kills));
    print_line("farm-day on tight, against simple: kills", kills);
    let against = |figure: fn(&Metrics) -> f64| {
        let simple = figure(&simple);
        results.iter().map(move |result| format!("{:.3}", figure(result) / simple))
    };
    print_line("  mean run time", against(|result| result.mean_run_secs));
    print_line("  makespan", against(|result| result.makespan_secs));

    for fleet in ["mixed", "tight"] {
        let timed = policies.iter().map(|policy| {
            let start = Instant::now();
            measure(&load(directory, DAY, fleet)?, policy)?;
            Ok(format!("{:.2} s", start.elapsed().as_secs_f64()))
        });
        let label = format!("time to read and simulate farm-day on {fleet}");
        print_line(&label, timed.collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

fn load(directory: &Path, workload: &str, fleet: &str) -> Result<Scenario> {
    let (workload, fleet) = read(directory, workload, fleet)?;
    Ok(Scenario::new(workload, Some(fleet))?)
}

fn read(directory: &Path, workload: &str, fleet: &str) -> Result<(Workload, Fleet)> {
    let mut workload =
        Workload::read(File::open(directory.join(workload))?, ReadOptions::default())?;
    let mut fleet = Fleet::read(File::open(directory.join(format!("fleet-{fleet}.json")))?)?;
    if !std::env::args().any(|argument| argument == BARE) {
        for job in workload.content.runs.iter_mut().flat_map(|run| &mut run.jobs) {
            job.recorded.output_bytes = Some(1000);
        }
        (fleet.content.bandwidth_bps, fleet.content.latency_secs) = (Some(125e6), Some(0.005));
    }
    Ok((workload.content, fleet.content))
}

fn measure(scenario: &Scenario, policy: &Policy) -> Result<Metrics> {
    Ok(scenario.simulate(policy, |_| {})?.metrics())
}

fn print_line(label: &str, cells: impl IntoIterator<Item = String>) {
    let cells: String = cells.into_iter().map(|cell| format!("{cell:>17}")).collect();
    println!("{label:<46}{cells}");
}
