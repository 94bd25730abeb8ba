//! The seam between what to run and whoever runs it.

use std::ffi::OsString;
use std::path::Path;
use std::{fmt, io};

use serde::de::DeserializeOwned;
use tally_protocol::nix::StorePath;

use super::messages::{Remark, Transcript, shortened};
use crate::tools::Tools;

/// Above the metadata of the largest lock files.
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

    /// Keeps from garbage collection what a process that has just ended had kept until then.
    fn keep(&self, paths: &[StorePath]) -> impl Future<Output = Result<(), Self::Stop>> + Send;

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
    /// Where to run it.
    pub directory: &'a Path,
}

/// Where a process wrote something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Its standard output.
    Output,
    /// Its standard error.
    Log,
}

/// How a process ended by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    /// With this status.
    Exited(i32),
    /// By this signal.
    Signalled(i32),
}

impl fmt::Display for Ended {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(formatter, "exited with status {code}"),
            Self::Signalled(signal) => write!(formatter, "was killed by signal {signal}"),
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
    /// The runner ended it.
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
    /// What runs its processes.
    pub runner: &'a R,
    /// An empty directory, which the caller removes.
    pub scratch: &'a Path,
}

/// A file's name and text.
pub(super) type File = (&'static str, String);

/// A process's output, or its complaint.
pub(super) type Answer<T> = Result<T, String>;

impl<R: Runner> Session<'_, R> {
    /// Runs a subcommand of `nix` that prints JSON.
    pub(super) async fn nix<T: DeserializeOwned>(
        &self,
        arguments: &[&str],
        variables: &[(&str, &str)],
        listener: impl FnMut(Remark<'_>) + Send,
    ) -> Result<Answer<T>, Error<R::Stop>> {
        let mut argv = self.tools.argv("nix");
        // Only at this level does Nix tell what it fetches, and what it wants to have built.
        let logging = ["--log-format", "internal-json", "--debug", "--show-trace"];
        argv.extend(logging.iter().chain(arguments).map(OsString::from));
        Ok(self.run(argv, variables, listener).await?.and_then(|output| {
            serde_json::from_slice(&output)
                .map_err(|error| format!("Nix's answer cannot be read ({error})"))
        }))
    }

    pub(super) async fn run(
        &self,
        argv: Vec<OsString>,
        variables: &[(&str, &str)],
        mut listener: impl FnMut(Remark<'_>) + Send,
    ) -> Result<Answer<Vec<u8>>, Error<R::Stop>> {
        let process = Process { argv, variables, directory: self.scratch };
        let (mut output, mut transcript) = (Vec::new(), Transcript::default());
        let mut listen = |stream, bytes: &[u8]| match stream {
            Stream::Output if output.len() < MAX_OUTPUT_BYTES => output.extend_from_slice(bytes),
            Stream::Output => {}
            Stream::Log => transcript.write(bytes, &mut listener),
        };
        let ended = self.runner.run(process, &mut listen).await.map_err(Error::Stopped)?;
        transcript.end_line(&mut listener);
        Ok(match ended {
            Ended::Exited(0) => Ok(output),
            _ => Err(transcript.complaint().unwrap_or_else(|| format!("Nix {ended}"))),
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
