//! The loop: apply, settle, commit, reply, sleep.

use std::iter;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use tally_model::record::RunRecord;
use tally_model::units::Span;
use tally_model::{Timestamp, WorkerId};
use tally_pool::{Pool, Refusal};
use tally_protocol::poll::{Intent, LONGEST_WAIT, Poll};
use tally_store::{ServiceChanges, StoreError};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::clock::Clock;
use super::commit::{Committer, Outcome};
use super::incident::{Incidents, describe_panic};
use super::long_polls::{LongPolls, OpenPoll};
use super::{BATCH_COMMANDS, Command, Context, Read, Reply, deferred};
use crate::Result;
use crate::access::sponsors;

/// A takeover waits for the database once for each running run, so those waits overlap.
const RUNS_READ_AT_ONCE: usize = 4;
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(LONGEST_BACKOFF)
    .without_max_times();

pub(super) struct Task {
    context: Arc<Context>,
    committer: Committer,
    inbox: mpsc::Receiver<Command>,
    ready: Arc<AtomicBool>,
    incidents: Arc<Incidents>,
    clock: Clock,
}

/// What a batch's commands leave to do: rows to commit, and replies to send afterwards.
#[derive(Default)]
struct Pending {
    rows: ServiceChanges,
    replies: Vec<Reply>,
    reads: Vec<Read>,
    polled: Vec<WorkerId>,
}

impl Task {
    pub(super) fn new(
        context: Arc<Context>,
        inbox: mpsc::Receiver<Command>,
        ready: Arc<AtomicBool>,
        incidents: Arc<Incidents>,
    ) -> Self {
        let committer = Committer::new(context.clone(), ready.clone());
        Self { context, committer, inbox, ready, incidents, clock: Clock::new() }
    }

    /// A new pool that holds what the store does.
    pub(super) async fn load(&mut self) -> Result<Pool, StoreError> {
        let Context { current, store, directory, .. } = &*self.context;
        // Until the store has reconnected, a commit that failed may yet take effect.
        store.reconnect().await?;
        directory.reload().await?;
        let mut pool = Pool::new(current.load(store, directory).await?);
        store.projects().await?.into_iter().for_each(|(name, id)| pool.name_project(id, &name));
        let known =
            store.checkpoint().await?.map(|it| pool.load_checkpoint(it)).unwrap_or_default();
        let learn = |attempt: &_| pool.catch_up(&known, attempt);
        let saved = store.recover(known.first_unlearned(), learn).await?;
        let read = async |run: RunRecord| store.jobs_of(run.id).await.map(|jobs| (run, jobs));
        let mut runs = stream::iter(saved.runs.clone()).map(read).buffered(RUNS_READ_AT_ONCE);
        while let Some((run, jobs)) = runs.try_next().await? {
            pool.restore_run(run, jobs, self.clock.now());
        }
        pool.restore(saved, self.clock.now());
        sponsors::review(&mut pool, directory);
        Ok(pool)
    }

    /// Serves until the service stops or its last handle is dropped.
    pub(super) async fn run(mut self, mut pool: Pool) {
        let mut backoff = BACKOFF.build();
        loop {
            let began = Instant::now();
            let (is_panic, cause) = match AssertUnwindSafe(self.serve(pool)).catch_unwind().await {
                Ok(Ok(())) => break,
                Ok(Err(error)) => (false, error.to_string()),
                Err(panic) => (true, describe_panic(&*panic)),
            };
            self.ready.store(false, Ordering::Relaxed);
            // After a panic, a sound commit may be under way, which the reload has to see.
            drop(self.committer.finish().await);
            tracing::error!("{cause}; reloading from the database");
            self.incidents.begin(is_panic, cause, Timestamp::now());
            self.context.events.publish_farm();
            // A fault that comes back after every reload must not make them follow at full speed.
            if began.elapsed() > LONGEST_BACKOFF {
                backoff = BACKOFF.build();
            }
            let stopping = self.context.stopping.clone();
            let reloaded = stopping.run_until_cancelled(self.reload(&mut backoff)).await;
            let Some(reloaded) = reloaded.flatten() else { break };
            pool = reloaded;
            self.incidents.end(Timestamp::now());
            self.ready.store(true, Ordering::Relaxed);
            self.context.events.publish_all();
            tracing::info!("reloaded; scheduling again");
        }
        drop(self.inbox);
        self.context.store.close().await;
    }

    /// Tries until it succeeds, or nobody is left to serve.
    async fn reload(&mut self, backoff: &mut ExponentialBackoff) -> Option<Pool> {
        let mut pause = backoff.next()?;
        while !self.inbox.is_closed() {
            while self.inbox.try_recv().is_ok() {}
            sleep(pause).await;
            match self.load().await {
                Ok(pool) => return Some(pool),
                Err(StoreError::InUse(_) | StoreError::Deposed) if self.context.has_standby => {
                    self.context.stopping.cancel();
                    return None;
                }
                Err(error) => {
                    pause = backoff.next()?;
                    tracing::error!("{error}; trying again in {}", Span(pause));
                }
            }
        }
        None
    }

    async fn serve(&mut self, mut pool: Pool) -> Result<(), StoreError> {
        let mut long_polls = LongPolls::new();
        let mut batch = Vec::new();
        let pool_gone = CancellationToken::new();
        let _while_it_lasts = pool_gone.clone().drop_guard();
        loop {
            if let Some((from, to)) = self.clock.follow_step() {
                tracing::warn!("the system's clock has been set from {from} to {to}");
                pool.step_clock(from, to);
            }
            let now = self.clock.now();
            let mut pending = Pending::default();
            for command in batch.drain(..) {
                self.apply(command, now, &mut pool, &mut long_polls, &mut pending);
            }
            let began = Instant::now();
            let effects = pool.settle(now);
            let took = began.elapsed();
            pool.note_effort(took, self.clock.now());
            self.context.meters.note_pass(took, effects.changes.new_attempts.len());

            let Pending { rows, mut replies, reads, polled } = pending;
            let (context, pool_gone) = (self.context.clone(), pool_gone.clone());
            replies.push(Box::new(move || {
                context.backlog.add(effects.unplanned);
                context.program_requests.add(
                    effects.activations,
                    effects.wants_proposal,
                    &pool_gone,
                );
            }));
            let workers = polled.into_iter().chain(effects.woken);
            replies.extend(workers.filter_map(|worker| long_polls.news(worker, &pool)));
            replies.extend(iter::from_fn(|| long_polls.overdue(Instant::now(), &pool)));
            replies.extend(reads.into_iter().map(|read| read(&pool, now)));
            self.committer.start(Outcome { changes: effects.changes, rows, replies }).await?;

            let wake_at = effects.wake_at.and_then(|time| self.clock.instant_of(time));
            let wake_at = wake_at.into_iter().chain(long_polls.next_deadline()).min();
            let received = self.receive(&mut batch, wake_at).await;
            if !matches!(received, Ok(true)) {
                // If it is the commit that has failed, its error says more.
                self.committer.finish().await.and(received)?;
                long_polls.answer_all();
                return Ok(());
            }
        }
    }

    /// Waits for commands or for `wake_at`. False once no more commands will ever come.
    async fn receive(
        &mut self,
        batch: &mut Vec<Command>,
        wake_at: Option<Instant>,
    ) -> Result<bool, StoreError> {
        let alarm = async {
            match wake_at {
                // The timer would round a wait of nothing up to a millisecond.
                Some(instant) if instant <= Instant::now() => tokio::task::yield_now().await,
                Some(instant) => sleep_until(instant).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = self.context.stopping.cancelled() => {
                self.inbox.close();
                Ok(self.inbox.recv_many(batch, BATCH_COMMANDS).await > 0)
            }
            error = self.context.store.disconnected() => Err(error),
            count = self.inbox.recv_many(batch, BATCH_COMMANDS) => Ok(count > 0),
            () = alarm => Ok(true),
        }
    }

    fn apply(
        &self,
        command: Command,
        now: Timestamp,
        pool: &mut Pool,
        long_polls: &mut LongPolls,
        pending: &mut Pending,
    ) {
        match command {
            Command::Change(change) => pending.replies.push(change(pool, &mut pending.rows, now)),
            Command::Read(read) => pending.reads.push(read),
            Command::Poll(poll, call, sender) => {
                let open = OpenPoll {
                    call,
                    sender,
                    deadline: long_polls.deadline(Self::wait(&poll, pool)),
                };
                match pool.poll(&poll, now) {
                    Ok(worker) => {
                        open.call.worker.get_or_init(|| worker);
                        pending.polled.push(worker);
                        pending
                            .replies
                            .extend(long_polls.insert(worker, open).map(OpenPoll::empty_reply));
                    }
                    Err(Refusal::Superseded) => pending.replies.push(open.empty_reply()),
                    Err(refusal) => {
                        pending.replies.push(deferred(open.sender, Err(refusal.into())))
                    }
                }
            }
            Command::HangUp(call) => {
                if let Some(&worker) = call.worker.get() {
                    long_polls.forget(worker, &call);
                    pool.hang_up(worker, call.boot, call.sequence);
                }
            }
        }
    }

    /// How long a call may wait. Its worker must get to call again well within its lease.
    fn wait(poll: &Poll, pool: &Pool) -> Duration {
        let longest = match poll.intent {
            Intent::Working | Intent::Draining => pool.settings().lease / 3,
            Intent::Leaving => Duration::ZERO,
        };
        Span::from_secs(poll.wait_secs).0.min(longest).min(LONGEST_WAIT)
    }
}
