//! The loop around the worker's one call: report what is, and bring about what the reply wants.

mod lookups;
mod pacing;
mod questions;
mod replies;
mod turns;

use std::collections::BTreeMap;
use std::future;
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use tally_client::{Client, ClientError};
use tally_model::record::Work;
use tally_model::text::printable;
use tally_model::worker::{MAX_OUTPUT_FILES, WorkerInfo};
use tally_model::{AttemptId, Outcome};
use tally_protocol::api::ErrorCode;
use tally_protocol::poll::{
    Assignment, AttemptReport, AttemptResult, Intent, LONGEST_WAIT, Metrics, Poll, PollReply,
};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::attempt::{Attempt, Load, Turn};
use crate::enrol::{self, Renewal};
use crate::error::Failure;
use crate::executor::Executors;
use crate::ledger::Ledger;
use crate::metrics::{self, Meter};
use crate::nix::Nix;
use crate::owner::OwnerWatch;
use crate::programs::Programs;
use crate::room::Room;
use crate::{Stop, WorkerError};
use lookups::Lookups;
use pacing::{DEBOUNCE, Pacing};
use questions::Questions;

/// How long past its wait a call may take before its connection is taken to be dead.
const CALL_SLACK: Duration = Duration::from_secs(20);
/// How often the worker reports its load while attempts run.
const REFRESH: Duration = Duration::from_secs(2);
/// How often it reports its load while the scheduler may be holding work back for that.
const OVERLOADED_REFRESH: Duration = Duration::from_millis(600);
/// How long a result may wait for others to go with it, while the worker has jobs enough to go on.
const GATHERING: Duration = Duration::from_millis(20);
/// Enclosed content counts towards the size of a call as one output for this many bytes.
const BYTES_PER_OUTPUT: usize = 256;
/// How long a worker that owes nothing waits on a silent service, for each of its last two calls.
const LEAVE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long attempts get to end when the worker stops at once.
const HALT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct PollLoop {
    client: Client,
    renewal: Arc<Renewal>,
    info: WorkerInfo,
    ledger: Ledger,
    meter: Meter,
    room: Arc<Room>,
    owner: OwnerWatch,
    programs: Programs,
    executors: Arc<Executors>,
    running: BTreeMap<AttemptId, Running>,
    attempts: JoinSet<(AttemptId, AttemptResult)>,
    stage_changed: Arc<Notify>,
    questions: Questions,
    lookups: Lookups,
    calls: JoinSet<(u64, Result<PollReply, ClientError>)>,
    pacing: Pacing,
    obeyed: u64,
    /// The farm's latest attempt, as the service last said.
    latest_attempt: Option<AttemptId>,
    /// Whether the next call is one that no other may overtake, as the last lost its assignments.
    must_ask_again: bool,
    has_unsent_results: bool,
    /// How many attempts were waiting for a slot after the last reply.
    last_waiting: usize,
    link: Link,
    drain: Option<Drain>,
}

struct Running {
    attempt: Arc<Attempt>,
    cores: u32,
    /// When it is handed back, if it was assigned ahead and is still waiting for a slot.
    start_by: Option<Instant>,
}

/// What was last logged about the service, so that each state is logged once.
#[derive(PartialEq, Eq)]
enum Link {
    Unknown,
    Up,
    Down(Option<ErrorCode>),
}

struct Drain {
    /// The first call that says that the worker is leaving. Until that is answered, an assignment
    /// may still be on its way.
    first_call: u64,
    /// When to stop waiting for the answer to that call.
    deadline: Instant,
    /// Whether a superuser has asked for it, and so may take it back.
    is_ordered: bool,
}

impl PollLoop {
    pub(crate) fn new(
        (client, renewal): (Client, Renewal),
        info: WorkerInfo,
        ledger: Ledger,
        meter: Meter,
        room: Arc<Room>,
        owner: OwnerWatch,
        executors: Arc<Executors>,
    ) -> Self {
        Self {
            programs: Programs::new(info.runs_commands.then(|| executors.search_path.clone())),
            client,
            renewal: renewal.into(),
            info,
            ledger,
            meter,
            room,
            owner,
            lookups: Lookups::new(executors.nix.clone()),
            executors,
            running: BTreeMap::new(),
            attempts: JoinSet::new(),
            stage_changed: Arc::default(),
            questions: Questions::default(),
            calls: JoinSet::new(),
            pacing: Pacing::new(Instant::now()),
            obeyed: 0,
            latest_attempt: None,
            must_ask_again: false,
            has_unsent_results: false,
            last_waiting: 0,
            link: Link::Unknown,
            drain: None,
        }
    }

    pub(crate) async fn run(
        mut self,
        stop: watch::Receiver<Stop>,
        idle_exit: Option<Duration>,
    ) -> Result<(), WorkerError> {
        let executors = self.executors.clone();
        let worked = tokio::select! {
            worked = self.work(stop, idle_exit) => worked,
            never = executors.disk.monitor(&executors.blobs, executors.nix.as_deref()) => match never {},
            Some(never) = OptionFuture::from(executors.nix.as_deref().map(Nix::retry_kept_copies)) => match never {},
        };
        self.halt_attempts().await;
        if worked.is_ok() {
            self.leave().await;
        }
        worked
    }

    async fn work(
        &mut self,
        mut stop: watch::Receiver<Stop>,
        idle_exit: Option<Duration>,
    ) -> Result<(), WorkerError> {
        let mut wanted = *stop.borrow();
        let mut idle_since = None;
        loop {
            let now = Instant::now();
            let idle = self.running.is_empty() && self.ledger.ended().len() == 0;
            idle_since = idle.then(|| idle_since.unwrap_or(now));
            let leave_at = idle_since.zip(idle_exit).filter(|_| self.drain.is_none());
            let leave_at = leave_at.and_then(|(since, patience)| since.checked_add(patience));
            match wanted {
                Stop::Now => return Ok(()),
                Stop::Drain if self.drain.as_ref().is_none_or(|it| it.is_ordered) => {
                    self.begin_drain(now, false)
                }
                _ if leave_at.is_some_and(|time| time <= now) => {
                    tracing::info!("leaving for want of work");
                    self.begin_drain(now, false);
                }
                _ => {}
            }
            let drained = self.drain.as_ref().filter(|_| idle);
            if drained.is_some_and(|drain| self.obeyed >= drain.first_call || now >= drain.deadline)
            {
                return Ok(());
            }
            let give_up_at = drained.map(|drain| drain.deadline);
            let hand_back_at = self.take_turns(now);
            if self.has_unsent_results && 2 * self.waiting().count() <= self.last_waiting {
                self.pacing.call_by(now);
            }
            // A timer that is already due would still take a millisecond to fire.
            if self.pacing.next_call().is_some_and(|due| due <= now) {
                self.call(now);
            }
            let look_at = self.lookups.start(&self.questions, now);
            let wake_at = [self.pacing.next_call(), give_up_at, look_at, leave_at, hand_back_at]
                .into_iter()
                .flatten()
                .min();
            tokio::select! {
                Some(Ok(ended)) = self.attempts.join_next() => self.record(ended),
                Some(Ok((sequence, reply))) = self.calls.join_next() => match reply {
                    Ok(reply) => self.handle_reply(sequence, reply),
                    Err(error) => self.handle_error(sequence, error)?,
                },
                Some(found) = self.lookups.next() => for (question, answer) in found {
                    if self.questions.settle(&question, answer) {
                        self.pacing.call_by(Instant::now());
                    }
                },
                () = self.executors.disk.news.notified() => self.pacing.call_by(Instant::now()),
                () = self.owner.changed(|| loads(&self.running)) => self.pacing.call_by(Instant::now()),
                Some(()) = OptionFuture::from(self.executors.nix.as_ref().map(|nix| nix.kept_copies.news.notified())) => {
                    self.pacing.call_by(Instant::now());
                }
                () = self.programs.changed() => self.pacing.call_by(Instant::now()),
                () = self.stage_changed.notified() => self.pacing.call_by(Instant::now() + DEBOUNCE),
                Ok(()) = stop.changed() => wanted = *stop.borrow(),
                () = until(wake_at) => {}
            }
        }
    }

    fn begin_drain(&mut self, now: Instant, is_ordered: bool) {
        if !self.running.is_empty() {
            tracing::info!("draining: waiting for {} running attempts", self.running.len());
        }
        self.drain = Some(Drain {
            first_call: self.pacing.next_sequence(),
            deadline: now + LEAVE_TIMEOUT,
            is_ordered,
        });
        self.pacing.call_now(now);
    }

    fn call(&mut self, now: Instant) {
        let mut poll =
            self.poll(if self.drain.is_some() { Intent::Draining } else { Intent::Working });
        self.has_unsent_results = false;
        let is_prompt = take(&mut self.must_ask_again) || self.ledger.ended().len() > 0;
        let parting = self.drain.is_some() && self.running.is_empty();
        let wait = if is_prompt || parting { Duration::ZERO } else { LONGEST_WAIT };
        poll.wait_secs = wait.as_secs_f64();
        let refresh = match metrics::is_overloaded(&poll.metrics) {
            true => Some(OVERLOADED_REFRESH),
            false => (!self.running.is_empty()).then_some(REFRESH),
        };
        self.pacing.sent(now, is_prompt, refresh);
        let (sequence, reply) = (poll.sequence, self.send(&poll, wait + CALL_SLACK));
        self.calls.spawn(async move { (sequence, reply.await) });
    }

    fn send(
        &self,
        poll: &Poll,
        limit: Duration,
    ) -> impl Future<Output = Result<PollReply, ClientError>> + use<> {
        let (call, renewal) = (self.client.poll(poll).timeout(limit), self.renewal.clone());
        async move {
            match call.await {
                Err(error)
                    if enrol::code(&error) == Some(ErrorCode::Unauthenticated)
                        && renewal.renew().await? =>
                {
                    let message = "the service had forgotten this worker's credential".into();
                    Err(ClientError::Refused { code: ErrorCode::Unavailable, message })
                }
                answer => answer,
            }
        }
    }

    fn poll(&mut self, intent: Intent) -> Poll {
        while let Some(Ok(ended)) = self.attempts.try_join_next() {
            self.record(ended);
        }
        let sequence = self.pacing.next_sequence();
        let mut attempts: Vec<_> =
            self.running.values().map(|running| running.attempt.report(None)).collect();
        // Results that would make the call too large wait for the next one.
        let mut room = MAX_OUTPUT_FILES;
        attempts.extend(self.ledger.ended().map(|report| {
            let outputs = report.result.as_ref().map_or(0, |result| {
                let enclosed_bytes = result.enclosed.as_ref().map_or(0, |it| it.bytes());
                result.outputs.len() + enclosed_bytes / BYTES_PER_OUTPUT
            });
            let left = room.checked_sub(outputs);
            room = left.unwrap_or(room);
            AttemptReport {
                result: left.and_then(|_| report.result.clone()),
                ticket: report.ticket.clone(),
                ..*report
            }
        }));
        let (process, earlier) = self.ledger.processes().unzip();
        Poll {
            worker: WorkerInfo { programs: self.programs.report(), ..self.info.clone() },
            boot: self.ledger.boot(),
            process: process.copied(),
            earlier_processes: earlier.filter(|_| self.obeyed == 0).unwrap_or_default().into(),
            sequence,
            intent,
            metrics: Metrics {
                disk_free_bytes: self.executors.disk.report(),
                disk_floor_bytes: Some(self.executors.disk.floor_bytes),
                owner_busy: self.owner.is_busy(),
                round_trip_secs: Some(self.pacing.round_trip().as_secs_f64()),
                ..self.meter.read(&loads(&self.running))
            },
            attempts,
            latest_attempt: self.latest_attempt,
            answers: self.questions.answers(sequence, &self.executors.blobs),
            kept_copies: self
                .executors
                .nix
                .iter()
                .flat_map(|nix| nix.kept_copies.report())
                .collect(),
            may_resume: self.drain.as_ref().is_some_and(|drain| drain.is_ordered),
            takes_enclosures: true,
            wait_secs: 0.0,
        }
    }

    fn start(&mut self, mut assignment: Assignment) {
        let id = assignment.attempt;
        self.questions.forget(assignment.job);
        let start_by = assignment.start_within.and_then(|span| Instant::now().checked_add(span.0));
        let recorded =
            if start_by.is_some() { self.ledger.wait(id) } else { self.ledger.start(id) };
        if let Err(error) = recorded {
            return self
                .ledger
                .end_unmeasured(id, Failure::cannot_at_all("write its ledger")(error).into());
        }
        tracing::debug!(
            "attempt {id} of job {} ({}) starts",
            assignment.job,
            printable(&assignment.name)
        );
        let mut attempt = Attempt::new(id, self.executors.new_log(), self.stage_changed.clone());
        attempt.slots = self.room.take(assignment.cores);
        attempt.enclosed = assignment.enclosed.take();
        attempt.ticket = assignment.ticket.clone();
        if let Work::Derivation(_) = assignment.work {
            attempt.timeout.send_replace(assignment.timeout);
        }
        attempt.turn.send_replace(if start_by.is_some() { Turn::Waiting } else { Turn::Working });
        attempt.cache_epoch = assignment.cache_epoch;
        let attempt = Arc::new(attempt);
        self.running
            .insert(id, Running { attempt: attempt.clone(), cores: assignment.cores, start_by });
        let executors = self.executors.clone();
        self.attempts.spawn(async move { (id, executors.run(&assignment, &attempt).await) });
    }

    fn record(&mut self, (id, result): (AttemptId, AttemptResult)) {
        let Some(Running { attempt, .. }) = self.running.remove(&id) else { return };
        match result.outcome {
            Outcome::WorkerFault => tracing::warn!("attempt {id} failed: {}", result.message),
            outcome => tracing::debug!("attempt {id} ended: {outcome}"),
        }
        if let Some(load) = attempt.load() {
            self.meter.retire(load);
            self.owner.retire(load);
        }
        self.ledger.end(attempt.report(Some(result)));
        self.has_unsent_results = true;
        self.pacing.call_by(Instant::now() + GATHERING);
    }

    async fn halt_attempts(&mut self) {
        for running in self.running.values() {
            running.hand_back();
            running.attempt.halt(Failure::new(Outcome::Lost, "its worker was stopped"));
        }
        let deadline = Instant::now() + HALT_TIMEOUT;
        while let Ok(Some(Ok(ended))) = timeout_at(deadline, self.attempts.join_next()).await {
            self.record(ended);
        }
        self.attempts.shutdown().await;
    }

    /// Makes the last call. If it fails, the ledger keeps the results for the next start.
    async fn leave(&mut self) {
        let poll = self.poll(Intent::Leaving);
        if let Ok(reply) = self.send(&poll, LEAVE_TIMEOUT).await {
            for attempt in reply.acknowledged {
                self.ledger.acknowledge(attempt);
            }
        }
    }
}

fn loads(running: &BTreeMap<AttemptId, Running>) -> Vec<Load> {
    running.values().filter_map(|running| running.attempt.load()).collect()
}

async fn until(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => future::pending().await,
    }
}
