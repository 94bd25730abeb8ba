//! A running attempt, as its executor and the poll loop share it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tally_model::units::Span;
use tally_model::worker::Transfer;
use tally_model::{AttemptId, Outcome, Stage};
use tally_protocol::enclosed::EnclosedInputs;
use tally_protocol::poll::{AttemptReport, AttemptResult, Ticket};
use tokio::sync::{Notify, watch};

use crate::error::Failure;
use crate::lock;
use crate::log::Log;
use crate::room::Slots;

/// What an attempt's processes have taken so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(crate) cpu_secs: f64,
    /// The memory in use now, without the page cache that the kernel can take back.
    pub(crate) used_bytes: u64,
    pub(crate) peak_bytes: u64,
}

/// The latest usage of an attempt that is building, or has built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    pub(crate) usage: Usage,
    /// The cores that the attempt kept busy between the last two readings.
    pub(crate) cores: f64,
    pub(crate) since: Instant,
    pub(crate) read_at: Instant,
    /// Whether its processes are gone, which makes this reading the last.
    pub(crate) ended: bool,
}

/// Where an attempt stands with its worker's slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    /// It was assigned ahead, and may only prefetch.
    Waiting,
    /// It is being stopped without having had a slot.
    HandedBack,
    Working,
    /// Its processes have ended, and only its outputs and log are left to send.
    Sending,
}

pub(crate) struct Attempt {
    pub(crate) id: AttemptId,
    pub(crate) log: Log,
    pub(crate) slots: Slots,
    /// The epoch of the farm's cache, from the assignment.
    pub(crate) cache_epoch: Option<u64>,
    pub(crate) ticket: Option<Ticket>,
    /// What came with the assignment. If this is present, the result may enclose things too.
    pub(crate) enclosed: Option<EnclosedInputs>,
    /// The time limit of a derivation's build, which the service may change.
    pub(crate) timeout: watch::Sender<Option<Span>>,
    pub(crate) turn: watch::Sender<Turn>,
    started: Instant,
    /// How long it has waited for its slot with its inputs ready.
    idle: Mutex<Duration>,
    stage: Mutex<Stage>,
    load: Mutex<Option<Load>>,
    progress: AtomicU64,
    halt: watch::Sender<Option<Failure>>,
    stage_changed: Arc<Notify>,
}

impl Attempt {
    pub(crate) fn new(id: AttemptId, log: Log, stage_changed: Arc<Notify>) -> Self {
        Self {
            id,
            log,
            slots: Slots::default(),
            cache_epoch: None,
            ticket: None,
            enclosed: None,
            timeout: watch::Sender::new(None),
            turn: watch::Sender::new(Turn::Working),
            started: Instant::now(),
            idle: Mutex::default(),
            stage: Mutex::new(Stage::Prefetch),
            load: Mutex::new(None),
            progress: AtomicU64::new(0),
            halt: watch::Sender::new(None),
            stage_changed,
        }
    }

    pub(crate) fn age(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn turn(&self) -> Turn {
        *self.turn.borrow()
    }

    pub(crate) fn idle_secs(&self) -> Option<f64> {
        Some(lock(&self.idle).as_secs_f64()).filter(|secs| *secs > 0.0)
    }

    /// Notes a time for which Nix kept the build waiting, which says nothing of the build.
    pub(crate) fn note_idle(&self, time: Duration) {
        *lock(&self.idle) += time;
    }

    /// Enters the build stage, as soon as the attempt has a slot.
    pub(crate) async fn start_build(&self) -> Result<(), Failure> {
        if self.turn() != Turn::Working {
            let (began, mut turn) = (Instant::now(), self.turn.subscribe());
            *lock(&self.stage) = Stage::Build;
            self.stage_changed.notify_one();
            let granted = async { Ok(turn.wait_for(|turn| *turn == Turn::Working).await.is_ok()) };
            let granted = self.unless_halted(granted).await;
            *lock(&self.idle) = began.elapsed();
            granted?;
        }
        self.enter(Stage::Build);
        Ok(())
    }

    /// Lets the next attempt have its slot.
    pub(crate) fn leave_slot(&self) {
        if self.turn() == Turn::Working {
            self.turn.send_replace(Turn::Sending);
            self.stage_changed.notify_one();
        }
    }

    pub(crate) fn enter(&self, stage: Stage) {
        *lock(&self.stage) = stage;
        if stage == Stage::Build {
            let now = Instant::now();
            let usage = Usage::default();
            *lock(&self.load) =
                Some(Load { usage, cores: 0.0, since: now, read_at: now, ended: false });
        }
        self.stage_changed.notify_one();
    }

    /// Shows the service that a prefetch or upload is making progress.
    pub(crate) fn advance(&self, bytes: u64) {
        self.progress.fetch_add(bytes, Ordering::Relaxed);
    }

    pub(crate) fn observe(&self, usage: Usage) {
        if let Some(load) = &mut *lock(&self.load) {
            let now = Instant::now();
            let secs = (now - load.read_at).as_secs_f64().max(1e-3);
            load.cores = (usage.cpu_secs - load.usage.cpu_secs).max(0.0) / secs;
            (load.usage, load.read_at, load.ended) = (usage, now, false);
        }
    }

    /// Says that the attempt's processes are gone, and what they took in all if that is known.
    pub(crate) fn end_build(&self, usage: Option<Usage>) {
        if let Some(load) = &mut *lock(&self.load) {
            (load.usage, load.read_at, load.ended) =
                (usage.unwrap_or(load.usage), Instant::now(), true);
        }
    }

    pub(crate) fn load(&self) -> Option<Load> {
        *lock(&self.load)
    }

    /// Describes a transfer that began at `began` and has just ended.
    pub(crate) fn transfer(
        &self,
        began: Instant,
        sizes: impl IntoIterator<Item = u64>,
    ) -> Transfer {
        let count = |(bytes, paths), size| (bytes + size, paths + 1);
        let (bytes, paths) = sizes.into_iter().fold((0, 0), count);
        let offset_secs = (began - self.started).saturating_sub(*lock(&self.idle)).as_secs_f64();
        Transfer { bytes, paths, offset_secs, secs: began.elapsed().as_secs_f64() }
    }

    pub(crate) fn report(&self, result: Option<AttemptResult>) -> AttemptReport {
        AttemptReport {
            id: self.id,
            stage: *lock(&self.stage),
            waiting: matches!(self.turn(), Turn::Waiting | Turn::HandedBack),
            progress: self.progress.load(Ordering::Relaxed),
            peak_bytes: self.load().map(|load| load.usage.peak_bytes).filter(|peak| *peak > 0),
            result,
            ticket: self.ticket.clone(),
            timeout: *self.timeout.borrow(),
        }
    }

    /// Asks the executor to stop and report `reason`, unless it has been given one already.
    pub(crate) fn halt(&self, reason: Failure) {
        self.halt.send_if_modified(|halt| {
            let first = halt.is_none();
            halt.get_or_insert(reason);
            first
        });
    }

    /// Fails if the attempt is halted. Blocking work calls this between its steps.
    pub(crate) fn check_halt(&self) -> Result<(), Failure> {
        self.halt.borrow().clone().map_or(Ok(()), Err)
    }

    pub(crate) async fn halted(&self) -> Failure {
        let mut changes = self.halt.subscribe();
        loop {
            if let Err(reason) = self.check_halt() {
                return reason;
            }
            // `self` holds the sender, so this cannot fail.
            let _ = changes.changed().await;
        }
    }

    /// Waits for a halt, or for `limit` to pass from now on.
    pub(crate) async fn halted_or_overrun(&self, limit: Option<Span>) -> Failure {
        let Some(limit) = limit else { return self.halted().await };
        let halted = tokio::time::timeout(limit.0, self.halted()).await;
        halted.unwrap_or_else(|_| timed_out(limit))
    }

    /// Waits for a halt, or for its `timeout` to pass from now on, however that changes meanwhile.
    pub(crate) async fn halted_or_timed_out(&self) -> Failure {
        let (began, mut changes) = (Instant::now(), self.timeout.subscribe());
        loop {
            let limit = *changes.borrow_and_update();
            let left = limit.map_or(Duration::MAX, |limit| limit.0.saturating_sub(began.elapsed()));
            tokio::select! {
                biased;
                reason = self.halted() => return reason,
                _ = changes.changed() => {}
                () = tokio::time::sleep(left) => if let Some(limit) = limit {
                    self.halt(timed_out(limit));
                },
            }
        }
    }

    /// Drops `work` if the attempt is halted first.
    pub(crate) async fn unless_halted<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        tokio::select! {
            biased;
            reason = self.halted() => Err(reason),
            done = work => done,
        }
    }
}

fn timed_out(limit: Span) -> Failure {
    Failure::new(Outcome::TimedOut, format!("timed out after {limit}"))
}
