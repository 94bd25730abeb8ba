//! `tally bench`: each case starts what it measures, on loopback, and stops it again.

mod backlog;
mod commands;
mod decisions;
mod farm;
mod figure;
mod idle;
mod postgres;
mod synthetic;
mod throughput;

use std::path::PathBuf;
use std::time::Duration;
use std::{env, io};

use clap::ValueEnum;
use tempfile::TempDir;

use crate::daemon::{StopSignals, allow_many_connections};
use crate::failure::{Failure, Result};
use crate::output::{self, Format};
use figure::Figure;

/// No case comes near this, unless something hangs.
const LONGEST_CASE: Duration = Duration::from_secs(15 * 60);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The cases to run [default: all]
    #[arg(value_name = "CASE")]
    cases: Vec<Case>,
    /// Shrink counts and times by this factor; targets are judged only at 1
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = scale)]
    scale: f64,
    /// The slots of each synthetic worker, in the cases `sqlite` and `postgres`
    #[arg(long, value_name = "N", default_value = "8")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=256))]
    slots: u32,
    /// A program that measures HyperQueue, for the case `commands` to compare with
    #[arg(long, value_name = "PROGRAM")]
    hyperqueue: Option<PathBuf>,
    /// Keep the databases under this directory while it runs [default: the temporary one]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// One decision among a million varied jobs
    Decision,
    /// The same in queues that are awkward to search
    Shapes,
    /// Jobs a second through HTTP, on SQLite
    Sqlite,
    /// The same on PostgreSQL, and a SKIP LOCKED queue beside it
    Postgres,
    /// /bin/true on a real worker, side by side and in a chain
    Commands,
    /// Submitting, holding and recovering a million jobs
    Backlog,
    /// 5,000 workers with nothing to do
    Idle,
}

fn scale(text: &str) -> std::result::Result<f64, &'static str> {
    let scale = text.parse().ok().filter(|scale| (0.001..=1.0).contains(scale));
    scale.ok_or("expected a number from 0.001 to 1")
}

impl Args {
    fn count(&self, full: u64) -> u64 {
        (full as f64 * self.scale).ceil() as u64
    }

    fn time(&self, full_secs: u64) -> Duration {
        Duration::from_secs(self.count(full_secs))
    }

    /// A directory that other users can pass through, as PostgreSQL and jobs must under root.
    fn scratch(&self) -> Result<TempDir> {
        use std::os::unix::fs::PermissionsExt;

        let parent = self.dir.clone().unwrap_or_else(env::temp_dir);
        let mut builder = tempfile::Builder::new();
        builder.prefix("tally-bench-").permissions(PermissionsExt::from_mode(0o755));
        builder.tempdir_in(&parent).map_err(|error| Failure::bad_input(error).at(parent.display()))
    }
}

pub(crate) async fn run(args: Args) -> Result {
    if cfg!(debug_assertions) {
        output::warn("this is a debug build, which is many times slower than a release");
    }
    allow_many_connections();
    let mut signals = StopSignals::catch()?;
    let cases = if args.cases.is_empty() { Case::value_variants() } else { &args.cases };
    let mut figures = Vec::new();
    for &case in cases {
        let name = case.to_possible_value().map(|it| it.get_name().to_string()).unwrap_or_default();
        output::note(format!("Measuring {name}"));
        // A case that is dropped ends its processes and removes its files.
        let measured = tokio::select! {
            measured = measure(case, &args) => measured,
            () = tokio::time::sleep(LONGEST_CASE) => Err(Failure::failed("it took too long")),
            () = signals.next() => Err(Failure::failed("it was interrupted")),
        };
        match measured {
            Ok(more) => figures.extend(more.into_iter().map(|it| it.of(&name, args.scale == 1.0))),
            Err(failure) if figures.is_empty() => return Err(failure.at(name)),
            Err(failure) => return print(&figures, &args).and(Err(failure.at(name))),
        }
    }
    print(&figures, &args)
}

async fn measure(case: Case, args: &Args) -> Result<Vec<Figure>> {
    match case {
        Case::Decision => decisions::varied(args).await,
        Case::Shapes => decisions::shapes(args).await,
        Case::Sqlite => throughput::on_sqlite(args).await,
        Case::Postgres => throughput::on_postgres(args).await,
        Case::Commands => commands::measure(args).await,
        Case::Backlog => backlog::measure(args).await,
        Case::Idle => idle::measure(args).await,
    }
}

fn print(figures: &[Figure], args: &Args) -> Result {
    args.format.print(&figures, |figures| figure::table(figures))
}

fn cannot(what: &str) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::failed(format!("cannot {what}: {error}"))
}

/// Runs a program to its end, and returns what it printed.
async fn output_of(command: &mut tokio::process::Command) -> Result<String> {
    let program = command.as_std().get_program().display().to_string();
    let ended = command.stdin(std::process::Stdio::null()).kill_on_drop(true).output().await;
    let ended = ended.map_err(cannot(&format!("run {program}")))?;
    if !ended.status.success() {
        let complaint = String::from_utf8_lossy(&ended.stderr);
        return Err(Failure::failed(format!("{program} failed: {}", output::gist(&complaint))));
    }
    Ok(String::from_utf8_lossy(&ended.stdout).into())
}
