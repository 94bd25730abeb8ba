//! The Nix processes of one attempt, which share its time limit and add up to its usage.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tally_model::nix::StorePath;
use tally_model::units::Span;
use tally_model::worker::Measured;
use tally_model::{Outcome, Stage};
use tally_nix::flake::{self, Ended, EvaluatorHandle, Process, Runner};

use crate::attempt::{Attempt, Usage};
use crate::error::Failure;
use crate::lock;
use crate::log::Log;
use crate::nix::{Nix, Session};
use crate::room::Slots;
use crate::supervisor::{Ending, Exit, Stream};

/// How often a process's latest reading is passed on.
const READING_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Supervised<'a> {
    nix: &'a Nix,
    attempt: &'a Attempt,
    timeout: Option<Span>,
    began: Instant,
    evaluator_bytes: Option<u64>,
    /// The connection that holds the temporary roots. It moves no paths, so that no root has to
    /// wait for an upload.
    keeper: tokio::sync::Mutex<Session>,
    started: AtomicU32,
    totals: Mutex<Totals>,
}

/// What the processes take together.
#[derive(Default)]
struct Totals {
    running: BTreeMap<u32, Usage>,
    ended_cpu_secs: f64,
    peak_bytes: u64,
    /// One borrowed slot for each running process but the first.
    borrowed: Vec<Slots>,
}

impl Totals {
    fn total(&mut self) -> Usage {
        let used_bytes = self.running.values().map(|usage| usage.used_bytes).sum();
        let running_secs: f64 = self.running.values().map(|usage| usage.cpu_secs).sum();
        self.peak_bytes = self.peak_bytes.max(used_bytes);
        Usage {
            cpu_secs: self.ended_cpu_secs + running_secs,
            used_bytes,
            peak_bytes: self.peak_bytes,
        }
    }
}

impl<'a> Supervised<'a> {
    /// The time limit starts with this call.
    pub(super) fn new(
        nix: &'a Nix,
        attempt: &'a Attempt,
        timeout: Option<Span>,
        keeper: Session,
        evaluator_bytes: Option<u64>,
    ) -> Self {
        let (began, keeper, (started, totals)) =
            (Instant::now(), keeper.into(), Default::default());
        Self { nix, attempt, timeout, began, evaluator_bytes, keeper, started, totals }
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.began.checked_add(self.timeout?.0)
    }

    /// Notes what all processes so far have taken.
    pub(super) fn measure(&self, measured: &mut Measured) {
        let usage = lock(&self.totals).total();
        self.attempt.end_build(Some(usage));
        (measured.cpu_secs, measured.peak_bytes) = (Some(usage.cpu_secs), Some(usage.peak_bytes));
    }

    /// Passes on a process's readings, and halts it when it or its whole attempt has to end.
    async fn monitor(
        &self,
        number: u32,
        own: &Attempt,
        handle: Option<&EvaluatorHandle>,
    ) -> Infallible {
        let kill_requested = async {
            match handle {
                Some(handle) => handle.kill_requested().await,
                None => std::future::pending().await,
            }
        };
        let reading = async {
            loop {
                tokio::time::sleep(READING_INTERVAL).await;
                let usage = own.load().map(|load| load.usage).unwrap_or_default();
                let mut totals = lock(&self.totals);
                if totals.running.insert(number, usage) != Some(usage) {
                    self.attempt.observe(totals.total());
                }
                handle.inspect(|handle| handle.observe(usage.used_bytes));
                // Without cgroups, nothing else would stop it.
                if handle.is_some() && usage.used_bytes > self.attempt.slots.room.memory_bytes {
                    return Failure::out_of_memory(usage.used_bytes);
                }
            }
        };
        own.halt(tokio::select! {
            reason = self.attempt.halted() => reason,
            () = kill_requested => Failure::cancelled(),
            reason = reading => reason,
        });
        std::future::pending().await
    }

    fn judge(&self, exit: Exit, is_evaluator: bool) -> Result<Ended, Failure> {
        self.attempt.check_halt()?;
        // An evaluator that was smaller when it was killed was crowded out by other work.
        let peak_bytes = exit.usage.peak_bytes;
        let was_greedy = is_evaluator && peak_bytes >= self.attempt.slots.room.memory_bytes / 2;
        match (exit.ending, self.timeout) {
            (Ending::Stopped(Failure { outcome: Outcome::TimedOut, .. }), Some(limit)) => {
                Err(Failure::new(Outcome::TimedOut, format!("timed out after {limit}")))
            }
            (Ending::Stopped(Failure { outcome: Outcome::OutOfMemory, .. }), _) => {
                Ok(Ended::OutOfMemory(peak_bytes))
            }
            (Ending::Stopped(_), _) => Ok(Ended::Signalled(libc::SIGKILL)),
            (Ending::Signalled(libc::SIGKILL), _) if was_greedy => {
                Ok(Ended::OutOfMemory(peak_bytes))
            }
            _ if exit.killed_for_memory => {
                Err(Failure::out_of_memory(lock(&self.totals).peak_bytes))
            }
            (Ending::Exited(code), _) => Ok(Ended::Exited(code)),
            // Without cgroups, this is all that shows of a kill for memory. No attribute is at fault.
            (Ending::Signalled(libc::SIGKILL), _) => {
                Err(Failure::new(Outcome::Lost, "Nix was killed"))
            }
            (Ending::Signalled(signal), _) => Ok(Ended::Signalled(signal)),
        }
    }
}

impl Runner for Supervised<'_> {
    type Stop = Failure;

    async fn run(
        &self,
        process: Process<'_>,
        listen: &mut (dyn FnMut(flake::Stream, &[u8]) + Send),
    ) -> Result<Ended, Failure> {
        self.attempt.check_halt()?;
        let (nix, room) = (self.nix, &self.attempt.slots.room);
        let mut program = nix.program(process.argv);
        program.directory = process.directory.into();
        program
            .env
            .extend(process.variables.iter().map(|&(name, value)| (name.into(), value.into())));
        let left = self.timeout.map(|limit| Span(limit.0.saturating_sub(self.began.elapsed())));
        let forward = |stream, bytes: &[u8]| match stream {
            Stream::Output => listen(flake::Stream::Output, bytes),
            Stream::Log => listen(flake::Stream::Log, bytes),
        };
        // Several may run at once, and each is measured and halted by itself.
        let own = Attempt::new(self.attempt.id, Log::new(process.directory.into()), Arc::default());
        own.enter(Stage::Build);
        let number = self.started.fetch_add(1, Relaxed);
        {
            let mut totals = lock(&self.totals);
            let slot = (!totals.running.is_empty()).then(|| room.take(1));
            totals.borrowed.extend(slot);
            totals.running.insert(number, Usage::default());
        }
        let exit = tokio::select! {
            exit = nix.run(program, left, &own, forward) => exit,
            never = self.monitor(number, &own, process.handle) => match never {},
        };
        {
            let usage = exit.as_ref().map(|exit| exit.usage).unwrap_or_default();
            let mut totals = lock(&self.totals);
            totals.running.remove(&number);
            totals.borrowed.pop();
            totals.ended_cpu_secs += usage.cpu_secs;
            totals.peak_bytes = totals.peak_bytes.max(usage.peak_bytes);
        }
        self.judge(exit?, process.handle.is_some())
    }

    async fn keep(&self, paths: &[StorePath]) -> Result<(), Failure> {
        self.attempt.unless_halted(self.keeper.lock().await.keep(paths)).await
    }

    async fn is_served(&self, paths: &[StorePath]) -> Result<bool, Failure> {
        let keeper = &mut *self.keeper.lock().await;
        self.attempt.unless_halted(self.nix.is_served(keeper, paths, self.attempt)).await
    }

    fn spare_slots(&self) -> usize {
        let room = &self.attempt.slots.room;
        let by_slots = room.free_slots(lock(&self.totals).borrowed.len() as u32);
        let by_memory = self.evaluator_bytes.and_then(|bytes| room.memory_bytes.checked_div(bytes));
        by_memory.unwrap_or(0).saturating_sub(1).min(by_slots.into()) as usize
    }

    fn log(&self, text: &str) {
        self.attempt.log.write(format!("{text}\n").as_bytes());
    }
}
