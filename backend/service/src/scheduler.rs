//! The one task that owns the pool, and the handle through which all others reach it.
//!
//! The task applies a batch of commands, settles, commits the effects as a group, and only then
//! replies. Meanwhile it takes the next batch. If the commit fails it drops the pool with every
//! pending reply, which each caller sees as `Unavailable`, and loads a new one from the store.

mod backlog;
mod clock;
mod commit;
mod events;
mod incident;
mod long_polls;
mod meters;
mod program_requests;
mod task;

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use tally_model::{Timestamp, WorkerId};
use tally_pool::Pool;
use tally_protocol::poll::{Poll, PollReply};
use tally_store::{AuditRow, ServiceChanges, Store, StoreError};
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::access::Directory;
use crate::settings::CurrentSettings;
use crate::{Config, Error, Result};
use incident::Incidents;
use task::Task;

pub(crate) use backlog::Backlog;
pub(crate) use events::{Events, Topic, deadline};
pub use incident::Incident;
pub(crate) use meters::{Meters, Used, WELL_FORMED};
pub(crate) use program_requests::{ProgramRequests, Question};

/// The most commands that wait for the task, and the most in one commit. Further callers wait.
const BATCH_COMMANDS: usize = 1024;

/// What the task shares with its commits and its handles.
struct Context {
    current: Arc<CurrentSettings>,
    store: Store,
    directory: Arc<Directory>,
    events: Events,
    meters: Meters,
    backlog: Backlog,
    program_requests: ProgramRequests,
    has_forges: bool,
    has_standby: bool,
    stopping: CancellationToken,
}

/// A reply that waits for its commit.
type Reply = Box<dyn FnOnce() + Send>;
type Change = Box<dyn FnOnce(&mut Pool, &mut ServiceChanges, Timestamp) -> Reply + Send>;
type Read = Box<dyn FnOnce(&Pool, Timestamp) -> Reply + Send>;
type PollSender = oneshot::Sender<Result<PollReply>>;

enum Command {
    Change(Change),
    Read(Read),
    Poll(Box<Poll>, Arc<Call>, PollSender),
    HangUp(Arc<Call>),
}

/// Identifies one poll.
struct Call {
    /// Known once the pool has accepted the call.
    worker: OnceLock<WorkerId>,
    boot: u64,
    sequence: u64,
}

#[derive(Clone)]
pub(crate) struct Scheduler {
    commands: mpsc::Sender<Command>,
    ready: Arc<AtomicBool>,
    incidents: Arc<Incidents>,
    context: Arc<Context>,
    stopped: CancellationToken,
}

impl Scheduler {
    /// Loads the pool and starts the task, which holds `lock` until it has closed the store.
    pub(crate) async fn start(
        config: &Config,
        store: Store,
        directory: Arc<Directory>,
        current: Arc<CurrentSettings>,
        lock: File,
    ) -> Result<Self, StoreError> {
        let (stopping, stopped) = (CancellationToken::new(), CancellationToken::new());
        let context = Arc::new(Context {
            current,
            store,
            directory,
            events: Events::new(stopping.clone()),
            meters: Meters::new(),
            backlog: Backlog::default(),
            program_requests: ProgramRequests::default(),
            has_forges: !config.forges.is_empty(),
            has_standby: config.failover.enabled,
            stopping,
        });
        let (commands, inbox) = mpsc::channel(BATCH_COMMANDS);
        let ready = Arc::new(AtomicBool::new(true));

        let incidents = Arc::<Incidents>::default();
        let mut task = Task::new(context.clone(), inbox, ready.clone(), incidents.clone());
        let pool = task.load().await?;
        let stop_guard = stopped.clone().drop_guard();
        tokio::spawn(async move {
            task.run(pool).await;
            drop(lock);
            drop(stop_guard);
        });
        Ok(Self { commands, ready, incidents, context, stopped })
    }

    fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed) && !self.stopping().is_cancelled()
    }

    /// An error while the pool reloads, once another service leads, and once this one stops.
    pub(crate) fn health(&self) -> Result<()> {
        let is_well = self.is_ready() && self.context.store.leads();
        if is_well { Ok(()) } else { Err(Error::unavailable()) }
    }

    /// Cancelled when the service stops.
    pub(crate) fn stopping(&self) -> &CancellationToken {
        &self.context.stopping
    }

    pub(crate) fn events(&self) -> &Events {
        &self.context.events
    }

    pub(crate) fn meters(&self) -> &Meters {
        &self.context.meters
    }

    pub(crate) fn backlog(&self) -> &Backlog {
        &self.context.backlog
    }

    pub(crate) fn program_requests(&self) -> &ProgramRequests {
        &self.context.program_requests
    }

    pub(crate) fn incident(&self) -> Option<Incident> {
        self.incidents.recent(Timestamp::now())
    }

    pub(crate) async fn stop(&self) {
        self.stopping().cancel();
        self.stopped.cancelled().await;
    }

    /// Changes the pool, and answers once the effects are committed.
    pub(crate) async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Pool, Timestamp) -> T + Send + 'static,
    ) -> Result<T> {
        self.change_with_rows(|pool, _, now| change(pool, now)).await
    }

    /// Changes the pool as [`Self::change`] does, with rows of the service's own in the same commit.
    pub(crate) async fn change_with_rows<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Pool, &mut ServiceChanges, Timestamp) -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        self.send(Command::Change(Box::new(|pool, rows, now| {
            deferred(sender, change(pool, rows, now))
        })))
        .await?;
        answer.await.map_err(|_| Error::unavailable())
    }

    /// Changes the pool and, unless the pool refuses, records the event in the same commit.
    pub(crate) async fn change_audited<T: Send + 'static, E: Send + 'static>(
        &self,
        event: AuditRow,
        change: impl FnOnce(&mut Pool, Timestamp) -> Result<T, E> + Send + 'static,
    ) -> Result<Result<T, E>> {
        let changed = self.change_with_rows(|pool, rows, now| {
            change(pool, now).inspect(|_| rows.audit.push(event))
        });
        changed.await
    }

    /// Looks at the pool between two batches, and answers once all that it saw is committed.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Pool, Timestamp) -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        self.send(Command::Read(Box::new(|pool, now| deferred(sender, read(pool, now))))).await?;
        answer.await.map_err(|_| Error::unavailable())
    }

    pub(crate) async fn poll(&self, poll: Poll) -> Result<PollReply> {
        let call = Call { worker: OnceLock::new(), boot: poll.boot, sequence: poll.sequence };
        let (call, (sender, answer)) = (Arc::new(call), oneshot::channel());
        self.send(Command::Poll(Box::new(poll), call.clone(), sender)).await?;
        let mut open = OpenCall { commands: &self.commands, call: Some(call) };
        let answer = answer.await;
        open.call = None;
        answer.map_err(|_| Error::unavailable())?
    }

    async fn send(&self, command: Command) -> Result<()> {
        if !self.is_ready() {
            return Err(Error::unavailable());
        }
        self.commands.send(command).await.map_err(|_| Error::unavailable())
    }
}

fn deferred<T: Send + 'static>(sender: oneshot::Sender<T>, answer: T) -> Reply {
    Box::new(|| drop(sender.send(answer)))
}

/// Reports a poll that is dropped before it has its answer.
struct OpenCall<'a> {
    commands: &'a mpsc::Sender<Command>,
    call: Option<Arc<Call>>,
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        if let Some(call) = self.call.take()
            && let Err(TrySendError::Full(hang_up)) = self.commands.try_send(Command::HangUp(call))
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let commands = self.commands.clone();
            runtime.spawn(async move { commands.send(hang_up).await.is_ok() });
        }
    }
}
