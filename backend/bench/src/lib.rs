//! The cases of `tally bench`. Each starts what it measures, on loopback, and stops it again.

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
use futures_util::future::LocalBoxFuture;
use tally_model::failure::{Failure, Result};
use tally_model::text::summary_line;
use tempfile::TempDir;

pub use figure::Figure;

/// How large the cases are, and what they run.
pub struct Options {
    /// The `tally` binary, which the cases start as their services and workers.
    pub program: PathBuf,
    /// The factor, at most 1, by which counts and times are shrunk.
    pub scale: f64,
    /// The slots of each synthetic worker in the cases that measure throughput.
    pub slots: u32,
    /// A program that measures HyperQueue, for [`Case::Commands`] to compare with.
    pub hyperqueue: Option<PathBuf>,
    /// Where to keep databases, in place of the temporary directory.
    pub dir: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Case {
    /// One decision among a million varied jobs
    Decision,
    /// One decision in queues that are awkward to search
    Shapes,
    /// One decision under a policy with three rules that are expressions
    Expressions,
    /// Jobs a second through HTTP, on SQLite
    Sqlite,
    /// Jobs a second on PostgreSQL, and a SKIP LOCKED queue beside it
    Postgres,
    /// /bin/true on a real worker, side by side and in a chain
    Commands,
    /// Submitting, holding and recovering a million jobs
    Backlog,
    /// 5,000 workers with nothing to do
    Idle,
}

impl Options {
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

impl Case {
    /// Runs the case. If the future is dropped, it ends its processes and removes its files.
    pub fn measure(self, options: &Options) -> LocalBoxFuture<'_, Result<Vec<Figure>>> {
        match self {
            Self::Decision => Box::pin(decisions::varied(options)),
            Self::Shapes => Box::pin(decisions::shapes(options)),
            Self::Expressions => Box::pin(decisions::expressions(options)),
            Self::Sqlite => Box::pin(throughput::on_sqlite(options)),
            Self::Postgres => Box::pin(throughput::on_postgres(options)),
            Self::Commands => Box::pin(commands::measure(options)),
            Self::Backlog => Box::pin(backlog::measure(options)),
            Self::Idle => Box::pin(idle::measure(options)),
        }
    }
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
        return Err(Failure::failed(format!("{program} failed: {}", summary_line(&complaint))));
    }
    Ok(String::from_utf8_lossy(&ended.stdout).into())
}
