//! The one task that owns the pool, and the handle through which all others reach it.
//!
//! The task applies a batch of commands, settles, commits the effects as a group, and only then
//! replies. Meanwhile it takes the next batch. If the commit fails it drops the pool with every
//! pending reply, which each caller sees as `Unavailable`, and loads a new one from the store.

mod clock;
mod commit;
mod incident;
mod parked;
mod task;

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use tally_model::{Timestamp, WorkerId};
use tally_pool::Pool;
use tally_protocol::poll::{Poll, PollReply};
use tally_store::{Channel, Extras, Store, StoreError};
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::builds::Backlog;
use crate::directory::Directory;
use crate::metrics::Meters;
use crate::programs::Host;
use crate::settings::InForce;
use crate::signals::Signals;
use crate::{Error, Result};
pub use incident::Incident;
use incident::Incidents;
use task::Task;

/// The most commands that wait for the task, and the most in one commit. Further callers wait.
const BATCH_COMMANDS: usize = 1024;

/// What the task works with.
pub(crate) struct Surroundings {
    pub(crate) in_force: Arc<InForce>,
    pub(crate) store: Store,
    pub(crate) directory: Arc<Directory>,
    pub(crate) signals: Arc<Signals>,
    pub(crate) meters: Arc<Meters>,
    pub(crate) backlog: Arc<Backlog>,
    pub(crate) programs: Arc<Host>,
    /// Those on which the end of a run leaves a notice.
    pub(crate) channels: Vec<Channel>,
    pub(crate) has_standby: bool,
    pub(crate) stopping: CancellationToken,
}

/// A reply that waits for its commit.
type Release = Box<dyn FnOnce() + Send>;
type Change = Box<dyn FnOnce(&mut Pool, &mut Extras, Timestamp) -> Release + Send>;
type Read = Box<dyn FnOnce(&Pool, Timestamp) -> Release + Send>;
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
    stopping: CancellationToken,
    stopped: CancellationToken,
}

impl Scheduler {
    /// Loads the pool and starts the task, which holds `lock` until it has closed the store.
    pub(crate) async fn start(surroundings: Surroundings, lock: File) -> Result<Self, StoreError> {
        let (commands, inbox) = mpsc::channel(BATCH_COMMANDS);
        let ready = Arc::new(AtomicBool::new(true));
        let (stopping, stopped) = (surroundings.stopping.clone(), CancellationToken::new());
        let incidents = Arc::<Incidents>::default();
        let mut task = Task::new(surroundings, inbox, ready.clone(), incidents.clone());
        let pool = task.load().await?;
        let stop_guard = stopped.clone().drop_guard();
        tokio::spawn(async move {
            task.run(pool).await;
            drop(lock);
            drop(stop_guard);
        });
        Ok(Self { commands, ready, incidents, stopping, stopped })
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed) && !self.stopping.is_cancelled()
    }

    pub(crate) fn incident(&self) -> Option<Incident> {
        self.incidents.recent(Timestamp::now())
    }

    pub(crate) async fn stop(&self) {
        self.stopping.cancel();
        self.stopped.cancelled().await;
    }

    /// Changes the pool, and answers once the effects are committed.
    pub(crate) async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Pool, Timestamp) -> T + Send + 'static,
    ) -> Result<T> {
        self.change_with_extras(|pool, _, now| change(pool, now)).await
    }

    /// As [`Self::change`], with rows of the service's own in the same commit.
    pub(crate) async fn change_with_extras<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Pool, &mut Extras, Timestamp) -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        self.send(Command::Change(Box::new(|pool, extras, now| {
            release(sender, change(pool, extras, now))
        })))
        .await?;
        answer.await.map_err(|_| Error::unavailable())
    }

    /// Looks at the pool between two batches, and answers once all that it saw is committed.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Pool, Timestamp) -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        self.send(Command::Read(Box::new(|pool, now| release(sender, read(pool, now))))).await?;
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

fn release<T: Send + 'static>(sender: oneshot::Sender<T>, answer: T) -> Release {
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
