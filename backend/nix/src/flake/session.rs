//! The interface between this crate, which says what to run, and the worker, which runs it.

use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, io};

use serde::de::DeserializeOwned;
use tally_model::nix::StorePath;
use tally_model::units::Size;
use tokio::sync::Notify;

use super::home::Home;
use super::messages::{LogEvent, Transcript, shortened};
use crate::tools::Tools;

/// Enough for the metadata of the largest lock files.
const MAX_OUTPUT_BYTES: usize = 64 << 20;

/// Runs Nix's processes, and may end them.
pub trait Runner: Sync {
    /// Why a process was not started or was ended, such as a time-out. It ends all the work.
    type Stop: Send;

    /// Runs a process, passing on what it writes as that comes.
    fn run(
        &self,
        process: Process<'_>,
        listen: &mut (dyn FnMut(Stream, &[u8]) + Send),
    ) -> impl Future<Output = Result<Ended, Self::Stop>> + Send;

    /// Keeps paths from garbage collection, in place of a process that is about to end or just has.
    fn keep(&self, paths: &[StorePath]) -> impl Future<Output = Result<(), Self::Stop>> + Send;

    /// Whether the store's copies of these paths and all that they refer to are the farm's.
    fn is_served(
        &self,
        paths: &[StorePath],
    ) -> impl Future<Output = Result<bool, Self::Stop>> + Send;

    /// How many evaluators there is room for at present, besides the first.
    fn spare_slots(&self) -> usize;

    /// Adds lines to the log that users read.
    fn log(&self, text: &str);
}

/// One of Nix's programs to run.
#[derive(Debug)]
pub struct Process<'a> {
    /// The program and its arguments.
    pub argv: Vec<OsString>,
    /// The variables to set on top of those that Nix always gets.
    pub variables: &'a [(&'a str, &'a str)],
    /// The working directory.
    pub directory: &'a Path,
    /// Present for an evaluator, which runs until it is told to end.
    pub handle: Option<&'a EvaluatorHandle>,
}

/// Lets a session see an evaluator's memory and have the runner kill it.
#[derive(Debug, Default)]
pub struct EvaluatorHandle {
    used_bytes: AtomicU64,
    kill_requested: Notify,
}

impl EvaluatorHandle {
    /// Tells the session how much memory the evaluator uses now.
    pub fn observe(&self, used_bytes: u64) {
        self.used_bytes.store(used_bytes, Ordering::Relaxed);
    }

    pub(super) fn used_bytes(&self) -> u64 {
        self.used_bytes.load(Ordering::Relaxed)
    }

    /// Asks the runner to kill the evaluator.
    pub fn kill(&self) {
        self.kill_requested.notify_one();
    }

    /// Waits until the runner is asked to kill the evaluator.
    pub async fn kill_requested(&self) {
        self.kill_requested.notified().await;
    }
}

/// Where a process wrote something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Output,
    /// Standard error.
    Log,
}

/// How a process ended, where that does not end all the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    Exited(i32),
    Signalled(i32),
    /// An evaluator ran out of memory at this many bytes.
    OutOfMemory(u64),
}

impl fmt::Display for Ended {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(formatter, "exited with status {code}"),
            Self::Signalled(signal) => write!(formatter, "was killed by signal {signal}"),
            Self::OutOfMemory(bytes) => {
                write!(formatter, "ran out of memory at {}", Size(*bytes))
            }
        }
    }
}

/// Why a fetch or an evaluation came to nothing.
#[derive(Debug, thiserror::Error)]
pub enum Error<Stop> {
    /// The flake is refused, or is at fault. The message fits in an attempt's result.
    #[error("{0}")]
    Flake(String),
    /// The scratch directory cannot be written.
    #[error("cannot write a temporary file: {0}")]
    Scratch(#[from] io::Error),
    /// The runner stopped the work.
    #[error("it was stopped")]
    Stopped(Stop),
}

impl<Stop> From<String> for Error<Stop> {
    fn from(message: String) -> Self {
        Self::Flake(shortened(message))
    }
}

/// A Nix to fetch and evaluate with.
pub struct Session<'a, R> {
    /// The installation and its store.
    pub tools: &'a Tools,
    pub runner: &'a R,
    /// An empty directory, which the caller removes.
    pub scratch: &'a Path,
    pub home: &'a Home,
}

/// A file's name and text.
pub(super) type File = (&'static str, String);

/// A process's output, or its error message.
pub(super) type Answer<T> = Result<T, String>;

pub(super) fn parsed<T: DeserializeOwned>(answer: Answer<Vec<u8>>) -> Answer<T> {
    serde_json::from_slice(&answer?)
        .map_err(|error| format!("Nix's answer cannot be read ({error})"))
}

impl<R: Runner> Session<'_, R> {
    pub(super) fn nix_argv(&self, arguments: &[&str]) -> Vec<OsString> {
        let mut argv = self.tools.argv("nix");
        // Only at this level does Nix tell what it fetches, and what it wants to have built.
        let logging = ["--log-format", "internal-json", "--debug"];
        argv.extend(logging.iter().chain(arguments).map(OsString::from));
        argv
    }

    pub(super) async fn run(
        &self,
        argv: Vec<OsString>,
        variables: &[(&str, &str)],
        handle: Option<&EvaluatorHandle>,
        mut listener: impl FnMut(LogEvent<'_>) + Send,
    ) -> Result<Answer<Vec<u8>>, Error<R::Stop>> {
        let variables = &Vec::from_iter(self.home.variables().chain(variables.iter().copied()));
        let process = Process { argv, variables, directory: self.scratch, handle };
        let (mut output, mut transcript) = (Vec::new(), Transcript::default());
        let mut listen = |stream, bytes: &[u8]| match stream {
            Stream::Output if handle.is_none() && output.len() < MAX_OUTPUT_BYTES => {
                output.extend_from_slice(bytes)
            }
            Stream::Output => {}
            Stream::Log => transcript.write(bytes, &mut listener),
        };
        let ended = self.runner.run(process, &mut listen).await.map_err(Error::Stopped)?;
        transcript.end_line(&mut listener);
        Ok(match ended {
            Ended::Exited(0) => Ok(output),
            Ended::OutOfMemory(_) => Err(format!("error: Nix {ended}")),
            _ => Err(transcript.error_text().unwrap_or_else(|| format!("Nix {ended}"))),
        })
    }

    pub(super) async fn keep(&self, paths: &[StorePath]) -> Result<(), Error<R::Stop>> {
        self.runner.keep(paths).await.map_err(Error::Stopped)
    }

    /// Puts a flake in a directory of this name below the scratch one.
    pub(super) async fn write_flake(
        &self,
        name: &str,
        files: impl IntoIterator<Item = File>,
    ) -> io::Result<()> {
        let directory = self.scratch.join(name);
        tokio::fs::create_dir_all(&directory).await?;
        for (name, text) in files {
            tokio::fs::write(directory.join(name), text).await?;
        }
        Ok(())
    }
}
