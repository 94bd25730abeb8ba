//! `tally simulate`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tally_model::failure::{Failure, Result};
use tally_model::text::printable;
use tally_rules::Policy;
use tally_service::Config;
use tally_simulator::{
    Error, Fleet, Loaded, Metrics, ReadOptions, Scenario, Schedule, Workload, compare, html_report,
};

use crate::input::{Stream, in_plain_words, is_same_file};
use crate::output::{self, Format, count};
use crate::table::Table;

/// A shorter simulation shows no progress.
const QUIET: Duration = Duration::from_secs(2);
/// How often progress is written where standard error is no terminal.
const LINE_INTERVAL: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Tally's own format, WfFormat 1.5 or SWF, plain or gzipped; `-` reads standard input
    workload: PathBuf,
    /// The workers [default: those that the workload names]
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
    /// A policy to try; may be repeated [default: all of them]
    #[arg(long = "policy", value_name = "NAME")]
    policies: Vec<String>,
    /// The service's TOML file, for the policies that it defines
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// End an SWF job when it passes the time that it requested
    #[arg(long)]
    swf_timeouts: bool,
    /// Write a line of JSON for each attempt to this file; needs exactly one --policy
    #[arg(long, value_name = "OUT")]
    schedule: Option<PathBuf>,
    /// Write a report with a timeline for each policy to this file
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Summary {
    jobs: usize,
    skipped_rows: BTreeMap<&'static str, usize>,
    policies: Vec<Metrics>,
}

pub(crate) fn run(args: &Args) -> Result {
    let policies = args.policies()?;
    args.check_outputs(policies.len())?;
    let mut notes = Vec::new();
    let fleet = args.fleet.as_ref().map(|path| read(path, Fleet::read, &mut notes)).transpose()?;
    let fleet = fleet.map(|(_, fleet)| fleet.content);
    let options =
        ReadOptions { fleet: fleet.as_ref(), requested_time_is_timeout: args.swf_timeouts };
    let (name, workload) = read(&args.workload, |file| Workload::read(file, options), &mut notes)?;
    notes.iter().for_each(output::warn);
    let scenario = Scenario::new(workload.content, fleet).map_err(|it| failure(it).at(&name))?;

    let mut progress = Progress::new(scenario.job_count());
    let schedules = policies.iter().map(|policy| {
        let schedule = scenario.simulate(policy, |jobs| progress.show(policy.name(), jobs));
        schedule.map_err(|error| failure(error).at(format!("under {}", policy.name())))
    });
    let schedules = schedules.collect::<Result<Vec<_>>>()?;
    drop(progress);

    write(&args.schedule, |path| schedules[0].write_lines(BufWriter::new(File::create(path)?)))?;
    let title = name.rsplit('/').next().unwrap_or(&name);
    write(&args.html, |path| fs::write(path, html_report(title, &notes, &scenario, &schedules)))?;
    let summary = Summary {
        jobs: scenario.job_count(),
        skipped_rows: workload.skipped,
        policies: schedules.iter().map(Schedule::metrics).collect(),
    };
    args.format.print(&summary, |summary| describe(&scenario, &summary.policies))
}

impl Args {
    fn policies(&self) -> Result<Vec<Policy>> {
        let defined = self.config.as_deref().map(Config::defined_policies).transpose();
        let known = [Policy::built_in(), defined.map_err(Failure::bad_input)?.unwrap_or_default()];
        let known = known.concat();
        let find = |name: &String| {
            known.iter().find(|policy| policy.name() == name).cloned().ok_or_else(|| {
                let names = known.iter().map(Policy::name).collect::<Vec<_>>().join(", ");
                Failure::bad_input(format!("unknown policy {name:?} (choose from {names})"))
            })
        };
        if self.policies.is_empty() { Ok(known) } else { self.policies.iter().map(find).collect() }
    }

    fn check_outputs(&self, policies: usize) -> Result {
        if self.schedule.is_some() && policies != 1 {
            return Err(Failure::bad_input("--schedule needs exactly one --policy"));
        } else if self.schedule.is_some() && self.schedule == self.html {
            return Err(Failure::bad_input("--schedule and --html name the same file"));
        }
        let inputs = || self.fleet.iter().chain(&self.config).chain([&self.workload]);
        let mut outputs = self.schedule.iter().chain(&self.html);
        match outputs.find(|output| inputs().any(|input| is_same_file(output, input))) {
            Some(path) => {
                Err(Failure::bad_input("it is an input; write to another file").at(path.display()))
            }
            None => Ok(()),
        }
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Input(_) => Failure::bad_input(in_plain_words(&error.to_string())),
        Error::Stuck(_) => Failure::failed(error),
    }
}

/// A file's name and content. What was passed over in it is added to the notes.
fn read<T>(
    path: &Path,
    parse: impl FnOnce(Box<dyn Read>) -> std::result::Result<Loaded<T>, Error>,
    notes: &mut Vec<String>,
) -> Result<(String, Loaded<T>)> {
    let Stream { name, reader, .. } = Stream::open(path)?;
    let loaded = parse(reader).map_err(|error| failure(error).at(&name))?;
    for (cause, rows) in &loaded.skipped {
        notes.push(format!("{name}: {} could not be used: {cause}", count(*rows as u64, "row")));
    }
    for field in &loaded.unknown_fields {
        notes.push(format!("{name}: the unknown field {field:?} is ignored"));
    }
    Ok((name, loaded))
}

fn write(path: &Option<PathBuf>, write: impl FnOnce(&Path) -> io::Result<()>) -> Result {
    let Some(path) = path else { return Ok(()) };
    write(path)
        .map_err(|error| Failure::failed(format!("cannot write {}: {error}", path.display())))
}

fn describe(scenario: &Scenario, results: &[Metrics]) -> Vec<String> {
    let names: Vec<_> = results.iter().map(|result| format!(">{}", result.policy)).collect();
    let mut table =
        Table::new(&Vec::from_iter([""].into_iter().chain(names.iter().map(|it| &**it))));
    for row in compare(results) {
        table
            .row([row.label.into()].into_iter().chain(row.cells.into_iter().map(|cell| cell.text)));
    }
    [vec![scenario.to_string(), String::new()], table.lines("")].concat()
}

/// A bar on a terminal, and elsewhere a line now and then.
struct Progress {
    jobs: usize,
    due: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    fn new(jobs: usize) -> Self {
        Self { jobs, due: Instant::now() + QUIET, bar: None }
    }

    fn show(&mut self, policy: &str, finished: usize) {
        let now = Instant::now();
        if now < self.due {
            return;
        }
        if !io::stderr().is_terminal() {
            self.due = now + LINE_INTERVAL;
            return output::note(format!("Simulating {policy}: {finished} of {} jobs", self.jobs));
        }
        self.due = now + Duration::from_millis(100);
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("Simulating {msg} {bar:30} {pos}/{len} jobs");
            ProgressBar::new(self.jobs as u64)
                .with_style(style.expect("the template is valid"))
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_position(finished as u64);
        bar.set_message(printable(policy).into_owned());
    }
}
