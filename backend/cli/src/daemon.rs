//! What the commands that run until they are stopped have in common: a log, and signals.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tally_model::failure::{Failure, Result};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// How much to log, and how.
#[derive(clap::Args)]
pub(crate) struct Logging {
    /// How much to log on standard error: off, error, warn, info, debug or trace
    #[arg(long, value_name = "LEVEL", env = "TALLY_LOG_LEVEL", default_value = "info")]
    log_level: LevelFilter,
    /// How to write the log: as text, or as one JSON object to a line
    #[arg(long, value_name = "FORMAT", env = "TALLY_LOG_FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

impl Logging {
    pub(crate) fn start(&self) {
        start_logging(self.log_level, self.log_format);
    }
}

pub(crate) fn start_logging(level: LevelFilter, format: LogFormat) {
    // Libraries get no say below warnings: their detail drowns ours, and may quote a request.
    let filter = Targets::new().with_default(level.min(LevelFilter::WARN));
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .with_target(false)
        .log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.with_ansi(false).json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(filter.with_target("tally", level)).init();
}

/// Each waiting worker holds a connection, and the usual soft limit is 1,024 files.
pub(crate) fn allow_many_connections() {
    let limit = getrlimit(Resource::Nofile);
    // macOS has no hard limit by default, yet refuses a soft one above its `OPEN_MAX`.
    let current = limit.maximum.or(Some(10_240).max(limit.current));
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current, ..limit }) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
}

/// This binary, for a command that starts others.
pub(crate) fn own_program() -> Result<PathBuf> {
    env::current_exe()
        .map_err(|error| Failure::failed(format!("cannot find tally itself: {error}")))
}

/// SIGTERM and SIGINT, which from now on no longer end the process by themselves.
pub(crate) struct StopSignals {
    terminate: Signal,
    interrupt: Signal,
}

impl StopSignals {
    pub(crate) fn catch() -> Result<Self> {
        let terminate = catch(SignalKind::terminate())?;
        Ok(Self { terminate, interrupt: catch(SignalKind::interrupt())? })
    }

    pub(crate) async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

pub(crate) fn catch(kind: SignalKind) -> Result<Signal> {
    signal(kind).map_err(|error| Failure::failed(format!("cannot catch signals: {error}")))
}
