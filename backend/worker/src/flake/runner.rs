//! The Nix processes of one attempt, which share its time limit and add up to its usage.

use std::sync::Mutex;
use std::time::Instant;

use tally_nix::flake::{self, Ended, Process, Runner};
use tally_protocol::Outcome;
use tally_protocol::nix::StorePath;
use tally_protocol::poll::Measured;
use tally_protocol::units::Span;

use crate::attempt::{Attempt, Usage};
use crate::error::Failure;
use crate::lock;
use crate::nix::{Nix, Session};
use crate::supervisor::{Ending, Stream};

pub(super) struct Supervised<'a> {
    nix: &'a Nix,
    attempt: &'a Attempt,
    timeout: Option<Span>,
    began: Instant,
    /// Holds the roots. It moves no paths, so that no root has to wait for an upload.
    keeper: tokio::sync::Mutex<Session>,
    usage: Mutex<Usage>,
}

impl<'a> Supervised<'a> {
    /// Starts the clock.
    pub(super) fn new(
        nix: &'a Nix,
        attempt: &'a Attempt,
        timeout: Option<Span>,
        keeper: Session,
    ) -> Self {
        let (began, usage) = (Instant::now(), Mutex::default());
        Self { nix, attempt, timeout, began, keeper: keeper.into(), usage }
    }

    /// Notes what all processes so far have taken.
    pub(super) fn measure(&self, measured: &mut Measured) {
        let usage = *lock(&self.usage);
        self.attempt.end_build(Some(usage));
        (measured.cpu_secs, measured.peak_bytes) = (Some(usage.cpu_secs), Some(usage.peak_bytes));
    }
}

impl Runner for Supervised<'_> {
    type Stop = Failure;

    async fn run(
        &self,
        process: Process<'_>,
        listen: &mut (dyn FnMut(flake::Stream, &[u8]) + Send),
    ) -> Result<Ended, Failure> {
        let mut program = self.nix.program(process.argv);
        program.directory = process.directory.into();
        program
            .env
            .extend(process.variables.iter().map(|&(name, value)| (name.into(), value.into())));
        let left = self.timeout.map(|limit| Span(limit.0.saturating_sub(self.began.elapsed())));
        let forward = |stream, bytes: &[u8]| match stream {
            Stream::Output => listen(flake::Stream::Output, bytes),
            Stream::Log => listen(flake::Stream::Log, bytes),
        };
        let exit = self.nix.run(program, left, self.attempt, forward).await?;
        let mut usage = lock(&self.usage);
        usage.cpu_secs += exit.usage.cpu_secs;
        usage.peak_bytes = usage.peak_bytes.max(exit.usage.peak_bytes);
        match (exit.ending, self.timeout) {
            (Ending::Stopped(Failure { outcome: Outcome::TimedOut, .. }), Some(limit)) => {
                Err(Failure::new(Outcome::TimedOut, format!("timed out after {limit}")))
            }
            (Ending::Stopped(reason), _) => Err(reason),
            _ if exit.killed_for_memory => Err(Failure::out_of_memory(usage.peak_bytes)),
            (Ending::Exited(code), _) => Ok(Ended::Exited(code)),
            // Without cgroups, this is all that shows of a kill for memory. No attribute is at fault.
            (Ending::Signalled(libc::SIGKILL), _) => {
                Err(Failure::new(Outcome::Lost, "Nix was killed"))
            }
            (Ending::Signalled(signal), _) => Ok(Ended::Signalled(signal)),
        }
    }

    async fn keep(&self, paths: &[StorePath]) -> Result<(), Failure> {
        self.attempt.unless_halted(self.keeper.lock().await.keep(paths)).await
    }

    fn log(&self, text: &str) {
        self.attempt.log.write(format!("{text}\n").as_bytes());
    }
}
